"""Decoding document authors.

`blocks` composes some records' drafts with reviewers, and `leaning` adds the costs that depend on
the record. `fit` finds the weights of a length norm, using the `table` that also draws. `choice`
and `picks` select paths, and `text` prints them.
"""
