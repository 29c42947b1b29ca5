"""A grammar expanded into an acyclic graph that holds for any record, without listing its paths.

A state is a point at which the grammar has a choice: a continuation, with the little that must be
remembered of the text before it. An arc reads one branch as far as the next choice. It carries the
words, with blanks for values, and the guards that a record must pass to take it.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np

from fst_gen.arrays import Bools, Ragged, offsets_of
from fst_gen.authors.grammar.analysis import fewest_alternatives
from fst_gen.authors.grammar.conditions import AnyCondition
from fst_gen.authors.grammar.continuations import Branch, Continuation, Planner
from fst_gen.authors.grammar.foresight import has_more_branches_than
from fst_gen.authors.grammar.lists import Joint
from fst_gen.authors.grammar.spelling import Piece, text_of
from fst_gen.authors.grammar.syntax import Call, Grammar, Rule, Sign
from fst_gen.authors.grammar.walk import Facts, Point, Walk, Walker
from fst_gen.authors.grammar.words import Word, has_word, in_words, spelled_out
from fst_gen.errors import TooLargeError
from fst_gen.labels import BOUNDARY, CLOSE_PHRASE, OPEN_PHRASE
from fst_gen.machine.lattice import FINAL, Lattice
from fst_gen.text.records import FieldPath

MAX_ARCS = 100_000
MAX_ITEMS_READ = 1_000_000
_WORTH_LOOKING_AHEAD = 3_000  # arcs; that takes about as long as making so many
_SPREADING = 0.4  # the share of states still to expand; with fewer, the end is likely in sight
FIRST_WORD = CLOSE_PHRASE + 1

_UNPRINTED = {None: BOUNDARY, Sign.OPEN_PHRASE: OPEN_PHRASE, Sign.CLOSE_PHRASE: CLOSE_PHRASE}


@dataclass(frozen=True)
class Template:
    lattice: Lattice  # trimmed; its steps are unknown until the blanks are filled
    guards: list[tuple[AnyCondition, ...]]  # [arcs]
    stated: list[tuple[FieldPath, ...]]  # [arcs]: what each tells the reader
    is_guess: Bools  # [arcs]: about the parts of a list, and so no choice of the grammar's
    is_void: Bools  # [arcs]: whether it shows a guess to be wrong
    words: list[Word]  # the one at index i has the label FIRST_WORD + i
    exhausted: Mapping[str, Call]  # the rules that some path has used up, by the call that did

    def all_guards(self) -> Iterator[AnyCondition]:
        return (guard for guards in dict.fromkeys(self.guards) for guard in guards)


class _Arc(NamedTuple):
    source: int
    target: int
    weight: float
    labels: tuple[int, ...]
    guards: tuple[AnyCondition, ...] = ()
    stated: tuple[FieldPath, ...] = ()
    is_guess: bool = False
    is_void: bool = False


class _Sentence(Enum):
    """Marks with no word are no sentence, but part of the one before or after them."""

    UNBEGUN = auto()
    OPEN = auto()
    OVER = auto()  # but its BOUNDARY waits to see whether any word follows
    CLOSED = auto()


def _too_large(rule: Rule) -> TooLargeError:
    return TooLargeError(
        f"{rule.place}: at <{rule.name}>, the expanded grammar passes the limit of {MAX_ARCS:,} "
        f"alternatives or {MAX_ITEMS_READ:,} words and signs. Use fewer nested rules, any-order "
        "parts, once: facts, saved or differing picks, or choices within one word."
    )


def expand(
    grammar: Grammar,
    facts: Sequence[Facts],
    longest_list: Callable[[FieldPath], int],
    with_stops: Collection[str] = (),
    *,
    in_letters: bool = False,
    most_arcs: int = MAX_ARCS,
) -> Template:
    """The template with a start for each set of `once:` facts that some record has.

    Only for the fields `with_stops` does it ask whether a value brings its own full stop.
    `in_letters` gives each letter a label, which no reviewer of words can read.
    """
    if not grammar.once:  # which may rule out any part of it
        for rule, arcs in fewest_alternatives(grammar):
            if arcs > most_arcs:
                raise _too_large(rule)
    planner = Planner(grammar, longest_list)
    walker = Walker(grammar, planner, with_stops)
    return _Expansion(planner, walker, in_letters, most_arcs).template(facts)


class _Expansion:
    def __init__(self, planner: Planner, walker: Walker, in_letters: bool, most_arcs: int) -> None:
        self._most_arcs = most_arcs
        self._planner, self._walker, self._in_letters = planner, walker, in_letters
        self._numbers: dict[object, int] = {}
        self._unexpanded: deque[tuple[int, Point, _Sentence]] = deque()
        self._arcs: list[_Arc] = []
        self._labels: dict[Word, int] = {}
        self._words: set[int] = set()  # the labels that are not mere marks
        self._spelled: dict[tuple[Piece, ...], tuple[int, ...]] = {}
        self._branches = 0  # of all the states found, so that a refusal need not wait for them

    def template(self, facts: Sequence[Facts]) -> Template:
        first = list(map(self._walker.start, facts))
        starts = [self._state(point, _Sentence.UNBEGUN) for point in first]
        most_items, has_looked_ahead = MAX_ITEMS_READ * self._most_arcs // MAX_ARCS, False
        while self._unexpanded:
            is_spreading = len(self._unexpanded) > _SPREADING * len(self._numbers)
            if is_spreading and len(self._arcs) > _WORTH_LOOKING_AHEAD and not has_looked_ahead:
                has_looked_ahead = True
                self._refuse_if_hopeless(first)
            number, point, sentence = self._unexpanded.popleft()
            for branch, walk in self._walker.walks(point, most_items):
                self._add(number, point, sentence, branch, walk)
            if self._walker.items_read > most_items:
                raise _too_large(self._walker.rule)

        arcs = sorted(self._arcs, key=lambda arc: arc.source)
        runs, cost = Ragged.of([arc.labels for arc in arcs]), -np.log([arc.weight for arc in arcs])
        source, target = np.array([arc[:2] for arc in arcs], np.int64).reshape(-1, 2).T
        first_arc = offsets_of(np.bincount(source, minlength=FINAL + 1 + len(self._numbers)))
        columns = np.zeros(len(arcs), np.int32), runs.offsets[:-1], runs.sizes, runs.values
        graph = Lattice(first_arc, target, cost, cost, *columns, np.array(starts))
        useful = graph.useful_arcs()
        arcs = [arcs[arc] for arc in useful.tolist()]
        return Template(
            graph.trimmed(useful),
            [arc.guards for arc in arcs],
            [arc.stated for arc in arcs],
            np.array([arc.is_guess for arc in arcs], bool),
            np.array([arc.is_void for arc in arcs], bool),
            [*self._labels],
            self._planner.exhausted,
        )

    def _refuse_if_hopeless(self, starts: list[Point]) -> None:
        """Expanding up to the limit would take seconds."""
        walker = copy(self._walker)  # which counts what it reads

        def step(point: Point, rng: Random) -> Point | None:
            for _, walk in islice(walker.walks(point, MAX_ITEMS_READ, rng), 1):
                if walk.todo:
                    return walk.arrival(walk.pen.lift(in_letters=self._in_letters)[1])
            return None

        breadth = self._planner.breadth
        if has_more_branches_than(self._most_arcs, starts, step, lambda at: breadth(at.todo)):
            raise _too_large(walker.rule)

    def _number(self, key: object) -> int:
        return self._numbers.setdefault(key, FINAL + 1 + len(self._numbers))

    def _state(self, point: Point, sentence: _Sentence) -> int:
        known = len(self._numbers)
        number = self._number((point, sentence))
        if len(self._numbers) > known:
            self._unexpanded.append((number, point, sentence))
            self._branches += self._planner.breadth(point.todo)
            if self._branches > self._most_arcs:
                raise _too_large(self._walker.rule)
        return number

    def _add(
        self, source: int, left: Point, sentence: _Sentence, branch: Branch, walk: Walk
    ) -> None:
        """Add the arc for one walk, cut after each BOUNDARY, which may only end a run."""
        if walk.todo is None:
            walk.pen.settle_article(an=False)
            labels, _ = self._labelled(tuple(walk.pen.pieces), sentence, None, ())
            target = FINAL
        else:
            settled, held = walk.pen.lift(in_letters=self._in_letters)
            labels, sentence = self._labelled(settled, sentence, walk.todo, held.pieces)
            target = self._state(walk.arrival(held), sentence)

        end = len(labels)
        for cut in range(end - 1, 0, -1):
            if labels[cut - 1] == BOUNDARY:
                tail = labels[cut:end]
                if (tail, target) not in self._numbers:
                    self._arcs.append(_Arc(self._number((tail, target)), target, 1, tail))
                target, end = self._numbers[tail, target], cut
        asked = (*walk.guards,), (*walk.stated,), type(left.todo.item) is Joint, walk.is_void
        self._arcs.append(_Arc(source, target, branch.weight, labels[:end], *asked))

    def _labelled(
        self,
        pieces: tuple[Piece, ...],
        sentence: _Sentence,
        todo: Continuation | None,
        held: tuple[Piece, ...],
    ) -> tuple[tuple[int, ...], _Sentence]:
        """The labels of some settled pieces, and how far the sentence is after them."""
        if pieces not in self._spelled:
            tokens = in_words(pieces)
            self._spelled[pieces] = tuple(
                map(self._label, spelled_out(tokens) if self._in_letters else tokens)
            )
        labels, end = list[int](), 0
        for label in self._spelled[pieces]:
            if label == BOUNDARY:
                if sentence is _Sentence.OPEN:
                    sentence, end = _Sentence.OVER, len(labels)
                continue
            if label in self._words:
                labels[end:end] = [BOUNDARY] * (sentence is _Sentence.OVER)
                sentence = _Sentence.OPEN
            labels.append(label)
        if todo is None:
            is_closed = sentence is _Sentence.CLOSED and max(labels, default=0) < FIRST_WORD
            labels += [BOUNDARY] * (not is_closed)
        elif sentence is _Sentence.OVER and (has_word(held) or not self._may_trail(held, todo)):
            labels.insert(
                end if max(labels[end:], default=0) < FIRST_WORD else len(labels), BOUNDARY
            )
            sentence = _Sentence.CLOSED
        return tuple(labels), sentence

    def _may_trail(self, held: tuple[Piece, ...], todo: Continuation) -> bool:
        return any(text_of(piece).strip() for piece in held) or self._planner.may_end_in_marks(todo)

    def _label(self, token: Word | Sign | None) -> int:
        if not isinstance(token, Word):
            return _UNPRINTED[token]
        label = self._labels.setdefault(token, FIRST_WORD + len(self._labels))
        if has_word(token.parts):
            self._words.add(label)
        return label
