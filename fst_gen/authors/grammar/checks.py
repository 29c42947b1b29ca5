"""Faults that can be found in a grammar without expanding it."""

import difflib
import logging
import re

from fst_gen.authors.grammar.syntax import (
    AnyOrder,
    Call,
    Choice,
    Each,
    Grammar,
    Guard,
    Item,
    Rule,
    Slot,
    reachable_items,
    slots,
    stated,
    wordings,
)
from fst_gen.errors import did_you_mean
from fst_gen.text.numbers import as_number
from fst_gen.text.records import Records

MAX_DEPTH = 100  # of rules and brackets within each other
MAX_ANY_ORDER_PARTS = 10


def check_rules(grammar: Grammar) -> None:
    """Refuse calls of missing rules, senseless guards, and recursion that need not end."""
    for rule in grammar.rules.values():
        for item in rule.items():
            _check_item(item, rule, grammar)
    said = {fact.path for item in grammar.items() if (fact := stated(item))}
    for fact in grammar.once:
        if fact.path not in said:
            name = str(fact.path[0])
            raise fact.place.error(
                f"no wording states {name}.{did_you_mean(name, sorted(str(p[0]) for p in said))} "
                f"Print it as {{{name}}}, or mark the words that convey it with {{says {name}}}."
            )
    recursion = _Recursion(grammar)
    for rule in grammar.rules.values():
        recursion.may_state_nothing(Call(rule.name, False, rule.place), 0)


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
    if isinstance(item, Guard) and item.test[0] in "<>":
        for operand in item.operands:
            if isinstance(operand, str) and as_number(operand) is None:
                raise item.subject.place.error(
                    f"{item.test} needs a number or a {{field}}, not {operand!r}. "
                    "For two tests, write two guards."
                )


class _Recursion:
    """A rule may call itself only after stating a `once:` fact, of which there are only so many."""

    def __init__(self, grammar: Grammar) -> None:
        self._rules, self._once = grammar.rules, set(grammar.once)
        self._known: dict[str, bool] = {}
        self._calling: list[str] = []

    def may_state_nothing(self, item: Item, depth: int) -> bool:
        if stated(item) in self._once:
            return False
        if isinstance(item, Call):
            return self._call(item, depth)
        passes = [
            all(self.may_state_nothing(inner, depth + 1) for inner in wording)
            for wording in wordings(item)
        ]
        return any(passes) if isinstance(item, Choice) else all(passes)

    def _call(self, call: Call, depth: int) -> bool:
        if call.name in self._calling:
            circle = [*self._calling[self._calling.index(call.name) :], call.name]
            raise call.place.error(
                f"<{call.name}> calls itself without end ({' → '.join(circle)}). Write out the "
                "repeats, run through a list with {each ...}, or state a once: fact first."
            )
        if depth > MAX_DEPTH:
            raise call.place.error(
                f"<{call.name}> lies over {MAX_DEPTH} rules and brackets deep. Flatten the grammar."
            )
        if call.name not in self._known:
            self._calling.append(call.name)
            self._known[call.name] = self.may_state_nothing(self._rules[call.name].body, depth)
            self._calling.pop()
        return self._known[call.name]


def unused_rules(grammar: Grammar) -> list[Rule]:
    """The rules that the first rule never leads to."""
    used = {
        i.name for i in reachable_items(grammar.start.body, grammar.rules) if isinstance(i, Call)
    }
    return [rule for rule in list(grammar.rules.values())[1:] if rule.name not in used]


def fields_read(grammar: Grammar) -> dict[str, Slot]:
    """The first mention of each field that the grammar reads, by its key."""
    unused = {rule.name for rule in unused_rules(grammar)}
    items = [i for rule in grammar.rules.values() if rule.name not in unused for i in rule.items()]
    variables = {item.variable for item in items if isinstance(item, Each)}
    mentions = [slot for item in items for slot in slots(item) if slot.path[0] not in variables]
    first: dict[str, Slot] = {}
    for slot in mentions:
        first.setdefault(str(slot.path[0]), slot)
    return first


def _as_typed(key: str) -> str:
    """A field's key as a grammar has to write it."""
    return re.sub(r"[<>=!|^\\]", r"\\\g<0>", key)


def check_fields(grammar: Grammar, records: Records) -> None:
    """Refuse a field that no record has, unless the grammar plainly expects it to be empty."""
    read = fields_read(grammar)
    tested = {
        item.subject.path[0]
        for item in grammar.items()
        if isinstance(item, Guard) and item.test == "is given"
    }
    optional = tested | {fact.path[0] for fact in grammar.once}
    unread = [key for key in records.fields if key not in read]
    missing = [key for key in read if key not in records.fields]
    for key in missing:
        if key not in optional or difflib.get_close_matches(key, unread, cutoff=0.7):
            name, names = _as_typed(key), [_as_typed(field) for field in records.fields if field]
            hint = did_you_mean(key, set(names) & records.fields.keys())
            raise read[key].place.error(
                f"{records.source} has no field {key!r}.{hint} "
                f"Its fields are: {', '.join(names[:30])}. "
                f"If it may be absent, write {{if {name}}} before it."
            )
    if missing:
        logging.getLogger("fst_gen").warning(
            "%s has no %s: taken as empty.", records.source, ", ".join(missing)
        )
