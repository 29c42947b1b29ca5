"""Rate reviewers: how often the words and phrases of a list occur, per 1,000 words."""

from collections.abc import Sequence
from dataclasses import dataclass

from fst_gen.arrays import Floats
from fst_gen.errors import FstGenError, did_you_mean
from fst_gen.measures.lexicons import built_in, occurrences, rate_names
from fst_gen.reviewers.base import Context, FeatureReviewer
from fst_gen.reviewers.constraints import PhraseConstraint
from fst_gen.text.passage import Passage


@dataclass(frozen=True)
class Rate(FeatureReviewer):
    """A built-in list by its name, or any `entries`. A rate of 0 means never."""

    name: str
    per_thousand: float
    entries: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.entries is None and self.name not in rate_names():
            raise FstGenError(
                f"There is no word list {self.name!r}.{did_you_mean(self.name, rate_names())} "
                f"Choose from {', '.join(rate_names())}, or add one with --lexicon NAME=FILE."
            )
        if isinstance(self.entries, str) or not self.listed():
            raise FstGenError(f"{self}: give a list of one or more words or phrases.")
        if not 0 <= self.per_thousand <= 1000:
            raise FstGenError(f"{self}: a rate is per 1,000 words, so give 0 to 1000.")

    def listed(self) -> Sequence[str]:
        return built_in(self.name) if self.entries is None else self.entries

    def targets(self) -> dict[str, float]:
        return {self.name: self.per_thousand}

    def count(self, items: Passage, context: Context) -> tuple[Floats, Floats]:
        return occurrences(items, self.listed())[:, None] * 1.0, items.word_counts / 1000

    def summary(self) -> str:
        return f"{self.name} {self.per_thousand:.1f}"

    def __str__(self) -> str:
        return f"--rate {self.name}={self.per_thousand:g}"


@dataclass(frozen=True)
class Never(PhraseConstraint):
    """A rate of 0, kept as a guarantee."""

    rate: Rate
    forbids = True

    def listed(self) -> Sequence[str]:
        return self.rate.listed()

    def __str__(self) -> str:
        return str(self.rate)
