"""Vocabulary diversity: type-token ratio in bins, Yule's K and inter-token distance."""

from dataclasses import dataclass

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
    """Where tokens repeat within their bins."""

    position: Ints  # [tokens]: the place in its bin, from 0
    gap: Ints  # [tokens]: the distance back to the same word in the bin, or 0 for a new word
    later: Ints  # [pairs]: the second token of every pair of equal tokens in a bin
    earlier: Ints  # [pairs]: the first of them; a token's pairs come nearest first

    @classmethod
    def find(cls, tokens: Ints, position: Ints) -> "Repeats":
        found = [
            np.flatnonzero(tokens[back:] == tokens[:-back]) + back
            for back in range(1, int(position.max(initial=0)) + 1)
        ]
        later = np.concatenate([position[:0], *found])
        back = np.repeat(np.arange(len(found)) + 1, [len(places) for places in found])
        in_one_bin = position[later] >= back
        later, back = later[in_one_bin], back[in_one_bin]
        gap = np.zeros(len(tokens), np.int64)
        gap[later[::-1]] = back[::-1]  # the nearest is written last
        return cls(position, gap, later, later - back)

    @classmethod
    def in_bins(cls, tokens: Ints, size: int = BIN_SIZE) -> "Repeats":
        """Repeats in consecutive bins. Tokens after the last whole bin are left out."""
        whole = len(tokens) // size * size
        return cls.find(tokens[:whole], np.arange(whole) % size)

    def so_far(self, counted: Bools, at: Ints) -> Ints:
        """How many `counted` tokens each bin holds, up to and including each token of `at`."""
        running = np.append(0, np.cumsum(counted))
        return np.asarray(running[at + 1] - running[at - self.position[at]])

    def labels(self, numbered: Bools | bool = True) -> Ints:
        """The paper's Figure 1: each bin's `numbered` words, from 1 in order of appearance."""
        labels = self.so_far((self.gap == 0) & numbered, np.arange(len(self.gap)))
        labels[self.later] = labels[self.earlier]  # the farthest, the first of all, is written last
        return labels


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
