"""Writing files so that none is ever half written, and no input is lost."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fst_gen.errors import FstGenError
from fst_gen.text.files import STANDARD_INPUT, PathLike, explaining, text_files


@contextmanager
def write_atomically(path: PathLike) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once it is whole and on disk."""
    with explaining(path, "write"):
        if Path(path).exists() and not Path(path).is_file():
            with Path(path).open("wb") as device:  # /dev/null or a pipe must not be replaced
                yield device
            return
        target = Path(path).resolve()  # write through a symbolic link, not over it
        partial = target.with_name(f"{_partial_stem(target.name)}.{secrets.token_hex(4)}.partial")
        try:
            with partial.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def _partial_stem(name: str) -> str:
    """Hidden, and short enough to be a file name even at four bytes a character."""
    return f".{name[:50]}"


def remove_partials(folder: Path, names: Iterable[str]) -> None:
    """Remove what `write_atomically` left of these files when its process was killed."""
    stems = set(map(_partial_stem, names))
    for partial in folder.glob(".*.partial"):
        if partial.name.rsplit(".", 2)[0] in stems:
            partial.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with write_atomically(path) as file:
        file.write(text.encode())


def refuse_to_overwrite(output: PathLike | None, inputs: Iterable[PathLike | None]) -> None:
    """Refuse an output that is, under any name, one of the inputs or a text in an input folder."""
    if output is None or not Path(output).is_file():
        return
    for name in filter(None, inputs):
        if os.fspath(name) == STANDARD_INPUT:
            same = os.path.samestat(os.fstat(0), Path(output).stat())
        else:
            same = os.path.exists(name) and any(map(Path(output).samefile, text_files(name)))  # noqa: PTH110
        if same:
            raise FstGenError(f"{output}: the output would replace an input. Choose another name.")


def refuse_to_replace_source(output: PathLike, made_from: Iterable[str]) -> None:
    """The same, by the names that an author or a norm has: one may list several files."""
    refuse_to_overwrite(output, (part for name in made_from for part in (name, *name.split(", "))))
