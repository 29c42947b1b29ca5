"""Lattices to and from `pynini.Fst`. pynini is imported only when one is asked for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fst_gen.arrays import Ints, first_alike, offsets_of, owners
from fst_gen.errors import TooLargeError
from fst_gen.labels import EPSILON
from fst_gen.machine.fstfile import PlainFst, pack, unpack
from fst_gen.machine.lattice import FINAL, START, Lattice, backward_layers
from fst_gen.machine.subsets import weighted_subsets

if TYPE_CHECKING:
    import pynini

MAX_EAGER_ARCS = 40_000_000
MAX_DETERMINISED_STATES = 200_000


def check_eager_size(arcs: int) -> None:
    """Refuse a machine before OpenFst runs out of memory on it, which aborts the process."""
    if arcs > MAX_EAGER_ARCS:
        raise TooLargeError(
            f"The eager machine could have {arcs:,} arcs; the limit is {MAX_EAGER_ARCS:,}. "
            "Write a model file instead of an .fst file, or narrow it with --length."
        )


def unfolded(lattice: Lattice) -> PlainFst:
    """The lattice with one label to an arc."""
    sizes = np.maximum(lattice.run_size, 1)
    offsets = offsets_of(sizes)
    check_eager_size(int(offsets[-1]))
    arc = owners(offsets)
    place = np.arange(len(arc)) - offsets[arc]
    label = np.where(
        lattice.run_size[arc] > 0,
        np.append(lattice.labels, EPSILON).take(lattice.run_start[arc] + place, mode="clip"),
        EPSILON,
    )
    # Each label but the first of its run leaves a new state of its own.
    source = np.where(place == 0, lattice.source[arc], lattice.states - 1 + np.cumsum(place > 0))
    target = np.where(place == sizes[arc] - 1, lattice.target[arc], np.roll(source, -1))
    cost = np.where(place == 0, lattice.cost[arc], 0.0)
    final_cost = np.full(lattice.states + int((place > 0).sum()), np.inf)
    final_cost[FINAL] = 0
    order = np.lexsort((label, source))
    return PlainFst(START, final_cost, source[order], label[order], target[order], cost[order])


def to_lattice(fst: PlainFst, label_steps: Ints, *, ending: int = EPSILON) -> Lattice:
    """The trimmed lattice of an acceptor's paths, each followed by the label `ending`."""
    finals = np.flatnonzero(fst.final_cost < np.inf)
    kept = np.flatnonzero(fst.cost < np.inf)
    shift = FINAL + 1
    number = np.arange(len(fst.final_cost)) + shift
    if fst.start >= 0:
        number[fst.start] = START
    return Lattice.from_arcs(
        source=number[np.concatenate([fst.source[kept], finals])],
        label=np.concatenate([fst.label[kept], np.full(len(finals), ending)]),
        target=np.concatenate([number[fst.target[kept]], np.full(len(finals), FINAL)]),
        cost=np.concatenate([fst.cost[kept], fst.final_cost[finals]]),
        label_steps=label_steps,
    ).trimmed()


def symbol_keys(symbols: Sequence[str]) -> Ints:
    """For each label, the first label with its symbol: OpenFst allows a symbol only one."""
    return first_alike(symbols)


def with_symbols(fst: PlainFst, symbols: Sequence[str], name: str) -> PlainFst:
    keys = symbol_keys(symbols)
    table = {key: symbols[key] for key in keys.tolist()}
    return replace(fst, label=keys[fst.label], symbols=table, symbols_name=name)


def to_pynini(fst: PlainFst, arc_type: str = "log") -> "pynini.Fst":
    import pynini

    return pynini.Fst.read_from_string(pack(fst, arc_type))


def from_pynini(fst: "pynini.Fst") -> PlainFst:
    import pywrapfst

    return unpack(pywrapfst.convert(fst, "const").write_to_string(), "the FST")


def _arcs_without_epsilons(fst: PlainFst) -> int:
    """A bound on the arcs that `rmepsilon` makes: n optional words in a row give n²/2."""
    empty = fst.label == EPSILON
    source, target, states = fst.source[empty], fst.target[empty], len(fst.final_cost)
    reached = np.bincount(fst.source[~empty], minlength=states)
    for arcs in backward_layers(source, target, states) or []:
        np.add.at(reached, source[arcs], np.minimum(reached[target[arcs]], len(empty)))
    return int(np.minimum(reached, len(empty)).sum())


def determinised(
    lattice: Lattice,
    label_steps: Ints,
    *,
    weighted: bool = True,
    max_states: int = MAX_DETERMINISED_STATES,
) -> Lattice:
    """One path for each string, with the sum of its weights. If `weighted`, must be acyclic."""
    import pynini

    if not lattice.arcs:
        return lattice
    plain = unfolded(lattice)
    if _arcs_without_epsilons(plain) > MAX_EAGER_ARCS:
        result = None
    elif weighted:
        without_epsilons = from_pynini(to_pynini(plain, "log64").rmepsilon(delta=1e-12))
        result = weighted_subsets(without_epsilons, max_states)
    else:
        # OpenFst stops at a size only on what it knows to be an acceptor; projecting tells it.
        bare = to_pynini(replace(plain, cost=np.zeros_like(plain.cost)), "standard")
        cut = pynini.determinize(bare.rmepsilon().project("input"), nstate=max_states)
        result = from_pynini(cut) if cut.num_states() < max_states else None
    if result is None:
        raise TooLargeError(
            f"Telling this machine's texts apart takes over {max_states:,} states. "
            "Make it less ambiguous, or smaller."
        )
    return to_lattice(result, label_steps)
