"""Composition of a lattice with an acceptor whose states are made only when they are reached."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any, Generic, TypeVar

import numpy as np

from fst_gen.arrays import Floats, Ints, number_distinct
from fst_gen.errors import TooLargeError
from fst_gen.machine.lattice import FINAL, START, Lattice

Memory = TypeVar("Memory", bound=Hashable)

MAX_PRODUCT_ARCS = 40_000_000


class Acceptor(ABC, Generic[Memory]):
    """A deterministic weighted acceptor. Its state, the memory, is any hashable but None."""

    start: Memory
    # For each label, the label that stands for all that behave like it. Saves calls of `step`.
    alike: Ints | None = None

    @abstractmethod
    def step(self, memory: Memory, label: int) -> tuple[Memory, float] | None:
        """The next memory and the cost of reading `label`, or None if it is not allowed."""

    def final_cost(self, memory: Memory) -> float:
        """The cost of stopping here; infinite if that is not allowed."""
        return 0.0

    def read(self, memory: Memory, labels: Iterable[int]) -> Memory | None:
        """The memory after several labels, or None if they are not allowed."""
        for label in labels:
            if (moved := self.step(memory, label)) is None:
                return None
            memory = moved[0]
        return memory


class _Numbered:
    """An acceptor with numbered memories, stepped on arrays. Each move is worked out once."""

    def __init__(self, acceptor: Acceptor[Any]) -> None:
        self.acceptor = acceptor
        self.memories = [acceptor.start]
        self._numbers = {acceptor.start: 0}
        self._moves: dict[int, tuple[int, float]] = {}

    def read_runs(self, lattice: Lattice, arcs: Ints, memory: Ints) -> tuple[Ints, Floats]:
        """The memory after each arc, and its cost, final cost included; infinite if refused."""
        cost = np.zeros(len(arcs))
        position, left = lattice.run_start[arcs], lattice.run_size[arcs]
        going = np.flatnonzero(left)
        read = 0
        while len(going):
            labels = lattice.labels[position[going] + read]
            if self.acceptor.alike is not None:
                labels = self.acceptor.alike[labels]
            span = int(labels.max()) + 1
            pairs, which = number_distinct(memory[going] * span + labels)
            moves = np.array([self._move(*divmod(pair, span)) for pair in pairs.tolist()])
            memory[going] = moves[which, 0]
            cost[going] += moves[which, 1]
            read += 1
            going = going[(left[going] > read) & (cost[going] < np.inf)]
        ending = np.flatnonzero(lattice.target[arcs] == FINAL)
        last, which = number_distinct(memory[ending])
        final_costs = [self.acceptor.final_cost(self.memories[m]) for m in last.tolist()]
        cost[ending] += np.array(final_costs)[which]
        return memory, cost

    def _move(self, memory: int, label: int) -> tuple[int, float]:
        key = memory << 32 | label
        if key not in self._moves:
            moved = self.acceptor.step(self.memories[memory], label)
            self._moves[key] = (0, np.inf) if moved is None else (self._number(moved[0]), moved[1])
        return self._moves[key]

    def _number(self, memory: Hashable) -> int:
        if memory not in self._numbers:
            self._numbers[memory] = len(self.memories)
            self.memories.append(memory)
        return self._numbers[memory]


def product(
    lattice: Lattice, acceptor: Acceptor[Any], *, max_arcs: int = MAX_PRODUCT_ARCS
) -> Lattice:
    """The paths of `lattice` that `acceptor` accepts, with both costs added; trimmed."""
    numbered = _Numbered(acceptor)
    # A state of the product is keyed by memory × states + state. FINAL has one copy.
    numbers = {START: START, FINAL: FINAL}
    keys: Ints = np.array([START, FINAL])
    rounds, explored = [], 0
    while len(keys):
        first_number = len(numbers) - len(keys)
        memory, state = np.divmod(keys, lattice.states)
        degree = lattice.degree[state]
        explored += int(degree.sum())
        if explored > max_arcs:
            raise TooLargeError(
                f"The composed machine passes the limit of {max_arcs:,} arcs. "
                "Use fewer constraints, a lower --order or less text."
            )
        arcs = lattice.arcs_from(state)
        source = np.repeat(np.arange(len(keys)) + first_number, degree)
        memory, cost = numbered.read_runs(lattice, arcs, np.repeat(memory, degree))
        allowed = cost < np.inf
        arcs, target = arcs[allowed], lattice.target[arcs[allowed]]
        reached, which = number_distinct(
            np.where(target == FINAL, FINAL, memory[allowed] * lattice.states + target)
        )
        known = len(numbers)
        number = np.array([numbers.setdefault(key, len(numbers)) for key in reached.tolist()], int)
        rounds.append((arcs, source[allowed], number[which], cost[allowed]))
        keys = reached[number >= known]
    arcs, source, target, cost = map(np.concatenate, zip(*rounds, strict=True))
    composed = lattice.rewired(arcs, source, target, len(numbers))
    return composed.with_cost(composed.cost + cost).trimmed()
