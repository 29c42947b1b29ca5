"""Composing an author with reviewers, and drawing text from the result."""

import math
import secrets
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeGuard

import fst_gen  # for what is imported only on first use
from fst_gen import storage
from fst_gen.api.reserve import Reserve
from fst_gen.authors.base import Author
from fst_gen.calls import called_like
from fst_gen.decoding.forms import for_listing, for_sampling
from fst_gen.decoding.panel import Panel
from fst_gen.decoding.pipeline import Pipeline
from fst_gen.decoding.tally import Tally
from fst_gen.errors import FstGenError
from fst_gen.machine.openfst import from_pynini, is_fst
from fst_gen.reviewers.kinds.base import Reviewer
from fst_gen.reviewers.kinds.features import Finding
from fst_gen.reviewers.kinds.length_norm import Blend
from fst_gen.reviewers.norms import Norms
from fst_gen.storable import Storable
from fst_gen.text.files import PathLike
from fst_gen.text.output import Text

if TYPE_CHECKING:
    import pynini

    from fst_gen.authors.continuing import ContinuingAuthor
    from fst_gen.text.records import Records, RecordSource

MAX_TEXTS = 10**12
MAX_BEST = 1_000_000
LONGEST_ECHO = 2  # words; where a longer run comes again, `best` takes it for a loop


