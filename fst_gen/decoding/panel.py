"""The reviewers of one composition, sorted into the kinds that decoding knows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from fst_gen.errors import FstGenError
from fst_gen.reviewers.kinds.base import FiniteStateReviewer, Reviewer, Rewriter
from fst_gen.reviewers.kinds.features import FeatureReviewer
from fst_gen.reviewers.kinds.length_norm import Blend, LengthNorm, check_blend
from fst_gen.storable import Storable

R = TypeVar("R")


@dataclass(frozen=True)
class Panel(Storable):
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

    @cached_property
    def rewriters(self) -> list[Rewriter]:
        stages: list[Rewriter] = []
        rewriters: list[Rewriter] = self.all(Rewriter)
        for rewriter in rewriters:
            stages += stages.pop().then(rewriter) if stages else [rewriter]
        return stages

    @property
    def finite_state(self) -> list[FiniteStateReviewer]:
        return self.all(FiniteStateReviewer)

    @property
    def constraints(self) -> list[FiniteStateReviewer]:
        return [reviewer for reviewer in self.finite_state if not reviewer.only_weighs]

    @property
    def feature_reviewers(self) -> list[FeatureReviewer]:
        return self.all(FeatureReviewer)

    @property
    def has_norms(self) -> bool:
        """Whether anything has to be fitted."""
        return bool(self.length_norm or self.feature_reviewers)

    @property
    def distinct(self) -> bool:
        return any(reviewer.without_replacement for reviewer in self.reviewers)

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
