"""Parquet files, read by pyarrow."""

from collections.abc import Collection
from typing import Any

from fst_gen.errors import FstGenError, import_extra
from fst_gen.text.files import check_size
from fst_gen.text.records.frames import rows_of_columns
from fst_gen.text.records.values import check_cells


def parquet_rows(data: bytes, source: str, expected: Collection[str]) -> list[tuple[str, Any]]:
    """The rows, each with its place."""
    arrow, parquet = (
        import_extra(module, extra="tables", needed_for=f"{source}: reading Parquet")
        for module in ("pyarrow", "pyarrow.parquet")
    )
    try:
        # With no threads: one that still holds `data` as Python exits would abort the process.
        file = parquet.ParquetFile(arrow.BufferReader(data), pre_buffer=False)
        _check_size(file.metadata, source)
        rows = rows_of_columns(_columns(file.read(use_threads=False)), source, expected)
    except (arrow.ArrowException, OSError, ValueError, LookupError, OverflowError) as error:
        raise FstGenError(
            f"{source}: this is a Parquet file that cannot be read ({str(error).strip()}). "
            "Write it again, with no encryption."
        ) from error
    return [(f"{source}, record {number}", row) for number, row in enumerate(rows, 1)]


def _check_size(metadata: Any, source: str) -> None:
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    check_size(f"{source}, once unpacked", sum(group.total_byte_size for group in groups))
    chunks = (group.column(number) for group in groups for number in range(group.num_columns))
    check_cells(source, sum(chunk.num_values for chunk in chunks))


def _columns(table: Any) -> list[tuple[str, Any]]:
    """As pandas would have them: an index counts if it has a name, and may be kept as a range."""
    indexes = (table.schema.pandas_metadata or {}).get("index_columns", [])
    ranges = [
        (str(index["name"]), range(index["start"], index["stop"], index["step"]))
        for index in indexes
        if isinstance(index, dict) and index["name"] not in (None, *table.column_names)
    ]
    return [(name, numbers) for name, numbers in ranges if len(numbers) == len(table)] + [
        (name, column)
        for name, column in zip(table.column_names, table.columns, strict=True)
        if not name.startswith("__index_level_")
    ]
