"""Deterministic weighted acceptors whose states are made only when they are reached."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Generic, TypeVar

import numpy as np

from fst_gen.arrays import Floats, Ints, Ragged, number_distinct

Memory = TypeVar("Memory", bound=Hashable)


class ArrayAcceptor(ABC):
    """An acceptor that makes many moves at once. Its state, the memory, is a whole number."""

    start = 0
    # For each label of a lattice, the symbols to read in its place; by default the label itself.
    spelling: Ragged | None = None

    @abstractmethod
    def advance(self, memory: Ints, symbols: Ints) -> tuple[Ints, Floats]:
        """The memory after each symbol, and its cost: infinite where it is not allowed."""

    def final_costs(self, memory: Ints) -> Floats:
        """The cost of stopping with each memory."""
        return np.zeros(len(memory))

    def on_arrays(self) -> "ArrayAcceptor":
        return self

    def on_runs(self, runs: Callable[[], Ragged]) -> "ArrayAcceptor | None":
        """If it can read a whole run in one move: its twin whose symbols are their numbers."""
        return None


class Acceptor(ABC, Generic[Memory]):
    """An acceptor written one move at a time. Its state, the memory, is any hashable but None."""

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

    def on_arrays(self) -> ArrayAcceptor:
        return Numbered(self)


AnyAcceptor = Acceptor[Any] | ArrayAcceptor


class Scaled(ArrayAcceptor):
    """Another acceptor with its costs multiplied by a factor. What it forbids stays forbidden."""

    def __init__(self, inner: ArrayAcceptor, factor: float) -> None:
        self._inner, self._factor = inner, factor
        self.start, self.spelling = inner.start, inner.spelling

    def advance(self, memory: Ints, symbols: Ints) -> tuple[Ints, Floats]:
        memory, cost = self._inner.advance(memory, symbols)
        return memory, self._scaled(cost)

    def final_costs(self, memory: Ints) -> Floats:
        return self._scaled(self._inner.final_costs(memory))

    def _scaled(self, cost: Floats) -> Floats:
        scaled = cost.astype(float)
        scaled[cost < np.inf] *= self._factor
        return scaled


class Numbered(ArrayAcceptor):
    """An acceptor with its memories numbered. Each move is worked out once."""

    def __init__(self, acceptor: Acceptor[Any]) -> None:
        self._acceptor = acceptor
        self.memories = [acceptor.start]
        self._numbers = {acceptor.start: 0}
        self._moves: dict[int, tuple[int, float]] = {}

    def advance(self, memory: Ints, symbols: Ints) -> tuple[Ints, Floats]:
        alike = self._acceptor.alike
        labels = symbols if alike is None else alike.take(symbols)
        span = int(labels.max(initial=0)) + 1
        pairs, which = number_distinct(memory * span + labels)
        moves = np.array([self._move(*divmod(pair, span)) for pair in pairs.tolist()])
        after, cost = moves.reshape(-1, 2).T
        return after.astype(np.int64)[which], cost[which]

    def final_costs(self, memory: Ints) -> Floats:
        last, which = number_distinct(memory)
        costs = [self._acceptor.final_cost(self.memories[number]) for number in last.tolist()]
        return np.array(costs, float)[which]

    def _move(self, memory: int, label: int) -> tuple[int, float]:
        key = memory << 32 | label
        if key not in self._moves:
            moved = self._acceptor.step(self.memories[memory], label)
            self._moves[key] = (0, np.inf) if moved is None else (self._number(moved[0]), moved[1])
        return self._moves[key]

    def _number(self, memory: Hashable) -> int:
        if memory not in self._numbers:
            self._numbers[memory] = len(self.memories)
            self.memories.append(memory)
        return self._numbers[memory]
