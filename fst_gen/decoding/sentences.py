"""The decoder for sentence authors: plan the lengths, then draw each sentence given its length."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from fst_gen.arrays import Floats, Ints
from fst_gen.authors.base import SentenceAuthor
from fst_gen.decoding import exact
from fst_gen.decoding.arc_blend import walk_arc_blend
from fst_gen.decoding.base import Decoder, Panel
from fst_gen.decoding.calibrate import calibrate
from fst_gen.decoding.choose import Calibration, Chooser
from fst_gen.decoding.composition import Composition
from fst_gen.decoding.length_weights import length_weights, report_unreached, usual_lengths
from fst_gen.decoding.plan import block_phase, plan_lengths, within_total
from fst_gen.decoding.slots import SiftedSlots, Slots
from fst_gen.errors import FstGenError, TooLargeError
from fst_gen.measures.lengths import moments
from fst_gen.reviewers.base import FiniteStateReviewer
from fst_gen.text.output import Text
from fst_gen.text.passage import Passage

if TYPE_CHECKING:
    import pynini


_BLOCK_WORDS = 3_600_000  # drawn at once, candidates included
_MAX_BLOCK = 100_000
_FEW_DISTINCT = 1_000  # up to here, running out of sentences is quicker than counting them
_FITTING_WORDS = 100_000  # in the slots that feature reviewers are fitted on


class SentenceDecoder(Decoder):
    def __init__(self, author: SentenceAuthor, panel: Panel, stored: Mapping[str, Any]) -> None:
        self.author, self.panel = author, panel
        self.constraints: list[FiniteStateReviewer] = panel.all(FiniteStateReviewer)
        if panel.blend == "arc" and panel.length_norm and len(panel.reviewers) > 1:
            raise FstGenError("--blend arc works with a length norm alone. Use --blend exact.")
        self._calibration: Calibration | None = stored.get("calibration")
        if stored:
            wide = [self.constraints[index] for index in stored["wide"]]
            self.composition = Composition(author, stored["lattice"], stored["walked"], wide)
            self.composition.by_length.restore(stored["rows"], stored["log_scale"])
        else:
            self.composition = Composition.of(author, self.constraints)

    def stored(self) -> Mapping[str, Any]:
        composition, calibration = self.composition, self.calibration
        table = composition.by_length
        table.extend(len(self._probs) - 2)
        return {
            "lattice": composition.lattice,
            "walked": composition.walked,
            "wide": [self.constraints.index(reviewer) for reviewer in composition.wide],
            "rows": table.rows,
            "log_scale": table.log_scale,
            "calibration": calibration,
        }

    @cached_property
    def _lengths(self) -> tuple[Floats, Floats]:
        """A(n) and w(n); the last entry of each stands for all greater lengths."""
        return length_weights(self.composition, self.panel)

    @cached_property
    def _probs(self) -> Floats:
        natural, weights = self._lengths
        return natural * weights

    @property
    def target_lengths(self) -> Floats | None:
        if not (norm := self.panel.length_norm):
            return None
        if self.panel.blend == "exact":
            return self._probs[:-1]
        return norm.wanted(self._lengths[0][:-1])

    @property
    def calibration(self) -> Calibration | None:
        if self._calibration is None and self.panel.feature_reviewers:
            rng = np.random.default_rng(0)  # the fit belongs to the model, not to one text

            def offer(k: int) -> Passage:
                words = min(_FITTING_WORDS, _BLOCK_WORDS // k) // (1 + 4 * self._is_sifted)
                slots = self._slots(distinct=False)
                planned = plan_lengths(self._probs, self._sentences_in(words), rng)
                return slots.alternatives(*slots.fill(planned, rng), k, rng).passage

            self._calibration = calibrate(self.panel.feature_reviewers, offer, self.panel.lam, rng)
        return self._calibration

    @property
    def _is_sifted(self) -> bool:
        return bool(self.composition.wide)

    def _slots(self, *, distinct: bool, probs: Floats | None = None) -> Slots:
        probs = self._probs if probs is None else probs
        if distinct or self._is_sifted:
            return SiftedSlots(self.composition, probs, distinct=distinct)
        return Slots(self.composition, probs)

    @cached_property
    def _mean_length(self) -> float:
        return max(moments(self._probs)[0], 1) if len(self._probs) > 1 else 25

    def _sentences_in(self, words: int) -> int:
        return min(max(int(words / self._mean_length), 1), _MAX_BLOCK)

    @cached_property
    def _block_size(self) -> int:
        return self._sentences_in(_BLOCK_WORDS // (self.calibration.k if self.calibration else 1))

    def sample(self, n: int, seed: int) -> Iterator[Text]:
        if self.panel.distinct and n > _FEW_DISTINCT:
            with suppress(TooLargeError):  # then a shortage shows only when it is reached
                exact.require_enough(self.composition, self.panel, self._probs, n)
        return self._blocks(n, seed, range(math.ceil(n / self._block_size)))

    def shards(self, n: int) -> int:
        remembers = self.panel.distinct or self.calibration or self._is_sifted
        return 1 if remembers else math.ceil(n / self._block_size)

    def sample_shard(self, n: int, seed: int, shard: int) -> Iterator[Text]:
        if self.shards(n) == 1:
            return self.sample(n, seed)
        return self._blocks(n, seed, range(shard, shard + 1))

    def _blocks(self, n: int, seed: int, blocks: range) -> Iterator[Text]:
        slots = self._slots(distinct=self.panel.distinct)
        chooser = Chooser(self.calibration) if self.calibration else None
        for block in blocks:
            rng = np.random.default_rng([seed, block + 1])
            size = min(self._block_size, n - block * self._block_size)
            phase = block_phase(seed, block) if n > self._block_size else None
            yield self._write(plan_lengths(self._probs, size, rng, phase), slots, chooser, rng)

    def _write(
        self, lengths: Ints, slots: Slots, chooser: Chooser | None, rng: np.random.Generator
    ) -> Text:
        """A sentence for each planned length."""
        if self.panel.blend == "arc" and (norm := self.target_lengths) is not None:
            return walk_arc_blend(self.author, norm, self.panel.lam, len(lengths), rng)
        planned = lengths
        text, lengths = slots.fill(planned, rng)
        if self._is_sifted and (moved := float((lengths != planned).mean())):
            report_unreached(self.composition, self.panel, slots.probs, moved)
        if chooser:
            candidates = slots.alternatives(text, lengths, chooser.calibration.k, rng)
            text = candidates.take(chooser.choose(candidates.passage, rng))
            slots.keep(text)
        return text

    def sample_words(self, words: int, seed: int) -> Iterator[Text]:
        """Whole blocks while they fit; the last sentence is drawn to make the total exact."""
        probs = self._probs if len(self._probs) > 1 else usual_lengths(self.composition.by_length)
        if not probs[1:].any():
            raise FstGenError("--words cannot be met by sentences with no words. Use -n.")
        slots = self._slots(distinct=self.panel.distinct, probs=probs)
        chooser = Chooser(self.calibration) if self.calibration else None
        parts = []
        for block in count(1):
            rng = np.random.default_rng([seed, block])
            size = min(self._sentences_in(words), self._block_size)
            lengths = within_total(plan_lengths(probs, size, rng), words, probs[:-1])
            text = self._write(lengths, slots, chooser, rng)
            # A few sentences, and all under the arc blend, may not have their planned length.
            fitting = np.count_nonzero(np.cumsum(text.passage.sentence_lengths) <= words)
            parts.append(text := text[: max(fitting, 1)])
            words -= int(text.passage.sentence_lengths.sum())
            if words <= 0 or size == self._block_size:
                yield Text.join(parts)
                parts = []
            if words <= 0:
                return

    def best(self, n: int) -> Iterator[Text]:
        yield exact.best(self.composition, self.panel, n)

    def count(self) -> int | float:
        return exact.count(self.composition, self.panel)

    def to_fst(self) -> "pynini.Fst":
        return exact.eager_fst(self.composition, self.panel)
