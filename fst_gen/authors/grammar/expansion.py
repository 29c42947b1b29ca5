"""One form of a grammar, expanded when it is needed and kept while it serves."""

from dataclasses import dataclass, field, replace

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.authors.grammar.batch import Batch
from fst_gen.authors.grammar.conditions import Condition
from fst_gen.authors.grammar.filling import Filling, fill
from fst_gen.authors.grammar.guards import Judge
from fst_gen.authors.grammar.sharing import shared
from fst_gen.authors.grammar.syntax import Grammar
from fst_gen.authors.grammar.template import MAX_ARCS, Template, expand
from fst_gen.authors.grammar.walk import Facts
from fst_gen.errors import TooLargeError
from fst_gen.machine.product import Product
from fst_gen.text.records import FieldPath
from fst_gen.text.tokens import Tokenizer

_MOST_KEPT = 256  # sets of facts; a template for more than one batch has is not worth its size


@dataclass
class _Needs:
    """What a template must allow for."""

    facts: dict[Facts, None]
    with_stops: set[str]
    longest: dict[FieldPath, int] = field(default_factory=dict)  # of each list that was reached

    def meets(self, other: "_Needs", batch: Batch) -> bool:
        has_room = all(batch.longest_list(path) <= most for path, most in self.longest.items())
        return (
            has_room
            and self.facts.keys() >= other.facts.keys()
            and self.with_stops >= other.with_stops
        )


class Expansion:
    def __init__(self, grammar: Grammar, printed: frozenset[str], *, in_letters: bool) -> None:
        """`printed` are the keys of the fields that may be. `in_letters` is as for `expand`."""
        self.grammar, self._printed, self.in_letters = grammar, printed, in_letters
        self._once = [grammar.path(fact) for fact in grammar.once]
        self._kept: tuple[_Needs, Template] | None = None
        self._refused: dict[int, tuple[_Needs, TooLargeError]] = {}  # by the limit on arcs

    def lattice(
        self, judge: Judge, tokenizer: Tokenizer, *, stand_ins: bool
    ) -> tuple[Template, Filling, Product]:
        """The texts of a batch of records. Some may have none."""
        template = self.template(judge)
        filling = fill(template.words, judge.batch, tokenizer)
        return template, filling, shared(template, judge, filling, stand_ins=stand_ins)

    def template(self, judge: Judge, most_arcs: int = MAX_ARCS) -> Template:
        """With a start for each record."""
        batch, (facts, which) = judge.batch, self.facts_to_state(judge)
        needs = _Needs(dict.fromkeys(facts), set(filter(batch.may_end_in_stop, self._printed)))
        if not (self._kept and self._kept[0].meets(needs, batch)):
            self._kept = self._expanded(needs, batch, most_arcs)
        needs, template = self._kept
        number = {unsaid: index for index, unsaid in enumerate(needs.facts)}
        starts = template.lattice.starts[[number[unsaid] for unsaid in facts]]
        return replace(template, lattice=replace(template.lattice, starts=starts[which]))

    def _expanded(self, needs: _Needs, batch: Batch, most_arcs: int) -> tuple[_Needs, Template]:
        """For these records and, if there is room, for those before: more may come like them."""
        for limit, (refused, refusal) in self._refused.items():
            if limit >= most_arcs and not refused.longest and needs.meets(refused, batch):
                raise refusal
        attempts = [needs]
        if self._kept and len((old := self._kept[0]).facts) < _MOST_KEPT:
            both = _Needs(
                old.facts | needs.facts, old.with_stops | needs.with_stops, {**old.longest}
            )
            attempts.insert(0, both)
        for attempt in attempts:

            def longest(path: FieldPath, known: dict[FieldPath, int] = attempt.longest) -> int:
                known[path] = max(known.get(path, 0), batch.longest_list(path))
                return known[path]

            try:
                return attempt, expand(self.grammar, [*attempt.facts], longest, attempt.with_stops, in_letters=self.in_letters, most_arcs=most_arcs)
            except TooLargeError as error:
                refusal = error
        self._refused[most_arcs] = needs, refusal
        raise refusal

    def facts_to_state(self, judge: Judge) -> tuple[list[Facts], Ints]:
        """The sets of `once:` facts that records have, and which set each record has."""
        given = [judge.answers(Condition(path)).tolist() for path in self._once]
        numbers: dict[tuple[bool, ...], int] = {}
        patterns = zip(*given, strict=True) if given else [()] * len(judge.batch)
        which = np.array([numbers.setdefault(pattern, len(numbers)) for pattern in patterns])
        facts = [
            frozenset(p for p, has in zip(self._once, row, strict=True) if has) for row in numbers
        ]
        return facts, which
