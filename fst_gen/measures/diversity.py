"""Vocabulary diversity: type-token ratio in bins, Yule's K and inter-token distance."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from fst_gen.arrays import Array, Bools, Ints, offsets_of, run_starts
from fst_gen.errors import FstGenError

BIN_SIZE = 25
MAX_BIN_SIZE = 100


def check_bin_size(size: int) -> None:
    if size not in range(2, MAX_BIN_SIZE + 1):
        raise FstGenError(f"--bin-size is {size}, but must be from 2 to {MAX_BIN_SIZE}.")


@dataclass(frozen=True)
class Repeats:
    """Where tokens repeat within their bins.

    The tables are [positions, bins], so that one step serves every bin. A cell is a flat index.
    """

    tokens: Ints
    is_counted: Bools  # the others are there only as the text before
    gap: Array  # the distance back to the same word in the bin, or 0 for a new word
    repeated: Ints  # the counted cells that have a gap

    @classmethod
    def find(cls, tokens: Ints, is_counted: Bools) -> "Repeats":
        size = len(tokens)
        nearness = np.zeros(tokens.shape, np.uint8)
        for back in range(1, size):
            is_same = (tokens[back:] == tokens[:-back]).view(np.uint8)
            np.maximum(nearness[back:], is_same * np.uint8(size - back), out=nearness[back:])
        is_repeat = nearness > 0
        gap = (size - nearness) * is_repeat
        return cls(tokens, is_counted, gap, np.flatnonzero(is_repeat & is_counted))

    @classmethod
    def in_bins(cls, tokens: Ints, size: int = BIN_SIZE) -> "Repeats":
        """Repeats in consecutive bins. Tokens after the last whole bin are left out."""
        table = _whole_bins(tokens, size).T.copy()
        return cls.find(table, np.ones(table.shape, bool))

    @property
    def bins(self) -> int:
        return int(self.tokens.shape[1])

    def position_of(self, cells: Ints) -> Ints:
        """From 0."""
        return cells // self.bins

    def bin_of(self, cells: Ints) -> Ints:
        return cells - self.position_of(cells) * self.bins

    def gap_of(self, cells: Ints) -> Ints:
        return self.gap.take(cells).astype(np.int64)

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """The later and the earlier cell of every pair of equal tokens in a bin, nearest first."""
        later = earlier = self.repeated
        found = [(later[:0], earlier[:0])]
        while len(later):
            earlier = earlier - self.gap_of(earlier) * self.bins
            found.append((later, earlier))
            goes_on = self.gap.take(earlier) > 0
            later, earlier = later.compress(goes_on), earlier.compress(goes_on)
        later, earlier = map(np.concatenate, zip(*found, strict=True))
        return later, earlier

    def labels(self, numbered: Bools | None = None) -> Array:
        """The paper's Figure 1: each bin's `numbered` words, from 1 in order of appearance."""
        labels = so_far(self.gap == 0 if numbered is None else (self.gap == 0) & numbered)
        later, earlier = self.pairs
        labels.ravel()[later] = labels.take(earlier)  # the first of all is written last
        return labels


def so_far(is_marked: Bools) -> Array:
    """For each cell, how many of its bin are marked, up to and including itself."""
    counts = is_marked.astype(np.uint8)
    for before, row in pairwise(counts):  # `cumsum` would go bin by bin, ten times as slowly
        row += before
    return counts


def types_per_bin(tokens: Ints, size: int = BIN_SIZE) -> Ints:
    """The histogram of the number of distinct words in a bin."""
    bins = np.sort(_whole_bins(tokens, size))
    return np.bincount((bins[:, 1:] != bins[:, :-1]).sum(axis=1) + 1, minlength=size + 1)


def gaps_within_bins(tokens: Ints, size: int = BIN_SIZE) -> Ints:
    """The histogram of the distance from a word to its next occurrence in the same bin."""
    # Sorted by word and then by place, neighbours differ by under a bin only if one word.
    keys = _whole_bins(tokens, size) * np.int64(2 * size)
    keys += np.arange(size)
    keys.sort()
    steps = np.diff(keys)
    return np.bincount(steps[steps < size], minlength=size)


def _whole_bins(tokens: Ints, size: int) -> Ints:
    return tokens[: len(tokens) // size * size].reshape(-1, size)


def type_token_ratio(types_histogram: Array) -> float | None:
    """The mean share of distinct words in a bin; None if there is no whole bin."""
    if not types_histogram.any():
        return None
    types = np.arange(len(types_histogram))
    return float(np.average(types, weights=types_histogram) / types[-1])


def yule_k(word_counts: Array) -> float | None:
    """10,000 × the chance that two tokens are the same word; None with under two tokens."""
    counts = word_counts.astype(float)
    total = counts.sum()
    return float(10_000 * ((counts**2).sum() - total) / total**2) if total > 1 else None


def gaps_by_word(tokens: Ints) -> tuple[Ints, Ints]:
    """Every distance between successive occurrences of a word in the whole text, by word.

    Also gives offsets: the gaps of word w are `gaps[offsets[w] : offsets[w + 1]]`.
    """
    place_bits = len(tokens).bit_length()
    packed = tokens.astype(np.int64) << place_bits
    packed |= np.arange(len(tokens))
    packed.sort()
    follows_itself = ~run_starts(packed >> place_bits)[1:]
    return np.diff(packed)[follows_itself], offsets_of(np.maximum(np.bincount(tokens) - 1, 0))
