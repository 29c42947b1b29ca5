"""One column of a table, or one field of JSON or JSON Lines."""

import html
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from fst_gen.errors import did_you_mean
from fst_gen.text.files import NotProseError, unix_lines
from fst_gen.text.formats.chats import messages_in_json
from fst_gen.text.layout.markers import as_posts
from fst_gen.text.records import Record, field_key, json_objects, table_rows
from fst_gen.text.records.missing import empty_missing
from fst_gen.text.records.reading import typed_table
from fst_gen.text.records.values import MAX_VALUE_DEPTH
from fst_gen.text.tokens import WORD

_USUAL_NAMES = frozenset(
    "text full_text content contents body message tweet post comment selftext review".split()
)
_CELLS_SAMPLED = 200

Columns = dict[str, list[str]]
"""The cells that are not empty. A field inside another is named by its path: "tweet.text"."""


def prose_of_table(text: str, name: str, column: str | None, *, may_guess: bool) -> str:
    first_line = set(map(field_key, re.split('[,;|\t"]', text[:10_000].partition("\n")[0])))
    expected = {field_key(column)} if column else first_line & _USUAL_NAMES
    rows = [row for _, row in table_rows(text, name, expected)]
    empty_missing(rows, name)
    return _prose_of_rows(rows, name, column, may_guess)


def prose_of_typed_table(
    data: bytes, name: str, kind: str, column: str | None, *, may_guess: bool
) -> str:
    expected = {field_key(column)} if column else _USUAL_NAMES
    return _prose_of_rows(typed_table(data, name, kind, expected).rows, name, column, may_guess)


def _prose_of_rows(rows: Sequence[Record], name: str, column: str | None, may_guess: bool) -> str:
    columns = _columns(rows)
    if column is None and len(columns) == 1 and _is_prose(list(columns)):
        return _as_prose([*columns, *next(iter(columns.values()))])  # it has no header
    return _as_prose(_chosen(columns, name, column, may_guess))


def prose_of_json(text: str, name: str, column: str | None, *, may_guess: bool) -> str:
    values = [value for _, value in json_objects(text, name)]
    if column is None and len(values) == 1 and (chat := messages_in_json(values[0])) is not None:
        return _as_prose(chat)
    return _as_prose(_chosen(_columns(values), name, column, may_guess))


def _columns(rows: Iterable[Any]) -> Columns:
    columns: Columns = defaultdict(list)

    def collect(value: Any, path: str, depth: int) -> None:
        if isinstance(value, str) and value.strip():
            columns[path].append(value)
        elif isinstance(value, dict) and depth < MAX_VALUE_DEPTH:
            for key, inner in value.items():
                collect(inner, f"{path}.{key}" if path else key, depth + 1)
        elif isinstance(value, list) and depth < MAX_VALUE_DEPTH:
            for item in value:
                collect(item, path, depth + 1)

    for row in rows:
        collect(row, "", 0)
    return columns


def _chosen(columns: Columns, name: str, column: str | None, may_guess: bool) -> list[str]:
    """The column that is named; else the one with a usual name; else the only one with prose."""
    if not columns:
        raise NotProseError(f"{name}: it has no text. Add a header and at least one row.")
    if column is not None:
        whole = [path for path in columns if field_key(path) == field_key(column)]
        found = whole or [path for path in columns if _last_key(path) == field_key(column)]
        if not found:
            raise NotProseError(
                f"{name}: no column {column!r} has text.{did_you_mean(column, columns)} "
                f"Give --column one of {_listed(columns)}."
            )
    else:
        prose = [path for path, cells in columns.items() if _is_prose(cells)]
        usual = [path for path in columns if _last_key(path) in _USUAL_NAMES]
        # A column named "post" may hold numbers, beside one that holds the prose.
        usual = [p for p in usual if p in prose] or [p for p in usual if _has_words(columns[p])]
        found = usual or (prose or [p for p in columns if len(columns) == 1] if may_guess else [])
    if len(found) != 1:
        raise NotProseError(
            f"{name}: it is not clear which column holds the prose. "
            f"Give --column one of {_listed(found or columns)}."
        )
    if column is None and len(columns) > 1:
        logging.getLogger("fst_gen").warning(
            "%s: read the column %r. --column names another.", name, found[0]
        )
    return columns[found[0]]


def _last_key(path: str) -> str:
    return field_key(path.rpartition(".")[2])


def _listed(paths: Iterable[str]) -> str:
    names = list(paths)
    return ", ".join(map(repr, names[:20])) + (", ..." if names[20:] else "")


def _has_words(cells: list[str]) -> bool:
    return 2 * sum(not re.search(r"\d", c) for c in cells[:_CELLS_SAMPLED]) >= len(
        cells[:_CELLS_SAMPLED]
    )


def _is_prose(cells: list[str]) -> bool:
    """Several words to a cell, and few of them numbers, unlike names, ids and dates."""
    sample = cells[:_CELLS_SAMPLED]
    tokens = [token for cell in sample for token in WORD.findall(cell[:500])]
    words = sum(token[0].isalpha() and token[-1].isalpha() for token in tokens)
    return words >= max(3 * len(sample), 0.6 * len(tokens))


def _as_prose(cells: list[str]) -> str:
    return as_posts(_without_markup(unix_lines(cell)) for cell in cells)


def _without_markup(cell: str) -> str:
    """Many sites keep their posts as HTML, or at least with its escapes."""
    cell = re.sub("[\ud800-\udfff]", "", cell)  # half an emoji, where a post was cut short
    if re.search(r"</(p|div|a|b|i|em|strong|span)>|<br ?/?>", cell):
        from fst_gen.text.formats.markup import prose_of_html

        return prose_of_html(cell)
    return re.sub(r"&(amp|lt|gt|quot|nbsp|#\d+|#x\w+);", lambda code: html.unescape(code[0]), cell)
