"""Splitting states with very many arcs into shallow trees.

A draw weighs every arc of the state that it is in, and a few states of a large author have
thousands. Behind a tree, the backward table holds partial sums for them, and a draw weighs dozens.
"""

import numpy as np

from fst_gen.machine.lattice import Lattice

_WIDE, _GROUP = 32, 16
_WORTH_IT = 100_000  # arcs of wide states; with fewer, the extra moves cost more than they save


def narrowed(lattice: Lattice) -> Lattice:
    """The same paths and weights, by way of arcs with no labels. Sums of 1 stay 1 at each state."""
    if lattice.degree[lattice.degree > _WIDE].sum() < _WORTH_IT:
        return lattice
    # With the likeliest arcs together, most walkers share a few groups.
    rank = (lattice.cost.clip(0, 30) * 8).astype(np.int64)
    order = np.sort((lattice.source << 8 | rank) << 28 | np.arange(lattice.arcs)) & (2**28 - 1)
    lattice = lattice.rewired(order, lattice.source, lattice.target[order], lattice.states)
    while lattice.degree.max() > _WIDE:
        lattice = _one_level(lattice)
    return lattice


def _one_level(lattice: Lattice) -> Lattice:
    """Each group's first arc leaves a copy behind, which becomes the way into the group."""
    is_wide = lattice.degree[lattice.source] > _WIDE
    opens_group = is_wide & (
        (np.arange(lattice.arcs) - lattice.first_arc[lattice.source]) % _GROUP == 0
    )
    staying, moved = np.flatnonzero(~is_wide | opens_group), np.flatnonzero(is_wide)
    group = np.cumsum(opens_group[moved]) - 1
    groups = int(group[-1]) + 1
    result = lattice.rewired(
        np.concatenate([staying, moved]),
        np.concatenate([lattice.source[staying], lattice.states + group]),
        np.concatenate([lattice.target[staying], lattice.target[moved]]),
        lattice.states + groups,
    )
    ways_in = np.flatnonzero(opens_group[staying])
    group_cost = -np.logaddexp.reduceat(-lattice.cost[moved], np.flatnonzero(opens_group[moved]))
    result.cost[ways_in] = group_cost
    result.cost[len(staying) :] -= group_cost[group]
    result.target[ways_in] = lattice.states + np.arange(groups)
    result.author_cost[ways_in] = result.step[ways_in] = result.run_size[ways_in] = 0
    return result
