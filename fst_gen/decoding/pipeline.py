"""The one pipeline: author → rewrite → constrain → fit the norms → decode → print.

Records go through it in blocks. A sentence author is a single block, with a single start.
"""

import logging
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import count, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.authors.base import Author
from fst_gen.decoding import exact
from fst_gen.decoding.best import best_of_planned_lengths, shortest_paths
from fst_gen.decoding.blocks import in_blocks
from fst_gen.decoding.calibrate import calibrate
from fst_gen.decoding.choose import Calibration, Chooser
from fst_gen.decoding.chosen_lengths import ChosenLengths
from fst_gen.decoding.composition import Composition, each, in_composing_order
from fst_gen.decoding.diagnose import why_impossible
from fst_gen.decoding.lengths import FittedLengths, LengthControl, PlannedLengths, Weighed
from fst_gen.decoding.panel import Panel
from fst_gen.decoding.sampling import Sampler
from fst_gen.decoding.tally import Tally
from fst_gen.decoding.writer import Writer
from fst_gen.errors import FstGenError
from fst_gen.repertoire import Repertoire
from fst_gen.reviewers.kinds.base import FiniteStateReviewer, LazyConstraint
from fst_gen.reviewers.kinds.features import FeatureReviewer
from fst_gen.reviewers.kinds.length_fit import LengthFit, fit_lengths
from fst_gen.text.output import Text
from fst_gen.text.passage import Passage

if TYPE_CHECKING:
    import pynini

    from fst_gen.text.records import Records

log = logging.getLogger("fst_gen")

_FITTING_ROWS = 1_000  # of a larger batch, this many are drawn to fit the norms on
_PROBES, _LENGTH_PROBES = 300, 3_000  # texts, to see how many pass; and how long they are
_MOST_ARCS_KEPT = 1_000_000  # in the lattices of single records


