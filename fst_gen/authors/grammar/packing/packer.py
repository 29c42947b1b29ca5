"""From a grammar to one with the same texts, in which large plain parts are hidden."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import reduce
from itertools import groupby

from fst_gen.authors.grammar.analysis import Fold, Outcomes, Says
from fst_gen.authors.grammar.packing.drawing import Forks
from fst_gen.authors.grammar.packing.shapes import Both, Changed, Listed, OneOf, Part
from fst_gen.authors.grammar.packing.sketches import sketch
from fst_gen.authors.grammar.packing.watching import Watch
from fst_gen.authors.grammar.spelling import SOFT_SPACE, hiding
from fst_gen.authors.grammar.syntax import (
    Call,
    Choice,
    Grammar,
    Hidden,
    Item,
    Literal,
    Modified,
    Pop,
    Recall,
    Rule,
    Save,
    Sign,
    Wording,
    only,
    rebuilt,
)
from fst_gen.text.tokens import CLOSERS, ENDS

_WORTH_HIDING = 30  # wordings; but any two are, where picks are remembered and so multiply
_WAITING = (Sign.CAPITAL, Sign.ARTICLE)
_ENDING = re.compile(rf"[{ENDS}]+[{re.escape(CLOSERS)}]*\s*\Z")
_CLOSED = (Literal, Sign, Call, Choice, Modified, Save, Recall, Pop)
_OPEN_SIGNS = (Sign.OPEN_PHRASE, Sign.CLOSE_PHRASE, Sign.ELSE)


def hidden_whole(grammar: Grammar) -> Grammar | None:
    """A grammar of one hidden text; None if it needs a lattice even when no reviewer looks."""
    for item in grammar.items():
        if not isinstance(item, _CLOSED) or item in _OPEN_SIGNS or getattr(item, "another", False):
            return None
    body = only(Hidden("text", Forks(grammar).fork(grammar.start.body)))
    return replace(grammar, rules={grammar.start.name: replace(grammar.start, body=body)})


def hidden_parts(grammar: Grammar, phrases: Collection[str]) -> Grammar | None:
    """With the ends of sentences and these phrases in the open. None if nothing is worth hiding."""
    packer = _Packer(grammar, Watch(grammar, phrases))
    rules, unpacked = dict[str, Rule](), [next(iter(grammar.rules))]
    while unpacked:
        if (name := unpacked.pop()) not in rules:
            rules[name] = packer.rule(grammar.rules[name])
            unpacked += [item.name for item in rules[name].items if isinstance(item, Call)]
    return replace(grammar, rules=rules) if packer.has_hidden else None


class _Packer:
    def __init__(self, grammar: Grammar, watch: Watch) -> None:
        self._rules, self._watch, self._outcomes = grammar.rules, watch, Outcomes(grammar)
        items = list(grammar.items())
        self._varied = {
            self._rules[i.name].name for i in items if isinstance(i, Call) and i.another
        }
        remembers = self._varied or any(isinstance(item, Save | Modified) for item in items)
        self._enough, self.has_hidden = 2 if remembers else _WORTH_HIDING, False
        self._forks, self._hidden = Forks(grammar), dict[tuple[object, ...], tuple[Wording, Item]]()
        self._count = Fold(grammar, self._count_item, 0.0)
        self._parts = Fold(grammar, self._part_of_item, None, only=self._is_plain_rule)

    # How many wordings an item has, if it may be hidden; and 0 if it may not.

    def _count_item(self, item: Item, count: Fold[float]) -> float:
        match item:
            case Literal(text):
                return self._watch.may_hide(text, item)
            case Sign.ARTICLE:
                return not self._watch.sees_articles
            case Sign.SPACE | Sign.CAPITAL:
                return 1
            case Call() if self._rules[item.name].name not in self._varied:
                return count.called(item)
            case Choice(options):
                counts = [self._count_wording(option, count) for option in options]
                return sum(counts) * all(counts)
            case Modified(body, modifiers):
                has_article = any(modifier.name == "a" for modifier in modifiers)
                return self._count_wording(body, count) * (
                    not (has_article and self._watch.sees_articles)
                )
        return 0

    def _count_wording(self, wording: Wording, count: Fold[float]) -> float:
        if len(wording) == 1 and wording[0] not in _WAITING:
            return count(wording[0])
        for index, item in enumerate(wording):  # a capital or an article must find its word here
            if item in _WAITING and self._outcomes.of(wording[index + 1 :]) != Says.WORDS:
                return 0
        return min(math.prod(map(count, wording)) if all(map(count, wording)) else 0, 1e100)

    def _is_plain_rule(self, name: str) -> bool:
        return bool(self._count.rules[name])

    # The weights of a plain item's sketches.

    def _part_of_item(self, item: Item, parts: Fold[Part | None]) -> Part | None:
        if isinstance(item, Call):
            return parts.called(item)
        if isinstance(item, Modified):
            return Changed(self._part(item.body, parts), item.modifiers)
        choice = item if isinstance(item, Choice) else only(item)
        total = sum(choice.weights)
        fixed, others = [], []
        for weight, option in zip(choice.weights, choice.options, strict=True):
            if (text := _text_of(option)) is None:
                others.append((weight / total, self._part(option, parts)))
            else:
                fixed.append((weight / total, text, self._forks.steps(option)))
        return OneOf([(1.0, Listed(fixed)), *others]) if others else Listed(fixed)

    def _part(self, wording: Wording, parts: Fold[Part | None]) -> Part:
        runs = groupby(wording, lambda item: type(item) in (Literal, Sign))
        items = [each for is_fixed, run in runs for each in ([only(*run)] if is_fixed else run)]
        return reduce(Both, map(parts, items or [only()]))  # type: ignore[arg-type, return-value]

    # The grammar with hidden parts.

    def rule(self, rule: Rule) -> Rule:
        return replace(rule, body=self._choice(rule.body, is_varied=rule.name in self._varied))

    def _wording(self, wording: Wording) -> Wording:
        packed: list[Item] = []
        for is_plain, grouped in groupby(wording, lambda item: bool(self._count(item))):
            run = tuple(grouped)
            choices = [
                index for index, item in enumerate(run) if is_plain and self._count(item) > 1
            ]
            start, end = (choices[0], choices[-1] + 1) if choices else (0, 0)
            if choices and self._count_wording(run[start:end], self._count) >= self._enough:
                packed += [*run[:start], self._hide(run[start:end]), *run[end:]]
            else:
                packed += map(self._item, run)
        return tuple(packed)

    def _item(self, item: Item) -> Item:
        if self._count(item) >= self._enough:
            return self._hide((item,))
        return self._choice(item) if isinstance(item, Choice) else rebuilt(item, self._wording)

    def _hide(self, run: Wording) -> Item:
        """A choice among the sketches of a run. Calls of one rule share it."""
        key = tuple(item.name if isinstance(item, Call) else id(item) for item in run)
        if key not in self._hidden:
            part, self.has_hidden = self._part(run, self._parts), True
            found, weights = zip(*part.sketches(), strict=True)
            options = tuple(hiding(each.stand_in, part.given(each)) for each in found)
            self._hidden[key] = run, Choice(options, weights)
        return self._hidden[key][1]

    def _choice(self, choice: Choice, *, is_varied: bool = False) -> Choice:
        """Its plain options are hidden together, but for the marks that end a sentence."""
        if any(Sign.ELSE in option[:2] for option in choice.options):  # so their order matters
            return replace(choice, options=tuple(map(self._wording, choice.options)))
        by_ending: dict[Wording, list[tuple[float, Wording]]] = defaultdict(list)
        packed: list[tuple[float, Wording]] = []
        for weight, option in zip(choice.weights, choice.options, strict=True):
            body, ending = self._without_ending(option)
            if body is None or (is_varied and _text_of(body) is None):
                packed.append((weight, self._wording(option)))
            else:
                by_ending[ending].append((weight, body))
        for ending, options in by_ending.items():
            plain = self._members(options) if is_varied else self._together(options)
            packed += [(weight, option + ending) for weight, option in plain]
        return Choice(tuple(o for _, o in packed), tuple(weight for weight, _ in packed))

    def _without_ending(self, option: Wording) -> tuple[Wording | None, Wording]:
        """The plain part of an option, and any stop after it. None if it has no such form."""
        if self._count_wording(option, self._count):
            return option, ()
        last = option[-1]
        if isinstance(last, Literal) and (ending := _ENDING.search(last.text)):
            text = last.text[: ending.start()]
            is_plain = self._count_wording(option[:-1], self._count) and not last.escaped
            if is_plain and self._watch.may_hide(text, last):
                return option[:-1] + (Literal(text),) * bool(text), (Literal(ending[0]),)
        return None, ()

    def _together(self, options: list[tuple[float, Wording]]) -> list[tuple[float, Wording]]:
        if sum(self._count_wording(option, self._count) for _, option in options) < self._enough:
            return options
        weights, wordings = zip(*options, strict=True)
        return [(sum(weights), (self._hide((Choice(wordings, weights),)),))]

    def _members(self, options: list[tuple[float, Wording]]) -> Iterable[tuple[float, Wording]]:
        """For picks that must differ: among equally likely texts, only how many are left matters."""
        weights, groups = defaultdict[Wording, float](float), defaultdict(list)
        for weight, option in options:
            weights[option] += weight
        for option, weight in weights.items():
            groups[weight, sketch(_text_of(option) or "")].append(option)
        for (weight, found), members in groups.items():
            if len(members) == 1 or not found.stand_in.strip():
                yield from ((weight, member) for member in members)
            else:
                self.has_hidden, even = True, Choice(tuple(members), (1.0,) * len(members))
                yield (
                    weight * len(members),
                    hiding(found.stand_in, self._forks.fork(even), len(members)),
                )


def _text_of(wording: Wording) -> str | None:
    """As `sketch` reads it, if it has no choice."""
    if len(wording) == 1 and type(wording[0]) is Literal:
        return wording[0].text
    if all(type(item) in (Literal, Sign) for item in wording):
        signs: dict[Item, str] = {Sign.SPACE: SOFT_SPACE, Sign.ARTICLE: "qzx"}
        return "".join(i.text if isinstance(i, Literal) else signs.get(i, "") for i in wording)
    return None
