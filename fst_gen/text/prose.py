"""Labels back to prose: spacing, paragraphs and wrapping."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from fst_gen.arrays import Bools, Ints, offsets_of, pieces
from fst_gen.text.passage import Passage
from fst_gen.text.tokens import QUOTE, SPACE_AFTER, SPACE_BEFORE

WIDTH = 80
_PARAGRAPH_CHARS = 500
# Greedy wrapping at spaces; `textwrap` would take longer than generating the text.
_LINE = re.compile(rf"(.{{1,{WIDTH}}}|[^ ]+) ", re.DOTALL)
_CLOSERS = "\"'”’»)]}_」』）"
_UNSPACED_ENDS = tuple("。！？")
_ENDS = (*".!?…।؟", *_UNSPACED_ENDS)


def spaces_before(passage: Passage) -> Bools:
    """Whether each label is printed after a space."""
    spacing = passage.vocabulary.spacing.take(passage.labels)
    if QUOTE in passage.vocabulary.spacing:
        spacing = _with_quote_sides(spacing, passage.offsets)
    spaced = np.zeros(len(spacing), bool)
    spaced[1:] = (spacing[:-1] >> 1) & spacing[1:] & SPACE_BEFORE
    spaced[passage.offsets[:-1]] = False
    return spaced


def _with_quote_sides(spacing: Ints, offsets: Ints) -> Ints:
    """Straight quotes open and close in turn; one before an item's closing mark closes."""
    quotes = np.flatnonzero(spacing == QUOTE)
    item = np.searchsorted(offsets, quotes, side="right") - 1
    rank = np.arange(len(quotes)) - offsets_of(np.bincount(item))[item]
    opens = (rank % 2 == 0) & (quotes < offsets[item + 1] - 3)
    spacing[quotes] = np.where(opens, SPACE_BEFORE, SPACE_AFTER)
    return spacing


def render(passage: Passage) -> list[str]:
    """Each item as a line of prose."""
    forms = passage.vocabulary.printed_forms
    index = spaces_before(passage) * np.int32(len(passage.vocabulary))
    index += passage.labels
    index[passage.offsets[1:] - 1] = len(forms) - 1
    parts = ["".join(forms.take(index[part]).tolist()) for part in pieces(len(index))]
    return "".join(parts).split("\0")[:-1]


def paragraphs(sentences: Sequence[str]) -> str:
    """Sentences as wrapped paragraphs. One with no closing mark, like a heading, ends its own."""
    return "\n\n".join("\n".join(_LINE.findall(paragraph + " ")) for paragraph in _group(sentences))


def _group(sentences: Sequence[str]) -> Iterable[str]:
    paragraph = ""
    for sentence in sentences:
        paragraph += sentence
        bare = sentence.rstrip(_CLOSERS)
        if len(paragraph) >= _PARAGRAPH_CHARS or not bare.endswith(_ENDS):
            yield paragraph
            paragraph = ""
        elif not bare.endswith(_UNSPACED_ENDS):
            paragraph += " "
    if paragraph:
        yield paragraph.rstrip()
