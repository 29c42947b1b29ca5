"""Target against achieved, counted block by block as a text is written."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fst_gen.arrays import Floats
from fst_gen.decoding.choose import Calibration, Trail, all_findings, side_by_side
from fst_gen.measures.diversity import yule_k
from fst_gen.measures.lengths import distance, moments, padded, rounded_to_counts
from fst_gen.reviewers.kinds.features import FeatureReviewer, Finding, as_table
from fst_gen.text.passage import Passage

_DISTANCE = "length distance"
_MEAN_TOLERANCE = 0.02


class Tally:
    """Sums over the blocks of one text. Its memory does not grow with the text."""

    def __init__(
        self,
        target_lengths: Floats | None,
        reachable_lengths: Floats | None,
        calibration: Calibration | None,
        guaranteed: Sequence[FeatureReviewer] = (),
    ) -> None:
        """`guaranteed` are reviewers whose targets are kept by a constraint, not by choosing."""
        self.target_lengths, self._reachable_lengths = target_lengths, reachable_lengths
        self._reviewers = [*(calibration.reviewers if calibration else ()), *guaranteed]
        kept = [target for reviewer in guaranteed for target in reviewer.targets().values()]
        self._targets = np.array([*(calibration.targets if calibration else ()), *kept])
        self._reachable = np.array([*(calibration.reached if calibration else ()), *kept])
        self.lengths: Floats = np.zeros(1)
        self.unit = "words"
        self._trail = Trail()
        self._words: Counter[str] = Counter()
        self._sums = np.zeros((2, len(self._targets)))

    def add(self, block: Passage) -> None:
        self.unit = block.vocabulary.unit
        lengths = np.bincount(block.sentence_lengths, minlength=len(self.lengths))
        self.lengths = padded(self.lengths, len(lengths)) + lengths
        if self._reviewers:
            block = block.spelled_out()
            context = self._trail.context(block)
            counted = [reviewer.count(block, context) for reviewer in self._reviewers]
            self._sums += np.sum(side_by_side(counted), axis=1, dtype=float)
            self._trail.advance(block)
            counts = np.bincount(block.bin_tokens()).tolist()
            self._words.update(dict(zip(block.vocabulary.fold_index, counts, strict=False)))

    def absorb(self, other: "Tally") -> None:
        """Add the tally of another shard of the same text."""
        size = max(len(self.lengths), len(other.lengths))
        self.lengths = padded(self.lengths, size) + padded(other.lengths, size)
        self._sums += other._sums
        self._words += other._words

    @property
    def sentences(self) -> int:
        return int(self.lengths.sum())

    def findings(self) -> list[Finding]:
        """Each target beside its achieved value, then figures that are only reported."""
        if not self.sentences:
            return []
        found = self._length_findings()
        if self._reviewers:
            counts, units = self._sums
            achieved = counts / np.maximum(units, 1e-12)
            at_best = all_findings(self._reviewers, self._targets, self._reachable)
            found += map(_judged, all_findings(self._reviewers, self._targets, achieved), at_best)
            found.append(Finding("Yule's K", None, yule_k(np.array(list(self._words.values())))))
        return found

    def _length_findings(self) -> list[Finding]:
        mean, target = moments(self.lengths)[0], self.target_lengths
        if target is None:
            return [Finding("mean length", None, mean)]
        wanted = moments(target)[0]
        found = Finding("mean length", wanted, mean, _MEAN_TOLERANCE * wanted)
        if self._reachable_lengths is not None:
            found = _judged(found, replace(found, achieved=moments(self._reachable_lengths)[0]))
        nearest = distance(rounded_to_counts(target, self.sentences), target)
        return [found, Finding(_DISTANCE, nearest, distance(self.lengths, target))]

    def __str__(self) -> str:
        # Too few sentences to fill a histogram are far from any, so the distance says nothing.
        shown = [f for f in self.findings() if f.name != _DISTANCE or (f.target or 0) < 0.1]
        words = int(self.lengths @ np.arange(len(self.lengths)))
        size = f"{self.sentences:,} sentence{'s' * (self.sentences != 1)}, {words:,} {self.unit}"
        if sum(f.target is not None and f.name != _DISTANCE for f in shown) > 1:
            return f"{size}:\n{as_table(shown)}"
        return f"{size}: {'; '.join(map(str, shown))}."


def _judged(finding: Finding, at_best: Finding) -> Finding:
    return replace(finding, out_of_reach=at_best.missed and finding.missed)
