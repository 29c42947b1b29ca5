"""Documents under a length norm: the backward table, the expected lengths, and the draw.

A document has several sentences, so its table counts the words since the last boundary, where a
sentence author's counts those still to come. It too stands in for a composition with the counter.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fst_gen.arrays import Floats, Ints, number_distinct, offsets_of, ranges
from fst_gen.decoding.draw import Paths, pick
from fst_gen.errors import TooLargeError
from fst_gen.labels import BOUNDARY
from fst_gen.machine.lattice import FINAL, Lattice, arcs_by_state, backward_layers

MAX_CELLS = 40_000_000
# ln w(n) stays within ± this: floats can hold it, and no record is left without a text.
MAX_LOG_WEIGHT = 200.0


@dataclass(frozen=True)
class _Layer:
    """States with no path between them, and their arcs in or out, grouped by state."""

    states: Ints
    arcs: Ints
    offsets: Ints


class Layered:
    """An acyclic lattice with its states in order. With `counting`, sentence lengths matter."""

    def __init__(self, lattice: Lattice, *, counting: bool) -> None:
        self.lattice = lattice
        self.step = lattice.step * counting
        last = lattice.labels.take(lattice.run_start + lattice.run_size - 1, mode="clip")
        self.ends = (lattice.run_size > 0) & (last == BOUNDARY)

        layers = backward_layers(lattice.source, lattice.target, lattice.states)
        assert layers is not None, "documents have no cycles"
        height = np.zeros(lattice.states, np.int64)
        to_boundary = np.zeros(lattice.states, np.int64)
        for number, arcs in enumerate(layers, 1):
            height[lattice.source[arcs]] = number
            ahead = np.where(self.ends[arcs], 0, to_boundary[lattice.target[arcs]])
            np.maximum.at(to_boundary, lattice.source[arcs], self.step[arcs] + ahead)
        self.height = height  # the most arcs between a state and FINAL
        self.longest = int(to_boundary.max())
        if lattice.states * (self.longest + 1) > MAX_CELLS:
            raise TooLargeError(
                f"Sentences of up to {self.longest:,} words over {lattice.states:,} states pass "
                f"the limit of {MAX_CELLS:,} table cells. End some of the sentences sooner."
            )
        first, states = arcs_by_state(height, len(layers) + 1)
        self._by_height = np.split(states, first[1:-1])
        self.leaving = self._layers(lattice.first_arc, np.arange(lattice.arcs))

    @cached_property
    def entering(self) -> list[_Layer]:
        """Earliest first, where `leaving` is latest first."""
        return self._layers(*arcs_by_state(self.lattice.target, self.lattice.states))[::-1]

    def _layers(self, first: Ints, arcs: Ints) -> list[_Layer]:
        layers = []
        for states in self._by_height:
            if len(states := states[first[states + 1] > first[states]]):
                sizes = first[states + 1] - first[states]
                layers.append(_Layer(states, arcs[ranges(first[states], sizes)], offsets_of(sizes)))
        return layers


class DocumentTable:
    """rows[s, k]: the weight of finishing from state s, k words into a sentence, in s's own scale.

    `log_weights[n]` is ln w(n), which each sentence of n words adds to its document. Scales are
    folded into `share`, so that a state's arcs sum to 1 and no document is too long for floats.
    """

    def __init__(self, layered: Layered, log_weights: Floats | None = None) -> None:
        self.layered, lattice = layered, layered.lattice
        self.width = layered.longest + 1
        log_weights = np.zeros(1) if log_weights is None else log_weights[: self.width]
        # An arc that ends a sentence reads w, which is kept as one more row. Windows that start
        # in it run on into a last row, but only at counts that no path reaches.
        self.rows = np.zeros((lattice.states + 2, self.width))
        self.rows[FINAL] = 1
        self.rows[-2] = np.exp(log_weights.clip(-MAX_LOG_WEIGHT, MAX_LOG_WEIGHT))
        row_read = np.where(layered.ends, lattice.states, lattice.target)
        self._cell = row_read * self.width + layered.step
        windows = sliding_window_view(self.rows.ravel(), self.width)

        self.share = np.empty(lattice.arcs)
        log_scale = np.zeros(lattice.states)
        for layer in layered.leaving:
            arcs, firsts, sizes = layer.arcs, layer.offsets[:-1], np.diff(layer.offsets)
            target, ends = lattice.target[arcs], layered.ends[arcs]
            log_weight = log_scale[target] - lattice.cost[arcs]
            log_weight[ends] += np.log(self.rows[target[ends], 0])
            log_scale[layer.states] = total = np.logaddexp.reduceat(log_weight, firsts)
            self.share[arcs] = share = np.exp(log_weight - np.repeat(total, sizes))
            onward = windows[self._cell[arcs]]
            onward *= share[:, None]
            self.rows[layer.states] = np.add.reduceat(onward, firsts)

    def expected_lengths(self, starts: Ints) -> Floats:
        """How many sentences of each length to expect in one document from each of `starts`."""
        layered, lattice = self.layered, self.layered.lattice
        # The probability of passing each cell, divided by its entry in `rows`; a blank row first.
        padded = np.zeros((lattice.states + 1, self.width))
        mass, windows = padded[1:], sliding_window_view(padded.ravel(), self.width)
        np.add.at(mass[:, 0], starts, 1 / self.rows[starts, 0])
        expected = np.zeros(self.width)
        for layer in layered.entering:
            arcs, step = layer.arcs, layered.step[layer.arcs]
            arriving = windows[(lattice.source[arcs] + 1) * self.width - step]
            arriving *= np.arange(self.width) >= step[:, None]
            arriving *= self.share[arcs, None]
            ends = np.flatnonzero(layered.ends[arcs])
            finished = arriving[ends] * self.rows[-2]
            expected += finished.sum(axis=0)
            arriving[ends] = 0
            arriving[ends, 0] = finished.sum(axis=1) / self.rows[lattice.target[arcs[ends]], 0]
            mass[layer.states] += np.add.reduceat(arriving, layer.offsets[:-1])
        return expected

    def draw(self, starts: Ints, rng: np.random.Generator) -> Paths:
        """One path from each start. Walkers at the same cell share one cumulative sum."""
        layered, lattice = self.layered, self.layered.lattice
        who: Ints = np.arange(len(starts))
        cell, moves = starts * self.width, []
        while len(who):
            cells, which = number_distinct(cell)
            states, elapsed = np.divmod(cells, self.width)
            arcs, degree = lattice.arcs_from(states), lattice.degree[states]
            weights = self.share[arcs] * self.rows.take(self._cell[arcs] + elapsed.repeat(degree))
            weights /= self.rows.take(cells).repeat(degree)
            chosen = arcs[pick(weights, offsets_of(degree), which, rng)]
            moves.append((who, chosen))
            elapsed = np.where(layered.ends[chosen], 0, elapsed[which] + layered.step[chosen])
            going = lattice.target[chosen] != FINAL
            who, cell = who[going], (lattice.target[chosen] * self.width + elapsed)[going]
        return Paths.of_moves(moves, len(starts))
