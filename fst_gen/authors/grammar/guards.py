"""Guards: the conditions that a grammar sets on a record, tested on many records at once."""

import itertools
import operator
import re
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from fst_gen.arrays import Bools, Ints
from fst_gen.authors.grammar.articles import takes_an
from fst_gen.authors.grammar.syntax import Each, Grammar, Guard
from fst_gen.errors import FstGenError
from fst_gen.text.numbers import as_number, readings, unit_of
from fst_gen.text.records import FieldPath, Records, Value, as_list, look_up, strings_in
from fst_gen.text.tokens import clean

MAX_LIST_ITEMS = 500
MAX_VALUE_CHARACTERS = 10_000

_ONE = ("1", "+1", "-1", "\u22121", "one")
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_STOPS = (".", "!", "?", "…")
_MAY_END_IN_STOP = re.compile(r"[.!?…]\s*(;|$)", re.MULTILINE)  # a cell may hold a list
CONTROL = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")


class Condition(NamedTuple):
    """A test of the value at `path`. An empty value passes none but a negated "is given"."""

    path: FieldPath
    test: str = "is given"
    operands: tuple[str | FieldPath, ...] = ()
    negated: bool = False

    @property
    def paths(self) -> tuple[FieldPath, ...]:
        return (self.path, *(other for other in self.operands if isinstance(other, tuple)))


