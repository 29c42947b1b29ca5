"""The pipeline, run once for each sentence, for an author that offers one sentence at a time."""

import string
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fst_gen.arrays import ln
from fst_gen.authors.continuing import Brief, ContinuingAuthor
from fst_gen.decoding.calibrate import calibrate_roughly
from fst_gen.decoding.choose import Calibration, LearningChooser
from fst_gen.decoding.composition import Composition, in_composing_order
from fst_gen.decoding.diagnose import leaves_nothing, why_impossible
from fst_gen.decoding.judging import PrefixJudge
from fst_gen.decoding.panel import Panel
from fst_gen.decoding.pipeline import Pipeline
from fst_gen.decoding.running_plan import NoPlan, RunningPlan
from fst_gen.decoding.sampling import Sampler
from fst_gen.errors import FstGenError
from fst_gen.machine.counter import LengthCounter
from fst_gen.repertoire import Repertoire
from fst_gen.repertoire.hints import Hints
from fst_gen.repertoire.listed import of_lengths, of_words
from fst_gen.reviewers.kinds.base import LazyConstraint
from fst_gen.text.output import Text
from fst_gen.text.passage import Passage
from fst_gen.text.story import Story, passage_of
from fst_gen.text.tokens import split_tokens

if TYPE_CHECKING:
    import pynini

_LONGEST = 150  # words in a sentence, unless a norm or a constraint asks for more
_USUAL_LENGTHS = np.array([8, 16, 24])  # for a model whose own are not needed, or too few


