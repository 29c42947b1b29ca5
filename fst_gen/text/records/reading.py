"""Choosing the reader for a source of records. Those of packed files are imported on use."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

from fst_gen.errors import FstGenError
from fst_gen.text import files
from fst_gen.text.records.batch import PYTHON_SOURCE, Records
from fst_gen.text.records.delimited import table_rows
from fst_gen.text.records.frames import frame_columns, is_a, rows_of_columns
from fst_gen.text.records.json_text import json_objects, unwrapped, without_fence
from fst_gen.text.records.missing import empty_missing
from fst_gen.text.records.typed import as_records, has_fields

# Frames, their rows and dataclasses share no type that could be named here.
RecordSource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | Iterable[Any] | Any


def read_records(
    source: RecordSource, *, expected: Collection[str] = (), encoding: str | None = None
) -> Records:
    """Records from a file, a frame, one record or several. A row that cannot be read is an error.

    The keys of `expected` fields tell a table's header from a title above it, and the sheet to
    read from the others.
    """
    if isinstance(source, str | os.PathLike):
        records = _of_file(os.fspath(source), expected, encoding)
    else:
        records = _of_python(source, expected)
    if not records:
        raise FstGenError(
            f"{records.source}: there are no records. Add a header and at least one row."
        )
    return records


def typed_table(data: bytes, name: str, kind: str, expected: Collection[str]) -> Records:
    """The records of a workbook or a Parquet file, if it has any."""
    if kind == files.PARQUET:
        from fst_gen.text.records.parquet import parquet_rows

        return _records(name, parquet_rows(data, name, expected), from_columns=True)
    from fst_gen.text.records.workbooks import workbook_rows

    return _records(name, workbook_rows(data, name, kind, expected), from_columns=True)


def _of_file(name: str, expected: Collection[str], encoding: str | None) -> Records:
    data = files.read_unpacked(name)
    if kind := files.typed_table_kind(data, name):
        return typed_table(data, name, kind, expected)
    text = without_fence(files.as_text(data, name, encoding))
    if files.suffix_of(name) in files.JSON_SUFFIXES or re.match(r'\s*(\[\s*)?\{\s*"', text):
        return _records(name, unwrapped(list(json_objects(text, name)), name, expected))
    return _records(name, list(table_rows(text, name, expected)))


def _of_python(source: Any, expected: Collection[str]) -> Records:
    if isinstance(source, Mapping):
        return _records(PYTHON_SOURCE, [("record 1", source)])
    if (columns := frame_columns(source)) is not None:
        rows, from_columns = rows_of_columns(columns, PYTHON_SOURCE, expected), True
    else:
        rows = [source] if _is_one_record(source) else list(source)
        # What iterrows and itertuples give.
        from_columns = any(is_a(r, "pandas", "Series") or isinstance(r, tuple) for r in rows[:1])
    placed = [(f"record {number}", row) for number, row in enumerate(rows, 1)]
    return _records(PYTHON_SOURCE, placed, from_columns=from_columns)


def _is_one_record(source: Any) -> bool:
    if is_a(source, "pandas", "Series"):  # a row, or a column of records
        return not all(map(has_fields, source))
    # A database's cursor may have keys too, but nothing to look up with them.
    return not isinstance(source, Iterable) or (
        has_fields(source) and hasattr(source, "__getitem__")
    )


def _records(source: str, placed: list[tuple[str, Any]], *, from_columns: bool = False) -> Records:
    places = tuple(place for place, _ in placed)
    rows = as_records([row for _, row in placed], places, from_columns=from_columns)
    return Records(source, tuple(rows), places, empty_missing(rows, source))
