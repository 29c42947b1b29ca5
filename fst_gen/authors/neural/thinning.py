"""Priority sampling (Duffield, Lund and Thorup): a few distinct items that stand for many."""

from collections.abc import Callable
from itertools import islice
from typing import TypeVar

import numpy as np

from fst_gen.arrays import Floats

T = TypeVar("T")


def thinned(
    log_weights: Floats,
    favour: Floats,
    most: int,
    rng: np.random.Generator,
    item: Callable[[int], T | None],
) -> list[tuple[T, float]]:
    """Up to `most` items, each with a log weight whose exponent is right on average.

    An item's chance goes with its weight times exp(favour), and its new weight makes up for that.
    `item` makes one from its index, or refuses it with None. It is called as seldom as can be.
    """
    priority = log_weights + favour + rng.exponential(size=len(log_weights))
    order = np.argsort(-priority)[: np.count_nonzero(priority > -np.inf)].tolist()
    made = ((index, found) for index in order if (found := item(index)) is not None)
    kept = list(islice(made, most + 1))
    threshold = priority[kept.pop()[0]] if len(kept) > most else -np.inf
    return [(found, float(max(log_weights[i], threshold - favour[i]))) for i, found in kept]
