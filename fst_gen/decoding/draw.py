"""Drawing many paths at once, each with the probability that a backward table gives it."""

from dataclasses import dataclass

import numpy as np

from fst_gen.arrays import Floats, Ints, offsets_of, row_sums, run_starts
from fst_gen.machine.lattice import FINAL, START, Lattice
from fst_gen.machine.sweep import Table
from fst_gen.text.output import Text
from fst_gen.text.passage import Passage
from fst_gen.text.vocabulary import Vocabulary

_FINISHED = -1
_USUAL_BITS = 4
_PATHS_AT_ONCE = 1_000  # few enough to stay in the cache
_BELOW_ONE = 1 - 1e-9  # keeps rounding from carrying a draw past its state's last arc


@dataclass(frozen=True)
class Paths:
    """Paths through one lattice, as a ragged array of arcs."""

    arcs: Ints
    offsets: Ints  # [paths + 1]

    @classmethod
    def of(cls, paths: list[list[int]]) -> "Paths":
        arcs = np.array([arc for path in paths for arc in path], np.int64)
        return cls(arcs, offsets_of(np.array([len(path) for path in paths], np.int64)))

    @classmethod
    def of_moves(cls, moves: list[tuple[Ints, Ints]], walkers: int) -> "Paths":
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
        return cls(arcs, offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def spell(self, lattice: Lattice) -> tuple[Ints, Ints, Floats]:
        """The paths' labels end to end, their offsets, and what each path cost the author."""
        parts = []
        for first in range(0, len(self) + 1, _PATHS_AT_ONCE):
            offsets = self.offsets[first : first + _PATHS_AT_ONCE + 1]
            arcs = self.arcs[offsets[0] : offsets[-1]].astype(np.int64)
            sizes = row_sums(lattice.run_size.take(arcs), offsets - offsets[0])
            costs = row_sums(lattice.author_cost.take(arcs), offsets - offsets[0])
            parts.append((lattice.labels_of(arcs), sizes, costs))
        labels, sizes, costs = map(np.concatenate, zip(*parts, strict=True))
        return labels, offsets_of(sizes), costs

    def text(self, lattice: Lattice, vocabulary: Vocabulary) -> Text:
        labels, offsets, costs = self.spell(lattice)
        return Text(Passage(vocabulary, labels, offsets), costs)


def draw(table: Table, lengths: Ints, rng: np.random.Generator) -> Paths:
    """One path of each given length, which the table must show to be possible.

    All walkers advance together, those with most steps to go first. Walkers in the same state
    with the same steps to go then share one cumulative sum over that state's arcs.
    """
    lattice = table.lattice
    # Longest first, so that the walkers which have set out are always the first so many.
    order = np.argsort(-lengths.astype(np.int16), kind="stable").astype(np.int32)
    remaining = lengths.take(order).astype(np.int16)
    set_out = np.cumsum(np.bincount(lengths)[::-1])[::-1].tolist()
    state = np.full(len(lengths), START, np.int64)
    moves = []
    while (most := int(remaining.max(initial=_FINISHED))) != _FINISHED:
        who = np.flatnonzero(remaining[: set_out[most]] == most)
        queue = np.sort(state.take(who) << 32 | who)
        who, here = queue & 0xFFFFFFFF, queue >> 32
        is_first = run_starts(here)
        states = here[is_first]
        arcs = lattice.arcs_from(states)
        weights = table.onward(arcs, most)
        degree = lattice.degree.take(states)
        weights /= np.repeat(table.rows[most + 1].take(states), degree)
        chosen = arcs.take(pick(weights, offsets_of(degree), np.cumsum(is_first) - 1, rng))
        moves.append((order.take(who), chosen.astype(np.int32)))
        state[who] = target = lattice.target.take(chosen)
        remaining[who] = np.where(target == FINAL, _FINISHED, most - table.step.take(chosen))
    return Paths.of_moves(moves, len(lengths))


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
    bits = int(np.diff(offsets).max(initial=1) - 1).bit_length()
    if bits > _USUAL_BITS + 1:  # the few long rows are first narrowed down on their own
        long = np.flatnonzero((np.diff(offsets) > 1 << _USUAL_BITS).take(rows))
        picked[long] = _bisect(cumulative, picked.take(long), points.take(long), bits, _USUAL_BITS)
        bits = _USUAL_BITS
    return _bisect(cumulative, picked, points, bits, 0)


def _bisect(cumulative: Floats, index: Ints, points: Floats, high_bit: int, low_bit: int) -> Ints:
    for bit in reversed(range(low_bit, high_bit)):
        index += (cumulative[1 << bit :].take(index, mode="clip") <= points) * (1 << bit)
    return index
