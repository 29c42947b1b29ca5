"""An author's drafts composed with constraints and rankers, a block of records at a time."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from fst_gen.arrays import Ints, offsets_of, row_sums
from fst_gen.authors.document import DocumentAuthor, Drafts
from fst_gen.decoding.documents.leaning import Leaner
from fst_gen.errors import FstGenError, TooLargeError
from fst_gen.labels import BOUNDARY
from fst_gen.machine.lattice import START, Lattice
from fst_gen.machine.openfst import MAX_DETERMINISED_STATES, determinised
from fst_gen.machine.product import Acceptor, product
from fst_gen.machine.semiring import TROPICAL
from fst_gen.machine.sweep import totals
from fst_gen.reviewers.base import FiniteStateReviewer
from fst_gen.reviewers.fluency.ranker import Ranker
from fst_gen.reviewers.length import Length, LengthCounter
from fst_gen.reviewers.limits import MaxChars
from fst_gen.text.tokens import SPACE_BEFORE
from fst_gen.text.vocabulary import Vocabulary

T = TypeVar("T")
Filter = FiniteStateReviewer | Length

MAX_BLOCK_RECORDS = 16_384
MAX_BLOCK_ARCS = 4_000_000
# Records share most states, so a block that may be somewhat larger than one document saves much.
_MAX_BLOCK_STATES = 1_000_000
_STATES_FOR_EACH_MORE = 200


def in_blocks(rows: Ints, work: Callable[[Ints], T]) -> Iterator[T]:
    """`work` on the rows in order, on as many at once as stay within the limits of size."""
    size = MAX_BLOCK_RECORDS
    while len(block := rows[:size]):
        try:
            result = work(block)
        except TooLargeError:
            if len(block) == 1:
                raise
            size = math.ceil(len(block) / 4)
            continue
        yield result
        rows = rows[len(block) :]


@dataclass(frozen=True)
class Block:
    """Some records' drafts, and the lattice that reviewers have left of them."""

    drafts: Drafts
    lattice: Lattice

    def __len__(self) -> int:
        return len(self.drafts.rows)

    @cached_property
    def starts(self) -> Ints:
        return self.drafts.starts(self.lattice)

    def composed(self, acceptor: Acceptor[Any]) -> "Block":
        try:
            return Block(self.drafts, product(self.lattice, acceptor, max_arcs=MAX_BLOCK_ARCS))
        except TooLargeError:
            raise TooLargeError(
                f"One document's composed machine passes the limit of {MAX_BLOCK_ARCS:,} arcs. "
                "Use fewer constraints, or a shorter document."
            ) from None

    def unambiguous(self) -> "Block":
        """With one path for each wording, which has the weight of all that spelled it."""
        most = MAX_DETERMINISED_STATES + _STATES_FOR_EACH_MORE * (len(self) - 1)
        unmarked, steps = self.drafts.unmarked(self.lattice), self.drafts.vocabulary.steps
        lattice = determinised(unmarked, steps, max_states=min(most, _MAX_BLOCK_STATES))
        entered = np.zeros(lattice.states, bool)
        entered[lattice.target[lattice.source == START]] = True
        return Block(self.drafts, lattice.folded(keep=entered))


@dataclass(frozen=True)
class _Repertoire:
    name: str
    vocabulary: Vocabulary
    lattice: Lattice
    source: None = None


class _TotalLength(LengthCounter):
    """Counts through a whole document, where its parent starts again with each sentence."""

    def step(self, memory: int, label: int) -> tuple[int, float] | None:
        return (memory, 0.0) if label == BOUNDARY else super().step(memory, label)

    def final_cost(self, memory: int) -> float:
        return 0.0 if self.weights[memory] else math.inf