class Pipeline:
    """An author composed with a panel. Work is done when it is first needed, and kept."""

    def __init__(
        self, author: Author, panel: Panel, stored: Mapping[str, Any], *, choosing: bool = False
    ) -> None:
        """`choosing` says that weights on the lattice will not keep the length norm alone."""
        self.author, self.panel, self._stored = author, panel, stored
        self._chooses = choosing or bool(panel.feature_reviewers)
        self._rows, self._is_small = np.arange(author.rows), author.rows <= _FITTING_ROWS
        self._only_offer: Repertoire | None = None  # kept, since rewriting is slow
        self._of_kind, self._arcs_kept = dict[Hashable, Weighed](), 0
        self.lengths = LengthControl(panel) if author.writes_documents else PlannedLengths(panel)
        if panel.length_norm and author.hides_lengths:
            self.lengths = ChosenLengths(panel, partial(self._drawn, _LENGTH_PROBES))
        elif panel.length_norm and author.writes_documents:
            self.lengths = FittedLengths(panel, self._fit_lengths)
        is_alone = self.lengths.plans and len(panel.reviewers) == 1
        if panel.blend == "arc" and panel.length_norm and not is_alone:
            raise FstGenError(
                "--blend arc needs a sentence author and a length norm alone. Use --blend exact."
            )

    def with_author(self, author: Author, panel: Panel, *, choosing: bool) -> "Pipeline":
        """For another form of the same author."""
        return Pipeline(author, panel, self._stored, choosing=choosing)

    def describing(self, records: "Records") -> "Pipeline":
        """For other records, under the norms as they have been fitted on the author's own.

        A single record reuses the lattice of an earlier one that no reviewer can tell from it.
        """
        other = Pipeline(
            self.author.describing(records), self.panel, self.fitted, choosing=self._chooses
        )
        if len(records) == 1 and not self._reads_records:
            kind, retell = other.author.kind_of_record()
            if (known := self._of_kind.get(kind)) is None:
                if (arcs := self._arcs_kept + len(other.specimen.lattice.cost)) > _MOST_ARCS_KEPT:
                    self._of_kind, arcs = {}, 0
                known, self._arcs_kept = (
                    self._of_kind.setdefault(kind, other._weighed_specimen),
                    arcs,
                )
                assert known.composition.any_length  # so that each retelling has it
            composition = known.composition.retold(retell(known.composition.repertoire))
            weighed = replace(known, composition=composition)
            vars(other).update(specimen=composition, _weighed_specimen=weighed)
        return other

    @cached_property
    def fitted(self) -> Mapping[str, Any]:
        return self.stored() if self.panel.has_norms else {}

    @cached_property
    def _reads_records(self) -> bool:
        """Whether any reviewer sees more of a record than the lengths of its values."""
        fields, panel = self.author.printed_fields, self.panel
        reading = (r.reads_values(fields) or r.record_fields for r in panel.finite_state)
        return bool(panel.rewriters) or any(reading)

    # The author offers a lattice, rewriters change it, and acceptors constrain and weigh it.

    def _offer(self, rows: Ints, *, own_values: bool = True) -> Repertoire:
        if self._only_offer is not None:
            return self._only_offer
        offer = self.author.offer(rows, stand_ins=not (own_values or self.panel.rewriters))
        for rewriter in self.panel.rewriters:
            offer = rewriter.rewrite(offer)
        if self.panel.rewriters and len(self._rows) == 1:
            self._only_offer = offer
        return offer

    def _composed(
        self,
        rows: Ints,
        reviewers: list[FiniteStateReviewer],
        *,
        own_values: bool = False,
        unambiguous: bool = False,
    ) -> Iterator[Composition]:
        own_values |= any(r.reads_values(self.author.printed_fields) for r in reviewers)
        for offer in in_blocks(rows, partial(self._offer, own_values=own_values)):
            blocks: Iterable[Composition] = [Composition(offer)]
            if unambiguous:
                keep_marks = bool(self.panel.feature_reviewers)
                blocks = each(blocks, partial(Composition.unambiguous, keep_marks=keep_marks))
            for reviewer in in_composing_order(self.lengths.to_compose(reviewers), offer):
                stage = partial(Composition.under, reviewer=reviewer, lazily=self.lengths.plans)
                blocks = each(blocks, stage)
            yield from blocks

    def _reviewed(self, rows: Ints, **options: bool) -> Iterator[Composition]:
        """Under all of them. A row that is left with no text is an error, which says why."""
        for block in self._composed(rows, self.panel.finite_state, **options):
            for row in block.repertoire.rows[~block.has_text(self.lengths.allowed)]:
                raise self._why_impossible(row)
            yield block

    def _why_impossible(self, row: int) -> FstGenError:
        offer = self._offer(np.array([row]))
        return why_impossible(offer, self.panel.constraints, lazily=self.lengths.plans)

    # The norms are fitted on one block: first the lengths, and then the features.

    @cached_property
    def specimen(self) -> Composition:
        """The whole batch if it is small, or else a random part of it that fits in one block."""
        if "composition" in self._stored:
            return Composition.restored(self.author.whole(), self._stored["composition"])
        if self._is_small and len(whole := next(self._reviewed(self._rows))) == len(self._rows):
            return whole
        return next(
            self._reviewed(np.random.default_rng(0).permutation(self._rows)[:_FITTING_ROWS])
        )

    def share_passing(self) -> float:
        """About how many of the texts that are drawn meet the lazy constraints."""
        composition = self._weighed_specimen.composition
        return float(composition.passes(self._drawn(_PROBES, composition)).mean())

    def _drawn(self, n: int, composition: Composition | None = None) -> Passage:
        """Texts of the first row, with no regard to lazy constraints or to features."""
        composition, who = composition or self.specimen.ready_to_draw(), np.zeros(n, np.int64)
        paths = Sampler(composition, np.ones(1)).draw(who, who, np.random.default_rng(0))
        return composition.passage(paths, who)

    def _fit_lengths(self) -> LengthFit:
        norm, lam, blend = self.panel.length_norm, self.panel.lam, self.panel.blend
        assert norm is not None
        return self._stored.get("fit") or fit_lengths(norm, self.specimen.repertoire, lam, blend)

    @cached_property
    def _weighed_specimen(self) -> Weighed:
        return self._weigh(self.specimen)

    def _weigh(self, composition: Composition) -> Weighed:
        weighed = self.lengths.weigh(composition)
        return replace(weighed, composition=weighed.composition.ready_to_draw())

    def _weighed(self, *, unambiguous: bool = False) -> Iterator[Weighed]:
        """Every block under the length norm. A small batch is composed only once."""
        unambiguous &= self.author.ambiguous and not self.author.hides_words
        if self._is_small and not unambiguous and len(self.specimen) == len(self._rows):
            return iter([self._weighed_specimen])
        return each(self._reviewed(self._rows, unambiguous=unambiguous), self._weigh)

    @cached_property
    def calibration(self) -> Calibration | None:
        stored: Calibration | None = self._stored.get("calibration")
        if stored or not self._chooses:
            return stored
        rng = np.random.default_rng(0)  # the fit belongs to the model, not to one text
        reviewers = [*self.panel.feature_reviewers, *self.lengths.keepers()]
        offer = partial(Writer(self._weighed_specimen, self.lengths).sample_of_choices, rng=rng)
        return calibrate(reviewers, offer, self.panel.lam, rng)

    # Decoding picks paths, and the repertoire that they came from prints them.

    def sample(self, n: int, seed: int, shard: int | None = None) -> Iterator[Text]:
        """n texts for each row, in batches so that memory stays flat; or only one of the shards."""
        chooser, batches = self._chooser(seed), count(shard or 0)
        for weighed in self._weighed(unambiguous=self.panel.distinct):
            writer = Writer(weighed, self.lengths, chooser, n, outputs=n * len(self._rows))
            wanted = writer.batches()
            for texts in wanted if shard is None else islice(wanted, shard, shard + 1):
                yield writer.write_batch(texts, seed, next(batches))

    @cached_property
    def can_draw_ahead(self) -> bool:
        """Whether one of many texts is as good as a text that is drawn alone."""
        is_balanced = self.author.writes_documents and self.panel.length_norm
        return len(self._rows) == 1 and not (is_balanced or self.panel.distinct)

    def shards(self, n: int) -> int:
        """Into how many parts `sample` falls that can be drawn apart, with nothing to remember."""
        if len(self._rows) > 1 or self.panel.distinct or self._chooses or self.specimen.lazy:
            return 1
        return -(-n // Writer(self._weighed_specimen, self.lengths, n=n).batch_size)

    def sample_words(self, words: int, seed: int) -> Iterator[Text]:
        """Sentences whose lengths add up to `words`."""
        weighed = self.lengths.with_lengths(self._weighed_specimen)
        return Writer(weighed, self.lengths, self._chooser(seed)).write_words(words, seed)

    def _chooser(self, seed: int) -> Chooser | None:
        fit = self.calibration
        return Chooser(fit, np.random.default_rng([seed, 0, 1])) if fit else None

    def best(self, n: int, *, planned: bool, no_loop: LazyConstraint | None) -> Iterator[Text]:
        """For each row, the n shortest distinct paths, or all that there are; best first.

        With `planned`, sentences under a length norm are the shortest of their planned lengths.
        """
        self.panel.require_finite_state("--decode best" if planned else "--decode shortest")
        short, has_plan = [], self.panel.length_norm and self.lengths.plans
        for weighed in self._weighed(unambiguous=True):
            if has_plan and planned:
                text, who = best_of_planned_lengths(weighed, n, no_loop)
            elif has_plan:  # the norm's weights depend on the lazy constraints
                text, who = shortest_paths(self._made_whole(weighed, "find the shortest"), n)
            else:
                text, who = shortest_paths(weighed, n)
            repertoire = weighed.composition.repertoire
            found = np.bincount(who, minlength=len(repertoire))
            for row in repertoire.rows[found == 0]:
                raise self._why_impossible(row)
            short += [(repertoire.place(row), got) for row, got in enumerate(found) if got < n]
            yield text
        for place, number in short[:1]:
            others = f" (and {len(short) - 1:,} more have too few)" if short[1:] else ""
            log.warning("%s has only %d of the %d texts asked for%s.", place, number, n, others)

    def count(self) -> int | float:
        """The number of distinct texts that the constraints allow; `math.inf` if endless."""
        blocks = self._composed(self._rows, self.panel.constraints, own_values=True)
        return sum(each(blocks, partial(exact.count, costs=self.lengths.allowed)))

    def all(self) -> Iterator[Text]:
        """Every distinct text that the constraints allow, row by row."""
        panel = self.panel
        for reviewer in panel.reviewers:
            if not (
                reviewer in [*panel.constraints, *panel.rewriters] or reviewer.without_replacement
            ):
                raise FstGenError(f"--all lists every text, so {reviewer} has no say. Drop one.")
        blocks = self._reviewed(self._rows, own_values=True)
        for listing in each(blocks, partial(exact.Listing, costs=self.lengths.allowed)):
            yield from listing

    def to_fst(self, arc_type: str, *, push: bool) -> "pynini.Fst":
        """The composition, built eagerly: an acceptor with total weight 1."""
        self.panel.require_finite_state("an .fst file")
        self.author.whole()  # refuses several records
        whole = self._made_whole(self._weighed_specimen, "build the whole machine")
        return exact.eager_fst(whole, arc_type, push=push)

    def _made_whole(self, weighed: Weighed, doing: str) -> Weighed:
        if not weighed.composition.lazy:
            return weighed
        whole = exact.made_whole(weighed.composition, self.lengths.allowed, doing)
        if not whole.has_text(self.lengths.allowed).all():
            raise self._why_impossible(0)
        return self.lengths.weigh(whole)

    # What is reported, and what is kept.

    def tally(self) -> Tally:
        """An empty tally of the targets, to add blocks of text to."""
        reported = (reviewer.reported_as() for reviewer in self.panel.finite_state)
        guaranteed = [reviewer for reviewer in reported if isinstance(reviewer, FeatureReviewer)]
        lengths = self._weighed_specimen if self.panel.length_norm else None
        target, reachable = (lengths.target, lengths.reachable) if lengths else (None, None)
        return Tally(target, reachable, self.calibration, guaranteed)

    def stored(self) -> dict[str, Any]:
        """Work worth keeping in a model file."""
        return {"calibration": self.calibration, **self.lengths.stored(self._weighed_specimen)}
