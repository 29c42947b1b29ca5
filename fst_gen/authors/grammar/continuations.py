"""Continuations: what is still to be said at some point in a grammar, and the ways to go on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fst_gen.authors.grammar.guards import Condition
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
    reachable_items,
    stated,
)
from fst_gen.text.records import FieldPath

Scope = tuple[tuple[str, FieldPath], ...]
"""The list items that the variables of `{each ...}` stand for, innermost first."""
Picks = frozenset[tuple[str, Wording]]
"""The alternatives used so far, of rules that `<another ...>` may yet call."""


@dataclass(eq=False, slots=True)
class Continuation:
    """A stack of the items still to be said. Equal stacks are one object, so paths meet again."""

    item: Item
    scope: Scope
    rest: "Continuation | None"
    done: tuple[int, ...]  # the parts of an AnyOrder that are said; or how many items of an Each
    awaited: frozenset[str]  # the rules that `<another ...>` may yet call
    may_state: frozenset[FieldPath]  # the `once:` facts that may yet be said

    def path(self, slot: Slot) -> FieldPath:
        for variable, path in self.scope:
            if variable == slot.path[0]:
                return path + slot.path[1:]
        return slot.path


class Branch(NamedTuple):
    weight: float
    todo: Continuation | None
    picks: Picks
    conditions: tuple[Condition, ...] = ()


class Planner:
    """Makes the continuations of one grammar, for lists of up to `longest_list(path)` items."""

    def __init__(self, grammar: Grammar, longest_list: Callable[[FieldPath], int]) -> None:
        self._rules, self._longest_list = grammar.rules, longest_list
        self._continuations: dict[tuple[object, ...], Continuation] = {}
        self._separators: dict[str, Wording] = {}
        self._varied = {i.name for i in grammar.items() if isinstance(i, Call) and i.another}
        self._once = frozenset(slot.path for slot in grammar.once)
        self._variables = {item.variable for item in grammar.items() if isinstance(item, Each)}
        self._looks_ahead = bool(self._varied or self._once)
        self._ahead_of: dict[int, tuple[frozenset[str], frozenset[FieldPath]]] = {}

    def then(
        self, wording: Wording, scope: Scope, rest: Continuation | None
    ) -> Continuation | None:
        """The continuation that has `wording` before `rest`."""
        for item in reversed(wording):
            rest = self._continuation(item, scope, rest)
        return rest

    def opened(self, todo: Continuation) -> Wording | None:
        """What the first item stands for, if that takes no choice."""
        item = todo.item
        if isinstance(item, Call) and item.name not in self._varied:
            return (self._rules[item.name].body,)
        return item.options[0] if isinstance(item, Choice) and len(item.options) == 1 else None

    def branches(self, todo: Continuation, picks: Picks) -> Iterator[Branch]:
        """The ways on from a continuation whose first item is a choice."""
        item, scope, rest = todo.item, todo.scope, todo.rest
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
            is_last = len(todo.done) + 1 == len(item.parts)
            before = self._separator(item.conjunction, is_last) if todo.done else ()
            for index, part in enumerate(item.parts):
                if index not in todo.done:
                    done = tuple(sorted((*todo.done, index)))
                    after = rest if is_last else self._continuation(item, scope, rest, done)
                    yield Branch(1, self.then(before + part, scope, after), picks)
        elif isinstance(item, Each):
            yield from self._next_list_item(item, todo, picks)

    def _next_list_item(self, each: Each, todo: Continuation, picks: Picks) -> Iterator[Branch]:
        """Records differ in the lengths of their lists, so each item is behind a condition."""
        items, (index,) = todo.path(each.items), todo.done or (0,)
        has_this = Condition((*items, index))
        if index:
            yield Branch(1, todo.rest, picks, (has_this._replace(negated=True),))
            if index >= self._longest_list(items):
                return
        after = self._continuation(each, todo.scope, todo.rest, (index + 1,))
        body = self.then(each.body, ((each.variable, has_this.path), *todo.scope), after)
        for is_last in (False, True):
            before = self._separator(each.conjunction, is_last) if index else ()
            has_next = Condition((*items, index + 1), negated=is_last)
            yield Branch(1, self.then(before, todo.scope, body), picks, (has_this, has_next))

    def _separator(self, conjunction: str | None, before_last: bool) -> Wording:
        if conjunction is None:
            return (Sign.SPACE,)
        word = conjunction if before_last else ","
        return self._separators.setdefault(word, (Sign.SPACE, Literal(word), Sign.SPACE))

    def _continuation(
        self, item: Item, scope: Scope, rest: Continuation | None, done: tuple[int, ...] = ()
    ) -> Continuation:
        key = (id(item), scope, rest, done)
        if (todo := self._continuations.get(key)) is None:
            awaited, may_state = self._ahead(item)
            if rest:
                awaited, may_state = awaited | rest.awaited, may_state | rest.may_state
            todo = Continuation(item, scope, rest, done, awaited, may_state)
            self._continuations[key] = todo
        return todo

    def _ahead(self, item: Item) -> tuple[frozenset[str], frozenset[FieldPath]]:
        """The rules that an item may call by `<another ...>`, and the facts that it may state."""
        if id(item) not in self._ahead_of:
            items = list(reachable_items(item, self._rules)) if self._looks_ahead else []
            awaited = frozenset(i.name for i in items if isinstance(i, Call) and i.another)
            facts = {fact.path for inner in items if (fact := stated(inner))}
            # Through a list's variable, any fact may be meant.
            known = not any(path[0] in self._variables for path in facts)
            self._ahead_of[id(item)] = awaited, self._once & facts if known else self._once
        return self._ahead_of[id(item)]
