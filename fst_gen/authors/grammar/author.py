"""A grammar and its records as a document author."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.authors.base import Author
from fst_gen.authors.drafts import Drafts
from fst_gen.authors.grammar.checks import check_fields, check_rules, fields_read
from fst_gen.authors.grammar.filling import Filling, fill
from fst_gen.authors.grammar.guards import Batch, Condition, Usage, written
from fst_gen.authors.grammar.parser import parse
from fst_gen.authors.grammar.sharing import shared
from fst_gen.authors.grammar.syntax import Each, Grammar, Slot, slots
from fst_gen.authors.grammar.template import Facts, Template, expand
from fst_gen.errors import FstGenError
from fst_gen.machine.product import Product
from fst_gen.machine.search import search
from fst_gen.machine.semiring import TROPICAL
from fst_gen.machine.sweep import least
from fst_gen.machine.table import Table
from fst_gen.text.records import Records
from fst_gen.text.tokens import Tokenizer


class GrammarAuthor(Author):
    """Says each record in every way that the grammar allows, or one text if it has no records."""

    ambiguous = writes_documents = True
    names_of_files = ("source",)

    def __init__(self, grammar: Grammar, records: Records | None, tokenizer: Tokenizer) -> None:
        self.grammar, self.records, self.name = grammar, records, grammar.source
        self._tokenizer, self._usage = tokenizer, Usage.of(grammar)
        self._expanded: tuple[dict[Facts, int], Template] | None = None
        self._with_stops: set[str] = set()
        if self.records is not None:
            check_fields(self.grammar, self.records)
        else:
            for field, slot in fields_read(self.grammar).items():
                raise slot.place.error(f"{{{field}}} needs a record. Give some with --data FILE.")

    @staticmethod
    def read(text: str, source: str) -> Grammar:
        """The checked tree of a grammar. `source` names it in messages."""
        grammar = parse(text, source)
        check_rules(grammar)
        return grammar

    def to_stored(self) -> dict[str, object]:
        grammar = {"text": self.grammar.text, "source": self.name}
        return {**grammar, "records": self.records, "tokenizer": self.tokenizer}

    def with_only(self, fields: Collection[str], *, source: bool) -> Self:
        if self.records is None:
            return self
        named = {
            step for item in self.grammar.items() for slot in slots(item) for step in slot.path
        }
        named.update(step for fact in self.grammar.once for step in fact.path)
        return type(self)(self.grammar, self.records.with_only(named, whole=fields), self.tokenizer)

    @classmethod
    def from_stored(
        cls, text: str, source: str, records: Records | None, tokenizer: Tokenizer
    ) -> Self:
        return cls(cls.read(text, source), records, tokenizer)

    @property
    def tokenizer(self) -> Tokenizer:
        return self._tokenizer

    @property
    def rows(self) -> int:
        return len(self.records) if self.records else 1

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
            "rules": len(self.grammar.rules),
            "records": len(self.records or ()),
        }

    @cached_property
    def printed_fields(self) -> frozenset[str]:
        items = list(self.grammar.items())
        lists = [item.items for item in items if isinstance(item, Each)]
        printed = {slot.path[0] for slot in items + lists if isinstance(slot, Slot)}
        return frozenset(field for field in fields_read(self.grammar) if field in printed)

    def offer(self, rows: Ints, *, stand_ins: bool = False) -> Drafts:
        _, filling, product = self._shared(rows, stand_ins)
        lattice = product.lattice.folded()
        return Drafts(
            self.name,
            filling.vocabulary,
            lattice,
            spans=filling.spans,
            own=lattice,
            data=self.records,
            rows=rows,
            slot_of=filling.slot_of,
            values=filling.values,
        )

    def unsaid(self, rows: Ints) -> dict[str, Ints]:
        """For each field, the rows that have it, and have a text that does not state it."""
        template, _, product = self._shared(rows, stand_ins=True)
        lattice, batch, found = product.lattice, self._batch(rows), {}
        for field in self.records.fields if self.records else ():
            states = np.array([any(path[0] == field for path in said) for said in template.stated])
            is_silent = least(lattice, states[product.origin])[lattice.starts] == 0
            found[field] = rows[is_silent & batch.answers(Condition((field,)))]
        return found

    def _shared(self, rows: Ints, stand_ins: bool) -> tuple[Template, Filling, Product]:
        batch = self._batch(rows)
        facts, which = self._facts_to_state(batch)
        template, starts = self._template(facts, batch)
        template = replace(template, lattice=replace(template.lattice, starts=starts[which]))
        filling = fill(template.words, batch, self.tokenizer)
        product = shared(template, batch, filling, stand_ins=stand_ins)
        for row in rows[~product.lattice.has_path]:
            raise self._no_wording(int(row))
        return template, filling, product

    def _batch(self, rows: Ints) -> Batch:
        return Batch(self.records or Records(self.name, [{}], [self.name]), rows, self._usage)

    def _facts_to_state(self, batch: Batch) -> tuple[list[Facts], Ints]:
        """The sets of `once:` facts that records have, and which set each record has."""
        once = [fact.path for fact in self.grammar.once]
        given = [batch.answers(Condition(path)).tolist() for path in once]
        numbers: dict[tuple[bool, ...], int] = {}
        patterns = zip(*given, strict=True) if once else [()] * len(batch)
        which = np.array([numbers.setdefault(pattern, len(numbers)) for pattern in patterns])
        facts = [frozenset(p for p, has in zip(once, row, strict=True) if has) for row in numbers]
        return facts, which

    def _template(self, facts: list[Facts], batch: Batch) -> tuple[Template, Ints]:
        """A template and its start for each set of facts. The last one serves again if it can."""
        if more := set(filter(batch.may_end_in_stop, self.printed_fields - self._with_stops)):
            self._with_stops, self._expanded = self._with_stops | more, None
        if self._usage.lists or not self._expanded or not self._expanded[0].keys() >= set(facts):
            template = expand(self.grammar, facts, batch.longest_list, self._with_stops)
            self._expanded = dict(zip(facts, template.lattice.starts, strict=True)), template
        starts, template = self._expanded
        return template, np.array([starts[unsaid] for unsaid in facts])

    def _no_wording(self, row: int) -> FstGenError:
        """Explains a record with no text, by the path on which it fails the fewest conditions."""
        batch = self._batch(np.array([row]))
        (facts,), _ = self._facts_to_state(batch)
        once = [fact.path for fact in self.grammar.once]
        supposed = [facts, *(facts | {path} for path in once), frozenset(once)]
        template = expand(self.grammar, supposed, batch.longest_list)
        guards = dict.fromkeys(guard for guards in template.guards for guard in guards)
        failing = {g for g in guards if g.test != "takes an" and not batch.answers(g)[0]}
        failed = [[guard for guard in guards if guard in failing] for guards in template.guards]
        lattice = template.lattice.with_cost(np.array([len(set(some)) for some in failed], float))
        fewest = least(lattice, lattice.cost)
        start = lattice.starts[fewest[lattice.starts].argmin()]
        paths = search(Table.of_totals(lattice, TROPICAL, fewest), start, {0: 0.0})
        nearest = [guard for arc in next(paths, []) for guard in failed[arc]]

        causes = []
        for path in dict.fromkeys(path for condition in nearest for path in condition.paths):
            value = batch.column(path).values[0]
            if self.records and path[0] not in self.records.fields:
                causes.append(f"no record has a field {path[0]}")
            else:
                causes.append(f"{written(path)} is {repr(value) if value else 'empty'}")
        if causes:
            return FstGenError(
                f"{self.place(row)}: {self.name} has no wording for this record, because "
                f"{' and '.join(causes)}. Change the record, or add a wording for this case."
            )
        stating = f" that states just {', '.join(sorted(map(written, facts)))}" if facts else ""
        return FstGenError(
            f"{self.place(row)}: {self.name} has no wording{stating}. Check that each once: fact "
            "can be said exactly once, and that each <another ...> has an alternative left."
        )
