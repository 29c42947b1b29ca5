"""The values that a grammar reads in some records, given or derived. Each is looked at once."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.authors.grammar.code import CONTROL
from fst_gen.authors.grammar.formulas import Formula, written
from fst_gen.authors.grammar.locales import decimal_mark
from fst_gen.authors.grammar.syntax import Each, Grammar, Guard, slots
from fst_gen.errors import FstGenError
from fst_gen.text.numbers import Reckoned, readings
from fst_gen.text.records import FieldPath, Records, Value, as_list, look_up, strings_in
from fst_gen.text.tokens import clean

MAX_LIST_ITEMS = 500
MAX_VALUE_CHARACTERS = 10_000

STOPS = ".!?…"  # after a value that ends in one, a full stop is not printed
_MAY_END_IN_STOP = re.compile(rf"[{STOPS}]\s*(;|$)", re.MULTILINE)  # a cell may hold a list


@lru_cache(maxsize=4096)
def comparable(text: str) -> str:
    return " ".join(clean(text).casefold().split())


class Column(NamedTuple):
    """The distinct values at one path, and which of them each record has."""

    values: list[Value]
    which: Ints


class Usage(NamedTuple):
    """What a grammar shows about the data that it expects."""

    lists: frozenset[str | int]  # fields that it runs through or counts: their cells hold lists
    words: frozenset[str]  # that it tests for, as "calm" for a wind: no numbers, but no mistakes
    locale: str | None

    @classmethod
    def of(cls, grammar: Grammar) -> "Usage":
        guards = [item for item in grammar.items() if isinstance(item, Guard)]
        operands = (o for guard in guards if guard.test != "takes form" for o in guard.operands)
        lists = {item.items.path[-1] for item in grammar.items() if isinstance(item, Each)}
        heads = [slot.path[0] for item in grammar.items() for slot in slots(item)]
        formulas = [head for head in (*heads, *grammar.lets.values()) if isinstance(head, Formula)]
        return cls(
            frozenset(lists.union(*(formula.expression.counted for formula in formulas))),
            frozenset(comparable(operand) for operand in operands if isinstance(operand, str)),
            grammar.locale,
        )


class Batch:
    def __init__(self, records: Records, rows: Ints, usage: Usage) -> None:
        self._records, self._rows, self.usage = records, rows.tolist(), usage
        self._columns: dict[FieldPath, Column] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def column(self, path: FieldPath) -> Column:
        if path not in self._columns:
            if len(path) > 1:
                outer = self.column(path[:-1])
                found, which = [look_up(value, path[-1:]) for value in outer.values], outer.which
            elif isinstance(path[0], Formula):
                found, which = self._derived(path[0])
            else:
                found, which = self._records.column(str(path[0]), self._rows), np.arange(len(self))
            numbers: dict[object, int] = {}
            keys = [value if type(value) is str else id(value) for value in found]
            number = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
            values = list(dict(zip(keys, found, strict=True)).values())
            self._columns[path] = Column(values, number[which])
        return self._columns[path]

    def combinations(self, paths: tuple[FieldPath, ...]) -> tuple[list[tuple[Value, ...]], Ints]:
        """The distinct tuples of values at several paths, and which of them each record has."""
        columns = [self.column(path) for path in paths]
        if len(columns) == 1:
            return [(value,) for value in columns[0].values], columns[0].which
        if all(len(column.values) == 1 for column in columns):
            return [tuple(c.values[0] for c in columns)], np.zeros(len(self), np.int64)
        rows, which = np.unique([c.which for c in columns], axis=1, return_inverse=True)
        return [
            tuple(column.values[index] for column, index in zip(columns, row, strict=True))
            for row in rows.T.tolist()
        ], which.ravel()

    def _derived(self, formula: Formula) -> tuple[list[Value], Ints]:
        from fst_gen.authors.grammar.expressions.expression import NoValueError
        from fst_gen.authors.grammar.expressions.values import Reader

        combinations, which = self.combinations(formula.inputs)
        expression, reader = formula.expression, Reader(self._only_number, self.holds_lists)
        found: list[Value] = []
        for values in combinations:
            try:
                typed = list(map(reader.typed, formula.inputs, values))
                found.append(expression.value(typed, values, self.usage.locale))
            except (NoValueError, ValueError) as error:
                if not any(comparable(str(value)) in self.usage.words for value in values):
                    place = self._records.places[self._rows[int(np.argmax(which == len(found)))]]
                    raise FstGenError(
                        f"{place}: {expression.source!r:.80} has no value, since {error}. "
                        f"Change the record, or the expression at {expression.place}."
                    ) from None
                found.append("")
        return found, which

    def numbers(self, path: FieldPath, text: str) -> set[Decimal]:
        """What the text of a value may mean as a number."""
        if isinstance(text, Reckoned):
            return {text.number}
        if len(set((found := readings(text)).values())) > 1:
            marks = self._records.decimal_marks(path)
            if not (marks or self._records.from_table or "," in text):
                marks = {"."}  # how JSON and Python write their own numbers
            if not marks and self.usage.locale:
                marks = found.keys() & {decimal_mark(self.usage.locale)}
            return {found[mark] for mark in marks or found}
        return set(found.values())

    def _only_number(self, path: FieldPath, text: str) -> Decimal | None:
        if len(found := self.numbers(path, text)) > 1:
            raise ValueError(f"{written(path)} {in_doubt(text, found)}")
        return found.pop() if found else None

    def holds_lists(self, path: FieldPath) -> bool:
        """Whether the cells of a field are lists, even those that have a single item."""
        if path[-1] in self.usage.lists:
            return True
        if len(path) > 1 or isinstance(path[0], Formula):
            return False
        return self._records.has_semicolons(str(path[0]))

    def longest_list(self, path: FieldPath) -> int:
        longest = max(self.column(path).values, key=lambda value: len(as_list(value)))
        if (items := len(as_list(longest))) > MAX_LIST_ITEMS:
            problem = f"has {items:,} items, and the limit is {MAX_LIST_ITEMS}. Shorten the list"
            raise self.error(path, longest, problem)
        return items

    def may_end_in_stop(self, field: str) -> bool:
        """Whether any value in the field, however deep, may end as "Acme Inc." and "Yahoo!" do."""
        values = self.column((field,)).values
        texts = (v if isinstance(v, str) else "\n".join(strings_in(v)) for v in values)
        return bool(_MAY_END_IN_STOP.search("\n".join(texts)))

    def printable(self, path: FieldPath, value: Value) -> str:
        """The value, if a slot can print it as it is."""
        if not isinstance(value, str):
            if value:
                name = written(path)
                if isinstance(path[0], Formula) and not path[0].name:
                    name = f"{{= {name}}}"
                way = f"Print it as {{{name}: and}}, or print a part of it"
                if isinstance(value, dict):
                    way = f"Print one of its fields, such as {next(iter(value))}"
                problem = f"is not plain text. {way}"
                raise self.error(path, value, problem)
            return ""
        if len(value) > MAX_VALUE_CHARACTERS:
            problem = f"passes the limit of {MAX_VALUE_CHARACTERS:,} characters. Shorten it"
            raise self.error(path, value, problem)
        if control := CONTROL.search(value):
            raise self.error(path, value, f"holds the control character {control[0]!r}. Remove it")
        return value

    def error(self, path: FieldPath, value: Value, problem: str) -> FstGenError:
        column = self.column(path)
        row = self._rows[int(np.argmax(column.which == column.values.index(value)))]
        return FstGenError(f"{self._records.places[row]}: {written(path)} {problem}.")


def in_doubt(text: str, numbers: set[Decimal]) -> str:
    small, large = (f"{number.normalize():f}" for number in sorted(numbers, key=abs))
    padding = "0" if len(set(readings(small).values())) > 1 else ""  # 1.234 is still ambiguous
    return (
        f"is {text!r}, which may mean {large} or {small}, and its column does not settle which. "
        f"Write it as {large} or as {small}{padding}, or state the grammar's locale"
    )
