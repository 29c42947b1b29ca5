"""Fitting w(n) so that a batch of documents meets a length norm.

Documents cannot be given planned lengths, since one sentence's length decides what is left for
the next. So w is found by iterative scaling: w ← w · (wanted / expected) ^ step.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fst_gen.arrays import Floats
from fst_gen.decoding.documents.table import MAX_LOG_WEIGHT
from fst_gen.errors import FstGenError
from fst_gen.measures.lengths import distance, moments, padded
from fst_gen.reviewers.length import Blend, LengthNorm, MeanLength, list_lengths

log = logging.getLogger("fst_gen")

_MAX_ROUNDS = 40
_PATIENCE = 4  # rounds without a gain, after which the norm is as near as it can be
_CLOSE_ENOUGH = 0.002  # in total variation
_STEP_RANGE = (0.25, 4.0)
_MEAN_TOLERANCE = 0.05

Expectation = Callable[[Floats], Floats]
"""From ln w to how many sentences of each length a document of the batch has, on average."""


@dataclass(frozen=True)
class LengthFit:
    log_weights: Floats  # the last one holds for all greater lengths too
    wanted: Floats  # shares, by length
    expected: Floats  # sentences in a document, by length

    def up_to(self, longest: int) -> Floats:
        return self.log_weights.take(np.arange(longest + 1), mode="clip")

    def misfit(self, counts: Floats) -> float:
        """In words: how far off the mean of some lengths is, and less gravely, their shape."""
        excess = counts / counts.sum() - padded(self.expected, len(counts)) / self.expected.sum()
        carried = np.cumsum(excess)  # its sum is the gap in means; by size, the earth mover's
        return float(abs(carried.sum()) + np.abs(carried).sum() / 4)


def fit_norm(
    norm: LengthNorm, expect: Expectation, longest: int, lam: float, blend: Blend
) -> LengthFit:
    """The weights under which the lengths are λ × the author's own + (1 − λ) × the norm's."""
    natural = expect(np.zeros(longest + 1))
    own = natural / natural.sum()

    def wanted(expected: Floats) -> Floats:
        # A norm of moments has no shape: it asks for the nearest one to what is there.
        base = np.append(np.where(own > 0, np.maximum(expected, 1e-200), 0), 0)
        return np.asarray(base * norm.weights(base, 0, "exact"))[:-1]

    if lam == 1:
        return LengthFit(np.zeros(1), own, natural)
    if blend == "product":
        log_weights = np.log(np.maximum(wanted(own), np.exp(-MAX_LOG_WEIGHT)))
        return LengthFit(log_weights, wanted(own), expect(log_weights))
    if (reachable := norm.wanted(own)[own > 0].sum()) < 0.9:
        log.warning(
            "%s: %.0f%% of its sentences have lengths that cannot be made here; these can: %s.",
            *(norm, 100 * (1 - reachable), list_lengths(own)),
        )
    fit = _scaled(expect, wanted, natural) if not lam or isinstance(norm, MeanLength) else None
    if fit and not lam:
        _check_mean(norm, fit)
        return fit
    blended = lam * own + (1 - lam) * (fit.wanted if fit else wanted(own))
    return _scaled(expect, lambda _: blended, natural)


def _scaled(expect: Expectation, wanted: Callable[[Floats], Floats], own: Floats) -> LengthFit:
    """Iterative scaling from the author's own lengths, with Barzilai and Borwein's step size."""
    possible = np.flatnonzero(own)
    log_weights, expected = np.zeros(len(own)), own
    best, least, idle = LengthFit(log_weights, own, own), np.inf, 0
    step, move, last_pull = 1.0, np.zeros(len(own)), np.zeros(len(own))
    for _ in range(_MAX_ROUNDS):
        target = wanted(expected)
        gap = distance(target, expected)
        idle = 0 if gap < least - 1e-4 else idle + 1
        if gap < least:
            best, least = LengthFit(log_weights, target, expected), gap
        if gap < _CLOSE_ENOUGH or idle == _PATIENCE:
            break
        shares = np.maximum(expected / expected.sum(), 1e-200)
        ratio = np.maximum(target, 1e-200)[possible] / shares[possible]
        # Records outside the fitted sample may have lengths between those seen.
        pull = np.interp(np.arange(len(own)), possible, np.log(ratio))
        if (response := (target * move) @ (last_pull - pull)) > 0:
            step = float(np.clip((target * move) @ move / response, *_STEP_RANGE))
        move, last_pull = step * pull, pull
        log_weights = (log_weights + move).clip(-MAX_LOG_WEIGHT, MAX_LOG_WEIGHT)
        expected = expect(log_weights)
    return best


def _check_mean(norm: LengthNorm, fit: LengthFit) -> None:
    mean = moments(fit.expected)[0]
    if isinstance(norm, MeanLength) and abs(mean - norm.mean) > _MEAN_TOLERANCE * norm.mean:
        remedy = "join" if mean < norm.mean else "split"
        raise FstGenError(
            f"{norm} is out of reach: with everything said, the mean comes no nearer than "
            f"{mean:.1f}. Ask for that, or add wordings that {remedy} sentences."
        )
