"""The paths of an acyclic lattice in order, any of which can be had by its number."""

from collections.abc import Iterator

import numpy as np

from fst_gen.arrays import Ints, offsets_of
from fst_gen.machine.draw import Paths, paths_of
from fst_gen.machine.lattice import FINAL, Lattice
from fst_gen.machine.semiring import COUNTING
from fst_gen.machine.sweep import sweep

_ENOUGH = 2**38  # paths from one state: more than anyone will wait for, and sums of it fit an int


def all_paths(lattice: Lattice, at_once: int) -> Iterator[tuple[Paths, Ints]]:
    """So many at a time, start by start, each with the number of its start."""
    exact = sweep(lattice, COUNTING, COUNTING.weight_of(lattice.cost))
    counts = np.minimum(exact, _ENOUGH).astype(np.int64)
    before_arc, before_start = (
        offsets_of(counts[lattice.target]),
        offsets_of(counts[lattice.starts]),
    )
    for first in range(0, before_start[-1], at_once):
        numbers = np.arange(first, min(first + at_once, before_start[-1]))
        who = before_start.searchsorted(numbers, side="right") - 1
        going, state, rank = np.arange(len(who)), lattice.starts[who], numbers - before_start[who]
        moves = []
        while len(going):
            rank += before_arc[lattice.first_arc[state]]
            moves.append((going, arcs := before_arc.searchsorted(rank, side="right") - 1))
            goes_on = lattice.target[arcs] != FINAL
            going, arcs, rank = going[goes_on], arcs[goes_on], rank[goes_on]
            state, rank = lattice.target[arcs], rank - before_arc[arcs]
        yield paths_of(moves, len(who)), who
