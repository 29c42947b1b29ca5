"""The questions that have one exact answer: the number of texts, and the whole machine."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fst_gen.arrays import Floats
from fst_gen.decoding.composition import Composition
from fst_gen.decoding.lengths import Weighed
from fst_gen.errors import FstGenError, TooLargeError
from fst_gen.machine.counter import LengthCounter
from fst_gen.machine.determinise import determinised
from fst_gen.machine.numbering import all_paths
from fst_gen.machine.openfst import MAX_EAGER_ARCS, check_eager_size
from fst_gen.machine.product import composed
from fst_gen.machine.semiring import COUNTING, LOG
from fst_gen.machine.sweep import pushed, totals
from fst_gen.machine.table import Table
from fst_gen.repertoire import Repertoire
from fst_gen.reviewers.kinds.base import anything
from fst_gen.text.output import Text

if TYPE_CHECKING:
    import pynini

_LISTED_AT_ONCE = 5_000
MAX_LAZY_PRODUCT_ARCS = 500_000
MAX_COUNTING_WORK = 150_000_000  # additions of short integers


def count(composition: Composition, costs: Floats) -> int | float:
    """How many distinct texts have a length whose cost is finite, over all the starts."""
    if composition.repertoire.is_cut_short:
        raise FstGenError(_endless(composition.repertoire, "counted under constraints"))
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


def _endless(repertoire: Repertoire, done: str) -> str:
    remedy = "Sample them" if repertoire.holds_documents else "Limit them by --length, or sample"
    texts = f"endlessly many {repertoire.noun}s"
    return f"{repertoire.name} has {texts}, which cannot be {done}. {remedy}."


class Listing:
    """The distinct texts of a block that have a length whose cost is finite."""

    def __init__(self, composition: Composition, costs: Floats) -> None:
        repertoire = made_whole(composition, costs, "list them").repertoire
        if len(costs) > 1:
            repertoire = repertoire.under(LengthCounter(repertoire.vocabulary.steps, costs))
        if repertoire.lattice.layers is None or repertoire.is_cut_short:
            raise FstGenError(_endless(repertoire, "listed"))
        self._repertoire = repertoire = replace(
            repertoire, lattice=repertoire.printed()
        ).unambiguous()
        # Paths that print alike are rare, and only then must the texts be remembered.
        paths = np.asarray(totals(repertoire.lattice, COUNTING))[repertoire.lattice.starts].sum()
        self._may_repeat = paths > count(Composition(repertoire), np.zeros(1))

    def __iter__(self) -> Iterator[Text]:
        lattice, given = self._repertoire.lattice, dict[tuple[int, str], None]()
        for paths, who in all_paths(lattice, _LISTED_AT_ONCE):
            text = self._repertoire.text(lattice, paths, who)
            if self._may_repeat:
                keys = enumerate(zip(who.tolist(), text.lines, strict=True))
                new = {key: index for index, key in reversed([*keys]) if key not in given}
                given |= dict.fromkeys(new)
                text = text.take(np.sort(np.array([*new.values()], np.int64)))
            if len(text):
                yield text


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
