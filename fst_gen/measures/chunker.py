"""Noun phrases by TextBlob's English chunker, which works offline.

TextBlob takes microseconds for a word, and fitting a norm reads millions. But a word's tag does not
depend on its neighbours, and no phrase reaches past a word such as a verb. So each distinct word
is tagged once, and each distinct run of the tags that a phrase may hold is chunked once.
"""

import warnings
from functools import cache, lru_cache
from typing import Any

import numpy as np

from fst_gen.arrays import Ints, Ragged, number_distinct
from fst_gen.errors import import_extra
from fst_gen.text.interning import Chunks
from fst_gen.text.passage import Passage
from fst_gen.text.vocabulary import Vocabulary

# The chunker's rules treat these tags alike, which leaves far fewer distinct runs.
_ALIKE = {
    **dict.fromkeys(["NNS", "NNP", "NNPS", "PRP", "PRP$"], "NN"),
    **dict.fromkeys(["JJR", "JJS"], "JJ"),
    **dict.fromkeys(["RBR", "RBS"], "RB"),
    "CD": "DT",
}
_OUTSIDE = ord(" ")  # the code of every tag that no phrase holds; the others' codes follow it


def noun_phrases(passage: Passage) -> Ints:
    """Where each phrase starts and ends among the labels, in order: [phrases, 2]."""
    chunker, firsts = _chunker_for(passage.vocabulary), passage.offsets[:-1]
    codes = chunker.codes.take(passage.labels)
    openers, which = number_distinct(passage.labels[firsts])
    codes[firsts] = np.array([*map(chunker.opening_code, openers.tolist())], np.uint8)[which]

    runs = Chunks.of(codes.tobytes().decode())
    edges = Ragged.of([*map(chunker.edges, runs.distinct)]).take(np.concatenate(runs.order))
    run_starts = np.flatnonzero(np.diff(codes != _OUTSIDE, prepend=False))[::2]
    return np.asarray(edges.values + run_starts.repeat(edges.sizes)).reshape(-1, 2)


class _Chunker:
    """TextBlob's answers for one vocabulary. Each tag has a code, which is a character."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        english = import_extra("textblob.en", extra="phrases", needed_for="Finding noun phrases")
        self._parser: Any = english.parser
        self._tokens = [token or "." for token in vocabulary.tokens]  # a boundary ends any phrase
        self._tags: list[str] = []
        self._code = cache(self._new_code)
        self.opening_code, self.edges = cache(self._opening_code), cache(self._edges)
        # TextBlob reads its lexicon on first use, and leaves the file open.
        with warnings.catch_warnings(action="ignore", category=ResourceWarning):
            tagged = self._parser.find_tags(self._tokens)
        self.codes = np.array([self._code(_ALIKE.get(tag, tag)) for _, tag in tagged], np.uint8)

    def _opening_code(self, label: int) -> int:
        """The first word of a text is looked up without its capital too."""
        ((_, tag),) = self._parser.find_tags([self._tokens[label]])
        return self._code(_ALIKE.get(tag, tag))

    def _new_code(self, tag: str) -> int:
        # A conjunction needs a noun before it to be in a phrase, and "which" needs to have none.
        if self._chunks([tag, "JJ", "NN"])[0] == "B-NP" or "I-NP" in self._chunks(
            ["NN", tag, "NN"]
        ):
            self._tags.append(tag)
            return _OUTSIDE + len(self._tags)
        return _OUTSIDE

    def _edges(self, run: str) -> list[int]:
        """The start and the end of each phrase in a run of codes."""
        edges: list[int] = []
        tags = [self._tags[ord(code) - _OUTSIDE - 1] for code in run]
        for place, chunk in enumerate(self._chunks(tags)):
            if chunk == "I-NP" and edges[-1:] == [place]:
                edges[-1] += 1
            elif chunk.endswith("-NP"):
                edges += [place, place + 1]
        return edges

    def _chunks(self, tags: list[str]) -> list[str]:
        return [chunk for _, _, chunk, *_ in self._parser.find_chunks([["", tag] for tag in tags])]


_chunker_for = lru_cache(maxsize=4)(_Chunker)
