"""Fitting w(n) so that a batch of documents meets a length norm.

Documents cannot be given planned lengths, since one sentence's length decides what is left for
the next. So w is found by iterative scaling: w ← w · (wanted / expected) ^ step.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fst_gen.arrays import Floats, ln, owners
from fst_gen.labels import BOUNDARY
from fst_gen.machine.counter import LengthCounter
from fst_gen.machine.product import composed
from fst_gen.machine.sweep import arc_counts, pushed
from fst_gen.measures.lengths import distance, list_lengths, misfit, moments
from fst_gen.repertoire import Repertoire
from fst_gen.reviewers.kinds.features import Context, FeatureReviewer, Finding
from fst_gen.storable import Storable
from fst_gen.text.passage import Passage

if TYPE_CHECKING:
    from fst_gen.reviewers.kinds.length_norm import Blend, LengthNorm

log = logging.getLogger("fst_gen")

_COUNTED_UP_TO = 100  # or the norm's longest. Counting on would multiply run-on wordings' states.
_MAX_ROUNDS = 40
_PATIENCE = 4  # rounds without a gain, after which the norm is as near as it can be
_CLOSE_ENOUGH = 0.002  # in total variation
_STEP_RANGE = (0.25, 4.0)
_SLIGHT = 1e-12  # a share that is as good as none
_LAST_RESORT = 1e4  # the cost of each word beyond the norm's range: finite, so a record has a text


@dataclass(frozen=True)
class LengthFit(Storable):
    costs: Floats  # −ln w(n); the last holds for all greater lengths too
    expected: Floats  # how many sentences of each length a document then has, on average
    target: Floats  # what the user asked for, as shares


class _Counted:
    """Documents composed with the length counter once, to be weighed afresh in each round."""

    def __init__(self, drafts: Repertoire, size: int) -> None:
        # No two of these costs are the same, so all lengths are told apart; they are not kept.
        counter = LengthCounter(drafts.vocabulary.steps, np.arange(size, dtype=float))
        product = composed(drafts.lattice, counter)
        self._lattice = product.lattice.with_cost(drafts.lattice.cost[product.origin])
        self._ends = np.flatnonzero(self._lattice.ends_sentence)
        self._lengths = np.minimum(product.memory + self._lattice.step, size - 1)[self._ends]
        self.possible = np.bincount(self._lengths, minlength=size) > 0
        assert self._lattice.layers is not None  # worked out once, for all the rounds

    def expected(self, costs: Floats) -> Floats:
        cost = self._lattice.cost.copy()
        cost[self._ends] += costs[self._lengths]
        taken = arc_counts(pushed(self._lattice.with_cost(cost)))[self._ends]
        return np.bincount(self._lengths, taken, len(costs)) / len(self._lattice.starts)


def fit_lengths(norm: "LengthNorm", drafts: Repertoire, lam: float, blend: "Blend") -> LengthFit:
    """The weights under which the lengths are λ × the author's own + (1 − λ) × the norm's."""
    lengths = np.arange(max(norm.longest + 2, _COUNTED_UP_TO))
    counted, free = _Counted(drafts, len(lengths)), np.zeros(len(lengths))
    possible, own = counted.possible, counted.expected(free)
    if lam == 1:
        return LengthFit(free, own, own / own.sum())

    def wanted(expected: Floats) -> Floats:
        # A norm of moments has no shape: it asks for the nearest one to what is there.
        return norm.wanted(ln(np.maximum(expected, _SLIGHT) * possible))

    def aim(expected: Floats) -> Floats:
        """The norm, with the share of each impossible length given to the nearest possible one."""
        can = lengths[possible]
        nearest = can[np.searchsorted((can[1:] + can[:-1]) / 2, lengths)]
        return np.bincount(nearest, wanted(expected), len(lengths)).astype(float)

    if blend == "product":
        costs = np.minimum(-ln(wanted(own)), _LAST_RESORT)
        return LengthFit(costs, counted.expected(costs), wanted(own))
    if (reachable := wanted(own)[possible].sum()) < 0.9:
        log.warning(
            "%s: %.0f%% of its sentences have lengths that cannot be made here; these can: %s.",
            *(norm, 100 * (1 - reachable), list_lengths(possible)),
        )
    shortest, longest = np.flatnonzero(aim(own) + wanted(own))[[0, -1]]
    beyond = _LAST_RESORT * abs(lengths - lengths.clip(shortest, longest))
    costs, expected = _scaled(counted, aim, beyond)
    target = wanted(expected)
    if distance(expected, target) > _CLOSE_ENOUGH:
        costs, expected = _nearer(counted, target, costs, expected)
    if lam:
        blended = lam * own / own.sum() + (1 - lam) * expected / expected.sum()
        target = lam * own / own.sum() + (1 - lam) * target
        return LengthFit(*_scaled(counted, lambda _: blended, free), target)
    mean = moments(expected)[0]
    remedy = "join" if mean < moments(target)[0] else "split"
    norm.require_mean(
        mean,
        f": with everything said, the mean comes no nearer than {mean:.1f}. "
        f"Ask for that, or add wordings that {remedy} sentences.",
    )
    return LengthFit(costs, expected, target)


def _scaled(
    counted: _Counted, aim: Callable[[Floats], Floats], costs: Floats
) -> tuple[Floats, Floats]:
    """Iterative scaling, with Barzilai and Borwein's step size: the best costs, and their yield."""
    lengths, possible = np.arange(len(costs)), counted.possible
    least, idle = np.inf, 0
    step, move, last_pull = 1.0, np.zeros(len(costs)), np.zeros(len(costs))
    for _ in range(_MAX_ROUNDS):
        expected = counted.expected(costs)
        target = aim(expected)
        gap = distance(target, expected)
        idle = 0 if gap < least - 1e-4 else idle + 1
        if gap < least:
            best, least = (costs, expected), gap
        if gap < _CLOSE_ENOUGH or idle == _PATIENCE:
            break
        ratio = (target + _SLIGHT) / (expected / expected.sum() + _SLIGHT)
        # Records outside the fitted sample may have lengths between those seen.
        pull = np.interp(lengths, lengths[possible], np.log(ratio[possible]))
        if (response := (target * move) @ (last_pull - pull)) > 0:
            step = float(np.clip((target * move) @ move / response, *_STEP_RANGE))
        move, last_pull = step * pull, pull
        costs = costs - move
    return best


