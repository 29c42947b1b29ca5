"""The labels of a template's words, once the values of some records are put into its blanks."""

from dataclasses import dataclass, replace

import numpy as np

from fst_gen.arrays import Bools, Ints
from fst_gen.authors.grammar.batch import Batch
from fst_gen.authors.grammar.formulas import written
from fst_gen.authors.grammar.spelling import Blank, capitalised
from fst_gen.authors.grammar.syntax import Edge, Hidden, Sign
from fst_gen.authors.grammar.template import FIRST_WORD
from fst_gen.authors.grammar.words import Word
from fst_gen.labels import RESERVED
from fst_gen.text.passage import SlotSpan
from fst_gen.text.records import FieldPath, Value
from fst_gen.text.spans import HIDDEN, label_span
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
    hidden: list[Hidden]  # by the number in the name of a span
    goes_on: Bools  # [labels]: whether each is part of the word before it


def fill(words: list[Word], batch: Batch, tokenizer: Tokenizer) -> Filling:
    """A label for each word, and for each value of each slot."""
    tokens, slot_of = [""] * FIRST_WORD, [-1] * FIRST_WORD
    spans, hidden, slots = {}, dict[Hidden, int](), list[Word]()
    for word in words:
        token, is_slot = word.parts[0], False
        if len(word.parts) > 1 or not isinstance(token, str):
            is_slot = any(isinstance(part, Blank) for part in word.parts)
            token, spans[len(tokens)] = ("", ()) if is_slot else _filled(word, (), batch, hidden)
        tokens.append(token)
        slot_of.append(len(slots) if is_slot else -1)
        slots += [word] * is_slot

    values, paths, origins = np.empty((len(slots), len(batch)), np.int32), [], list(words)
    for slot, word in enumerate(slots):
        paths.append(tuple(part.path for part in word.parts if isinstance(part, Blank)))
        combinations, which = batch.combinations(paths[slot])
        values[slot] = which + len(tokens)
        for combination in combinations:
            token, spans[len(tokens)] = _filled(word, combination, batch, hidden)
            tokens.append(token)
        origins += [word] * len(combinations)
        slot_of += [slot] * len(combinations)

    spacing = [SPACE_AFTER] * (FIRST_WORD - len(RESERVED))
    spacing += [SPACED if word.spaced else SPACE_AFTER for word in origins]
    vocabulary = Vocabulary.of(tokens[len(RESERVED) :], tokenizer, spacing=spacing, atomic=False)
    goes_on = np.array([False] * FIRST_WORD + [Sign.JOINT in word.parts[:3] for word in origins])
    if goes_on.any() and tokenizer != "letters":
        vocabulary = replace(vocabulary, steps=(vocabulary.steps - goes_on).clip(0))
    spans = {label: found for label, found in spans.items() if found}
    return Filling(vocabulary, np.array(slot_of), values, paths, spans, list(hidden), goes_on)


def _filled(
    word: Word, values: tuple[Value, ...], batch: Batch, hidden: dict[Hidden, int]
) -> tuple[str, tuple[SlotSpan, ...]]:
    token, unused = "", iter(values)
    spans, begun = list[SlotSpan](), list[tuple[Edge, int]]()
    for part in word.parts:
        start = len(token)
        if isinstance(part, str):
            token += part
        elif isinstance(part, Blank):
            text = batch.printable(part.path, next(unused))
            token += capitalised(text) if part.capital else text
            spans.append((written(part.path), start, len(token)))
        elif isinstance(part, Hidden):
            token += part.stand_in
            spans.append((f"{HIDDEN}{hidden.setdefault(part, len(hidden))}", start, len(token)))
        elif isinstance(part, Edge) and part.opens:
            begun.append((part, start))
        elif isinstance(part, Edge):
            edge, start = begun.pop()
            name = label_span(edge.label, len(begun), continues=edge.continues)
            spans.append((name, start, len(token)))
    return token, tuple(spans)
