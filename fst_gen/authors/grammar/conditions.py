"""What a wording asks of a record."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fst_gen.authors.grammar.formulas import Formula, Scope
from fst_gen.authors.grammar.syntax import (
    Call,
    Choice,
    Each,
    Grammar,
    Guard,
    Item,
    Literal,
    Recall,
    Sign,
    Slot,
    Wording,
    wordings,
)
from fst_gen.text.records import FieldPath
from fst_gen.text.tokens import is_word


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

    A missing value is neither more nor less than any other. So an `{else}` that says something,
    and does not test that value itself, cannot rest on such a comparison having failed.
    """

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._known: dict[tuple[int, Scope], tuple[AnyCondition, ...]] = {}
        self._made: dict[tuple[int, int, Scope], Either] = {}

    def condition(self, choice: Choice, option: int, scope: Scope) -> Either:
        if (key := (id(choice), option, scope)) not in self._made:
            ways = [self._applies(earlier, scope) for earlier in choice.options[:option]]
            own = choice.options[option]
            if any(map(_says_something, own)):
                tests = (i for i in own if isinstance(i, Guard) and i.test == "holds")
                tested = {self._grammar.path(test.subject, scope) for test in tests}
                ways = [tuple(_or_unknown(each, tested) for each in way) for way in ways]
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


def _says_something(item: Item) -> bool:
    return is_word(item.text) if isinstance(item, Literal) else not isinstance(item, Guard | Sign)


def _or_unknown(condition: AnyCondition, tested: set[FieldPath]) -> AnyCondition:
    """A comparison that also holds where a value that it needs is missing."""
    if isinstance(condition, Either):
        ways = tuple(tuple(_or_unknown(each, tested) for each in way) for way in condition.ways)
        return Either(ways, condition.negated)
    head = condition.path[0]
    is_sum = condition.test == "holds" and isinstance(head, Formula) and not head.name
    if not (condition.test[0] in "<>" or is_sum):
        return condition
    lacking = (Condition(path, negated=True) for path in condition.paths if path not in tested)
    return Either(((condition,), *((each,) for each in lacking)))