class Model(Storable):
    """An author composed with reviewers. The work is done when it is first needed, and kept."""

    def __init__(
        self, author: Author, panel: Panel, stored: Mapping[str, Any] | None = None
    ) -> None:
        self.author, self.panel = author, panel
        if continues_text(author):
            from fst_gen.decoding.connected import ConnectedPipeline

            self._plain: Pipeline = ConnectedPipeline(author, panel)
        else:
            self._plain = Pipeline(author, panel, stored or {})
        self._first_described: Pipeline | None = None  # if it has no records to choose a form by
        self._reserve = Reserve() if self._plain.can_draw_ahead else None

    @cached_property
    def pipeline(self) -> Pipeline:
        """The one that texts are sampled from."""
        return for_sampling(self._plain)

    @cached_property
    def _listing(self) -> Pipeline:
        return for_listing(self._plain)

    def sample(
        self,
        n: int | None = None,
        *,
        words: int | None = None,
        seed: int | None = None,
        data: "RecordSource | None" = None,
    ) -> Text:
        """n sentences, or n texts for each record, or a text of so many `words`.

        `data` gives a grammar other records, under the norms as they were fitted on its own.
        """
        is_one = type(n) is int and n == 1 if n is not None else self.author.writes_documents
        if self._reserve and is_one and words is seed is data is None:
            return self._reserve.next(self._freshly)
        return _joined(self.stream(n, words=words, seed=seed, data=data))

    def _freshly(self, n: int) -> Text:
        return _joined(self.stream(n))

    def stream(
        self,
        n: int | None = None,
        *,
        words: int | None = None,
        seed: int | None = None,
        data: "RecordSource | None" = None,
    ) -> Iterator[Text]:
        """The same text as `sample`, in blocks, so that memory stays flat."""
        seed = new_seed() if seed is None else _whole("--seed", seed, 0, 2**128)
        pipeline = self.pipeline if data is None else self._describing(data)
        if words is None:
            return pipeline.sample(self.how_many(n), seed)
        if n is not None:
            raise FstGenError("-n and --words both say how much to write. Give one of them.")
        return pipeline.sample_words(_whole("--words", words, 1, MAX_TEXTS), seed)

    def describing(self, data: "RecordSource", *, encoding: str | None = None) -> "Model":
        """This model for other records, with its norms as they were fitted on its own."""
        records = self._records(data, encoding)
        fitted = {} if self.author.lacks_records else self.pipeline.fitted
        return Model(self.author.describing(records), self.panel, fitted)

    def _describing(self, data: "RecordSource") -> Pipeline:
        records = self._records(data)
        if not self.author.lacks_records:
            return self.pipeline.describing(records)
        if self._first_described is None:
            self._first_described = Model(self.author.describing(records), self.panel).pipeline
        return self._first_described.describing(records)

    def _records(self, data: "RecordSource", encoding: str | None = None) -> "Records":
        from fst_gen.text.records import read_records

        if self.author.lacks_records and self.panel.has_norms:
            raise FstGenError(
                f"{self.author.name} was composed with no records, so its norms have not been "
                "fitted. Give it some typical ones: compile_grammar(..., data=records)."
            )
        return read_records(data, expected=self.author.fields_read, encoding=encoding)

    def all(self) -> Text:
        """Every distinct text that the constraints allow, record by record."""
        return _joined(self.stream_all())

    def stream_all(self) -> Iterator[Text]:
        """The same texts as `all`, in blocks."""
        if self.author.is_endless:
            raise FstGenError(f"{self.author.name} has endlessly many texts. Sample them instead.")
        return self._listing.all()

    def best(self, n: int = 1) -> Text:
        """The n most probable distinct texts, best first; under a length norm, that meet it."""
        return _joined(self.stream_best(n))

    def shortest(self, n: int = 1) -> Text:
        """The n shortest distinct paths of the composed machine, whatever their lengths."""
        return _joined(self.stream_best(n, planned=False))

    def stream_best(self, n: int = 1, *, planned: bool = True) -> Iterator[Text]:
        """The same texts as `best` or, if their lengths are not `planned`, as `shortest`."""
        no_loop = None if self.panel.all(fst_gen.MaxRepeat) else fst_gen.MaxRepeat(LONGEST_ECHO)
        return self._listing.best(_whole("-n", n, 1, MAX_BEST), planned=planned, no_loop=no_loop)

    def count(self) -> int | float:
        """The exact number of distinct texts that the constraints allow, or `math.inf`."""
        if self.author.is_endless and not self.panel.constraints:
            return math.inf
        return self._listing.count()

    def to_fst(self, *, arc_type: str = "log", push: bool = False) -> "pynini.Fst":
        """The composed machine, built eagerly: an acceptor with total weight 1.

        With `push`, each state's weights sum to 1 too, as OpenFst's `randgen` needs.
        """
        return self._plain.to_fst(arc_type, push=push)

    @called_like('model.save("book.model")')
    def save(
        self, path: PathLike, *, keep_source: bool = False, arc_type: str | None = None
    ) -> None:
        """Write a model file or, if the name ends in .fst, the pushed machine of `to_fst`.

        The file has only the fields that are read, and the source's words only if they are.
        """
        reviewers, stored = self.panel.reviewers, object.__new__(Model)
        fields = {field for reviewer in reviewers for field in reviewer.record_fields}
        keep_source |= any(reviewer.reads_source for reviewer in reviewers)
        author = self.author.with_only(fields, source=keep_source)
        vars(stored).update(author=author, panel=self.panel, pipeline=self.pipeline)
        storage.save(stored, path, partial(self.to_fst, push=True), arc_type)

    @called_like("model.review(model.sample(100))")
    def review(self, text: Text) -> list[Finding]:
        """Each of this model's targets beside what a text achieves."""
        tally = self.tally()
        tally.add(text.passage)
        return tally.findings()

    def tally(self) -> Tally:
        """An empty tally of this model's targets, to add blocks of text to."""
        return self.pipeline.tally()

    def how_many(self, n: int | None) -> int:
        """`n`, checked; by default 10 sentences, or 1 text for each record."""
        if n is None:
            return 1 if self.author.writes_documents else 10
        if isinstance(n, Mapping | list):
            raise FstGenError(
                "n is a number of texts. Give records like model.sample(data=record)."
            )
        return _whole("-n", n, 1, MAX_TEXTS)

    def facts(self) -> dict[str, object]:
        """What `fst-gen info` shows."""
        reviewers = " ".join(map(str, self.panel.reviewers)) or "none"
        panel = {"reviewers": reviewers, "lambda": self.panel.lam, "blend": self.panel.blend}
        return self.author.facts() | panel

    def made_from(self) -> list[str]:
        return [name for part in (self.author, *self.panel.reviewers) for name in part.made_from()]

    def to_stored(self) -> dict[str, Any]:
        has_work = self.panel.has_norms or not self.author.writes_documents
        stored = self.pipeline.stored() if has_work else {}
        return {"author": self.author, "panel": self.panel, "stored": stored}

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """A grammar's expansion holds functions, so only what was fitted on it is kept."""
        if not self.author.writes_documents:
            return super().__reduce_ex__(protocol)
        fitted = self.pipeline.fitted if "pipeline" in vars(self) else {}
        return Model, (self.author, self.panel, fitted)

    def _repr_svg_(self) -> str | None:
        return self.author.drawing(self.to_fst)

    def __repr__(self) -> str:
        seated = textwrap.shorten(" ".join(map(str, self.panel.reviewers)), 100, placeholder=" ...")
        return f"<Model of {self.author.name}{f' with {seated}' if seated else ''}>"


