"""One form of a grammar, expanded when it is needed and kept while it serves."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from fst_gen.arrays import Bools, Ints
from fst_gen.authors.grammar.batch import Batch
from fst_gen.authors.grammar.conditions import Condition
from fst_gen.authors.grammar.filling import Filler, Filling
from fst_gen.authors.grammar.guards import Judge
from fst_gen.authors.grammar.sharing import Sharing
from fst_gen.authors.grammar.syntax import Grammar
from fst_gen.authors.grammar.template import MAX_ARCS, Template, expand
from fst_gen.authors.grammar.walk import Facts
from fst_gen.errors import TooLargeError
from fst_gen.machine.product import Product
from fst_gen.text.records import FieldPath
from fst_gen.text.tokens import Tokenizer

_MOST_FORESEEN = 9  # once: facts, for every set of which a template may be worth its size


@dataclass
class _Needs:
    """What a template must allow for."""

    facts: dict[Facts, int]  # with the start for each, once there is a template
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
    def __init__(
        self, grammar: Grammar, printed: frozenset[str], tokenizer: Tokenizer, *, in_letters: bool
    ) -> None:
        """`printed` are the keys of the fields that may be. `in_letters` is as for `expand`."""
        self.grammar, self._printed, self.in_letters = grammar, printed, in_letters
        self.tokenizer = tokenizer
        self._once = [grammar.path(fact) for fact in grammar.once]
        self._kept: tuple[_Needs, Sharing] | None = None
        self._refused: dict[int, tuple[_Needs, TooLargeError]] = {}  # by the limit on arcs

    def lattice(self, judge: Judge, *, stand_ins: bool) -> tuple[Template, Filling, Product]:
        """The texts of a batch of records. Some may have none."""
        sharing, starts, answers, filling = self.reading(judge)
        product = sharing.lattice(starts, answers, filling, stand_ins=stand_ins)
        return sharing.template, filling, product

    def reading(self, judge: Judge) -> tuple[Sharing, Ints, Bools, Filling]:
        """All that the lattice is made from: each record's start, answers and values."""
        sharing, starts = self.template(judge)
        answers = np.array([judge.answers(guard) for guard in sharing.guards], bool)
        filling = self._filler.fill(judge.batch)
        return sharing, starts, answers.reshape(-1, len(starts)), filling

    def template(self, judge: Judge, most_arcs: int = MAX_ARCS) -> tuple[Sharing, Ints]:
        """One that serves all the records, and each one's start in it."""
        batch, (facts, which) = judge.batch, self.facts_to_state(judge)
        needs = _Needs(dict.fromkeys(facts, 0), set(filter(batch.may_end_in_stop, self._printed)))
        if not (self._kept and self._kept[0].meets(needs, batch)):
            needs, template = self._expanded(needs, batch, most_arcs)
            needs.facts = dict(zip(needs.facts, template.lattice.starts.tolist(), strict=True))
            self._kept = needs, Sharing(template)
            self._filler = Filler(template.words, self.tokenizer)
        needs, sharing = self._kept
        return sharing, np.array([needs.facts[unsaid] for unsaid in facts])[which]

    def _expanded(self, needs: _Needs, batch: Batch, most_arcs: int) -> tuple[_Needs, Template]:
        """For these records and, if there is room, for those before: more may come like them."""
        for limit, (refused, refusal) in self._refused.items():
            if limit >= most_arcs and not refused.longest and needs.meets(refused, batch):
                raise refusal
        attempts = [needs]
        if self._kept and len((old := self._kept[0]).facts) <= 2**_MOST_FORESEEN:
            longer = {path: most + most // 2 for path, most in old.longest.items()}
            both = _Needs(old.facts | needs.facts, old.with_stops | needs.with_stops, longer)
            attempts.insert(0, both)
            # Records that come one by one, or that already have many sets of facts, will have any.
            once, is_single = self._once, len(batch) == 1
            if len(once) <= _MOST_FORESEEN and (is_single or 4 * len(both.facts) > 2 ** len(once)):
                every = (frozenset(c) for n in range(len(once) + 1) for c in combinations(once, n))
                stops = {*self._printed} if is_single else both.with_stops
                attempts.insert(0, _Needs(dict.fromkeys(every, 0), stops, {**longer}))
        for attempt in attempts:

            def longest(path: FieldPath, known: dict[FieldPath, int] = attempt.longest) -> int:
                known[path] = max(known.get(path, 0), batch.longest_list(path))
                return known[path]

            try:
                return attempt, expand(
                    self.grammar,
                    [*attempt.facts],
                    longest,
                    attempt.with_stops,
                    in_letters=self.in_letters,
                    most_arcs=most_arcs,
                )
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
