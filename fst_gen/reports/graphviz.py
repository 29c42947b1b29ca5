"""Graphviz source, for the `draw` command."""

from fst_gen.machine.drawing import to_dot

__all__ = ["to_dot"]
