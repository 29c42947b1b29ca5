"""Runs of words, as hashes, for telling what a text shares with a source or with itself."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fst_gen.arrays import Bools, Ints, distinct, offsets_of
from fst_gen.labels import BOUNDARY
from fst_gen.text.vocabulary import Vocabulary

Hashes = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15  # of a polynomial hash modulo 2**64
_MASK = 2**64 - 1


def run_hash(ids: Iterable[int]) -> int:
    """The hash that `run_hashes` gives to one run."""
    value = 0
    for number in ids:
        value = (value * _BASE + number) & _MASK
    return value


def run_hashes(ids: Ints, size: int) -> Hashes:
    """The hash of each run of `size` ids, in order, but for runs that hold a 0: a boundary."""
    hashes, is_whole = _all_runs(ids, size)
    return hashes[is_whole]


def _all_runs(ids: Ints, size: int) -> tuple[Hashes, Bools]:
    """The hash of the run that starts at each place, and whether it holds no boundary."""
    hashes = unsigned = ids.astype(np.uint64)
    is_whole = is_word = ids != 0
    done = 1
    for bit in f"{size:b}"[1:]:  # runs double, and grow by one, as in taking a power
        hashes = hashes[:-done] * np.uint64(pow(_BASE, done, 2**64)) + hashes[done:]
        is_whole, done = is_whole[:-done] & is_whole[done:], 2 * done
        if bit == "1":
            hashes = hashes[:-1] * np.uint64(_BASE) + unsigned[done:]
            is_whole, done = is_whole[:-1] & is_word[done:], done + 1
    return hashes, is_whole


class Runs:
    """The runs of one size in a source, for looking up those of other texts."""

    def __init__(self, ids: Ints, size: int) -> None:
        hashes = distinct(run_hashes(ids, size))
        self._size, self._shift = size, 63 - len(hashes).bit_length()
        # A look-up starts at the first hash with its leading bits, and seldom needs another step.
        self._first = offsets_of(
            np.bincount(self._leading(hashes), minlength=2 ** (64 - self._shift))
        )
        self._hashes = np.append(hashes, np.uint64(_MASK))

    def __contains__(self, run: Iterable[int]) -> bool:
        value = run_hash(run)
        at = self._first.item(value >> self._shift)
        while (known := self._hashes.item(at)) < value:
            at += 1
        return bool(known == value)

    def starts_in(self, ids: Ints) -> Ints:
        """The places where one of these runs starts."""
        hashes, is_whole = _all_runs(ids, self._size)
        at = self._first.take(self._leading(hashes))
        short = np.flatnonzero(self._hashes.take(at) < hashes)
        while len(short):
            at[short] += 1
            short = short[self._hashes.take(at[short]) < hashes[short]]
        return np.flatnonzero(is_whole & (self._hashes.take(at) == hashes))

    def _leading(self, hashes: Hashes) -> Ints:
        return (hashes >> np.uint64(self._shift)).view(np.int64)


def folded_words(vocabulary: Vocabulary, labels: Ints) -> Ints:
    """The folded ids of the words, with 0 at the end of each sentence."""
    is_kept = vocabulary.is_word.copy()
    is_kept[BOUNDARY] = True
    return vocabulary.fold_ids.take(labels[is_kept.take(labels)])


def word_runs(vocabulary: Vocabulary, labels: Ints, size: int) -> Hashes:
    """Each run of `size` folded words within a sentence, punctuation aside."""
    return run_hashes(folded_words(vocabulary, labels), size)
