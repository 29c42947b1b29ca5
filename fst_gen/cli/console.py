"""Where a command's words go: text to standard output or a file, the rest to standard error."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

_CONTROLS = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")


def printable(message: object) -> str:
    """A message may quote a file or its name, which must not drive the terminal."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], str(message))


def tell(message: object) -> None:
    print(printable(message), file=sys.stderr)


class Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


@contextmanager
def output_to(path: str | None) -> Iterator[BinaryIO]:
    from fst_gen.text.files import explaining
    from fst_gen.text.writing import write_atomically

    if path is None or path == "-":
        with explaining("standard output", "write"):
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
    else:
        with write_atomically(path) as file:
            yield file
