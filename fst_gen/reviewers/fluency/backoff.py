"""Back-off n-gram models held in sorted arrays, and their estimation by Kneser-Ney smoothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fst_gen.arrays import Floats, Ints, number_distinct, offsets_of, owners

SPECIAL_WORDS = ("<s>", "</s>", "<unk>")
BEGIN, END, UNKNOWN = range(len(SPECIAL_WORDS))
MAX_ORDER = 9
_USUAL_DISCOUNT = 0.75

History = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Grams:
    """The n-grams of one order, sorted by key: number of the prefix × words + last word."""

    keys: Ints
    cost: Floats  # of the last word, after the prefix
    backoff: Floats  # the cost of leaving this n-gram, as a history, for its suffix


@dataclass(frozen=True, eq=False)
class BackoffModel:
    """Every word has a unigram, and every n-gram's prefix is in the model too."""

    words: list[str]  # SPECIAL_WORDS first
    orders: Sequence[Grams]

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @property
    def start(self) -> History:
        return (BEGIN,)[: len(self.orders) - 1]

    def advance(self, history: History, word: int) -> tuple[History, float]:
        """The next history, cut to what the model can use, and the exact cost of `word`."""
        gram, cost = (*history, word), 0.0
        while (number := self._find(gram)) is None:
            if (context := self._find(gram[:-1])) is not None:
                cost += self.orders[len(gram) - 2].backoff[context]
            gram = gram[1:]
        cost += self.orders[len(gram) - 1].cost[number]
        return gram[len(gram) == len(self.orders) :], float(cost)

    def mean_cost(self, units: Sequence[Sequence[int]]) -> float:
        """The cost of a word of these units, on average: the model's cross-entropy on them."""
        costs = [self.read(self.start, [*words, END])[1] for words in units]
        return sum(costs) / sum(len(words) + 1 for words in units)

    def read(self, history: History, words: Iterable[int]) -> tuple[History, float]:
        """`advance` over several words."""
        total = 0.0
        for word in words:
            history, cost = self.advance(history, word)
            total += cost
        return history, total

    def _find(self, gram: History) -> int | None:
        number = gram[0]
        for grams, word in zip(self.orders[1:], gram[1:], strict=False):
            key = number * len(self.words) + word
            number = int(grams.keys.searchsorted(key))
            if number == len(grams.keys) or grams.keys[number] != key:
                return None
        return number


def kneser_ney(words: list[str], text: Ints, sizes: Ints, order: int) -> BackoffModel:
    """The interpolated Kneser-Ney model of `text`: word numbers, in units of the given sizes.

    Interpolation is folded into the costs, as in an ARPA file, so backing off is exact.
    """
    units = offsets_of(sizes + 2)
    depth = np.arange(units[-1]) - units[owners(units)]
    padded = np.where(depth == 0, BEGIN, END)
    padded[(depth > 0) & (np.roll(depth, -1) > 0)] = text

    keys: list[Ints] = [np.arange(len(words))]
    counts = [np.bincount(padded[depth > 0], minlength=len(words))]
    suffixes: list[Ints] = [np.zeros(len(words), np.int64)]
    ending_at, opens_unit = padded, np.zeros(len(words), bool)
    for size in range(2, order + 1):
        places = np.flatnonzero(depth >= size - 1)
        distinct, numbers = number_distinct(ending_at[places - 1] * len(words) + padded[places])
        suffix = np.zeros(len(distinct), np.int64)
        suffix[numbers] = ending_at[places]
        # A shorter n-gram counts the words seen before it; nothing can come before <s>.
        continued = np.bincount(suffix, minlength=len(keys[-1]))
        counts[-1] = np.where(opens_unit, counts[-1], continued)
        keys.append(distinct)
        counts.append(np.bincount(numbers, minlength=len(distinct)))
        suffixes.append(suffix)
        ending_at, opens_unit = np.zeros_like(padded), np.zeros(len(distinct), bool)
        ending_at[places] = numbers
        opens_unit[numbers[depth[places] == size - 1]] = True

    prob: Floats = np.array([1 / (len(words) - 1)])  # order 0: every word but <s> alike
    costs, backoffs = [], []
    for key, count, suffix in zip(keys, counts, suffixes, strict=True):
        prefix = key // len(words)
        taken = _discount(count) * (count > 0)
        total = np.bincount(prefix, count, len(prob))
        freed = np.bincount(prefix, taken, len(prob))
        left_over = np.divide(freed, total, out=np.ones(len(prob)), where=total > 0)
        prob = (count - taken) / total[prefix] + left_over[prefix] * prob[suffix]
        costs.append(-np.log(prob))
        backoffs.append(-np.log(left_over))
    backoffs = [*backoffs[1:], np.zeros(len(prob))]
    return BackoffModel(words, [Grams(*parts) for parts in zip(keys, costs, backoffs, strict=True)])


def _discount(counts: Ints) -> float:
    """Ney's estimate, n1 / (n1 + 2 n2); a text too small to give one gets the usual value."""
    once, twice = int((counts == 1).sum()), int((counts == 2).sum())
    return once / (once + 2 * twice) if once and twice else _USUAL_DISCOUNT
