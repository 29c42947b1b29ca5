"""Adding rankers' leanings to a lattice that records share, which gives each a copy of its own.

This is composition with an acceptor that remembers which record came in by the entrance. It is
done on arrays, since `product` would work out every move again for each record.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fst_gen.arrays import Floats, Ints, distinct, number_distinct
from fst_gen.authors.document import Drafts, check_block_size
from fst_gen.decoding.documents.table import Layered
from fst_gen.machine.lattice import FINAL, START, Lattice
from fst_gen.reviewers.fluency.leanings import Leanings
from fst_gen.reviewers.fluency.ranker import Reading
from fst_gen.text.records import Record

_MAX_CELLS = 30_000_000


@dataclass(frozen=True)
class _Moves:
    """The n-grams that each arc uses. Arcs that read the same words alike make the same move."""

    leanings: Leanings
    grams: Ints  # all that are used
    of_move: list[Ints]  # indices into `grams`
    of_arc: Ints

    @classmethod
    def of(cls, lattice: Lattice, leanings: Leanings, reading: Reading) -> "_Moves":
        moves, of_arc = reading.moves(lattice)
        ending = functools.cache(leanings.ending)
        used = [[gram for words in move for gram in ending(words)] for move in moves]
        grams = distinct(np.array([gram for some in used for gram in some], np.int64))
        return cls(leanings, grams, [grams.searchsorted(some) for some in used], of_arc)

    def costs(self, records: Sequence[Record]) -> Floats:
        """[moves, records]"""
        check_block_size(
            (len(self.grams) + len(self.of_move)) * len(records), _MAX_CELLS, len(records)
        )
        of_gram = self.leanings.costs(self.grams, records)
        return np.array([of_gram[grams].sum(axis=0) for grams in self.of_move])


class Leaner:
    """`lattice` must be a product with each reading, so that its states know their histories."""

    def __init__(self, lattice: Lattice, readings: Sequence[tuple[Leanings, Reading]]) -> None:
        self._lattice, self._height = lattice, Layered(lattice, counting=False).height
        self._moves = [_Moves.of(lattice, *reading) for reading in readings]

    def lattice(self, drafts: Drafts, records: Sequence[Record], max_arcs: int) -> Lattice:
        """The paths of the records of `drafts`, with their leanings. Each must have a path."""
        costs = [moves.costs(records) for moves in self._moves]
        copies, arcs, owner = self._copies(drafts.entering(self._lattice), max_arcs)
        added = [c[moves.of_arc[arcs], owner] for c, moves in zip(costs, self._moves, strict=True)]
        return copies.with_cost(sum(added, copies.cost))

    def _copies(self, entrances: Ints, max_arcs: int) -> tuple[Lattice, Ints, Ints]:
        """A copy of all that lies behind each entrance; and each arc's original, and its record."""
        lattice, height, count = self._lattice, self._height, len(entrances)
        arcs, owner = entrances, np.arange(count)
        rounds, total, states = [(arcs, owner, np.full(count, START))], count, FINAL + 1
        # A new state has the key state × records + record. The highest are copied first, so that
        # all the ways into one are known when its turn comes.
        waiting, keys = lattice.target[arcs] * count + owner, []
        for level in range(height[START] - 1, 0, -1):
            is_due = height[waiting // count] == level
            keys.append(distinct(waiting[is_due]))
            originals, owner = np.divmod(keys[-1], count)
            degree = lattice.degree[originals]
            total += int(degree.sum())
            check_block_size(total, max_arcs, count)
            arcs, owner = lattice.arcs_from(originals), owner.repeat(degree)
            rounds.append((arcs, owner, np.arange(states, states + len(degree)).repeat(degree)))
            states += len(degree)
            waiting = np.concatenate([waiting[~is_due], lattice.target[arcs] * count + owner])

        arcs, owner, source = map(np.concatenate, zip(*rounds, strict=True))
        target = lattice.target[arcs]
        going_on = target != FINAL
        reached = (target * count + owner)[going_on]
        # States were numbered as their turn came, and `number_distinct` goes by their keys.
        number = FINAL + 1 + np.argsort(np.concatenate([reached[:0], *keys]), kind="stable")
        target[going_on] = number[number_distinct(reached)[1]]
        return lattice.rewired(arcs, source, target, states), arcs, owner
