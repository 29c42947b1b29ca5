"""Walking many paths at once, each with the probability that a backward table gives it."""

from bisect import bisect
from itertools import chain, count

import numpy as np

from fst_gen.arrays import Floats, Ints, Ragged, offsets_of, ranges, run_starts, sizes_of
from fst_gen.machine.lattice import FINAL, Lattice
from fst_gen.machine.table import Table

Paths = Ragged
"""A row of arcs for each path."""

_PATHS_AT_ONCE = 1_000  # few enough to stay in the cache
_CHANCES_AT_ONCE = 32  # random numbers; a call for each would take as long as the step


def draw(table: Table, starts: Ints, lengths: Ints, rng: np.random.Generator | None) -> Paths:
    """A path of each length from each start, which the table must show to be possible.

    With a tropical table and no `rng`, it is the cheapest. All walkers advance together, those
    with most steps to go first.
    """
    lattice = table.lattice
    # Longest first, so that the walkers which have set out are always the first so many.
    order = np.argsort(-lengths.astype(np.int16), kind="stable")
    state, remaining = starts.take(order), lengths.take(order).astype(np.int16)
    set_out = np.cumsum(np.bincount(lengths)[::-1])[::-1].tolist()
    moves = []
    for most in reversed(range(len(set_out))):
        who = (remaining[: set_out[most]] == most).nonzero()[0]
        # An arc with a step of 0, such as a comma's, leaves its walker in the same round.
        while len(who := who if most else who.compress(state.take(who) != FINAL)):
            queue = state.take(who) << 32 | who
            queue.sort()
            who, arcs = queue & 0xFFFFFFFF, _next_arcs(table, queue >> 32, most, rng)
            moves.append((order.take(who).astype(np.int32), arcs.astype(np.int32)))
            steps = table.step.take(arcs)
            state[who], remaining[who] = lattice.target.take(arcs), most - steps.astype(np.int16)
            who = who.compress(steps == 0)
    return paths_of(moves, len(lengths))


def walk(table: Table, state: int, remaining: int, rng: np.random.Generator) -> list[int]:
    """A single path by the same weights. A lone walker has nobody to share a round's cost with."""
    first_arc, target, step = (
        table.lattice.first_arc.item,
        table.lattice.target.item,
        table.step.item,
    )
    path = []
    for chance in chain.from_iterable(rng.random(_CHANCES_AT_ONCE).tolist() for _ in count()):
        first = first_arc(state)
        weights = table.odds(slice(first, first_arc(state + 1)), remaining)
        cumulative = np.add.accumulate(weights).data
        path.append(arc := first + bisect(cumulative, chance * cumulative[-1]))
        if (state := target(arc)) == FINAL:
            break
        remaining -= step(arc)
    return path


def _next_arcs(table: Table, here: Ints, remaining: int, rng: np.random.Generator | None) -> Ints:
    """An arc from each of some sorted states. The arcs of a state are weighed only once."""
    is_first = run_starts(here)
    states, row = here.compress(is_first), offsets_of(is_first[1:])
    first = table.lattice.first_arc.take(states)
    degree = table.lattice.first_arc[1:].take(states) - first
    offsets = offsets_of(degree)
    arcs = ranges(first, degree, offsets)
    if rng is None:
        ranked = np.lexsort((table.onward(arcs, remaining), states.repeat(degree)))
        return arcs.take(ranked.take(offsets.take(row)))
    totals = table.rows[remaining + 1].take(states).repeat(degree)
    return arcs.take(pick(table.shares(arcs, remaining, totals), offsets, row, rng))


def paths_of(moves: list[tuple[Ints, Ints]], walkers: int) -> Paths:
    """From (walkers, the arc that each took), in the order of the moves."""
    taken = np.zeros(walkers, np.int64)
    for who, _ in moves:
        np.add.at(taken, who, 1)
    offsets = offsets_of(taken)
    arcs, place = np.empty(offsets[-1], np.int32), offsets[:-1].copy()
    for narrow, chosen in moves:
        who = narrow.astype(np.intp)
        here = place.take(who)
        arcs[here] = chosen
        place[who] = here + 1
    return Paths(arcs, offsets)


def spell(lattice: Lattice, paths: Paths) -> tuple[Ragged, Floats]:
    """Each path's labels, and what it cost the author. No path is empty."""
    if len(paths) > _PATHS_AT_ONCE:
        parts = [spell(lattice, batch) for batch in paths.batches(_PATHS_AT_ONCE)]
        labels, costs = zip(*parts, strict=True)
        return Ragged.join(labels), np.concatenate(costs)
    arcs = paths.values.astype(np.int64)
    runs = lattice.runs_of(arcs)
    cost = np.add.reduceat(lattice.author_cost.take(arcs), paths.offsets[:-1])
    return Ragged(runs.values, runs.offsets.take(paths.offsets)), cost


def pick(weights: Floats, offsets: Ints, rows: Ints, rng: np.random.Generator) -> Ints:
    """An index into `weights` from each given row, by weight. Each row should sum to about 1."""
    # In fixed point, which adds up ten times as fast as floats, and with no rounding on the way.
    cumulative = offsets_of(weights * (2.0**61 / max(len(offsets), 2**16)))
    edges = cumulative.take(offsets)
    points = (rng.random(len(rows)) * sizes_of(edges).take(rows)).astype(np.int64)
    points += edges.take(rows)
    # A binary search within each row, all at once: quicker than `searchsorted` over them all.
    picked = offsets.take(rows)
    for bit in reversed(range(int(sizes_of(offsets).max(initial=1) - 1).bit_length())):
        jump = (cumulative[1 << bit :].take(picked, mode="clip") <= points).astype(np.int64)
        jump <<= bit
        picked += jump
    return picked
