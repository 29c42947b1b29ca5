"""Labels back to prose: spacing, paragraphs and wrapping."""

import re

import numpy as np

from fst_gen.arrays import Bools, Ints, number_distinct, offsets_of
from fst_gen.labels import BOUNDARY
from fst_gen.text.passage import Passage
from fst_gen.text.tokens import CLOSERS, ENDS, QUOTE, SPACE_AFTER, SPACE_BEFORE, UNSPACED_ENDS
from fst_gen.text.typecase import BLANK_LINE, SEPARATOR

WIDTH = 80
# As many words as fit, or one that is too long. `textwrap` would take longer than generating them.
_LINE = re.compile(rf"(.{{0,{WIDTH}}}|[^ \n]+)[ \n]")
_PARAGRAPH_CHARS = 600
_SENTENCES_AT_ONCE = 2_000  # few enough to stay in the cache
_ENDS, _UNSPACED_ENDS = tuple(ENDS), tuple(UNSPACED_ENDS)


def spaces_before(passage: Passage) -> Bools:
    """Whether each label is printed after a space."""
    spacing = passage.vocabulary.spacing.take(passage.labels)
    if passage.vocabulary.has_sideless_quotes:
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
    lines = []
    for batch in passage.batches(_SENTENCES_AT_ONCE):
        index = _pieces(batch, spaces_before(batch))
        index[batch.offsets[1:] - 1] = SEPARATOR
        lines += batch.vocabulary.typecase.join(index).split("\0")[:-1]
    return lines


def paragraphs(passage: Passage) -> str:
    """Sentences as wrapped paragraphs. One with no closing mark, like a heading, ends its own."""
    if len(passage) > _SENTENCES_AT_ONCE:
        return "\n\n".join(map(paragraphs, passage.batches(_SENTENCES_AT_ONCE)))
    spaced = spaces_before(passage)
    pieces = _pieces(passage, spaced)
    if len(passage) > 1:
        pieces[passage.offsets[1:-1] - 1] = _joints(passage, spaced)
    return wrapped(passage.vocabulary.typecase.join(pieces))


def wrapped(text: str) -> str:
    return text if len(text) <= WIDTH else "\n".join(_LINE.findall(text + "\n"))


def _joints(passage: Passage, spaced: Bools) -> Ints:
    """The piece between each sentence and the next: a space, nothing, or a blank line."""
    vocabulary, starts = passage.vocabulary, passage.offsets[:-1]
    last_labels, which = number_distinct(passage.labels[starts[1:] - 2])
    endings = [vocabulary.tokens[label].rstrip(CLOSERS) for label in last_labels.tolist()]
    closed = np.array([ending.endswith(_ENDS) for ending in endings], bool)[which]
    has_space = ~np.array([ending.endswith(_UNSPACED_ENDS) for ending in endings], bool)[which]

    chars = np.add.reduceat(vocabulary.sizes.take(passage.labels) + spaced, starts)
    chars[1:] += has_space
    is_full = np.diff(offsets_of(chars[:-1]) // _PARAGRAPH_CHARS) > 0
    return np.where(closed & ~is_full, BOUNDARY + len(vocabulary) * has_space, BLANK_LINE)


def _pieces(passage: Passage, spaced: Bools) -> Ints:
    """Each label's number in the typecase."""
    index: Ints = spaced.astype(np.intp)
    index *= len(passage.vocabulary)
    index += passage.labels
    return index
