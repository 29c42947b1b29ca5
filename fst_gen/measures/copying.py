"""Runs of words, as hashes, for telling what a text shares with a source or with itself."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fst_gen.arrays import Ints
from fst_gen.labels import BOUNDARY
from fst_gen.text.vocabulary import Vocabulary

_BASE = 0x9E3779B97F4A7C15  # of a polynomial hash modulo 2**64
_MASK = 2**64 - 1


def run_hash(ids: Iterable[int]) -> int:
    """The hash that `run_hashes` gives to one run."""
    value = 0
    for number in ids:
        value = (value * _BASE + number) & _MASK
    return value


def run_hashes(ids: Ints, size: int) -> NDArray[np.uint64]:
    """The hash of each run of `size` ids, in order, but for runs that hold a 0: a boundary."""
    hashes = unsigned = ids.astype(np.uint64)
    is_whole = is_word = ids != 0
    done = 1
    for bit in f"{size:b}"[1:]:  # runs double, and grow by one, as in taking a power
        hashes = hashes[:-done] * np.uint64(pow(_BASE, done, 2**64)) + hashes[done:]
        is_whole, done = is_whole[:-done] & is_whole[done:], 2 * done
        if bit == "1":
            hashes = hashes[:-1] * np.uint64(_BASE) + unsigned[done:]
            is_whole, done = is_whole[:-1] & is_word[done:], done + 1
    return np.asarray(hashes[is_whole])


def folded_words(vocabulary: Vocabulary, labels: Ints) -> Ints:
    """The folded ids of the words, with 0 at the end of each sentence."""
    is_kept = vocabulary.is_word.copy()
    is_kept[BOUNDARY] = True
    return vocabulary.fold_ids.take(labels[is_kept.take(labels)])


def word_runs(vocabulary: Vocabulary, labels: Ints, size: int) -> NDArray[np.uint64]:
    """Each run of `size` folded words within a sentence, punctuation aside."""
    return run_hashes(folded_words(vocabulary, labels), size)