@called_like("compose(author, reviewer, lam=0.5)")
def compose(
    author: "Author | Model | pynini.Fst",
    *reviewers: "Reviewer | pynini.Fst",
    lam: float | None = None,
    blend: Blend | None = None,
    match: str | Iterable[str] | None = None,
) -> Model:
    """Join an author, or a model with the reviewers it has, to rewrites, reviewers and constraints.

    `lam` is the author's share against every norm, 0 by default. `match` picks among the norms
    of a compiled reviewer; a norm that is stated beside it takes the place of its own.
    """
    earlier = author.panel if isinstance(author, Model) else None
    base = author.author if isinstance(author, Model) else _as_author(author)
    earlier = earlier or Panel(
        tuple(fst_gen.Rewrite.of_rules(text, name) for name, text in base.rewrites.items())
    )
    lam = earlier.lam if lam is None else lam
    stated = [_as_reviewer(reviewer) for reviewer in reviewers if not isinstance(reviewer, Norms)]
    matched = []
    for norms in (reviewer for reviewer in reviewers if isinstance(reviewer, Norms)):
        norms.check_tokenizer(base.tokenizer, base.name)
        if not (kept := _not_replaced(norms.matching(match), stated)):
            raise FstGenError(
                f"{norms} would have no effect beside {' '.join(map(str, stated))}. "
                "Drop one of them, or use --match to take other norms from it."
            )
        matched += kept
    if match is not None and not matched:
        raise FstGenError("--match picks among the norms of --like. Give --like too.")
    seated = [*_not_replaced(earlier.reviewers, matched + stated), *matched, *stated]
    panel = Panel(tuple(r.at_share(lam) for r in seated), lam, blend or earlier.blend)
    if (
        isinstance(author, Model)
        and not reviewers
        and (lam, panel.blend) == (earlier.lam, earlier.blend)
    ):
        return author
    return Model(base, panel)


def continues_text(author: Author) -> "TypeGuard[ContinuingAuthor]":
    """As `isinstance` would tell, but with no import for the commands that need none."""
    return hasattr(author, "own_sentences")


def new_seed() -> int:
    return secrets.randbelow(2**32)


def _as_author(author: Any) -> Author:
    if is_fst(author):
        from fst_gen.authors.imported import import_fst

        return import_fst(from_pynini(author), "the FST")
    if not isinstance(author, Author):
        raise FstGenError(
            f"compose() takes an author first, not a {type(author).__name__}. "
            "Make one with compile_author()."
        )
    return author


def _as_reviewer(reviewer: Any) -> Reviewer:
    if is_fst(reviewer):
        fst = from_pynini(reviewer)
        return (fst_gen.Rewrite if fst.is_transducer else fst_gen.FstReviewer).of_machine(fst)
    if isinstance(reviewer, type):
        raise FstGenError(
            f"compose() takes a reviewer, not its class. Write {reviewer.__name__}(...)."
        )
    if not isinstance(reviewer, Reviewer):
        raise FstGenError(
            f"compose() takes reviewers one to an argument, not a {type(reviewer).__name__}. "
            "Make one with compile_reviewer(), or by a call such as Distinct()."
        )
    return reviewer


def _not_replaced(reviewers: Iterable[Reviewer], newer: Iterable[Reviewer]) -> list[Reviewer]:
    subjects = {reviewer.subject for reviewer in newer}
    return [reviewer for reviewer in reviewers if reviewer.subject not in subjects]


def _whole(option: str, value: int, least: int, most: int) -> int:
    if not hasattr(value, "__index__") or not least <= value <= most:
        limit = f" and at most {most:,}" if hasattr(value, "__index__") and value > most else ""
        raise FstGenError(f"{option} is {value!r}; give a whole number, at least {least}{limit}.")
    return int(value)


def _joined(blocks: Iterable[Text]) -> Text:
    parts = list(blocks)
    return type(parts[0]).join(parts)
