"""The frames of pandas, Polars and Arrow. None is imported: whoever has a frame has its library."""

import re
import sys
from collections.abc import Collection
from typing import Any

import numpy as np

from fst_gen.errors import FstGenError
from fst_gen.text.records.headers import check_header
from fst_gen.text.records.values import field_key

_SHORT_FLOAT = r"(?i)(half)?float(16|32)?(\[pyarrow\])?"  # to Arrow, "float" has 32 bits


def is_a(thing: object, library: str, kind: str) -> bool:
    return isinstance(thing, getattr(sys.modules.get(library), kind, ()))


def frame_columns(frame: Any) -> list[tuple[str, Any]] | None:
    """Each column with its name, or None if this is no frame."""
    if is_a(frame, "pandas", "DataFrame"):
        columns = [(_name(label), column) for label, column in frame.items()]
        taken = {None, *dict(columns)}
        return [
            (_name(label), frame.index.get_level_values(level))
            for level, label in enumerate(frame.index.names)
            if label not in taken
        ] + columns
    if is_a(frame, "polars", "LazyFrame"):
        frame = frame.collect()
    if is_a(frame, "polars", "DataFrame"):
        return list(frame.to_dict().items())
    if is_a(frame, "pyarrow", "Table") or is_a(frame, "pyarrow", "RecordBatch"):
        return list(zip(frame.column_names, frame.columns, strict=True))
    return None


def _name(label: object) -> str:
    """A column of several levels, such as ("goals", "sum"), is named by all of them."""
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def rows_of_columns(
    columns: list[tuple[str, Any]], source: str, expected: Collection[str]
) -> list[dict[str, Any]]:
    """A column of bytes, such as pictures or shapes, is left out unless it is expected."""
    check_header((name for name, _ in columns), source)
    values = {name: _values(column) for name, column in columns}
    for name, column in list(values.items()):
        if _holds_bytes(next((value for value in column if value is not None), None)):
            if field_key(name) in expected:
                raise FstGenError(f"{source}: the column {name!r} holds bytes. Decode it as text.")
            del values[name]
    return [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]


def _values(column: Any) -> list[Any]:
    is_arrow = hasattr(column, "to_pylist")
    if re.fullmatch(_SHORT_FLOAT, str(column.type if is_arrow else getattr(column, "dtype", ""))):
        return list(np.asarray(column))  # as a Python float, its 0.1 would be 0.10000000149
    if is_arrow:
        return list(column.to_pylist(maps_as_pydicts="lossy"))
    return list(column.to_list() if hasattr(column, "to_list") else column)


def _holds_bytes(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_bytes, value.values() if isinstance(value, dict) else value))
    return isinstance(value, bytes)
