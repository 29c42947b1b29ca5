"""A grammar and its records as a document author."""

import math
from functools import cached_property
from typing import Self

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.authors.document import DocumentAuthor, Drafts
from fst_gen.authors.grammar.checks import check_fields, check_rules, fields_read
from fst_gen.authors.grammar.filling import fill
from fst_gen.authors.grammar.parser import parse
from fst_gen.authors.grammar.questions import Batch, Question, Usage, written
from fst_gen.authors.grammar.sharing import Survey, share
from fst_gen.authors.grammar.syntax import Each, Grammar, Slot
from fst_gen.authors.grammar.template import Facts, Template, expand
from fst_gen.errors import FstGenError
from fst_gen.machine.lattice import FINAL
from fst_gen.machine.semiring import TROPICAL
from fst_gen.machine.sweep import totals
from fst_gen.text.records import Records
from fst_gen.text.tokens import Tokenizer


class GrammarAuthor(DocumentAuthor):
    """Says each record in every way that the grammar allows."""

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

    @classmethod
    def from_stored(
        cls, text: str, source: str, records: Records | None, tokenizer: Tokenizer
    ) -> Self:
        return cls(cls.read(text, source), records, tokenizer)

    @property
    def tokenizer(self) -> Tokenizer:
        return self._tokenizer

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

    def drafts(self, rows: Ints, *, stand_ins: bool) -> Drafts:
        return self._drafts(rows, stand_ins)[0]

    def unsaid(self, rows: Ints) -> dict[str, Ints]:
        """For each field, the rows that have it, and have a text that does not state it."""
        drafts, survey, origin = self._drafts(rows, stand_ins=True)
        lattice, batch = drafts.lattice, self._batch(rows)
        found = {}
        for field in self.records.fields if self.records else ():
            states = [any(path[0] == field for path in arc.states) for arc in survey.arcs]
            mentions = np.array([*states, False], float)[origin]
            fewest = totals(lattice.with_cost(mentions), TROPICAL)
            assert fewest is not None
            is_silent = fewest[drafts.starts(lattice)] == 0
            found[field] = rows[is_silent & batch.answers(Question((field,)))]
        return found

    def _drafts(self, rows: Ints, stand_ins: bool) -> tuple[Drafts, Survey, Ints]:
        batch = self._batch(rows)
        facts, which = self._facts_to_state(batch)
        template, starts = self._template(facts, batch)
        survey = Survey(template, batch, fill(template.words, batch, self.tokenizer), stand_ins)
        drafts, origin = share(template, survey, starts[which], rows)
        for row in rows[drafts.starts(drafts.lattice) < 0]:
            raise self._no_wording(int(row))
        return drafts, survey, origin

    def _batch(self, rows: Ints) -> Batch:
        return Batch(self.records or Records(self.name, [{}], [self.name]), rows, self._usage)

    def _facts_to_state(self, batch: Batch) -> tuple[list[Facts], Ints]:
        """The sets of `once:` facts that records have, and which set each record has."""
        once = [fact.path for fact in self.grammar.once]
        given = [batch.answers(Question(path)).tolist() for path in once]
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
            self._expanded = dict(zip(facts, template.starts, strict=True)), template
        starts, template = self._expanded
        return template, np.array([starts[unsaid] for unsaid in facts])

    def _no_wording(self, row: int) -> FstGenError:
        """Explains a record with no text, by the path on which it fails the fewest questions."""
        batch = self._batch(np.array([row]))
        (facts,), _ = self._facts_to_state(batch)
        once = [fact.path for fact in self.grammar.once]
        supposed = [facts, *(facts | {path} for path in once), frozenset(once)]
        template = expand(self.grammar, supposed, batch.longest_list)
        questions = dict.fromkeys(q for arc in template.arcs for q in arc.questions)
        fails = {question: not batch.answers(question)[0] for question in questions}
        failed: dict[int, list[Question]] = {FINAL: []}
        for arc in template.arcs:
            here = [q for q in arc.questions if fails[q] and q.test != "takes an"]
            onward = list(dict.fromkeys(here + failed[arc.target]))
            if len(onward) < (len(failed[arc.source]) if arc.source in failed else math.inf):
                failed[arc.source] = onward
        nearest = min((failed[s] for s in template.starts if s in failed), key=len, default=[])

        causes = []
        for path in dict.fromkeys(path for question in nearest for path in question.paths):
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
