"""The reviewers of length: a text's own histogram, a stated mean, and a constraint."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints
from fst_gen.calls import called_like
from fst_gen.errors import FstGenError
from fst_gen.machine.counter import LengthCounter
from fst_gen.machine.semiring import TROPICAL
from fst_gen.machine.sweep import least
from fst_gen.machine.table import Table
from fst_gen.measures.lengths import (
    MAX_LENGTH,
    LengthModel,
    length_figures,
    list_lengths,
    moments,
    padded,
    smoothed,
    with_moments,
)
from fst_gen.options import Settings
from fst_gen.repertoire import Repertoire
from fst_gen.reviewers.kinds.base import LengthConstraint, Reviewer, length_costs
from fst_gen.reviewers.kinds.length_norm import LengthNorm
from fst_gen.reviewers.norms_file import Measurement, dense, sparse
from fst_gen.text.passage import Passage
from fst_gen.validation import checked, checked_table

log = logging.getLogger("fst_gen")

_MEAN_TOLERANCE = 0.05


@dataclass(frozen=True)
class LengthHistogram(LengthNorm):
    """The lengths of a text, as they are or smoothed by a model."""

    counts: Sequence[float]  # by length
    model: LengthModel = "empirical"
    name: str = "the norm"
    names_of_files = ("name",)
    has_shape = True

    def __post_init__(self) -> None:
        if not (all(0 <= count < 1e300 for count in self.counts) and any(self.counts)):
            raise FstGenError(f"{self.name}: counts of lengths must be 0 or more, and not all 0.")
        smoothed(np.array(self.counts), self.model)

    @classmethod
    def of(cls, lengths: Ints, model: LengthModel, name: str) -> "LengthHistogram":
        """The norm of a text, less any freak sentence that would set the size of the table."""
        limit = min(max(300, 8 * int(np.sort(lengths)[(len(lengths) - 1) * 9 // 10])), MAX_LENGTH)
        usual = lengths[lengths <= limit]
        if not len(usual):
            raise FstGenError(
                f"{name}: every sentence is over the limit of {MAX_LENGTH:,} words for a norm. "
                "If it has one sentence a line, use --tokenizer lines."
            )
        if freaks := len(lengths) - len(usual):
            log.warning("%s: the norm leaves out %d over %d words long.", name, freaks, limit)
        return cls(np.bincount(usual).tolist(), model, name)

    @property
    def probs(self) -> Floats:
        return smoothed(np.array(self.counts), self.model)

    @property
    def longest(self) -> int:
        return int(np.flatnonzero(self.probs)[-1])

    def wanted(self, log_own: Floats) -> Floats:
        return padded(self.probs, len(log_own))

    def summary(self) -> str:
        mean, variance = moments(self.probs)
        return f"{self.model}, mean {mean:.2f}, variance {variance:.1f}"

    def figures(self) -> dict[str, Any]:
        return length_figures(self.probs)

    def to_json(self) -> dict[str, dict[str, Any]]:
        return {"length": {"model": self.model, "counts": sparse(self.counts)}}

    def __str__(self) -> str:
        return f"--like {self.name}"


@called_like("MeanLength(12), or MeanLength(12, sd=4)")
@dataclass(frozen=True)
class MeanLength(LengthNorm):
    """A mean and perhaps a standard deviation. The shape stays as near the author's as it can."""

    mean: float
    sd: float | None = None

    def __post_init__(self) -> None:
        if not 0 < self.mean <= MAX_LENGTH or not 0 <= (self.sd or 0) <= MAX_LENGTH:
            raise FstGenError(f"{self}: give numbers above 0 and up to {MAX_LENGTH:,}.")

    @classmethod
    def from_option(cls, value: float, settings: Settings) -> Iterable[Reviewer]:
        return [cls(value, settings.sd_length)]

    @property
    def longest(self) -> int:
        spread = self.mean if self.sd is None else self.sd
        return min(math.ceil(self.mean + 7 * spread) + 5, MAX_LENGTH)

    @property
    def fixes_spread(self) -> bool:
        return self.sd is not None

    def wanted(self, log_own: Floats) -> Floats:
        """A(n)·exp(θ₁n + θ₂n²)."""
        lengths = np.flatnonzero(possible := log_own > -np.inf)
        if not len(lengths) or not lengths[0] <= self.mean <= lengths[-1]:
            raise FstGenError(
                f"{self} is out of reach; the possible lengths are {list_lengths(possible)}. "
                "Ask for a mean among them."
            )
        wanted = with_moments(log_own, self.mean, self.sd)
        mean, variance = moments(wanted)
        if abs(mean - self.mean) > 0.01 * self.mean or (
            self.sd is not None and abs(variance**0.5 - self.sd) > 0.02 * self.sd + 0.05
        ):
            raise FstGenError(
                f"{self} is out of reach; the nearest is a mean of {mean:.2f} with a standard "
                f"deviation of {variance**0.5:.2f}. Change --sd-length, or drop it."
            )
        return wanted

    def require_mean(self, mean: float, explanation: str) -> None:
        if abs(mean - self.mean) > _MEAN_TOLERANCE * self.mean:
            raise FstGenError(f"{self} is out of reach{explanation}")

    def figures(self) -> dict[str, Any]:
        variance = None if self.sd is None else self.sd**2
        return {"mean_length": self.mean, "length_variance": variance}

    def to_json(self) -> dict[str, dict[str, Any]]:
        return {"length": {"mean": self.mean, "sd": self.sd}}

    def __str__(self) -> str:
        spread = "" if self.sd is None else f" --sd-length {self.sd:g}"
        return f"--mean-length {self.mean:g}{spread}"


