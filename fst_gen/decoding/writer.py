"""Sampling from one block: plan the lengths, draw candidates, let the feature reviewers choose."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count

import numpy as np

from fst_gen.arrays import Floats, Ints
from fst_gen.decoding import exact
from fst_gen.decoding.choose import Chooser
from fst_gen.decoding.lengths import WORTH_A_NOTICE, LengthControl, Weighed
from fst_gen.decoding.plan import block_phase, plan_lengths, plan_total, within_supply
from fst_gen.decoding.sampling import Sampler
from fst_gen.decoding.sifting import SiftingSampler
from fst_gen.decoding.stretches import Stretches
from fst_gen.errors import FstGenError, TooLargeError
from fst_gen.machine.draw import Paths
from fst_gen.measures.lengths import moments
from fst_gen.text.output import Text
from fst_gen.text.passage import Passage

log = logging.getLogger("fst_gen")

_BATCH_WORDS, _BATCH_TEXTS = 4_000_000, 100_000  # the most drawn at once, candidates included
_FITTING_WORDS = 100_000  # in the sample that feature reviewers are fitted on
_FEW_TEXTS = 16  # always fit in one batch, and are enough to tell how long a text is


class Writer:
    """Writes n texts for each start of a block, as a part of `outputs` texts in all."""

    def __init__(
        self,
        weighed: Weighed,
        control: LengthControl,
        chooser: Chooser | None = None,
        n: int = 0,
        outputs: int = 0,
    ) -> None:
        self._weighed, self._panel, self._chooser, self._n = weighed, control.panel, chooser, n
        composition, self._probs = weighed.composition, weighed.probs
        self._repertoire = composition.repertoire
        if self._panel.distinct and n > 1:
            self._probs = self._within_supply()
        if self._panel.distinct or composition.lazy:
            distinct = self._panel.distinct
            self._sampler: Sampler = SiftingSampler(composition, self._probs, distinct=distinct)
        else:
            self._sampler = control.sampler(weighed, 0 if chooser else outputs)

    def batches(self) -> Iterator[range]:
        texts = self._n * len(self._repertoire)
        size = texts if texts <= _FEW_TEXTS else self.batch_size
        return (range(first, min(first + size, texts)) for first in range(0, texts, size))

    @property
    def batch_size(self) -> int:
        return self._texts_in(_BATCH_WORDS // (self._chooser.calibration.k if self._chooser else 1))

    def write_batch(self, texts: range, seed: int, number: int) -> Text:
        """Each batch has a stream of random numbers of its own, so it needs no other."""
        rng = np.random.default_rng([seed, number + 1])
        phase = block_phase(seed, number) if len(texts) < self._n else None
        who = np.arange(texts.start, texts.stop) // self._n
        return self._write(who, plan_lengths(self._probs, len(who), rng, phase), rng)

    def write_words(self, words: int, seed: int) -> Iterator[Text]:
        """Whole batches while they fit, and then one whose lengths make up the total."""
        parts, most = [], self.batch_size
        for number in count(1):
            rng = np.random.default_rng([seed, number])
            is_last = words < 2 * most * self._mean_length
            lengths = (
                plan_total(self._probs, words, rng)
                if is_last
                else plan_lengths(self._probs, most, rng)
            )
            text = self._write(np.zeros_like(lengths), lengths, rng)
            # A few sentences, and all under the arc blend, may not have their planned length.
            so_far = np.cumsum(text.passage.sentence_lengths)
            fitting = np.count_nonzero(so_far <= max(words, lengths.sum() * is_last))
            parts.append(text[: max(fitting, 1)])
            words -= int(so_far[len(parts[-1]) - 1])
            if words <= 0 or not is_last:
                yield Text.join(parts)
                parts = []
            if words <= 0:
                return

    def _write(self, who: Ints, planned: Ints, rng: np.random.Generator) -> Text:
        sampler = self._sampler
        if self._chooser is None:
            paths, lengths = sampler.fill(who, planned, rng)
        else:
            candidates, lengths = sampler.candidates(who, planned, self._chooser.calibration.k, rng)
            stretches, passage = self._choices(candidates, who)
            paths = stretches.joined(self._chooser.choose(passage, rng))
            sampler.keep(paths, who)
        if moved := np.count_nonzero(lengths != planned):
            self._report_moved(moved / len(planned))
        return self._repertoire.text(sampler.lattice, paths, who)

    def sample_of_choices(self, k: int, rng: np.random.Generator) -> Passage:
        """Typical choices, each as k candidates in a row, for feature reviewers to be fitted on."""
        composition = self._weighed.composition
        sampler, words = Sampler(composition, self._probs), min(_FITTING_WORDS, _BATCH_WORDS // k)
        if composition.lazy:  # each candidate takes far longer
            sampler, words = SiftingSampler(composition, self._probs, distinct=False), words // 5
        who = np.resize(rng.permutation(len(composition)), self._texts_in(words))
        candidates, _ = sampler.candidates(who, plan_lengths(self._probs, len(who), rng), k, rng)
        return self._choices(candidates, who)[1]

    def _choices(self, candidates: Paths, who: Ints) -> tuple[Stretches, Passage]:
        # Mixed stretches might repeat a text or fail a check, and no cut may split a marked phrase.
        cut = self._repertoire.holds_documents and not (
            self._panel.distinct or self._weighed.composition.lazy or self._repertoire.has_marks
        )
        cut &= all(reviewer.adds_up for reviewer in self._panel.feature_reviewers)
        composition = self._weighed.composition
        stretches = Stretches.of(
            composition.walked, candidates, len(candidates) // len(who), cut=cut
        )
        return stretches, composition.passage(stretches.candidates, who[stretches.text])

    def _texts_in(self, words: int) -> int:
        return min(max(int(words / self._mean_length), _FEW_TEXTS), _BATCH_TEXTS)

    @cached_property
    def _mean_length(self) -> float:
        if len(self._probs) > 1:
            return max(moments(self._probs)[0], 1)
        rng = np.random.default_rng(0)
        who = rng.integers(len(self._repertoire), size=_FEW_TEXTS)
        paths = self._sampler.draw(who, who * 0, rng)
        return max(
            self._weighed.composition.passage(paths, who).sentence_lengths.sum() / len(who), 1
        )

    def _within_supply(self) -> Floats:
        """A plan that asks for no more distinct texts of a length than there are."""
        weighed, n, supply = self._weighed, self._n, exact.supply(self._weighed)
        for who in np.flatnonzero(supply.sum(axis=1) < n)[:1]:
            available = f"at most {supply[who].sum():.0f}"
            with suppress(TooLargeError):
                costs = np.where(weighed.probs > 0, 0, np.inf)
                available = f"only {exact.count(weighed.composition.part(np.array([who])), costs)}"
            under = ", ".join(str(r) for r in self._panel.reviewers if not r.without_replacement)
            raise FstGenError(
                f"{self._repertoire.place(who)}: -n is {n:,}, but there are {available} distinct "
                f"{self._repertoire.noun}s{f' under {under}' if under else ''}. "
                f"Lower -n, loosen the constraints, or {self._repertoire.widening}."
            )
        has_norm = self._panel.length_norm and len(weighed.probs) > 1
        return within_supply(weighed.probs, supply[0] / n) if has_norm else weighed.probs

    def _report_moved(self, moved: float) -> None:
        """Some planned lengths ran out, so a share of the sentences has others."""
        norm, lazy, left = (
            self._panel.length_norm,
            self._weighed.composition.lazy,
            self._sampler.probs,
        )
        if not norm:
            return
        under = " and ".join(map(str, lazy)) or "--distinct"
        if not (self._panel.lam or self._panel.distinct):
            mean = moments(left)[0]
            norm.require_mean(
                mean,
                f" under {under}, where the lengths that were found average {mean:.1f}. "
                "Change one of them, or lower --order.",
            )
        if moved > WORTH_A_NOTICE:
            log.warning(
                "%.0f%% of the norm's sentences have lengths that ran out under %s; "
                "the norm holds over the lengths that remain.",
                *(100 * moved, under),
            )
