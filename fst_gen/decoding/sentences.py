"""The decoder for sentence authors: plan the lengths, then draw each sentence given its length."""

import logging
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
from fst_gen.decoding.diagnose import why_impossible
from fst_gen.decoding.length_weights import length_weights, usual_lengths
from fst_gen.decoding.plan import block_phase, plan_lengths, within_total
from fst_gen.decoding.slots import SiftedSlots, Slots
from fst_gen.errors import FstGenError, TooLargeError
from fst_gen.measures.lengths import moments
from fst_gen.reviewers.base import FiniteStateReviewer
from fst_gen.reviewers.length import LengthNorm, MeanLength
from fst_gen.text.output import Text
from fst_gen.text.passage import Passage

if TYPE_CHECKING:
    import pynini

log = logging.getLogger("fst_gen")

_BLOCK_WORDS = 3_600_000  # drawn at once, candidates included
_MAX_BLOCK = 100_000
_FEW_DISTINCT = 1_000  # up to here, running out of sentences is quicker than counting them
_FITTING_WORDS = 100_000  # in the slots that feature reviewers are fitted on


class SentenceDecoder(Decoder):
    def __init__(
        self,
        author: SentenceAuthor,
        panel: Panel,
        stored: Mapping[str, Any],
        composition: Composition | None = None,
    ) -> None:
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
            self.composition = composition or Composition.of(author, self.constraints)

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
        lengths = length_weights(self.composition, self.panel)
        if lengths is None:
            raise why_impossible(self.author, self.constraints, self.panel.length)
        return lengths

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
                whole = self._whole("count them").composition
                self._require(n, exact.count_sentences(whole, self._probs, enough=n))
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
        if self.panel.length_norm and self._is_sifted and (lengths != planned).any():
            self._report_unreached(self.panel.length_norm, slots, (lengths != planned).mean())
        if chooser:
            candidates = slots.alternatives(text, lengths, chooser.calibration.k, rng)
            text = candidates.take(chooser.choose(candidates.passage, rng))
            slots.keep(text)
        return text

    def _report_unreached(self, norm: LengthNorm, slots: Slots, share: float) -> None:
        """Search found nothing of some lengths. A stated mean that this defeats is refused."""
        under = " and ".join(map(str, self.composition.wide))
        reached = self._probs[:-1] * (slots.probs[:-1] > 0)
        if isinstance(norm, MeanLength) and not self.panel.lam and reached.any():
            mean = moments(reached)[0]
            if abs(mean - norm.mean) > 0.05 * norm.mean:
                raise FstGenError(
                    f"{norm} is out of reach under {under}, where the lengths that were found "
                    f"average {mean:.1f}. Change one of them, or lower --order."
                )
        log.warning(
            "%.0f%% of the norm's sentences have lengths that ran out under %s; "
            "the norm holds over the lengths that remain.",
            100 * share,
            under,
        )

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
        self.panel.require_finite_state("--decode best")
        # A norm's weights depend on the wide constraints, so those must then be composed too.
        whole = self._whole("find the best exactly") if self.panel.length_norm else self
        text = exact.best_sentences(whole.composition, whole._lengths[1], n)
        self._require(n, len(text))
        yield text

    def count(self) -> int | float:
        whole = self._whole("count them exactly")
        return exact.count_sentences(whole.composition, self._allowed_lengths)

    def to_fst(self) -> "pynini.Fst":
        self.panel.require_finite_state("an .fst file")
        whole = self._whole("build the whole machine")
        return exact.eager_fst(whole.composition, whole._lengths[1])

    @property
    def _allowed_lengths(self) -> Floats:
        length = self.panel.length
        return length.allows(length.limit + 2) if length else np.ones(1)

    def _whole(self, doing: str) -> "SentenceDecoder":
        """This decoder with the wide constraints composed into its lattice."""
        if not self._is_sifted:
            return self
        whole = exact.made_whole(self.composition, self._allowed_lengths, doing)
        return SentenceDecoder(self.author, self.panel, {}, whole)

    def _require(self, n: int, available: int | float) -> None:
        if available < n:
            under = ", ".join(str(r) for r in self.panel.reviewers if str(r) != "--distinct")
            raise FstGenError(
                f"{n:,} distinct sentences were asked for, but {self.author.name} has only "
                f"{available}{f' under {under}' if under else ''}. "
                "Lower -n, loosen the constraints, or lower --order."
            )
