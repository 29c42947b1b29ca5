"""Hints, turned from words into the model's sub-word tokens."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.authors.neural.page import Line
from fst_gen.authors.neural.scorer import Reader, Tokens
from fst_gen.authors.neural.wordlist import Wordlist
from fst_gen.repertoire.hints import Hints
from fst_gen.text.tokens import WORD, fold

_BEFORE_A_WORD = tuple(' "“‘«(¿¡—')


class Guide:
    """Which phrases a sentence still owes, and how they are spelled."""

    def __init__(self, hints: Hints, reader: Reader) -> None:
        self._hints, self._reader = hints, reader
        only = hints.only
        self.wordlist = Wordlist(frozenset.intersection(*only), reader) if only else None
        self._keys = {phrase: _key(tuple(WORD.findall(phrase))) for phrase in hints.required}
        self._encoded: dict[str, Tokens] = {}

    def owed(self, line: Line) -> tuple[str, ...]:
        hints, keys, said = self._hints, self._keys, _key(line.words)
        if not keys:
            return ()
        return (
            *(phrase for phrase in hints.first if not said.startswith(keys[phrase])),
            *(phrase for phrase in hints.anywhere if not _holds(line, said, phrase, keys[phrase])),
            *(phrase for phrase in hints.last if not said.endswith(keys[phrase])),
        )

    def must_insert(self, owed: tuple[str, ...]) -> bool:
        """Whether no other word may come next."""
        return bool(owed) and owed[0] in self._hints.first

    def is_ending(self, owed: tuple[str, ...]) -> bool:
        """Whether all that is owed is the phrase to close with."""
        return len(owed) == 1 and owed[0] in self._hints.last and not self.must_insert(owed)

    def ends_with_insertion(self, tokens: Tokens) -> bool:
        return any(run[1:] and tokens[-len(run) :] == run for run in self._encoded.values())

    def insertions(self, line: Line, owed: tuple[str, ...]) -> Iterator[Tokens]:
        """The tokens of each owed phrase that may come next."""
        for phrase in owed[:1] if self.must_insert(owed) else owed:
            if self.is_ending((phrase,)) and len(owed) > 1 and phrase not in self._hints.anywhere:
                continue
            before = line.text + line.trail or line.gap.replace("\n", " ")
            is_quoting = before.endswith(_BEFORE_A_WORD) and not (
                before.endswith('"') and before[-2:-1].strip()
            )
            capital = phrase if line.words else phrase[0].upper() + phrase[1:]
            for text in dict.fromkeys([capital, phrase]):
                # A mark, or a word of a script that has no spaces, may stand right after a word.
                if not before or is_quoting or WORD.findall(f"a{text}")[0] == "a":
                    yield self._encode(text)
                if not is_quoting:
                    yield self._encode(" " + text)

    def _encode(self, text: str) -> Tokens:
        if text not in self._encoded:
            self._encoded[text] = self._reader.encode(text)
        return self._encoded[text]

    @cached_property
    def counted(self) -> Ints:
        """The tokens that are, or that begin, a counted phrase."""
        firsts = {fold(phrase.split()[0]) for phrase in self._hints.counted if phrase.strip()}
        return np.flatnonzero(self._reader.where(lambda text: fold(text.strip()) in firsts))


def _holds(line: Line, said: str, phrase: str, key: str) -> bool:
    return key in said if key.strip() else phrase in line.text  # it may be a mark


def _key(words: tuple[str, ...]) -> str:
    return " ".join(["", *map(fold, words), ""])
