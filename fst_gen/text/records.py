"""Records from CSV, TSV, JSON and JSON Lines. Every value stays the text that the user wrote."""

import csv
import functools
import io
import itertools
import json
import logging
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, MappingView, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fst_gen.errors import FstGenError
from fst_gen.storable import Storable
from fst_gen.text.files import MAX_FILE_BYTES, read_text, suffix_of
from fst_gen.text.files import TABLE_SUFFIXES as TABLE_SUFFIXES
from fst_gen.text.numbers import marks_shown

Value = str | list["Value"] | dict[str, "Value"]
Record = dict[str, Value]
FieldPath = tuple[str | int, ...]
"""The way to a value: keys of fields, and positions in lists, as in ("people", 0, "name")."""
RecordSource = str | os.PathLike[str] | Mapping[str, Any] | Iterable[Mapping[str, Any]]

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_PYTHON_SOURCE = "data"
MAX_VALUE_DEPTH = 20
_SEPARATORS = ",\t;|"
_ROWS_SEARCHED_FOR_HEADER = 30
_LONGEST_HEADER = 100_000


@dataclass(frozen=True)
class Records(Storable):
    """Records in their given order, each with its place for messages: "towns.csv:7"."""

    source: str
    rows: Sequence[Record]
    places: Sequence[str]
    names_of_files = ("source", "places")

    def __len__(self) -> int:
        return len(self.rows)

    @functools.cached_property
    def fields(self) -> dict[str, list[str]]:
        """The ways in which each field's name is written, by its key."""
        fields: dict[str, list[str]] = {}
        for name in dict.fromkeys(itertools.chain.from_iterable(self.rows)):
            fields.setdefault(field_key(name), []).append(name)
        return fields

    @property
    def from_table(self) -> bool:
        """Unlike JSON and Python, a table has no decimal mark of its own."""
        return self.source != _PYTHON_SOURCE and suffix_of(self.source) not in _JSON_SUFFIXES

    def with_only(self, keys: Collection[object], *, whole: Collection[str]) -> "Records":
        """Without the fields of other keys. Within a field, others leave a dash, as still given."""

        def kept(value: Value, is_named: bool) -> Value:
            if isinstance(value, dict):
                return {key: kept(item, field_key(key) in keys) for key, item in value.items()}
            if isinstance(value, list):
                return [kept(item, is_named) for item in value]
            return value if is_named else "-" * bool(value)

        is_whole = {
            name: key in whole
            for key, names in self.fields.items()
            if key in keys or key in whole
            for name in names
        }
        rows = [
            {
                name: value if is_whole[name] else kept(value, True)
                for name, value in row.items()
                if name in is_whole
            }
            for row in self.rows
        ]
        return Records(self.source, rows, self.places)

    def column(self, key: str, rows: Iterable[int]) -> list[Value]:
        """One field's value in each of the given rows; "" where it is absent."""
        name, *other_spellings = self.fields.get(key, [key])
        if other_spellings:
            return [look_up(self.rows[row], (key,)) for row in rows]
        return [self.rows[row].get(name, "") for row in rows]

    def decimal_marks(self, path: FieldPath) -> set[str]:
        """The decimal marks that a field's values show, in any record and any item of a list."""
        names = tuple(step if isinstance(step, str) else 0 for step in path)
        if names not in self._decimal_marks:
            values: list[Value] = list(self.rows)
            for step in names:
                if isinstance(step, str):
                    values = [look_up(value, (step,)) for value in values]
                else:
                    values = [item for value in values for item in as_list(value)]
            self._decimal_marks[names] = marks_shown(v for v in values if isinstance(v, str))
        return self._decimal_marks[names]

    @functools.cached_property
    def _decimal_marks(self) -> dict[FieldPath, set[str]]:
        return {}


@functools.lru_cache(maxsize=4096)
def field_key(name: str) -> str:
    """The form in which names of fields are compared: "Family friendly" is family_friendly."""
    if name == "#":  # a common heading, of which nothing would be left
        return name
    return "_".join(re.findall(r"[^\s_.,:;()\[\]{}/?*#-]+", name.casefold()))


