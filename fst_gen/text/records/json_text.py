"""JSON and JSON Lines. A number stays the text that the user wrote."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from fst_gen.errors import FstGenError
from fst_gen.text.records.values import field_key, too_deep


def json_objects(text: str, source: str) -> Iterator[tuple[str, Any]]:
    """The items of a JSON array, or the values of JSON Lines, with places. Numbers stay text."""
    text = without_fence(text)
    decoder = json.JSONDecoder(
        parse_float=str,
        parse_int=str,
        parse_constant=lambda word: "" if word == "NaN" else word,
        strict=False,
    )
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
            raise too_deep(f"{source}:{line}") from None
        if isinstance(value, list):
            yield from _numbered(value, source)
        else:
            yield f"{source}:{line}", value
        line += text.count("\n", start.start(), offset)


def _json_fault(error: json.JSONDecodeError) -> str:
    """The parser's own words, except for the two habits that other notations allow."""
    if error.doc.startswith(("//", "/*", "#"), error.pos):
        return "it allows no comments"
    # Some versions of Python point at the comma, and others at the bracket.
    if re.match(r",\s*[\]}]", error.doc[len(error.doc[: error.pos + 1].rstrip("]} \t\n")) - 1 :]):
        return "it allows no comma before a closing bracket"
    return error.msg


def unwrapped(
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


def without_fence(text: str) -> str:
    """Text pasted from a chat often keeps the ``` lines around it. Line numbers stay the same."""
    return re.sub(r"(?m)^```\w*[ \t]*$", "", text) if text.lstrip().startswith("```") else text
