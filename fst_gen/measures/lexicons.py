"""Word and phrase lists, and how often a text uses them."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.errors import FstGenError
from fst_gen.labels import BOUNDARY
from fst_gen.text.files import PathLike, read_text
from fst_gen.text.passage import Passage
from fst_gen.text.tokens import folded_tokens
from fst_gen.text.vocabulary import Vocabulary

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


def rate_names() -> list[str]:
    """The built-in lists that have a rate."""
    return sorted(path.stem for path in _FOLDER.glob("*.txt") if path.stem != CLOSED_CLASS)


@cache
def built_in(name: str) -> tuple[str, ...]:
    return tuple(read_word_list(_FOLDER / f"{name}.txt", "utf-8"))


def occurrences(passage: Passage, entries: Sequence[str]) -> Ints:
    """For each item, the number of places where an entry starts."""
    plain = passage.spelled_out()
    places = _trie(plain.vocabulary, tuple(entries)).starts(plain.labels)
    item = np.searchsorted(plain.offsets, places, side="right") - 1
    return np.bincount(item, minlength=len(plain))


def rate_per_thousand(passage: Passage, entries: Sequence[str]) -> float | None:
    """Occurrences in 1,000 words; None if there are no words."""
    words = int(passage.word_counts.sum())
    return 1000 * int(occurrences(passage, entries).sum()) / words if words else None


class _Trie:
    """Phrases over folded ids. Marks in the text are passed over unless a phrase has them."""

    def __init__(self, vocabulary: Vocabulary, entries: Iterable[str]) -> None:
        self.vocabulary = vocabulary
        edges: dict[int, int] = {}  # node << 32 | folded id → node
        complete = set()
        for entry in entries:
            ids = [
                vocabulary.fold_index.get(t, 0) for t in folded_tokens(entry, vocabulary.tokenizer)
            ]
            if ids and all(ids):
                node = 0
                for number in ids:
                    node = edges.setdefault(node << 32 | number, len(edges) + 1)
                complete.add(node)
        self.keys, self.nodes = np.array([(-1, 0), *sorted(edges.items())]).T
        self.is_complete = np.isin(np.arange(len(edges) + 1), list(complete))
        self.first_node = self._follow(np.zeros(len(vocabulary), int), np.arange(len(vocabulary)))

    def _follow(self, nodes: Ints, labels: Ints) -> Ints:
        """The next nodes; 0 where no phrase goes on that way."""
        keys = nodes << 32 | self.vocabulary.fold_ids[labels]
        found = np.searchsorted(self.keys, keys, side="right") - 1
        return np.where(self.keys[found] == keys, self.nodes[found], 0)

    def starts(self, labels: Ints) -> Ints:
        starts = np.flatnonzero((self.first_node > 0).take(labels))
        nodes, found, read = self.first_node[labels[starts]], [starts[:0]], 0
        while len(starts):
            done = self.is_complete[nodes]
            found.append(starts[done])
            starts, nodes, read = starts[~done], nodes[~done], read + 1
            following = labels[starts + read]
            is_mark = ~self.vocabulary.is_word[following] & (following != BOUNDARY)
            moved = self._follow(nodes, following)
            nodes = np.where(moved > 0, moved, nodes * is_mark)
            starts, nodes = starts[nodes > 0], nodes[nodes > 0]
        return np.concatenate(found)


_trie = lru_cache(maxsize=32)(_Trie)
