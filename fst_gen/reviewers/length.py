"""The length reviewer: an acceptor that counts a sentence's tokens and charges w(n) at its end."""

import logging
import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from fst_gen.arrays import Floats, Ints
from fst_gen.errors import FstGenError
from fst_gen.labels import BOUNDARY
from fst_gen.machine.product import Acceptor
from fst_gen.machine.sweep import Table
from fst_gen.measures.lengths import MAX_LENGTH, LengthModel, fit_lengths, moments, padded
from fst_gen.reviewers.base import Repertoire, Reviewer, sentence_fst
from fst_gen.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pynini

log = logging.getLogger("fst_gen")

Blend = Literal["exact", "arc", "product"]
BLENDS: tuple[Blend, ...] = get_args(Blend)


def check_blend(lam: float, blend: Blend) -> None:
    if not 0 <= lam <= 1:
        raise FstGenError(f"--lambda is {lam}, but it is the author's share: give 0 to 1.")
    if blend not in BLENDS:
        raise FstGenError(f"There is no blend {blend!r}. Choose from {', '.join(BLENDS)}.")
    if blend == "product" and lam:
        raise FstGenError("--blend product needs --lambda 0. Give that, or use --blend exact.")


class LengthNorm(Reviewer):
    """A wanted distribution of sentence lengths, Q(n)."""

    @property
    @abstractmethod
    def longest(self) -> int:
        """The greatest length that Q may give weight to."""

    @abstractmethod
    def wanted(self, natural: Floats) -> Floats:
        """Q over the lengths of `natural`, the author's own distribution A(n)."""

    def lost_share(self, natural: Floats) -> float:
        """The share of Q that falls on lengths which the author cannot make."""
        return float(1 - self.wanted(natural)[natural > 0].sum())

    def weights(self, natural: Floats, lam: float, blend: Blend) -> Floats:
        """w(n), given A(n). In both, the last entry stands for all greater lengths together.

        The sum of A·w is 1. Lengths that the author cannot make are left out of Q.
        """
        wanted: Floats = np.append(self.wanted(natural[:-1]), 0) * (natural > 0)
        if lam == 1:
            return np.ones(len(natural))
        if not wanted.any():
            raise FstGenError(
                f"{self} wants no length that is possible here: {list_lengths(natural[:-1])}. "
                "Use another norm, or loosen the constraints."
            )
        if blend == "product":
            return wanted / float(wanted @ natural)
        ratio = np.divide(wanted / wanted.sum(), natural, out=wanted * 0, where=natural > 0)
        return np.asarray(lam + (1 - lam) * ratio)

    def to_fst(
        self, author: Repertoire, *, lam: float = 0.0, blend: Blend = "exact"
    ) -> "pynini.Fst":
        """The acceptor whose plain composition with `author.to_fst()` is the blended model."""
        check_blend(lam, blend)
        if blend == "arc":
            raise FstGenError("--blend arc is a way of sampling, not an acceptor. Use exact.")
        weights = self.weights(own_lengths(Table(author.lattice), self.longest), lam, blend)
        return sentence_fst(LengthCounter(author.vocabulary, weights), author.vocabulary)


def own_lengths(table: Table, longest: int) -> Floats:
    """A(n) up to `longest`, followed by the share of all greater lengths."""
    natural = table.by_length(longest)
    beyond = 1 - natural.sum()
    return np.append(natural, beyond if beyond > 1e-5 else 0)  # less is float32's rounding


def list_lengths(weights: Floats) -> str:
    """The lengths that have weight, as in "3, 5 to 9"."""
    edges = np.flatnonzero(np.diff(weights > 0, prepend=False, append=False)).reshape(-1, 2)
    spans = [str(low) if high == low + 1 else f"{low} to {high - 1}" for low, high in edges]
    return ", ".join(spans[:8]) + (", ..." if spans[8:] else "") or "none in its range"


@dataclass(frozen=True)
class LengthHistogram(LengthNorm):
    """The lengths of a text, as they are or smoothed by a model."""

    counts: Sequence[float]  # by length
    model: LengthModel = "empirical"
    name: str = "the norm"

    def __post_init__(self) -> None:
        if not (all(0 <= count < 1e300 for count in self.counts) and any(self.counts)):
            raise FstGenError(f"{self.name}: counts of lengths must be 0 or more, and not all 0.")
        fit_lengths(np.array(self.counts), self.model)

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
        return fit_lengths(np.array(self.counts), self.model)

    @property
    def longest(self) -> int:
        return int(np.flatnonzero(self.probs)[-1])

    def wanted(self, natural: Floats) -> Floats:
        return padded(self.probs, len(natural))

    def summary(self) -> str:
        mean, variance = moments(self.probs)
        return f"{self.model}, mean {mean:.2f}, variance {variance:.1f}"

    def __str__(self) -> str:
        return f"--like {self.name}"