def measure(text: Passage, name: str, how: Measurement) -> list[Reviewer]:
    return [LengthHistogram.of(text.sentence_lengths, how.length_model, name)]


def read(tables: dict[str, Any], name: str) -> list[Reviewer]:
    if "length" not in tables:
        return []
    if "mean" in (table := checked("it", tables.pop("length"), dict[str, Any])):
        return [MeanLength(**checked_table(table, {"mean": float, "sd": float | None}))]
    table = checked_table(table, {"model": str, "counts": dict[str, Any]}, required=["counts"])
    counts = np.trim_zeros(dense(table["counts"], MAX_LENGTH), "b")
    return [LengthHistogram(counts, table.get("model", "empirical"), name)]


@called_like("Length(8), or Length(5, 12)")
@dataclass(frozen=True)
class Length(LengthConstraint):
    """Only texts of `shortest` to `longest` words."""

    shortest: int
    longest: int | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.shortest <= self.limit <= MAX_LENGTH:
            raise FstGenError(f"{self}: give N or MIN-MAX, rising, and at most {MAX_LENGTH:,}.")

    @classmethod
    def from_option(cls, value: str | int, settings: Settings) -> Iterable[Reviewer]:
        bounds = [bound.strip() for bound in str(value).replace("–", "-").split("-")]
        if len(bounds) > 2 or not all(bound.isdecimal() and len(bound) < 10 for bound in bounds):
            raise FstGenError(f"--length {value}: give a number like 8, or a range like 5-12.")
        return [cls(*map(int, bounds))]

    @property
    def limit(self) -> int:
        return self.shortest if self.longest is None else self.longest

    def allowed(self) -> Bools:
        return np.arange(self.limit + 1) >= self.shortest

    def acceptor(self, author: Repertoire) -> LengthCounter:
        return LengthCounter(author.vocabulary.steps, length_costs([self]), by_sentence=False)

    def explain(self, repertoire: Repertoire) -> str:
        lattice, unit = repertoire.lattice, repertoire.vocabulary.unit
        if (shortest := int(least(lattice, lattice.step)[lattice.starts[0]])) > self.limit:
            return f"the shortest has {shortest} {unit}. Raise --length."
        possible = Table(lattice, TROPICAL).by_length(self.limit + 20) < np.inf
        is_all = lattice.layers is not None and -least(lattice, -lattice.step).min() < len(possible)
        more = "" if is_all else " and greater ones"
        return f"possible lengths are {list_lengths(possible)}{more}. Change --length."

    def __str__(self) -> str:
        return f"--length {self.shortest}" + (f"-{self.limit}" * (self.limit != self.shortest))
