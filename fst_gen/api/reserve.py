"""Drawing ahead, for a program that asks for one text at a time and gives no seed."""

import os
from collections.abc import Callable, Iterator
from weakref import WeakSet

from fst_gen.text.output import Text

_MOST_AHEAD, _MOST_CHARACTERS = 32_768, 16_000_000


class Reserve:
    """Each batch is four times the last, so the first calls are quick and later ones share a draw.

    A copy starts empty, and so does a forked process's, or two programs would say the same.
    """

    def __init__(self) -> None:
        self._texts: Iterator[Text] = iter(())
        self._size = 1
        _reserves.add(self)

    def __reduce__(self) -> tuple[type["Reserve"], tuple[()]]:
        return Reserve, ()

    def empty(self) -> None:
        self._texts = iter(())

    def next(self, sample: Callable[[int], Text]) -> Text:
        """One text. `sample(n)` draws more when they are needed."""
        while (text := next(self._texts, None)) is None:
            batch = sample(self._size)
            is_large = sum(map(len, batch.lines)) > _MOST_CHARACTERS // 4
            self._size = self._size if is_large else min(4 * self._size, _MOST_AHEAD)
            self._texts = map(batch.single, range(len(batch)))  # which threads can share
        return text


def _empty_all() -> None:
    for reserve in _reserves:
        reserve.empty()


_reserves = WeakSet[Reserve]()
if hasattr(os, "register_at_fork"):  # asking for the process's id would add a tenth to each call
    os.register_at_fork(after_in_child=_empty_all)
