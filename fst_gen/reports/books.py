"""The paper's three books: where they are kept, and fetching them from a mirror.

Project Gutenberg's main site is for people. It asks programs to use a mirror, and to pause between
requests.
"""

import logging
import time
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import BaseHandler, Request, build_opener

import fst_gen
from fst_gen.errors import FstGenError
from fst_gen.text.files import PathLike, explaining, unix_lines
from fst_gen.text.formats.gutenberg import without_wrapper
from fst_gen.text.writing import write_text

log = logging.getLogger("fst_gen")

# Henry V, The Adventures of Tom Sawyer, and Tales from Shakespeare.
GUTENBERG_NUMBERS = {"shakespeare": 1521, "twain": 74, "lamb": 573}
_MAX_BYTES = 10_000_000
_PATIENCE_SECONDS, _PAUSE_SECONDS = 60, 2
_MAIN_SITE = frozenset({"gutenberg.org", "www.gutenberg.org"})


def book_paths(folder: PathLike) -> dict[str, Path]:
    return {book: Path(folder) / f"{book}.txt" for book in GUTENBERG_NUMBERS}


def download_books(folder: PathLike, base_url: str) -> None:
    """Fetch each book that the folder lacks, and keep it without its header and licence."""
    if not base_url.startswith(("http://", "https://")):
        raise FstGenError(f"CORPORA_URL is {base_url!r}; give an http:// or https:// address.")
    with explaining(folder, "make"):
        Path(folder).mkdir(parents=True, exist_ok=True)
    pause = 0
    for book, path in book_paths(folder).items():
        if path.exists():
            log.warning("%s is already there.", path)
            continue
        number = GUTENBERG_NUMBERS[book]
        url = f"{base_url.rstrip('/')}/cache/epub/{number}/pg{number}.txt"
        time.sleep(pause)
        write_text(path, without_wrapper(_fetch(url), path).strip() + "\n")
        pause = _PAUSE_SECONDS


class _MirrorsOnly(BaseHandler):
    """Sees every request before it is sent, those that follow a redirection too."""

    def http_request(self, request: Request) -> Request:
        if (urlsplit(request.full_url).hostname or "").rstrip(".") in _MAIN_SITE:
            raise FstGenError(
                f"{request.full_url}: Project Gutenberg's main site does not allow programs. "
                "Name one of its mirrors with CORPORA_URL, or save the books from a browser."
            )
        return request

    https_request = http_request


def _fetch(url: str) -> str:
    advice = "Try again, or name another mirror with CORPORA_URL."
    opener = build_opener(_MirrorsOnly)
    opener.addheaders = [("User-Agent", f"fst-gen/{fst_gen.__version__}")]
    try:
        with opener.open(url, timeout=_PATIENCE_SECONDS) as response:
            text = unix_lines(response.read(_MAX_BYTES).decode("utf-8-sig"))
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(error, HTTPError):  # which holds the connection
            error.close()
        raise FstGenError(f"{url}: cannot download it: {error}. {advice}") from error
    # An error page, or a transfer that broke off, must not pass for the book.
    if not all(f"***{edge} OF TH" in text.replace("*** ", "***") for edge in ("START", "END")):
        raise FstGenError(f"{url}: this is not a whole Project Gutenberg book. {advice}")
    return text
