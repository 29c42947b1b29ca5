"""Rewrites: transducers that change an author's wording before any reviewer reads it.

`rules` compiles a rules file to a transducer, `transduce` composes a repertoire with any,
`cascade` joins those that follow each other, and `rewrite` is what users call.
"""
