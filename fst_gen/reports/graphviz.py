"""A small machine as Graphviz source."""

import math
from typing import TYPE_CHECKING

from fst_gen.errors import TooLargeError
from fst_gen.machine.openfst import from_pynini

if TYPE_CHECKING:
    import pynini

MAX_DRAWN_ARCS = 1_000


def to_dot(fst: "pynini.Fst", name: str) -> str:
    """Each arc shows its token and, unless it is 1, its weight."""
    plain = from_pynini(fst)
    if len(plain.label) > MAX_DRAWN_ARCS:
        raise TooLargeError(
            f"{name} has {len(plain.label):,} arcs, and a drawing can show {MAX_DRAWN_ARCS:,}. "
            "Draw a few sentences, or narrow it with constraints."
        )
    symbols = plain.symbols or {}
    lines = ["digraph {", "  rankdir=LR", "  node [shape=circle]", f"  {plain.start} [style=bold]"]
    lines += [f"  {s} [shape=doublecircle]" for s, c in enumerate(plain.final_cost) if c < math.inf]
    arcs = zip(plain.source, plain.target, plain.label.tolist(), plain.cost, strict=True)
    for source, target, label, cost in arcs:
        weight = f" / {math.exp(-cost):.3g}" if abs(cost) > 1e-6 else ""
        lines.append(f'  {source} -> {target} [label="{_escaped(symbols[label])}{weight}"]')
    return "\n".join([*lines, "}\n"])


def _escaped(token: str) -> str:
    return token.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
