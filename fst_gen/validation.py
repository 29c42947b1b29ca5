"""Checking the tables that people write by hand, in reviewer files and jobs files."""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any

from fst_gen.errors import FstGenError, did_you_mean

_IN_WORDS = {"int": "a whole number", "float": "a number", "str": "a string", "array": "a list"}
_IN_WORDS |= {"bool": "true or false", "object": "a table"}


def checked(name: str, value: object, kind: Any) -> Any:
    """The value, if it is of the given type. A float must be a figure that can be worked with."""
    import msgspec  # only for those who bring such a file

    if kind in (float, float | None) and value is not None:
        kind = Annotated[float, msgspec.Meta(ge=-1e15, le=1e15)]
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        wanted = re.sub(r"^Expected |, got `\w+`| \| null|`", "", str(error)).replace("|", "or")
        wanted = re.sub(r"\w+", lambda word: _IN_WORDS.get(word[0], word[0]), wanted)
        wanted = re.sub(" - at .*", " for each item", wanted)
        raise FstGenError(f"{name} is {value!r:.60}; give {wanted}.") from None


def checked_table(
    table: object, kinds: Mapping[str, Any], required: Collection[str] = ()
) -> dict[str, Any]:
    """A table that has only the given keys, each with a value of its type."""
    given: dict[str, Any] = checked("it", table, dict[str, Any])
    for key in given.keys() - kinds.keys():
        raise FstGenError(
            f"{key!r} does not belong here.{did_you_mean(key, kinds)} Keep to {', '.join(kinds)}."
        )
    for key in set(required) - given.keys():
        raise FstGenError(f"{key!r} is missing. Add it.")
    return {key: checked(key, value, kinds[key]) for key, value in given.items()}
