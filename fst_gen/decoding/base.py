"""What composition takes, and what it gives: the two sides of every decoder."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from fst_gen.arrays import Floats
from fst_gen.errors import FstGenError
from fst_gen.reviewers.base import FeatureReviewer, Reviewer
from fst_gen.reviewers.constraints import Distinct
from fst_gen.reviewers.length import Blend, Length, LengthNorm, check_blend
from fst_gen.text.output import Text

if TYPE_CHECKING:
    import pynini

    from fst_gen.decoding.choose import Calibration

R = TypeVar("R")


@dataclass(frozen=True)
class Panel:
    """The reviewers of one composition, and the author's share λ against their norms."""

    reviewers: tuple[Reviewer, ...] = ()
    lam: float = 0.0
    blend: Blend = "exact"

    def __post_init__(self) -> None:
        check_blend(self.lam, self.blend)
        norms: list[LengthNorm] = self.all(LengthNorm)
        if len(norms) > 1:
            raise FstGenError(f"{norms[0]} and {norms[1]} are both length norms. Keep one.")

    def all(self, kind: type[R] | Any) -> list[R]:
        return [reviewer for reviewer in self.reviewers if isinstance(reviewer, kind)]

    @property
    def length_norm(self) -> LengthNorm | None:
        norms: list[LengthNorm] = self.all(LengthNorm)
        return norms[0] if norms else None

    @property
    def length(self) -> Length | None:
        """The lengths that every `Length` allows."""
        ranges: list[Length] = self.all(Length)
        if not ranges:
            return None
        shortest, longest = max(r.shortest for r in ranges), min(r.limit for r in ranges)
        if shortest > longest:
            raise FstGenError(f"{' and '.join(map(str, ranges))} share no length. Keep one.")
        return Length(shortest, longest)

    @property
    def feature_reviewers(self) -> list[FeatureReviewer]:
        return self.all(FeatureReviewer)

    @property
    def distinct(self) -> bool:
        return bool(self.all(Distinct))

    def require_finite_state(self, doing: str) -> None:
        """Refuse work that needs the composition to be a weighted acceptor."""
        if self.feature_reviewers:
            raise FstGenError(
                f"{self.feature_reviewers[0]} is not finite-state, so {doing} cannot include it. "
                "Sample, or write a model file, instead."
            )
        if self.blend == "arc" and self.length_norm:
            raise FstGenError(
                f"--blend arc is a way of sampling, so {doing} cannot use it. Use --blend exact."
            )


class Decoder(ABC):
    """An author composed with a panel. Made as `Decoder(author, panel, stored)`."""

    @abstractmethod
    def sample(self, n: int, seed: int) -> Iterator[Text]:
        """n sentences, or n texts for each record, in blocks so that memory stays flat."""

    def sample_words(self, words: int, seed: int) -> Iterator[Text]:
        """Sentences whose lengths add up to `words`."""
        raise FstGenError("--words needs a sentence author. Use -n for the texts per record.")

    def shards(self, n: int) -> int:
        """Into how many parts `sample(n, seed)` falls that can be drawn apart."""
        return 1

    def sample_shard(self, n: int, seed: int, shard: int) -> Iterator[Text]:
        """One of those parts. All of them, in order, are exactly `sample(n, seed)`."""
        return self.sample(n, seed)

    @abstractmethod
    def best(self, n: int) -> Iterator[Text]:
        """The n most probable distinct texts, best first."""

    @abstractmethod
    def count(self) -> int | float:
        """The number of distinct texts that the constraints allow; `math.inf` if endless."""

    @abstractmethod
    def to_fst(self) -> "pynini.Fst":
        """The composition, built eagerly: a log-semiring acceptor with total weight 1."""

    @property
    @abstractmethod
    def target_lengths(self) -> Floats | None:
        """The distribution of sentence lengths that sampling aims at, if there is a norm."""

    @property
    @abstractmethod
    def calibration(self) -> "Calibration | None":
        """The fitted feature reviewers, if there are any."""

    def stored(self) -> Mapping[str, Any]:
        """Work worth keeping in a model file: JSON values, arrays and storable dataclasses."""
        return {}