def written(path: FieldPath) -> str:
    """A path as messages and JSON show it: people[0].name."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:]


def comparable(text: str) -> str:
    return " ".join(clean(text).casefold().split())


class Column(NamedTuple):
    """The distinct values at one path, and which of them each record has."""

    values: list[Value]
    which: Ints


class Usage(NamedTuple):
    """What a grammar shows about the data that it expects."""

    lists: frozenset[str | int]  # fields that it runs through, so that their cells hold lists
    words: frozenset[str]  # that it tests for, as "calm" for a wind: no numbers, but no mistakes

    @classmethod
    def of(cls, grammar: Grammar) -> "Usage":
        guards = [item for item in grammar.items() if isinstance(item, Guard)]
        return cls(
            frozenset(item.items.path[-1] for item in grammar.items() if isinstance(item, Each)),
            frozenset(comparable(o) for g in guards for o in g.operands if isinstance(o, str)),
        )


class Batch:
    """Some of an author's records. Each distinct value is looked at once."""

    def __init__(self, records: Records, rows: Ints, usage: Usage) -> None:
        self._records, self._rows, self._usage = records, rows.tolist(), usage
        self._columns: dict[FieldPath, Column] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def column(self, path: FieldPath) -> Column:
        if path not in self._columns:
            if len(path) > 1:
                outer = self.column(path[:-1])
                found, which = [look_up(value, path[-1:]) for value in outer.values], outer.which
            else:
                found, which = self._records.column(str(path[0]), self._rows), np.arange(len(self))
            numbers: dict[str | int, int] = {}
            keys = [value if isinstance(value, str) else id(value) for value in found]
            number = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
            values = list(dict(zip(keys, found, strict=True)).values())
            self._columns[path] = Column(values, number[which])
        return self._columns[path]

    def combinations(self, paths: tuple[FieldPath, ...]) -> tuple[list[tuple[Value, ...]], Ints]:
        """The distinct tuples of values at several paths, and which of them each record has."""
        columns = [self.column(path) for path in paths]
        if len(columns) == 1:
            return [(value,) for value in columns[0].values], columns[0].which
        rows, which = np.unique([c.which for c in columns], axis=1, return_inverse=True)
        return [
            tuple(column.values[index] for column, index in zip(columns, row, strict=True))
            for row in rows.T.tolist()
        ], which.ravel()

    def longest_list(self, path: FieldPath) -> int:
        longest = max(self.column(path).values, key=lambda value: len(as_list(value)))
        if (items := len(as_list(longest))) > MAX_LIST_ITEMS:
            problem = f"has {items:,} items, and the limit is {MAX_LIST_ITEMS}. Shorten the list"
            raise self._error(path, longest, problem)
        return items

    def may_end_in_stop(self, field: str) -> bool:
        """Whether any value in the field, however deep, may end as "Acme Inc." and "Yahoo!" do."""
        values = self.column((field,)).values
        texts = (v if isinstance(v, str) else "\n".join(strings_in(v)) for v in values)
        return bool(_MAY_END_IN_STOP.search("\n".join(texts)))

    def answers(self, condition: Condition) -> Bools:
        combinations, which = self.combinations(condition.paths)
        return np.array([self._answer(condition, *values) for values in combinations], bool)[which]

    def printable(self, path: FieldPath, value: Value) -> str:
        """The value, if a slot can print it as it is."""
        if not isinstance(value, str):
            if value:
                name = written(path)
                problem = f"is not plain text. Print it as {{{name}: and}} or {{{name}.part}}"
                raise self._error(path, value, problem)
            return ""
        if len(value) > MAX_VALUE_CHARACTERS:
            problem = f"passes the limit of {MAX_VALUE_CHARACTERS:,} characters. Shorten it"
            raise self._error(path, value, problem)
        if control := CONTROL.search(value):
            raise self._error(path, value, f"holds the control character {control[0]!r}. Remove it")
        return value

    def _answer(self, condition: Condition, value: Value, *others: Value) -> bool:
        if condition.test == "is given":
            return bool(value) != condition.negated
        if not (value and all(others)):
            return False
        if condition.test == "is one":
            return (self._amount(condition.path, value).lower() in _ONE) != condition.negated
        if condition.test == "takes an":
            return takes_an(self.printable(condition.path, value)) != condition.negated
        if condition.test == "ends in a stop":
            return self.printable(condition.path, value).endswith(_STOPS) != condition.negated
        operands: list[tuple[FieldPath, Value]] = [
            ((), text) for text in condition.operands if isinstance(text, str)
        ]
        passes = any(
            self._compare(condition.test, (condition.path, value), other)
            for other in [*operands, *zip(condition.paths[1:], others, strict=True)]
        )
        return passes != condition.negated

    def _compare(self, test: str, *sides: tuple[FieldPath, Value]) -> bool:
        (_, value), (_, other) = sides
        if test == "contains":
            return any(comparable(str(other)) in comparable(str(item)) for item in as_list(value))
        if test == "==" and comparable(str(value)) == comparable(str(other)):
            return True
        texts = [self._amount(*side) for side in sides]
        numbers = [self._numbers(path, text) for (path, _), text in zip(sides, texts, strict=True)]
        units = set(map(unit_of, texts)) - {""}
        if test == "==" and len(units) > 1:
            return False
        if all(numbers) and len(units) > 1:
            problem = f"is {texts[0]!r}, and is compared with {texts[1]!r}. Use one unit for both"
            raise self._error(*sides[0], problem)
        compare = _ORDERINGS.get(test, operator.eq)
        outcomes = {bool(compare(*pair)) for pair in itertools.product(*numbers)}
        for (path, side), text, found in zip(sides, texts, numbers, strict=True):
            if len(found) > 1 and len(outcomes) > 1:
                small, large = (f"{n.normalize():f}" for n in sorted(found, key=abs))
                padding = (
                    "0" if len(set(readings(small).values())) > 1 else ""
                )  # 1.234 is still ambiguous
                problem = (
                    f"is {text!r}, which may mean {large} or {small}, and its column does not "
                    f"settle which. Write it as {large} or as {small}{padding}"
                )
                raise self._error(path, side, problem)
            if not found and test != "==" and comparable(text) not in self._usage.words:
                problem = f"is {text!r}, but {test} needs a number. Write it like 1234.5"
                raise self._error(path, side, problem)
        return any(outcomes)

    def _numbers(self, path: FieldPath, text: str) -> set[Decimal]:
        """What `text` may mean as a number. An empty path stands for the grammar's own text."""
        found = readings(text)
        if not path:
            return set() if (number := as_number(text)) is None else {number}
        if len(set(found.values())) > 1:
            marks = self._records.decimal_marks(path)
            if not (marks or self._records.from_table or "," in text):
                marks = {"."}  # how JSON and Python write their own numbers
            return {found[mark] for mark in marks or found}
        return set(found.values())

    def _amount(self, path: FieldPath, value: Value) -> str:
        """The value itself or, for a list, its length."""
        is_list = not isinstance(value, str) or (path and path[-1] in self._usage.lists)
        return str(len(as_list(value)) if is_list else value)

    def _error(self, path: FieldPath, value: Value, problem: str) -> FstGenError:
        column = self.column(path)
        row = self._rows[int(np.argmax(column.which == column.values.index(value)))]
        return FstGenError(f"{self._records.places[row]}: {written(path)} {problem}.")
