"""One search over the tree of a lattice's paths, guided by a backward table.

With a tropical table it gives the best paths in order. With a table of probabilities it gives a
sample without replacement: each path has an exponential clock whose rate is its probability, and
paths come in the order in which their clocks ring. Unlike `draw`, it can leave out whatever a
check refuses without building the product with that check.
"""

import heapq
import itertools
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fst_gen.errors import TooLargeError
from fst_gen.machine.acceptor import Acceptor
from fst_gen.machine.lattice import FINAL, Lattice
from fst_gen.machine.table import Table

MAX_SEARCH_STEPS = 200_000  # between one path and the next
_NO_RATE, _NEVER = 1e-300, 1e280  # stand for 0 and infinity in a clock, so that none divides by 0


@dataclass(frozen=True)
class Check:
    """An acceptor with no costs, and a test of whether (memory, state, remaining) can finish."""

    acceptor: Acceptor[Any]
    may_finish: Callable[[Any, int, int], bool]


@dataclass(slots=True)
class _Prefix:
    """The beginning of a path, with the ways on from it, sorted by when they are due."""

    parent: "_Prefix | None"
    arc: int
    state: int
    remaining: int
    memories: tuple[Hashable, ...]
    depth: int
    due: float  # best paths: the cost of the best one below; samples: ln of the first clock
    log_prob: float
    ways: Any = None  # among the state's arcs, in order
    scores: Any = None
    shares: Any = None

    def path(self) -> list[int]:
        arcs, prefix = [], self
        while prefix.parent is not None:
            arcs.append(prefix.arc)
            prefix = prefix.parent
        return arcs[::-1]


def search(
    table: Table,
    start: int,
    lengths: dict[int, float],
    rng: np.random.Generator | None = None,
    *,
    checks: Sequence[Check] = (),
    haste: float = 0.0,
    max_steps: int = MAX_SEARCH_STEPS,
) -> Iterator[list[int]]:
    """Paths as lists of arcs: cheapest first, or in random order if `rng` is given.

    `lengths` gives each allowed length the cost of its best path, or of all its paths together.
    `haste` brings a prefix forward by so much for each step that it has made: quick, but no longer
    exact. If it is infinite, the search backtracks from a refusal to the nearest choice.
    """
    lattice, depth_first = table.lattice, haste == math.inf
    first_arc = lattice.first_arc.item  # it gives Python's numbers, which are quicker one by one
    queue: list[tuple[float, int, _Prefix, int]] = []
    ties = itertools.count(0, -1)  # the newest first, so that equal costs finish a path

    def expand(prefix: _Prefix) -> None:
        arcs = slice(first_arc(prefix.state), first_arc(prefix.state + 1))
        if rng is None:
            prefix.scores = table.onward(arcs, prefix.remaining)
        else:
            total = table.rows.item(prefix.remaining + 1, prefix.state)
            prefix.shares = table.shares(arcs, prefix.remaining, total)
            prefix.scores = rng.standard_exponential(len(prefix.shares))
            prefix.scores /= prefix.shares + _NO_RATE
        prefix.ways = prefix.scores.argsort(kind="stable" if rng is None else None).data
        prefix.scores = prefix.scores.data
        enqueue(prefix, 0)

    def enqueue(prefix: _Prefix, rank: int) -> None:
        if rank < len(prefix.ways) and (score := prefix.scores[prefix.ways[rank]]) < _NEVER:
            due = prefix.due
            if depth_first:
                due = -prefix.depth
            elif (delay := score - prefix.scores[prefix.ways[0]]) and rng is None:
                due += delay
            elif delay:  # clocks have no memory, so the others run on from the first
                due = float(np.logaddexp(due, math.log(delay) - prefix.log_prob))
            heapq.heappush(queue, (due, next(ties), prefix, rank))

    memories = tuple(check.acceptor.start for check in checks)
    for length, cost in lengths.items():
        due = cost if rng is None else cost + math.log(rng.exponential())
        expand(_Prefix(None, -1, start, length, memories, 0, due, -cost))

    steps = 0
    while queue:
        if (steps := steps + 1) > max_steps:
            raise TooLargeError(
                f"No further text was found in {max_steps:,} steps of exact search. "
                "Loosen the constraints, or sample instead."
            )
        due, _, prefix, rank = heapq.heappop(queue)
        enqueue(prefix, rank + 1)
        way = prefix.ways[rank]
        arc = first_arc(prefix.state) + way
        target, remaining = lattice.target.item(arc), prefix.remaining - table.step.item(arc)
        after = _checked(checks, prefix.memories, lattice, arc, remaining) if checks else ()
        if after is None:
            continue
        depth, log_prob = prefix.depth + 1, prefix.log_prob
        due -= 0 if depth_first else haste * (prefix.remaining - remaining)
        longer = _Prefix(prefix, arc, target, remaining, after, depth, due, log_prob)
        if target == FINAL:
            steps = 0
            yield longer.path()
            continue
        if rng is not None and not depth_first:
            longer.log_prob += math.log(prefix.shares[way])
        expand(longer)


def _checked(
    checks: Sequence[Check], memories: tuple[Hashable, ...], lattice: Lattice, arc: int, left: int
) -> tuple[Hashable, ...] | None:
    """The checks' memories after an arc, or None if any of them refuses it."""
    first, target = lattice.run_start.item(arc), lattice.target.item(arc)
    labels = lattice.labels[first : first + lattice.run_size.item(arc)].tolist()
    after = []
    for check, before in zip(checks, memories, strict=True):
        memory = check.acceptor.read(before, labels)
        if memory is None or not check.may_finish(memory, target, left):
            return None
        after.append(memory)
    return tuple(after)
