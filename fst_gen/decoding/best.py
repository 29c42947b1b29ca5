"""Decoding by shortest paths: those of the whole machine, or those of each planned length."""

import heapq
import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.decoding.composition import Composition
from fst_gen.decoding.lengths import Weighed
from fst_gen.decoding.plan import typical_lengths
from fst_gen.errors import TooLargeError
from fst_gen.machine.draw import Paths, draw, spell
from fst_gen.machine.lattice import Lattice
from fst_gen.machine.search import search
from fst_gen.machine.semiring import TROPICAL
from fst_gen.machine.sweep import least
from fst_gen.machine.table import Table
from fst_gen.reviewers.kinds.base import LazyConstraint
from fst_gen.text.output import Text
from fst_gen.text.prose import render

# Searches under a check, in turn: the haste of each, and its steps for each word of the text.
_EFFORTS = ((0.0, 20), (0.5, 20), (math.inf, 100))
_LEAST_STEPS = 1_000

Path = list[int]


def shortest_paths(weighed: Weighed, n: int) -> tuple[Text, Ints]:
    """From each start, up to n distinct texts, cheapest first; and whose each is."""
    composition, repertoire = weighed.composition, weighed.composition.repertoire
    # Pushing changes no order. But it refuses cycles that gain weight, and checks refer to it.
    is_plain = repertoire.lattice.layers is not None and not composition.lazy
    lattice = repertoire.lattice if is_plain else composition.walked
    by_length = Table(lattice, TROPICAL) if weighed.probs[:-1].any() else None
    any_length = None
    if weighed.costs[-1] < math.inf:
        any_length = Table.of_totals(lattice, TROPICAL, least(lattice, lattice.cost))
    everyone = np.arange(len(composition))
    if n == 1 and any_length and not (by_length or composition.lazy):
        paths = draw(any_length, lattice.starts, everyone * 0, None)
        return repertoire.text(lattice, paths, everyone), everyone

    found = []
    for who in everyone.tolist():
        ranked = heapq.merge(*_ranked(weighed, lattice, who, by_length, any_length))
        found.append(_NewTexts(composition, lattice, who).take((path for _, path in ranked), n))
    paths = Paths.of([path for paths in found for path in paths])
    whose = everyone.repeat([len(paths) for paths in found])
    return repertoire.text(lattice, paths, whose), whose


def _ranked(
    weighed: Weighed, lattice: Lattice, who: int, by_length: Table | None, any_length: Table | None
) -> Iterator[Iterator[tuple[float, Path]]]:
    """Streams of paths with their costs, each cheapest first."""
    composition, costs, start = weighed.composition, weighed.costs, lattice.starts[who]
    if by_length:
        cheapest = by_length.by_length(len(costs) - 2) + costs[:-1]
        lengths = {int(n): cheapest[n] for n in np.flatnonzero(cheapest < math.inf)}
        paths = search(by_length, start, lengths, checks=composition.checks(by_length=True))
        yield ((lattice.cost[p].sum() + costs[lattice.step[p].sum()], p) for p in paths)
    if any_length:
        # These are all charged as if longer than the table. No length costs more than that, so a
        # shorter text has come from the other stream before it comes here.
        paths = search(any_length, start, {0: 0.0}, checks=composition.checks(by_length=False))
        yield ((lattice.cost[path].sum() + costs[-1], path) for path in paths)


def best_of_planned_lengths(
    weighed: Weighed, n: int, no_loop: LazyConstraint | None
) -> tuple[Text, Ints]:
    """Up to n distinct sentences whose lengths meet the norm, each the cheapest left of its own.

    Those that fail `no_loop` come only when a length has no others.
    """
    composition, lattice = weighed.composition, weighed.composition.walked
    table, texts = Table(lattice, TROPICAL), _NewTexts(composition, lattice, 0)
    table.extend(len(weighed.probs))
    choices = [composition]
    if no_loop and lattice.layers is None:
        choices.insert(0, composition.checked_by(no_loop))

    @cache
    def paths_of(length: int) -> Iterator[Path]:
        return chain.from_iterable(_cheapest_first(each, table, length) for each in choices)

    found: list[Path] = []
    left, owed = np.flatnonzero(weighed.probs[:-1]), 0
    for wanted in typical_lengths(weighed.probs[:-1], n).tolist():
        while len(left):  # where a length has run out, the next sentence makes up the difference
            length = int(left[abs(left - wanted - owed).argmin()])
            if paths := texts.take(paths_of(length), 1):
                found, owed = found + paths, owed + wanted - length
                break
            left = left[left != length]
    found.sort(key=lambda p: lattice.cost[p].sum() + weighed.costs[lattice.step[p].sum()])
    whose = np.zeros(len(found), np.int64)
    return composition.repertoire.text(lattice, Paths.of(found), whose), whose


def _cheapest_first(composition: Composition, table: Table, length: int) -> Iterator[Path]:
    """Exact while that is quick. A check can refuse more cheap paths than could ever be listed."""
    start, checks = table.lattice.starts[0], composition.checks(by_length=True)
    if not checks:
        yield from search(table, start, {length: 0.0})
        return
    for haste, steps_a_word in _EFFORTS:
        with suppress(TooLargeError):
            steps = _LEAST_STEPS + steps_a_word * length
            yield from search(
                table, start, {length: 0.0}, checks=checks, haste=haste, max_steps=steps
            )
            return


class _NewTexts:
    """Passes over each path whose text has been given already."""

    def __init__(self, composition: Composition, lattice: Lattice, who: int) -> None:
        self._repertoire, self._lattice, self._who = composition.repertoire, lattice, who
        self._given: set[str] = set()

    def take(self, paths: Iterator[Path], n: int) -> list[Path]:
        taken: list[Path] = []
        while more := list(islice(paths, n - len(taken))):
            labels = spell(self._lattice, Paths.of(more))[0]
            lines = render(self._repertoire.passage(labels, np.full(len(more), self._who)))
            for line, path in zip(lines, more, strict=True):
                taken += [path] * (line not in self._given)
                self._given.add(line)
        return taken
