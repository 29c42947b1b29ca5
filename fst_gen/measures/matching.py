"""Finding phrases in a text, for constraints and for counts alike.

Tokens are compared folded. A mark in the text is passed over unless the phrase has it there, and
no phrase runs on into the next sentence.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.labels import BOUNDARY
from fst_gen.machine.acceptor import Acceptor
from fst_gen.measures.word_parts import in_parts, readings, wildcards_of
from fst_gen.text.passage import Passage
from fst_gen.text.tokens import folded_tokens, is_word
from fst_gen.text.vocabulary import Vocabulary, labels_holding

Prefixes = frozenset[tuple[str, ...]]
"""The beginnings of phrases that the text read so far ends with."""

FOUND: Prefixes = frozenset([("",)])  # no token is empty
_UNBEGUN: Prefixes = frozenset([()])


class Matcher(Acceptor[Prefixes]):
    """Reads until a phrase is complete, and then stays in FOUND. It stops where none can be.

    A phrase may begin anywhere, unless `at_start`. With `at_end` the matcher reads on past a
    phrase, and `is_whole` tells whether the text ends with one. `within_words` is for bans.
    """

    start = _UNBEGUN

    def __init__(
        self,
        phrases: Iterable[str],
        vocabulary: Vocabulary,
        *,
        at_start: bool = False,
        at_end: bool = False,
        within_words: bool = False,
    ) -> None:
        self._pieces, self._at_end = vocabulary.pieces, at_end
        self._anew: Prefixes = frozenset() if at_start else _UNBEGUN
        self._wildcards: Mapping[str, Sequence[str]] = {}
        if within_words:
            self._pieces = list(map(in_parts, self._pieces))
            folded = {form for phrase in phrases for form in readings(phrase, vocabulary.tokenizer)}
            holding = labels_holding(self._pieces)
            self._wildcards = wildcards_of(holding, folded)
            for part, wildcards in self._wildcards.items():
                for wildcard in wildcards:
                    holding.setdefault(wildcard, []).extend(holding[part])
        else:
            folded = {folded_tokens(phrase, vocabulary.tokenizer) for phrase in phrases}
            holding = vocabulary.labels_with
        self.phrases = {phrase for phrase in folded if phrase and holding.keys() >= set(phrase)}
        self._prefixes = {p[:end] for p in self.phrases for end in range(1, len(p) + 1)}

        # Of a label that no phrase names, all that matters is whether it holds a word.
        is_named = np.zeros(len(vocabulary), bool)
        named = {token for phrase in self.phrases for token in phrase}
        is_named[[BOUNDARY, *(label for token in named for label in holding[token])]] = True
        self.alike = np.arange(len(vocabulary))
        for holds_word in (False, True):
            unnamed = np.flatnonzero(~is_named & (vocabulary.is_word == holds_word))
            self.alike[unnamed] = unnamed[:1]

    def step(self, memory: Prefixes, label: int) -> tuple[Prefixes, float] | None:
        if label == BOUNDARY and memory != FOUND:
            memory = memory & self.phrases | self._anew
        for token in self._pieces[label]:
            if memory == FOUND:
                break
            names = (token, *self._wildcards.get(token, ()))
            longer = {(*prefix, name) for prefix in memory for name in names} & self._prefixes
            if self._at_end or longer.isdisjoint(self.phrases):
                memory = self._anew.union(longer, () if is_word(token) else memory)
            else:
                memory = FOUND
        return (memory, 0.0) if memory else None

    def is_whole(self, memory: Prefixes) -> bool:
        return memory == FOUND or not memory.isdisjoint(self.phrases)

    def final_cost(self, memory: Prefixes) -> float:
        return 0.0 if self.is_whole(memory) else np.inf


def occurrences(passage: Passage, phrases: Sequence[str]) -> Ints:
    """For each item, the number of places where one of the phrases begins."""
    plain = passage.spelled_out()
    places = _finder(plain.vocabulary, tuple(phrases)).beginnings(plain.labels)
    item = np.searchsorted(plain.offsets, places, side="right") - 1
    return np.bincount(item, minlength=len(plain))


class _Anchored(Matcher):
    """Its phrase must begin at the very first label, not merely at the first word."""

    def step(self, memory: Prefixes, label: int) -> tuple[Prefixes, float] | None:
        moved = super().step(memory, label)
        return (begun, 0.0) if moved and (begun := moved[0] - _UNBEGUN) else None


class _Finder:
    """Runs a matcher from every label that some phrase begins with, all at once."""

    def __init__(self, vocabulary: Vocabulary, phrases: Sequence[str]) -> None:
        matcher = _Anchored(phrases, vocabulary)
        self._matcher, self._may_begin = matcher.on_arrays(), np.zeros(len(vocabulary), bool)
        firsts = {phrase[0] for phrase in matcher.phrases}
        self._may_begin[[n for token in firsts for n in vocabulary.labels_with[token]]] = True

    def beginnings(self, labels: Ints) -> Ints:
        places = np.flatnonzero(self._may_begin.take(labels))
        memory, found, read = np.zeros(len(places), np.int64), [places[:0]], 0
        while len(places):
            memory, cost = self._matcher.advance(memory, labels[places + read])
            is_whole = self._matcher.final_costs(memory) == 0
            found.append(places[is_whole])
            going = ~is_whole & (cost == 0)
            places, memory, read = places[going], memory[going], read + 1
        return np.concatenate(found)


_finder = lru_cache(maxsize=32)(_Finder)
