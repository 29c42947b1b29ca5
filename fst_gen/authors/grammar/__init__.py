"""Grammars as authors.

Text becomes a tree (`parser`, `syntax`, `checks`), the tree a graph that holds for any record
(`template`, with `continuations` and `spelling`), and that graph one lattice for many records
(`sharing`, with `guards` and `filling`). `author` drives the steps.
"""
