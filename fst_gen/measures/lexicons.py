"""Word and phrase lists, and how often a text uses them."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from fst_gen.measures.matching import occurrences
from fst_gen.text.passage import Passage
from fst_gen.text.word_lists import read_word_list

_FOLDER = Path(__file__).parent.parent / "data" / "lexicons"
CLOSED_CLASS = "closed-class"


def rate_names() -> list[str]:
    """The built-in lists that have a rate."""
    return sorted(path.stem for path in _FOLDER.glob("*.txt") if path.stem != CLOSED_CLASS)


@cache
def built_in(name: str) -> tuple[str, ...]:
    return tuple(read_word_list(_FOLDER / f"{name}.txt", "utf-8", with_commas=True))


def rate_per_thousand(passage: Passage, entries: Sequence[str]) -> float | None:
    """Occurrences in 1,000 words; None if there are no words."""
    words = int(passage.word_counts.sum())
    return 1000 * int(occurrences(passage, entries).sum()) / words if words else None
