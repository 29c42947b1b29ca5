"""Numbering the strings of a text, so that each distinct one is analysed only once."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from operator import itemgetter

import numpy as np

from fst_gen.arrays import Bools, Ints, Ragged, offsets_of
from fst_gen.labels import RESERVED
from fst_gen.progress import progress
from fst_gen.text.tokens import is_word

_SLICE_CHARS = 1 << 15  # so few that their words stay in the cache
_SPACE = re.compile(r"\s")


class Forms(dict[str, int]):
    """Gives each new string the next label."""

    def __init__(self) -> None:
        super().__init__()
        self.by_label = ["" for _ in RESERVED]
        self._are_marks: Bools = np.zeros(0, bool)

    def __missing__(self, form: str) -> int:
        self[form] = label = len(self.by_label)
        self.by_label.append(form)
        return label

    def labels_of(self, forms: Iterable[str]) -> Ints:
        """As by looking each one up, but with the new ones added all at once."""
        known, add, reserved = len(self), self.setdefault, len(RESERVED)
        labels = [add(form, len(self) + reserved) for form in forms]
        self.by_label += islice(self, known, None)
        return np.array(labels, np.int32)

    def are_marks(self) -> Bools:
        """For each label, whether its form is a run of marks, and so no word."""
        new = self.by_label[len(self._are_marks) :]
        is_mark = ~np.fromiter(map(str.isalnum, new), bool, len(new))
        others = np.flatnonzero(is_mark)
        is_mark[others] = [not is_word(new[place]) for place in others.tolist()]
        self._are_marks = np.append(self._are_marks, is_mark)
        return self._are_marks.copy()


@dataclass(frozen=True)
class Chunks:
    """A text split at white space: its distinct chunks, and the order that they come in."""

    distinct: list[str]
    order: list[Ints]  # slice by slice

    @classmethod
    def of(cls, text: str) -> "Chunks":
        numbers: dict[str, int] = defaultdict(count().__next__)
        parts = [np.zeros(0, np.int32)]
        for chunks in filter(None, map(str.split, _slices(text))):
            found = itemgetter(*chunks)(numbers)  # quicker than `map`, but no tuple for one item
            parts.append(np.fromiter(found if chunks[1:2] else [found], np.int32, len(chunks)))
        return cls(list(numbers), parts)

    def expand(self, split: Callable[[str], Sequence[str]], forms: Forms) -> Ints:
        """The text's labels, given how a chunk is split into forms, if it is no plain word."""
        runs = [(c,) if c.isalnum() and c.isascii() else split(c) for c in self.distinct]
        sizes = np.fromiter(map(len, runs), np.int64, len(runs))
        pool = forms.labels_of(chain.from_iterable(runs))
        spelling = Ragged(pool, offsets_of(sizes))
        return np.concatenate([spelling.take(chunks).values for chunks in self.order])


def _slices(text: str) -> Iterator[str]:
    """Pieces cut at white space, so that only one piece's words are in memory at a time."""
    start = 0
    for goal in progress(range(_SLICE_CHARS, len(text), _SLICE_CHARS), "reading", "block"):
        if goal > start:
            space = _SPACE.search(text, goal)
            end = space.start() if space else len(text)
            yield text[start:end]
            start = end
    yield text[start:]
