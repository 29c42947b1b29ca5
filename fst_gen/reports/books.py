"""The paper's three books: where they are kept, and fetching them from Project Gutenberg."""

import logging
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from fst_gen.errors import FstGenError
from fst_gen.text.files import PathLike, explaining, unix_lines, write_text
from fst_gen.text.formats.gutenberg import without_wrapper

log = logging.getLogger("fst_gen")

# Henry V, The Adventures of Tom Sawyer, and Tales from Shakespeare.
GUTENBERG_NUMBERS = {"shakespeare": 1521, "twain": 74, "lamb": 573}
_MAX_BYTES = 10_000_000
_PATIENCE_SECONDS = 60


def book_paths(folder: PathLike) -> dict[str, Path]:
    return {book: Path(folder) / f"{book}.txt" for book in GUTENBERG_NUMBERS}


def download_books(folder: PathLike, base_url: str) -> None:
    """Fetch each book that the folder lacks, and keep it without its header and licence."""
    if not base_url.startswith(("http://", "https://")):
        raise FstGenError(f"CORPORA_URL is {base_url!r}; give an http:// or https:// address.")
    with explaining(folder, "make"):
        Path(folder).mkdir(parents=True, exist_ok=True)
    for book, path in book_paths(folder).items():
        if path.exists():
            log.warning("%s is already there.", path)
            continue
        number = GUTENBERG_NUMBERS[book]
        url = f"{base_url.rstrip('/')}/cache/epub/{number}/pg{number}.txt"
        write_text(path, without_wrapper(_fetch(url), path).strip() + "\n")


def _fetch(url: str) -> str:
    advice = "Try again, or name a mirror with CORPORA_URL."
    try:
        with urlopen(url, timeout=_PATIENCE_SECONDS) as response:
            text = unix_lines(response.read(_MAX_BYTES).decode("utf-8-sig"))
    except (OSError, HTTPException, ValueError) as error:
        raise FstGenError(f"{url}: cannot download it: {error}. {advice}") from error
    # An error page, or a transfer that broke off, must not pass for the book.
    if not all(f"***{edge} OF TH" in text.replace("*** ", "***") for edge in ("START", "END")):
        raise FstGenError(f"{url}: this is not a whole Project Gutenberg book. {advice}")
    return text
