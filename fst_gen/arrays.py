"""Array types, and the few idioms for ragged arrays that every layer uses.

These are called for a single sentence too, so they use ufuncs and methods, which start in a third
of the time of functions such as `np.cumsum` and `np.diff`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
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
    offsets[1:] = sizes
    return np.add.accumulate(offsets, out=offsets)


def sizes_of(offsets: Ints) -> Ints:
    """The size of each row of a ragged array."""
    return offsets[1:] - offsets[:-1]


def ranges(starts: Array, sizes: Array, offsets: Ints | None = None) -> Ints:
    """`arange(start, start + size)` for each row, end to end. `offsets` are those of `sizes`."""
    offsets = offsets_of(sizes) if offsets is None else offsets
    shifts, total = starts - offsets[:-1], offsets.item(-1)
    if not 1000 < total < 8 * len(sizes):
        values: Ints = shifts.repeat(sizes)
        values += np.arange(total)
        return values
    # `repeat` is slow on many short rows. Mark each row's jump instead, and add up the steps.
    steps = np.ones(total + 1, np.int64)
    steps[0] = shifts[0]
    np.add.at(steps, offsets[1:-1], sizes_of(shifts))
    return np.add.accumulate(steps, out=steps)[:-1]


def pieces(size: int) -> list[slice]:
    """One or more slices of an array, so small that work on each stays in the cache."""
    return [slice(start, start + _PIECE) for start in range(0, size + 1, _PIECE)]


def owners(offsets: Array) -> Ints:
    """The row that each element of a ragged array belongs to."""
    return np.arange(len(offsets) - 1).repeat(sizes_of(offsets))


def row_sums(values: Array, offsets: Array) -> Array:
    """The sum of each row of a ragged array; 0 for an empty row."""
    dtype = np.result_type(values.dtype, np.int64)
    sums = np.zeros(len(offsets) - 1, dtype)
    filled = offsets[1:] > offsets[:-1]
    sums[filled] = np.add.reduceat(values[: offsets[-1]], offsets[:-1][filled], dtype=dtype)
    return sums


def run_starts(values: Array) -> Bools:
    """True where a value differs from the one before it."""
    starts = np.empty(len(values), bool)
    starts[:1] = True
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
        values = np.array([*chain.from_iterable(rows)], np.int32)
        return cls(values, np.array([0, *accumulate(map(len, rows))], np.int64))

    @classmethod
    def cut(cls, pool: Ints, starts: Ints, sizes: Ints) -> "Ragged":
        """A row for each of some stretches of `pool`."""
        offsets = offsets_of(sizes)
        return cls(pool.take(ranges(starts, sizes, offsets)), offsets)

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> "Ragged":
        sizes = np.concatenate([part.sizes for part in parts])
        return cls(np.concatenate([part.values for part in parts]), offsets_of(sizes))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> Ints:
        return sizes_of(self.offsets)

    def batches(self, size: int) -> Iterator["Ragged"]:
        """The rows, so many at a time, without a copy."""
        for first in range(0, len(self), size):
            offsets = self.offsets[first : first + size + 1]
            yield Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    def respelled(self, spelling: "Ragged") -> "Ragged":
        """The same rows, with each value replaced by its row of `spelling`."""
        spelled = spelling.take(self.values)
        return Ragged(spelled.values, spelled.offsets[self.offsets])

    def take(self, rows: Ints) -> "Ragged":
        starts = self.offsets.take(rows)
        return Ragged.cut(self.values, starts, self.offsets[1:].take(rows) - starts)
