"""Progress bars on standard error: only on a terminal, on request, and once work proves long."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from operator import length_hint
from typing import TypeVar

T = TypeVar("T")

show_progress = ContextVar("show_progress", default=False)
_PATIENCE_SECONDS = 0.5


def progress(items: Iterable[T], doing: str, unit: str, total: int | None = None) -> Iterator[T]:
    """The items, counted by a bar if they take long. Short work never imports tqdm."""
    total = total or length_hint(items) or None
    rest = iter(items)
    if not (show_progress.get() and sys.stderr.isatty()):
        yield from rest
        return
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for done, item in enumerate(rest, 1):
        yield item
        if time.monotonic() > deadline:
            from tqdm import tqdm

            yield from tqdm(rest, doing, total=total, initial=done, unit=unit, leave=False)
            return
