"""Determinisation in the log semiring that can stop at a size, which OpenFst's cannot.

Summed weights keep apart subsets that are alike without them, so a small machine can have a huge
result, and running out of memory in OpenFst aborts the process.
"""

from itertools import pairwise

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints, offsets_of, ranges, run_starts
from fst_gen.machine.fstfile import PlainFst

_DELTA = 1e-9  # residual costs that round alike are the same
_MAX_ARCS_READ = 20_000_000


def weighted_subsets(fst: PlainFst, max_states: int) -> PlainFst | None:
    """Mohri's construction, for an acyclic acceptor with no epsilons. None if it is too large."""
    by_source = np.argsort(fst.source, kind="stable")
    degree = np.bincount(fst.source, minlength=len(fst.final_cost))
    first_arc = offsets_of(degree)
    # The members of the subsets that are new in this round, each with the cost that it is owed.
    subset, state = np.array([0]), np.array([fst.start])
    residual: Floats = np.zeros(1)
    numbers: dict[bytes, int] = {b"the start": 0}
    finals, rounds, arcs_read = [], [], 0
    while len(subset):
        finals.append(_summed(residual + fst.final_cost[state], run_starts(subset)))
        arcs_read += int(degree[state].sum())
        if len(numbers) >= max_states or arcs_read > _MAX_ARCS_READ:
            return None
        arcs = by_source[ranges(first_arc[state], degree[state])]
        move = subset.repeat(degree[state]) << 32 | fst.label[arcs]  # a subset and a label
        cost: Floats = residual.repeat(degree[state]) + fst.cost[arcs]
        order = np.lexsort((fst.target[arcs], move))
        move, state, cost = move[order], fst.target[arcs][order], cost[order]
        is_member = run_starts(move) | run_starts(state)
        move, state, cost = move[is_member], state[is_member], _summed(cost, is_member)

        is_first = run_starts(move)
        of_move, move_cost = np.cumsum(is_first) - 1, _summed(cost, is_first)
        residual = cost - move_cost[of_move]
        known = len(numbers)
        target = _numbered(state, residual, is_first, numbers)
        rounds.append((move[is_first] >> 32, move[is_first] & 0xFFFFFFFF, target, move_cost))
        discovers = target > np.maximum.accumulate(np.append(known - 1, target[:-1]))
        new = discovers[of_move]
        subset, state, residual = target[of_move][new], state[new], residual[new]
    source, label, target, cost = map(np.concatenate, zip(*rounds, strict=True))
    return PlainFst(0, np.concatenate(finals), source, label, target, cost)


def _summed(costs: Floats, is_first: Bools) -> Floats:
    return np.asarray(-np.logaddexp.reduceat(-costs, np.flatnonzero(is_first)))


def _numbered(state: Ints, residual: Floats, is_first: Bools, numbers: dict[bytes, int]) -> Ints:
    """The number of each subset, adding to `numbers` those not seen before."""
    members = np.stack([state, np.rint(residual / _DELTA)], axis=1).astype(np.int64)
    packed = members.tobytes()
    edges = np.append(np.flatnonzero(is_first), len(state)) * 2 * members.itemsize
    keys = (packed[start:end] for start, end in pairwise(edges.tolist()))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
