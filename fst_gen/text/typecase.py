"""Joining millions of short strings that are picked by number, twice as fast as `str.join`."""

from collections.abc import Sequence

import numpy as np

from fst_gen.arrays import Array, Ints, offsets_of

BLANK_LINE, SEPARATOR = -2, -1
_CELL = 16  # bytes copied at a time
_CELL_TYPE = np.dtype((np.void, _CELL))


class Typecase:
    """Piece i is token i, and piece len(tokens) + i is the same after a space."""

    def __init__(self, tokens: Sequence[str]) -> None:
        encoded = [token.encode(errors="surrogatepass") for token in tokens]
        sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
        spaced = offsets_of(sizes + 1) + 3
        self._cells = _cells(bytearray(b" ".join([b"\n\n\0", *encoded, bytes(_CELL)])))
        self._starts = np.concatenate([spaced[:-1] + 1, spaced[:-1], [0, 2]])
        self._sizes = np.concatenate([sizes, sizes + 1, [2, 1]])
        self._first_cells = self._cells[self._starts]

    def join(self, pieces: Ints) -> str:
        """Whole cells are copied, so each piece spills over, and those after it cover the spill."""
        sizes = self._sizes.take(pieces)
        long = (sizes > _CELL).nonzero()[0]
        places = offsets_of(sizes)
        text = bytearray(places.item(-1) + _CELL)
        cells = _cells(text)
        for skip in reversed(range(_CELL, sizes[long].max(), _CELL)) if len(long) else ():
            longer = long[sizes[long] > skip]
            cells[places[longer] + skip] = self._cells[self._starts[pieces[longer]] + skip]
        cells[places[:-1]] = self._first_cells.take(pieces)
        return str(memoryview(text)[:-_CELL], "utf-8", "surrogatepass")


def _cells(data: bytearray) -> Array:
    """A view in which a cell starts at every byte."""
    return np.ndarray(len(data) - _CELL + 1, _CELL_TYPE, data, 0, (1,))
