"""From a grammar to one with the same texts, in which large plain parts are hidden."""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from itertools import groupby

from fst_gen.authors.grammar.analysis import Fold, Outcomes, Says
from fst_gen.authors.grammar.packing.drawing import Forks
from fst_gen.authors.grammar.packing.shapes import Both, Changed, Listed, OneOf, Part
from fst_gen.authors.grammar.packing.sketches import masked, sketch
from fst_gen.authors.grammar.packing.watching import Watch, stays_in_sentence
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

Options = list[tuple[float, Wording]]
Alike = tuple[str, Wording, float]  # a stand-in, an ending and perhaps a weight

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
    modifiers = (m for i in grammar.items() if isinstance(i, Modified) for m in i.modifiers)
    if not all(text.isalnum() for modifier in modifiers for text in modifier.arguments):
        return None  # a replace() may part or join words, which a stand-in would not show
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
        items, self._varied = grammar.items(), grammar.varied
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
        packed: Options = []
        plain, alike = defaultdict[Wording, Options](list), defaultdict[Alike, Options](list)
        for weight, option in (
            _merged(choice) if is_varied else zip(choice.weights, choice.options, strict=True)
        ):
            body, ending = _without_ending(option)
            is_plain = self._is_plain(body, option)
            if is_plain and not is_varied:
                plain[ending].append((weight, body))
            elif (stand_in := self._stand_in(body, option, is_plain=is_plain)).strip():
                # For picks that must differ among equally likely texts, only their number matters.
                alike[stand_in, ending, weight * is_varied].append((weight, body))
            else:
                packed.append((weight, self._wording(option)))
        for ending, options in plain.items():
            if sum(self._count_wording(body, self._count) for _, body in options) >= self._enough:
                options = [(_weight(options), (self._hide((_choice_of(options),)),))]
            packed += [(weight, body + ending) for weight, body in options]
        for (stand_in, ending, _), options in alike.items():
            if len(options) >= self._enough:
                fork, self.has_hidden = self._forks.fork(_choice_of(options)), True
                options = [(_weight(options), hiding(stand_in, fork, len(options) * is_varied))]
            packed += [(weight, body + ending) for weight, body in options]
        return _choice_of(packed)

    def _is_plain(self, body: Wording, option: Wording) -> bool:
        """`body` is the option without its ending, so its last literal may be a new one."""
        if body is option or len(body) < len(option):
            return bool(self._count_wording(body, self._count))
        is_hidden = self._watch.may_hide(body[-1].text, option[-1])  # type: ignore[union-attr, arg-type]
        return is_hidden and bool(self._count_wording(body[:-1], self._count))

    def _stand_in(self, body: Wording, option: Wording, *, is_plain: bool) -> str:
        """For an option with no choice in it. One that is watched shows the words that are."""
        if (text := _text_of(body)) is None or is_plain:
            return sketch(text).stand_in if text else ""
        match option:
            case [Literal() as literal] if stays_in_sentence(text, literal):
                return masked(text, lambda word: self._watch.sees(word, literal))
        return ""


def _without_ending(option: Wording) -> tuple[Wording, Wording]:
    """An option, and apart from it any marks at its end that close a sentence."""
    last = option[-1] if option else None
    if type(last) is Literal and not last.escaped and (ending := _ENDING.search(last.text)):
        text = last.text[: ending.start()]
        return option[:-1] + (Literal(text),) * bool(text), (Literal(ending[0]),)
    return option, ()


def _merged(choice: Choice) -> Options:
    """An alternative that is written twice is one, which is twice as likely."""
    weights = defaultdict[Wording, float](float)
    for weight, option in zip(choice.weights, choice.options, strict=True):
        weights[option] += weight
    return [(weight, option) for option, weight in weights.items()]


def _weight(options: Options) -> float:
    return sum(weight for weight, _ in options)


def _choice_of(options: Options) -> Choice:
    return Choice(tuple(option for _, option in options), tuple(weight for weight, _ in options))


def _text_of(wording: Wording) -> str | None:
    """As `sketch` reads it, if it has no choice."""
    if len(wording) == 1 and type(wording[0]) is Literal:
        return wording[0].text
    if all(type(item) in (Literal, Sign) for item in wording):
        signs: dict[Item, str] = {Sign.SPACE: SOFT_SPACE, Sign.ARTICLE: "qzx"}
        return "".join(i.text if isinstance(i, Literal) else signs.get(i, "") for i in wording)
    return None
