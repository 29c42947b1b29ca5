"""Planning a text's sentence lengths, so that the text in hand fits the norm."""

import numpy as np

from fst_gen.arrays import Floats, Ints

_GOLDEN = (5**0.5 - 1) / 2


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


def block_phase(seed: int, block: int) -> float:
    """The phase of one block's plan.

    Phases a golden ratio apart spread the blocks' roundings evenly, which carries remainders
    from block to block without any block having to wait for another.
    """
    return (np.random.default_rng(seed).random() + block * _GOLDEN) % 1


def within_total(lengths: Ints, words: int, probs: Floats) -> Ints:
    """The planned lengths that fit in `words`, ending if they can on exactly that total."""
    fitting = lengths[np.cumsum(lengths) <= words]
    possible = np.flatnonzero(probs)
    if len(fitting) == len(lengths) and words - fitting.sum() >= possible[0] * 2:
        return lengths
    for kept in range(len(fitting), max(len(fitting) - 20, -1), -1):
        if (left := words - fitting[:kept].sum()) == 0:
            return fitting[:kept]
        if left in possible:
            return np.append(fitting[:kept], left)
    last = np.searchsorted(possible, words - fitting.sum()).clip(max=len(possible) - 1)
    return np.append(fitting, possible[last])
