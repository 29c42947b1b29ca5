"""Joining millions of short strings that are picked by number, twice as fast as `str.join`."""

from collections.abc import Sequence

import numpy as np

from fst_gen.arrays import Array, Ints, offsets_of

NEW_LINE, SEPARATOR = -2, -1
_CELL = 16  # bytes copied at a time


class Typecase:
    """Piece i is token i, and piece len(tokens) + i is the same after a space."""

    def __init__(self, tokens: Sequence[str]) -> None:
        encoded = [token.encode(errors="surrogatepass") for token in tokens]
        sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
        spaced = offsets_of(sizes + 1) + 2
        self._cells = _cells(bytearray(b" ".join([b"\n\0", *encoded, bytes(_CELL)])))
        self._starts = np.concatenate([spaced[:-1] + 1, spaced[:-1], [0, 1]])
        self._sizes = np.concatenate([sizes, sizes + 1, [1, 1]])

    def join(self, pieces: Ints) -> str:
        """Whole cells are copied, so each piece spills over, and those after it cover the spill."""
        starts, sizes = self._starts.take(pieces), self._sizes.take(pieces)
        places = offsets_of(sizes)
        text = bytearray(int(places[-1]) + _CELL)
        cells = _cells(text)
        long = np.flatnonzero(sizes > _CELL)
        for skip in reversed(range(_CELL, int(sizes.max(initial=0)), _CELL)):
            longer = long[sizes[long] > skip]
            cells[places[longer] + skip] = self._cells[starts[longer] + skip]
        cells[places[:-1]] = self._cells[starts]
        return text[:-_CELL].decode(errors="surrogatepass")


def _cells(data: bytearray) -> Array:
    """A view in which a cell starts at every byte."""
    return np.ndarray(len(data) - _CELL + 1, f"V{_CELL}", data, strides=(1,))
