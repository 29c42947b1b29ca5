"""How a length norm is met: the main step in which the two kinds of author differ.

A sentence can be drawn to any length, so a text's lengths are planned, and w = Q/A. A document's
sentences depend on each other, so weights w are fitted over the batch and put on the lattice.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from fst_gen.arrays import Floats, ln
from fst_gen.decoding.arc_blend import ArcBlendSampler
from fst_gen.decoding.composition import Composition
from fst_gen.decoding.panel import Panel
from fst_gen.decoding.sampling import BalancedSampler, Sampler
from fst_gen.errors import FstGenError
from fst_gen.machine.counter import LengthCounter
from fst_gen.machine.draw import draw
from fst_gen.machine.table import Table
from fst_gen.measures.lengths import MAX_LENGTH, list_lengths, moments, padded
from fst_gen.reviewers.kinds.base import FiniteStateReviewer, LengthConstraint, length_costs
from fst_gen.reviewers.kinds.features import FeatureReviewer
from fst_gen.reviewers.kinds.length_fit import LengthFit, LengthKeeper
from fst_gen.reviewers.kinds.length_norm import own_lengths

log = logging.getLogger("fst_gen")

WORTH_A_NOTICE = 0.005  # a share of the norm's sentences
_PROBES = 64  # draws of each length, to see how many pass the constraints that squeeze
_ROOM = 0.05  # where fewer pass, only freaks do, so the length does not count as possible
_USUAL_TAIL = 0.002  # the share of the author's own sentences that may lie beyond the table


@dataclass(frozen=True)
class Weighed:
    """A composition, and what is still to be done about the lengths of its paths.

    The last entry of each array stands for all greater lengths. If it is the only one, nothing is.
    """

    composition: Composition
    costs: Floats  # −ln w(n)
    probs: Floats  # the share that each length then has
    target: Floats | None = None  # the sentence lengths that the user asked for
    reachable: Floats | None = None  # those that can be had, if the blend is exact


class LengthControl:
    """For documents under no length norm, where there is nothing to do."""

    # If so, a length constraint needs no product, and a lazy one may be checked while decoding.
    plans: ClassVar[bool] = False

    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        # The costs that stand for the constraints which are not composed: 0, or infinite.
        self.allowed = length_costs(panel.all(LengthConstraint) if self.plans else [])

    def to_compose(self, reviewers: list[FiniteStateReviewer]) -> list[FiniteStateReviewer]:
        return [r for r in reviewers if not (self.plans and isinstance(r, LengthConstraint))]

    def _keepers_of(self, lengths: Floats) -> list[FeatureReviewer]:
        norm, (mean, variance) = self.panel.length_norm, moments(lengths)
        return [LengthKeeper(mean, variance if norm and norm.fixes_spread else None)]

    def weigh(self, composition: Composition) -> Weighed:
        """The composition under the norm."""
        return Weighed(composition, np.zeros(1), np.ones(1))

    def sampler(self, weighed: Weighed, texts: int) -> Sampler:
        """What draws an output of so many texts, if nothing is to be sifted or chosen."""
        return Sampler(weighed.composition, weighed.probs)

    def with_lengths(self, weighed: Weighed) -> Weighed:
        """The same with a share for each length, so that a number of words can be planned."""
        raise FstGenError("--words needs a sentence author. Use -n for the texts per record.")

    def keepers(self) -> list[FeatureReviewer]:
        """What keeps feature reviewers' choices from undoing the norm."""
        return []

    def stored(self, specimen: Weighed) -> dict[str, Any]:
        """Work worth keeping in a model file."""
        return {}


