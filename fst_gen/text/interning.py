"""Numbering the strings of a text, so that each distinct one is analysed only once."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from fst_gen.arrays import Bools, Ints, Ragged, offsets_of
from fst_gen.labels import RESERVED
from fst_gen.progress import progress
from fst_gen.text.tokens import is_word

_SLICE_CHARS = 1 << 18
_SPACE = re.compile(r"\s")


class Forms(dict[str, int]):
    """Gives each new string the next label."""

    def __init__(self) -> None:
        super().__init__()
        self.by_label = ["" for _ in RESERVED]

    def __missing__(self, form: str) -> int:
        self[form] = label = len(self.by_label)
        self.by_label.append(form)
        return label

    def are_marks(self) -> Bools:
        """For each label, whether its form is a run of marks, and so no word."""
        return ~np.array([form[:1].isalnum() or is_word(form) for form in self.by_label])


@dataclass(frozen=True)
class Chunks:
    """A text split at white space: its distinct chunks, and the order that they come in."""

    distinct: list[str]
    order: list[Ints]  # slice by slice

    @classmethod
    def of(cls, text: str) -> "Chunks":
        numbers: dict[str, int] = defaultdict(count().__next__)
        parts = [
            np.fromiter(map(numbers.__getitem__, chunks), np.int32, len(chunks))
            for chunks in map(str.split, _slices(text))
        ]
        return cls(list(numbers), parts)

    def expand(self, split: Callable[[str], list[str]], forms: Forms) -> Ints:
        """The text's labels, given how a chunk is split into forms."""
        runs = list(map(split, self.distinct))
        sizes = np.fromiter(map(len, runs), np.int64, len(runs))
        pool = np.fromiter(map(forms.__getitem__, chain.from_iterable(runs)), np.int32)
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
