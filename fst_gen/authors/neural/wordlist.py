"""Keeping a model's sub-word tokens within a list of words."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from fst_gen.arrays import Bools
from fst_gen.authors.neural.page import Line
from fst_gen.authors.neural.scorer import Reader
from fst_gen.text.tokens import LAST_WORD, fold, fold_letters


class Wordlist:
    def __init__(self, words: frozenset[str], reader: Reader) -> None:
        self._only, self._reader = words, reader
        self._masks: dict[str, Bools] = {}

    def allowed_after(self, line: Line) -> Bools:
        """The tokens after which the last word is still the start of a listed one."""
        last = LAST_WORD.search(line.text + line.trail)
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
            tokens[fold_letters(text)].append(token)
        return tokens

    @cached_property
    def _unfinished(self) -> Bools:
        """Parts of characters, which only the reviewers can judge."""
        needed = not all(word.isascii() for word in self._only)
        return self._reader.where(lambda text: needed and "\ufffd" in text)

    @cached_property
    def _between_words(self) -> Bools:
        starts = {f" {word[:end]}" for word in self._only for end in range(len(word) + 1)}
        marks = self._reader.where(lambda text: "\ufffd" not in text) & ~self._reader.has_letters
        mask = np.asarray(marks | self._unfinished)
        mask[[token for start in starts for token in self._tokens_of.get(start, ())]] = True
        return mask
