"""The decoder for document authors: norms are fitted over the batch; texts keep its order."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from fst_gen.arrays import Floats, Ints
from fst_gen.authors.document import DocumentAuthor
from fst_gen.decoding.base import Decoder, Panel
from fst_gen.decoding.calibrate import calibrate
from fst_gen.decoding.choose import Calibration, Chooser
from fst_gen.decoding.documents.blocks import Block, Composer, Filter, in_blocks
from fst_gen.decoding.documents.choice import Candidates, LengthKeeper, nearest_draw
from fst_gen.decoding.documents.fit import LengthFit, fit_norm
from fst_gen.decoding.documents.picks import (
    count_paths,
    count_texts,
    distinct_paths,
    documents_of,
    normalised,
)
from fst_gen.decoding.documents.table import MAX_LOG_WEIGHT, DocumentTable, Layered
from fst_gen.decoding.draw import Paths
from fst_gen.errors import FstGenError
from fst_gen.machine.lattice import FINAL
from fst_gen.machine.openfst import to_pynini
from fst_gen.measures.lengths import moments
from fst_gen.progress import progress
from fst_gen.reviewers.fluency.ranker import Ranker
from fst_gen.reviewers.length import LengthCounter
from fst_gen.text.output import Text
from fst_gen.text.passage import Passage

if TYPE_CHECKING:
    import pynini

_FITTING_RECORDS = 1_000  # of a larger batch, this many are drawn to fit the norms on
_FITTING_SENTENCES = 2_000  # in the slots that feature reviewers are fitted on
_ARCS_AT_ONCE = 2_000_000


class DocumentDecoder(Decoder):
    def __init__(self, author: DocumentAuthor, panel: Panel, stored: Mapping[str, Any]) -> None:
        if panel.blend == "arc" and panel.length_norm:
            raise FstGenError("--blend arc needs a sentence author. Use --blend exact.")
        self.author, self.panel = author, panel
        rules: list[Filter] = panel.all(Filter)
        filters = [rule for rule in rules if not isinstance(rule, Ranker)]
        self._composer = Composer(author, filters, panel.all(Ranker))
        self._rows = np.arange(author.documents)
        self._stored = stored

    def stored(self) -> Mapping[str, Any]:
        return {"fit": self._fit and vars(self._fit), "calibration": self.calibration}

    @cached_property
    def _specimen(self) -> tuple[Block, Layered]:
        """The whole batch if it is small, or else a random part of it that fits in one block."""
        if len(self._rows) <= _FITTING_RECORDS:
            whole = next(self._composer.blocks(self._rows, self._layered))
            if len(whole[0]) == len(self._rows):
                return whole
        rows = np.random.default_rng(0).permutation(self._rows)[:_FITTING_RECORDS]
        return next(self._composer.blocks(rows, self._layered))

    def _layered(self, block: Block) -> tuple[Block, Layered]:
        return block, Layered(block.lattice, counting=self.panel.length_norm is not None)

    @cached_property
    def _fit(self) -> LengthFit | None:
        if not (norm := self.panel.length_norm):
            return None
        if self._stored:
            return LengthFit(**self._stored["fit"])
        block, layered = self._specimen

        def expect(log_weights: Floats) -> Floats:
            return DocumentTable(layered, log_weights).expected_lengths(block.starts) / len(block)

        return fit_norm(norm, expect, layered.longest, self.panel.lam, self.panel.blend)

    @property
    def target_lengths(self) -> Floats | None:
        return self._fit.wanted if self._fit else None

    def _table(self, layered: Layered) -> DocumentTable:
        return DocumentTable(layered, self._fit.up_to(layered.longest) if self._fit else None)

    @cached_property
    def _specimen_table(self) -> DocumentTable:
        return self._table(self._specimen[1])

    @cached_property
    def calibration(self) -> Calibration | None:
        reviewers, fit = self.panel.feature_reviewers, self._fit
        if not reviewers:
            return None
        if self._stored:
            return cast(Calibration, self._stored["calibration"])
        if fit:
            reviewers = [*reviewers, LengthKeeper(*moments(fit.expected))]
        block, table = self._specimen[0], self._specimen_table
        rng = np.random.default_rng(0)  # the fit belongs to the model, not to one text
        sentences = table.layered.ends[table.draw(block.starts, rng).arcs].sum() / len(block)
        who = np.resize(rng.permutation(len(block)), int(_FITTING_SENTENCES / sentences) + 1)

        def offer(k: int) -> Passage:
            return _drawn_candidates(block, table, who, k, rng).passage(block, who)

        return calibrate(reviewers, offer, self.panel.lam, rng)

    def sample(self, n: int, seed: int) -> Iterator[Text]:
        rng = np.random.default_rng(seed)
        chooser = Chooser(self.calibration) if self.calibration else None
        if self.panel.distinct:
            return self._distinct(n, rng, chooser)
        return self._drawn(n, rng, chooser)

    def _drawn(self, n: int, rng: np.random.Generator, chooser: Chooser | None) -> Iterator[Text]:
        k = chooser.calibration.k if chooser else 1
        for block, table in self._tables():
            # A walker takes up to one arc a layer, and looks at all the arcs of one state.
            effort = max(len(table.layered.leaving), int(block.lattice.degree[FINAL:].max()))
            size, texts = max(_ARCS_AT_ONCE // (effort * k), 1), len(block) * n
            for first in progress(range(0, texts, size), "writing", "block"):
                who = np.arange(first, min(first + size, texts)) // n
                if chooser:
                    offered = _drawn_candidates(block, table, who, k, rng)
                    paths = offered.joined(chooser.choose(offered.passage(block, who), rng))
                elif self._fit and self.panel.lam < 1 and len(who) == len(self._rows) * n:
                    paths = nearest_draw(block, table, who, self._fit, rng)
                else:
                    paths = table.draw(block.starts[who], rng)
                yield documents_of(self.author, block, who, paths)

    def _tables(self) -> Iterator[tuple[Block, DocumentTable]]:
        if len(self._rows) <= _FITTING_RECORDS and len(self._specimen[0]) == len(self._rows):
            yield self._specimen[0], self._specimen_table
            return
        for block, layered in self._composer.blocks(self._rows, self._layered):
            yield block, self._table(layered)

    def best(self, n: int) -> Iterator[Text]:
        self.panel.require_finite_state("--decode best")
        return self._distinct(n, None, None)

    def _distinct(
        self, n: int, rng: np.random.Generator | None, chooser: Chooser | None
    ) -> Iterator[Text]:
        """For each record, n texts that differ: the best, or drawn without replacement."""
        k = chooser.calibration.k if chooser else 1
        for block in self._composer.blocks(self._rows, self._eager, unambiguous=True):
            if n > 1:
                self._require(n, block, count_paths(block))
            found = distinct_paths(block, n * k, rng)
            self._require(n, block, [len(paths) for paths in found])
            # Dealt out in turn, so that no two slots share a candidate.
            hands = [paths[slot::n] for paths in found for slot in range(n)]
            paths = Paths.of([hand[turn % len(hand)] for hand in hands for turn in range(k)])
            who = np.arange(len(block)).repeat(n)
            if chooser and rng:
                offered = Candidates.whole(paths, k)
                paths = offered.joined(chooser.choose(offered.passage(block, who), rng))
            yield documents_of(self.author, block, who, paths)

    def _eager(self, block: Block) -> Block:
        """The block composed with the length norm too."""
        if not self._fit:
            return block
        weights = np.exp(self._fit.log_weights.clip(-MAX_LOG_WEIGHT, MAX_LOG_WEIGHT))
        return block.composed(LengthCounter(block.drafts.vocabulary, weights))

    def _require(self, n: int, block: Block, at_most: list[int]) -> None:
        for row, most in zip(block.drafts.rows, at_most, strict=True):
            if most < n:
                rules = ", ".join(map(str, self._composer.filters))
                raise FstGenError(
                    f"{self.author.place(row)}: {n:,} distinct texts were asked for, but there are "
                    f"only {self._count(np.array([row]))}{f' under {rules}' if rules else ''}. "
                    "Lower -n, or allow more wordings."
                )

    def count(self) -> int:
        """Summed over the records."""
        return sum(in_blocks(self._rows, self._count))

    def _count(self, rows: Ints) -> int:
        return sum(count_texts(self._composer.filtered(rows, own_values=True)))

    def to_fst(self) -> "pynini.Fst":
        self.panel.require_finite_state("an .fst file")
        block = next(self._composer.blocks(self.author.only_row(), self._eager, own_values=True))
        return to_pynini(block.drafts.plain_fst(normalised(block.lattice)))


def _drawn_candidates(
    block: Block, table: DocumentTable, who: Ints, k: int, rng: np.random.Generator
) -> Candidates:
    paths = table.draw(block.starts[who].repeat(k), rng)
    return Candidates.in_stretches(block, table.layered.ends, paths, k)
