"""A text as an array of labels: what is read, what is generated and what is measured."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fst_gen.arrays import Bools, Ints, offsets_of, ranges, row_sums
from fst_gen.labels import BOUNDARY
from fst_gen.text.vocabulary import Vocabulary

SlotSpan = tuple[str, int, int]
"""A field, and where its value starts and ends in a string."""


@dataclass(frozen=True, eq=False)
class Passage:
    """A sequence of items, each a sentence or a document. Every sentence ends in BOUNDARY."""

    vocabulary: Vocabulary
    labels: Ints
    offsets: Ints  # [items + 1], into `labels`
    spans: Ints | None = None  # [spans, 2]: start and end in `labels` of each marked noun phrase

    @classmethod
    def of_sentences(cls, vocabulary: Vocabulary, labels: Ints) -> "Passage":
        return cls(vocabulary, labels, _sentence_offsets(labels))

    @classmethod
    def join(cls, parts: Sequence["Passage"]) -> "Passage":
        """Passages with one vocabulary, end to end."""
        starts = offsets_of(np.array([len(part.labels) for part in parts]))
        spans = [
            part.spans + start
            for part, start in zip(parts, starts, strict=False)
            if part.spans is not None
        ]
        return cls(
            parts[0].vocabulary,
            np.concatenate([part.labels for part in parts]),
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            np.concatenate(spans) if spans else None,
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def item(self, index: int) -> Ints:
        return self.labels[self.offsets[index] : self.offsets[index + 1]]

    def tokens(self, index: int) -> list[str]:
        """One item's tokens, as written."""
        tokens = self.vocabulary.tokens
        return [tokens[label] for label in self.item(index).tolist() if label != BOUNDARY]

    def take(self, items: Ints) -> "Passage":
        """The given items, in the given order."""
        starts = self.offsets[items]
        sizes = self.offsets[items + 1] - starts
        offsets = offsets_of(sizes)
        spans = None
        if self.spans is not None:
            first = np.searchsorted(self.spans[:, 0], starts)
            counts = np.searchsorted(self.spans[:, 0], starts + sizes) - first
            shift = np.repeat(offsets[:-1] - starts, counts)
            spans = self.spans[ranges(first, counts)] + shift[:, None]
        return Passage(self.vocabulary, self.labels[ranges(starts, sizes)], offsets, spans)

    def without(self, is_dropped: Bools) -> "Passage":
        """Without the labels at some places."""
        moved_to = offsets_of(~is_dropped)
        spans = None if self.spans is None else moved_to[self.spans]
        return Passage(self.vocabulary, self.labels[~is_dropped], moved_to[self.offsets], spans)

    def batches(self, size: int) -> Iterator["Passage"]:
        """The items, so many at a time, without their spans and without a copy."""
        for first in range(0, len(self), size):
            offsets = self.offsets[first : first + size + 1]
            yield Passage(
                self.vocabulary, self.labels[offsets[0] : offsets[-1]], offsets - offsets[0]
            )

    @cached_property
    def sentence_lengths(self) -> Ints:
        return row_sums(self.vocabulary.steps.take(self.labels), _sentence_offsets(self.labels))

    @cached_property
    def word_counts(self) -> Ints:
        """The number of words in each item, whatever the tokenizer counts as length."""
        plain = self.spelled_out()
        return row_sums(plain.vocabulary.is_word.take(plain.labels), plain.offsets)

    def bin_tokens(self) -> Ints:
        """The folded ids of the tokens that diversity counts, in order."""
        plain = self.spelled_out()
        return plain.vocabulary.fold_ids[plain.labels[plain.vocabulary.in_bins[plain.labels]]]

    def bin_sizes(self) -> Ints:
        """How many of those tokens each item has."""
        plain = self.spelled_out()
        return row_sums(plain.vocabulary.in_bins.take(plain.labels), plain.offsets)

    def spelled_out(self) -> "Passage":
        """The same text with one token to a label, for measures that look inside slot values."""
        return self if self.vocabulary.atomic else self._spelled_out

    @cached_property
    def _spelled_out(self) -> "Passage":
        spelling, vocabulary = self.vocabulary.in_tokens
        spelled = spelling.take(self.labels)
        spans = None if self.spans is None else spelled.offsets[self.spans]
        return Passage(vocabulary, spelled.values, spelled.offsets[self.offsets], spans)


def _sentence_offsets(labels: Ints) -> Ints:
    return np.concatenate([[0], np.flatnonzero(labels == BOUNDARY) + 1])
