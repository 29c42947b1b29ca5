"""What a record's values are within an expression, and what its result is to the grammar."""

import datetime
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any, Self

from jinja2 import ChainableUndefined, Undefined

from fst_gen.text.dates import as_date
from fst_gen.text.numbers import Reckoned, unit_of
from fst_gen.text.records import Value, as_list, field_key, look_up

_PLACES_SHOWN = 10  # a result with more has no end, as a third has none, and is cut to six figures


class Empty(ChainableUndefined):
    """A missing value. Whatever is made from it is missing too, and is never printed in part."""

    __str__ = Undefined._fail_with_undefined_error


class Figure(Decimal):
    """A number that keeps the way in which it is written: 007, $12 or 1.200,50."""

    text: str
    unit: str  # its currency sign or %, which a result keeps though it does not print it

    @classmethod
    def of(cls, number: Decimal, text: str, unit: str = "") -> Self:
        figure = cls(number)
        figure.text, figure.unit = text, unit or unit_of(text)
        return figure

    def __str__(self) -> str:
        return self.text

    __repr__ = __str__

    def __eq__(self, other: object) -> bool:
        return self.text == other if isinstance(other, str) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = Decimal.__hash__

    def __index__(self) -> int:
        if self % 1:
            raise TypeError(f"{self} is not a whole number")
        return int(self)

    def __getitem__(self, part: int | slice) -> str:
        return self.text[part]

    def __contains__(self, part: object) -> bool:
        return str(part) in self.text


class Day(datetime.datetime):
    """A date, perhaps with a time, that keeps the way in which it is written."""

    text: str

    @classmethod
    def of(cls, moment: datetime.datetime, text: str = "") -> Self:
        day = cls.combine(moment.date(), moment.timetz())
        day.text = text or datetime.datetime.isoformat(moment, " ").removesuffix(" 00:00:00")
        return day

    def __str__(self) -> str:
        return self.text

    def __getitem__(self, part: int | slice) -> str:
        return self.text[part]

    def __contains__(self, part: object) -> bool:
        return str(part) in self.text


class Cell(list[Any]):
    """The items of a table's cell. Printed, it is the cell as it was written."""

    text: str

    def __str__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return self.text == other if isinstance(other, str) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class Fields(Mapping[str, Any]):
    """A record within a record. A value is looked at only if it is asked for."""

    def __init__(self, value: dict[str, Value], inner: Callable[[str, Value], Any]) -> None:
        self.value, self._inner = value, inner

    def __getitem__(self, name: str) -> Any:
        return self._inner(key := field_key(name), look_up(self.value, (key,)))

    def __contains__(self, name: object) -> bool:
        return bool(look_up(self.value, (field_key(str(name)),)))

    def __iter__(self) -> Iterator[str]:
        return iter(self.value)

    def __len__(self) -> int:
        return len(self.value)


class Reader:
    """Gives the values of one field their types. Only its column can tell what 2.500 means."""

    def __init__(
        self,
        number: Callable[[tuple[str | int, ...], str], Decimal | None],
        holds_lists: Callable[[tuple[str | int, ...]], bool],
    ) -> None:
        self._number, self._holds_lists = number, holds_lists

    def typed(self, path: tuple[str | int, ...], value: Value) -> Any:
        if isinstance(value, dict):
            return Fields(value, lambda key, inner: self.typed((*path, key), inner))
        if isinstance(value, list):
            return [self.typed((*path, 0), item) for item in as_list(value)]
        if not value:
            return Empty()
        if isinstance(path[-1], str) and self._holds_lists(path):
            cell = Cell(self.typed((*path, 0), item) for item in as_list(value))
            cell.text = value
            return cell
        if value.lower() in ("true", "false"):
            return value.lower() == "true"
        if (number := self._number(path, value)) is not None:
            return Figure.of(number, value, unit(value))
        return value if (moment := as_date(value)) is None else Day.of(moment, value)


def as_number(value: Any) -> Decimal:
    if isinstance(value, Cell) and len(value) == 1:
        value = value[0]
    if isinstance(value, int | Decimal):
        return Decimal(value)
    raise TypeError(f"{described(value)} is not a number")


def unit(value: Any) -> str:
    if isinstance(value, Cell) and len(value) == 1:
        value = value[0]
    return value.unit if isinstance(value, Figure | Reckoned) else ""


def common_unit(values: Iterable[Any]) -> str:
    """Of numbers that are added up."""
    if len(units := sorted(set(map(unit, values)) - {""})) > 1:
        raise ValueError(f"it adds {units[0]} to {units[1]}")
    return "".join(units)


def unit_of_result(operator: str, left: Any, right: Any) -> str:
    if operator in ("+", "-", "%"):
        return common_unit([left, right])
    if operator == "*":  # a share of an amount is an amount
        found = max(unit(left), unit(right), key=lambda sign: (sign not in ("", "%"), sign))
        return "" if found == "%" and Decimal("0.01") in (left, right) else found
    is_ratio = unit(left) == unit(right) or (unit(left) == "%" and right == 100)
    return "" if is_ratio or operator == "**" else unit(left)


def described(value: Any) -> str:
    is_plain = isinstance(value, Cell) or not isinstance(value, list | tuple | Mapping)
    return (
        f"{str(value)!r:.40}" if is_plain else "a list" if isinstance(value, list) else "a record"
    )


def reckoned(number: Decimal | int, decimal_mark: str, unit: str = "") -> Figure:
    """A result of arithmetic: with no exponent, and not with the endless digits of a third."""
    text = f"{shortened(Decimal(number)):f}".replace(".", decimal_mark)
    return Figure.of(Decimal(number), text, unit)


def shortened(number: Decimal) -> Decimal:
    if number.as_tuple().exponent < -_PLACES_SHOWN:  # type: ignore[operator]
        number = round(number, max(2, 5 - number.adjusted())).normalize()
    return number if number else abs(number)


def as_value(result: Any, decimal_mark: str) -> Value:
    """A result as a record would hold it. A number remembers what it is exactly."""
    if result is None or isinstance(result, Undefined):
        return ""
    if isinstance(result, bool):
        return str(result).lower()
    if isinstance(result, Figure):
        return Reckoned.of(Decimal(result), result.text, result.unit)
    if isinstance(result, int | Decimal):
        return as_value(reckoned(result, decimal_mark), decimal_mark)
    if isinstance(result, Fields):
        return result.value
    if isinstance(result, Mapping):
        return {str(key): as_value(inner, decimal_mark) for key, inner in result.items()}
    if isinstance(result, str | Day | Cell) or not isinstance(result, Iterable):
        return str(result).strip()
    return [as_value(item, decimal_mark) for item in result]
