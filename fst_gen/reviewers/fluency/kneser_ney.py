"""Estimating a back-off model by Kneser-Ney smoothing."""

import numpy as np

from fst_gen.arrays import Floats, Ints, number_distinct, offsets_of, owners
from fst_gen.machine.backoff import BEGIN, END, BackoffModel, Grams

_USUAL_DISCOUNT = 0.75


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
    return BackoffModel.of_grams(
        words, [Grams(*parts) for parts in zip(keys, costs, backoffs, strict=True)]
    )


def _discount(counts: Ints) -> float:
    """Ney's estimate, n1 / (n1 + 2 n2); a text too small to give one gets the usual value."""
    once, twice = int((counts == 1).sum()), int((counts == 2).sum())
    return once / (once + 2 * twice) if once and twice else _USUAL_DISCOUNT
