"""Numbers, dates and other Python values, written as the text that their user would see."""

import dataclasses
import datetime
import re
import sys
from collections.abc import Iterable, Mapping, MappingView, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from fst_gen.errors import FstGenError
from fst_gen.text.numbers import Reckoned, readings
from fst_gen.text.records.values import MAX_VALUE_DEPTH, Record, Value, too_deep

_DIGITS = 15  # as many as a float always holds, and as a spreadsheet shows; the rest is noise
_FLOATS = (float, np.floating)
_MOMENTS = (datetime.datetime, np.datetime64)
_WRITTEN_BY_COLUMN = _FLOATS + _MOMENTS


def as_record(row: Any, place: str) -> Record:
    """The row with every value as text, without the white space around it."""
    return as_records([row], [place], from_columns=False)[0]


def as_records(rows: Sequence[Any], places: Sequence[str], *, from_columns: bool) -> list[Record]:
    """The same for many rows, with each column's numbers and dates written alike.

    Sheets and frames keep whole numbers as floats and dates as midnights. So 3.0 is 3 if the rows
    come `from_columns`, and otherwise if its column has gaps and no fractions.
    """
    fields = list(map(_fields, rows, places))
    records = [
        {str(name): _value(value, place, 1) for name, value in row.items()}
        for row, place in zip(fields, places, strict=True)
    ]
    typed = {n for row in fields for n, v in row.items() if isinstance(v, _WRITTEN_BY_COLUMN)}
    for name in typed:
        column = [(row.get(name), record) for row, record in zip(fields, records, strict=True)]
        moments = [record for value, record in column if isinstance(value, _MOMENTS)]
        floats = [record for value, record in column if isinstance(value, _FLOATS)]
        key = str(name)
        if _all_match(moments, key, r".*T00:00:00([+-].*)?"):
            _cut(moments, key, r"T.*")
        has_gaps = not all(record[key] for record in floats)
        if from_columns or (has_gaps and _all_match(floats, key, r".*\.0")):
            _cut(floats, key, r"\.0$")
    return records


def _all_match(records: list[Record], key: str, pattern: str) -> bool:
    return all(re.fullmatch(pattern, str(record[key])) for record in records if record[key])


def _cut(records: list[Record], key: str, pattern: str) -> None:
    cut = re.compile(pattern).sub
    for record in records:
        if (shorter := cut("", str(record[key]))) != record[key]:
            record[key] = shorter


def has_fields(value: Any) -> bool:
    """True of a mapping, a namedtuple, a dataclass, and a row of a frame or a database."""
    return (
        hasattr(value, "keys") or hasattr(value, "_asdict") or dataclasses.is_dataclass(value)
    ) and not isinstance(value, type)


def _fields(row: Any, place: str) -> Mapping[Any, Any]:
    if isinstance(row, dict | Mapping):  # the first is far quicker to test
        return row
    if not has_fields(row):
        raise FstGenError(f'{place}: a record must have named fields, as in {{"city": "Oslo"}}.')
    if dataclasses.is_dataclass(row):
        return {field.name: getattr(row, field.name) for field in dataclasses.fields(row)}
    return dict(row._asdict() if hasattr(row, "_asdict") else row)


def _value(value: Any, place: str, depth: int) -> Value:
    if isinstance(value, str):
        if not value.isascii() and re.search("[\ud800-\udfff]", value):
            raise FstGenError(f"{place}: {value!r} holds half a character. Correct its \\u code.")
        return value.strip()
    if depth > MAX_VALUE_DEPTH:
        raise too_deep(place)
    if isinstance(value, int | float):
        return _beyond_doubt(_scalar(value))
    if isinstance(value, Mapping) or (dataclasses.is_dataclass(value) and has_fields(value)):
        return {
            str(k): _value(inner, place, depth + 1) for k, inner in _fields(value, place).items()
        }
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return "" if value is np.ma.masked else _value(value[()], place, depth + 1)
    if isinstance(value, Iterable):
        # Arrays and the columns of data frames are ordered, but do not register as sequences.
        is_array = hasattr(value, "tolist") or hasattr(value, "to_list")
        if isinstance(value, bytes | bytearray) or not (
            is_array or isinstance(value, Sequence | MappingView)
        ):
            raise FstGenError(
                f"{place}: a value of type {type(value).__name__} is neither text nor an ordered "
                "collection. Give a string or a list."
            )
        return [_value(item, place, depth + 1) for item in value]
    return _beyond_doubt(_scalar(value))


def _beyond_doubt(text: str) -> str:
    """The number 1.125 is never 1125, whatever the strings in its column show."""
    is_doubtful = text[-4:-3] == "." and len(found := readings(text)) > 1
    return Reckoned.of(found["."], text) if is_doubtful else text


def _scalar(value: Any) -> str:
    # NaN and NaT differ from themselves, but pandas.NA refuses to say.
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None) or value != value:
        return ""
    match value:
        case bool() | np.bool_():
            return str(value).lower()
        case float() if abs(value) < 10**_DIGITS:
            return np.format_float_positional(value, _DIGITS, fractional=False, trim="0")
        case float() | np.floating():
            return np.format_float_positional(value, trim="0")
        case Decimal() if abs(value.adjusted()) <= sys.float_info.max_10_exp:
            return f"{value:f}"
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            return _duration(value)
        case np.datetime64() | np.timedelta64():
            return _scalar(value.astype(f"{value.dtype.kind}8[us]").item())
    return str(value)


def _duration(span: datetime.timedelta) -> str:
    """In hours, as a spreadsheet shows it: 26:05:00."""
    days, rest = divmod(abs(span), datetime.timedelta(days=1))
    clock = (datetime.datetime.min + rest).time()
    sign = "-" if span.days < 0 else ""
    return f"{sign}{24 * days + clock.hour}{clock.isoformat()[2:]}"
