"""Fitting the weights of feature reviewers by maximum entropy, with the author as the base."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints
from fst_gen.decoding import choose
from fst_gen.decoding.choose import (
    Ballot,
    Calibration,
    Trail,
    all_findings,
    bounded,
    draw_by_score,
    side_by_side,
)
from fst_gen.maxent import Tilt, tilt
from fst_gen.progress import progress
from fst_gen.reviewers.kinds.features import FeatureReviewer
from fst_gen.text.passage import Passage

_CANDIDATE_COUNTS = (8, 16, 32, 128)  # tried in turn: more reach further, and take longer
_MIN_CHOICE = 2.0  # effective candidates for a choice; with fewer, the text repeats itself
_ROUNDS = 3  # of choosing and fitting, where features depend on the text before
# Weights are in standard deviations of a feature among a choice's candidates.
_PENALTY = 0.002  # trades meeting a target against a weight that overrules the author
_PULL = 3.0  # the most that one target may weigh; one that needs more is out of reach
_RARE = 0.15  # of one occurrence: the least that counts as a standard deviation
_UNSEEN_VARIANCE = 0.25  # added to each feature's, since a short text may lack a rare one
_LONG_TEXTS, _THEIR_CHOICES, _LEDGER_CELLS = 32, 600, 50_000  # for the opening ledgers


def calibrate(
    reviewers: Sequence[FeatureReviewer],
    offer: Callable[[int], Passage],
    lam: float,
    rng: np.random.Generator,
) -> Calibration:
    """`offer(k)` gives a sample of the author's choices, each as k candidates in a row."""
    most = min(reviewer.most_candidates for reviewer in reviewers)
    for k in progress([k for k in _CANDIDATE_COUNTS if k <= most], "fitting", "stage"):
        candidates = offer(k).spelled_out()
        if k == _CANDIDATE_COUNTS[0]:
            in_turn = np.arange(len(candidates)).reshape(-1, k).T.ravel()
            reviewers = [reviewer.suited_to(candidates.take(in_turn)) for reviewer in reviewers]
        calibration, sample, is_easy = _fit(Ballot(reviewers, candidates, k), lam, rng)
        if is_easy:
            break
    return replace(calibration, ledgers=_opening_ledgers(calibration, sample, rng))


def calibrate_roughly(
    reviewers: Sequence[FeatureReviewer], text: Passage, lam: float
) -> Calibration:
    """One Newton step from a short text of the author's, as a start for a `LearningChooser`.

    So short a text cannot show that a target is out of reach, and none is taken to be.
    """
    reviewers, context = [r.suited_to(text) for r in reviewers], Trail().context(text)
    counts, units = side_by_side([reviewer.count(text, context) for reviewer in reviewers])
    sample = _Sample(counts[None], units[None])
    own = sample.ratios(np.ones((1, len(text)), np.float32))
    norms = np.array([value for reviewer in reviewers for value in reviewer.targets().values()])
    targets, spread = lam * own + (1 - lam) * norms, sample.excess(own)[0].astype(float)
    variances, axes = np.linalg.eigh(spread.T @ spread / len(text))
    whitening = axes / np.sqrt(variances + _UNSEEN_VARIANCE)
    weights = bounded(-sample.excess(targets)[0].mean(axis=0) @ whitening @ whitening.T, whitening)
    parts = targets, targets, targets, weights, whitening, np.zeros((1, len(norms)))
    return Calibration(reviewers, _CANDIDATE_COUNTS[0], *parts)


@dataclass(frozen=True)
class _Sample:
    """The features of some choices' candidates. Both arrays are [choices, k, features]."""

    counts: Floats
    units: Floats

    def excess(self, aims: Floats) -> Floats:
        return choose.excess(self.counts, self.units, aims)

    def ratios(self, probs: Floats) -> Floats:
        """Each feature's value, if candidates are taken with these chances."""
        counts, units = (np.einsum("ck,ckf->cf", probs, of) for of in (self.counts, self.units))
        return np.asarray(counts.sum(0, float) / np.maximum(units.sum(0, float), 1e-12))


def _fit(ballot: Ballot, lam: float, rng: np.random.Generator) -> tuple[Calibration, _Sample, bool]:
    """The fit, its sample, and whether it meets the targets with room to spare."""
    reviewers = ballot.reviewers
    norms = np.array([value for reviewer in reviewers for value in reviewer.targets().values()])
    weights, aims = np.zeros(len(norms)), norms
    sample = _written(ballot, weights, aims, rng)
    own = sample.ratios(np.full((ballot.choices, ballot.k), 1 / ballot.k, np.float32))
    targets = lam * own + (1 - lam) * norms
    movable, scales = _scales(sample.excess(own))

    for turn in range(_ROUNDS if ballot.reads_context else 1):
        sample = _written(ballot, weights, aims, rng) if turn else sample
        fit, pull, in_reach = _solve(reviewers, sample, own, targets, movable, scales, weights)
        weights, aims = (fit.theta * in_reach + pull) / scales, np.where(in_reach, targets, own)

    variances, axes = np.linalg.eigh(fit.curvature)
    whitening = axes / np.sqrt(variances + 5 * _PENALTY) * (in_reach / scales)[:, None]
    reached = sample.ratios(fit.probs)
    choice = np.exp(-np.log(np.square(fit.probs).sum(axis=1)).mean())
    is_easy = choice > _MIN_CHOICE and not any(
        replace(finding, tolerance=finding.tolerance / 2).missed
        for finding in all_findings(reviewers, targets, np.where(movable, reached, targets))
    )
    parts = targets, reached, aims, weights, whitening, np.zeros(0)
    return Calibration(reviewers, ballot.k, *parts), sample, is_easy


