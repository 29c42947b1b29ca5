"""Lattices to and from `pynini.Fst`. pynini is imported only when one is asked for."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fst_gen.arrays import Ints, offsets_of, owners
from fst_gen.errors import TooLargeError
from fst_gen.labels import EPSILON
from fst_gen.machine.fstfile import PlainFst, pack, unpack
from fst_gen.machine.lattice import FINAL, START, Lattice

if TYPE_CHECKING:
    import pynini

MAX_EAGER_ARCS = 40_000_000
VISIBLE_SPACE = "␣"


def check_eager_size(arcs: int) -> None:
    """Refuse a machine before OpenFst runs out of memory on it, which aborts the process."""
    if arcs > MAX_EAGER_ARCS:
        raise TooLargeError(
            f"The eager machine could have {arcs:,} arcs; the limit is {MAX_EAGER_ARCS:,}. "
            "Write a model file instead of an .fst file, or narrow it with --length."
        )


def unfolded(lattice: Lattice) -> PlainFst:
    """The lattice with one label to an arc. Its states keep their numbers."""
    sizes = np.maximum(lattice.run_size, 1)
    offsets = offsets_of(sizes)
    check_eager_size(int(offsets[-1]))
    arc = owners(offsets)
    place = np.arange(len(arc)) - offsets[arc]
    label = np.where(
        lattice.run_size[arc] > 0,
        np.pad(lattice.labels, (0, 1)).take(lattice.run_start[arc] + place, mode="clip"),
        EPSILON,
    )
    # Each label but the first of its run leaves a new state of its own.
    source = np.where(place == 0, lattice.source[arc], lattice.states - 1 + np.cumsum(place > 0))
    target = np.where(place == sizes[arc] - 1, lattice.target[arc], np.roll(source, -1))
    cost = np.where(place == 0, lattice.cost[arc], 0.0)
    final_cost = np.full(lattice.states + int((place > 0).sum()), np.inf)
    final_cost[FINAL] = 0
    order = np.argsort(source, kind="stable")
    start = int(lattice.starts[0])
    return PlainFst(start, final_cost, source[order], label[order], target[order], cost[order])


def to_lattice(
    fst: PlainFst, label_steps: Ints, *, ending: int = EPSILON, starts: Ints | None = None
) -> Lattice:
    """The trimmed lattice of an acceptor's paths, each followed by the label `ending`."""
    finals = np.flatnonzero(fst.final_cost < np.inf)
    kept = np.flatnonzero(fst.cost < np.inf)
    number = np.arange(len(fst.final_cost) + 1) + FINAL + 1
    number[fst.start] = START
    lattice = Lattice.from_arcs(
        source=number[np.concatenate([fst.source[kept], finals])],
        label=np.concatenate([fst.label[kept], np.full(len(finals), ending)]),
        target=np.concatenate([number[fst.target[kept]], np.full(len(finals), FINAL)]),
        cost=np.concatenate([fst.cost[kept], fst.final_cost[finals]]),
        label_steps=label_steps,
    )
    if starts is not None:  # one that no arc leaves still needs a state
        padding = (0, max(number[starts].max() + 1 - lattice.states, 0))
        first_arc = np.pad(lattice.first_arc, padding, "edge")
        lattice = replace(lattice, first_arc=first_arc, starts=number[starts])
    return lattice.trimmed()


def as_symbol(token: str) -> str:
    """OpenFst's text formats end a symbol at white space, so a visible sign stands for that."""
    return VISIBLE_SPACE.join(token.split()) or VISIBLE_SPACE * bool(token)


def symbol_keys(symbols: Sequence[str]) -> Ints:
    """For each label, the first label with its symbol: OpenFst allows a symbol only one."""
    first: dict[str, int] = {}
    return np.array([first.setdefault(as_symbol(token), n) for n, token in enumerate(symbols)])


def with_symbols(fst: PlainFst, symbols: Sequence[str], name: str) -> PlainFst:
    """With a symbol table, and with its arcs sorted as composition needs them."""
    keys = symbol_keys(symbols)
    table = {key: as_symbol(symbols[key]) for key in keys.tolist() if symbols[key]}
    order = np.argsort(fst.source << 32 | keys[fst.label], kind="stable")
    label, target, cost = keys[fst.label[order]], fst.target[order], fst.cost[order]
    return PlainFst(fst.start, fst.final_cost, fst.source[order], label, target, cost, table, name)


def is_fst(thing: object) -> bool:
    """Without importing pynini, which anyone who holds an Fst has done already."""
    return "_pywrapfst" in sys.modules and isinstance(thing, sys.modules["_pywrapfst"].Fst)


def to_pynini(fst: PlainFst, arc_type: str = "log") -> "pynini.Fst":
    import pynini

    return pynini.Fst.read_from_string(pack(fst, arc_type))


def from_pynini(fst: "pynini.Fst") -> PlainFst:
    import pywrapfst

    return unpack(pywrapfst.convert(fst, "const").write_to_string(), "the FST")
