"""The two constraints whose acceptors have too many states to compose with a large author."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fst_gen.arrays import Bools, Ints, row_sums
from fst_gen.calls import called_like
from fst_gen.errors import FstGenError
from fst_gen.labels import BOUNDARY
from fst_gen.machine.acceptor import Acceptor
from fst_gen.machine.lattice import Lattice
from fst_gen.machine.semiring import COUNTING, TROPICAL
from fst_gen.machine.sweep import least, totals
from fst_gen.machine.table import Table
from fst_gen.measures.copying import Runs, folded_words
from fst_gen.repertoire import Repertoire
from fst_gen.repertoire.printed import Spacing
from fst_gen.repertoire.sight import LETTERS
from fst_gen.reviewers.kinds.base import LazyConstraint
from fst_gen.text.passage import Passage
from fst_gen.text.prose import render
from fst_gen.text.tokens import SPACE_AFTER, SPACE_BEFORE
from fst_gen.text.vocabulary import Vocabulary

_Typed = tuple[int, int]
"""The characters so far, and the memory of `Spacing`."""


@called_like("MaxChars(280)")
@dataclass(frozen=True)
class MaxChars(LazyConstraint):
    """The printed text has at most this many characters."""

    limit: int
    squeezes, sight = True, LETTERS

    def __post_init__(self) -> None:
        if self.limit < 1:
            raise FstGenError(f"{self}: give 1 or more.")

    def acceptor(self, author: Repertoire) -> "_CharCounter":
        return _CharCounter(author.vocabulary, self.limit)

    def passes(self, acceptor: Acceptor[Any], texts: Passage) -> Bools:
        return np.fromiter(map(len, render(texts)), int) <= self.limit

    def lookahead(
        self, vocabulary: Vocabulary, lattice: Lattice, *, by_length: bool
    ) -> Callable[[_Typed, int, int], bool]:
        """Compares the characters left with the fewest that can finish: a tropical sweep."""
        chars = _fewest_chars(vocabulary, lattice)
        if by_length:
            return partial(self._fits, Table(lattice.with_cost(chars.astype(float)), TROPICAL))
        return partial(self._fits, Table.of_totals(lattice, TROPICAL, least(lattice, chars)))

    def _fits(self, fewest: Table, memory: _Typed, state: int, remaining: int) -> bool:
        fewest.extend(remaining)
        return bool(memory[0] + fewest.rows[remaining + 1, state] <= self.limit)

    def explain(self, repertoire: Repertoire) -> str:
        lattice = repertoire.printed()
        fewest = least(lattice, _fewest_chars(repertoire.vocabulary, lattice))[lattice.starts[0]]
        return f"the shortest has {fewest:.0f} characters. Raise the limit."

    def __str__(self) -> str:
        return f"--max-chars {self.limit}"


class _CharCounter(Acceptor[_Typed]):
    start = (0, 0)

    def __init__(self, vocabulary: Vocabulary, limit: int) -> None:
        spacing = Spacing(vocabulary)
        typed, labels = np.indices((Spacing.STATES, len(vocabulary)))
        self._limit = limit
        self._chars = (vocabulary.sizes + spacing.spaced(typed, labels)).tolist()
        self._typed = spacing.advance(typed, labels)[0].tolist()

    def step(self, memory: _Typed, label: int) -> tuple[_Typed, float] | None:
        chars = memory[0] + self._chars[memory[1]][label]
        return ((chars, self._typed[memory[1]][label]), 0.0) if chars <= self._limit else None


def _fewest_chars(vocabulary: Vocabulary, lattice: Lattice) -> Ints:
    """The fewest characters that each arc prints, however its source state was reached."""
    runs = lattice.runs()
    labels, offsets = runs.values, runs.offsets
    spoken = lattice.run_size > 0
    space_after = vocabulary.spacing[labels] & SPACE_AFTER > 0
    always_spaced = np.ones(lattice.states, bool)
    always_spaced[lattice.starts] = False
    always_spaced[lattice.target[spoken][~space_after[offsets[1:][spoken] - 1]]] = False
    before, after = lattice.source[~spoken], lattice.target[~spoken]
    while (spreading := always_spaced[after] & ~always_spaced[before]).any():
        always_spaced[after[spreading]] = False
    may_space = np.roll(space_after, 1)
    may_space[offsets[:-1][spoken]] = always_spaced[lattice.source[spoken]]
    sizes = vocabulary.sizes[labels]
    return row_sums(sizes + (may_space & vocabulary.spacing[labels] & SPACE_BEFORE), offsets)


@called_like("MaxCopy(6)")
@dataclass(frozen=True)
class MaxCopy(LazyConstraint):
    """No more than this many words in a row stand in a row in one sentence of the source."""

    limit: int
    reads_source = True

    def __post_init__(self) -> None:
        if not 1 <= self.limit <= 1000:
            raise FstGenError(f"{self}: give a number of words from 1 to 1,000.")

    def acceptor(self, author: Repertoire) -> "_CopyWatcher":
        if author.source is None:
            raise FstGenError(
                f"{self}: {author.name} has no source text to copy from. Drop the option or, "
                "if it is a saved n-gram model, compile and compose it with --keep-source."
            )
        return _CopyWatcher(author.vocabulary, author.source, self.limit)

    def passes(self, acceptor: Any, texts: Passage) -> Bools:
        words = folded_words(texts.vocabulary, texts.labels)
        copies = acceptor.copied.starts_in(words)
        is_copy = texts.labels == BOUNDARY  # the end of each sentence, if it holds a copy
        is_copy[is_copy] = np.diff(copies.searchsorted(np.flatnonzero(words == 0)), prepend=0) > 0
        return ~np.logical_or.reduceat(is_copy, texts.offsets[:-1])

    def explain(self, repertoire: Repertoire) -> str:
        if (counts := totals(repertoire.lattice, COUNTING)) is None:
            return ""
        return (
            f"only {counts[repertoire.lattice.starts[0]]:,} sentences are possible, and all of "
            "them copy more than that. Lower --order, raise --max-copy, or add text."
        )

    def __str__(self) -> str:
        return f"--max-copy {self.limit}"


class _CopyWatcher(Acceptor[tuple[int, ...]]):
    """Remembers the last `limit` words."""

    start = ()

    def __init__(self, vocabulary: Vocabulary, source: Ints, limit: int) -> None:
        self.limit = limit
        self.words = np.where(vocabulary.is_word, vocabulary.fold_ids, 0).tolist()
        self.copied = Runs(folded_words(vocabulary, source), limit + 1)

    def step(self, memory: tuple[int, ...], label: int) -> tuple[tuple[int, ...], float] | None:
        if not (word := self.words[label]):
            return (() if label == BOUNDARY else memory), 0.0
        run = (*memory, word)
        if len(run) <= self.limit:
            return run, 0.0
        return None if run in self.copied else (run[1:], 0.0)
