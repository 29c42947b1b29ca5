"""Marks for a missing value, as R, pandas, databases and spreadsheets write them."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from fst_gen.text.numbers import readings
from fst_gen.text.records.values import Record, Value

_MARKS = frozenset({"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL"})

_Cell = tuple[Any, str | int]  # a mapping or a list, and a text's place in it


def empty_missing(
    records: Sequence[Record],
    source: str,
    earlier: Sequence[Record] = (),
    known: Sequence[str] = (),
) -> list[str]:
    """Empty, in place and in every column, each mark that stands in some column of numbers.

    Any other is text: NA is Namibia's code. The columns go on from those of `earlier` records,
    in which the `known` marks were emptied. Gives all the marks that are.
    """
    if not any(map(_has_mark, records)):
        return [*known]
    columns, before = _columns(records), _columns(earlier)
    texts = {name: {holder[key] for holder, key in cells} for name, cells in columns.items()}
    marks = {name: found for name in columns if (found := texts[name] & _MARKS)}
    for name in marks:
        texts[name].update(holder[key] for holder, key in before[name])
    numeric = [name for name in marks if _are_numbers(texts[name] - _MARKS - {""})]
    shown = {mark: name for name in numeric for mark in marks[name]}
    missing = {*shown, *known}
    for name, found in marks.items():
        if emptied := sorted(found & missing):
            for holder, key in columns[name]:
                if holder[key] in missing:
                    holder[key] = ""
            if name not in numeric and emptied[0] not in known:
                logging.getLogger("fst_gen").warning(
                    "%s: %s marks a missing number in %r, so it is read as empty in %r too.",
                    *(source, emptied[0], shown[emptied[0]], name),
                )
    return sorted(missing)


def _columns(records: Sequence[Record]) -> dict[str, list[_Cell]]:
    columns = defaultdict(list)
    for record in records:
        for name, cell in _cells(record, ""):
            columns[name].append(cell)
    return columns


def _has_mark(value: list[Value] | Record) -> bool:
    for inner in value.values() if isinstance(value, dict) else value:
        if inner in _MARKS if isinstance(inner, str) else _has_mark(inner):
            return True
    return False


def _cells(holder: list[Value] | Record, column: str) -> Iterator[tuple[str, _Cell]]:
    """Each text's column and cell. The items of a list share its column."""
    for key, inner in holder.items() if isinstance(holder, dict) else enumerate(holder):
        name = column if isinstance(key, int) else f"{column}.{key}".removeprefix(".")
        if isinstance(inner, str):
            yield name, (holder, key)
        else:
            yield from _cells(inner, name)


def _are_numbers(texts: set[str]) -> bool:
    return bool(texts) and all(map(readings, texts))
