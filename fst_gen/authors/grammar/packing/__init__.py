"""The packed form of a large grammar.

A rule whose words no reviewer reads is not expanded. The lattice has only its weight for each
number of words (`packer`, `shapes`, `sketches`), and its wording is drawn when a text is printed
(`drawing`, `drafts`).
"""
