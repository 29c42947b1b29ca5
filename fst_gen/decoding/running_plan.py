"""The lengths that a connected text has still to write, when a sentence may miss its own."""

from collections import deque

import numpy as np

from fst_gen.arrays import Floats, Ints
from fst_gen.decoding.plan import plan_lengths, plan_total, typical_lengths
from fst_gen.measures.lengths import moments, padded

_AT_ONCE = 1_000  # sentences that are planned together
_FEW = 3  # sentences, which are left to chance, so that many such texts together meet the norm
_CHANCES = 3  # that a planned length has, before one that is near it must do
_OFF_PLAN_COST = 1.0
_GIVE = 1 / 16  # the share of their words by which later sentences can be relied on to make up


class RunningPlan:
    """A quota of lengths, for n sentences or else for so many `words`.

    A sentence that comes out with another planned length takes that one's place, and its own is
    tried again soon. What is missed for good is made up by later sentences, so the mean holds.
    """

    def __init__(
        self, probs: Floats, allowed: Floats, rng: np.random.Generator, n: int, words: int
    ) -> None:
        """`allowed` has the constraints' cost for each length; its last is for all greater."""
        self._probs, self._allowed, self._rng = probs, allowed, rng
        self._sentences_left, self._words_left, self._counts_words = n, words, bool(words)
        self._planned: deque[tuple[int, int]] = deque()  # a length, and its chances left
        self._owed = 0  # words
        self._mean = moments(probs)[0]
        self._shortest, self._longest = np.flatnonzero(probs > 1e-6)[[0, -1]].tolist()

    @property
    def is_done(self) -> bool:
        return (self._words_left if self._counts_words else self._sentences_left) <= 0

    @property
    def is_last(self) -> bool:
        if self._counts_words:
            return self.aim() >= self._words_left
        return self._sentences_left == 1

    def aim(self) -> int:
        if not self._planned:
            self._planned.extend((length, _CHANCES) for length in self._next_lengths().tolist())
        length, to_come = self._planned[0][0], len(self._planned)
        # Long sentences take up a difference most easily.
        if length >= self._mean or to_come <= _CHANCES:
            most = max(length // 4, 1)
            length += int(np.clip(round(self._owed / min(to_come, 2)), -most, most))
        length = min(max(length, self._shortest), self._longest)
        if self._counts_words and (to_come == 1 or length + self._shortest > self._words_left):
            length = self._words_left if self._words_left < 2 * self._longest else length
        lengths = np.flatnonzero(self._allowed_up_to(max(length, self._longest)) < np.inf)
        return int(lengths[np.argmin(abs(lengths - length))])

    def leeway(self) -> int:
        """By how many words the next sentence may miss its aim, without moving the mean."""
        aim = self.aim()
        to_come = sum(length for length, _ in self._planned) - aim
        return int(max(_GIVE * to_come - abs(self._owed), 1 + aim / 8))

    def _next_lengths(self) -> Ints:
        if not self._counts_words:
            count = min(self._sentences_left, _AT_ONCE)
            if count <= _FEW:
                return plan_lengths(self._probs, count, self._rng)
            return self._rng.permutation(typical_lengths(self._probs, count))
        self._owed, words = 0, min(self._words_left, int(_AT_ONCE * self._mean))
        lengths = plan_total(self._probs, words, self._rng)
        # The last sentence has no leeway, so it is one of the kind that is easiest to write.
        easiest = int(np.argmin(abs(lengths - 1.3 * self._mean)))
        lengths[[easiest, -1]] = lengths[[-1, easiest]]
        return lengths

    def costs(self) -> Floats:
        """For each length, how unwelcome it is in the next sentence."""
        aim = self.aim()
        lengths = np.arange(2 * aim + 12)
        is_planned = padded(np.bincount([length for length, _ in self._planned]), len(lengths)) > 0
        costs = abs(lengths - aim) / (0.5 + aim / 16) + _OFF_PLAN_COST * ~is_planned
        costs[aim] = 0
        if self._counts_words:  # it ends the text, or leaves room for another sentence
            left = self._words_left - lengths
            costs[(lengths != aim) & (left != 0) & (left < max(self._shortest, 3))] = np.inf
            costs[(lengths != aim) & self.is_last] += 3
        return np.asarray(costs + self._allowed_up_to(len(lengths) - 1))

    def _allowed_up_to(self, longest: int) -> Floats:
        return self._allowed.take(np.arange(longest + 1), mode="clip")

    def strike(self, length: int) -> None:
        """Note the length of the sentence that was written."""
        aim, (planned, chances) = self.aim(), self._planned.popleft()
        self._sentences_left -= 1
        self._words_left -= length
        others = [entry for entry in self._planned if entry[0] == length]
        if length not in (aim, planned) and others and chances > 1:
            self._planned.remove(others[0])
            self._planned.insert(int(self._rng.integers(1, 5)), (planned, chances - 1))
        else:
            self._owed += planned - length


class NoPlan:
    """So many sentences, which end where the author likes."""

    def __init__(self, n: int, longest: int) -> None:
        self._left, self._longest = n, longest

    @property
    def is_done(self) -> bool:
        return not self._left

    @property
    def is_last(self) -> bool:
        return self._left == 1

    def aim(self) -> None:
        return None

    def leeway(self) -> None:
        return None

    def costs(self) -> Floats:
        return np.zeros(self._longest + 1)

    def strike(self, length: int) -> None:
        self._left -= 1
