"""The records of one source, and what can be asked of them together."""

import functools
import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from fst_gen.storable import Storable
from fst_gen.text.files import JSON_SUFFIXES, TYPED_TABLE_SUFFIXES, suffix_of
from fst_gen.text.numbers import marks_shown
from fst_gen.text.records.missing import empty_missing
from fst_gen.text.records.values import FieldPath, Record, Value, as_list, field_key, look_up

PYTHON_SOURCE = "data"


@dataclass(frozen=True)
class Records(Storable):
    """Records in their given order, each with its place for messages: "towns.csv:7"."""

    source: str
    rows: Sequence[Record]
    places: Sequence[str]
    missing_marks: Sequence[str] = ()  # those, such as NA, that were read as empty
    names_of_files = ("source", "places")

    def __len__(self) -> int:
        return len(self.rows)

    @functools.cached_property
    def fields(self) -> dict[str, list[str]]:
        """The ways in which each field's name is written, by its key."""
        fields: dict[str, list[str]] = {}
        for name in dict.fromkeys(itertools.chain.from_iterable(self.rows)):
            fields.setdefault(field_key(name), []).append(name)
        return fields

    @property
    def from_table(self) -> bool:
        """True of a table in plain text, which alone has no decimal mark of its own."""
        typed = JSON_SUFFIXES + TYPED_TABLE_SUFFIXES
        return self.source != PYTHON_SOURCE and suffix_of(self.source) not in typed

    def with_only(self, keys: Collection[object], *, whole: Collection[str]) -> "Records":
        """Without the fields of other keys. Within a field, others leave a dash, as still given."""

        def kept(value: Value, is_named: bool) -> Value:
            if isinstance(value, dict):
                return {key: kept(item, field_key(key) in keys) for key, item in value.items()}
            if isinstance(value, list):
                return [kept(item, is_named) for item in value]
            return value if is_named else "-" * bool(value)

        is_whole = {
            name: key in whole
            for key, names in self.fields.items()
            if key in keys or key in whole
            for name in names
        }
        rows = [
            {
                name: value if is_whole[name] else kept(value, True)
                for name, value in row.items()
                if name in is_whole
            }
            for row in self.rows
        ]
        return Records(self.source, rows, self.places, self.missing_marks)

    def column(self, key: str, rows: Iterable[int]) -> list[Value]:
        """One field's value in each of the given rows; "" where it is absent."""
        name, *other_spellings = self.fields.get(key, [key])
        if other_spellings:
            return [look_up(self.rows[row], (key,)) for row in rows]
        return [self.rows[row].get(name, "") for row in rows]

    def decimal_marks(self, path: FieldPath) -> set[str]:
        """The decimal marks that a field's values show, in any record and any item of a list."""
        names = tuple(step if isinstance(step, str) else 0 for step in path)
        if names not in self._decimal_marks:
            values: list[Value] = list(self.rows)
            for step in names:
                if isinstance(step, str):
                    values = [look_up(value, (step,)) for value in values]
                else:
                    values = [item for value in values for item in as_list(value)]
            self._decimal_marks[names] = marks_shown(v for v in values if isinstance(v, str))
        return self._decimal_marks[names]

    @functools.cached_property
    def _decimal_marks(self) -> dict[FieldPath, set[str]]:
        return {}

    def has_semicolons(self, key: str) -> bool:
        """In any record, so that blocks of them agree on whether the field holds lists."""
        if key not in self._semicolons:
            cells = self.column(key, range(len(self)))
            self._semicolons[key] = any(isinstance(cell, str) and ";" in cell for cell in cells)
        return self._semicolons[key]

    @functools.cached_property
    def _semicolons(self) -> dict[str, bool]:
        return {}

    def after(self, earlier: "Records") -> "Records":
        """As more of the same table. What these leave in doubt, its columns settle."""
        marks = empty_missing(self.rows, self.source, earlier.rows, earlier.missing_marks)
        return _LaterRecords(self.source, self.rows, self.places, marks, earlier=earlier)


@dataclass(frozen=True, kw_only=True)
class _LaterRecords(Records):
    earlier: Records

    @property
    def from_table(self) -> bool:
        """Python's own numbers are exact, so only its strings can be a table's."""
        return self.earlier.from_table if self.source == PYTHON_SOURCE else super().from_table

    def decimal_marks(self, path: FieldPath) -> set[str]:
        own = super().decimal_marks(path)
        return own if own or not self.from_table else self.earlier.decimal_marks(path)

    def has_semicolons(self, key: str) -> bool:
        return super().has_semicolons(key) or self.earlier.has_semicolons(key)
