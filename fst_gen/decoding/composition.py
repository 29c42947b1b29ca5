"""A sentence author under its finite-state reviewers, with the backward tables that guide it."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fst_gen.arrays import Bools, Floats
from fst_gen.authors.base import SentenceAuthor
from fst_gen.decoding.draw import Paths, draw
from fst_gen.decoding.search import Guard
from fst_gen.errors import TooLargeError
from fst_gen.machine.lattice import START, Lattice
from fst_gen.machine.narrowing import narrowed
from fst_gen.machine.product import Acceptor, product
from fst_gen.machine.semiring import PROBABILITY
from fst_gen.machine.sweep import Table, pushed
from fst_gen.reviewers.base import FiniteStateReviewer, WideReviewer
from fst_gen.reviewers.length import own_lengths
from fst_gen.text.output import Text

MAX_GROWN_ARCS = 10_000_000
_PROBES = 64  # draws of each length, to see how many pass
_SMALL_AUTHOR_ARCS = 5_000  # up to here, wide constraints are tried as exact products
_SMALL_PRODUCT_ARCS = 60_000


@dataclass(frozen=True, eq=False)
class Composition:
    """Each state's weights sum to 1, unless there is no path at all."""

    author: SentenceAuthor
    lattice: Lattice
    walked: Lattice  # the same, in the shape that is quickest to walk; tables and paths use this
    wide: Sequence[WideReviewer]  # not in the lattice, so still to be enforced

    @classmethod
    def of(cls, author: SentenceAuthor, reviewers: Sequence[FiniteStateReviewer]) -> "Composition":
        lattice, wide = author.lattice, []
        growth = math.prod(reviewer.growth for reviewer in reviewers)
        if growth > 4 and growth * lattice.arcs > MAX_GROWN_ARCS:
            raise TooLargeError(
                f"Each --contains doubles the machine, and these would take {author.name} past "
                f"{MAX_GROWN_ARCS:,} arcs. Use fewer, or join some into a phrase."
            )
        for reviewer in sorted(reviewers, key=lambda r: isinstance(r, WideReviewer)):
            if not isinstance(reviewer, WideReviewer):
                lattice = product(lattice, reviewer.acceptor(author))
                continue
            wide.append(reviewer)
            if lattice.arcs <= _SMALL_AUTHOR_ARCS:
                with suppress(TooLargeError):
                    acceptor = reviewer.acceptor(author)
                    lattice = product(lattice, acceptor, max_arcs=_SMALL_PRODUCT_ARCS)
                    wide.pop()
        if lattice is not author.lattice and lattice.arcs:
            lattice = pushed(lattice)
        return cls(author, lattice, narrowed(lattice), wide)

    @cached_property
    def by_length(self) -> Table:
        return Table(self.walked)

    @cached_property
    def any_length(self) -> Table:
        return Table.of_totals(self.walked, PROBABILITY, np.ones(self.walked.states))

    def guards(self, *, by_length: bool) -> tuple[Guard, ...]:
        """The wide constraints, for a search with a table by length or with one of totals."""
        if by_length not in self._guards:
            vocabulary = self.author.vocabulary
            self._guards[by_length] = tuple(
                Guard(acceptor, reviewer.lookahead(vocabulary, self.walked, by_length=by_length))
                for reviewer, acceptor in zip(self.wide, self.wide_acceptors, strict=True)
            )
        return self._guards[by_length]

    def may_finish(self, length: int | None = None) -> bool:
        """False if it is plain that no sentence, or none of this length, passes the guards."""
        return bool(self.lattice.arcs) and all(
            guard.may_finish(guard.acceptor.start, START, length or 0)
            for guard in self.guards(by_length=length is not None)
        )

    def own_lengths(self, longest: int) -> Floats:
        """A(n) up to `longest` and the share beyond, less the lengths that a guard rules out."""
        natural = own_lengths(self.by_length, longest)
        if self.wide:
            # Longest first, so that a guard's own table is filled in one sweep.
            natural[::-1] *= [self.may_finish(length) for length in reversed(range(longest + 2))]
        return natural

    def room(self, natural: Floats) -> Floats:
        """For each length that has weight, about what share passes the constraints that squeeze."""
        room = np.ones(len(natural))
        if any(reviewer.squeezes for reviewer in self.wide):
            lengths = np.flatnonzero(natural[:-1])
            probes = draw(self.by_length, lengths.repeat(_PROBES), np.random.default_rng(0))
            passed = self.passes(self.text(probes), squeezing_only=True)
            room[lengths] = passed.reshape(-1, _PROBES).mean(axis=1)
        return room

    def passes(self, text: Text, *, squeezing_only: bool = False) -> Bools:
        """Which sentences meet the wide constraints."""
        passed = np.ones(len(text), bool)
        for reviewer, acceptor in zip(self.wide, self.wide_acceptors, strict=True):
            if reviewer.squeezes or not squeezing_only:
                passed &= reviewer.passes(acceptor, text)
        return passed

    @cached_property
    def wide_acceptors(self) -> list[Acceptor[Any]]:
        return [reviewer.acceptor(self.author) for reviewer in self.wide]

    @cached_property
    def _guards(self) -> dict[bool, tuple[Guard, ...]]:
        return {}

    def text(self, paths: Paths) -> Text:
        return paths.text(self.walked, self.author.vocabulary)
