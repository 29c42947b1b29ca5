"""Making a ranker from a text, or from records that each have a wording."""

import math

import numpy as np

from fst_gen.errors import FstGenError
from fst_gen.labels import BOUNDARY
from fst_gen.machine.backoff import (
    BEGIN,
    END,
    MAX_ORDER,
    SPECIAL_WORDS,
    UNKNOWN,
)
from fst_gen.reviewers.fluency.kneser_ney import kneser_ney
from fst_gen.reviewers.fluency.ranker import SLOT, Ranker, sentence_costs
from fst_gen.reviewers.fluency.record_weights import learn_record_weights
from fst_gen.text.passage import Passage
from fst_gen.text.records import Record, Records, field_key, strings_in
from fst_gen.text.tokens import fold, folded_tokens

TEXT_FIELD = "text"
_DOCUMENTS_FOR_BONUS = 300
# Every wording of a record says the same, so the shortest should not win for being short. Each
# word gets back this share of a word's mean cost; with all of it, padding would cost nothing.
_BONUS_SHARE = 0.5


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
    records = [{k: v for k, v in r.items() if field_key(k) != TEXT_FIELD} for r in examples.rows]
    for text, record, place in zip(texts, records, examples.places, strict=True):
        if not (text and isinstance(text, str)):
            raise FstGenError(
                f"{place}: this example has no {TEXT_FIELD}. Add it, or delete the row."
            )
        tokens = folded_tokens(_with_slots(text, record), "natural")
        documents.append([ids.setdefault(token, len(ids)) for token in tokens])
    words = np.array([word for document in documents for word in document], np.int64)
    model = kneser_ney(list(ids), words, np.array([len(d) for d in documents]), _checked(order))
    slots = frozenset(key for key in examples.fields if fold(SLOT + key) in ids)
    some = documents[:: math.ceil(len(documents) / _DOCUMENTS_FOR_BONUS)]
    mean_cost = float(sentence_costs(model, some).sum() / sum(len(words) + 1 for words in some))
    return Ranker(
        model,
        "natural",
        slots,
        whole_documents=True,
        word_bonus=_BONUS_SHARE * mean_cost,
        record_weights=learn_record_weights(records, [(BEGIN, *d, END) for d in documents], order),
    )


def _with_slots(text: str, record: Record) -> str:
    """Longer values go first, so that "Raja Indian Cuisine" is not read as a kind of food."""
    values = [
        (value.casefold(), field_key(name))
        for name, field in record.items()
        for value in strings_in(field)
    ]
    text = text.casefold()
    for value, key in sorted(values, key=lambda pair: -len(pair[0])):
        start = 0
        while (start := text.find(value, start)) >= 0:
            before, after = text[:start], text[start + len(value) :]
            if not (before[-1:].isalnum() or after[:1].isalnum()):
                text = before + SLOT + key + after
            start += 1 + (text[start] == SLOT)
    return text


def _checked(order: int) -> int:
    if not 1 <= order <= MAX_ORDER:
        raise FstGenError(f"A ranker's order must be from 1 to {MAX_ORDER}, not {order}.")
    return order
