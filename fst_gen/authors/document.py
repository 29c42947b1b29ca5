"""What decoding sees of a document author: one that says a fixed content in many ways."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.authors.base import Author
from fst_gen.errors import FstGenError, TooLargeError
from fst_gen.labels import BOUNDARY, RESERVED
from fst_gen.machine.fstfile import PlainFst
from fst_gen.machine.lattice import START, Lattice
from fst_gen.machine.openfst import to_pynini, unfolded, with_symbols
from fst_gen.machine.strings import respelled
from fst_gen.text.records import Records
from fst_gen.text.tokens import split_tokens
from fst_gen.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pynini

OPEN_PHRASE, CLOSE_PHRASE = 2, 3  # unprinted labels around a marked noun phrase

SlotSpan = tuple[str, int, int]
"""A field, and where its value starts and ends in a string."""


def check_block_size(size: int, limit: int, records: int) -> None:
    """Asks for fewer records at a time. What a single one needs has limits of its own."""
    if size > limit and records > 1:
        raise TooLargeError(f"These {records:,} records do not fit in one lattice. Use fewer.")


@dataclass(frozen=True, eq=False)
class Drafts:
    """All that an author can say about some records, in one acyclic lattice that they share.

    Each record has an arc from START with an unprinted label of its own, its entrance; the paths
    behind it are its texts, and their weights sum to 1.
    BOUNDARY is only ever the last label of a run.
    A slot's label may stand in for other records' values of the same length: see `filled`.
    """

    rows: Ints  # [records]: their numbers among the author's records
    lattice: Lattice
    vocabulary: Vocabulary
    entrances: Ints  # [records]: labels
    slot_of: Ints  # [labels]: a row of `values`, or -1 for a label that holds no value
    values: Ints  # [slots, records]: labels
    spans: Mapping[int, tuple[SlotSpan, ...]]  # by label, within its token

    def part(self, records: Ints) -> "Drafts":
        """The drafts of some of the records, in the same lattice."""
        rows, entrances = self.rows[records], self.entrances[records]
        return replace(self, rows=rows, entrances=entrances, values=self.values[:, records])

    def entering(self, lattice: Lattice) -> Ints:
        """Each record's arc from START in a lattice made from this one; -1 if it has no path."""
        arcs = lattice.arcs_from(np.array([START]))
        arc_of_label = np.full(len(self.vocabulary), -1)
        arc_of_label[lattice.labels[lattice.run_start[arcs]]] = arcs
        return arc_of_label[self.entrances]

    def starts(self, lattice: Lattice) -> Ints:
        """The state behind each of those arcs, or -1."""
        return np.append(lattice.target[: lattice.degree[START]], -1)[self.entering(lattice)]

    def filled(self, labels: Ints, record_of_label: Ints) -> Ints:
        """The labels with each stand-in replaced by its own record's value."""
        labels = labels.copy()
        slots = np.flatnonzero(self.slot_of[labels] >= 0)
        labels[slots] = self.values[self.slot_of[labels[slots]], record_of_label[slots]]
        return labels

    def unmarked(self, lattice: Lattice) -> Lattice:
        """A lattice made from this one, without the marks around phrases."""
        marks = (OPEN_PHRASE, CLOSE_PHRASE)
        if not np.isin(marks, lattice.labels).any():
            return lattice
        return respelled(lattice, [[n] * (n not in marks) for n in range(len(self.vocabulary))])

    def in_tokens(self, lattice: Lattice, *, to_compare: bool) -> tuple[Lattice, Vocabulary]:
        """A lattice made from this one, with one label for each token, however it is spaced.

        `to_compare` keeps the entrances, with their labels, and drops the unprinted boundaries.
        """
        vocabulary = self.vocabulary
        numbers: dict[str, int] = {}
        first = len(vocabulary) if to_compare else len(RESERVED)
        spellings = [
            [
                numbers.setdefault(t, first + len(numbers))
                for t in split_tokens(v, vocabulary.tokenizer)
            ]
            for v in vocabulary.tokens
        ]
        for label in self.entrances.tolist() if to_compare else [BOUNDARY]:
            spellings[label] = [label]
        tokens = [""] * (first - len(RESERVED)) + list(numbers)
        return respelled(lattice, spellings), Vocabulary.of(tokens, vocabulary.tokenizer)

    def plain_fst(self, lattice: Lattice) -> PlainFst:
        """One record's lattice, made from this one, ready for OpenFst."""
        lattice, vocabulary = self.in_tokens(lattice, to_compare=False)
        return with_symbols(unfolded(lattice), vocabulary.symbols, vocabulary.symbols_name)


class DocumentAuthor(Author):
    """Writes one document for each record, or a single document if it has no `records`."""

    records: Records | None

    @property
    def documents(self) -> int:
        return len(self.records) if self.records else 1

    def place(self, row: int) -> str:
        """What to call one document in a message."""
        return self.records.places[row] if self.records else self.name

    @property
    @abstractmethod
    def printed_fields(self) -> frozenset[str]:
        """The keys of the fields whose values may be printed."""

    @abstractmethod
    def drafts(self, rows: Ints, *, stand_ins: bool) -> Drafts:
        """The drafts of the given documents. TooLargeError asks for fewer rows at a time.

        Without `stand_ins`, every label is the record's own, and far less can be shared.
        """

    def only_row(self) -> Ints:
        """The rows of an author that is to become a single machine."""
        if self.documents > 1:
            raise FstGenError(
                f"{self.name} has {self.documents:,} records, and a machine holds the texts of "
                "one. Give --data a single record, or write a model file instead."
            )
        return np.array([0])

    def to_fst(self) -> "pynini.Fst":
        drafts = self.drafts(self.only_row(), stand_ins=False)
        return to_pynini(drafts.plain_fst(drafts.lattice))

    def __repr__(self) -> str:
        return f"<document author {self.name}>"