class ConnectedPipeline(Pipeline):
    """Norms are fitted to a sample of the author's text, since its lattice is never whole."""

    author: ContinuingAuthor
    can_draw_ahead = False  # each call is a new text

    def __init__(self, author: ContinuingAuthor, panel: Panel) -> None:
        _refuse_what_cannot_apply(author, panel)
        super().__init__(author, panel, {})
        self._hints = Hints.join(reviewer.hints() for reviewer in panel.reviewers)
        self._acceptors = self.lengths.to_compose(panel.finite_state)
        self._refuse_contradictions()

    @cached_property
    def _own_text(self) -> Passage:
        if not (lines := self.author.own_sentences(np.random.default_rng(0))):
            raise FstGenError(f"{self.author.name} writes nothing. Give it another --prompt.")
        return passage_of(lines)

    @cached_property
    def specimen(self) -> Composition:
        """Stands for the author's lengths, as a gamma distribution with their mean and variance."""
        norm, allowed = self.panel.length_norm, self.lengths.allowed
        if norm:
            needs_own = self.panel.lam > 0 or self.panel.blend == "product" or not norm.has_shape
        else:
            needs_own = int((allowed == 0).sum()) > 1 or len(allowed) == 1
        own = self._own_text.sentence_lengths if needs_own else _USUAL_LENGTHS
        own = own if len(own) > len(_USUAL_LENGTHS) else np.append(own, _USUAL_LENGTHS)
        lengths = np.arange(max(_LONGEST, len(allowed), norm.longest if norm else 0) + 1)
        scale = max(own.var() / own.mean(), 1)
        log_own = max(own.mean() / scale - 1, 0.01) * ln(lengths) - lengths / scale
        log_own[: self._hints.fewest_words] = -np.inf
        stand_in = of_lengths(self.author.name, log_own)
        limits: list[LazyConstraint] = self.panel.all(LazyConstraint) if len(allowed) == 1 else []
        for limit in limits:
            # The stand-in's words are of a usual size, so this leaves the lengths that have room.
            if limit.squeezes and (squeezed := limit.review(stand_in)).lattice.has_path[0]:
                stand_in = squeezed
        return Composition(stand_in, is_pushed=False)

    @cached_property
    def calibration(self) -> Calibration | None:
        reviewers = self.panel.feature_reviewers
        return calibrate_roughly(reviewers, self._own_text, self.panel.lam) if reviewers else None

    def _refuse_contradictions(self) -> None:
        """Before any search: if no string of words meets the constraints, no sentence will."""
        constraints = [rule for rule in self.panel.constraints if rule.hints() is not None]
        words = [token for p in self._hints.required for token in split_tokens(p, "natural")]
        words += [*string.ascii_lowercase, *string.digits]
        words += [word for listed in self._hints.only for word in sorted(listed, key=len)[:50]]
        anything = of_words(self.author.name, words)
        if constraints and leaves_nothing(anything, constraints, lazily=True):
            raise why_impossible(anything, constraints, lazily=True)

    def sample(self, n: int, seed: int, shard: int | None = None) -> Iterator[Text]:
        return self._write(seed, n=n)

    def sample_words(self, words: int, seed: int) -> Iterator[Text]:
        return self._write(seed, words=words)

    def _write(self, seed: int, n: int = 0, words: int = 0) -> Iterator[Text]:
        """One sentence at a time, as it is chosen."""
        rng, fit = np.random.default_rng([seed, 1]), self.calibration
        plan, chooser = self._plan(n, words, rng), LearningChooser(fit, rng) if fit else None
        judge = None
        if self._acceptors or chooser:
            judge = PrefixJudge(self.author.name, self._acceptors, chooser, self._hints.required)
        manuscript, column, done = self.author.begin(self._hints, rng), 0, 0
        while not plan.is_done:
            brief = Brief(plan.costs(), plan.aim(), judge, plan.is_last, plan.leeway())
            offers = (self._under_reviewers(offer, brief) for offer in manuscript.offers(brief))
            if (composition := next(filter(None, offers), None)) is None:
                raise self._none_found(done)
            text = self._chosen(composition, chooser, rng)
            plan.strike(int(text.passage.sentence_lengths[0]))
            gap = manuscript.write(text.lines[0])
            yield (part := Story(text.passage, text.costs, [gap], column, not plan.is_done))
            column, done = part.wrapped(column)[1], done + 1

    def _plan(self, n: int, words: int, rng: np.random.Generator) -> RunningPlan | NoPlan:
        has_norm, allowed = self.panel.length_norm or self.calibration, self.lengths.allowed
        if not (words or has_norm or self._hints.required or len(allowed) > 1):
            return NoPlan(n, _LONGEST)
        probs = self.lengths.with_lengths(self._weighed_specimen).probs
        return RunningPlan(probs, allowed, rng, n, words)

    def _under_reviewers(self, offer: Repertoire, brief: Brief) -> Composition | None:
        counter = LengthCounter(offer.vocabulary.steps, np.append(brief.length_costs, np.inf))
        composition = Composition(offer.under(counter), is_pushed=False)
        for reviewer in in_composing_order(self._acceptors, offer):
            if composition.repertoire.lattice.has_path[0]:
                composition = composition.changed(reviewer.review(composition.repertoire))
        return composition if composition.repertoire.lattice.has_path[0] else None

    def _chosen(
        self, composition: Composition, chooser: LearningChooser | None, rng: np.random.Generator
    ) -> Text:
        who = np.zeros(chooser.calibration.k if chooser else 1, np.int64)
        paths = Sampler(composition, np.ones(1)).draw(who, who, rng)
        if chooser:
            paths = paths.take(chooser.choose(composition.passage(paths, who), rng))
        return composition.repertoire.text(composition.walked, paths, who[:1])

    def _none_found(self, done: int) -> FstGenError:
        limits = " together with ".join(map(str, self.panel.constraints))
        wanted = f"meets {limits}. Loosen that" if limits else "ends. Try another model"
        return FstGenError(
            f"{self.author.name}: for sentence {done + 1}, the search found no new sentence that "
            f"{wanted}, raise --temperature, or give a --prompt that suits it better."
        )

    def shards(self, n: int) -> int:
        return 1

    def best(self, n: int, *, planned: bool, no_loop: LazyConstraint | None) -> Iterator[Text]:
        raise self.author.refusal("--decode best and shortest have nothing to rank")

    def all(self) -> Iterator[Text]:
        raise self.author.refusal("its texts cannot be listed")

    def count(self) -> int | float:
        raise self.author.refusal("its texts cannot be counted")

    def to_fst(self, arc_type: str, *, push: bool) -> "pynini.Fst":
        raise self.author.refusal("it cannot become one machine")

    def stored(self) -> dict[str, Any]:
        return {}


def _refuse_what_cannot_apply(author: ContinuingAuthor, panel: Panel) -> None:
    for rewriter in panel.rewriters:
        raise FstGenError(
            f"{rewriter} cannot rewrite or reweigh all that {author.name} might say: a language "
            "model goes on from the words that it chose. Drop it, and steer by --prompt or --ban."
        )
    for reviewer in (reviewer for reviewer in panel.reviewers if reviewer.reads_source):
        raise FstGenError(
            f"{reviewer}: the text that {author.name} learnt from is not at hand. Drop the option."
        )
    if panel.blend == "arc":
        raise FstGenError(
            f"--blend arc needs every arc of an author, and {author.name} offers a few at a time. "
            "Use --blend exact."
        )
