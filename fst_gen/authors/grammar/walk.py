"""Reading a grammar from one choice to the next."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from fst_gen.authors.grammar import lists
from fst_gen.authors.grammar.conditions import AnyCondition, Condition
from fst_gen.authors.grammar.continuations import (
    NOTHING_AHEAD,
    Branch,
    Continuation,
    Picks,
    Planner,
)
from fst_gen.authors.grammar.formulas import Formula, Scope, fact_of
from fst_gen.authors.grammar.lists import Event, Guess, Lists
from fst_gen.authors.grammar.memory import Apply, Keep, Memory, Record, instance
from fst_gen.authors.grammar.spelling import Blank, Pen, Unsettled
from fst_gen.authors.grammar.syntax import (
    Call,
    Choice,
    Each,
    Edge,
    Grammar,
    Guard,
    Hidden,
    Item,
    Literal,
    Pop,
    Sign,
    Slot,
    stated,
)
from fst_gen.text.records import FieldPath

Facts = frozenset[FieldPath]


class Point(NamedTuple):
    """A choice, with all that matters there of the text before it."""

    todo: Continuation
    unsaid: Facts  # rather than those said, so that records with other facts share their endings
    picks: Picks = frozenset()
    pen: Unsettled = Unsettled()
    memory: Memory = Memory()
    lists: Lists = ()


@dataclass(slots=True)
class Walk:
    """One branch of a choice, as far as it has been read."""

    todo: Continuation | None
    unsaid: Facts
    picks: Picks
    pen: Pen
    memory: Memory
    lists: Lists
    guards: list[AnyCondition]
    stated: list[FieldPath] = field(default_factory=list)
    is_void: bool = False

    def arrival(self, held: Unsettled) -> Point:
        """Where it has come to, without what nothing ahead will ask for."""
        assert self.todo is not None
        ahead, picks = self.todo.ahead, self.picks
        picks = picks and frozenset(pick for pick in picks if pick[0] in ahead.varied)
        memory = self.memory.only(ahead.recalled) if self.memory.saved else self.memory
        return Point(self.todo, self.unsaid, picks, held, memory, self.lists)


class Walker:
    def __init__(self, grammar: Grammar, planner: Planner, with_stops: Collection[str]) -> None:
        self._grammar, self._planner, self._with_stops = grammar, planner, with_stops
        self._once = set(map(grammar.path, grammar.once))
        self._conditions: dict[tuple[int, Scope], Condition] = {}
        self._instances: dict[tuple[Continuation, Facts], int] = {}
        self.rule, self.items_read = grammar.start, 0  # how far it has come, for a refusal

    def start(self, facts: Facts) -> Point:
        whole = self._planner.then((self._grammar.start.body,), (), None)
        assert whole is not None
        return Point(whole, facts)

    def walks(
        self, point: Point, most_items: int, shuffle: Random | None = None
    ) -> Iterator[tuple[Branch, Walk]]:
        """Each branch that neither repeats a `once:` fact nor cannot come to one."""
        for pen, branch in self._branches(point, shuffle):
            todo = self._planner.then(branch.steps, point.todo.scope, branch.rest)
            guards = list(branch.conditions)
            walk = Walk(todo, point.unsaid, branch.picks, pen, point.memory, point.lists, guards)
            if self._read(walk, most_items):
                yield branch, walk

    def _branches(self, point: Point, shuffle: Random | None) -> Iterator[tuple[Pen, Branch]]:
        """The grammar's own choices or, where spelling depends on a value, the two answers."""
        if (asked := self._spelling_guard(point.todo, Pen(point.pen), point.memory)) is None:
            branches = [*self._planner.branches(point.todo, point.picks, point.memory, point.lists)]
            while shuffle and branches:
                yield Pen(point.pen), branches.pop(shuffle.randrange(len(branches)))
            for branch in branches:
                yield Pen(point.pen), branch
            return
        for answer in (True, False):
            pen = Pen(point.pen)
            (pen.settle_article if asked.test == "takes an" else pen.silence_stop)(answer)
            yield pen, Branch(1, (), point.todo, point.picks, (asked._replace(negated=not answer),))

    def _spelling_guard(self, todo: Continuation, pen: Pen, memory: Memory) -> Condition | None:
        """What must be known of a value before the next item can be spelled, if anything."""
        item = todo.item
        if memory.tapes:
            return None
        if pen.awaits_word and isinstance(item, Slot | Blank):
            path = self._grammar.path(item, todo.scope) if isinstance(item, Slot) else item.path
            return Condition(path, "takes an")
        if pen.last_value and isinstance(item, Literal) and pen.may_double_stop(item):
            return Condition(pen.last_value, "ends in a stop")
        return None

    def _read(self, walk: Walk, most_items: int) -> bool:
        pen = walk.pen
        while (todo := walk.todo) is not None and self.items_read <= most_items:
            if (pen.awaits_word or pen.last_value) and self._spelling_guard(todo, pen, walk.memory):
                break
            item = todo.item
            self.items_read += 1 + (len(item.text) // 8 if type(item) is Literal else 0)
            if type(item) in (Literal, Sign) and not (walk.lists or walk.memory.tapes):  # most are
                pen.write(item)  # type: ignore[arg-type]
                walk.todo = todo.rest
                continue
            if type(item) in (Slot, Guard, Each) and not todo.done and not self._note(todo, walk):
                return False
            if type(item) not in (Call, Choice) and self._take(todo, walk):
                walk.todo = todo.rest
                continue
            if type(item) is Call:
                self.rule = self._grammar.rules[item.name]
            if isinstance(opened := self._planner.opened(todo, walk.memory), bool):
                break
            walk.todo = opened
        return walk.unsaid <= (walk.todo.ahead if walk.todo else NOTHING_AHEAD).facts

    def _note(self, todo: Continuation, walk: Walk) -> bool:
        """Note what the item states. False if that has been said, and may be said only once."""
        if slot := stated(todo.item):  # type: ignore[arg-type]
            walk.stated.append(path := self._grammar.path(slot, todo.scope))
            if (fact := fact_of(path)) in self._once and fact not in walk.unsaid:
                return False
            walk.unsaid -= {fact}
        return True

    def _take(self, todo: Continuation, walk: Walk) -> bool:
        """Do what the first item says, unless it stands for other items."""
        match item := todo.item:
            case Literal() | Sign() | Edge() | Blank():
                self._write(item, walk)
            case Slot():
                walk.guards.append(Condition(path := self._grammar.path(item, todo.scope)))
                self._write(Blank(path), walk)
            case Guard():
                if (asked := self._conditions.get(key := (id(item), todo.scope))) is None:
                    asked = self._conditions[key] = Condition.of(item, self._grammar, todo.scope)
                walk.guards.append(asked)
            case Hidden():
                if walk.memory.tapes:  # no path comes twice to one place with the same facts left
                    place = todo, walk.unsaid
                    item = instance(item, self._instances.setdefault(place, len(self._instances)))
                self._write(item, walk)
            case Record():
                walk.memory = walk.memory.recording()
            case Keep():
                walk.memory = walk.memory.kept(item)
            case Pop(name):
                walk.memory = walk.memory.popped(name)
            case Apply():
                walk.memory, said = walk.memory.applied(item)
                for each in said:
                    self._write(each, walk)
            case Event() | Guess():
                walk.lists, is_wrong = lists.after(walk.lists, item)
                walk.is_void |= is_wrong
            case _:
                return False
        return True

    def _write(self, item: Item | Blank, walk: Walk) -> None:
        if walk.lists and (item is Sign.ARTICLE or not isinstance(item, Sign | Edge)):
            walk.lists = lists.after_words(walk.lists)
        if walk.memory.tapes:
            walk.memory = walk.memory.with_item(item)
        elif isinstance(item, Blank):
            head = item.path[0]
            may_stop = head in self._with_stops or (isinstance(head, Formula) and not head.name)
            walk.pen.blank(item.path, may_end_in_stop=may_stop)
        else:
            walk.pen.write(item)
