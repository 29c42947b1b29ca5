"""A grammar and its records as a document author."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.authors.base import Author
from fst_gen.authors.drafts import Drafts
from fst_gen.authors.grammar.batch import Batch, Usage
from fst_gen.authors.grammar.conditions import Condition
from fst_gen.authors.grammar.expansion import Expansion
from fst_gen.authors.grammar.explaining import no_wording
from fst_gen.authors.grammar.fields import Fields
from fst_gen.authors.grammar.filling import Filling
from fst_gen.authors.grammar.formulas import lineage
from fst_gen.authors.grammar.guards import Judge
from fst_gen.authors.grammar.loading import Files, load
from fst_gen.authors.grammar.syntax import Grammar
from fst_gen.authors.grammar.template import MAX_ARCS, Template
from fst_gen.errors import TooLargeError
from fst_gen.machine.product import Product
from fst_gen.machine.sweep import least
from fst_gen.repertoire import Repertoire
from fst_gen.repertoire.sight import BLIND, Sight
from fst_gen.text.records import Records
from fst_gen.text.tokens import Tokenizer

Hides = Literal["nothing", "parts", "all"]

_SMALL = 2_000  # alternatives; a grammar that expands to so few gains nothing by being packed


class GrammarAuthor(Author):
    """Says each record in every way that the grammar allows, or one text if it has no records."""

    ambiguous = writes_documents = True
    names_of_files = ("source",)

    def __init__(self, grammar: Grammar, records: Records | None, tokenizer: Tokenizer) -> None:
        self.grammar, self.records, self.name = grammar, records, grammar.source
        self._tokenizer, self._usage, self.fields = tokenizer, Usage.of(grammar), Fields(grammar)
        self._expansion = Expansion(
            grammar, self.fields.printed, tokenizer, in_letters=tokenizer == "letters"
        )
        self._hides: Hides = "nothing"
        if records is not None:
            self.fields.check(records)

    @staticmethod
    def read(text: str, source: str, files: Files) -> Grammar:
        """The checked tree of a grammar. `source` names it in messages."""
        return load(text, source, files)

    def to_stored(self) -> dict[str, object]:
        grammar = {"text": self.grammar.text, "source": self.name}
        files = {"files": self.grammar.files} if self.grammar.files else {}
        return {**grammar, **files, "records": self.records, "tokenizer": self.tokenizer}

    @classmethod
    def from_stored(
        cls,
        text: str,
        source: str,
        records: Records | None,
        tokenizer: Tokenizer,
        files: Mapping[str, str] | None = None,
    ) -> Self:
        author = cls(cls.read(text, source, Files(known=dict(files or {}))), None, tokenizer)
        return author._with(records=records)  # which were checked when they were whole

    def made_from(self) -> list[str]:
        return [self.name, self.records.source] if self.records else [self.name]

    def __reduce__(self) -> tuple[Any, ...]:
        stored = self.grammar.text, self.name, self.records, self.tokenizer, self.grammar.files
        return self.from_stored, stored

    def _with(self, **attributes: object) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **attributes)
        return twin

    def with_only(self, fields: Collection[str], *, source: bool) -> Self:
        if self.records is None:
            return self
        named, whole = self.fields.kept()
        return self._with(records=self.records.with_only(named, whole={*fields, *whole}))

    def describing(self, records: Records) -> Self:
        self.fields.check(records, expected=self.records.fields if self.records else {})
        return self._with(records=records.after(self.records) if self.records else records)

    @property
    def fields_read(self) -> Collection[str]:
        return self.fields.read

    @property
    def lacks_records(self) -> bool:
        return self.records is None and bool(self.fields.read)

    @property
    def tokenizer(self) -> Tokenizer:
        return self._tokenizer

    @property
    def rows(self) -> int:
        return len(self.records) if self.records else 1

    @property
    def is_endless(self) -> bool:
        return self.grammar.is_cut_short

    @property
    def rewrites(self) -> Mapping[str, str]:
        return {name: self.grammar.files[name] for name in self.grammar.rewrites}

    def place(self, row: int) -> str:
        """What to call one document in a message."""
        return self.records.places[row] if self.records else self.name

    def __repr__(self) -> str:
        return f"<document author {self.name}>"

    def facts(self) -> dict[str, object]:
        return {
            "author": self.name,
            "kind": "document author",
            "tokenizer": self.tokenizer,
            "rules": len({rule.name for rule in self.grammar.rules.values()}),
            "records": len(self.records or ()),
        }

    @property
    def printed_fields(self) -> frozenset[str]:
        return self.fields.printed

    # A large grammar has other forms, with the same texts.

    def is_small(self) -> bool:
        if self.lacks_records:
            return True  # or at any rate, there is nothing to expand it for yet
        return self._refusal(_SMALL) is None

    def form_for(self, sight: Sight) -> Self:
        if self.is_small():
            return self
        refusals = []
        for form in self._forms(sight):
            if (refusal := form._refusal(MAX_ARCS)) is None:
                return form
            refusals.append(refusal)
        raise refusals[0]

    def _forms(self, sight: Sight) -> Iterator[Self]:
        """Those that would serve, the smallest first."""
        from fst_gen.authors.grammar.packing.packer import hidden_parts, hidden_whole

        can_hide = sight.allows_hiding and self.tokenizer in ("natural", "lines")
        if sight == BLIND and (whole := hidden_whole(self.grammar)):
            yield self._form(whole, "all")
        elif can_hide and (parts := hidden_parts(self.grammar, sight.phrases or ())):
            yield self._form(parts, "parts")
        else:
            yield self
            if sight.phrases == frozenset():
                yield self._form(self.grammar, "nothing", in_letters=True)

    def _form(self, grammar: Grammar, hides: Hides, *, in_letters: bool = False) -> Self:
        expansion = Expansion(grammar, self.fields.printed, self.tokenizer, in_letters=in_letters)
        return self._with(_expansion=expansion, _hides=hides)

    def _refusal(self, most_arcs: int) -> TooLargeError | None:
        try:
            self._expansion.template(self._judge(np.array([0])), most_arcs)
        except TooLargeError as refusal:
            return refusal
        return None

    @property
    def hides_words(self) -> bool:
        return self._hides != "nothing"

    @property
    def hides_lengths(self) -> bool:
        return self._hides == "all"

    def offer(self, rows: Ints, *, stand_ins: bool = False) -> Drafts:
        _, filling, product = self._shared(rows, stand_ins)
        kind: type[Drafts] = Drafts
        extras: dict[str, Any] = {}
        if filling.hidden or filling.goes_on.any():
            from fst_gen.authors.grammar.packing import drafts

            kind, extras = drafts.LetterDrafts, {"goes_on": filling.goes_on}
            if filling.hidden:
                kind = drafts.WholeDrafts if self._hides == "all" else drafts.HiddenDrafts
                extras = {"hidden": filling.hidden}
        lattice = product.lattice.folded()
        return kind(
            self.name,
            filling.vocabulary,
            lattice,
            spans=filling.spans,
            own=lattice,
            data=self.records,
            rows=rows,
            slot_of=filling.slot_of,
            values=filling.values,
            multiline=self.grammar.has_line_breaks,
            is_cut_short=self.grammar.is_cut_short,
            **extras,
        )

    def kind_of_record(self) -> tuple[Hashable, Callable[[Repertoire], Repertoire]]:
        judge = self._judge(np.array([0]))
        sharing, start, answers, filling = self._expansion.reading(judge)
        seen = (start, answers, filling.vocabulary.steps)
        own = {"vocabulary": filling.vocabulary, "spans": filling.spans, "data": self.records}
        return (sharing, *(array.tobytes() for array in seen)), partial(replace, **own)

    def unsaid(self, rows: Ints) -> dict[str, Ints]:
        """For each field, the rows that have it, and have a text that does not state it."""
        template, _, product = self._shared(rows, stand_ins=True)
        lattice, judge, found = product.lattice, self._judge(rows), {}
        sources = {said: {p[0] for s in said for p in lineage(s)} for said in set(template.stated)}
        for field in self.records.fields if self.records else ():
            states = np.array([field in sources[said] for said in template.stated])
            is_silent = least(lattice, states[product.origin])[lattice.starts] == 0
            found[field] = rows[is_silent & judge.answers(Condition((field,), "holds"))]
        return found

    def _shared(self, rows: Ints, stand_ins: bool) -> tuple[Template, Filling, Product]:
        found = self._expansion.lattice(self._judge(rows), stand_ins=stand_ins)
        for row in rows[~found[2].lattice.has_path]:
            judge = self._judge(np.array([row]))
            raise no_wording(self._expansion, judge, self.place(row), self.records)
        return found

    def _judge(self, rows: Ints) -> Judge:
        if self.records is None:
            for field, place in self.fields.read.items():
                raise place.error(f"{{{field}}} needs a record. Give some with --data FILE.")
        return Judge(
            Batch(self.records or Records(self.name, [{}], [self.name]), rows, self._usage)
        )
