"""The fluency reviewer: an n-gram model that ranks an author's wordings, as in Nitrogen."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fst_gen.errors import FstGenError
from fst_gen.labels import BOUNDARY
from fst_gen.machine.product import Acceptor
from fst_gen.reviewers.base import FiniteStateReviewer, Repertoire
from fst_gen.reviewers.fluency_model import (
    END,
    MAX_ORDER,
    SPECIAL_WORDS,
    UNKNOWN,
    BackoffModel,
    History,
    kneser_ney,
)
from fst_gen.text.passage import Passage
from fst_gen.text.records import Record, Records, Value, as_list, field_key
from fst_gen.text.tokens import Tokenizer, fold, folded_tokens, split_tokens
from fst_gen.text.vocabulary import Vocabulary

TEXT_FIELD = "text"
_DOCUMENTS_FOR_BONUS = 300
_SLOT = "ǂ"  # a letter, so that a slot is a word; no English word starts with it

SlotSpans = Mapping[int, Sequence[tuple[str, int, int]]]
"""For each label that holds values: the field, start and end of each within the token."""


@dataclass(frozen=True, eq=False)
class Ranker(FiniteStateReviewer):
    """Charges each word its cost under `model`, less `word_bonus`.

    One that learned from records knows the `slots` of their fields in place of the values, and
    reads a document as a whole. Any other reads sentence by sentence.
    """

    model: BackoffModel
    tokenizer: Tokenizer = "natural"
    slots: frozenset[str] = frozenset()
    whole_documents: bool = False
    word_bonus: float = 0.0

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

    def reader(self, vocabulary: Vocabulary, spans: SlotSpans) -> Acceptor[History]:
        """The model over an author's labels. Its states are histories, so back-off is exact."""
        readings = []
        for label, token in enumerate(vocabulary.tokens):
            for field, start, end in reversed(spans.get(label, ())):
                if (key := re.split(r"[.\[]", field)[0]) in self.slots:
                    token = token[:start] + _SLOT + key + token[end:]
            readings.append(tuple(map(self.word_id, split_tokens(token, self.tokenizer))))
        return _Reading(self, readings)


class _Reading(Acceptor[History]):
    def __init__(self, ranker: Ranker, words_of_label: list[tuple[int, ...]]) -> None:
        self._ranker, self._words = ranker, words_of_label
        self.start = ranker.model.start
        first: dict[tuple[int, ...], int] = {}
        self.alike = np.array([first.setdefault(w, n) for n, w in enumerate(words_of_label)])
        self.alike[BOUNDARY] = BOUNDARY

    def step(self, memory: History, label: int) -> tuple[History, float]:
        if label == BOUNDARY and not self._ranker.whole_documents:
            return self.start, self._ranker.model.advance(memory, END)[1]
        history, cost = self._ranker.model.read(memory, self._words[label])
        return history, cost - self._ranker.word_bonus * len(self._words[label])

    def final_cost(self, memory: History) -> float:
        return self._ranker.model.advance(memory, END)[1] if self._ranker.whole_documents else 0.0


def learn_from_text(passage: Passage, order: int) -> Ranker:
    """A ranker that has read the sentences of a text, without regard to case."""
    vocabulary = passage.vocabulary
    _, *forms = vocabulary.fold_index  # the first is that of the reserved labels
    words = vocabulary.fold_ids[passage.labels[passage.labels != BOUNDARY]] + UNKNOWN
    model = kneser_ney(
        [*SPECIAL_WORDS, *forms], words, np.diff(passage.offsets) - 1, _checked(order)
    )
    return Ranker(model, vocabulary.tokenizer)


def learn_from_records(examples: Records, order: int) -> Ranker:
    """A ranker that has read each record's `text`, with its other values replaced by slots."""
    if TEXT_FIELD not in examples.fields:
        raise FstGenError(
            f"{examples.source}: there is no column {TEXT_FIELD!r} to learn from. Its columns are: "
            f"{', '.join(examples.fields)}. Give that name to the one that holds the wordings."
        )
    ids = {word: number for number, word in enumerate(SPECIAL_WORDS)}
    documents = []
    texts = examples.column(TEXT_FIELD, range(len(examples)))
    for text, record, place in zip(texts, examples.rows, examples.places, strict=True):
        if not (text and isinstance(text, str)):
            raise FstGenError(
                f"{place}: this example has no {TEXT_FIELD}. Add it, or delete the row."
            )
        tokens = folded_tokens(_with_slots(text, record), "natural")
        documents.append([ids.setdefault(token, len(ids)) for token in tokens])
    words = np.array([word for document in documents for word in document], np.int64)
    model = kneser_ney(list(ids), words, np.array([len(d) for d in documents]), _checked(order))
    slots = frozenset(key for key in examples.fields if fold(_SLOT + key) in ids)
    # Every wording of a record says the same, so the shortest should not win for being short:
    # with this bonus, a word as predictable as the examples' words costs nothing.
    bonus = model.mean_cost(documents[:: math.ceil(len(documents) / _DOCUMENTS_FOR_BONUS)])
    return Ranker(model, "natural", slots, whole_documents=True, word_bonus=bonus)


def _with_slots(text: str, record: Record) -> str:
    """Longer values go first, so that "Raja Indian Cuisine" is not read as a kind of food."""
    values = [
        (value.casefold(), key)
        for name, field in record.items()
        if (key := field_key(name)) != TEXT_FIELD
        for value in _strings(field)
    ]
    text = text.casefold()
    for value, key in sorted(values, key=lambda pair: -len(pair[0])):
        start = 0
        while (start := text.find(value, start)) >= 0:
            before, after = text[:start], text[start + len(value) :]
            if not (before[-1:].isalnum() or after[:1].isalnum()):
                text = before + _SLOT + key + after
            start += 1 + (text[start] == _SLOT)
    return text


def _strings(value: Value) -> Iterator[str]:
    if isinstance(value, str):
        yield from {value: None, **dict.fromkeys(map(str, as_list(value)))} if value else ()
    else:
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


def _checked(order: int) -> int:
    if not 1 <= order <= MAX_ORDER:
        raise FstGenError(f"A ranker's order must be from 1 to {MAX_ORDER}, not {order}.")
    return order
