"""Faults that can be found in a grammar by itself, without expanding it."""

import difflib

from fst_gen.authors.grammar.analysis import call_graph, postorder
from fst_gen.authors.grammar.formulas import fact_of, written
from fst_gen.authors.grammar.locales import plural_forms
from fst_gen.authors.grammar.syntax import (
    AnyOrder,
    Call,
    Choice,
    Grammar,
    Guard,
    Item,
    Rule,
    stated,
    wordings,
)
from fst_gen.errors import did_you_mean
from fst_gen.text.dates import as_date
from fst_gen.text.numbers import as_number
from fst_gen.text.records import FieldPath

MAX_DEPTH = 100  # of rules and brackets within each other
MAX_ANY_ORDER_PARTS = 10


def check_rules(grammar: Grammar) -> None:
    """Refuse calls of missing rules, senseless guards, and facts that are never stated."""
    for rule in grammar.rules.values():
        for item in rule.items:
            _check_item(item, rule, grammar)
    said = {_fact(item, grammar) for item in grammar.items()}
    for fact in grammar.once:
        if grammar.path(fact) not in said:
            name, others = written(fact.path), sorted(written(path) for path in said if path)
            raise fact.place.error(
                f"no wording states {name}.{did_you_mean(name, others)} "
                f"Print it as {{{name}}}, or mark the words that convey it with {{says {name}}}."
            )


def _fact(item: Item, grammar: Grammar) -> FieldPath:
    return fact_of(grammar.path(slot)) if (slot := stated(item)) else ()


def _check_item(item: Item, rule: Rule, grammar: Grammar) -> None:
    if isinstance(item, Call) and item.name not in grammar.rules:
        near = difflib.get_close_matches(item.name, grammar.rules, n=1)
        advice = (
            f"; did you mean <{near[0]}>?" if near else ". Define it, or print the sign by \\<."
        )
        raise item.place.error(f"no rule <{item.name}>{advice}")
    if isinstance(item, AnyOrder) and len(item.parts) > MAX_ANY_ORDER_PARTS:
        raise rule.place.error(
            f"<{rule.name}> puts {len(item.parts)} parts in any order, and the limit is "
            f"{MAX_ANY_ORDER_PARTS}. Divide them into groups."
        )
    if isinstance(item, Guard) and item.test == "takes form":
        _check_forms(item, grammar.locale)
    if isinstance(item, Guard) and item.test[0] in "<>":
        for operand in item.operands:
            if isinstance(operand, str) and as_number(operand) is None and not as_date(operand):
                raise item.subject.place.error(
                    f"{item.test} needs a number, a date or a {{field}}, not {operand!r}. "
                    "For two tests, write two guards; for a calculation, {if {= a > 2 * b}}."
                )


def _check_forms(guard: Guard, locale: str | None) -> None:
    counts = plural_forms(locale) if locale else [1, 2]
    if (given := int(str(guard.operands[1]))) != len(counts):
        raise guard.subject.place.error(
            f"there are {given} forms here, but {locale or 'English'} has {len(counts)}: as for "
            f"{' | '.join(map(str, counts))}. Give so many, or state another locale:."
        )


def check_recursion(grammar: Grammar) -> None:
    """Without a stated depth, a rule may call itself only after a fact, of which there are few."""
    recursion = _Recursion(grammar)
    for rule in grammar.rules.values():
        recursion.may_state_nothing(Call(rule.name, False, rule.place), 0)


class _Recursion:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar, self._once = grammar, set(map(grammar.path, grammar.once))
        self._known: dict[str, bool] = {}
        self._calling: list[str] = []

    def may_state_nothing(self, item: Item, depth: int) -> bool:
        if _fact(item, self._grammar) in self._once:
            return False
        if isinstance(item, Call):
            return self._call(item, depth)
        if isinstance(item, Choice) and item.is_list:
            return True
        passes = [
            all(self.may_state_nothing(inner, depth + 1) for inner in wording)
            for wording in wordings(item)
        ]
        return any(passes) if isinstance(item, Choice) else all(passes)

    def _call(self, call: Call, depth: int) -> bool:
        if call.name in self._calling:
            circle = [*self._calling[self._calling.index(call.name) :], call.name]
            raise call.place.error(
                f"<{call.name}> calls itself without end ({' → '.join(circle)}). Add a line like "
                "depth: 5, run through a list with {each ...}, or state a once: fact first."
            )
        if depth > MAX_DEPTH:
            raise call.place.error(
                f"<{call.name}> lies over {MAX_DEPTH} rules and brackets deep. Flatten the grammar."
            )
        if call.name not in self._known:
            self._calling.append(call.name)
            body = self._grammar.rules[call.name].body
            self._known[call.name] = self.may_state_nothing(body, depth)
            self._calling.pop()
        return self._known[call.name]


def used_rules(grammar: Grammar) -> list[Rule]:
    """The rules that the first rule leads to, in the order in which they are written."""
    used = set(postorder(call_graph(grammar), list(grammar.rules)[:1]))
    return [rule for name, rule in grammar.rules.items() if name in used]


def unused_rules(grammar: Grammar) -> list[Rule]:
    """Those of the first file; one that it includes may well have more than it needs."""
    used = {rule.name for rule in used_rules(grammar)}
    rules = {rule.name: rule for rule in grammar.rules.values() if rule.name not in used}
    return [rule for rule in rules.values() if rule.place.source == grammar.source]
