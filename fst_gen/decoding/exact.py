"""The questions that have one exact answer: the best sentences, their number, the whole machine."""

import heapq
import math
from typing import TYPE_CHECKING

import numpy as np

from fst_gen.arrays import Floats
from fst_gen.decoding.base import Panel
from fst_gen.decoding.composition import Composition
from fst_gen.decoding.draw import Paths
from fst_gen.decoding.length_weights import length_weights
from fst_gen.decoding.search import search
from fst_gen.errors import FstGenError, TooLargeError
from fst_gen.machine.lattice import START
from fst_gen.machine.openfst import check_eager_size, determinised, to_pynini
from fst_gen.machine.product import product
from fst_gen.machine.semiring import COUNTING, TROPICAL
from fst_gen.machine.sweep import Table, pushed, totals
from fst_gen.reviewers.base import sentence_fst
from fst_gen.reviewers.constraints import Distinct
from fst_gen.reviewers.length import LengthCounter
from fst_gen.text.output import Text

if TYPE_CHECKING:
    import pynini

MAX_WIDE_PRODUCT_ARCS = 500_000
MAX_COUNTING_WORK = 150_000_000  # additions of short integers


def best(composition: Composition, panel: Panel, n: int) -> Text:
    panel.require_finite_state("--decode best")
    if panel.length_norm:  # its weights depend on the wide constraints
        composition = _made_whole(composition, panel, "find the best exactly")
    text = _cheapest(composition, length_weights(composition, panel)[1], n)
    _require(n, len(text), composition, panel)
    return text


def count(composition: Composition, panel: Panel) -> int | float:
    return _count(_made_whole(composition, panel, "count them exactly"), _allowed_lengths(panel))


def require_enough(composition: Composition, panel: Panel, probs: Floats, n: int) -> None:
    """Refuse n distinct sentences if fewer have a length that `probs` gives weight to."""
    whole = _made_whole(composition, panel, "count them exactly")
    _require(n, _count(whole, probs, enough=n), composition, panel)


def _require(n: int, available: int | float, composition: Composition, panel: Panel) -> None:
    if available < n:
        under = ", ".join(str(r) for r in panel.reviewers if not isinstance(r, Distinct))
        raise FstGenError(
            f"{n:,} distinct sentences were asked for, but {composition.author.name} has only "
            f"{available}{f' under {under}' if under else ''}. "
            "Lower -n, loosen the constraints, or lower --order."
        )


def _cheapest(composition: Composition, weights: Floats, n: int) -> Text:
    """The n cheapest sentences under length weights w, whose last holds for all greater lengths."""
    lattice, open_ended = composition.walked, len(weights) - 1
    streams = []
    if weights[:-1].any():
        table = Table(lattice, TROPICAL)
        roots = {
            length: cost - math.log(weights[length])
            for length, cost in enumerate(table.by_length(open_ended - 1).tolist())
            if weights[length] and cost < math.inf
        }
        streams.append(search(table, roots, guards=composition.guards(by_length=True)))
    if weights[-1]:
        cheapest = totals(lattice, TROPICAL)
        assert cheapest is not None, "no cost is negative once weights are pushed"
        table = Table.of_totals(lattice, TROPICAL, cheapest)
        streams.append(search(table, {0: 0.0}, guards=composition.guards(by_length=False)))

    def cost(path: list[int], length: int) -> float:
        return float(lattice.cost[path].sum()) - math.log(weights[min(length, open_ended)])

    # The last stream charges every path as if it were longer than the table. No length has less
    # weight than that, so a shorter sentence has come from the first stream before it comes here.
    ranked = [((cost(p, int(lattice.step[p].sum())), p) for p in stream) for stream in streams]
    if weights[-1]:
        ranked[-1] = ((cost(path, open_ended), path) for path in streams[-1])
    found: dict[bytes, list[int]] = {}
    for _, path in heapq.merge(*ranked):
        found.setdefault(lattice.labels_of(np.array(path)).tobytes(), path)
        if len(found) == n:
            break
    return composition.text(Paths.of(list(found.values())))


def _count(composition: Composition, allowed: Floats, enough: float = math.inf) -> int | float:
    """How many distinct sentences have a length with weight; the last is for all greater ones.

    Counting may stop once it has reached `enough`.
    """
    lattice, author = composition.lattice, composition.author
    if author.ambiguous and lattice.arcs:
        lattice = determinised(lattice, author.vocabulary.steps, weighted=False)
    if allowed[-1]:
        counts = totals(lattice, COUNTING)
        return math.inf if counts is None else int(counts[START])
    table, lengths = Table(lattice, COUNTING), np.flatnonzero(allowed)
    stops = lengths[np.append(2 ** np.arange(len(lengths).bit_length()) - 1, -1)].tolist()
    for longest in stops if enough < math.inf else stops[-1:]:
        # The counts themselves grow longer with the length, and so does each addition.
        if lattice.arcs * longest * (1 + longest / 300) > MAX_COUNTING_WORK:
            raise TooLargeError(
                f"Counting sentences of up to {longest} {author.vocabulary.unit} over "
                f"{lattice.arcs:,} arcs is too much to do exactly. Lower --length."
            )
        if (total := int(table.by_length(longest)[lengths[lengths <= longest]].sum())) >= enough:
            break
    return total


def eager_fst(composition: Composition, panel: Panel) -> "pynini.Fst":
    """OpenFst's own composition of the lattice with the length counter."""
    import pynini

    panel.require_finite_state("an .fst file")
    composition = _made_whole(composition, panel, "build the whole machine")
    weights = length_weights(composition, panel)[1]
    author, lattice = composition.author, composition.lattice
    fst = to_pynini(author.plain_fst(lattice))
    if len(weights) == 1:
        return fst
    # At most, each arc has a copy for each count.
    check_eager_size(int(lattice.run_size.sum()) * len(weights))
    counter = LengthCounter(author.vocabulary, weights)
    return pynini.compose(fst, sentence_fst(counter, author.vocabulary))


def _allowed_lengths(panel: Panel) -> Floats:
    return panel.length.allows(panel.length.limit + 2) if panel.length else np.ones(1)


def _made_whole(composition: Composition, panel: Panel, doing: str) -> Composition:
    """The composition with its wide constraints in the lattice, as counting and export need."""
    if not composition.wide:
        return composition
    counter = LengthCounter(composition.author.vocabulary, _allowed_lengths(panel))
    lattice = composition.lattice
    try:
        for acceptor in [counter, *composition.wide_acceptors]:
            lattice = product(lattice, acceptor, max_arcs=MAX_WIDE_PRODUCT_ARCS)
    except TooLargeError as error:
        raise TooLargeError(
            f"Under {' and '.join(map(str, composition.wide))} the machine passes "
            f"{MAX_WIDE_PRODUCT_ARCS:,} arcs, too many to {doing}. "
            "Narrow it with --length or --contains, or drop that limit."
        ) from error
    lattice = pushed(lattice) if lattice.arcs else lattice
    return Composition(composition.author, lattice, lattice, ())
