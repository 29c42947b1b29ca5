"""Length norms: an acceptor counts a sentence's words, and charges −ln w(n) at its end."""

from abc import abstractmethod
from collections.abc import Hashable
from typing import TYPE_CHECKING, ClassVar, Literal, get_args

import numpy as np

from fst_gen.arrays import Floats, ln
from fst_gen.errors import FstGenError
from fst_gen.machine.counter import LengthCounter
from fst_gen.machine.table import Table
from fst_gen.measures.lengths import list_lengths
from fst_gen.repertoire.sight import LENGTHS
from fst_gen.reviewers.kinds.base import AnyAuthor, Reviewer, anything
from fst_gen.reviewers.kinds.length_fit import fit_lengths

if TYPE_CHECKING:
    import pynini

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
    """A wanted distribution of sentence lengths, Q(n). The author's own is A(n)."""

    has_shape: ClassVar[bool] = False  # whether Q is the same for every author
    sight = LENGTHS

    @property
    def subject(self) -> Hashable:
        return "length"

    @property
    @abstractmethod
    def longest(self) -> int:
        """The greatest length that Q may give weight to."""

    @property
    def fixes_spread(self) -> bool:
        return True

    @abstractmethod
    def wanted(self, log_own: Floats) -> Floats:
        """Q, given ln A(n), over the same lengths."""

    def require_mean(self, mean: float, explanation: str) -> None:
        """A chance to refuse a text whose mean length can come no nearer than this."""

    def costs(self, log_own: Floats, lam: float, blend: Blend) -> Floats:
        """−ln w(n) for single sentences. Here the last length stands for all greater ones too.

        The sum of A·w is 1. Lengths that the author cannot make are left out of Q.
        """
        if lam == 1:
            return np.zeros(len(log_own))
        possible = log_own > -np.inf
        wanted = np.append(self.wanted(log_own[:-1]), 0) * possible
        if not wanted.any():
            raise FstGenError(
                f"{self} wants no length that is possible here: {list_lengths(possible[:-1])}. "
                "Use another norm, or loosen the constraints."
            )
        if blend == "product":
            return np.asarray(np.logaddexp.reduce(ln(wanted) + log_own) - ln(wanted))
        log_ratio = ln(wanted / wanted.sum()) - np.where(possible, log_own, 0)
        return np.asarray(-np.logaddexp(ln(lam), ln(1 - lam) + log_ratio))

    def to_fst(
        self, author: AnyAuthor, *, lam: float = 0.0, blend: Blend = "exact", arc_type: str = "log"
    ) -> "pynini.Fst":
        """The acceptor whose plain composition with `author.to_fst()` is the blended model."""
        check_blend(lam, blend)
        if blend == "arc":
            raise FstGenError("--blend arc is a way of sampling, not an acceptor. Use exact.")
        if (offer := author.whole()).holds_documents:
            costs = fit_lengths(self, offer, lam, blend).costs
        else:
            costs = self.costs(own_lengths(Table(offer.lattice), self.longest), lam, blend)
        texts = anything(offer)
        return texts.under(LengthCounter(texts.vocabulary.steps, costs)).to_fst(arc_type)


def own_lengths(table: Table, longest: int) -> Floats:
    """ln A(n) up to `longest`, followed by that of all greater lengths together."""
    log_own = table.by_length(longest)
    beyond = 1 - np.exp(log_own).sum()
    return np.append(log_own, ln(beyond if beyond > 1e-5 else 0))  # less is float32's rounding
