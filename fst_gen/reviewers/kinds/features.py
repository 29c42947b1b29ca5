"""Reviewers that are not finite-state, and the findings that every reviewer reports in."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from fst_gen.arrays import Floats, Ints
from fst_gen.repertoire.sight import BLIND
from fst_gen.reviewers.kinds.base import Reviewer
from fst_gen.text.passage import Passage


@dataclass(frozen=True)
class Context:
    """The text before each of a batch of items, as far as diversity counts it."""

    tokens: Ints  # folded ids; at least a bin's worth stand before every `end`
    end: Ints  # [items]: where in `tokens` the text before the item ends
    position: Ints  # [items]: how many tokens the whole text has before the item


NO_CONTEXT = Context(*np.zeros((3, 0), np.int64))  # for a reviewer that does not read it


@dataclass(frozen=True)
class Finding:
    """A target beside what a text achieved."""

    name: str
    target: float | None  # None for a figure that is only reported
    achieved: float | None  # None if the text is too short to tell
    tolerance: float = np.inf  # how far off counts as met
    out_of_reach: bool = False  # missed because the author's repertoire does not go that far

    @property
    def missed(self) -> bool:
        if self.target is None or self.achieved is None:
            return False
        return abs(self.achieved - self.target) > self.tolerance

    def __str__(self) -> str:
        achieved = "undefined" if self.achieved is None else _figure(self.achieved)
        reach = ", beyond this author's reach" if self.out_of_reach else ""
        target = "" if self.target is None else f" (target {_figure(self.target)}{reach})"
        return f"{self.name} {achieved}{target}"


def as_table(findings: Sequence[Finding]) -> str:
    """Target against achieved, a row for each, with the misses marked."""
    width = max(len(finding.name) for finding in findings)
    rows = [f"  {'':{width}}  {'target':>8}  {'achieved':>9}"]
    for finding in findings:
        target = "" if finding.target is None else _figure(finding.target)
        achieved = "undefined" if finding.achieved is None else _figure(finding.achieved)
        miss = "  missed" * finding.missed + ": beyond this author's reach" * finding.out_of_reach
        rows.append(f"  {finding.name:{width}}  {target:>8}  {achieved:>9}{miss}")
    return "\n".join(rows)


def _figure(value: float) -> str:
    return f"{value:.2f}" if abs(value) >= 1 else f"{value:.3f}" if value else "0"


class FeatureReviewer(Reviewer):
    """A reviewer that is not finite-state: features to count, and a target average for each."""

    reads_context: ClassVar[bool] = False
    most_candidates: ClassVar[int] = 128  # for one choice; lower it if counting is slow
    adds_up: ClassVar[bool] = False  # whether a document's counts are the sums of its sentences'
    comes_first: ClassVar[bool] = False  # if so, any target that conflicts with its own gives way
    sight = BLIND  # it reads finished texts

    @abstractmethod
    def targets(self) -> dict[str, float]:
        """For each feature, the wanted ratio of its count to the number of units."""

    @abstractmethod
    def count(self, items: Passage, context: Context) -> tuple[Floats, Floats]:
        """Each item's feature counts [items, features], and its units [items], such as words."""

    def suited_to(self, sample: Passage) -> Self:
        """This reviewer with the features worth fitting, given a sample of the author's text."""
        return self

    def findings(self, targets: Floats, achieved: Floats) -> list[Finding]:
        """What to report, given each feature's ratio."""
        return [
            Finding(name, float(target), float(value), abs(float(target)) / 20 + 1e-9)
            for name, target, value in zip(self.targets(), targets, achieved, strict=True)
        ]
