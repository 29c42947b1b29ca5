"""Composition: a lattice's states, each paired with what a second machine remembers there."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fst_gen.arrays import Floats, Ints, Ragged, number_distinct
from fst_gen.errors import TooLargeError
from fst_gen.machine.acceptor import Acceptor as Acceptor  # where those who write one find it
from fst_gen.machine.acceptor import AnyAcceptor, ArrayAcceptor
from fst_gen.machine.lattice import FINAL, Lattice
from fst_gen.machine.semiring import LOG
from fst_gen.machine.sweep import sweep

MAX_PRODUCT_ARCS = 40_000_000
_ARCS_AT_ONCE = 1_000_000

Moves = Callable[[Ints, Ints], tuple[Ints, Floats]]
"""From arcs and the memory before each, to the memory after and the cost; infinite if refused."""


@dataclass(frozen=True)
class Product:
    lattice: Lattice  # trimmed, with both machines' costs added
    origin: Ints  # [arcs]: the arc of the first machine that each is a copy of
    memory: Ints  # [arcs]: what the second remembered before it


def product(
    lattice: Lattice, moves: Moves, memory: Ints | int = 0, max_arcs: float = MAX_PRODUCT_ARCS
) -> Product:
    """The paths of a trimmed lattice that `moves` allows, given the memory at each start."""
    # A state of the product has the key memory × states + state. FINAL has a single copy.
    first_keys = memory * lattice.states + lattice.starts
    found = _Frontier(first_keys[0])
    starts, rounds, explored = found.number(first_keys), [], 0
    for numbers, keys in found:
        remembered, states = np.divmod(keys, lattice.states)
        degree = lattice.degree[states]
        if (explored := explored + int(degree.sum())) > max_arcs:
            raise TooLargeError(
                f"The composed machine passes the limit of {max_arcs:,} arcs. "
                "Use fewer constraints, or a smaller author."
            )
        for some in _in_pieces(degree):
            arcs, before = lattice.arcs_from(states[some]), remembered[some].repeat(degree[some])
            after, cost = moves(arcs, before)
            kept = np.flatnonzero(cost < np.inf)
            source, target = numbers[some].repeat(degree[some])[kept], lattice.target[arcs[kept]]
            reached = np.where(target == FINAL, FINAL, after[kept] * lattice.states + target)
            rounds.append((arcs[kept], before[kept], source, found.number(reached), cost[kept]))
    origin, before, source, target, cost = map(np.concatenate, zip(*rounds, strict=True))
    whole = lattice.rewired(origin, source, target, len(found.keys), starts)
    whole = whole.with_cost(whole.cost + cost)
    if whole.arcs == explored:  # nothing was refused, so there are no dead ends
        return Product(whole, origin, before)
    useful = whole.useful_arcs()
    return Product(whole.trimmed(useful), origin[useful], before[useful])


def _in_pieces(degree: Ints) -> list[slice]:
    """Runs of states with so few arcs that those which are refused take little memory."""
    size = max(_ARCS_AT_ONCE * len(degree) // max(int(degree.sum()), 1), 1)
    return [slice(first, first + size) for first in range(0, len(degree), size)]


class _Frontier:
    """Numbers the keys of states as they are reached, and gives out the new ones in rounds."""

    def __init__(self, start: int) -> None:
        first = np.array([start, FINAL])
        self._numbers = np.argsort(first)
        self.keys = first[self._numbers]  # sorted
        self._unexplored = [first]

    def number(self, keys: Ints) -> Ints:
        keys, which = number_distinct(keys)
        place = self.keys.searchsorted(keys)
        numbers = self._numbers.take(place, mode="clip")
        if len(new := np.flatnonzero(self.keys.take(place, mode="clip") != keys)):
            numbers[new] = len(self.keys) + np.arange(len(new))
            self.keys = np.insert(self.keys, place[new], keys[new])
            self._numbers = np.insert(self._numbers, place[new], numbers[new])
            self._unexplored.append(keys[new])
        return numbers[which]

    def __iter__(self) -> Iterator[tuple[Ints, Ints]]:
        while self._unexplored:
            keys, self._unexplored = np.concatenate(self._unexplored), []
            yield np.arange(len(self.keys) - len(keys), len(self.keys)), keys


def read_rows(
    acceptor: ArrayAcceptor,
    memory: Ints,
    pool: Ints,
    start: Ints,
    size: Ints,
    trace: Ints | None = None,
) -> tuple[Ints, Floats]:
    """The memory after each of some rows of symbols, and its cost.

    `trace`, which lies beside the pool, is given the memory before each symbol.
    """
    memory, cost = memory.copy(), np.zeros(len(memory))
    going, read = np.flatnonzero(size), 0
    while len(going):
        places = start[going] + read
        if trace is not None:
            trace[places] = memory[going]
        memory[going], added = acceptor.advance(memory[going], pool[places])
        cost[going] += added
        read += 1
        going = going[(size[going] > read) & (added < np.inf)]
    return memory, cost


def read_runs(
    acceptor: ArrayAcceptor, lattice: Lattice, arcs: Ints, memory: Ints
) -> tuple[Ints, Floats]:
    """The moves of an acceptor over whole arcs. One that ends in FINAL bears the final cost."""
    start, size = lattice.run_start[arcs], lattice.run_size[arcs]
    return _with_final_costs(
        acceptor, lattice, arcs, *read_rows(acceptor, memory, lattice.labels, start, size)
    )


def _read_at_once(
    acceptor: ArrayAcceptor, lattice: Lattice, arcs: Ints, memory: Ints
) -> tuple[Ints, Floats]:
    return _with_final_costs(acceptor, lattice, arcs, *acceptor.advance(memory, arcs))


def _with_final_costs(
    acceptor: ArrayAcceptor, lattice: Lattice, arcs: Ints, memory: Ints, cost: Floats
) -> tuple[Ints, Floats]:
    ending = np.flatnonzero((lattice.target[arcs] == FINAL) & (cost < np.inf))
    cost[ending] += acceptor.final_costs(memory[ending])
    return memory, cost


def traced(acceptor: ArrayAcceptor, memory: Ints, rows: Ragged) -> Ints:
    """The memory before each symbol of some rows that the acceptor allows."""
    trace = np.empty(len(rows.values), np.int64)
    read_rows(acceptor, memory, rows.values, rows.offsets[:-1], rows.sizes, trace)
    return trace


def composed(
    lattice: Lattice,
    acceptor: AnyAcceptor,
    max_arcs: float = MAX_PRODUCT_ARCS,
    shown: Lattice | None = None,
) -> Product:
    """The product with an acceptor. It reads the labels of `shown`, which has the same arcs."""
    reader = acceptor.on_arrays()
    seen = shown or lattice
    if reader.spelling is not None:
        seen = seen.respelled(reader.spelling)
    moves: Moves = partial(read_runs, reader, seen)
    if at_once := reader.on_runs(seen.runs):
        moves = partial(_read_at_once, at_once, seen)
    return product(lattice, moves, reader.start, max_arcs)


def string_costs(lattice: Lattice, starts: Ints, strings: Ragged) -> Floats:
    """For each string, the cost of all the paths that spell it from its start, together."""
    reader = _Strings(strings)
    spelling = product(
        replace(lattice, starts=starts),
        lambda arcs, memory: read_runs(reader, lattice, arcs, memory),
        reader.firsts,
        math.inf,
    ).lattice
    return -sweep(spelling, LOG, -spelling.cost)[spelling.starts]


class _Strings(ArrayAcceptor):
    """Accepts each of some strings from a start of its own. The memory is a place in them."""

    _END = -1

    def __init__(self, strings: Ragged) -> None:
        self._labels = np.insert(strings.values, strings.offsets[1:], self._END)
        self.firsts = strings.offsets[:-1] + np.arange(len(strings))

    def advance(self, memory: Ints, symbols: Ints) -> tuple[Ints, Floats]:
        return memory + 1, np.where(self._labels[memory] == symbols, 0, np.inf)

    def final_costs(self, memory: Ints) -> Floats:
        return np.where(self._labels[memory] == self._END, 0, np.inf)
