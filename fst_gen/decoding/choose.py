"""Choosing among an author's candidates on behalf of the reviewers that are not finite-state.

One of k candidates is taken with probability in proportion to exp(θ · features). A ledger holds
how far the text so far is from its targets, and steers θ against that.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fst_gen.arrays import Floats, Ints, offsets_of, ranges
from fst_gen.measures.diversity import MAX_BIN_SIZE
from fst_gen.reviewers.kinds.features import NO_CONTEXT, Context, FeatureReviewer, Finding
from fst_gen.storable import Storable
from fst_gen.text.passage import Passage
from fst_gen.text.vocabulary import Vocabulary

# Steering makes up the ledger over this many turns. Fewer would hold a short text closer to its
# targets, and leave the author less of a say in it.
_HORIZON = 4
_MAX_STEER = 4.0  # standard deviations; it bounds the harm of a debt that can never be paid
_LEARNING = 0.1  # the share of each correction that stays in θ; more would make it swing
_CHOICES_PER_LANE = 60  # a lane starts from a guess at the text before it, so it must not be short
_CANDIDATES_PER_TURN = 4_096


class Trail:
    """The end of the text so far, which the first bin of the next block continues."""

    def __init__(self) -> None:
        self.position = 0
        self._tail = [""] * MAX_BIN_SIZE

    def ids(self, vocabulary: Vocabulary) -> Ints:
        """The last tokens as folded ids; below 0 for any that this vocabulary lacks."""
        unknown = {form: -1 - place for place, form in enumerate(self._tail)}
        return np.array([vocabulary.fold_index.get(f, unknown[f]) for f in self._tail], np.int32)

    def context(self, text: Passage) -> Context:
        """The context of each item of a text that comes next."""
        before = offsets_of(text.bin_sizes())[:-1]
        tokens = np.concatenate([self.ids(text.vocabulary), text.bin_tokens()])
        return Context(tokens, before + MAX_BIN_SIZE, before + self.position)

    def advance(self, text: Passage) -> None:
        vocabulary = text.vocabulary
        labels = text.labels[vocabulary.in_bins[text.labels]]
        last = [" ".join(vocabulary.pieces[label]) for label in labels[-MAX_BIN_SIZE:].tolist()]
        self._tail = (self._tail + last)[-MAX_BIN_SIZE:]
        self.position += len(labels)


def side_by_side(counted: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """Several reviewers' counts, and the units of each count; both [items, features]."""
    counts = np.hstack([counts for counts, _ in counted], dtype=np.float32)
    units = [np.broadcast_to(units[:, None], counts.shape) for counts, units in counted]
    return counts, np.hstack(units, dtype=np.float32)


def all_findings(
    reviewers: Sequence[FeatureReviewer], targets: Floats, achieved: Floats
) -> list[Finding]:
    """All the reviewers' findings, given the ratios of all their features."""
    edges = np.cumsum([len(reviewer.targets()) for reviewer in reviewers])[:-1]
    parts = zip(reviewers, np.split(targets, edges), np.split(achieved, edges), strict=True)
    return [finding for reviewer, *ratios in parts for finding in reviewer.findings(*ratios)]


Policy = Callable[[Ints, Floats, Floats], Ints]
"""From some choices, and their candidates' counts and units [choices, k, features], the winners."""


