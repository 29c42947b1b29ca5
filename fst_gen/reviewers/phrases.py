"""The phrase reviewer: the distribution of the lengths of noun phrases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fst_gen.arrays import Floats
from fst_gen.calls import called_like
from fst_gen.errors import FstGenError
from fst_gen.measures.lengths import distance, moments
from fst_gen.measures.phrases import LONGEST_PHRASE, phrase_histogram, phrase_lengths
from fst_gen.measures.stats import phrase_figures
from fst_gen.reviewers.kinds.base import Reviewer
from fst_gen.reviewers.kinds.features import Context, FeatureReviewer, Finding
from fst_gen.reviewers.norms_file import Measurement, dense, sparse
from fst_gen.text.passage import Passage

_MIN_PHRASES = 20


@called_like("PhraseLengths([5, 3, 1])")
@dataclass(frozen=True)
class PhraseLengths(FeatureReviewer):
    """`counts` are of phrases of 1, 2, ... words; the sixth takes in all longer ones."""

    counts: Sequence[float]
    adds_up = True
    most_candidates = 32  # the chunker is slow

    def __post_init__(self) -> None:
        counts = self.counts
        if len(counts) > LONGEST_PHRASE or not (
            all(0 <= n < 1e300 for n in counts) and any(counts)
        ):
            raise FstGenError(
                f"Phrase lengths need up to {LONGEST_PHRASE} counts, 0 or more and not all 0."
            )

    def targets(self) -> dict[str, float]:
        counts = [*self.counts, *[0] * LONGEST_PHRASE][:LONGEST_PHRASE]
        return {f"phrases of {size}": n / sum(counts) for size, n in enumerate(counts, 1)}

    def count(self, items: Passage, context: Context) -> tuple[Floats, Floats]:
        counts = phrase_lengths(items) * 1.0
        return counts, counts.sum(axis=1)

    def findings(self, targets: Floats, achieved: Floats) -> list[Finding]:
        apart = distance(targets, achieved) if achieved.any() else None
        return [Finding("phrase-length distance", 0, apart, 0.03)]

    def summary(self) -> str:
        return f"mean {moments(np.array([0, *self.counts]))[0]:.2f} words"

    def figures(self) -> dict[str, Any]:
        return phrase_figures(self.counts)

    def to_json(self) -> dict[str, dict[str, Any]]:
        return {"phrases": sparse([0, *self.counts])}

    def __str__(self) -> str:
        return "--match phrases"


def measure(text: Passage, name: str, how: Measurement) -> list[Reviewer]:
    counts = phrase_histogram(text)
    if sum(counts) < _MIN_PHRASES:
        raise FstGenError(
            f"{name}: too short to fit phrase lengths. It has {sum(counts)} noun phrases; "
            f"use a text with {_MIN_PHRASES} or more."
        )
    return [PhraseLengths(counts)]


def read(tables: dict[str, Any], name: str) -> list[Reviewer]:
    if "phrases" not in tables:
        return []
    return [PhraseLengths(dense(tables.pop("phrases"), LONGEST_PHRASE)[1:])]