def _written(ballot: Ballot, weights: Floats, aims: Floats, rng: np.random.Generator) -> _Sample:
    """Every candidate's features, after the text that these weights have chosen before it."""
    sample = _Sample(*np.zeros((2, ballot.choices, ballot.k, len(aims)), np.float32))

    def recording(choices: Ints, counts: Floats, units: Floats, /) -> Ints:
        sample.counts[choices], sample.units[choices] = counts, units
        return draw_by_score(choose.excess(counts, units, aims) @ weights, rng)

    turns, rest = divmod(ballot.choices, ballot.lanes)
    ballot.walk(Trail(), [ballot.lanes] * turns + [rest] * (rest > 0), recording)
    return sample


def _scales(excess: Floats) -> tuple[Bools, Floats]:
    """Which features differ among a choice's candidates, and the unit that each is fitted in.

    That is its standard deviation, but no less than a share of one occurrence: a rare feature
    would otherwise earn so much weight that any sentence which has it, however odd, is chosen.
    """
    squares = np.square(excess - excess.mean(axis=1, keepdims=True))
    variance = squares.mean(axis=(0, 1), dtype=float)
    movable = variance > 1e-10 * np.square(excess.max(axis=(0, 1)) - excess.min(axis=(0, 1)))
    occurrence = np.sqrt(np.square(squares).mean(axis=(0, 1), dtype=float) / (variance + 1e-300))
    return movable, np.where(movable, np.maximum(np.sqrt(variance), _RARE * occurrence), 1)


def _solve(
    reviewers: Sequence[FeatureReviewer],
    sample: _Sample,
    own: Floats,
    targets: Floats,
    movable: Bools,
    scales: Floats,
    weights: Floats,
) -> tuple[Tilt, Floats, Bools]:
    """The fit to the targets in reach, the fixed weight of each of the others, and which are which.

    While some target needs too much weight, the reviewer that needs most gives way, and the others
    are fitted without it. Last, it is given a fixed pull, which the others make up for. No pull
    removes a candidate, so whatever was in reach without it still is.
    """
    owner = np.repeat(np.arange(len(reviewers)), [len(r.targets()) for r in reviewers])
    may_yield = np.array([not reviewer.comes_first for reviewer in reviewers])[owner]
    in_reach, theta = movable.copy(), weights * scales
    while True:
        excess = sample.excess(targets) * (in_reach / scales).astype(np.float32)
        fit = tilt(excess, theta=theta * in_reach, penalty=_PENALTY)
        need = abs(fit.theta) * in_reach
        if need.max() <= _PULL or not (need := need * may_yield).any():
            break
        in_reach &= (owner != owner[need.argmax()]) | (need < min(need.max(), _PULL))
    if (pull := _PULL * np.sign(targets - own) * (movable & ~in_reach)).any():
        base = sample.excess(own) @ (pull / scales).astype(np.float32)
        # Pulls that agree add up, and together they must be no stronger than one.
        too_strong = max(np.sqrt(base.var(axis=1).mean()) / _PULL, 1)
        pull, base = pull / too_strong, base / too_strong
        fit = tilt(excess, base, fit.theta, _PENALTY)
    return fit, pull, in_reach


def _opening_ledgers(fit: Calibration, sample: _Sample, rng: np.random.Generator) -> Floats:
    """Ledgers from the later parts of some long texts, steered through the sample's choices."""
    excess, texts = sample.excess(fit.aims), np.arange(_LONG_TEXTS)
    ledgers = np.zeros((_THEIR_CHOICES + 1, _LONG_TEXTS, len(fit.aims)), np.float32)
    for turn, choices in enumerate(rng.integers(len(excess), size=ledgers[1:].shape[:2])):
        offered = excess[choices]
        winners = draw_by_score((offered @ fit.steered(ledgers[turn])[..., None])[..., 0], rng)
        ledgers[turn + 1] = ledgers[turn] + offered[texts, winners]
    settled = ledgers[_THEIR_CHOICES // 3 :]
    return settled[:: -(-settled.size // _LEDGER_CELLS)].reshape(-1, len(fit.aims)).copy()
