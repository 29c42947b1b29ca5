"""Recursion to a stated depth: a copy of each rule in a circle for each time round it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from fst_gen.authors.grammar.analysis import call_graph, postorder
from fst_gen.authors.grammar.syntax import (
    Call,
    Choice,
    Grammar,
    Guard,
    Item,
    Rule,
    Sign,
    Wording,
    rebuilt,
)
from fst_gen.errors import TooLargeError

MAX_DEPTH = 100
_MAX_ITEMS = 100_000
_NO_WAY = Choice((), ())


class _TooDeepError(Exception):
    pass


def circles(grammar: Grammar) -> list[list[str]]:
    """The groups of rules that lead to each other, callees first. This is Kosaraju's algorithm."""
    graph, callers, seen = call_graph(grammar), defaultdict(list), set[str]()
    order = postorder(graph, grammar.rules)
    for name in order:
        for called in graph[name]:
            callers[called].append(name)
    rank = {name: number for number, name in enumerate(order)}
    groups = (postorder(callers, [name], seen) for name in reversed(order))
    return [sorted(group, key=rank.__getitem__) for group in groups if group][::-1]


def is_recursive(grammar: Grammar) -> bool:
    graph = call_graph(grammar)
    return any(_calls_itself(circle, graph) for circle in circles(grammar))


def _calls_itself(circle: list[str], graph: Mapping[str, Collection[str]]) -> bool:
    return len(circle) > 1 or circle[0] in graph[circle[0]]


def unrolled(grammar: Grammar, depth: int) -> Grammar:
    """No rule lies more than `depth` deep within itself. Alternatives that would, drop out."""
    rules: dict[str, Rule] = {}
    items, graph = 0, call_graph(grammar)
    for circle in circles(grammar):
        levels = depth if _calls_itself(circle, graph) else 1
        items += (levels - 1) * sum(len(grammar.rules[name].items) for name in circle)
        if items > _MAX_ITEMS:
            rule = grammar.rules[circle[-1]]
            raise TooLargeError(
                f"{rule.place}: at a depth of {depth}, <{rule.name}> passes the limit of "
                f"{_MAX_ITEMS:,} words and signs. Give its long lists rules of their own."
            )
        rank = {name: number for number, name in enumerate(circle)}
        for level in reversed(range(levels)):
            for name in circle:
                copier = _Copier(rules, rank, rank[name], level)
                if (body := copier.choice(grammar.rules[name].body)).options:
                    rules[_at_level(name, level)] = replace(grammar.rules[name], body=body)
    first = next(iter(grammar.rules))
    if first not in rules:
        raise grammar.start.place.error(
            f"<{first}> cannot come to an end at a depth of {depth}. Give each rule that calls "
            "itself an alternative that does not."
        )
    return replace(grammar, rules={first: rules[first], **rules})


def _at_level(name: str, level: int) -> str:
    return f"{name}\n{level}" if level else name


class _Copier:
    """Copies one rule at one level. `done` has each rule that it can call, if that can end."""

    def __init__(
        self, done: dict[str, Rule], circle: dict[str, int], rank: int, level: int
    ) -> None:
        self._done, self._circle, self._rank, self._level = done, circle, rank, level

    def choice(self, choice: Choice) -> Choice:
        if choice.is_list:
            return choice
        kept = []
        for option, weight in zip(choice.options, choice.weights, strict=True):
            try:
                kept.append((self._wording(option), weight))
            except _TooDeepError:
                if any(Sign.ELSE in other for other in choice.options):  # which its guards decide
                    guards = (item for item in option if isinstance(item, Guard))
                    kept.append(((*guards, _NO_WAY), weight))
        return Choice(*map(tuple, zip(*kept, strict=True))) if kept else _NO_WAY

    def _wording(self, wording: Wording) -> Wording:
        return tuple(map(self._item, wording))

    def _item(self, item: Item) -> Item:
        if isinstance(item, Call):
            rank = self._circle.get(item.name)
            name = _at_level(item.name, 0 if rank is None else self._level + (rank >= self._rank))
            if name not in self._done:
                raise _TooDeepError
            return replace(item, name=name)
        copy = self.choice(item) if isinstance(item, Choice) else rebuilt(item, self._wording)
        if copy is _NO_WAY:
            raise _TooDeepError
        return copy
