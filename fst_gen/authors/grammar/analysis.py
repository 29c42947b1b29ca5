"""What can be known of a grammar's items without expanding them.

Rules may lie thousands deep, so each is worked on after those that it calls, not by recursion.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Flag, auto
from functools import reduce
from typing import Generic, TypeVar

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
    Recall,
    Rule,
    Sign,
    Slot,
    Wording,
    wordings,
)
from fst_gen.text.tokens import is_word

_READING = 0.1  # what a choice of one counts for: it is read, but makes no alternative

T = TypeVar("T")
Graph = Mapping[str, Iterable[str]]


def call_graph(grammar: Grammar) -> dict[str, list[str]]:
    return {
        name: list(dict.fromkeys(item.name for item in rule.items if isinstance(item, Call)))
        for name, rule in grammar.rules.items()
    }


def postorder(graph: Graph, roots: Iterable[str], seen: set[str] | None = None) -> list[str]:
    """What the roots lead to, each after all that it leads to, unless they are in a circle."""
    seen, order = set() if seen is None else seen, []
    path = [("", iter(roots))]
    while path:
        if (name := next(path[-1][1], None)) is None:
            order.append(path.pop()[0])
        elif name not in seen:
            seen.add(name)
            path.append((name, iter(graph.get(name, ()))))
    return order[:-1]


class Fold(Generic[T]):
    """A figure for each item, which `compute` makes from those of the items within it.

    A call has its rule's figure. Within a circle of rules that is `least` at first, and with
    `settle` it is worked out again until none changes. It may be needed of `only` some rules.
    """

    def __init__(
        self,
        grammar: Grammar,
        compute: Callable[[Item, "Fold[T]"], T],
        least: T,
        *,
        settle: bool = False,
        only: Callable[[str], bool] | None = None,
    ) -> None:
        self._compute, self._known = compute, dict[int, tuple[Item, T]]()
        self.rules: dict[str, T] = {}
        order, self._least = postorder(call_graph(grammar), grammar.rules), least
        while True:
            before, self._known, self._is_early = dict(self.rules), {}, False
            for name in filter(only, order):
                self.rules[name] = self(grammar.rules[name].body)
            if not (settle and (self._is_early or before) and self.rules != before):
                break

    def __call__(self, item: Item) -> T:
        if type(item) in (Literal, Sign):
            return self._compute(item, self)
        if id(item) not in self._known:  # which holds the item, so that its id stays its own
            self._known[id(item)] = item, self._compute(item, self)
        return self._known[id(item)][1]

    def called(self, call: Call) -> T:
        self._is_early |= call.name not in self.rules
        return self.rules.get(call.name, self._least)


class Says(Flag):
    """The kinds of text that an item may come to."""

    NOTHING = auto()
    MARKS = auto()  # with no word among them
    WORDS = auto()

    def then(self, other: "Says") -> "Says":
        both = self | other
        wordless = Says.NOTHING | Says.MARKS
        marks = both & Says.MARKS if self & wordless and other & wordless else Says(0)
        return both & Says.WORDS | self & other & Says.NOTHING | marks


class Outcomes(Fold[Says]):
    def __init__(self, grammar: Grammar) -> None:
        super().__init__(grammar, lambda item, _: self._of_item(item), Says(0), settle=True)

    def of(self, wording: Wording) -> Says:
        return reduce(Says.then, map(self, wording), Says.NOTHING)

    def _of_item(self, item: Item) -> Says:
        match item:
            case Literal(text) | Hidden(text):
                return Says.WORDS if is_word(text) else Says.MARKS if text.strip() else Says.NOTHING
            case Slot() | Sign.ARTICLE:
                return Says.WORDS
            case Call():
                return self.called(item)
            case Choice(is_list=True) if all(is_word(o[0].text) for o in item.options):  # type: ignore[union-attr]
                return Says.WORDS
            case Choice():
                return reduce(operator.or_, map(self.of, item.options), Says(0))
            case AnyOrder() | Each() | Modified():
                return self.of(sum(wordings(item), ()))
            case Recall():
                return ~Says(0)
        return Says.NOTHING


def fewest_alternatives(grammar: Grammar) -> Iterator[tuple[Rule, float]]:
    """Rule by rule, a lower bound on the size of the expanded grammar, for a quick refusal.

    A rule is expanded once for each thing that may follow it. Calls that end their wordings may
    all be followed by the same, but any other call has something of its own after it.
    """
    first, total = next(iter(grammar.rules)), 0.0
    own, inherited = defaultdict[str, float](float), defaultdict(float, {first: 1.0})
    for name in reversed(postorder(call_graph(grammar), [first])):
        rule, copies = grammar.rules[name], own[name] + inherited[name]
        for choice in (item for item in rule.items if isinstance(item, Choice)):
            total += copies * (len(choice.options) if choice.options[1:] else _READING)
            for option in () if choice.is_list else choice.options:
                for index, call in enumerate(option, 1):
                    if isinstance(call, Call):
                        own[call.name] += copies * (index < len(option))
                        inherited[call.name] = max(inherited[call.name], copies)
        yield rule, total
