"""Choosing among an author's candidates on behalf of the reviewers that are not finite-state."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fst_gen.arrays import Floats, Ints, offsets_of, ranges
from fst_gen.measures.diversity import MAX_BIN_SIZE
from fst_gen.reviewers.base import NO_CONTEXT, Context, FeatureReviewer, Finding
from fst_gen.text.passage import Passage
from fst_gen.text.vocabulary import Vocabulary

_SLOTS_PER_LANE = 60
_CANDIDATES_PER_ROUND = 4_096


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


# Given some slots and their candidates' counts and units [slots, k, features], which to take.
Policy = Callable[[Ints, Floats, Floats], Ints]


class Offer:
    """An author's candidates, k in a row for each slot of a text.

    A choice depends on the text before it. Where a slot's candidates are all of one size, every
    slot's place in its bin is known beforehand, so many stretches of the text, the lanes, advance
    side by side. A lane starts from the first candidate of the slot before it.
    """

    def __init__(self, reviewers: Sequence[FeatureReviewer], candidates: Passage, k: int) -> None:
        self.reviewers, self.candidates, self.k = reviewers, candidates.spelled_out(), k
        self.slots = len(candidates) // k
        self.reads_context = any(reviewer.reads_context for reviewer in reviewers)
        # What does not depend on the text before is counted once, however often it is walked.
        self._counted = [
            None if reviewer.reads_context else reviewer.count(self.candidates, NO_CONTEXT)
            for reviewer in reviewers
        ]

    def walk(self, trail: Trail, policy: Policy) -> Ints:
        """Go through the slots, and return the candidates that the policy takes."""
        candidates, slots, k = self.candidates, self.slots, self.k
        sizes = candidates.bin_sizes().reshape(slots, k)
        lanes = min(max(slots // _SLOTS_PER_LANE, 1), _CANDIDATES_PER_ROUND // k)
        if self.reads_context and (sizes != sizes[:, :1]).any():
            lanes = 1
        depth = -(-slots // lanes)

        taken = np.arange(slots) * k
        first_choices = candidates.take(taken).bin_tokens()
        spare = np.zeros(sizes.max(axis=1).sum() - len(first_choices), np.int32)
        tokens = np.concatenate([trail.ids(candidates.vocabulary), first_choices, spare])
        end = MAX_BIN_SIZE + offsets_of(sizes[:, 0])[:-1:depth]
        for turn in range(depth):
            slot = np.arange(turn, slots, depth)
            end = end[: len(slot)]
            ends = np.repeat(end, k)
            context = Context(tokens, ends, ends - MAX_BIN_SIZE + trail.position)
            counts, units = self._count(ranges(slot * k, np.full(len(slot), k)), context)
            choice = policy(slot, counts.reshape(len(slot), k, -1), units.reshape(len(slot), k, -1))
            taken[slot] += choice
            if self.reads_context:
                tokens[ranges(end, sizes[slot, choice])] = candidates.take(taken[slot]).bin_tokens()
                end = end + sizes[slot, choice]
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
class Calibration:
    """Feature reviewers fitted to one author. Arrays run over all their features in order."""

    reviewers: Sequence[FeatureReviewer]
    k: int  # candidates for each slot
    targets: Floats  # the norms' values, moved towards the author's by λ
    aims: Floats  # the targets or, where one is out of reach, the nearest value in reach
    weights: Floats  # θ
    scales: Floats  # each feature's standard deviation among a slot's candidates
    response: Floats  # [features, features]: the change in θ that moves a slot's features by 1


class Chooser:
    """Picks for one text, steering by its running shortfall so that the text meets the targets."""

    _MAX_STEER = 4.0  # of the scores, in standard deviations of one feature

    def __init__(self, calibration: Calibration) -> None:
        self.calibration = calibration
        self.trail = Trail()
        self.excess = np.zeros(len(calibration.aims))

    def choose(self, candidates: Passage, rng: np.random.Generator) -> Ints:
        """The index of one candidate from each run of `calibration.k`."""
        fit = self.calibration
        slots_left = len(candidates) // fit.k

        def steered(slots: Ints, counts: Floats, units: Floats, /) -> Ints:
            nonlocal slots_left
            excess = counts - units * fit.aims.astype(np.float32)
            # Making it up over half of what is left leaves room for the noise still to come.
            steer = fit.response @ self.excess / max(slots_left / 2, 2 * len(slots))
            steer /= max(np.abs(steer * fit.scales).max() / self._MAX_STEER, 1)
            choice = draw_by_score(excess @ (fit.weights - steer).astype(np.float32), rng)
            self.excess += excess[np.arange(len(slots)), choice].sum(axis=0)
            slots_left -= len(slots)
            return choice

        return Offer(fit.reviewers, candidates, fit.k).walk(self.trail, steered)
