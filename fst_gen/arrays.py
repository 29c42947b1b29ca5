"""Array types, and the few idioms for ragged arrays that every layer uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Array = NDArray[Any]

_PIECE = 40_000


def offsets_of(sizes: Array) -> Ints:
    """Where each row of a ragged array starts, followed by the total size."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def ranges(starts: Array, sizes: Array) -> Ints:
    """`arange(start, start + size)` for each row, end to end."""
    offsets = offsets_of(sizes)
    if not 1000 < offsets[-1] < 8 * len(sizes):
        return np.asarray(np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1]))
    # `repeat` is slow on many short rows. Mark each row's jump instead, and add up the steps.
    steps = np.ones(offsets[-1] + 1, np.int64)
    np.add.at(steps, offsets[:-1], np.diff(starts - offsets[:-1], prepend=1))
    return np.cumsum(steps, out=steps)[:-1]


def pieces(size: int) -> list[slice]:
    """One or more slices of an array, so small that work on each stays in the cache."""
    return [slice(start, start + _PIECE) for start in range(0, size + 1, _PIECE)]


def owners(offsets: Array) -> Ints:
    """The row that each element of a ragged array belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def row_sums(values: Array, offsets: Array) -> Array:
    """The sum of each row of a ragged array; 0 for an empty row."""
    dtype = np.result_type(values.dtype, np.int64)
    sums = np.zeros(len(offsets) - 1, dtype)
    filled = offsets[1:] > offsets[:-1]
    sums[filled] = np.add.reduceat(values[: offsets[-1]], offsets[:-1][filled], dtype=dtype)
    return sums


def run_starts(values: Array) -> Bools:
    """True where a value differs from the one before it."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def distinct(values: Array) -> Array:
    """The sorted distinct values. Several times quicker than `np.unique`, which hashes."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def grouped(keys: Ints, groups: int) -> tuple[Ints, Ints]:
    """The indices of `keys`, sorted by key: where each of the groups starts, and the indices."""
    order = np.sort(keys.astype(np.int64, copy=False) << 32 | np.arange(len(keys))) & 0xFFFFFFFF
    return offsets_of(np.bincount(keys, minlength=groups)), order


def ln(weights: Array | float) -> Floats:
    """The logarithm, which for 0 is −∞ and no cause for a warning."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(weights, dtype=float))


def number_distinct(keys: Ints) -> tuple[Ints, Ints]:
    """The sorted distinct keys, and the index of each key among them. Keys are not negative."""
    index_bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + index_bits < 64:
        # Sorting packed integers is much quicker than argsort.
        packed = np.left_shift(keys, index_bits, dtype=np.int64)
        packed |= np.arange(len(keys))
        packed.sort()
        order = packed & ((1 << index_bits) - 1)
        packed >>= index_bits
        ordered: Ints = packed
    else:
        order = np.argsort(keys)
        ordered = keys[order]
    is_new = run_starts(ordered)
    numbers = np.empty(len(keys), np.int64)
    numbers[order] = np.cumsum(is_new, dtype=np.int32)
    numbers -= 1
    return ordered[is_new], numbers


@dataclass(frozen=True, eq=False)
class Ragged:
    """Rows of integers that differ in size, end to end."""

    values: Ints
    offsets: Ints  # [rows + 1]

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        values = np.array([value for row in rows for value in row], np.int32)
        return cls(values, offsets_of(np.fromiter(map(len, rows), np.int64, len(rows))))

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> "Ragged":
        sizes = np.concatenate([part.sizes for part in parts])
        return cls(np.concatenate([part.values for part in parts]), offsets_of(sizes))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    def respelled(self, spelling: "Ragged") -> "Ragged":
        """The same rows, with each value replaced by its row of `spelling`."""
        spelled = spelling.take(self.values)
        return Ragged(spelled.values, spelled.offsets[self.offsets])

    def take(self, rows: Ints) -> "Ragged":
        starts = self.offsets.take(rows)
        sizes = self.offsets.take(rows + 1) - starts
        return Ragged(self.values.take(ranges(starts, sizes)), offsets_of(sizes))
