"""The fields that a grammar reads, and faults that show when they are held against the records."""

import difflib
import logging
import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from fst_gen.authors.grammar.batch import comparable
from fst_gen.authors.grammar.checks import used_rules
from fst_gen.authors.grammar.formulas import Formula, Scope, lineage, written
from fst_gen.authors.grammar.syntax import (
    Each,
    Grammar,
    Guard,
    Place,
    Quoted,
    Slot,
    slots,
    stated,
)
from fst_gen.errors import did_you_mean
from fst_gen.text.numbers import readings
from fst_gen.text.records import FieldPath, Records, Value, as_list, field_key, look_up


class Fields:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._items = [item for rule in used_rules(grammar) for item in rule.items]
        # A variable is taken to stand for the first item of the first list that it runs through.
        self._scope: Scope = ()
        for each in (item for item in self._items if isinstance(item, Each) and item.variable):
            self._scope += ((each.variable, (*self._path(each.items), 0)),)

    def _path(self, slot: Slot) -> FieldPath:
        return self._grammar.path(slot, self._scope)

    @cached_property
    def _mentions(self) -> dict[FieldPath, Place]:
        """Each given or derived value that is read, and where that is first written."""
        found: dict[FieldPath, Place] = {}
        for slot in (slot for item in self._items for slot in slots(item) if slot.path[0]):
            place = slot.place
            for path in lineage(self._path(slot)):
                found.setdefault(path, place)
                place = path[0].expression.place if isinstance(path[0], Formula) else place
        return found

    @cached_property
    def read(self) -> dict[str, Place]:
        """The first mention of each of the record's own fields, by its key."""
        found: dict[str, Place] = {}
        for (head, *_), place in self._mentions.items():
            if not isinstance(head, Formula):
                found.setdefault(str(head), place)
        return found

    @cached_property
    def printed(self) -> frozenset[str]:
        """The keys of the fields, given or derived, whose values may be printed."""
        shown = (stated(item) for item in self._items if not isinstance(item, Guard))
        return frozenset(self._path(slot)[0] for slot in shown if slot and slot.path[0])  # type: ignore[misc]

    @cached_property
    def stated(self) -> frozenset[str]:
        """Those of the record's own that some wording prints as they are, or `says`."""
        said = (self._path(slot) for item in self._items if (slot := stated(item)))
        return frozenset(written(path[:1]).partition(".")[0] for path in said).intersection(
            self.read
        )

    def kept(self) -> tuple[set[object], set[str]]:
        """The keys of all fields that are named, at any depth; and those that are needed whole."""
        paths = [*self._mentions, *map(self._path, self._grammar.once)]
        named: set[object] = {step for path in paths for step in path}
        named.update(step for item in self._items for slot in slots(item) for step in slot.path)
        whole = set[str]()
        for formula in (path[0] for path in paths if isinstance(path[0], Formula)):
            named.update(formula.expression.mentions or ())
            if formula.expression.mentions is None:
                whole.update(str(path[0]) for path in lineage((formula,)))
        return named, whole

    def check(self, records: Records, *, expected: Mapping[str, object] | None = None) -> None:
        """Refuse a field that no record has, unless the grammar plainly expects it to be empty.

        Records that come after others may also lack any of the fields `expected`.
        """
        unread = [key for key in records.fields if key not in self.read]
        missing = [key for key in self.read if key not in records.fields]
        for key in missing:
            may_lack = key in self._optional or key in (expected or ())
            others = [other for other in unread if other not in (expected or ())]
            if not may_lack or difflib.get_close_matches(key, others, cutoff=0.7):
                name, names = (
                    _as_typed(key),
                    [_as_typed(field) for field in records.fields if field],
                )
                hint = did_you_mean(key, set(names) & records.fields.keys() | {*self._grammar.lets})
                raise self.read[key].error(
                    f"{records.source} has no field {key!r}.{hint} "
                    f"Its fields are: {', '.join(names[:30])}. "
                    f"If it may be absent, write {{if {name}}} before it."
                )
        if expected is None:
            if missing:
                logging.getLogger("fst_gen").warning(
                    "%s has no %s: taken as empty.", records.source, ", ".join(missing)
                )
            self._check_inner_fields(records)
            self._check_operands(records)

    @cached_property
    def _optional(self) -> set[str | int]:
        tests = (i for i in self._items if isinstance(i, Guard) and i.test == "holds")
        slots = [*(test.subject for test in tests), *self._grammar.once]
        formulas = (path[0] for path in self._mentions if isinstance(path[0], Formula))
        doubting = (
            f for f in formulas if re.search(r"default|defined|\bif\b", f.expression.source)
        )
        paths = [*map(self._path, slots), *((formula,) for formula in doubting)]
        return {source[0] for path in paths for source in lineage(path)}

    def _check_inner_fields(self, records: Records) -> None:
        """One that no record has may be empty in them all, unless they have one much like it."""
        named = self.kept()[0]
        for path, place in self._mentions.items():
            head = path[0]
            wanted = {step for step in path[1:] if isinstance(step, str)}
            wanted |= head.expression.attributes if isinstance(head, Formula) else set()
            roots = [source[0] for source in lineage(path)] if wanted else []
            values = (v for root in roots for v in records.column(str(root), range(len(records))))
            known = {field_key(name) for value in values for name in _names_in(value)}
            for key in sorted(wanted - known):
                if near := difflib.get_close_matches(key, known - named, n=1, cutoff=0.7):
                    raise place.error(
                        f"nothing in {records.source} has a field {key!r}. "
                        f"Did you mean {near[0]!r}?"
                    )

    def _check_operands(self, records: Records) -> None:
        """Refuse `{if hs == as}`, where the word is never a value but is a column much like hs."""
        keys = records.fields.keys() | self._grammar.lets.keys()
        for guard in (
            item for item in self._items if isinstance(item, Guard) and item.test == "=="
        ):
            words = (o for o in guard.operands if isinstance(o, str) and not isinstance(o, Quoted))
            for word in (word for word in words if field_key(word) in keys and not readings(word)):
                own, other = (
                    {comparable(str(look_up(row, path))) for row in records.rows} - {""}
                    for path in (self._path(guard.subject), (field_key(word),))
                )
                is_alike = own & other or all(map(readings, own | other))
                if comparable(word) not in own and is_alike and (own or other):
                    raise guard.subject.place.error(
                        f"this compares with the word {word!r}, which is also a field. Write "
                        f'{{{word}}} for the field, or "{word}" for the word.'
                    )


def _names_in(value: Value) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    if not isinstance(value, str):
        for inner in value.values() if isinstance(value, dict) else as_list(value):
            yield from _names_in(inner)


def _as_typed(key: str) -> str:
    """A field's key as a grammar has to write it."""
    return re.sub(r"[<>=!|^\\]", r"\\\g<0>", key)
