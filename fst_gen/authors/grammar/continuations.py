"""Continuations: what is still to be said at some point in a grammar, and the ways to go on."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

from fst_gen.authors.grammar import lists
from fst_gen.authors.grammar.analysis import Fold, Outcomes, Says
from fst_gen.authors.grammar.conditions import AnyCondition, Condition, Elses
from fst_gen.authors.grammar.formulas import Scope, fact_of
from fst_gen.authors.grammar.lists import Event, Guess, Joint, Lists
from fst_gen.authors.grammar.memory import Apply, Keep, Memory, Record
from fst_gen.authors.grammar.spelling import Blank
from fst_gen.authors.grammar.syntax import (
    AnyOrder,
    Call,
    Choice,
    Each,
    Grammar,
    Hidden,
    Item,
    Literal,
    Modified,
    Modifier,
    Pop,
    Recall,
    Save,
    Sign,
    Wording,
    stated,
    wordings,
)
from fst_gen.text.records import FieldPath

H = TypeVar("H", bound=Hashable)

Step = Item | Blank | Record | Keep | Apply | Event | Joint | Guess
Picks = frozenset[tuple[str, Wording, int]]
"""The alternatives used so far, of rules that `<another ...>` may yet call. The number counts
those of a hidden list."""
_RECORD, _CAPITALIZE = Record(), Modifier("capitalize")


class Ahead(NamedTuple):
    """What may yet come, and so what is worth remembering."""

    varied: frozenset[str] = frozenset()  # the rules that `<another ...>` may call
    recalled: frozenset[str] = frozenset()
    facts: frozenset[FieldPath] = frozenset()  # the `once:` facts that may be said

    def union(self, other: "Ahead") -> "Ahead":
        if other is self or not any(other):
            return self
        return Ahead(
            self.varied | other.varied, self.recalled | other.recalled, self.facts | other.facts
        )


NOTHING_AHEAD = Ahead()


@dataclass(eq=False, slots=True)
class Continuation:
    """A stack of the items still to be said. Equal stacks are one object, so paths meet again."""

    item: Step
    scope: Scope
    rest: "Continuation | None"
    done: tuple[int, ...]  # the parts of an AnyOrder that are said; or how many items of an Each
    ahead: Ahead
    says: Says | None = None  # worked out only where a sentence may end


class Branch(NamedTuple):
    weight: float
    steps: Sequence[Step]  # in the scope of the choice
    rest: Continuation | None
    picks: Picks
    conditions: tuple[AnyCondition, ...] = ()


class Planner:
    """Makes the continuations of one grammar, for lists of up to `longest_list(path)` items."""

    def __init__(self, grammar: Grammar, longest_list: Callable[[FieldPath], int]) -> None:
        self._grammar, self._rules, self._longest_list = grammar, grammar.rules, longest_list
        self._continuations: dict[tuple[object, ...], Continuation] = {}
        self._interned: dict[Hashable, Hashable] = {}
        self._elses, items = Elses(grammar), list(grammar.items())
        self._varied = grammar.varied
        self._popped = {item.name for item in items if isinstance(item, Pop)}
        self._once = frozenset(map(grammar.path, grammar.once))
        self._variables = {item.variable for item in items if isinstance(item, Each)}
        self._ahead: Callable[[Item], Ahead] = lambda item: NOTHING_AHEAD
        if self._varied or self._once or any(isinstance(item, Recall) for item in items):
            self._ahead = Fold(grammar, self._within, NOTHING_AHEAD, settle=True)
        self.exhausted: dict[str, Call] = {}  # the calls that have found no alternative left

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self._grammar)

    def then(
        self, steps: Sequence[Step], scope: Scope, rest: Continuation | None
    ) -> Continuation | None:
        """The continuation that has `steps` before `rest`."""
        for step in reversed(steps):
            rest = self._continuation(step, scope, rest)
        return rest

    def may_end_in_marks(self, todo: Continuation | None) -> bool:
        """Whether all that is left may be marks with no word, such as an emoji."""
        unknown = []
        while todo and todo.says is None:
            unknown.append(todo)
            todo = todo.rest
        says = todo.says if todo and todo.says else Says.NOTHING
        for todo in reversed(unknown):
            first = ~Says(0) if todo.done or isinstance(todo.item, Apply) else Says.NOTHING
            if not todo.done and isinstance(todo.item, Item):
                first = self._outcomes(todo.item)
            says = todo.says = first.then(says)
        return Says.MARKS in says

    def opened(self, todo: Continuation, memory: Memory) -> Continuation | bool | None:
        """With the first item replaced by what it stands for; False if that takes a choice."""
        steps: Sequence[Step]
        match item := todo.item:
            case Call() if self._rules[item.name].name not in self._varied:
                steps = (self._rules[item.name].body,)
            case Choice(options=[steps]):
                pass
            case Recall() if len(tapes := memory.recalled(item.name)) < 2:
                steps = tapes[0] if tapes else item.otherwise
            case Save(name, options):
                keep = self._one(Keep(name, len(options), name in self._popped))
                steps = [*(step for option in options for step in (_RECORD, *option)), keep]
            case Modified(body, (*others, last)) if last == _CAPITALIZE:
                # This one needs no tape, so the choices of a whole paragraph do not multiply.
                inner = (_RECORD, *body, self._one(Apply((*others,)))) if others else body
                steps = (Sign.UPPER, *inner, Sign.END_UPPER)
            case Modified(body, modifiers):
                steps = (_RECORD, *body, self._one(Apply(modifiers)))
            case _:
                return False
        return self.then(steps, todo.scope, todo.rest)

    def breadth(self, todo: Continuation) -> int:
        """About how many branches it has."""
        item = todo.item
        item = self._rules[item.name].body if isinstance(item, Call) else item
        return len(item.options) if isinstance(item, Choice) else 2

    def branches(
        self, todo: Continuation, picks: Picks, memory: Memory, open_lists: Lists
    ) -> Iterator[Branch]:
        """The ways on from a continuation whose first item is a choice."""
        match item := todo.item:
            case Choice():
                for weight, option, conditions in self._options(item, todo.scope):
                    yield Branch(weight, option, todo.rest, picks, conditions)
            case Call():
                yield from self._picks(item, todo, picks)
            case Recall():
                yield from (
                    Branch(1, tape, todo.rest, picks) for tape in memory.recalled(item.name)
                )
            case Joint():
                for before, guess in lists.guesses(item, open_lists[-1].said):
                    yield Branch(1, [*map(self._one, before), self._one(guess)], todo.rest, picks)
            case AnyOrder():
                yield from self._next_part(item, todo, picks)
            case Each():
                yield from self._next_list_item(item, todo, picks)

    def _options(
        self, choice: Choice, scope: Scope
    ) -> Iterator[tuple[float, Wording, tuple[AnyCondition, ...]]]:
        for index, (weight, option) in enumerate(zip(choice.weights, choice.options, strict=True)):
            is_else = index and Sign.ELSE in (item for item in option[:2] if type(item) is Sign)
            yield weight, option, (self._elses.condition(choice, index, scope),) if is_else else ()

    def _picks(self, call: Call, todo: Continuation, picks: Picks) -> Iterator[Branch]:
        """An alternative that hides a list stands for each member used, and for all the others."""
        rule, is_exhausted = self._rules[call.name], True
        is_remembered = rule.name in todo.ahead.varied
        for weight, option, conditions in self._options(rule.body, todo.scope):
            members = max((i.members for i in option if isinstance(i, Hidden)), default=0)
            if not is_remembered:
                yield Branch(weight, option, todo.rest, picks, conditions)
                continue
            for used in range(members or 1):
                is_new = (pick := (rule.name, option, used)) not in picks
                if is_new or not call.another:
                    share = (members - used if is_new else 1) / members if members else 1
                    steps = [self._member(item, used) for item in option] if members else option
                    yield Branch(weight * share, steps, todo.rest, picks | {pick}, conditions)
                    is_exhausted = False
                if is_new:
                    break
        if is_remembered and is_exhausted:
            self.exhausted.setdefault(rule.name, call)

    def _member(self, item: Item, number: int) -> Item:
        return self._one(replace(item, instance=number)) if isinstance(item, Hidden) else item

    def _next_part(self, item: AnyOrder, todo: Continuation, picks: Picks) -> Iterator[Branch]:
        is_last = len(todo.done) + 1 == len(item.parts)
        before, after = self._around(item, is_first=not todo.done, is_last=is_last)
        for index, part in enumerate(item.parts):
            if index not in todo.done:
                done = tuple(sorted((*todo.done, index)))
                rest = (
                    todo.rest if is_last else self._continuation(item, todo.scope, todo.rest, done)
                )
                yield Branch(1, [*before, *part, *after], rest, picks)

    def _next_list_item(self, each: Each, todo: Continuation, picks: Picks) -> Iterator[Branch]:
        """Records differ in the lengths of their lists, so each item is behind a condition."""
        items, (index,) = self._grammar.path(each.items, todo.scope), todo.done or (0,)
        has_this = Condition((*items, index))
        scope = ((each.variable, has_this.path), *todo.scope)
        for is_last in (False, True)[index + 1 >= self._longest_list(items) :]:
            before, after = self._around(each, is_first=not index, is_last=is_last)
            rest = todo.rest
            if not is_last:
                rest = self._continuation(each, todo.scope, rest, (index + 1,))
            body = self.then(each.body, scope, self.then(after, todo.scope, rest))
            has_next = Condition((*items, index + 1), negated=is_last)
            yield Branch(1, before, body, picks, (has_this, has_next))

    def _around(
        self, item: AnyOrder | Each, *, is_first: bool, is_last: bool
    ) -> tuple[list[Step], list[Step]]:
        """What comes before and after one part of a list."""
        if item.conjunction and any(Says.NOTHING in self._outcomes.of(w) for w in wordings(item)):
            before: list[Step] = [*[Event.OPEN] * is_first, self._one(Joint(item.conjunction))]
            return before, [Event.END_PART, *[Event.CLOSE] * is_last]
        separator = () if is_first else lists.separator(item.conjunction, before_last=is_last)
        return [self._one(step) for step in separator], []

    def _one(self, step: H) -> H:
        """Continuations tell steps apart by their identity."""
        return self._interned.setdefault(step, step)  # type: ignore[return-value]

    def _continuation(
        self, step: Step, scope: Scope, rest: Continuation | None, done: tuple[int, ...] = ()
    ) -> Continuation:
        key = (step if type(step) in (Literal, Blank, Hidden) else id(step), scope, rest, done)
        if (todo := self._continuations.get(key)) is None:
            ahead = rest.ahead if rest else NOTHING_AHEAD
            if type(step) not in (Literal, Sign) and isinstance(step, Item):
                ahead = ahead.union(self._ahead(step))
            todo = self._continuations[key] = Continuation(step, scope, rest, done, ahead)
        return todo

    def _within(self, item: Item, inner: Fold[Ahead]) -> Ahead:
        ahead = NOTHING_AHEAD
        if isinstance(item, Call):
            varied = [self._rules[item.name].name] * item.another
            return inner.called(item).union(Ahead(varied=frozenset(varied)))
        if isinstance(item, Recall):
            ahead = Ahead(recalled=frozenset([item.name]))
        elif slot := stated(item):
            path = fact_of(self._grammar.path(slot))
            is_known = path[0] not in self._variables  # through one, any fact may be meant
            ahead = Ahead(facts=self._once & {path} if is_known else self._once)
        for wording in () if isinstance(item, Choice) and item.is_list else wordings(item):
            for each in wording:
                ahead = ahead.union(inner(each))
        return ahead
