"""Reading users' files as text."""

import io
import json
import logging
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fst_gen.errors import FstGenError

PathLike = str | os.PathLike[str]

STANDARD_INPUT = "-"
MAX_FILE_BYTES = 500_000_000
MODEL_MAGIC = b"\x89fst-gen"
FST_MAGIC = (2125659606).to_bytes(4, "little")
ZIP_MAGIC = b"PK\x03\x04"
OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
_PARQUET_MAGIC = b"PAR1\x15"
_GZIP_MAGIC = b"\x1f\x8b"

EXCEL, OPEN_DOCUMENT, PARQUET = "an Excel workbook", "an OpenDocument spreadsheet", "a Parquet file"
_TYPED_TABLES = {".xlsx": EXCEL, ".xlsm": EXCEL, ".ods": OPEN_DOCUMENT, ".parquet": PARQUET}
TYPED_TABLE_SUFFIXES = tuple(_TYPED_TABLES)
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES, *TYPED_TABLE_SUFFIXES)
_SUFFIXES_IN_FOLDERS = {
    *".txt .md .markdown .html .htm .xhtml .docx .epub .srt .vtt".split(),
    *TABLE_SUFFIXES,
}
# What Windows-1252 makes of another alphabet, or of UTF-8 that has a damaged byte.
_GARBLED = re.compile("[À-ÿ]{5}|Ã[\xa0-\xbf]|â€")

_BINARY_KINDS = {
    b"%PDF-": "a PDF file",
    ZIP_MAGIC: "a Word, Excel, EPUB or zip file",
    OFFICE_MAGIC: "a Word or Excel file",
    _PARQUET_MAGIC: PARQUET,
    b"{\\rtf": "an RTF file",
    b"\xfd7zXZ": "an xz archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"SQLite format 3\0": "an SQLite database",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
}


class NotProseError(FstGenError):
    """A sound file that holds no prose, or none that can be found. A folder skips it."""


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


def peek(path: PathLike, size: int = 128) -> bytes:
    """The first bytes of a regular file. Nothing for a pipe, which peeking would consume."""
    with explaining(path, "read"):
        if not Path(path).is_file():
            return b""
        with Path(path).open("rb") as file:
            return file.read(size)


def peek_text(path: PathLike, size: int) -> str:
    """Roughly how a text starts, gzipped or not, in any usual encoding: enough to tell its kind."""
    start = peek(path, size)
    with suppress(zlib.error):
        start = zlib.decompressobj(wbits=31).decompress(start, size)
    return unix_lines(start.replace(b"\0", b"").decode("utf-8-sig", errors="replace"))


def read_unpacked(path: PathLike) -> bytes:
    """What a gzip file holds; of any other file, its own bytes."""
    data = read_bytes(path)
    if not data.startswith(_GZIP_MAGIC):
        return data
    import gzip

    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise FstGenError(f"{path}: the gzip file is damaged ({error}). Copy it again.") from error
    check_size(f"{path}, once unpacked", len(data))
    return data


def suffix_of(path: PathLike) -> str:
    """The suffix that tells a file's format: ".csv" for "Posts.CSV.gz"."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


def typed_table_kind(data: bytes, path: PathLike) -> str | None:
    """EXCEL, OPEN_DOCUMENT or PARQUET, by a file's bytes or else by its name; None for others."""
    if data.startswith(_PARQUET_MAGIC):
        return PARQUET
    if data.startswith(ZIP_MAGIC):
        if b"mimetypeapplication/vnd.oasis.opendocument.spreadsheet" in data[:128]:
            return OPEN_DOCUMENT
        if b"xl/workbook.xmlPK" in data:  # in the zip file's list of its parts
            return EXCEL
    return _TYPED_TABLES.get(suffix_of(path))


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """A file's text, with no byte-order mark and with "\\n" for every kind of line end."""
    return as_text(read_unpacked(path), path, encoding)


def as_text(data: bytes, path: PathLike, encoding: str | None = None) -> str:
    """The same, for bytes that were read from `path`."""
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
    try:
        return data.decode(encoding or json.detect_encoding(data))  # UTF-8, -16 or -32
    except (LookupError, UnicodeError) as error:
        if encoding is not None:
            raise FstGenError(f"{path}: {error}. Check --encoding.") from error
    # Nothing tells one 8-bit encoding from another for sure, so the user is shown the result.
    text = data.decode("cp1252", errors="replace")
    sample = re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)
    if not sample or "\ufffd" in text or "\0" in text or _GARBLED.search(text):
        raise FstGenError(
            f"{path}: not text in UTF-8, UTF-16 or Windows-1252. Unless it is a binary file, "
            "name its encoding, as in --encoding cp1251."
        )
    logging.getLogger("fst_gen").warning(
        "%s: read as Windows-1252. If %r is misspelt, name the right --encoding.", path, sample[0]
    )
    return text


def text_files(path: PathLike) -> list[Path]:
    """The path itself or, for a folder, the files below it that may hold prose, in order."""
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises if the name is too long)
        return [Path(path)]
    return [file for file in files_below(path) if suffix_of(file) in _SUFFIXES_IN_FOLDERS]


def files_below(folder: PathLike) -> list[Path]:
    """All but hidden files and Word's lock files, in a fixed order."""
    return sorted(
        file
        for file in Path(folder).rglob("*")
        if file.is_file()
        and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    )
