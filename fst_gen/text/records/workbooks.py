"""Excel and OpenDocument workbooks, read by calamine."""

import io
import itertools
import logging
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from types import ModuleType
from typing import Any
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile

from fst_gen.errors import FstGenError, import_extra
from fst_gen.text.files import EXCEL
from fst_gen.text.records.headers import (
    ROWS_SEARCHED,
    check_header,
    merit_as_header,
    named_cells,
    warn_of_title,
)
from fst_gen.text.records.typed import as_records
from fst_gen.text.records.values import field_key
from fst_gen.text.records.workbook_checks import check_workbook

log = logging.getLogger("fst_gen")

_DAMAGE = (BadZipFile, zlib.error, ExpatError, EOFError, OSError, ValueError, RuntimeError)


@dataclass(frozen=True)
class _Sheet:
    name: str
    rows: list[list[Any]]  # from cell A1
    merged: list[tuple[tuple[int, int], tuple[int, int]]]  # corners, each a row and a column

    def header(self, expected: Collection[str]) -> tuple[tuple[int, int], int]:
        """The merit and the index of the row that makes the best header."""
        filled = (index for index, cells in enumerate(self.rows) if not _is_blank(cells))
        merits = [
            (merit_as_header(self.names(index), expected), index)
            for index in itertools.islice(filled, ROWS_SEARCHED)
        ]
        return max(merits, key=lambda pair: pair[0])

    def names(self, row: int) -> list[str]:
        """A year or a date may head a column."""
        cells = dict(enumerate(self.rows[row]))
        return list(map(str, as_records([cells], [self.name], from_columns=True)[0].values()))


def workbook_rows(
    data: bytes, source: str, kind: str, expected: Collection[str]
) -> list[tuple[str, Any]]:
    """The rows of the first sheet that has the most `expected` columns, each with its place."""
    needed_for = f"{source}: reading {kind}"
    calamine = import_extra("python_calamine", extra="tables", needed_for=needed_for)
    sheets = _sheets(calamine, data, source, kind)
    if not sheets:
        return []
    sheet = max(sheets, key=lambda sheet: _worth(sheet, expected))
    if others := [other.name for other in sheets if other is not sheet]:
        log.warning(
            "%s: read the sheet %r, and not %s. To read another, hide this one.",
            *(source, sheet.name, ", ".join(map(repr, others))),
        )
        source = f"{source}[{sheet.name}]"
    rows = list(_rows(sheet, source, expected))
    _empty_errors(calamine, rows, expected)
    return rows


def _worth(sheet: _Sheet, expected: Collection[str]) -> tuple[int, bool]:
    (known, cells), _ = sheet.header(expected)
    return known, not known and cells > 1


def _sheets(calamine: ModuleType, data: bytes, source: str, kind: str) -> list[_Sheet]:
    """Those that are neither hidden nor empty."""
    try:
        check_workbook(data, source)
        book = calamine.load_workbook(io.BytesIO(data))
        sheets = []
        for about in book.sheets_metadata:
            is_shown = about.visible == calamine.SheetVisibleEnum.Visible
            if is_shown and about.typ == calamine.SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=kind == EXCEL)
                rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                merged = sheet.merged_cell_ranges if kind == EXCEL else []
                sheets.append(_Sheet(about.name, rows, merged))
    except (calamine.CalamineError, *_DAMAGE) as error:
        raise FstGenError(
            f"{source}: this is {kind} that is damaged ({error}). Copy it or save it again."
        ) from error
    return [sheet for sheet in sheets if not all(map(_is_blank, sheet.rows))]


def _rows(sheet: _Sheet, source: str, expected: Collection[str]) -> Iterator[tuple[str, Any]]:
    _, first = sheet.header(expected)
    header = sheet.names(first)
    check_header(header, f"{source}:{first + 1}")
    if not all(map(_is_blank, sheet.rows[:first])):
        warn_of_title(f"{source}:{first + 1}")
    for (top, left), (bottom, _) in sheet.merged:  # a cell that spans rows belongs to each of them
        if top > first and left < len(header):
            for cells in sheet.rows[top + 1 : bottom + 1]:
                cells[left] = sheet.rows[top][left]
    for number, cells in enumerate(sheet.rows[first + 1 :], first + 2):
        row = named_cells(header, cells, place := f"{source}:{number}")
        if not _is_blank(row.values()):
            yield place, {name: _with_time(cell) for name, cell in row.items()}


def _with_time(cell: object) -> object:
    """Calamine gives any midnight as a date, though only its column can tell if it is one."""
    return datetime.combine(cell, time()) if type(cell) is date else cell


def _is_blank(cells: Iterable[object]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in cells)


def _empty_errors(
    calamine: ModuleType, rows: list[tuple[str, Any]], expected: Collection[str]
) -> None:
    """#N/A is a missing value. Any other error stops the run, if its column is expected."""
    warned = set()
    for place, row in rows:
        for name, cell in row.items():
            if not isinstance(cell, calamine.CellError):
                continue
            row[name] = ""
            if cell.type == calamine.CellErrorType.NA or name in warned:
                continue
            problem = f"{place}: {name} is the error {cell.value}."
            if field_key(name) in expected:
                raise FstGenError(f"{problem} Correct its formula, or empty the cell.")
            log.warning("%s Such cells are read as empty.", problem)
            warned.add(name)
