"""Hints, turned from words into the model's sub-word tokens."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from fst_gen.arrays import Bools, Ints
from fst_gen.authors.neural.page import Line
from fst_gen.authors.neural.scorer import Reader, Tokens
from fst_gen.repertoire.hints import Hints
from fst_gen.text.tokens import WORD, fold

_BEFORE_A_WORD = tuple(' "“‘«(¿¡—')
_LAST_WORD = re.compile(r"(?:\w[\w'’\-]*)?$")


class Guide:
    """Which phrases a sentence still owes, and which tokens keep it within a vocabulary."""

    def __init__(self, hints: Hints, reader: Reader) -> None:
        self._hints, self._reader = hints, reader
        self._only = frozenset.intersection(*hints.only) if hints.only else None
        self._keys = {phrase: _key(tuple(WORD.findall(phrase))) for phrase in hints.required}
        self._encoded: dict[str, Tokens] = {}
        self._masks: dict[str, Bools] = {}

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
            self._encoded[text] = tuple(self._reader.scorer.encode(text))
        return self._encoded[text]

    @cached_property
    def counted(self) -> Ints:
        """The tokens that are, or that begin, a counted phrase."""
        firsts = {fold(phrase.split()[0]) for phrase in self._hints.counted if phrase.strip()}
        return np.flatnonzero(self._reader.where(lambda text: text.strip().lower() in firsts))

    def allowed_after(self, line: Line) -> Bools | None:
        """The tokens after which the last word is still the start of a listed one."""
        if self._only is None:
            return None
        last = _LAST_WORD.search(line.text + line.trail)
        if (begun := fold(last[0]) if last else "") not in self._masks:
            is_whole = not begun or begun in self._only
            mask = (self._between_words if is_whole else self._unfinished).copy()
            for word in self._only:
                if word.startswith(begun):
                    for end in range(len(begun), len(word)):
                        mask[self._tokens_of.get(word[len(begun) : end + 1], [])] = True
            self._masks[begun] = mask
        return self._masks[begun]

    @cached_property
    def _tokens_of(self) -> dict[str, list[int]]:
        tokens = defaultdict(list)
        for token, text in enumerate(self._reader.texts):
            tokens[text.casefold().replace("’", "'")].append(token)
        return tokens

    @cached_property
    def _unfinished(self) -> Bools:
        """Parts of characters, which only the reviewers can judge."""
        needed = not all(word.isascii() for word in self._only or ())
        return self._reader.where(lambda text: needed and "\ufffd" in text)

    @cached_property
    def _between_words(self) -> Bools:
        starts = {f" {word[:end]}" for word in self._only or () for end in range(len(word) + 1)}
        marks = self._reader.where(lambda text: "\ufffd" not in text) & ~self._reader.has_letters
        mask = np.asarray(marks | self._unfinished)
        mask[[token for start in starts for token in self._tokens_of.get(start, ())]] = True
        return mask


def _holds(line: Line, said: str, phrase: str, key: str) -> bool:
    return key in said if key.strip() else phrase in line.text  # it may be a mark


def _key(words: tuple[str, ...]) -> str:
    return " ".join(["", *map(fold, words), ""])