def look_up(value: Value, path: FieldPath) -> Value:
    """The value at the end of `path`, or "" if there is none."""
    for step in path:
        if isinstance(step, int):
            items = as_list(value)
            value = items[step] if step < len(items) else ""
        elif not isinstance(value, dict):
            return ""
        elif step in value:
            value = value[step]
        else:
            value = next((inner for name, inner in value.items() if field_key(name) == step), "")
    return value


def as_list(value: Value) -> list[Value]:
    """The items of a list. In a cell they stand between semicolons or on separate lines."""
    if isinstance(value, str):
        value = [item.strip() for item in re.split(r"[;\n]", value)]
    return [item for item in value if item] if isinstance(value, list) else [value]


def strings_in(value: Value) -> Iterator[str]:
    """The texts in a value, however deep. A cell that holds a list gives itself and its items."""
    if isinstance(value, str):
        is_list = ";" in value or "\n" in value
        yield from (
            dict.fromkeys([value, *map(str, as_list(value))]) if is_list else filter(None, [value])
        )
    else:
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings_in(inner)


def read_records(
    source: RecordSource, *, expected: Collection[str] = (), encoding: str | None = None
) -> Records:
    """Records from a file, or from mappings. A row that cannot be read is an error.

    The keys of `expected` fields tell a table's header from a title above it.
    """
    found: Iterable[tuple[str, Any]]
    if isinstance(source, str | os.PathLike):
        name, text = os.fspath(source), read_text(source, encoding)
        text = _without_fence(text)
        is_json = suffix_of(name) in _JSON_SUFFIXES
        if is_json or re.match(r'\s*(\[\s*)?\{\s*"', text):
            found = _unwrapped(list(json_objects(text, name)), name, expected)
        else:
            found = table_rows(text, name, expected)
    else:
        name = _PYTHON_SOURCE
        given = [source] if isinstance(source, Mapping) else source
        found = ((f"record {number}", row) for number, row in enumerate(given, 1))
    placed = [(place, as_record(row, place)) for place, row in found]
    if not placed:
        raise FstGenError(f"{name}: there are no records. Add a header and at least one row.")
    places, rows = zip(*placed, strict=True)
    return Records(name, rows, places)


def json_objects(text: str, source: str) -> Iterator[tuple[str, Any]]:
    """The items of a JSON array, or the values of JSON Lines, with places. Numbers stay text."""
    text = _without_fence(text)
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
    next_value = re.compile(r"[^\s\ufeff]")
    offset, line = 0, 1
    while start := next_value.search(text, offset):
        line += text.count("\n", offset, start.start())
        try:
            value, offset = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            begun = f" in the record that starts on line {line}" if error.lineno != line else ""
            raise FstGenError(
                f"{source}:{error.lineno}:{error.colno}: this is not JSON{begun} "
                f"({_json_fault(error)}). Correct it, or save the file again."
            ) from None
        except RecursionError:
            raise _too_deep(f"{source}:{line}") from None
        if isinstance(value, list):
            yield from _numbered(value, source)
        else:
            yield f"{source}:{line}", value
        line += text.count("\n", start.start(), offset)


def _json_fault(error: json.JSONDecodeError) -> str:
    """The parser's own words, except for the two habits that other notations allow."""
    if error.doc.startswith(("//", "/*", "#"), error.pos):
        return "it allows no comments"
    if error.doc.startswith(("]", "}"), error.pos) and error.doc[: error.pos].rstrip()[-1:] == ",":
        return "it allows no comma before a closing bracket"
    return error.msg


def _unwrapped(
    found: list[tuple[str, Any]], source: str, expected: Collection[str]
) -> list[tuple[str, Any]]:
    """The items of {"records": [...]}, if that is the whole file and is no record itself."""
    match found:
        case [(_, dict(outer))] if set(map(field_key, outer)).isdisjoint(expected):
            lists = [value for value in outer.values() if isinstance(value, list)]
            return list(_numbered(lists[0], source)) if len(lists) == 1 else found
    return found


