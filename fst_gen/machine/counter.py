"""The acceptor that counts words."""

import copy
from collections.abc import Callable

import numpy as np

from fst_gen.arrays import Floats, Ints, Ragged, row_sums
from fst_gen.labels import BOUNDARY
from fst_gen.machine.acceptor import ArrayAcceptor
from fst_gen.machine.lattice import Lattice
from fst_gen.machine.product import composed


class LengthCounter(ArrayAcceptor):
    """Charges `costs[n]` for each sentence of n steps or, unless `by_sentence`, for the whole text.

    The last cost holds for every greater length.
    """

    def __init__(self, label_steps: Ints, costs: Floats, *, by_sentence: bool = True) -> None:
        self._steps, self._by_sentence = label_steps, by_sentence
        self._is_end = np.arange(len(label_steps)) == BOUNDARY
        # Counting stops where the costs stop changing.
        self._costs = costs[: np.flatnonzero(costs[1:] != costs[:-1]).max(initial=-1) + 2]
        self._longest_allowed = np.flatnonzero(self._costs < np.inf).max(initial=-1)

    def advance(self, memory: Ints, symbols: Ints) -> tuple[Ints, Floats]:
        count = np.minimum(memory + self._steps[symbols], len(self._costs) - 1)
        cost = np.where(count > self._longest_allowed, np.inf, 0)
        if self._by_sentence:
            ends = self._is_end[symbols].nonzero()[0]
            cost[ends], count[ends] = self._costs[count[ends]], 0
        return count, cost

    def on_runs(self, runs: Callable[[], Ragged]) -> "LengthCounter":
        """A run has BOUNDARY only as its last label, so all its words are in one sentence."""
        twin, rows = copy.copy(self), runs()
        twin._steps = row_sums(self._steps[rows.values], rows.offsets)
        twin._is_end = row_sums(self._is_end[rows.values], rows.offsets) > 0
        return twin

    def final_costs(self, memory: Ints) -> Floats:
        return np.zeros(len(memory)) if self._by_sentence else self._costs[memory]


def with_a_word(lattice: Lattice, label_steps: Ints) -> Lattice:
    """Only the paths in which no sentence has a length of 0."""
    return composed(lattice, LengthCounter(label_steps, np.array([np.inf, 0]))).lattice