class PlannedLengths(LengthControl):
    plans = True

    def weigh(self, composition: Composition) -> Weighed:
        norm, lam, blend = self.panel.length_norm, self.panel.lam, self.panel.blend
        log_own = self._own(composition) - self.allowed
        log_total = np.nan_to_num(np.logaddexp.reduce(log_own), neginf=0)
        log_own, costs = (
            log_own - log_total,
            np.broadcast_to(self.allowed + log_total, len(log_own)),
        )
        if norm is None:
            return Weighed(composition, costs, np.exp(log_own))
        # The whole of Q, with the lengths that cannot be made.
        missing = max(norm.longest + 1 - len(log_own), 0) + 1
        wanted = norm.wanted(np.append(log_own[:-1], [-np.inf] * missing))
        possible = wanted * padded(log_own[:-1] > -np.inf, len(wanted))
        if lam < 1:
            self._report_lost_share(composition, 1 - possible.sum())
        norm_costs = norm.costs(log_own, lam, blend)
        probs = np.exp(log_own - norm_costs)
        if blend != "exact":
            return Weighed(composition, costs + norm_costs, probs, wanted)
        target = lam * padded(np.exp(log_own), len(wanted)) + (1 - lam) * wanted
        return Weighed(composition, costs + norm_costs, probs, target, probs)

    def _own(self, composition: Composition) -> Floats:
        """ln A(n), as far as anything looks at lengths."""
        norm, table = self.panel.length_norm, composition.by_length
        if len(self.allowed) > 1:
            longest = len(self.allowed) - 2
        elif norm:
            longest = max(norm.longest, usual_longest(table) if self.panel.lam else 0)
        elif self.panel.feature_reviewers:  # they choose among candidates of one length
            longest = usual_longest(table)
        else:
            return np.zeros(1)
        log_own = composition.own_lengths(longest)
        return log_own + ln(_room(composition, (log_own - self.allowed)[:-1]))

    def _report_lost_share(self, composition: Composition, lost: float) -> None:
        if lost > 0.5 and not self.panel.constraints:
            table = composition.by_length
            can_make = list_lengths(table.by_length(usual_longest(table)) > -np.inf)
            raise FstGenError(
                f"{composition.repertoire.name} cannot make the lengths of {lost:.0%} of the "
                f"sentences that {self.panel.length_norm} wants. It can make these lengths: "
                f"{can_make}. Use a longer text, a lower --order or another norm."
            )
        if lost > WORTH_A_NOTICE:
            log.warning(
                "%.1f%% of the norm's sentences have lengths that are not possible here; "
                "the norm holds over the lengths that are.",
                100 * lost,
            )

    def sampler(self, weighed: Weighed, texts: int) -> Sampler:
        if self.panel.blend == "arc" and weighed.target is not None:
            return ArcBlendSampler(
                weighed.composition, weighed.probs, weighed.target, self.panel.lam
            )
        return Sampler(weighed.composition, weighed.probs)

    def with_lengths(self, weighed: Weighed) -> Weighed:
        if len(weighed.probs) == 1:
            table = weighed.composition.by_length
            weighed = replace(weighed, probs=np.exp(own_lengths(table, usual_longest(table))))
        if not weighed.probs[1:-1].any():
            raise FstGenError("--words cannot be met by sentences of these lengths. Use -n.")
        return weighed

    def stored(self, specimen: Weighed) -> dict[str, Any]:
        return {"composition": specimen.composition.to_stored(rewritten=bool(self.panel.rewriters))}


def usual_longest(table: Table) -> int:
    """A length that nearly all the author's sentences stay within."""
    longest = 32
    while np.exp(own_lengths(table, longest)[-1]) > _USUAL_TAIL and longest < MAX_LENGTH:
        longest = min(longest + longest // 4, MAX_LENGTH)
    return longest


def _room(composition: Composition, log_weights: Floats) -> Floats:
    """For each length that has weight, about what share passes the constraints that squeeze."""
    room = np.ones(len(log_weights) + 1)
    if any(reviewer.squeezes for reviewer in composition.lazy):
        lengths = np.flatnonzero(log_weights > -np.inf)
        who, rng = np.zeros(len(lengths) * _PROBES, np.int64), np.random.default_rng(0)
        probes = draw(
            composition.by_length, composition.walked.starts[who], lengths.repeat(_PROBES), rng
        )
        passed = composition.passes(composition.passage(probes, who), squeezing_only=True)
        if (shares := passed.reshape(-1, _PROBES).mean(axis=1)).max(initial=0) >= _ROOM:
            room[lengths] = shares * (shares >= _ROOM)
    return room


class FittedLengths(LengthControl):
    def __init__(self, panel: Panel, fit: Callable[[], LengthFit]) -> None:
        super().__init__(panel)
        self._fitting = fit

    @cached_property
    def _fit(self) -> LengthFit:
        return self._fitting()

    def weigh(self, composition: Composition) -> Weighed:
        drafts, fit = composition.repertoire, self._fit
        counted = composition.changed(
            drafts.under(LengthCounter(drafts.vocabulary.steps, fit.costs))
        )
        reachable = fit.expected if self.panel.blend == "exact" else None
        return Weighed(counted, np.zeros(1), np.ones(1), fit.target, reachable)

    def sampler(self, weighed: Weighed, texts: int) -> Sampler:
        return BalancedSampler(
            weighed.composition, self._fit.expected, texts * (self.panel.lam < 1)
        )

    def keepers(self) -> list[FeatureReviewer]:
        return self._keepers_of(self._fit.expected)

    def stored(self, specimen: Weighed) -> dict[str, Any]:
        return {"fit": self._fit}
