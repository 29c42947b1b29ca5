"""What is still to be said at some point in a grammar, and the ways to go on from a choice."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fst_gen.authors.grammar.questions import Question
from fst_gen.authors.grammar.syntax import (
    AnyOrder,
    Call,
    Choice,
    Each,
    Grammar,
    Item,
    Literal,
    Sign,
    Slot,
    Wording,
    reachable_calls,
)
from fst_gen.text.records import FieldPath

Scope = tuple[tuple[str, FieldPath], ...]
"""The list items that the variables of `{each ...}` stand for, innermost first."""
Picks = frozenset[tuple[str, Wording]]
"""The alternatives used so far, of rules that `<another ...>` may yet call."""


@dataclass(eq=False, slots=True)
class Agenda:
    """An item and all that follows it. Equal agendas are one object, so paths meet again."""

    item: Item
    scope: Scope
    rest: "Agenda | None"
    done: tuple[int, ...]  # the parts of an AnyOrder that are said; or how many items of an Each
    awaited: frozenset[str]  # the rules that `<another ...>` may yet call

    def path(self, slot: Slot) -> FieldPath:
        for variable, path in self.scope:
            if variable == slot.path[0]:
                return path + slot.path[1:]
        return slot.path


class Branch(NamedTuple):
    weight: float
    agenda: Agenda | None
    picks: Picks
    questions: tuple[Question, ...] = ()


class Planner:
    """Makes the agendas of one grammar, for lists of up to `longest_list(path)` items."""

    def __init__(self, grammar: Grammar, longest_list: Callable[[FieldPath], int]) -> None:
        self._rules, self._longest_list = grammar.rules, longest_list
        self._agendas: dict[tuple[object, ...], Agenda] = {}
        self._separators: dict[str, Wording] = {}
        self._varied = {i.name for i in grammar.items() if isinstance(i, Call) and i.another}
        self._awaited_in: dict[int, frozenset[str]] = {}

    def then(self, wording: Wording, scope: Scope, rest: Agenda | None) -> Agenda | None:
        """The agenda that has `wording` before `rest`."""
        for item in reversed(wording):
            rest = self._agenda(item, scope, rest)
        return rest

    def opened(self, agenda: Agenda) -> Wording | None:
        """What the first item stands for, if that takes no choice."""
        item = agenda.item
        if isinstance(item, Call) and item.name not in self._varied:
            return (self._rules[item.name].body,)
        return item.options[0] if isinstance(item, Choice) and len(item.options) == 1 else None

    def branches(self, agenda: Agenda, picks: Picks) -> Iterator[Branch]:
        """The ways on from an agenda whose first item is a choice."""
        item, scope, rest = agenda.item, agenda.scope, agenda.rest
        if isinstance(item, Choice):
            for weight, option in zip(item.weights, item.options, strict=True):
                yield Branch(weight, self.then(option, scope, rest), picks)
        elif isinstance(item, Call):
            body = self._rules[item.name].body
            for weight, option in zip(body.weights, body.options, strict=True):
                if not (item.another and (item.name, option) in picks):
                    picked = picks | {(item.name, option)}
                    yield Branch(weight, self.then(option, scope, rest), picked)
        elif isinstance(item, AnyOrder):
            is_last = len(agenda.done) + 1 == len(item.parts)
            before = self._separator(item.conjunction, is_last) if agenda.done else ()
            for index, part in enumerate(item.parts):
                if index not in agenda.done:
                    done = tuple(sorted((*agenda.done, index)))
                    after = rest if is_last else self._agenda(item, scope, rest, done)
                    yield Branch(1, self.then(before + part, scope, after), picks)
        elif isinstance(item, Each):
            yield from self._next_list_item(item, agenda, picks)

    def _next_list_item(self, each: Each, agenda: Agenda, picks: Picks) -> Iterator[Branch]:
        """Records differ in the lengths of their lists, so each item is behind a question."""
        items, (index,) = agenda.path(each.items), agenda.done or (0,)
        has_this = Question((*items, index))
        if index:
            yield Branch(1, agenda.rest, picks, (has_this._replace(negated=True),))
            if index >= self._longest_list(items):
                return
        after = self._agenda(each, agenda.scope, agenda.rest, (index + 1,))
        body = self.then(each.body, ((each.variable, has_this.path), *agenda.scope), after)
        for is_last in (False, True):
            before = self._separator(each.conjunction, is_last) if index else ()
            has_next = Question((*items, index + 1), negated=is_last)
            yield Branch(1, self.then(before, agenda.scope, body), picks, (has_this, has_next))

    def _separator(self, conjunction: str | None, before_last: bool) -> Wording:
        if conjunction is None:
            return (Sign.SPACE,)
        word = conjunction if before_last else ","
        return self._separators.setdefault(word, (Sign.SPACE, Literal(word), Sign.SPACE))

    def _agenda(
        self, item: Item, scope: Scope, rest: Agenda | None, done: tuple[int, ...] = ()
    ) -> Agenda:
        key = (id(item), scope, rest, done)
        if (agenda := self._agendas.get(key)) is None:
            awaited = rest.awaited if rest else frozenset()
            if self._varied:
                awaited |= self._awaited(item)
            agenda = self._agendas[key] = Agenda(item, scope, rest, done, awaited)
        return agenda

    def _awaited(self, item: Item) -> frozenset[str]:
        if id(item) not in self._awaited_in:
            calls = reachable_calls(item, self._rules)
            self._awaited_in[id(item)] = frozenset(call.name for call in calls if call.another)
        return self._awaited_in[id(item)]
