"""What a wording asks of a record."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fst_gen.authors.grammar.formulas import Scope
from fst_gen.authors.grammar.syntax import (
    Call,
    Choice,
    Each,
    Grammar,
    Guard,
    Item,
    Recall,
    Slot,
    Wording,
    wordings,
)
from fst_gen.text.records import FieldPath


class Condition(NamedTuple):
    """A test of the value at `path`. An empty value passes none but a test for that."""

    path: FieldPath
    test: str = "is given"
    operands: tuple[str | FieldPath, ...] = ()
    negated: bool = False

    @classmethod
    def of(cls, guard: Guard, grammar: Grammar, scope: Scope) -> "Condition":
        others = (grammar.path(o, scope) if isinstance(o, Slot) else o for o in guard.operands)
        return cls(grammar.path(guard.subject, scope), guard.test, (*others,), guard.negated)

    @property
    def paths(self) -> tuple[FieldPath, ...]:
        return (self.path, *(other for other in self.operands if isinstance(other, tuple)))


@dataclass(frozen=True, eq=False)
class Either:
    """Holds if all the conditions of some way do."""

    ways: tuple[tuple["Condition | Either", ...], ...]
    negated: bool = False
    test = "either"

    @cached_property
    def paths(self) -> tuple[FieldPath, ...]:
        return tuple({path: 0 for way in self.ways for each in way for path in each.paths})


AnyCondition = Condition | Either


class Elses:
    """`{else}` holds where no alternative before it applies, whether that could finish or not.

    An alternative applies by its guards. If it has none, it applies where the values that it
    prints are given. One that asks nothing of the record is left out of account.
    """

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._known: dict[tuple[int, Scope], tuple[AnyCondition, ...]] = {}
        self._made: dict[tuple[int, int, Scope], Either] = {}

    def condition(self, choice: Choice, option: int, scope: Scope) -> Either:
        if (key := (id(choice), option, scope)) not in self._made:
            ways = (self._applies(earlier, scope) for earlier in choice.options[:option])
            self._made[key] = Either(tuple(filter(None, ways)), negated=True)
        return self._made[key]

    def _applies(self, wording: Wording, scope: Scope) -> tuple[AnyCondition, ...]:
        guards = (Condition.of(i, self._grammar, scope) for i in wording if isinstance(i, Guard))
        return tuple(guards) or tuple(need for i in wording for need in self._needs(i, scope))

    def _needs(self, item: Item, scope: Scope) -> tuple[AnyCondition, ...]:
        if isinstance(item, Slot):
            return (Condition(self._grammar.path(item, scope)),)
        if isinstance(item, Each):
            return (Condition((*self._grammar.path(item.items, scope), 0)),)
        if isinstance(item, Call):
            item = self._grammar.rules[item.name].body
        if isinstance(item, Recall) or not wordings(item):
            return ()
        if (key := (id(item), scope)) not in self._known:
            self._known[key] = ()  # should it call itself
            ways = tuple(self._applies(wording, scope) for wording in wordings(item))
            if not isinstance(item, Choice):
                self._known[key] = sum(ways, ())
            elif all(ways):
                self._known[key] = (Either(ways),)
        return self._known[key]
