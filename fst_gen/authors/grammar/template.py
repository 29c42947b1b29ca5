"""A grammar expanded into an acyclic graph that holds for any record, without listing paths.

States are the grammar's choices. An arc carries the words up to the next choice, with blanks for
values, and the questions that a record must pass to take it.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fst_gen.authors.document import CLOSE_PHRASE, OPEN_PHRASE
from fst_gen.authors.grammar.agenda import Agenda, Branch, Picks, Planner
from fst_gen.authors.grammar.questions import Question
from fst_gen.authors.grammar.spelling import Pen, Piece, Word, spell
from fst_gen.authors.grammar.syntax import Call, Each, Grammar, Guard, Literal, Sign, Slot, stated
from fst_gen.errors import TooLargeError
from fst_gen.labels import BOUNDARY
from fst_gen.machine.lattice import FINAL
from fst_gen.text.records import FieldPath

MAX_ARCS = 100_000
MAX_ITEMS_READ = 1_000_000
FIRST_WORD = CLOSE_PHRASE + 1

Facts = frozenset[FieldPath]
_UNPRINTED = {None: BOUNDARY, Sign.OPEN_PHRASE: OPEN_PHRASE, Sign.CLOSE_PHRASE: CLOSE_PHRASE}


class Arc(NamedTuple):
    source: int
    target: int
    weight: float
    labels: tuple[int, ...]
    questions: tuple[Question, ...] = ()
    states: tuple[FieldPath, ...] = ()  # what it tells the reader


@dataclass(frozen=True)
class Template:
    """Arcs that lead to FINAL, each listed after all that leave its target."""

    arcs: list[Arc]
    states: int
    starts: list[int]  # one for each set of facts; it has no arcs if they cannot be stated
    words: list[Word]  # the one at index i has the label FIRST_WORD + i


class _State(NamedTuple):
    agenda: Agenda | None
    unsaid: Facts
    picks: Picks = frozenset()
    pieces: tuple[Piece, ...] = (" ",)
    capital: bool = False
    after_boundary: bool = False
    last_value: FieldPath = ()


def expand(
    grammar: Grammar,
    facts: Sequence[Facts],
    longest_list: Callable[[FieldPath], int],
    with_stops: Collection[str] = (),
) -> Template:
    """The template with a start for each set of `once:` facts that some record has.

    A state remembers the facts still unsaid, not those said, so all starts share their endings.
    Only for the fields `with_stops` does it ask whether a value brings its own full stop.
    """
    return _Expansion(grammar, Planner(grammar, longest_list), with_stops).template(facts)


class _Expansion:
    def __init__(self, grammar: Grammar, planner: Planner, with_stops: Collection[str]) -> None:
        self._with_stops = with_stops
        self._planner, self._rule = planner, grammar.start
        self._rules, self._once = grammar.rules, {slot.path for slot in grammar.once}
        self._numbers: dict[object, int] = {}
        self._leaving: dict[int, list[Arc]] = {FINAL: []}
        self._unexpanded: list[tuple[int, _State]] = []
        self._labels: dict[Word, int] = {}
        self._spelled: dict[tuple[Piece, ...], tuple[int, ...]] = {}
        self._arcs_tried = self._items_read = 0

    def template(self, facts: Sequence[Facts]) -> Template:
        whole = self._planner.then((self._rule.body,), (), None)
        starts = [self._number(("start", unsaid)) for unsaid in facts]
        for start, unsaid in dict(zip(starts, facts, strict=True)).items():
            self._follow(start, _State(whole, unsaid), Branch(1, whole, frozenset()))
        while self._unexpanded:
            number, state = self._unexpanded.pop()
            for branch in self._branches(state):
                self._follow(number, state, branch)
        return Template(self._live_arcs(starts), len(self._leaving) + 1, starts, [*self._labels])

    def _branches(self, state: _State) -> Iterable[Branch]:
        assert state.agenda is not None
        if not isinstance(state.agenda.item, Literal):
            return self._planner.branches(state.agenda, state.picks)
        # A full stop after a value is a choice of its own, so that many of them do not multiply.
        asked = (Question(state.last_value, "ends in a stop", negated=n) for n in (False, True))
        return [Branch(1, state.agenda, state.picks, (question,)) for question in asked]

    def _number(self, key: object) -> int:
        if key not in self._numbers:
            number = self._numbers[key] = len(self._leaving) + 1
            self._leaving[number] = []
            if isinstance(key, _State):
                self._unexpanded.append((number, key))
        return self._numbers[key]

    def _follow(self, source: int, state: _State, branch: Branch) -> None:
        """Add the arc that reads a branch up to the next choice, unless it repeats a fact."""
        self._arcs_tried += 1
        agenda, unsaid = branch.agenda, state.unsaid
        pen = Pen(state.pieces, state.capital, state.last_value)
        questions, states = list(branch.questions), []
        while agenda is not None:
            self._check_size()
            item = agenda.item
            if isinstance(item, Sign):
                pen.sign(item)
            elif isinstance(item, Literal):
                if pen.may_double_stop(item):
                    if agenda is not state.agenda:
                        break
                    if not branch.questions[0].negated:
                        pen.sign(Sign.SILENT)
                self._items_read += len(item.text) // 8
                pen.literal(item)
            elif isinstance(item, Slot | Guard | Each):
                if isinstance(item, Slot) and pen.awaits_word:
                    if not (vowel := _vowel_question(agenda.path(item), questions)):
                        return self._follow_both(source, state, branch, agenda.path(item))
                    pen.settle_article(not vowel.negated)
                if not agenda.done and (fact := stated(item)):
                    states.append(agenda.path(fact))
                    if states[-1] in self._once:
                        if states[-1] not in unsaid:
                            return None
                        unsaid = unsaid - {states[-1]}
                if isinstance(item, Each):
                    break
                questions.append(_question(item, agenda))
                if isinstance(item, Slot):
                    path = agenda.path(item)
                    pen.blank(path, may_end_in_stop=path[0] in self._with_stops)
            else:
                if isinstance(item, Call):
                    self._rule = self._rules[item.name]
                if (wording := self._planner.opened(agenda)) is None:
                    break
                agenda = self._planner.then(wording, agenda.scope, agenda.rest)
                continue
            agenda = agenda.rest
        if agenda is None and unsaid:
            return None
        labels, target = self._arrive(
            state._replace(unsaid=unsaid, picks=branch.picks), agenda, pen
        )
        return self._add(Arc(source, target, branch.weight, labels, (*questions,), (*states,)))

    def _follow_both(self, source: int, state: _State, branch: Branch, path: FieldPath) -> None:
        """One arc for values that take "an", and one for the others."""
        for negated in (False, True):
            questions = (*branch.questions, Question(path, "takes an", negated=negated))
            self._follow(source, state, branch._replace(questions=questions))

    def _arrive(
        self, state: _State, agenda: Agenda | None, pen: Pen
    ) -> tuple[tuple[int, ...], int]:
        """The labels of what the pen has settled, and the state that holds the rest."""
        if agenda is None:
            pen.settle_article(an=False)
        settled, rest = pen.lift() if agenda else (tuple(pen.pieces), ())
        if settled not in self._spelled:
            self._spelled[settled] = tuple(map(self._label, spell(settled)))
        labels = self._spelled[settled]
        after_boundary = state.after_boundary
        for label in labels:
            if label not in (OPEN_PHRASE, CLOSE_PHRASE):
                after_boundary = label == BOUNDARY
        if agenda is None:
            return labels if after_boundary else (*labels, BOUNDARY), FINAL
        picks = frozenset(pick for pick in state.picks if pick[0] in agenda.awaited)
        arrived = _State(
            agenda, state.unsaid, picks, rest, pen.capital, after_boundary, pen.last_value
        )
        return labels, self._number(arrived)

    def _label(self, token: Word | Sign | None) -> int:
        if isinstance(token, Word):
            return self._labels.setdefault(token, FIRST_WORD + len(self._labels))
        return _UNPRINTED[token]

    def _add(self, arc: Arc) -> None:
        """Add an arc, cut after each BOUNDARY so that a length norm can weigh its sentences."""
        target, end = arc.target, len(arc.labels)
        for cut in range(end - 1, 0, -1):
            if arc.labels[cut - 1] == BOUNDARY:
                tail = arc.labels[cut:end]
                middle = self._number((tail, target))
                self._leaving[middle] = [Arc(middle, target, 1, tail)]
                target, end = middle, cut
        self._leaving[arc.source].append(arc._replace(target=target, labels=arc.labels[:end]))

    def _live_arcs(self, starts: list[int]) -> list[Arc]:
        """Depth first, so that each state's arcs come after those of the states ahead of it."""
        arcs: list[Arc] = []
        is_live = {FINAL: True}
        stack = list(starts)
        while stack:
            state = stack.pop()
            if state in is_live:
                continue
            if ahead := [arc.target for arc in self._leaving[state] if arc.target not in is_live]:
                stack += [state, *ahead]
                continue
            live = [arc for arc in self._leaving[state] if is_live[arc.target]]
            is_live[state] = bool(live)
            arcs += live
        return arcs

    def _check_size(self) -> None:
        self._items_read += 1
        if self._arcs_tried > MAX_ARCS or self._items_read > MAX_ITEMS_READ:
            raise TooLargeError(
                f"{self._rule.place}: at <{self._rule.name}>, the expanded grammar passes the "
                f"limit of {MAX_ARCS:,} alternatives or {MAX_ITEMS_READ:,} words and signs. Use "
                "fewer nested rules, any-order parts, once: facts, picks that must differ, or "
                "choices within one word."
            )


def _question(item: Slot | Guard, agenda: Agenda) -> Question:
    if isinstance(item, Slot):
        return Question(agenda.path(item))
    operands = tuple(agenda.path(o) if isinstance(o, Slot) else o for o in item.operands)
    return Question(agenda.path(item.subject), item.test, operands, item.negated)


def _vowel_question(path: FieldPath, questions: list[Question]) -> Question | None:
    return next((q for q in questions if q.path == path and q.test == "takes an"), None)