def _numbered(items: list[Any], source: str) -> Iterator[tuple[str, Any]]:
    return ((f"{source}, record {number}", item) for number, item in enumerate(items, 1))


def _without_fence(text: str) -> str:
    """Text pasted from a chat often keeps the ``` lines around it. Line numbers stay the same."""
    return re.sub(r"(?m)^```\w*[ \t]*$", "", text) if text.lstrip().startswith("```") else text


def as_record(row: Any, place: str) -> Record:
    """The mapping with every value as text, without the white space around it."""
    if not isinstance(row, Mapping):
        raise FstGenError(f'{place}: a record must have named fields, as in {{"city": "Oslo"}}.')
    return {str(name): _value(value, place, 1) for name, value in row.items()}


def _value(value: Any, place: str, depth: int) -> Value:
    if isinstance(value, str):
        if not value.isascii() and re.search("[\ud800-\udfff]", value):
            raise FstGenError(f"{place}: {value!r} holds half a character. Correct its \\u code.")
        return value.strip()
    if depth > MAX_VALUE_DEPTH:
        raise _too_deep(place)
    if isinstance(value, Mapping):
        return {str(name): _value(inner, place, depth + 1) for name, inner in value.items()}
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return _value(value[()], place, depth + 1)
    if isinstance(value, Iterable):
        # Arrays and the columns of data frames are ordered, but do not register as sequences.
        is_ordered = isinstance(value, Sequence | MappingView) or hasattr(value, "tolist")
        if not is_ordered or isinstance(value, bytes | bytearray):
            raise FstGenError(
                f"{place}: a value of type {type(value).__name__} is neither text nor an ordered "
                "collection. Give a string or a list."
            )
        return [_value(item, place, depth + 1) for item in value]
    if value is None or value != value:  # Data frames write an empty cell as NaN.
        return ""
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def _too_deep(place: str) -> FstGenError:
    return FstGenError(f"{place}: values may be nested {MAX_VALUE_DEPTH} deep. Flatten the record.")


def table_rows(text: str, source: str, expected: Collection[str]) -> Iterator[tuple[str, Record]]:
    """The rows of a CSV or TSV file, each with its place."""
    separator, header_line = _find_header(text, expected)
    lines = io.StringIO(text)
    if re.sub(r"^sep=.|\W", "", "".join(itertools.islice(lines, header_line - 1))):
        logging.getLogger("fst_gen").warning(
            "%s:%d: this is the header, so what stands above it is left out.", source, header_line
        )
    csv.field_size_limit(MAX_FILE_BYTES)
    lines = io.StringIO(_with_bare_quotes_escaped(lines.read(), separator))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = header_line
    try:
        header = [name.strip() for name in next(reader, [])]
        _check_header(header, f"{source}:{line}")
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
            if cells == header and width > 1:
                raise FstGenError(f"{place}: this row repeats the header. Delete it.")
            yield place, {name: cell for name, cell in zip(header, cells, strict=False) if name}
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
    """The separator and the line that give the most expected names; failing that, most cells."""
    opening = list(itertools.islice(io.StringIO(text), _ROWS_SEARCHED_FOR_HEADER))

    def merit(candidate: tuple[str, int]) -> tuple[int, int]:
        separator, line = candidate
        cells = next(csv.reader([opening[line - 1][:_LONGEST_HEADER]], delimiter=separator), [])
        keys = {field_key(cell.strip("\"' ")) for cell in cells} - {""}
        known = len(keys.intersection(expected))
        return known, len(keys) if known else min(len(keys), 2)

    declared = re.match(r'"?sep=([^"\n])"?\W*?\n', text)  # as Excel reads it
    marks, first = (declared[1], 1) if declared else (_SEPARATORS, 0)
    candidates = ((mark, line + 1) for line in range(first, len(opening)) for mark in marks)
    return max(candidates, key=merit, default=(",", 1))


def _check_header(header: list[str], place: str) -> None:
    seen = set()
    for name in header:
        if name and field_key(name) in seen:
            raise FstGenError(f"{place}: two columns are named {name!r}. Rename one.")
        seen.add(field_key(name))
