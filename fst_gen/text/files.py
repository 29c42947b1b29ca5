"""Reading users' files as text, and writing files so that none is ever half written."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fst_gen.errors import FstGenError

PathLike = str | os.PathLike[str]

STANDARD_INPUT = "-"
MAX_FILE_BYTES = 500_000_000
MODEL_MAGIC = b"\x89fst-gen"
FST_MAGIC = (2125659606).to_bytes(4, "little")

_BINARY_KINDS = {
    b"%PDF-": "a PDF file",
    b"PK\x03\x04": "a Word, Excel, EPUB or zip file",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file",
    b"{\\rtf": "an RTF file",
    b"\x1f\x8b": "a gzip file",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
}


@contextmanager
def explaining(path: PathLike, action: str) -> Iterator[None]:
    """Turn the system's refusal to `action` a file into a message that names it."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FstGenError(
            f"{path}: cannot {action} it: {error.strerror or error}. "
            "Check the path, its permissions and the disk."
        ) from error


def read_bytes(path: PathLike) -> bytes:
    """The whole of a file, or of standard input for "-"."""
    with explaining(path, "read"):
        if os.fspath(path) == STANDARD_INPUT:
            data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        else:
            check_size(path, Path(path).stat().st_size)
            with Path(path).open("rb") as file:
                data = file.read() if Path(path).is_file() else file.read(MAX_FILE_BYTES + 1)
    check_size(path, len(data))
    return data


def check_size(name: PathLike, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise FstGenError(
            f"{name}: over the limit of {MAX_FILE_BYTES // 10**6} MB. Use a part of it."
        )


def peek(path: PathLike) -> bytes:
    """The first bytes of a regular file. Nothing for a pipe, which peeking would consume."""
    with explaining(path, "read"):
        if not Path(path).is_file():
            return b""
        with Path(path).open("rb") as file:
            return file.read(128)


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """A file's text, with no byte-order mark and with "\\n" for every kind of line end."""
    data = read_bytes(path)
    if data.startswith((MODEL_MAGIC, FST_MAGIC)):
        raise FstGenError(
            f"{path}: this is an fst-gen model or an OpenFst file, which can only be an author. "
            "Give the text that it was made from."
        )
    for magic, kind in _BINARY_KINDS.items():
        if data.startswith(magic):
            raise FstGenError(f"{path}: this is {kind}, not plain text. Save it as text first.")
    text = _decode(data, path, encoding)
    if "\0" in text:
        raise FstGenError(
            f"{path}: this is a binary file, not plain text. If it is text, name its --encoding."
        )
    return unix_lines(text.removeprefix("\ufeff"))


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _decode(data: bytes, path: PathLike, encoding: str | None) -> str:
    if encoding is None:
        # Valid UTF-8 is not left to the detector, which takes "€5" in it for Windows-1252.
        if b"\0" not in data:
            with suppress(UnicodeError):
                return data.decode()
        import charset_normalizer

        match = charset_normalizer.from_bytes(
            data, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False
        ).best()
        if match is None:
            raise FstGenError(
                f"{path}: not text in UTF-8, UTF-16 or Windows-1252. Unless it is a binary file, "
                "name its encoding, as in --encoding cp1251."
            )
        return str(match)
    try:
        return data.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise FstGenError(f"{path}: {error}. Check --encoding.") from error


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


def text_files(path: PathLike) -> list[Path]:
    """The path itself or, for a folder, the .txt and .md files below it, in a fixed order."""
    folder = Path(path)
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises if the name is too long)
        return [folder]
    return sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in {".txt", ".md"}
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )
