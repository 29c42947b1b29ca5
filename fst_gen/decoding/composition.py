"""A repertoire under its finite-state reviewers, with the backward tables that guide decoding."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints, ln
from fst_gen.decoding.blocks import in_blocks
from fst_gen.errors import TooLargeError
from fst_gen.machine.acceptor import Acceptor
from fst_gen.machine.draw import Paths, spell
from fst_gen.machine.lattice import Lattice
from fst_gen.machine.narrowing import narrowed
from fst_gen.machine.search import Check
from fst_gen.machine.semiring import PROBABILITY
from fst_gen.machine.sweep import pushed
from fst_gen.machine.table import Table
from fst_gen.repertoire import Repertoire
from fst_gen.reviewers.kinds.base import FiniteStateReviewer, LazyConstraint
from fst_gen.reviewers.kinds.length_norm import own_lengths
from fst_gen.text.passage import Passage

T = TypeVar("T")

MAX_GROWN_ARCS = 10_000_000
# A lazy constraint is composed exactly where that is cheap: a small lattice, and a small product.
_SMALL_LATTICE_ARCS, _SMALL_PRODUCT_ARCS = 5_000, 60_000


@dataclass(frozen=True, eq=False)
class Composition:
    repertoire: Repertoire
    lazy: Sequence[LazyConstraint] = ()  # not in the lattice, so still to be checked
    is_pushed: bool = True  # as an author's own lattice is
    _checks: dict[bool, list[Check]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.repertoire)

    def part(self, who: Ints) -> "Composition":
        return (
            self if len(who) == len(self) else replace(self, repertoire=self.repertoire.part(who))
        )

    def changed(self, repertoire: Repertoire) -> "Composition":
        return self if repertoire is self.repertoire else Composition(repertoire, self.lazy, False)

    def ready_to_draw(self) -> "Composition":
        return self.changed(self.repertoire.ready_to_draw())

    def retold(self, repertoire: Repertoire) -> "Composition":
        """With other words for the same labels, and so with the same tables."""
        twin = copy.copy(self)
        vars(twin)["repertoire"] = repertoire
        return twin

    def unambiguous(self, *, keep_marks: bool) -> "Composition":
        repertoire = self.repertoire
        if repertoire.has_marks and not keep_marks:
            repertoire = replace(repertoire, lattice=repertoire.printed())
        return self.changed(repertoire.unambiguous())

    def under(self, reviewer: FiniteStateReviewer, *, lazily: bool) -> "Composition":
        """With one more reviewer. `lazily` lets a lazy constraint stay out of the lattice."""
        repertoire = self.repertoire
        if not (isinstance(reviewer, LazyConstraint) and (lazily or reviewer.remembers_all)):
            return self.changed(reviewer.review(repertoire))
        if repertoire.lattice.arcs <= _SMALL_LATTICE_ARCS:
            with suppress(TooLargeError):
                small = reviewer.review(replace(repertoire, max_arcs=_SMALL_PRODUCT_ARCS))
                return self.changed(replace(small, max_arcs=repertoire.max_arcs))
        return self.checked_by(reviewer)

    def checked_by(self, constraint: LazyConstraint) -> "Composition":
        checked = replace(self, lazy=[*self.lazy, constraint])
        vars(checked).update({k: v for k, v in vars(self).items() if k in ("lattice", "walked")})
        return checked

    @cached_property
    def lattice(self) -> Lattice:
        """Pushed: each state's weights sum to 1."""
        return self.repertoire.lattice if self.is_pushed else pushed(self.repertoire.lattice)

    @cached_property
    def walked(self) -> Lattice:
        """The same, in the shape that is quickest to walk. Tables and paths refer to this."""
        return narrowed(self.lattice)

    @cached_property
    def by_length(self) -> Table:
        return Table(self.walked)

    @cached_property
    def any_length(self) -> Table:
        return Table.of_totals(self.walked, PROBABILITY, np.ones(self.walked.states))

    @cached_property
    def paths_by_length(self) -> Table:
        """Every path weighs 1 here, so this counts them, though only to seven digits."""
        return Table(self.lattice.with_cost(np.zeros(self.lattice.arcs)))

    @cached_property
    def lazy_acceptors(self) -> list[Acceptor[Any]]:
        return [reviewer.acceptor(self.repertoire) for reviewer in self.lazy]

    def checks(self, *, by_length: bool) -> list[Check]:
        """The lazy constraints, for a search with a table by length or with one of totals."""
        if by_length not in self._checks:
            vocabulary = self.repertoire.vocabulary
            self._checks[by_length] = [
                Check(acceptor, reviewer.lookahead(vocabulary, self.walked, by_length=by_length))
                for reviewer, acceptor in zip(self.lazy, self.lazy_acceptors, strict=True)
            ]
        return self._checks[by_length]

    def passes(self, texts: Passage, *, squeezing_only: bool = False) -> Bools:
        """Which texts meet the lazy constraints."""
        passed = np.ones(len(texts), bool)
        for reviewer, acceptor in zip(self.lazy, self.lazy_acceptors, strict=True):
            if reviewer.squeezes or not squeezing_only:
                passed &= reviewer.passes(acceptor, texts)
        return passed

    def has_text(self, allowed: Floats) -> Bools:
        """For each start, False if it plainly has no text of a length whose cost is finite."""
        has_path = self.repertoire.lattice.has_path
        if not has_path.all() or not (self.lazy or len(allowed) > 1):
            return has_path
        is_possible = self._may_finish(None)
        if is_possible and len(allowed) > 1:
            is_possible = (self.own_lengths(len(allowed) - 2) - allowed).max() > -np.inf
        return has_path & is_possible

    def _may_finish(self, length: int | None) -> bool:
        return all(
            check.may_finish(check.acceptor.start, self.walked.starts[0], length or 0)
            for check in self.checks(by_length=length is not None)
        )

    def own_lengths(self, longest: int) -> Floats:
        """ln A(n) up to `longest` and beyond it, less the lengths that a check rules out."""
        log_own = own_lengths(self.by_length, longest)
        if self.lazy:
            # Longest first, so that a check's own table is filled in one sweep.
            log_own[::-1] += ln(np.array([*map(self._may_finish, range(longest + 1, -1, -1))]))
        return log_own

    def passage(self, paths: Paths, who: Ints) -> Passage:
        return self.repertoire.passage(spell(self.walked, paths)[0], who)

    def to_stored(self, *, rewritten: bool) -> dict[str, Any]:
        table = {"rows": self.by_length.rows, "log_scale": self.by_length.log_scale}
        stored = {"lattice": self.lattice, "walked": self.walked, "lazy": self.lazy, "table": table}
        words = {"vocabulary": self.repertoire.vocabulary, "ambiguous": self.repertoire.ambiguous}
        return stored | {"rewritten": words} if rewritten else stored

    @classmethod
    def restored(cls, offer: Repertoire, stored: dict[str, Any]) -> "Composition":
        offer = replace(offer, lattice=stored["lattice"], **stored.get("rewritten", {}))
        composition = cls(offer, stored["lazy"])
        vars(composition)["walked"] = stored["walked"]
        composition.by_length.restore(**stored["table"])
        return composition


def each(blocks: Iterable[Composition], stage: Callable[[Composition], T]) -> Iterator[T]:
    """A stage applied to each block. One that would grow too large goes on in smaller blocks."""

    def in_parts(block: Composition) -> Iterator[T]:
        return in_blocks(np.arange(len(block)), lambda who: stage(block.part(who)))

    return chain.from_iterable(map(in_parts, blocks))


def in_composing_order(
    reviewers: Iterable[FiniteStateReviewer], offer: Repertoire
) -> list[FiniteStateReviewer]:
    """Those that shrink a lattice go first. Refuses at once what would plainly be too large."""
    ordered = sorted(
        reviewers, key=lambda r: (r.only_weighs, isinstance(r, LazyConstraint), r.growth)
    )
    growth = math.prod(reviewer.growth for reviewer in ordered)
    if growth > 4 and growth * offer.lattice.arcs > MAX_GROWN_ARCS:
        raise TooLargeError(
            f"Each of {', '.join([str(r) for r in ordered if r.growth > 1][:3])} and the like "
            f"doubles the machine, and these would take {offer.name} past {MAX_GROWN_ARCS:,} "
            "arcs. Use fewer, or join some into a phrase."
        )
    return ordered