def _nearer(
    counted: _Counted, target: Floats, costs: Floats, expected: Floats
) -> tuple[Floats, Floats]:
    """Where the norm's shape cannot be had, favour longer or shorter sentences as far as it helps.

    Scaling compares lengths only for equality. This asks how far they are from the norm's.
    """
    mean, wanted_mean = moments(expected)[0], moments(target)[0]
    side, tried = np.sign(wanted_mean - mean), [(costs, expected)]
    for strength in 2.0 ** np.arange(-7, 7):
        if (wanted_mean - mean) * side <= 0:
            break
        tilted = costs - side * strength * (np.arange(len(costs)) - mean)
        tried.append((tilted, counted.expected(tilted)))
        mean = moments(tried[-1][1])[0]
    return min(tried, key=lambda fit: round(misfit(fit[1], target), 3))


@dataclass(frozen=True)
class LengthKeeper(FeatureReviewer):
    """Keeps the choices made for other reviewers from undoing the length norm."""

    mean: float
    variance: float | None  # None where the norm leaves it free
    adds_up = comes_first = True

    def targets(self) -> dict[str, float]:
        spread = {} if self.variance is None else {"length variance": self.variance}
        return {"mean length": self.mean, **spread}

    def count(self, items: Passage, context: Context) -> tuple[Floats, Floats]:
        item, lengths = owners(items.offsets)[items.labels == BOUNDARY], items.sentence_lengths
        features = [lengths, (lengths - self.mean) ** 2][: len(self.targets())]
        sums = [np.bincount(item, feature, len(items)) for feature in features]
        return np.stack(sums, axis=1), np.bincount(item, minlength=len(items)).astype(float)

    def findings(self, targets: Floats, achieved: Floats) -> list[Finding]:
        return []  # the length norm reports its own

    def __str__(self) -> str:
        return "the length norm"
