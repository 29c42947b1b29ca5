"""The labels of a template's words, once the values of some records are put into its blanks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fst_gen.arrays import Bools, Ints
from fst_gen.authors.grammar.batch import Batch
from fst_gen.authors.grammar.formulas import written
from fst_gen.authors.grammar.spelling import Blank, capitalised
from fst_gen.authors.grammar.syntax import Edge, Hidden, Sign
from fst_gen.authors.grammar.template import FIRST_WORD
from fst_gen.authors.grammar.words import Word
from fst_gen.labels import RESERVED
from fst_gen.repertoire.relabelling import extended
from fst_gen.text.passage import SlotSpan
from fst_gen.text.records import FieldPath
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


class Filler:
    """Labels the words of one template: at once those with no blank, and the slots on request."""

    def __init__(self, words: list[Word], tokenizer: Tokenizer) -> None:
        tokens, self._slots = [""] * FIRST_WORD, list[Word]()
        self._slot_of, self._hidden = [-1] * FIRST_WORD, dict[Hidden, int]()
        self._spans: dict[int, tuple[SlotSpan, ...]] = {}
        for word in words:
            token, is_slot = word.parts[0], any(type(part) is Blank for part in word.parts)
            if is_slot:
                token = ""
            elif len(word.parts) > 1 or not isinstance(token, str):
                token, spans = _filled(word, iter(()), self._hidden)
                self._spans |= {len(tokens): spans} if spans else {}
            tokens.append(token)
            self._slot_of.append(len(self._slots) if is_slot else -1)
            self._slots += [word] * is_slot
        self._paths = [tuple(p.path for p in w.parts if type(p) is Blank) for w in self._slots]
        marks = [""] * (FIRST_WORD - len(RESERVED))
        unlabelled = Vocabulary.of(
            marks, tokenizer, spacing=[SPACE_AFTER] * len(marks), atomic=False
        )
        self._vocabulary = _extended(unlabelled, tokens[FIRST_WORD:], words)
        self._goes_on = [False] * FIRST_WORD + list(map(_goes_on, words))

    def fill(self, batch: Batch) -> Filling:
        """With a label for each value of each slot."""
        values, known = np.empty((len(self._slots), len(batch)), np.int32), len(self._vocabulary)
        tokens, origins, slot_of = list[str](), list[Word](), [*self._slot_of]
        spans, hidden, goes_on = {**self._spans}, {**self._hidden}, [*self._goes_on]
        for slot, (word, paths) in enumerate(zip(self._slots, self._paths, strict=True)):
            combinations, which = batch.combinations(paths)
            values[slot] = which + known + len(tokens)
            for combination in combinations:
                texts = map(batch.printable, paths, combination)
                token, spans[known + len(tokens)] = _filled(word, texts, hidden)
                tokens.append(token)
            origins += [word] * len(combinations)
            slot_of += [slot] * len(combinations)
            goes_on += [_goes_on(word)] * len(combinations)
        vocabulary = _extended(self._vocabulary, tokens, origins)
        return Filling(
            vocabulary, np.array(slot_of), values, self._paths, spans, [*hidden], np.array(goes_on)
        )


def _goes_on(word: Word) -> bool:
    return any(part is Sign.JOINT for part in word.parts)


def _extended(vocabulary: Vocabulary, tokens: list[str], words: list[Word]) -> Vocabulary:
    """The rest of a word adds nothing to the length of its sentence."""
    spacing = [SPACED if word.spaced else SPACE_AFTER for word in words]
    longer = extended(vocabulary, tokens, spacing)
    if vocabulary.tokenizer != "letters" and any(map(_goes_on, {id(w): w for w in words}.values())):
        added = longer.steps[len(vocabulary) :]
        added[:] = (added - [*map(_goes_on, words)]).clip(0)
    return longer


def _filled(
    word: Word, values: Iterator[str], hidden: dict[Hidden, int]
) -> tuple[str, tuple[SlotSpan, ...]]:
    token = ""
    spans, begun = list[SlotSpan](), list[tuple[Edge, int]]()
    for part in word.parts:
        start = len(token)
        if isinstance(part, str):
            token += part
        elif isinstance(part, Blank):
            text = next(values)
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
