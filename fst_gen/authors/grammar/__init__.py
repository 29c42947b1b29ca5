"""Grammars as authors.

Text becomes a tree (`loading`, `code`, `parser`, `syntax`, `checks`, `unrolling`). The tree becomes
a graph that holds for any record (`template`, by `walk` over `continuations`, with `spelling` and
`words`). That graph becomes one lattice for many records (`sharing`, with `batch`, `guards` and
`filling`). `packing` hides the large parts of a tree first. `author` drives the steps.
"""
