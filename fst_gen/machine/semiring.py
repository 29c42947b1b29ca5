"""The ways in which the weights of paths are added up."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fst_gen.arrays import Array, Floats


@dataclass(frozen=True)
class Semiring:
    zero: float
    one: float
    plus: np.ufunc
    times: np.ufunc
    weight_of: Callable[[Floats], Array]  # from costs


def _probabilities(cost: Floats) -> Floats:
    """However dear an arc is, it is not quite impossible."""
    return np.exp(-np.minimum(cost, 400))


def _ones(cost: Floats) -> Array:
    """Python's integers, since counts of sentences soon pass 2**64."""
    return np.ones(len(cost), object)


LOG = Semiring(-np.inf, 0, np.logaddexp, np.add, np.negative)  # ln p, which never underflows
PROBABILITY = Semiring(0, 1, np.add, np.multiply, _probabilities)  # the same, ten times as quick
TROPICAL = Semiring(np.inf, 0, np.minimum, np.add, np.positive)
COUNTING = Semiring(0, 1, np.add, np.multiply, _ones)
