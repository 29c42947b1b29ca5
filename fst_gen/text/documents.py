"""Generated documents, each with its record and the places of the record's values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fst_gen.arrays import Ints, number_distinct, offsets_of, owners
from fst_gen.labels import BOUNDARY, RESERVED
from fst_gen.text.output import Format, Sentence, Text
from fst_gen.text.passage import Passage, SlotSpan
from fst_gen.text.prose import spaces_before
from fst_gen.text.records import Records
from fst_gen.text.spans import HIDDEN, reported
from fst_gen.text.vocabulary import Vocabulary

_LINE_BREAK = re.compile(r"[\n\u2028\u2029]\s*")  # the others are refused as control characters


@dataclass(frozen=True, eq=False, repr=False)
class Documents(Text):
    """A sequence of documents; `str(documents)` has each on a line of its own."""

    records: Records | None
    rows: Ints  # [documents]: which record each describes
    slots: Mapping[int, Sequence[SlotSpan]]  # by label, within its token
    multiline: bool = False  # if so, they keep their line breaks, and a blank line parts them

    def __getstate__(self) -> dict[str, Any]:
        """Without the records that its own came after."""
        own = self.records and Records(self.records.source, self.records.rows, self.records.places)
        return super().__getstate__() | {"records": own}

    def __len__(self) -> int:
        return len(self.rows)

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
        return Documents(
            replace(Passage.join(passages), vocabulary=vocabulary),
            np.concatenate([block.costs for block in blocks]),
            blocks[0].records,
            np.concatenate([block.rows for block in blocks]),
            slots,
            blocks[0].multiline,
        )

    def take(self, items: Ints) -> "Documents":
        passage, costs, rows = self.passage.take(items), self.costs[items], self.rows[items]
        return Documents(passage, costs, self.records, rows, self.slots, self.multiline)

    def sentence(self, index: int) -> Sentence:
        document = replace(super().sentence(index), tokens=self.passage.spelled_out().tokens(index))
        extras: dict[str, object] = {}
        if self.records:
            extras["record"] = self.records.rows[self.rows[index]]
        if self.records or self._has_labels:
            extras["slots"] = reported(self._placed_spans[index])
        return replace(document, extras=extras)

    @cached_property
    def _has_labels(self) -> bool:
        return any(name[0] != HIDDEN for spans in self.slots.values() for name, *_ in spans)

    @cached_property
    def _placed_spans(self) -> list[list[SlotSpan]]:
        """For each document, where each span stands in its text."""
        passage, tokens = self.passage, self.passage.vocabulary.tokens
        spaces = spaces_before(passage)
        printed = offsets_of(np.array([len(token) for token in tokens])[passage.labels] + spaces)
        document = owners(passage.offsets)
        token_start = printed[:-1] + spaces - printed[passage.offsets[document]]
        filled = np.isin(passage.labels, list(self.slots))
        placed: list[list[SlotSpan]] = [[] for _ in range(len(self))]
        found = (values[filled].tolist() for values in (document, passage.labels, token_start))
        for index, label, offset in zip(*found, strict=True):
            for field, start, end in self.slots[label]:
                placed[index].append((field, offset + start, offset + end))
        return placed

    @property
    def _one_to_a_line(self) -> str:
        if any(mark in "".join(self.lines) for mark in "\n\u2028\u2029"):
            return "\n".join([_LINE_BREAK.sub(" ", line) for line in self.lines])
        return "\n".join(self.lines)

    @cached_property
    def prose(self) -> str:
        return "\n\n".join(self.lines) if self.multiline else self._one_to_a_line

    @property
    def gap(self) -> str:
        return "\n" * self.multiline

    @cached_property
    def _each_alone(self) -> list[str]:
        return self.lines if self.multiline else [_LINE_BREAK.sub(" ", x) for x in self.lines]

    def formatted(self, output_format: Format) -> str:
        """`lines` has no line break within a text, so that it can be matched to records by line."""
        if output_format == "lines":
            return self._one_to_a_line + "\n"
        return super().formatted(output_format)
