"""Working on as many records at a time as stay within the limits of size."""

import math
from collections.abc import Callable, Iterator
from typing import TypeVar

from fst_gen.arrays import Ints
from fst_gen.errors import TooLargeError

T = TypeVar("T")

MAX_BLOCK_RECORDS = 16_384


def in_blocks(rows: Ints, work: Callable[[Ints], T]) -> Iterator[T]:
    """`work` on the rows, in order. Where it raises TooLargeError, it is given fewer."""
    size = MAX_BLOCK_RECORDS
    while len(block := rows[:size]):
        try:
            result = work(block)
        except TooLargeError:
            if len(block) == 1:
                raise
            size = math.ceil(len(block) / 4)
            continue
        yield result
        rows = rows[len(block) :]
