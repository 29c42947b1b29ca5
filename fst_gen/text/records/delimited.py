"""CSV and TSV. Every value stays the text that the user wrote."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator

from fst_gen.errors import FstGenError
from fst_gen.text.files import MAX_FILE_BYTES
from fst_gen.text.records.headers import (
    ROWS_SEARCHED,
    check_header,
    merit_as_header,
    named_cells,
    warn_of_title,
)
from fst_gen.text.records.values import Record

_SEPARATORS = ",\t;|"
_LONGEST_HEADER = 100_000


def table_rows(text: str, source: str, expected: Collection[str]) -> Iterator[tuple[str, Record]]:
    """The rows of a CSV or TSV file, each with its place."""
    separator, header_line = _find_header(text, expected)
    lines = io.StringIO(text)
    if re.sub(r"^sep=.|\W", "", "".join(itertools.islice(lines, header_line - 1))):
        warn_of_title(f"{source}:{header_line}")
    csv.field_size_limit(MAX_FILE_BYTES)
    lines = io.StringIO(_with_bare_quotes_escaped(lines.read(), separator))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = header_line
    try:
        header = [name.strip() for name in next(reader, [])]
        check_header(header, f"{source}:{line}")
        width = max((index + 1 for index, name in enumerate(header) if name), default=0)
        line = header_line + reader.line_num
        for cells in reader:
            place, line = f"{source}:{line}", header_line + reader.line_num
            if not "".join(cells).strip():
                continue
            if len(cells) < width or "".join(cells[width:]).strip():
                raise FstGenError(
                    f"{place}: the header has {width} cells, and this row {len(cells)}. "
                    f"Give it one for each column, and quote any value that holds {separator!r}."
                )
            yield place, named_cells(header, cells, place)
    except csv.Error as error:
        raise FstGenError(
            f"{source}:{line}: this row cannot be read ({error}). Close its quotes, and write a "
            'quotation mark inside a quoted value as "".'
        ) from None


def _with_bare_quotes_escaped(table: str, separator: str) -> str:
    """Quote the cells that merely start with a quotation mark: `"Weird Al" Yankovic`, or a ditto.

    Where every line has its full number of tabs, no cell runs on over a tab or a line end.
    """
    if '"' not in table:
        return table
    edge = re.escape(separator) + r"\n"
    quoted, bare = r'"(?:[^"]++|"")*+"', rf'"[^"{edge}]+"[^"{edge}][^{edge}]*'
    widths = {line.count(separator) for line in table.split("\n") if line.strip()}
    has_ditto = re.search(rf'(?<![^{edge}])"(?![^{edge}])', table)
    if len(widths) == 1 and widths != {0} and (separator == "\t" or has_ditto):
        quoted, bare = rf'"(?:[^"{edge}]++|"")*+"', rf'"[^{edge}]*'
    return re.sub(
        rf"(?<![^{edge}]) *+(?:{quoted} *(?![^{edge}])|({bare}))",
        lambda cell: '"' + cell[1].replace('"', '""') + '"' if cell[1] else cell[0].rstrip(" "),
        table,
    )


def _find_header(text: str, expected: Collection[str]) -> tuple[str, int]:
    """The separator and the line that make the best header."""
    opening = list(itertools.islice(io.StringIO(text), ROWS_SEARCHED))

    def merit(candidate: tuple[str, int]) -> tuple[int, int]:
        separator, line = candidate
        cells = next(csv.reader([opening[line - 1][:_LONGEST_HEADER]], delimiter=separator), [])
        return merit_as_header((cell.strip("\"' ") for cell in cells), expected)

    declared = re.match(r'"?sep=([^"\n])"?\W*?\n', text)  # as Excel reads it
    marks, first = (declared[1], 1) if declared else (_SEPARATORS, 0)
    candidates = ((mark, line + 1) for line in range(first, len(opening)) for mark in marks)
    return max(candidates, key=merit, default=(",", 1))
