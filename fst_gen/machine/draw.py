"""Walking many paths at once, each with the probability that a backward table gives it."""

import numpy as np

from fst_gen.arrays import Floats, Ints, Ragged, offsets_of, row_sums, run_starts
from fst_gen.machine.lattice import FINAL, Lattice
from fst_gen.machine.table import Table

Paths = Ragged
"""A row of arcs for each path."""

_FINISHED = -1
_PATHS_AT_ONCE = 1_000  # few enough to stay in the cache
_BELOW_ONE = 1 - 1e-9  # keeps rounding from carrying a draw past its state's last arc


def draw(table: Table, starts: Ints, lengths: Ints, rng: np.random.Generator | None) -> Paths:
    """A path of each length from each start, which the table must show to be possible.

    With a tropical table and no `rng`, it is the cheapest. All walkers advance together, those
    with most steps to go first. Walkers in the same state with the same steps to go then share
    one cumulative sum over that state's arcs.
    """
    lattice = table.lattice
    # Longest first, so that the walkers which have set out are always the first so many.
    order = np.argsort(-lengths.astype(np.int16), kind="stable").astype(np.int32)
    state, remaining = starts.take(order), lengths.take(order).astype(np.int16)
    set_out = np.cumsum(np.bincount(lengths)[::-1])[::-1].tolist()
    moves = []
    while (most := int(remaining.max(initial=_FINISHED))) != _FINISHED:
        who = np.flatnonzero(remaining[: set_out[most]] == most)
        queue = np.sort(state.take(who) << 32 | who)
        who, here = queue & 0xFFFFFFFF, queue >> 32
        is_first = run_starts(here)
        states, row = here[is_first], np.cumsum(is_first) - 1
        arcs, degree = lattice.arcs_from(states), lattice.degree.take(states)
        sources, offsets = states.repeat(degree), offsets_of(degree)
        if rng is None:
            picked = np.lexsort((table.onward(arcs, most), sources))[offsets[row]]
        else:
            picked = pick(table.shares(arcs, most, sources), offsets, row, rng)
        chosen = arcs.take(picked)
        moves.append((order.take(who), chosen.astype(np.int32)))
        state[who] = target = lattice.target.take(chosen)
        remaining[who] = np.where(target == FINAL, _FINISHED, most - table.step.take(chosen))
    return paths_of(moves, len(lengths))


def paths_of(moves: list[tuple[Ints, Ints]], walkers: int) -> Paths:
    """From (walkers, the arc that each took), in the order of the moves."""
    taken = np.zeros(walkers, np.int64)
    for who, _ in moves:
        np.add.at(taken, who, 1)
    offsets = offsets_of(taken)
    arcs, place = np.empty(offsets[-1], np.int32), offsets[:-1].copy()
    for who, chosen in moves:
        here = place.take(who)
        arcs.put(here, chosen)
        place.put(who, here + 1)
    return Paths(arcs, offsets)


def spell(lattice: Lattice, paths: Paths) -> tuple[Ragged, Floats]:
    """Each path's labels, and what it cost the author."""
    parts = []
    for first in range(0, len(paths) + 1, _PATHS_AT_ONCE):
        offsets = paths.offsets[first : first + _PATHS_AT_ONCE + 1]
        arcs = paths.values[offsets[0] : offsets[-1]].astype(np.int64)
        sizes = row_sums(lattice.run_size.take(arcs), offsets - offsets[0])
        costs = row_sums(lattice.author_cost.take(arcs), offsets - offsets[0])
        parts.append((lattice.labels_of(arcs), sizes, costs))
    labels, sizes, costs = map(np.concatenate, zip(*parts, strict=True))
    return Ragged(labels, offsets_of(sizes)), costs


def pick(weights: Floats, offsets: Ints, rows: Ints, rng: np.random.Generator) -> Ints:
    """An index into `weights` from each given row, by weight. Each row should sum to about 1."""
    cumulative = np.zeros(len(weights) + 1)
    np.cumsum(weights, out=cumulative[1:])
    edges = cumulative.take(offsets)
    points = rng.random(len(rows))
    points *= (np.diff(edges) * _BELOW_ONE).take(rows)
    points += edges.take(rows)
    # A binary search within each row, all at once: quicker than `searchsorted` over them all.
    picked = offsets.take(rows)
    for bit in reversed(range(int(np.diff(offsets).max(initial=1) - 1).bit_length())):
        picked += (cumulative[1 << bit :].take(picked, mode="clip") <= points) * (1 << bit)
    return picked
