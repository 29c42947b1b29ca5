"""The labels of a template's words, once the values of some records are put into its blanks."""

from dataclasses import dataclass

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.authors.grammar.guards import Batch, written
from fst_gen.authors.grammar.spelling import Blank, Word, capitalised
from fst_gen.authors.grammar.template import FIRST_WORD
from fst_gen.labels import RESERVED
from fst_gen.text.passage import SlotSpan
from fst_gen.text.records import FieldPath, Value
from fst_gen.text.tokens import SPACE_AFTER, SPACED, Tokenizer
from fst_gen.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Filling:
    """The template's labels keep their numbers. A slot is a word that has a blank in it."""

    vocabulary: Vocabulary
    slot_of: Ints  # [labels]: for a slot and each of its values, a row of `values`; else -1
    values: Ints  # [slots, records]: labels
    paths: list[tuple[FieldPath, ...]]  # [slots]: what each reads
    spans: dict[int, tuple[SlotSpan, ...]]


def fill(words: list[Word], batch: Batch, tokenizer: Tokenizer) -> Filling:
    """A label for each word, and for each value of each slot."""
    marks = FIRST_WORD - len(RESERVED)
    tokens, spaced = [""] * marks, [False] * marks
    slot_of = [-1] * FIRST_WORD
    slots: list[Word] = []
    for word in words:
        is_slot = any(isinstance(part, Blank) for part in word.parts)
        tokens.append("" if is_slot else "".join(map(str, word.parts)))
        spaced.append(word.spaced)
        slot_of.append(len(slots) if is_slot else -1)
        if is_slot:
            slots.append(word)

    values, paths, spans = np.empty((len(slots), len(batch)), np.int32), [], {}
    for slot, word in enumerate(slots):
        paths.append(tuple(part.path for part in word.parts if isinstance(part, Blank)))
        combinations, which = batch.combinations(paths[slot])
        values[slot] = which + len(slot_of)
        for combination in combinations:
            token, spans[len(slot_of)] = _filled(word, combination, batch)
            tokens.append(token)
            spaced.append(word.spaced)
            slot_of.append(slot)

    spacing = [SPACED if has_space else SPACE_AFTER for has_space in spaced]
    vocabulary = Vocabulary.of(tokens, tokenizer, spacing=spacing, atomic=False)
    return Filling(vocabulary, np.array(slot_of), values, paths, spans)


def _filled(
    word: Word, values: tuple[Value, ...], batch: Batch
) -> tuple[str, tuple[SlotSpan, ...]]:
    token = ""
    spans: list[SlotSpan] = []
    for part in word.parts:
        if isinstance(part, Blank):
            text = batch.printable(part.path, values[len(spans)])
            text = capitalised(text) if part.capital else text
            spans.append((written(part.path), len(token), len(token) + len(text)))
            token += text
        else:
            token += part
    return token, tuple(spans)
