"""Planning a text's sentence lengths, so that the text in hand fits the norm."""

from bisect import bisect_left

import numpy as np

from fst_gen.arrays import Floats, Ints, ln
from fst_gen.measures.lengths import moments, padded, with_moments

_GOLDEN = (5**0.5 - 1) / 2
_PHASES = 2**20
_DRAWN_LAST = 16  # sentences, which between them take up what the quota leaves over


def plan_lengths(
    probs: Floats, n: int, rng: np.random.Generator, phase: float | None = None
) -> Ints:
    """n lengths in random order, each as often as `probs` asks to within one: quota sampling."""
    cumulative = np.cumsum(probs)
    points = (np.arange(n) + (rng.random() if phase is None else phase)) / n
    lengths: Ints = np.searchsorted(
        cumulative, points * (cumulative[-1] * (1 - 1e-12)), side="right"
    )
    rng.shuffle(lengths)
    return lengths


def typical_lengths(probs: Floats, n: int) -> Ints:
    """Of all the plans that a quota can give, the one whose mean is nearest; shortest first."""
    rng, words = np.random.default_rng(0), n * moments(probs)[0]
    phases = range(_PHASES + 1)

    def plan(phase: int) -> Ints:
        return np.sort(plan_lengths(probs, n, rng, phase / _PHASES))

    above = bisect_left(phases, words, key=lambda phase: plan(phase).sum())
    nearby = map(plan, phases[max(above - 1, 0) : above + 1])
    return min(nearby, key=lambda lengths: abs(lengths.sum() - words))


def block_phase(seed: int, block: int) -> float:
    """The phase of one block's plan.

    Phases a golden ratio apart spread the blocks' roundings evenly, which carries remainders
    from block to block without any block having to wait for another.
    """
    return (np.random.default_rng(seed).random() + block * _GOLDEN) % 1


def plan_total(probs: Floats, words: int, rng: np.random.Generator) -> Ints:
    """Lengths that add up to `words` or, failing that, to as little more as they can.

    Their number is `words` over the mean length, rounded up or down at random, so that over many
    texts the mean is right. Most are planned by quota, and the last few drawn given their sum.
    """
    count = int(words / moments(probs)[0] + rng.random())
    head = plan_lengths(probs, count, rng)[: max(count - _DRAWN_LAST, 0)]
    head = head[np.cumsum(head) <= words - _DRAWN_LAST * moments(probs)[0] / 2]
    left, wanted, probs = words - int(head.sum()), max(count - len(head), 1), probs[:-1]

    # sums[c][s] is in proportion to the chance that c lengths add up to s.
    sums: list[Floats] = [padded(np.ones(1), left + len(probs))]
    while len(sums) <= wanted + _DRAWN_LAST:
        longer = np.convolve(sums[-1], probs)[: len(sums[0])]
        sums.append(longer / max(longer.max(), 1e-300))
    counts, extras = np.nonzero(np.array(sums)[:, left:])
    if not len(counts):  # even the longest fall short; the caller will ask for the rest
        return np.append(head, np.flatnonzero(probs)[-1])
    best = np.lexsort((abs(counts - wanted), extras))[0]
    left, last = left + int(extras[best]), []
    for others in reversed(sums[: counts[best]]):
        lengths = np.arange(min(len(probs), left + 1))
        weights = probs[lengths] * others[left - lengths]
        last.append(int(rng.choice(lengths, p=weights / weights.sum())))
        left -= last[-1]
    return rng.permutation(np.append(head, last))


def within_supply(probs: Floats, most: Floats) -> Floats:
    """The nearest distribution with the same mean in which no length has more than its `most`."""
    lengths, capped, shares = np.arange(len(probs)), np.zeros(len(probs), bool), probs
    while (over := (shares > most) & ~capped).any() and probs[~(capped := capped | over)].any():
        fixed = np.where(capped, most, 0)
        room = max(1 - fixed.sum(), 1e-12)
        mean = float((probs - fixed) @ lengths) / room
        shares = fixed + room * with_moments(ln(probs * ~capped), mean)
    return shares
