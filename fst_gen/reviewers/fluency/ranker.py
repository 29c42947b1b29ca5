"""The reviewer itself, and its model as an acceptor over an author's labels."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fst_gen.arrays import Ints, first_alike
from fst_gen.labels import BOUNDARY
from fst_gen.machine.lattice import FINAL, START, Lattice
from fst_gen.machine.product import Acceptor
from fst_gen.reviewers.base import FiniteStateReviewer, Repertoire
from fst_gen.reviewers.fluency.backoff import END, UNKNOWN, BackoffModel, History
from fst_gen.reviewers.fluency.leanings import Gram, Leanings
from fst_gen.text.tokens import Tokenizer, fold, split_tokens
from fst_gen.text.vocabulary import Vocabulary

SLOT = "ǂ"  # a letter, so that a slot is a word; no English word starts with it

SlotSpans = Mapping[int, Sequence[tuple[str, int, int]]]
"""For each label that holds values: the field, start and end of each within the token."""


@dataclass(frozen=True, eq=False)
class Ranker(FiniteStateReviewer):
    """Charges each word its cost under `model`, less `word_bonus`.

    One that learned from records knows the `slots` of their fields in place of the values, and
    reads a document as a whole; its `leanings` apply where the author has records too. Any other
    reads sentence by sentence.
    """

    model: BackoffModel
    tokenizer: Tokenizer = "natural"
    slots: frozenset[str] = frozenset()
    whole_documents: bool = False
    word_bonus: float = 0.0
    leanings: Leanings | None = None

    def __str__(self) -> str:
        return "--rank-with"

    def word_id(self, token: str) -> int:
        """As written if the model has it so: ARPA files may keep case, or be all in capitals."""
        ids = self.model.word_ids
        forms = (token, fold(token), token.upper())
        return next((ids[form] for form in forms if ids.get(form, 0) > UNKNOWN), UNKNOWN)

    def cost(self, tokens: Iterable[str]) -> float:
        """−ln of the model's probability of one sentence, its end included."""
        history, cost = self.model.read(self.model.start, map(self.word_id, tokens))
        return cost + self.model.advance(history, END)[1]

    def acceptor(self, author: Repertoire) -> Acceptor[History]:
        return self.reader(author.vocabulary, {})

    def reader(self, vocabulary: Vocabulary, spans: SlotSpans) -> "Reading":
        """The model over an author's labels. Its states are histories, so back-off is exact."""
        readings = []
        for label, token in enumerate(vocabulary.tokens):
            for field, start, end in reversed(spans.get(label, ())):
                if (key := re.split(r"[.\[]", field)[0]) in self.slots:
                    token = token[:start] + SLOT + key + token[end:]
            readings.append(tuple(map(self.word_id, split_tokens(token, self.tokenizer))))
        return Reading(self, readings)


class Reading(Acceptor[History]):
    """A ranker's model, given the words that each label stands for."""

    def __init__(self, ranker: Ranker, words_of_label: list[tuple[int, ...]]) -> None:
        self._ranker, self._words = ranker, words_of_label
        self.start = ranker.model.start
        self.alike = first_alike(words_of_label)
        self.alike[BOUNDARY] = BOUNDARY

    def step(self, memory: History, label: int) -> tuple[History, float]:
        if label == BOUNDARY and not self._ranker.whole_documents:
            return self.start, self._ranker.model.advance(memory, END)[1]
        history, cost = self._ranker.model.read(memory, self._words[label])
        return history, cost - self._ranker.word_bonus * len(self._words[label])

    def final_cost(self, memory: History) -> float:
        return self._ranker.model.advance(memory, END)[1] if self._ranker.whole_documents else 0.0

    def moves(self, lattice: Lattice) -> tuple[list[list[Gram]], Ints]:
        """What the arcs of a product with this acceptor read, and which of these each arc does.

        A move lists each word of an arc, with the history before it. Only for `whole_documents`.
        """
        assert self.alike is not None
        advance = functools.cache(self._ranker.model.advance)
        moves: list[list[Gram]] = []

        @functools.cache
        def move(history: History, labels: tuple[int, ...], is_last: bool) -> tuple[int, History]:
            moves.append([])
            for word in [word for label in labels for word in self._words[label]] + [END] * is_last:
                moves[-1].append((*history, word))
                history = advance(history, word)[0]
            return len(moves) - 1, history

        # A product numbers its states as it reaches them, so each history is known in time.
        history_at, move_of_arc = {START: self.start}, []
        pool, run_end = (
            tuple(self.alike[lattice.labels].tolist()),
            lattice.run_start + lattice.run_size,
        )
        arcs = (lattice.source, lattice.target, lattice.run_start, run_end)
        for source, target, start, end in zip(*(part.tolist() for part in arcs), strict=True):
            number, history_at[target] = move(history_at[source], pool[start:end], target == FINAL)
            move_of_arc.append(number)
        return moves, np.array(move_of_arc, np.int64)
