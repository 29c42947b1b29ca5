"""Jinja's sandbox, narrowed: no attribute or method of Python's, and a budget for each result.

The sandbox alone stops neither `9 ** 9 ** 9` nor `'a' | center(10 ** 10)`. Here only the listed
filters exist, and every operation is charged for the size of what it reads.
"""

import datetime
import decimal
import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from decimal import Decimal
from functools import cache, wraps
from typing import Any

from jinja2 import Undefined, UndefinedError, filters, tests
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from fst_gen.authors.grammar.expressions.formats import Formats
from fst_gen.authors.grammar.expressions.values import (
    Day,
    Empty,
    Fields,
    Figure,
    as_number,
    as_value,
    common_unit,
    described,
    reckoned,
    unit,
    unit_of_result,
)
from fst_gen.authors.grammar.locales import decimal_mark
from fst_gen.text.dates import as_date
from fst_gen.text.records import as_list

ARITHMETIC = decimal.Context(prec=100, Emax=99, rounding=decimal.ROUND_HALF_UP)
budget: ContextVar[int] = ContextVar("budget")  # characters and items that may yet be read

# Filters that only put one value into another form.
FORMS = frozenset(name for name in vars(Formats) if name[0] != "_") | {
    *"abs capitalize default float int lower string title trim truncate upper".split()
}
_ON_TEXT = "capitalize lower string title trim truncate upper wordcount".split()
_ON_LISTS = "groupby join list map max min reject rejectattr select selectattr sort unique".split()
_MULTIPLYING = {"join", "replace", "select", "reject", "selectattr", "rejectattr"}
_TESTS = "== != < <= > >= eq ne lt le gt ge equalto in defined undefined number string".split()
_OF_A_DATE = ("year", "month", "day", "hour", "minute")
_WIDE_FORMAT = re.compile(r"%(\([^)]*\))?[-#0 +]*(\d{3}|\*|\d*\.(\d{3}|\*))")


class TooCostlyError(Exception):
    pass


def size_of(value: Any) -> int:
    """Characters and items, however deep. It stops counting at the budget."""
    size, unread, most = 0, [value], budget.get(10**9)
    while unread and size <= most:
        value = unread.pop()
        if isinstance(value, list | tuple | dict):
            unread += value.items() if isinstance(value, dict) else value
        size += 1 + (len(value) if isinstance(value, str | list | tuple | dict) else 0)
    return size


