"""Fitting the weights of feature reviewers by maximum entropy, with the author as the base."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints
from fst_gen.decoding.choose import Calibration, Offer, Trail, all_findings, draw_by_score
from fst_gen.progress import progress
from fst_gen.reviewers.base import FeatureReviewer
from fst_gen.text.passage import Passage

_CANDIDATE_COUNTS = (8, 16, 32, 128)  # tried in turn, until the targets are in easy reach
_ROUNDS = 3  # of generating and reweighting, where features depend on the text before
_PENALTY = 0.002  # on θ²/2 + θ⁴/4, in standard deviations; the second term bounds hopeless ones
_HOPELESS_GAP = 0.05  # standard deviations between a target and the fitted value
_RARE = 0.15  # of one occurrence
_RIDGE = 0.01  # keeps steering gentle along features that move together
_MIN_CHOICE = 2.0  # effective candidates a slot; with fewer, the text starts to repeat itself


def calibrate(
    reviewers: Sequence[FeatureReviewer],
    offer: Callable[[int], Passage],
    lam: float,
    rng: np.random.Generator,
) -> Calibration:
    """`offer(k)` gives a sample of slots from the author, each as k candidates in a row."""
    most = min(reviewer.most_candidates for reviewer in reviewers)
    for k in progress([k for k in _CANDIDATE_COUNTS if k <= most], "fitting", "stage"):
        candidates = offer(k).spelled_out()
        if k == _CANDIDATE_COUNTS[0]:
            in_turn = np.arange(len(candidates)).reshape(-1, k).T.ravel()
            reviewers = [reviewer.suited_to(candidates.take(in_turn)) for reviewer in reviewers]
        calibration, is_easy = _fit(Offer(reviewers, candidates, k), lam, rng)
        if is_easy:
            break
    return calibration


def _fit(offer: Offer, lam: float, rng: np.random.Generator) -> tuple[Calibration, bool]:
    """The fit, and whether it meets the targets with room to spare."""
    reviewers, k = offer.reviewers, offer.k
    norms = np.array([value for reviewer in reviewers for value in reviewer.targets().values()])
    counts, units = np.zeros((2, offer.slots, k, len(norms)), np.float32)
    weights, targets = np.zeros(len(norms)), norms

    def recording(slots: Ints, slot_counts: Floats, slot_units: Floats, /) -> Ints:
        counts[slots], units[slots] = slot_counts, slot_units
        return draw_by_score((slot_counts - slot_units * targets) @ weights, rng)

    for turn in range(_ROUNDS if offer.reads_context else 1):
        offer.walk(Trail(), recording)
        if turn == 0:
            even = np.full(counts.shape[:2], 1 / k, np.float32)
            targets = lam * _ratios(even, counts, units) + (1 - lam) * norms
        excess = counts - units * targets.astype(np.float32)
        if turn == 0:
            movable, scales = _scales(excess)
        excess *= (movable / scales).astype(np.float32)
        theta, probs, curvature = _newton(excess, weights * scales)
        weights = theta / scales

    # Steering at a target out of reach would spoil the others, so then all aim at what was reached.
    reached = _ratios(probs, counts, units)
    hopeless = np.abs(_expected(probs, excess)).max() > _HOPELESS_GAP
    aims = np.where(movable & ~hopeless, targets, reached)
    response = np.linalg.inv(curvature + _RIDGE * np.eye(len(norms))) / np.outer(scales, scales)
    choice = np.exp(-np.log(np.square(probs).sum(axis=1)).mean())
    is_easy = choice > _MIN_CHOICE and not any(
        replace(finding, tolerance=finding.tolerance / 2).missed
        for finding in all_findings(reviewers, targets, np.where(movable, reached, targets))
    )
    return Calibration(reviewers, k, targets, aims, weights, scales, response), is_easy


def _scales(excess: Floats) -> tuple[Bools, Floats]:
    """Which features differ among a slot's candidates, and the unit that each is fitted in.

    That is its standard deviation, but no less than a share of one occurrence: a rare feature
    would otherwise earn so much weight that any sentence which has it, however odd, is chosen.
    """
    squares = np.square(excess - excess.mean(axis=1, keepdims=True))
    variance = squares.mean(axis=(0, 1), dtype=float)
    movable = variance > 1e-10 * np.square(excess.max(axis=(0, 1)) - excess.min(axis=(0, 1)))
    occurrence = np.sqrt(np.square(squares).mean(axis=(0, 1), dtype=float) / (variance + 1e-300))
    return movable, np.where(movable, np.maximum(np.sqrt(variance), _RARE * occurrence), 1)


def _expected(probs: Floats, values: Floats) -> Floats:
    """The mean over slots of each feature, given each candidate's chance [slots, k]."""
    return np.asarray(np.einsum("sk,skf->sf", probs, values).mean(axis=0, dtype=float))


def _ratios(probs: Floats, counts: Floats, units: Floats) -> Floats:
    return _expected(probs, counts) / np.maximum(_expected(probs, units), 1e-12)


def _newton(excess: Floats, theta: Floats) -> tuple[Floats, Floats, Floats]:
    """The θ that brings the expected excess [slots, k, features] to 0, as far as the penalty lets.

    Also gives each candidate's chance under it, and the curvature there.
    """

    def objective(theta: Floats) -> tuple[float, Floats]:
        scores = excess @ theta.astype(np.float32)
        top = scores.max(axis=1, keepdims=True)
        weights = np.exp(scores - top)
        total = weights.sum(axis=1, keepdims=True)
        penalty = _PENALTY * (theta**2 / 2 + theta**4 / 4).sum()
        return float((top + np.log(total)).mean(dtype=float) + penalty), weights / total

    value, probs = objective(theta)
    for _ in range(30):
        slot_means = np.einsum("sk,skf->sf", probs, excess)
        spread = ((excess - slot_means[:, None]) * np.sqrt(probs)[..., None]).reshape(
            -1, len(theta)
        )
        curvature = spread.T @ spread / len(excess) + np.diag(_PENALTY * (1 + 3 * theta**2))
        gradient = slot_means.mean(axis=0, dtype=float) + _PENALTY * (theta + theta**3)
        move = np.linalg.solve(curvature, gradient)
        if gradient @ move < 1e-5:
            break
        while (trial := objective(theta - move))[0] > value and np.abs(move).max() > 1e-4:
            move /= 2
        theta, (value, probs) = theta - move, trial
    return theta, probs, curvature
