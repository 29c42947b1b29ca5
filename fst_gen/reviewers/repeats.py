"""The constraint against texts that go round a loop."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fst_gen.arrays import Bools, Ragged, offsets_of, owners
from fst_gen.calls import called_like
from fst_gen.errors import FstGenError
from fst_gen.machine.acceptor import Acceptor
from fst_gen.measures.copying import run_hashes
from fst_gen.repertoire import Repertoire
from fst_gen.reviewers.kinds.base import LazyConstraint
from fst_gen.text.passage import Passage
from fst_gen.text.vocabulary import Vocabulary

Run = tuple[int, ...]


@called_like("MaxRepeat(2)")
@dataclass(frozen=True)
class MaxRepeat(LazyConstraint):
    """No run of more than this many words stands twice in one text, case and punctuation aside."""

    limit: int
    remembers_all = True

    def __post_init__(self) -> None:
        if not 0 <= self.limit <= 1000:
            raise FstGenError(f"{self}: give a number of words from 0 to 1,000.")

    def acceptor(self, author: Repertoire) -> "_RepeatWatcher":
        return _RepeatWatcher(author.vocabulary, self.limit)

    def passes(self, acceptor: Any, texts: Passage) -> Bools:
        words = Ragged(texts.labels, texts.offsets).respelled(acceptor.words)
        runs = run_hashes(np.insert(words.values, words.offsets[1:], 0), self.limit + 1)
        text = owners(offsets_of((words.sizes - self.limit).clip(0)))
        runs = runs[np.lexsort((runs, text))]
        is_again = (runs[1:] == runs[:-1]) & (text[1:] == text[:-1])
        return np.isin(np.arange(len(texts)), text[1:][is_again], invert=True)

    def __str__(self) -> str:
        return f"--max-repeat {self.limit}"


class _RepeatWatcher(Acceptor[tuple[Run, frozenset[Run]]]):
    """Remembers the last `limit` words, and every longer run so far."""

    start = ((), frozenset[Run]())

    def __init__(self, vocabulary: Vocabulary, limit: int) -> None:
        spelling, tokens = vocabulary.in_tokens
        word_of_token = Ragged(tokens.fold_ids[tokens.is_word], offsets_of(tokens.is_word))
        self.limit, self.words = limit, spelling.respelled(word_of_token)
        self._values, self._offsets = self.words.values.tolist(), self.words.offsets.tolist()

    def step(
        self, memory: tuple[Run, frozenset[Run]], label: int
    ) -> tuple[tuple[Run, frozenset[Run]], float] | None:
        run, seen = memory
        for word in self._values[self._offsets[label] : self._offsets[label + 1]]:
            if len(run := (*run, word)) > self.limit:
                if run in seen:
                    return None
                run, seen = run[1:], seen | {run}
        return (run, seen), 0.0