def charge(cost: int) -> None:
    budget.set(left := budget.get() - cost)
    if left < 0:
        raise TooCostlyError


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(["+", "-", "*", "/", "//", "%", "**"])
    intercepted_unops = frozenset("+-")

    def __init__(self, locale: str | None) -> None:
        super().__init__(undefined=Empty, optimized=False)
        self.decimal_mark, formats = decimal_mark(locale), Formats(locale)
        self.globals.clear()
        known = {name: getattr(formats, name) for name in FORMS if hasattr(formats, name)}
        known |= {name: _on(self._text, filters.FILTERS[name]) for name in _ON_TEXT}
        known |= {name: _on(_items, filters.FILTERS[name]) for name in _ON_LISTS}
        known |= self._own_filters()
        self.filters = {name: self._charged(name, function) for name, function in known.items()}
        self.filters |= {"default": _default, "d": _default, "length": _length, "count": _count}
        self.tests = {name: tests.TESTS[name] for name in _TESTS} | {
            "divisibleby": lambda value, by: as_number(value) % as_number(by) == 0,
            "even": lambda value: as_number(value) % 2 == 0,
            "odd": lambda value: abs(as_number(value)) % 2 == 1,
            "none": lambda value: value is None or isinstance(value, Undefined),
        }

    def _own_filters(self) -> dict[str, Callable[..., Any]]:
        text = self._text
        return {
            "abs": lambda value: abs(as_number(value)),
            "int": lambda value: int(_parsed(value)),
            "float": _parsed,
            "sum": self._sum,
            "first": lambda value: self.getitem(value, 0),
            "last": lambda value: self.getitem(value, -1),
            "reverse": lambda value: value[::-1],
            "join": self._join,
            "format": self._formatted,
            "replace": lambda value, old, new, count=-1: text(value).replace(
                text(old), text(new), int(count)
            ),
            "split": lambda value, by=None: text(value).split(by),
            "startswith": lambda value, start: text(value).startswith(text(start)),
            "endswith": lambda value, end: text(value).endswith(text(end)),
            # What literals and ~ are compiled to.
            "_number": Decimal,
            "_date": lambda text: Day.of(as_date(text) or datetime.datetime.min, text),
            "_concat": lambda *parts: "".join(map(text, parts)),
        }

    def _charged(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        skipped = int(hasattr(function, "jinja_pass_arg"))

        @wraps(function)
        def charged(*given: Any, **named: Any) -> Any:
            value, *others = *given[skipped:], *named.values()
            if any(isinstance(each, Undefined) for each in (value, *others)):
                return [] if name in _ON_LISTS else Decimal(0) if name == "sum" else Empty()
            read, besides = size_of(value), size_of(others)
            charge(read + besides + (read * besides // 20 if name in _MULTIPLYING else 0))
            result = function(*given, **named)
            result = list(result) if isinstance(result, Iterator) else result
            return self._typed(result, unit(value) if name in FORMS else "")

        return charged

    def _typed(self, result: Any, unit: str = "") -> Any:
        if isinstance(result, Figure):
            return Figure.of(result, result.text, result.unit or unit)
        is_bare = type(result) in (int, Decimal)
        return reckoned(result, self.decimal_mark, unit) if is_bare else result

    def _text(self, value: Any) -> str:
        if not isinstance(text := as_value(value, self.decimal_mark), str):
            remedy = "join it first" if isinstance(text, list) else "take one of its fields"
            raise TypeError(f"{described(value)} is not text; {remedy}")
        return value if type(value) is str else str(text)

    def _each(self, values: Any, attribute: str | None) -> list[Any]:
        return list(_items([*map(filters.make_attrgetter(self, attribute), _items(values))]))

    def _sum(self, values: Any, attribute: str | None = None) -> Any:
        found = self._each(values, attribute)
        return self._typed(sum(map(as_number, found), Decimal(0)), common_unit(found))

    def _join(self, values: Any, d: Any = "", attribute: str | None = None) -> str:
        return self._text(d).join(map(self._text, self._each(values, attribute)))

    def _formatted(self, pattern: Any, *values: Any) -> str:
        if _WIDE_FORMAT.search(pattern := self._text(pattern)):
            raise TooCostlyError
        if any(isinstance(value, Undefined) for value in values):
            raise UndefinedError
        return str(
            pattern % tuple(v if isinstance(v, int | Decimal) else self._text(v) for v in values)
        )

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.getitem(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, Day) and argument in _OF_A_DATE:
            return self._typed(getattr(obj, argument))
        if isinstance(obj, tuple) and argument in ("grouper", "list"):  # from groupby
            return obj[argument == "list"]
        if isinstance(obj, Mapping):
            key = str(argument) if isinstance(obj, Fields) else argument
            return obj.get(key, Empty())
        if isinstance(argument, int | Decimal) and not isinstance(obj, Undefined | bool):
            try:
                return obj[Figure(argument).__index__()]
            except IndexError:
                pass
        return Empty()

    def call(self, *given: Any, **named: Any) -> Any:
        raise TypeError("nothing can be called")

    def call_unop(self, context: Context, operator: str, arg: Any) -> Any:
        return self.call_binop(context, operator, 0, arg)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, Undefined) or isinstance(right, Undefined):
            raise UndefinedError
        charge(size_of(left) + size_of(right))
        match operator, left, right:
            case "-", Day(), Day():
                return self._typed(Decimal((left - right).total_seconds()) / 86_400)
            case "+" | "-", Day(), _:
                days = datetime.timedelta(float(as_number(right)) * (1 if operator == "+" else -1))
                return Day.of(datetime.datetime.combine(left.date(), left.time()) + days)
            case ("+", list(), list()) | ("+", str(), str()):
                return left + right
            case "*", Decimal() | int(), str():
                return self.call_binop(context, operator, right, left)
            case "*", str(), Decimal() | int():
                charge(len(left) * max(int(right), 0))
                return left * int(right)
            case "%", str(), _:
                return self._formatted(left, *right if isinstance(right, tuple) else (right,))
        sign, left, right = unit_of_result(operator, left, right), as_number(left), as_number(right)
        if operator in ("/", "//", "%") and not right:
            raise UndefinedError  # a share of nothing is missing, and no fault
        if operator in ("//", "%"):  # Decimal's own go towards zero, unlike Jinja's
            whole = (left / right).to_integral_value(decimal.ROUND_FLOOR)
            return self._typed(whole if operator == "//" else left - whole * right, sign)
        return self._typed(self.binop_table[operator](left, right), sign)


sandbox = cache(Sandbox)


def _on(convert: Callable[[Any], Any], function: Callable[..., Any]) -> Callable[..., Any]:
    """One of Jinja's filters, with its value converted first."""
    place = int(hasattr(function, "jinja_pass_arg"))

    @wraps(function)
    def converted(*given: Any, **named: Any) -> Any:
        return function(*given[:place], convert(given[place]), *given[place + 1 :], **named)

    converted.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return converted


def _items(value: Any) -> Iterable[Any]:
    """A single value is a list of one, not a list of its letters."""
    if isinstance(value, list | tuple):
        return [item for item in value if not isinstance(item, Undefined)]
    return as_list(value) if isinstance(value, str) else [value]


def _default(value: Any, otherwise: Any = "", boolean: bool = False) -> Any:
    return otherwise if isinstance(value, Undefined) or (boolean and not value) else value


def _length(value: Any) -> int:
    return len(str(value)) if isinstance(value, Figure | Day) else len(value)


def _count(value: Any) -> int:
    return 0 if isinstance(value, Undefined) else len(list(_items(value)))


def _parsed(value: Any) -> Decimal:
    is_digits = isinstance(value, str) and re.fullmatch(r"\s*[-+]?\d{1,34}(\.\d+)?\s*", value)
    return Decimal(value) if is_digits else as_number(value)
