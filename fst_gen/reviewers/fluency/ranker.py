"""The reviewer itself, and its model as an acceptor over an author's labels."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from fst_gen.arrays import Floats, Ints, Ragged, number_distinct, offsets_of, row_sums
from fst_gen.errors import check_block_size
from fst_gen.labels import BOUNDARY
from fst_gen.machine.acceptor import ArrayAcceptor
from fst_gen.machine.backoff import END, UNKNOWN, BackoffModel
from fst_gen.machine.lattice import FINAL
from fst_gen.machine.product import Product, product, read_rows, traced
from fst_gen.repertoire import Repertoire
from fst_gen.reviewers.fluency.record_weights import RecordWeights
from fst_gen.reviewers.kinds.base import FiniteStateReviewer
from fst_gen.text.tokens import Tokenizer, fold, split_tokens

SLOT = "ǂ"  # a letter, so that a slot is a word; no English word starts with it


@dataclass(frozen=True, eq=False)
class Ranker(FiniteStateReviewer):
    """Charges each word its cost under `model`, less `word_bonus`.

    One that learned from records knows the `slots` of their fields in place of the values, and
    reads a document as a whole; its `record_weights` apply where the author has records too. Any
    other reads sentence by sentence.
    """

    model: BackoffModel
    tokenizer: Tokenizer = "natural"
    slots: frozenset[str] = frozenset()
    whole_documents: bool = False
    word_bonus: float = 0.0
    record_weights: RecordWeights | None = None
    only_weighs = True

    def __str__(self) -> str:
        return "--rank-with"

    @property
    def record_fields(self) -> Collection[str]:
        return self.record_weights.traits if self.record_weights else ()

    def word_id(self, token: str) -> int:
        """As written if the model has it so: ARPA files may keep case, or be all in capitals."""
        ids = self.model.word_ids
        forms = (token, fold(token), token.upper())
        return next((ids[form] for form in forms if ids.get(form, 0) > UNKNOWN), UNKNOWN)

    def cost(self, tokens: Iterable[str]) -> float:
        """−ln of the model's probability of one sentence, its end included."""
        return float(sentence_costs(self.model, [list(map(self.word_id, tokens))])[0])

    def reads_values(self, fields: frozenset[str]) -> bool:
        return not self.slots >= fields

    def acceptor(self, author: Repertoire) -> "_Reading":
        readings, known = [], cache(self._words)
        for label, token in enumerate(author.vocabulary.tokens):
            for field, start, end in reversed(author.spans.get(label, ())):
                if (key := re.split(r"[.\[]", field)[0]) in self.slots:
                    token = token[:start] + SLOT + key + token[end:]
            readings.append(known(token))
        readings[BOUNDARY] = [] if self.whole_documents else [END]
        return _Reading(self, Ragged.of(readings))

    def _words(self, phrase: str) -> list[int]:
        if (whole := self.word_id(phrase)) != UNKNOWN:  # a model may know and/or as one word
            return [whole]
        return list(map(self.word_id, split_tokens(phrase, self.tokenizer)))

    def review(self, repertoire: Repertoire) -> Repertoire:
        reading = self.acceptor(repertoire)
        ranked = repertoire.product(reading)
        if not (self.record_weights and (records := repertoire.records())):
            return replace(repertoire, lattice=ranked.lattice)
        # Costs that depend on the record give each record its own copy of its paths.
        grams_of_arc = reading.grams_of_arcs(ranked)
        grams, numbers = number_distinct(grams_of_arc.values)
        check_block_size(4 * len(grams) * len(records))  # `costs` works on several such tables
        costs = self.record_weights.costs(self.model, grams, records)
        numbered = Ragged(numbers * len(records), grams_of_arc.offsets)

        def moves(arcs: Ints, record: Ints) -> tuple[Ints, Floats]:
            used = numbered.take(arcs)
            return record, row_sums(
                costs.take(used.values + record.repeat(used.sizes)), used.offsets
            )

        copies = product(ranked.lattice, moves, np.arange(len(records)), repertoire.max_arcs)
        return replace(repertoire, lattice=copies.lattice)


class _Reading(ArrayAcceptor):
    """A ranker's model over an author's labels. Its memory is a history, so back-off is exact."""

    spelling: Ragged

    def __init__(self, ranker: Ranker, words_of_label: Ragged) -> None:
        self._ranker, self._model = ranker, ranker.model
        self.start, self.spelling = ranker.model.start, words_of_label

    def advance(self, memory: Ints, symbols: Ints) -> tuple[Ints, Floats]:
        history, cost = self._model.advance(memory, symbols)
        return history, cost - self._ranker.word_bonus * (symbols != END)

    def final_costs(self, memory: Ints) -> Floats:
        ending = self._model.match(memory, np.full(len(memory), END))[1]
        return ending * self._ranker.whole_documents

    def grams_of_arcs(self, ranked: Product) -> Ragged:
        """For each arc of a product with this acceptor, the n-gram that each word completes."""
        runs, is_last = (
            ranked.lattice.runs().respelled(self.spelling),
            ranked.lattice.target == FINAL,
        )
        words = np.insert(runs.values, runs.offsets[1:][is_last], END)
        runs = Ragged(words, offsets_of(runs.sizes + is_last))
        return Ragged(self._model.match(traced(self, ranked.memory, runs), words)[0], runs.offsets)


def sentence_costs(model: BackoffModel, sentences: Sequence[Sequence[int]]) -> Floats:
    rows = Ragged.of([[*words, END] for words in sentences])
    start = np.full(len(rows), model.start)
    return read_rows(model, start, rows.values, rows.offsets[:-1], rows.sizes)[1]
