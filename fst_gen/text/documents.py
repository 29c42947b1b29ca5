"""Generated documents, each with its record and the places of the record's values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fst_gen.arrays import Ints, number_distinct, offsets_of, owners
from fst_gen.labels import BOUNDARY, RESERVED
from fst_gen.text.output import Format, Sentence, Text
from fst_gen.text.passage import Passage, SlotSpan
from fst_gen.text.prose import spaces_before
from fst_gen.text.records import Records
from fst_gen.text.vocabulary import Vocabulary

_LINE_BREAK = re.compile(r"[\n\u2028\u2029]\s*")  # the others are refused as control characters


@dataclass(frozen=True, eq=False, repr=False)
class Documents(Text):
    """A sequence of documents; `str(documents)` has each on a line of its own."""

    records: Records | None
    rows: Ints  # [documents]: which record each describes
    slots: Mapping[int, Sequence[SlotSpan]]  # by label, within its token

    @classmethod
    def join(cls, parts: Sequence[Text]) -> "Documents":
        """Each part has a vocabulary of its own; the whole has the labels that they use."""
        passages, slots = [], {}
        tokens, steps, spacing = list[str](), list[int](), list[int]()
        blocks = [part for part in parts if isinstance(part, Documents)]
        if len(blocks) == 1:
            return blocks[0]
        for block in blocks:
            old, labels = block.passage.vocabulary, block.passage.labels
            used, number = number_distinct(np.append(np.arange(len(RESERVED)), labels))
            new = np.where(labels == BOUNDARY, BOUNDARY, number[len(RESERVED) :] + len(tokens))
            passages.append(replace(block.passage, labels=new))
            for label in used.tolist():
                if label in block.slots:
                    slots[len(tokens)] = block.slots[label]
                tokens.append(old.tokens[label])
            steps += old.steps[used].tolist()
            spacing += old.spacing[used].tolist()
        vocabulary = Vocabulary(tokens, np.array(steps), np.array(spacing), old.tokenizer, False)
        return cls(
            replace(Passage.join(passages), vocabulary=vocabulary),
            np.concatenate([block.costs for block in blocks]),
            blocks[0].records,
            np.concatenate([block.rows for block in blocks]),
            slots,
        )

    def take(self, items: Ints) -> "Documents":
        passage, costs, rows = self.passage.take(items), self.costs[items], self.rows[items]
        return replace(self, passage=passage, costs=costs, rows=rows)

    def sentence(self, index: int) -> Sentence:
        document = replace(super().sentence(index), tokens=self.passage.spelled_out().tokens(index))
        if self.records is None:
            return document
        extras = {"record": self.records.rows[self.rows[index]], "slots": self._placed_slots[index]}
        return replace(document, extras=extras)

    @cached_property
    def _placed_slots(self) -> list[list[dict[str, str | int]]]:
        """For each document, where each value stands in its text."""
        passage, tokens = self.passage, self.passage.vocabulary.tokens
        spaces = spaces_before(passage)
        printed = offsets_of(np.array([len(token) for token in tokens])[passage.labels] + spaces)
        document = owners(passage.offsets)
        token_start = printed[:-1] + spaces - printed[passage.offsets[document]]
        filled = np.isin(passage.labels, list(self.slots))
        placed: list[list[dict[str, str | int]]] = [[] for _ in range(len(self))]
        found = (values[filled].tolist() for values in (document, passage.labels, token_start))
        for index, label, offset in zip(*found, strict=True):
            for field, start, end in self.slots[label]:
                placed[index].append({"field": field, "start": offset + start, "end": offset + end})
        return placed

    def __str__(self) -> str:
        return "\n".join([_LINE_BREAK.sub(" ", line) for line in self.lines])

    def formatted(self, output_format: Format) -> str:
        """Only JSON keeps a value's line breaks: other output is matched to records by line."""
        return super().formatted("text" if output_format == "lines" else output_format)
