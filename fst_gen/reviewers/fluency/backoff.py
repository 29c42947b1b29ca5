"""Back-off n-gram models held in sorted arrays, and their estimation by Kneser-Ney smoothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from fst_gen.arrays import Floats, Ints, Ragged, number_distinct, offsets_of, owners
from fst_gen.storable import Storable

SPECIAL_WORDS = ("<s>", "</s>", "<unk>")
BEGIN, END, UNKNOWN = range(len(SPECIAL_WORDS))
MAX_ORDER = 9
_USUAL_DISCOUNT = 0.75


@dataclass(frozen=True, eq=False)
class Grams(Storable):
    """The n-grams of one order, sorted by key: number of the prefix × words + last word."""

    keys: Ints
    cost: Floats  # of the last word, after the prefix
    backoff: Floats  # the cost of leaving this n-gram, as a history, for its suffix


@dataclass(frozen=True, eq=False)
class BackoffModel(Storable):
    """Every word has a unigram, and every n-gram's prefix is in the model too."""

    words: list[str]  # SPECIAL_WORDS first
    orders: Sequence[Grams]

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def automaton(self) -> "Automaton":
        return Automaton(self)

    def costs(self, sentences: Ragged) -> Floats:
        """−ln of the probability of each row of words, with its end."""
        automaton, sizes = self.automaton, sentences.sizes
        history, costs = np.full(len(sizes), automaton.start), np.zeros(len(sizes))
        for place in range(sizes.max(initial=0)):
            going = np.flatnonzero(sizes > place)
            gram, cost = automaton.match(
                history[going], sentences.values[sentences.offsets[going] + place]
            )
            history[going] = automaton.history_after[gram]
            costs[going] += cost
        return costs + automaton.match(history, np.full(len(sizes), END))[1]


class Automaton:
    """The model as a machine with failure arcs. All n-grams are numbered, the empty one as 0."""

    def __init__(self, model: BackoffModel) -> None:
        self._words = len(model.words)
        first = offsets_of(np.array([1, *(len(grams.keys) for grams in model.orders)]))
        # Number of the prefix × words + last word. Prefixes rise with the order, so it is sorted.
        keys = (grams.keys + first[n] * self._words for n, grams in enumerate(model.orders))
        self.keys = np.concatenate([[-1], *keys])
        self.cost = np.concatenate([[0], *(grams.cost for grams in model.orders)])
        self.backoff = np.concatenate([[0], *(grams.backoff for grams in model.orders)])
        self.suffix = np.zeros(len(self.keys), np.int64)  # the longest that the model has
        for low, high in pairwise(first[2:]):
            prefix, word = np.divmod(self.keys[low:high], self._words)
            self.suffix[low:high] = self.match(self.suffix[prefix], word)[0]
        self.history_after = np.append(np.arange(first[-2]), self.suffix[first[-2] :])
        self.start = int(self.history_after[1 + BEGIN])

    def match(self, history: Ints, words: Ints) -> tuple[Ints, Floats]:
        """The longest n-gram that each history and word end with, and the word's exact cost."""
        asked, which = number_distinct(history * self._words + words)
        history, words = np.divmod(asked, self._words)
        gram, cost = np.zeros(len(asked), np.int64), np.zeros(len(asked))
        failing: Ints = np.arange(len(asked))
        while len(failing):
            keys = history[failing] * self._words + words[failing]
            gram[failing] = found = self.keys.searchsorted(keys, side="right") - 1
            failing = failing[self.keys[found] != keys]
            cost[failing] += self.backoff[history[failing]]
            history[failing] = self.suffix[history[failing]]
        return gram[which], (cost + self.cost[gram])[which]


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
