"""The questions that have one exact answer: the number of texts, and the whole machine."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fst_gen.arrays import Floats
from fst_gen.decoding.composition import Composition
from fst_gen.decoding.lengths import Weighed
from fst_gen.errors import TooLargeError
from fst_gen.machine.counter import LengthCounter
from fst_gen.machine.determinise import determinised
from fst_gen.machine.openfst import MAX_EAGER_ARCS, check_eager_size
from fst_gen.machine.product import composed
from fst_gen.machine.semiring import COUNTING, LOG
from fst_gen.machine.sweep import pushed, totals
from fst_gen.machine.table import Table
from fst_gen.reviewers.kinds.base import anything

if TYPE_CHECKING:
    import pynini

MAX_LAZY_PRODUCT_ARCS = 500_000
MAX_COUNTING_WORK = 150_000_000  # additions of short integers


def count(composition: Composition, costs: Floats) -> int | float:
    """How many distinct texts have a length whose cost is finite, over all the starts."""
    repertoire = made_whole(composition, costs, "count them exactly").repertoire.comparable()
    lattice = repertoire.lattice
    if repertoire.ambiguous:
        lattice = determinised(lattice.trimmed(), repertoire.vocabulary.steps, weighted=False)
    if len(costs) > 1 and len(lattice.still_arcs[1]):  # one length may then have endless texts
        counter = LengthCounter(repertoire.vocabulary.steps, costs)
        lattice, costs = composed(lattice, counter).lattice, np.zeros(1)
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
    if len(weighed.probs) > 1 and not len(lattice.still_arcs[1]):
        log_paths = np.append(composition.paths_by_length.by_length(len(weighed.probs) - 2), np.inf)
    elif lattice.layers is None:
        log_paths = np.array([np.inf])
    else:
        sums = totals(lattice.with_cost(np.zeros(lattice.arcs)), LOG)
        log_paths = np.asarray(sums)[lattice.starts]
    paths = np.floor(np.exp(log_paths.clip(max=100)) * (1 + 1e-5))  # allowing for rounding
    return np.asarray(paths.reshape(len(composition), -1) * (weighed.probs > 0))


def eager_fst(weighed: Weighed, arc_type: str, *, push: bool) -> "pynini.Fst":
    """The lattice composed with the length counter; by OpenFst itself, unless it is pushed."""
    import pynini

    repertoire = replace(weighed.composition.repertoire, lattice=weighed.composition.lattice)
    if len(weighed.costs) == 1:
        return repertoire.to_fst(arc_type)
    # At most, each arc has a copy for each count.
    check_eager_size(int(repertoire.lattice.run_size.sum()) * len(weighed.costs))
    counter = LengthCounter(repertoire.vocabulary.steps, weighed.costs)
    if push:
        lattice = composed(repertoire.lattice, counter, MAX_EAGER_ARCS).lattice
        return replace(repertoire, lattice=pushed(lattice)).to_fst(arc_type)
    lengths = anything(repertoire).under(counter)
    return pynini.compose(repertoire.to_fst(arc_type), lengths.to_fst(arc_type))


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
