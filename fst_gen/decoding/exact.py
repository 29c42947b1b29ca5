"""The questions that have one exact answer: the best texts, their number, the whole machine."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from fst_gen.arrays import Floats, Ints
from fst_gen.decoding.composition import Composition
from fst_gen.decoding.lengths import Weighed
from fst_gen.errors import TooLargeError
from fst_gen.machine.counter import LengthCounter
from fst_gen.machine.determinise import determinised
from fst_gen.machine.draw import Paths, draw, spell
from fst_gen.machine.lattice import Lattice
from fst_gen.machine.openfst import check_eager_size
from fst_gen.machine.search import search
from fst_gen.machine.semiring import COUNTING, LOG, TROPICAL
from fst_gen.machine.sweep import least, totals
from fst_gen.machine.table import Table
from fst_gen.reviewers.kinds.base import anything
from fst_gen.text.output import Text
from fst_gen.text.prose import render

if TYPE_CHECKING:
    import pynini

MAX_LAZY_PRODUCT_ARCS = 500_000
MAX_COUNTING_WORK = 150_000_000  # additions of short integers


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
        texts: dict[str, list[int]] = {}
        while more := [path for _, path in islice(ranked, n - len(texts))]:
            lines = render(
                repertoire.passage(spell(lattice, Paths.of(more))[0], np.full(len(more), who))
            )
            for line, path in zip(lines, more, strict=True):
                texts.setdefault(line, path)
        found.append(list(texts.values()))
    paths = Paths.of([path for paths in found for path in paths])
    whose = everyone.repeat([len(paths) for paths in found])
    return repertoire.text(lattice, paths, whose), whose


def _ranked(
    weighed: Weighed, lattice: Lattice, who: int, by_length: Table | None, any_length: Table | None
) -> Iterator[Iterator[tuple[float, list[int]]]]:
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


def count(composition: Composition, costs: Floats) -> int | float:
    """How many distinct texts have a length whose cost is finite, over all the starts."""
    repertoire = made_whole(composition, costs, "count them exactly").repertoire.comparable()
    lattice = repertoire.lattice
    if repertoire.ambiguous:
        lattice = determinised(lattice.trimmed(), repertoire.vocabulary.steps, weighted=False)
    if costs[-1] < math.inf:
        counts = totals(lattice, COUNTING)
        return math.inf if counts is None else int(counts[lattice.starts].sum())
    lengths = np.flatnonzero(costs < math.inf)
    longest = int(lengths.max(initial=0))
    # The counts themselves grow longer with the length, and so does each addition.
    if lattice.arcs * longest * (1 + longest / 300) > MAX_COUNTING_WORK:
        raise TooLargeError(
            f"Counting sentences of up to {longest} {repertoire.vocabulary.unit} over "
            f"{lattice.arcs:,} arcs is too much to do exactly. Lower --length."
        )
    return int(Table(lattice, COUNTING).by_length(longest)[lengths].sum())


def supply(weighed: Weighed) -> Floats:
    """[starts, lengths]: a quick bound on the number of distinct texts of each planned length."""
    composition, lattice = weighed.composition, weighed.composition.lattice
    if len(weighed.probs) > 1:
        log_paths = np.append(composition.paths_by_length.by_length(len(weighed.probs) - 2), np.inf)
    elif lattice.layers is None:
        log_paths = np.array([np.inf])
    else:
        sums = totals(lattice.with_cost(np.zeros(lattice.arcs)), LOG)
        log_paths = np.asarray(sums)[lattice.starts]
    paths = np.floor(np.exp(log_paths.clip(max=100)) * (1 + 1e-5))  # allowing for rounding
    return np.asarray(paths.reshape(len(composition), -1) * (weighed.probs > 0))


def eager_fst(weighed: Weighed) -> "pynini.Fst":
    """OpenFst's own composition of the lattice with the length counter."""
    import pynini

    repertoire = replace(weighed.composition.repertoire, lattice=weighed.composition.lattice)
    if len(weighed.costs) == 1:
        return repertoire.to_fst()
    # At most, each arc has a copy for each count.
    check_eager_size(int(repertoire.lattice.run_size.sum()) * len(weighed.costs))
    counter = anything(repertoire).under(LengthCounter(repertoire.vocabulary.steps, weighed.costs))
    return pynini.compose(repertoire.to_fst(), counter.to_fst())


def made_whole(composition: Composition, allowed: Floats, doing: str) -> Composition:
    """With its lazy constraints in the lattice, over the lengths whose cost is finite."""
    if not composition.lazy:
        return composition
    repertoire = replace(composition.repertoire, max_arcs=MAX_LAZY_PRODUCT_ARCS)
    counter = LengthCounter(repertoire.vocabulary.steps, np.where(allowed < np.inf, 0, np.inf))
    try:
        repertoire = repertoire.under(counter)
        for acceptor in composition.lazy_acceptors:
            repertoire = repertoire.under(acceptor)
    except TooLargeError as error:
        raise TooLargeError(
            f"Under {' and '.join(map(str, composition.lazy))} the machine passes "
            f"{MAX_LAZY_PRODUCT_ARCS:,} arcs, too many to {doing}. "
            "Narrow it with --length or --contains, or drop that limit."
        ) from error
    return Composition(repertoire, is_pushed=False)
