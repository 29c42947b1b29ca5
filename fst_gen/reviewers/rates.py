"""Rate reviewers: how often the words and phrases of a list occur, per 1,000 words."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fst_gen.arrays import Floats
from fst_gen.calls import called_like
from fst_gen.errors import FstGenError, did_you_mean
from fst_gen.measures.lexicons import built_in, rate_names, rate_per_thousand
from fst_gen.measures.matching import occurrences
from fst_gen.options import Settings, named_values
from fst_gen.repertoire.hints import Hints
from fst_gen.reviewers.constraints import PhraseConstraint
from fst_gen.reviewers.kinds.base import Reviewer
from fst_gen.reviewers.kinds.features import Context, FeatureReviewer
from fst_gen.reviewers.norms_file import Measurement
from fst_gen.text.passage import Passage
from fst_gen.text.word_lists import read_lexicons
from fst_gen.validation import checked

_MIN_WORDS = 200


@called_like('Rate("hedges", 5)')
@dataclass(frozen=True)
class Rate(FeatureReviewer):
    """A built-in list by its name, or any `entries`. A rate of 0 means never."""

    name: str
    per_thousand: float
    entries: Sequence[str] | None = None
    adds_up = True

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

    @classmethod
    def from_option(cls, value: Sequence[str], settings: Settings) -> Iterator[Reviewer]:
        lexicons = read_lexicons(settings)
        for name, rate in named_values("--rate", value).items():
            try:
                per_thousand = float(rate)
            except ValueError:
                raise FstGenError(f"--rate {name}={rate}: give a number, as in hedges=5.") from None
            yield cls(name, per_thousand, lexicons.get(name))

    @property
    def subject(self) -> Hashable:
        return "rate", self.name

    def at_share(self, lam: float) -> Reviewer:
        """A rate of 0 is a ban, unless λ gives the author a share in it."""
        return self if self.per_thousand or lam else Never(self)

    def listed(self) -> Sequence[str]:
        return built_in(self.name) if self.entries is None else self.entries

    def hints(self) -> Hints:
        return Hints(counted=tuple(self.listed()))

    def targets(self) -> dict[str, float]:
        return {self.name: self.per_thousand}

    def count(self, items: Passage, context: Context) -> tuple[Floats, Floats]:
        return occurrences(items, self.listed())[:, None] * 1.0, items.word_counts / 1000

    def summary(self) -> str:
        return f"{self.name} {self.per_thousand:.1f}"

    def figures(self) -> dict[str, Any]:
        return {"rates": {self.name: self.per_thousand}}

    def to_json(self) -> dict[str, dict[str, Any]]:
        return self.figures() | ({"lexicons": {self.name: self.entries}} if self.entries else {})

    def __str__(self) -> str:
        return f"--rate {self.name}={self.per_thousand:g}"


@dataclass(frozen=True)
class Never(PhraseConstraint):
    """A rate of 0, kept as a guarantee."""

    rate: Rate
    forbids = True

    def listed(self) -> Sequence[str]:
        return self.rate.listed()

    @property
    def subject(self) -> Hashable:
        return self.rate.subject

    def at_share(self, lam: float) -> Reviewer:
        return self.rate.at_share(lam)

    def reported_as(self) -> Reviewer:
        return self.rate

    def __str__(self) -> str:
        return str(self.rate)


def measure(text: Passage, name: str, how: Measurement) -> list[Reviewer]:
    if (words := text.word_counts.sum()) < _MIN_WORDS:
        raise FstGenError(
            f"{name}: too short to fit rates. It has {words} words; "
            f"use {_MIN_WORDS} or more, or state each --rate."
        )
    lists = {**{listed: built_in(listed) for listed in rate_names()}, **how.lexicons}
    return [
        Rate(listed, round(rate_per_thousand(text, entries) or 0, 4), how.lexicons.get(listed))
        for listed, entries in lists.items()
    ]


def read(tables: dict[str, Any], name: str) -> list[Reviewer]:
    rates, lexicons = (checked(k, tables.pop(k, {}), dict[str, Any]) for k in ("rates", "lexicons"))
    lexicons = {listed: checked(listed, words, list[str]) for listed, words in lexicons.items()}
    return [
        Rate(listed, checked(listed, rate, float), lexicons.get(listed))
        for listed, rate in rates.items()
    ]