@dataclass(frozen=True)
class MeanLength(LengthNorm):
    """A mean and perhaps a standard deviation. The shape stays as near the author's as it can."""

    mean: float
    sd: float | None = None

    def __post_init__(self) -> None:
        if not 0 < self.mean <= MAX_LENGTH or not 0 <= (self.sd or 0) <= MAX_LENGTH:
            raise FstGenError(f"{self}: give numbers above 0 and up to {MAX_LENGTH:,}.")

    @property
    def longest(self) -> int:
        spread = self.mean if self.sd is None else self.sd
        return min(math.ceil(self.mean + 7 * spread) + 5, MAX_LENGTH)

    def wanted(self, natural: Floats) -> Floats:
        """A(n)·exp(θ₁n + θ₂n²), with θ fitted by Newton's method."""
        lengths = np.flatnonzero(natural)
        if not len(lengths) or not lengths[0] <= self.mean <= lengths[-1]:
            raise FstGenError(
                f"{self} is out of reach; the possible lengths are {list_lengths(natural)}. "
                "Ask for a mean among them."
            )
        scale = max(self.sd or 0, 1.0) if self.sd is not None else self.mean
        offset = (lengths - self.mean) / scale
        features = [offset] if self.sd is None else [offset, offset**2 - (self.sd / scale) ** 2]
        wanted = np.zeros(len(natural))
        wanted[lengths] = _tilted(np.log(natural[lengths]), np.stack(features, axis=1))
        mean, variance = moments(wanted)
        if abs(mean - self.mean) > 0.01 * self.mean or (
            self.sd is not None and abs(variance**0.5 - self.sd) > 0.02 * self.sd + 0.05
        ):
            raise FstGenError(
                f"{self} is out of reach; the nearest is a mean of {mean:.2f} with a standard "
                f"deviation of {variance**0.5:.2f}. Change --sd-length, or drop it."
            )
        return wanted

    def __str__(self) -> str:
        spread = "" if self.sd is None else f" --sd-length {self.sd:g}"
        return f"--mean-length {self.mean:g}{spread}"


def _tilted(log_base: Floats, features: Floats) -> Floats:
    """The distribution nearest the base under which every feature [values, features] averages 0."""

    def tilt(theta: Floats) -> tuple[float, Floats]:
        scores = log_base + features @ theta
        log_total = float(np.logaddexp.reduce(scores))
        return log_total, np.exp(scores - log_total)

    theta: Floats = np.zeros(features.shape[1])
    log_total, probs = tilt(theta)
    for _ in range(200):
        mean = probs @ features
        if np.abs(mean).max() < 1e-9:
            break
        covariance = (features - mean).T * probs @ (features - mean)
        move = np.linalg.solve(covariance + 1e-9 * np.eye(len(theta)), mean)
        while tilt(theta - move)[0] > log_total and np.abs(move).max() > 1e-12:
            move /= 2
        theta = theta - move
        log_total, probs = tilt(theta)
    return probs


@dataclass(frozen=True)
class Length(Reviewer):
    """A constraint: only texts of `shortest` to `longest` words."""

    shortest: int
    longest: int | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.shortest <= self.limit <= MAX_LENGTH:
            raise FstGenError(f"{self}: give N or MIN-MAX, rising, and at most {MAX_LENGTH:,}.")

    @classmethod
    def parse(cls, text: str) -> "Length":
        bounds = [bound.strip() for bound in text.replace("–", "-").split("-")]
        if len(bounds) > 2 or not all(bound.isdecimal() and len(bound) < 10 for bound in bounds):
            raise FstGenError(f"--length {text}: give a number like 8, or a range like 5-12.")
        return cls(*map(int, bounds))

    @property
    def limit(self) -> int:
        return self.shortest if self.longest is None else self.longest

    def allows(self, size: int) -> Floats:
        """1 for each allowed length below `size`, and 0 for the others."""
        lengths = np.arange(size)
        return ((lengths >= self.shortest) & (lengths <= self.limit)).astype(float)

    def to_fst(self, author: Repertoire) -> "pynini.Fst":
        counter = LengthCounter(author.vocabulary, self.allows(self.limit + 2))
        return sentence_fst(counter, author.vocabulary)

    def __str__(self) -> str:
        return f"--length {self.shortest}" + (f"-{self.limit}" * (self.limit != self.shortest))


class LengthCounter(Acceptor[int]):
    """Charges −ln w(n) at each boundary. The last weight holds for every greater length."""

    start = 0

    def __init__(self, vocabulary: Vocabulary, weights: Floats) -> None:
        self.steps = vocabulary.steps
        # Counting stops where the weights stop changing.
        self.weights = weights[: np.flatnonzero(np.diff(weights)).max(initial=-1) + 2]
        self.last_useful = int(np.flatnonzero(self.weights).max(initial=0))
        classes = np.where(np.arange(len(vocabulary)) == BOUNDARY, -1, vocabulary.steps)
        _, first, which = np.unique(classes, return_index=True, return_inverse=True)
        self.alike = first[which]

    def step(self, memory: int, label: int) -> tuple[int, float] | None:
        if label == BOUNDARY:
            return (0, -math.log(self.weights[memory])) if self.weights[memory] else None
        count = min(memory + int(self.steps[label]), len(self.weights) - 1)
        return (count, 0.0) if count <= self.last_useful else None