class Ballot:
    """The choices of a text, in order, each with k candidates in a row.

    A choice depends on the text before it. But many stretches of a long text, the lanes, can
    advance side by side, each by one choice a turn.
    """

    def __init__(self, reviewers: Sequence[FeatureReviewer], candidates: Passage, k: int) -> None:
        self.reviewers, self.candidates, self.k = reviewers, candidates.spelled_out(), k
        self.choices = len(candidates) // k
        self.reads_context = any(reviewer.reads_context for reviewer in reviewers)
        self.sizes = self.candidates.bin_sizes().reshape(-1, k)
        self.lanes = min(max(self.choices // _CHOICES_PER_LANE, 1), _CANDIDATES_PER_TURN // k)
        # What does not depend on the text before is counted once, however often it is walked.
        self._counted = [
            None if reviewer.reads_context else reviewer.count(self.candidates, NO_CONTEXT)
            for reviewer in reviewers
        ]

    def walk(self, trail: Trail, widths: Sequence[int], policy: Policy) -> Ints:
        """The candidates that a policy takes. `widths` has the lanes of each turn, never rising."""
        candidates, sizes, k = self.candidates, self.sizes, self.k
        first = offsets_of(np.cumsum(np.bincount(widths)[:0:-1])[::-1])[:-1]  # of each lane
        # Each choice's longest candidate holds its place in the text until a lane writes there.
        taken: Ints = np.arange(self.choices) * k + sizes.argmax(axis=1)
        tokens = np.append(trail.ids(candidates.vocabulary), candidates.take(taken).bin_tokens())
        end = MAX_BIN_SIZE + offsets_of(sizes.max(axis=1))[first]
        for turn, width in enumerate(widths):
            choices, end = first[:width] + turn, end[:width]
            ends = end.repeat(k)
            context = Context(tokens, ends, ends - MAX_BIN_SIZE + trail.position)
            counts, units = self._count((choices[:, None] * k + np.arange(k)).ravel(), context)
            winners = policy(choices, counts.reshape(width, k, -1), units.reshape(width, k, -1))
            taken[choices] = choices * k + winners
            if self.reads_context:
                written = sizes[choices, winners]
                tokens[ranges(end, written)] = candidates.take(taken[choices]).bin_tokens()
                end = end + written
        trail.advance(candidates.take(taken))
        return taken

    def _count(self, which: Ints, context: Context) -> tuple[Floats, Floats]:
        items = self.candidates.take(which) if self.reads_context else self.candidates
        return side_by_side(
            [
                (known[0][which], known[1][which]) if known else reviewer.count(items, context)
                for reviewer, known in zip(self.reviewers, self._counted, strict=True)
            ]
        )


def draw_by_score(scores: Floats, rng: np.random.Generator) -> Ints:
    """One column of each row, with probability ∝ exp(score)."""
    return np.asarray(np.argmax(scores + rng.gumbel(size=scores.shape), axis=1))


@dataclass(frozen=True)
class Calibration(Storable):
    """Feature reviewers fitted to one author. Arrays run over all their features in order."""

    reviewers: Sequence[FeatureReviewer]
    k: int  # candidates for each choice
    targets: Floats  # the norms' values, moved towards the author's by λ
    reached: Floats  # the values under the fitted weights
    aims: Floats  # what a feature's excess is counted from: its target, if that is in reach
    weights: Floats  # θ
    whitening: Floats  # [features, features]: to uncorrelated features of unit variance
    ledgers: Floats  # [many, features]: as they stand at random points of a long text

    def excess(self, counts: Floats, units: Floats) -> Floats:
        return excess(counts, units, self.aims)

    def steered(self, ledger: Floats, lanes: int = 1) -> Floats:
        """θ, corrected by a share of the Newton step that would settle the ledger."""
        steer = (ledger @ self.whitening / (_HORIZON * lanes)).clip(-_MAX_STEER, _MAX_STEER)
        return np.asarray(self.weights - steer @ self.whitening.T, np.float32)


def excess(counts: Floats, units: Floats, aims: Floats) -> Floats:
    """How far each feature's count lies above what its aim allows for so many units."""
    return counts - units * aims.astype(np.float32)


class Chooser:
    """Chooses for one text, so that the text in hand meets the targets.

    The text opens with the ledger of a random point in a long text, and ends with one of the same
    kind. Its excess is their difference, which is 0 on average. A ledger that opened at 0 would
    bias every short text: it would soon be steered into a rare word that it can never pay off.
    """

    def __init__(self, calibration: Calibration, rng: np.random.Generator) -> None:
        self.calibration, self._trail = calibration, Trail()
        self._ledger = rng.choice(calibration.ledgers).astype(float)

    def choose(self, candidates: Passage, rng: np.random.Generator) -> Ints:
        """The index of one candidate from each run of `calibration.k`."""
        fit = self.calibration
        ballot = Ballot(fit.reviewers, candidates, fit.k)

        def steered(choices: Ints, counts: Floats, units: Floats, /) -> Ints:
            excess = fit.excess(counts, units)
            winners = draw_by_score(excess @ fit.steered(self._ledger, len(choices)), rng)
            self._ledger += excess[np.arange(len(choices)), winners].sum(axis=0)
            return winners

        # A lane's place in its bin is known only if each choice's candidates are of one size.
        is_ragged = ballot.reads_context and np.ptp(ballot.sizes, axis=1).any()
        lanes, left, widths = 1 if is_ragged else ballot.lanes, ballot.choices, []
        while left:  # towards the end the lanes dwindle to one, which settles the ledger finely
            widths.append(min(max(left // _HORIZON - _HORIZON, 1), lanes))
            left -= widths[-1]
        return ballot.walk(self._trail, widths, steered)


class LearningChooser(Chooser):
    """For weights that were only guessed: it takes one choice at a time, and corrects them."""

    def scores(self, items: Passage) -> Floats:
        """θ · features for each of some rivals, finished or not, for the next place in the text."""
        fit, tail = self.calibration, self._trail.ids(items.vocabulary)
        context = Context(tail, *np.tile([[len(tail)], [self._trail.position]], len(items)))
        counted = side_by_side([reviewer.count(items, context) for reviewer in fit.reviewers])
        return np.asarray(fit.excess(*counted) @ fit.steered(self._ledger))

    def choose(self, candidates: Passage, rng: np.random.Generator) -> Ints:
        chosen, fit = super().choose(candidates, rng), self.calibration
        weights = fit.weights + _LEARNING * (fit.steered(self._ledger) - fit.weights)
        self.calibration = replace(fit, weights=bounded(weights, fit.whitening))
        return chosen


def bounded(weights: Floats, whitening: Floats) -> Floats:
    """θ, with no more weight in any direction than half of what steering may add."""
    whitened = np.linalg.solve(whitening, weights)
    return np.asarray(whitening @ whitened.clip(-_MAX_STEER / 2, _MAX_STEER / 2))
