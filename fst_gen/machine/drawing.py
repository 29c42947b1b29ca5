"""A small machine as Graphviz source, or as a picture for a notebook."""

import math
import shutil
import subprocess
from collections import defaultdict

from fst_gen.errors import TooLargeError
from fst_gen.machine.fstfile import PlainFst

MAX_DRAWN_ARCS = 1_000
MAX_SHOWN_ARCS = 150  # in a notebook, which draws without being asked, and so must be quick
_PATIENCE_SECONDS = 10
_MOST_LISTED = 4  # labels on one arrow; a length acceptor has one for every word


def to_dot(fst: PlainFst, name: str) -> str:
    """An arrow shows its token and, unless it is 1, its weight. Like arcs share an arrow."""
    inputs, arrows = fst.input_side(), defaultdict(list)
    ends = zip(fst.source.tolist(), fst.target.tolist(), fst.cost.tolist(), strict=True)
    for arc, (source, target, cost) in enumerate(ends):
        arrows[source, target, _weight(cost)].append(arc)
        if max(len(arrows), len(fst.final_cost)) > MAX_DRAWN_ARCS:
            raise TooLargeError(
                f"{name} has {len(fst.label):,} arcs, and a drawing can show {MAX_DRAWN_ARCS:,}. "
                "Draw a few sentences, or narrow it with constraints."
            )
    lines = ["digraph {", "  rankdir=LR", "  node [shape=circle]", f"  {fst.start} [style=bold]"]
    for state, cost in enumerate(fst.final_cost.tolist()):
        if cost < math.inf:
            lines.append(f'  {state} [shape=doublecircle label="{state}{_weight(cost)}"]')
    for (source, target, weight), arcs in arrows.items():
        shown = arcs if len(arcs) <= _MOST_LISTED else arcs[: _MOST_LISTED - 1]
        sides = (inputs, fst) if fst.is_transducer else (fst,)
        names = [":".join(_name(side, arc) for side in sides) for arc in shown]
        names += [f"and {len(arcs) - len(shown):,} more"] * (shown != arcs)
        label = "\\n".join(names) + weight
        lines.append(f'  {source} -> {target} [label="{label}"]')
    return "\n".join([*lines, "}\n"])


def to_svg(fst: PlainFst) -> str | None:
    """For a `_repr_svg_`. None if the machine is not small, or Graphviz's `dot` cannot draw it."""
    if max(len(fst.label), len(fst.final_cost)) > MAX_SHOWN_ARCS or not shutil.which("dot"):
        return None
    source = to_dot(fst, "It").encode(errors="replace")
    try:
        drawn = subprocess.run(
            ["dot", "-Tsvg"],
            input=source,
            capture_output=True,
            check=True,
            timeout=_PATIENCE_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return drawn.stdout[drawn.stdout.find(b"<svg") :].decode()


def _weight(cost: float) -> str:
    return f" / {math.exp(min(-cost, 700)):.3g}" if abs(cost) > 1e-6 else ""


def _name(side: PlainFst, arc: int) -> str:
    label = int(side.label[arc])
    name = (side.symbols or {}).get(label, str(label))
    return name.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
