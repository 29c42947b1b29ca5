"""The reserved labels, which texts and machines agree on."""

EPSILON = 0
BOUNDARY = 1  # ends a sentence and is never printed; a full stop is an ordinary token before it
RESERVED = ("<eps>", "</s>")  # their names in OpenFst symbol tables
OPEN_PHRASE, CLOSE_PHRASE = 2, 3  # in a grammar's lattice, unprinted marks around a noun phrase
