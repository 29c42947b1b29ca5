"""The three ways in which the weights of paths are added up."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from fst_gen.arrays import Array, Floats


@dataclass(frozen=True)
class Semiring:
    zero: float
    one: float
    plus: np.ufunc
    times: np.ufunc
    weight_of: Callable[[Floats], Array]  # from costs
    stored_as: DTypeLike  # in a table with a row for each length


# OpenFst's log semiring, held as plain weights because numpy adds those far more quickly.
PROBABILITY = Semiring(0, 1, np.add, np.multiply, lambda cost: np.exp(-cost), np.float32)
TROPICAL = Semiring(np.inf, 0, np.minimum, np.add, lambda cost: cost, np.float64)
# Python's integers, since counts of sentences soon pass 2**64.
COUNTING = Semiring(0, 1, np.add, np.multiply, lambda cost: np.ones(len(cost), object), object)