@dataclass(frozen=True)
class Composer:
    """Applies the finite-state reviewers that need no fitting. Each reads a whole document."""

    author: DocumentAuthor
    filters: Sequence[Filter]
    rankers: Sequence[Ranker]

    @property
    def reads_values(self) -> bool:
        """Whether some reviewer looks at more of a value than its slot and its length."""
        return not all(isinstance(rule, Length) for rule in self.filters) or not all(
            ranker.slots >= self.author.printed_fields for ranker in self.rankers
        )

    def blocks(
        self,
        rows: Ints,
        finish: Callable[[Block], T],
        *,
        own_values: bool = False,
        unambiguous: bool = False,
    ) -> Iterator[T]:
        """The composed drafts of the rows, in order, in blocks small enough for `finish` too."""

        def compose(some: Ints) -> Iterable[T]:
            block = self.filtered(some, own_values=own_values, unambiguous=unambiguous)
            for row in some[block.starts < 0]:
                raise self._impossible(int(row))
            return self._ranked(block, finish)

        return itertools.chain.from_iterable(in_blocks(rows, compose))

    def filtered(self, rows: Ints, *, own_values: bool, unambiguous: bool = False) -> Block:
        """What the constraints leave of some records' drafts, which may be no path at all."""
        drafts = self.author.drafts(rows, stand_ins=not (own_values or self.reads_values))
        block = Block(drafts, drafts.lattice)
        return self._filtered(block.unambiguous() if unambiguous else block, self.filters)

    def _ranked(self, block: Block, finish: Callable[[Block], T]) -> Iterable[T]:
        drafts, records, leaning = block.drafts, self.author.records, []
        for ranker in self.rankers:
            reading = ranker.reader(drafts.vocabulary, drafts.spans)
            block = block.composed(reading)
            if ranker.leanings:
                leaning.append((ranker.leanings, reading))
        if not (leaning and records):
            return [finish(block)]
        # Leanings end the sharing. So they come last, and the block is divided again for them.
        leaner = Leaner(block.lattice, leaning)

        def lean(some: Ints) -> T:
            part = drafts.part(some)
            described = [records.rows[row] for row in part.rows.tolist()]
            return finish(Block(part, leaner.lattice(part, described, MAX_BLOCK_ARCS)))

        return in_blocks(np.arange(len(block)), lean)

    def _filtered(self, block: Block, filters: Sequence[Filter]) -> Block:
        vocabulary = block.drafts.vocabulary
        for rule in filters:
            if isinstance(rule, Length):
                block = block.composed(_TotalLength(vocabulary, rule.allows(rule.limit + 2)))
            else:
                offered = _Repertoire(self.author.name, vocabulary, block.lattice)
                block = block.composed(rule.acceptor(offered))
        return block

    def _impossible(self, row: int) -> FstGenError:
        """Names the one constraint, or the pair, that leaves a record no text."""
        drafts = self.author.drafts(np.array([row]), stand_ins=False)
        whole = Block(drafts, drafts.lattice)
        few = (itertools.combinations(self.filters, size) for size in (1, 2))
        causes = next(
            (
                rules
                for rules in itertools.chain(*few)
                if self._filtered(whole, rules).starts[0] < 0
            ),
            tuple(self.filters),
        )
        message = f"{self.author.place(row)}: no text meets {' with '.join(map(str, causes))}."
        for rule in causes:
            others = [other for other in causes if other is not rule]
            if detail := _what_is_possible(rule, self._filtered(whole, others)):
                given = f"With {' and '.join(map(str, others))}" if others else "Without it"
                message += f" {given}, {detail}"
                break
        return FstGenError(
            f"{message} Loosen or drop {'it' if len(causes) == 1 else 'one of them'}."
        )


def _what_is_possible(rule: Filter, block: Block) -> str:
    lattice, vocabulary = block.lattice, block.drafts.vocabulary
    if not lattice.arcs:
        return ""
    if isinstance(rule, Length):
        least, most = _least(lattice, lattice.step), -_least(lattice, -lattice.step)
        return (
            f"its texts have {least} to {most} {vocabulary.unit}, though perhaps not all between."
        )
    if isinstance(rule, MaxChars):
        sizes = np.array([len(token) for token in vocabulary.tokens])
        sizes += vocabulary.spacing & SPACE_BEFORE
        labels = lattice.labels_of(np.arange(lattice.arcs))
        least = _least(lattice, row_sums(sizes[labels], offsets_of(lattice.run_size)))
        return f"its shortest text has {least - 1} characters."  # no space is printed first
    return rule.obstacle(vocabulary)


def _least(lattice: Lattice, amounts: Ints) -> int:
    least = totals(lattice.with_cost(amounts.astype(float)), TROPICAL)
    assert least is not None
    return int(least[START])
