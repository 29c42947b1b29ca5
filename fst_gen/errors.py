"""The one exception that users see, and the wording that its messages share."""

import difflib
import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType

MAX_BLOCK_CELLS = 40_000_000


class FstGenError(Exception):
    """Bad input or an impossible request. The message gives place, cause and next step."""


class TooLargeError(FstGenError):
    """A machine or a search would pass a stated limit."""


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Put the name of a file or a machine before any message about it."""
    try:
        yield
    except FstGenError as error:
        raise type(error)(f"{place}: {error}") from error


def check_block_size(cells: int) -> None:
    """Ask for fewer records at a time, if a table with a column for each would be too large."""
    if cells > MAX_BLOCK_CELLS:
        raise TooLargeError(f"These records need over {MAX_BLOCK_CELLS:,} cells. Use fewer.")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence naming the near misses of `name`, with a space before it; or nothing."""
    near = difflib.get_close_matches(name, list(known), n=3)
    return f" Did you mean {' or '.join(map(repr, near))}?" if near else ""


def import_extra(module: str, *, extra: str, needed_for: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise FstGenError(
            f"{needed_for} needs the '{extra}' extra. "
            f"In a clone of fst-gen, run: pip install '.[{extra}]'"
        ) from error
