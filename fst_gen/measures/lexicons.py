"""Word and phrase lists, and how often a text uses them."""

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from fst_gen.errors import FstGenError
from fst_gen.measures.matching import occurrences
from fst_gen.options import Settings, named_values
from fst_gen.text.files import PathLike, read_text
from fst_gen.text.passage import Passage

MAX_ENTRIES = 1_000_000
_FOLDER = Path(__file__).parent.parent / "data" / "lexicons"
CLOSED_CLASS = "closed-class"


def read_word_list(path: PathLike, encoding: str | None = None) -> list[str]:
    """One entry a line. Blank lines, and lines that start with "# ", are passed over."""
    lines = map(str.strip, read_text(path, encoding).splitlines())
    entries = [line for line in lines if line and line != "#" and not line.startswith("# ")]
    if not 0 < len(entries) <= MAX_ENTRIES:
        raise FstGenError(
            f"{path}: the word list has {len(entries):,} entries. "
            f"Give from 1 to {MAX_ENTRIES:,}, one word or phrase a line."
        )
    return entries


def names_word_list(ban: str) -> bool:
    """A mistyped file name must not pass for a phrase, which would ban nothing."""
    looks_like_one = re.search(r"(?i)^[.~]+/\S|\.(txt|csv|lst|list)$", ban)
    return bool(looks_like_one) or os.path.isfile(ban)  # noqa: PTH113


def read_lexicons(settings: Settings) -> dict[str, list[str]]:
    paths = named_values("--lexicon", settings.lexicon)
    return {name: read_word_list(path, settings.encoding) for name, path in paths.items()}


def rate_names() -> list[str]:
    """The built-in lists that have a rate."""
    return sorted(path.stem for path in _FOLDER.glob("*.txt") if path.stem != CLOSED_CLASS)


@cache
def built_in(name: str) -> tuple[str, ...]:
    return tuple(read_word_list(_FOLDER / f"{name}.txt", "utf-8"))


def rate_per_thousand(passage: Passage, entries: Sequence[str]) -> float | None:
    """Occurrences in 1,000 words; None if there are no words."""
    words = int(passage.word_counts.sum())
    return 1000 * int(occurrences(passage, entries).sum()) / words if words else None
