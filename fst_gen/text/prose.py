"""Labels back to prose: spacing, paragraphs and wrapping."""

import numpy as np

from fst_gen.arrays import Bools, Ints, number_distinct, offsets_of
from fst_gen.text.passage import Passage
from fst_gen.text.tokens import CLOSERS, ENDS, QUOTE, SPACE_AFTER, SPACE_BEFORE, UNSPACED_ENDS
from fst_gen.text.typecase import NEW_LINE, SEPARATOR

WIDTH = 80
_PARAGRAPH_CHARS = 600
_SENTENCES_AT_ONCE = 2_000  # few enough to stay in the cache
_ENDS, _UNSPACED_ENDS = tuple(ENDS), tuple(UNSPACED_ENDS)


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
    lines = []
    for batch in passage.batches(_SENTENCES_AT_ONCE):
        index = _pieces(batch, spaces_before(batch))
        index[batch.offsets[1:] - 1] = SEPARATOR
        lines += batch.vocabulary.typecase.join(index).split("\0")[:-1]
    return lines


def paragraphs(passage: Passage) -> str:
    """Sentences as wrapped paragraphs. One with no closing mark, like a heading, ends its own.

    Breaks are found on arrays, since `textwrap` would take longer than generating the text.
    """
    return "\n\n".join(map(_paragraphs, passage.batches(_SENTENCES_AT_ONCE)))


def _paragraphs(passage: Passage) -> str:
    vocabulary, starts = passage.vocabulary, passage.offsets[:-1]
    last_labels, which = number_distinct(passage.labels[starts[1:] - 2])
    endings = [vocabulary.tokens[label].rstrip(CLOSERS) for label in last_labels.tolist()]
    closed = np.array([ending.endswith(_ENDS) for ending in endings], bool)[which]
    spaced = spaces_before(passage)
    spaced[starts[1:]] = ~np.array([end.endswith(_UNSPACED_ENDS) for end in endings], bool)[which]

    chars = offsets_of(vocabulary.sizes.take(passage.labels) + spaced)  # before each label
    opens = starts[np.append(True, ~closed | (np.diff(chars[starts] // _PARAGRAPH_CHARS) > 0))]
    breaks = _line_breaks(chars, spaced, opens)
    spaced[opens] = spaced[breaks] = False
    places = np.concatenate([breaks, opens[1:], opens[1:]])
    return vocabulary.typecase.join(np.insert(_pieces(passage, spaced), places, NEW_LINE))


def _line_breaks(chars: Ints, spaced: Bools, opens: Ints) -> Ints:
    """The labels that start a new line, by greedy wrapping of all the paragraphs at once."""
    spaces = np.append(np.flatnonzero(spaced), len(spaced))
    space_at = chars.take(spaces)
    start, stop = chars[opens] + spaced[opens], chars[np.append(opens[1:], len(spaced))]
    breaks = [opens[:0]]
    while (too_long := stop - start > WIDTH).any():
        start, stop = start[too_long], stop[too_long]
        space = np.searchsorted(space_at, start + WIDTH, side="right") - 1
        space += (space < 0) | (space_at[space] < start)  # a word too long for a line stays whole
        breaks.append(spaces[space[space_at[space] < stop]])
        start = space_at[space] + 1
    return np.concatenate(breaks)


def _pieces(passage: Passage, spaced: Bools) -> Ints:
    """Each label's number in the typecase."""
    index: Ints = spaced * np.int32(len(passage.vocabulary))
    index += passage.labels
    return index
