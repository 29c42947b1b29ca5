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
    count = max(len(ids) - size + 1, 0)
    hashes, unsigned = np.zeros(count, np.uint64), ids.astype(np.uint64)
    for place in range(size if count else 0):
        hashes *= np.uint64(_BASE)
        hashes += unsigned[place : place + count]
    boundaries = np.append(0, np.cumsum(ids == 0))
    return np.asarray(hashes[boundaries[size:] == boundaries[:count]])


def folded_words(vocabulary: Vocabulary, labels: Ints) -> Ints:
    """The folded ids of the words, with 0 at the end of each sentence."""
    is_kept = vocabulary.is_word.copy()
    is_kept[BOUNDARY] = True
    return vocabulary.fold_ids.take(labels[is_kept.take(labels)])


def word_runs(vocabulary: Vocabulary, labels: Ints, size: int) -> NDArray[np.uint64]:
    """Each run of `size` folded words within a sentence, punctuation aside."""
    return run_hashes(folded_words(vocabulary, labels), size)
