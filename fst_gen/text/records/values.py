"""What a record is, and the way to a value in it."""

import functools
import re
from collections.abc import Iterator

from fst_gen.errors import FstGenError

Value = str | list["Value"] | dict[str, "Value"]
Record = dict[str, Value]
FieldPath = tuple[str | int, ...]
"""The way to a value: keys of fields, and positions in lists, as in ("people", 0, "name")."""

MAX_VALUE_DEPTH = 20
MAX_CELLS = 20_000_000  # of a packed table, whose size on disk says little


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


def too_deep(place: str) -> FstGenError:
    return FstGenError(f"{place}: values may be nested {MAX_VALUE_DEPTH} deep. Flatten the record.")


def check_cells(source: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise FstGenError(
            f"{source}: its rows and columns span {cells:,} cells, and the limit is {MAX_CELLS:,}. "
            "Delete any stray cells far from the table, or use a part of it."
        )
