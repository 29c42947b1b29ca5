"""The header and the licence that Project Gutenberg wraps each book in."""

import logging
import re

from fst_gen.text.files import PathLike

_MARK = r"\*\*\* ?{} OF TH(?:IS|E) PROJECT GUTENBERG[^*]{{0,300}}\*\*\*"
# Until about 2003 the licence was the "small print", and it usually came before the book.
_HEADER_END = _MARK.format("START") + r"|\*END[* ]+THE SMALL PRINT.*"
_BOOK_END = _MARK.format("END") + (
    r"|\n[* ]*+(?=[ETPe])(?i:End of (?:the |this )?Project Gutenberg"
    r"|(?:The )?Project Gutenberg(?:'s)? E-?(?:text|book)|The Legal Small Print)"
    r"|\*\*\*START\*+THE SMALL PRINT"
)
_MAX_HEADER_CHARS = 20_000


def without_wrapper(text: str, name: PathLike) -> str:
    """The book, or each of several books that were joined."""
    lead, *parts = re.split(_HEADER_END, text) if "*" in text else [text]
    if not parts:
        return text
    logging.getLogger("fst_gen").warning(
        "%s: left out the Project Gutenberg header and licence.", name
    )
    if len(lead) > _MAX_HEADER_CHARS or not "".join(parts).strip():
        parts.insert(0, lead)  # it is more than a header
    return "\n\n".join(map(_book_in, parts))


def _book_in(part: str) -> str:
    part = re.sub(r"\A\W*(?i:(the )?project gutenberg|produced by|this e-?text).*(\n.+)*", "", part)
    return re.split(_BOOK_END, part, maxsplit=1)[0]
