"""The row that names a table's columns, whatever the table's format."""

import logging
from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

from fst_gen.errors import FstGenError
from fst_gen.text.records.values import field_key

T = TypeVar("T")

ROWS_SEARCHED = 30


def merit_as_header(cells: Iterable[str], expected: Collection[str]) -> tuple[int, int]:
    """The most expected names win; failing those, having more cells than a title has."""
    keys = set(map(field_key, cells)) - {""}
    known = len(keys.intersection(expected))
    return known, len(keys) if known else min(len(keys), 2)


def check_header(header: Iterable[str], place: str) -> None:
    seen = set()
    for name in header:
        if name and field_key(name) in seen:
            raise FstGenError(f"{place}: two columns are named {name!r}. Rename one.")
        seen.add(field_key(name))


def warn_of_title(place: str) -> None:
    logging.getLogger("fst_gen").warning(
        "%s: this is the header, so what stands above it is left out.", place
    )


def named_cells(header: Sequence[str], cells: Sequence[T], place: str) -> dict[str, T]:
    """A row's cells by their columns' names. A column with no name is left out."""
    row = {name: cell for name, cell in zip(header, cells, strict=False) if name}
    if cells == header and len(row) > 1:
        raise FstGenError(f"{place}: this row repeats the header. Delete it.")
    return row
