"""A user's own reviewer, as a Python function with targets."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from fst_gen.arrays import Floats
from fst_gen.calls import called_like
from fst_gen.errors import FstGenError, did_you_mean
from fst_gen.reviewers.kinds.features import Context, FeatureReviewer
from fst_gen.text.output import Sentence
from fst_gen.text.passage import Passage
from fst_gen.text.prose import render


@called_like('FunctionReviewer(features, {"commas": 0.5})')
class FunctionReviewer(FeatureReviewer):
    """`features(sentence)` gives numbers by name; `averages` is the wanted mean of each.

    A name that the function leaves out counts as 0. The sentence's `cost` is not known here.
    """

    most_candidates = 32

    def __init__(
        self, features: Callable[[Sentence], Mapping[str, float]], averages: Mapping[str, float]
    ) -> None:
        if not averages or not all(map(math.isfinite, averages.values())):
            raise FstGenError("A FunctionReviewer needs a finite average for one or more features.")
        self.features = features
        self.averages = dict(averages)

    def targets(self) -> dict[str, float]:
        return self.averages

    def count(self, items: Passage, context: Context) -> tuple[Floats, Floats]:
        sentences = (Sentence(s, items.tokens(i), math.nan) for i, s in enumerate(render(items)))
        found = list(map(self.features, sentences))
        if not all(isinstance(row, Mapping) for row in found):
            raise FstGenError(f"{self} must return a dict of numbers, by the names of its targets.")
        given = {name for row in found for name in row}
        for name in self.averages.keys() - given:
            if hint := did_you_mean(name, given - self.averages.keys()):
                raise FstGenError(f"{self} never gives the feature {name!r}.{hint}")
        counts = np.array([[row.get(name, 0) for name in self.averages] for row in found], float)
        if not np.isfinite(counts).all():
            raise FstGenError(f"{self} gave a feature that is not a finite number.")
        return counts, np.ones(len(items))

    def __str__(self) -> str:
        return f"the reviewer of {', '.join(self.averages)}"
