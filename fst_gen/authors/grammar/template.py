"""A grammar expanded into an acyclic graph that holds for any record, without listing its paths.

A state is a point at which the grammar has a choice: a continuation, with the little that must be
remembered of the text before it. An arc reads one branch as far as the next choice. It carries the
words, with blanks for values, and the guards that a record must pass to take it.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fst_gen.arrays import Ragged, offsets_of
from fst_gen.authors.grammar.continuations import Branch, Continuation, Picks, Planner
from fst_gen.authors.grammar.guards import Condition
from fst_gen.authors.grammar.spelling import Pen, Piece, Word, spell
from fst_gen.authors.grammar.syntax import Call, Each, Grammar, Guard, Literal, Sign, Slot, stated
from fst_gen.errors import TooLargeError
from fst_gen.labels import BOUNDARY, CLOSE_PHRASE, OPEN_PHRASE
from fst_gen.machine.lattice import FINAL, Lattice
from fst_gen.text.records import FieldPath

MAX_ARCS = 100_000
MAX_ITEMS_READ = 1_000_000
FIRST_WORD = CLOSE_PHRASE + 1

Facts = frozenset[FieldPath]
_READS_RECORD, _TAKES_NO_CHOICE = (Slot, Guard, Each), (Sign, Literal, Slot, Guard)
_UNPRINTED = {None: BOUNDARY, Sign.OPEN_PHRASE: OPEN_PHRASE, Sign.CLOSE_PHRASE: CLOSE_PHRASE}


@dataclass(frozen=True)
class Template:
    lattice: Lattice  # trimmed; its steps are unknown until the blanks are filled
    guards: list[tuple[Condition, ...]]  # [arcs]
    stated: list[tuple[FieldPath, ...]]  # [arcs]: what each tells the reader
    words: list[Word]  # the one at index i has the label FIRST_WORD + i

    def all_guards(self) -> Iterator[Condition]:
        return (guard for guards in dict.fromkeys(self.guards) for guard in guards)


class _Arc(NamedTuple):
    source: int
    target: int
    weight: float
    labels: tuple[int, ...]
    guards: tuple[Condition, ...] = ()
    stated: tuple[FieldPath, ...] = ()


class _State(NamedTuple):
    todo: Continuation | None
    unsaid: Facts  # rather than those said, so that records with other facts share their endings
    picks: Picks = frozenset()
    pen: tuple[tuple[Piece, ...], bool, FieldPath] = ((" ",), False, ())  # what it has not settled
    after_boundary: bool = False


def expand(
    grammar: Grammar,
    facts: Sequence[Facts],
    longest_list: Callable[[FieldPath], int],
    with_stops: Collection[str] = (),
) -> Template:
    """The template with a start for each set of `once:` facts that some record has.

    Only for the fields `with_stops` does it ask whether a value brings its own full stop.
    """
    return _Expansion(grammar, Planner(grammar, longest_list), with_stops).template(facts)


class _Expansion:
    def __init__(self, grammar: Grammar, planner: Planner, with_stops: Collection[str]) -> None:
        self._grammar, self._planner, self._with_stops = grammar, planner, with_stops
        self._once = {slot.path for slot in grammar.once}
        self._numbers: dict[object, int] = {}
        self._unexpanded: deque[tuple[int, _State]] = deque()
        self._arcs: list[_Arc] = []
        self._labels: dict[Word, int] = {}
        self._spelled: dict[tuple[Piece, ...], tuple[int, ...]] = {}
        self._rule, self._branches_read, self._items_read = grammar.start, 0, 0

    def template(self, facts: Sequence[Facts]) -> Template:
        whole = self._planner.then((self._rule.body,), (), None)
        starts = [self._number(_State(whole, unsaid)) for unsaid in facts]
        while self._unexpanded:
            number, state = self._unexpanded.popleft()
            for pen, branch in self._branches(state):
                self._read(number, state, pen, branch)

        arcs = sorted(self._arcs, key=lambda arc: arc.source)
        runs, cost = Ragged.of([arc.labels for arc in arcs]), -np.log([arc.weight for arc in arcs])
        source, target = np.array([arc[:2] for arc in arcs], np.int64).reshape(-1, 2).T
        first_arc = offsets_of(np.bincount(source, minlength=FINAL + 1 + len(self._numbers)))
        columns = np.zeros(len(arcs), np.int32), runs.offsets[:-1], runs.sizes, runs.values
        graph = Lattice(first_arc, target, cost, cost, *columns, np.array(starts))
        useful = graph.useful_arcs()
        arcs = [arcs[arc] for arc in useful.tolist()]
        guards, said = [arc.guards for arc in arcs], [arc.stated for arc in arcs]
        return Template(graph.trimmed(useful), guards, said, [*self._labels])

    def _number(self, key: object) -> int:
        new = FINAL + 1 + len(self._numbers)
        if (number := self._numbers.setdefault(key, new)) == new and isinstance(key, _State):
            self._unexpanded.append((number, key))
        return number

    def _branches(self, state: _State) -> Iterator[tuple[Pen, Branch]]:
        """The grammar's own choices or, where spelling depends on a value, the two answers."""
        assert state.todo is not None
        if (asked := _spelling_guard(state.todo, Pen(*state.pen))) is None:
            for branch in self._planner.branches(state.todo, state.picks):
                yield Pen(*state.pen), branch
            return
        for answer in (True, False):
            pen = Pen(*state.pen)
            (pen.settle_article if asked.test == "takes an" else pen.silence_stop)(answer)
            yield pen, Branch(1, state.todo, state.picks, (asked._replace(negated=not answer),))

    def _read(self, source: int, state: _State, pen: Pen, branch: Branch) -> None:
        """Add the arc for one branch, unless it repeats a `once:` fact or cannot come to one."""
        self._branches_read += 1
        todo, unsaid, guards, said = branch.todo, state.unsaid, list(branch.conditions), []
        while todo is not None and _spelling_guard(todo, pen) is None:
            item = todo.item
            self._count(item)
            if isinstance(item, _READS_RECORD) and not todo.done and (fact := stated(item)):
                said.append(path := todo.path(fact))
                if path in self._once and path not in unsaid:
                    return
                unsaid -= {path}
            if isinstance(item, _TAKES_NO_CHOICE):
                guards += self._write(todo, pen)
                todo = todo.rest
            elif (wording := self._planner.opened(todo)) is not None:
                todo = self._planner.then(wording, todo.scope, todo.rest)
            else:
                break
        if unsaid <= (todo.may_state if todo else frozenset()):
            labels, target = self._arrive(state, pen, todo, unsaid, branch.picks)
            self._add(_Arc(source, target, branch.weight, labels, (*guards,), (*said,)))

    def _write(self, todo: Continuation, pen: Pen) -> list[Condition]:
        """Give the pen an item that takes no choice, and return what it asks of the record."""
        match todo.item:
            case Sign() as sign:
                pen.sign(sign)
            case Literal() as literal:
                pen.literal(literal)
            case Slot() as slot:
                path = todo.path(slot)
                pen.blank(path, may_end_in_stop=path[0] in self._with_stops)
                return [Condition(path)]
            case Guard(subject, test, operands, negated):
                others = tuple(todo.path(o) if isinstance(o, Slot) else o for o in operands)
                return [Condition(todo.path(subject), test, others, negated)]
        return []

    def _arrive(
        self, left: _State, pen: Pen, todo: Continuation | None, unsaid: Facts, picks: Picks
    ) -> tuple[tuple[int, ...], int]:
        """The labels of what the pen has settled, and the state that holds the rest."""
        if todo is None:
            pen.settle_article(an=False)
        settled, rest = pen.lift() if todo else (tuple(pen.pieces), ())
        if settled not in self._spelled:
            self._spelled[settled] = tuple(map(self._label, spell(settled)))
        labels = self._spelled[settled]
        unmarked = [label for label in labels if label not in (OPEN_PHRASE, CLOSE_PHRASE)]
        after_boundary = unmarked[-1] == BOUNDARY if unmarked else left.after_boundary
        if todo is None:
            return labels if after_boundary else (*labels, BOUNDARY), FINAL
        picks = frozenset(pick for pick in picks if pick[0] in todo.awaited)
        unsettled = (rest, pen.capital, pen.last_value)
        return labels, self._number(_State(todo, unsaid, picks, unsettled, after_boundary))

    def _label(self, token: Word | Sign | None) -> int:
        if isinstance(token, Word):
            return self._labels.setdefault(token, FIRST_WORD + len(self._labels))
        return _UNPRINTED[token]

    def _add(self, arc: _Arc) -> None:
        """Add an arc, cut after each BOUNDARY, which may only be the last label of a run."""
        target, end = arc.target, len(arc.labels)
        for cut in range(end - 1, 0, -1):
            if arc.labels[cut - 1] == BOUNDARY:
                tail = arc.labels[cut:end]
                if (tail, target) not in self._numbers:
                    self._arcs.append(_Arc(self._number((tail, target)), target, 1, tail))
                target, end = self._numbers[tail, target], cut
        self._arcs.append(arc._replace(target=target, labels=arc.labels[:end]))

    def _count(self, item: object) -> None:
        self._items_read += 1 + (len(item.text) // 8 if isinstance(item, Literal) else 0)
        if isinstance(item, Call):
            self._rule = self._grammar.rules[item.name]
        if self._branches_read > MAX_ARCS or self._items_read > MAX_ITEMS_READ:
            raise TooLargeError(
                f"{self._rule.place}: at <{self._rule.name}>, the expanded grammar passes the "
                f"limit of {MAX_ARCS:,} alternatives or {MAX_ITEMS_READ:,} words and signs. Use "
                "fewer nested rules, any-order parts, once: facts, picks that must differ, or "
                "choices within one word."
            )


def _spelling_guard(todo: Continuation, pen: Pen) -> Condition | None:
    """What must be known of a value before the next item can be spelled, if anything."""
    if pen.awaits_word and isinstance(todo.item, Slot):
        return Condition(todo.path(todo.item), "takes an")
    if pen.last_value and isinstance(todo.item, Literal) and pen.may_double_stop(todo.item):
        return Condition(pen.last_value, "ends in a stop")
    return None
