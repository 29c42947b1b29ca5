"""One search over the tree of a lattice's paths, guided by a backward table.

With a tropical table it gives the best paths in order. With a table of probabilities it gives a
sample without replacement: each path has an exponential clock whose rate is its probability, and
paths come in the order in which their clocks ring. Unlike `draw`, it can leave out whatever a
guard refuses without building the product with that guard.
"""

import heapq
import itertools
import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fst_gen.arrays import Floats
from fst_gen.errors import TooLargeError
from fst_gen.machine.lattice import FINAL, START
from fst_gen.machine.product import Acceptor
from fst_gen.machine.sweep import Table

MAX_SEARCH_STEPS = 200_000  # between one path and the next


@dataclass(frozen=True)
class Guard:
    """An acceptor with no costs, and a test of whether (memory, state, remaining) can finish."""

    acceptor: Acceptor[Any]
    may_finish: Callable[[Any, int, int], bool]


@dataclass(slots=True)
class _Node:
    """A prefix of a path, with the ways on from it, sorted by when they are due."""

    parent: "_Node | None"
    arc: int
    remaining: int
    memories: tuple[Hashable, ...]
    depth: int
    due: float  # best paths: the cost of the best one below; samples: ln of the first clock
    log_prob: float
    ways: Any = None  # indices, in order
    scores: Any = None
    weights: Any = None

    def path(self) -> list[int]:
        arcs, node = [], self
        while node.parent is not None:
            arcs.append(node.arc)
            node = node.parent
        return arcs[::-1]


def search(
    table: Table,
    roots: dict[int, float],
    rng: np.random.Generator | None = None,
    *,
    guards: tuple[Guard, ...] = (),
    depth_first: bool = False,
    max_steps: int = MAX_SEARCH_STEPS,
    start: int = START,
) -> Iterator[list[int]]:
    """Paths as lists of arcs: cheapest first, or in random order if `rng` is given.

    `roots` gives each allowed length the cost of its best path, or of all its paths together.
    `depth_first` backtracks from a refusal to the nearest choice: quick, but no longer exact.
    """
    lattice = table.lattice
    agenda: list[tuple[float, int, _Node, int]] = []
    ties = itertools.count(0, -1)  # the newest first, so that equal costs finish a path

    def open_node(node: _Node, state: int) -> None:
        arcs = slice(lattice.first_arc[state], lattice.first_arc[state + 1])
        weights = table.onward(arcs, node.remaining)
        node.scores = weights if rng is None else _clocks(weights, rng)
        node.ways = node.scores.argsort(kind="stable" if rng is None else None)
        node.weights = weights
        offer(node, 0)

    def offer(node: _Node, rank: int) -> None:
        if rank < len(node.ways) and (score := node.scores[node.ways[rank]]) < math.inf:
            due = node.due
            if depth_first:
                due = -node.depth
            elif (delay := float(score - node.scores[node.ways[0]])) and rng is None:
                due += delay
            elif delay:  # clocks have no memory, so the others run on from the first
                wait = math.log(delay * node.weights.sum()) - node.log_prob
                due = float(np.logaddexp(due, wait))
            heapq.heappush(agenda, (due, next(ties), node, rank))

    memories = tuple(guard.acceptor.start for guard in guards)
    for length, cost in roots.items():
        due = cost if rng is None else cost + math.log(rng.exponential())
        open_node(_Node(None, -1, length, memories, 0, due, -cost), start)

    steps = 0
    while agenda:
        if (steps := steps + 1) > max_steps:
            raise TooLargeError(
                f"No further text was found in {max_steps:,} steps of exact search. "
                "Loosen --max-copy or --max-chars, or sample instead."
            )
        due, _, node, rank = heapq.heappop(agenda)
        offer(node, rank + 1)
        way = node.ways[rank]
        state = start if node.parent is None else lattice.target[node.arc]
        arc = int(lattice.first_arc[state] + way)
        target, remaining = int(lattice.target[arc]), node.remaining - int(table.step[arc])
        after = _guarded(guards, node.memories, table, arc, remaining) if guards else ()
        if after is None:
            continue
        child = _Node(node, arc, remaining, after, node.depth + 1, due, node.log_prob)
        if target == FINAL:
            steps = 0
            yield child.path()
            continue
        if rng is not None and not depth_first:
            child.log_prob += math.log(node.weights[way] / node.weights.sum())
        open_node(child, target)


def _clocks(weights: Floats, rng: np.random.Generator) -> Floats:
    clocks = np.full(len(weights), np.inf)
    np.divide(rng.standard_exponential(len(weights)), weights, out=clocks, where=weights > 0)
    return clocks


def _guarded(
    guards: tuple[Guard, ...],
    memories: tuple[Hashable, ...],
    table: Table,
    arc: int,
    remaining: int,
) -> tuple[Hashable, ...] | None:
    """The guards' memories after an arc, or None if any of them refuses it."""
    lattice = table.lattice
    first, target = lattice.run_start[arc], int(lattice.target[arc])
    labels = lattice.labels[first : first + lattice.run_size[arc]].tolist()
    after = []
    for guard, before in zip(guards, memories, strict=True):
        memory = guard.acceptor.read(before, labels)
        if memory is None or not guard.may_finish(memory, target, remaining):
            return None
        after.append(memory)
    return tuple(after)
