"""How a format's reader passes on what its markup says, within the text itself.

The markers are control characters, so that `tokens.clean` removes them. A folder's files can then
be joined, and each tokenizer can still decide what to leave out.
"""

import re
from collections import Counter
from collections.abc import Iterable

HEADING, LABEL, DIRECTION, CELL, END = "\x01", "\x02", "\x03", "\x04", "\x05"
PROSE = "\x06"  # starts a paragraph that is no heading, however it looks

NAMES = {
    HEADING: ("heading or line of contents", "headings or lines of contents"),
    LABEL: ("speaker label", "speaker labels"),
    DIRECTION: ("stage direction", "stage directions"),
    CELL: ("table cell", "table cells"),
}
_MARKED = f"([{HEADING}-{CELL}])([^{HEADING}-{END}]*){END}"
# A line too short to have been wrapped was ended on purpose, unless its sentence goes on.
_TYPED_BREAK = r"(?m)^.{1,50}(?<![,;])\n(?![a-z].*\.\s*$)"
_ANY = f"[{HEADING}-{PROSE}]"

LeftOut = Counter[str]
"""How many of each kind, by its marker."""


def marked(kind: str, text: str) -> str:
    return f"{kind}{unmarked(text)}{END}"


def unmarked(text: str) -> str:
    return re.sub(_ANY, "", text)


def as_posts(posts: Iterable[str]) -> str:
    """Each post is a paragraph or several, and none is a heading."""
    lines = (re.sub(_TYPED_BREAK, "\\g<0>\n", unmarked(post)) for post in posts)
    paragraphs = (part.strip() for post in lines for part in re.split(r"\n\s*\n", post))
    return "\n\n".join(PROSE + paragraph for paragraph in paragraphs if paragraph)


def without_marked(text: str, left_out: LeftOut) -> str:
    if END not in text:
        return text
    left_out.update(kind for kind, words in re.findall(_MARKED, text) if words.strip())
    return re.sub(_MARKED, "", text)
