"""The repertoire of a document author: one that says a fixed content in many ways."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from fst_gen.arrays import Floats, Ints, Ragged, offsets_of, owners
from fst_gen.labels import BOUNDARY, CLOSE_PHRASE, OPEN_PHRASE
from fst_gen.machine.draw import Paths, spell
from fst_gen.machine.lattice import Lattice
from fst_gen.machine.product import string_costs
from fst_gen.machine.sweep import pushed
from fst_gen.repertoire import Repertoire
from fst_gen.text.documents import Documents
from fst_gen.text.passage import Passage, SlotSpan
from fst_gen.text.records import Record, Records
from fst_gen.text.vocabulary import Vocabulary

MAX_BLOCK_ARCS = 4_000_000
_MARKS = (OPEN_PHRASE, CLOSE_PHRASE)


class Printable(NamedTuple):
    passage: Passage
    spans: Mapping[int, Sequence[SlotSpan]]
    costs: Floats  # of the choices that were left until now


@dataclass(frozen=True, eq=False, kw_only=True)
class Drafts(Repertoire):
    """All that can be said about some records, in one acyclic lattice with a start for each.

    A label with a value in it may stand in for other records' values of the same length.
    """

    ambiguous: bool = True
    max_arcs: int = MAX_BLOCK_ARCS
    own: Lattice  # as the author offered it
    data: Records | None
    slot_of: Ints  # [labels]: a row of `values`, or -1 for a label that holds no value
    values: Ints  # [slots, starts]: labels
    multiline: bool = False  # whether the author writes line breaks of its own

    holds_documents = True
    noun = "text"
    widening = "allow more wordings"

    def part(self, who: Ints) -> Self:
        if len(who) == len(self):
            return self
        lattice, own = (replace(of, starts=of.starts[who]) for of in (self.lattice, self.own))
        rows, values = self.rows[who], self.values[:, who]
        return replace(self, lattice=lattice, own=own, rows=rows, values=values)

    def records(self) -> Sequence[Record] | None:
        return [self.data.rows[row] for row in self.rows.tolist()] if self.data else None

    def place(self, who: int) -> str:
        return self.data.places[self.rows[who]] if self.data else self.name

    def nothing(self) -> str:
        return f"{self.place(0)}: no text"

    @property
    def has_marks(self) -> bool:
        return OPEN_PHRASE in self.own.labels

    def printed(self) -> Lattice:
        return self.without(_MARKS, self.lattice)

    def reworded(
        self,
        vocabulary: Vocabulary,
        lattice: Lattice,
        spans: Mapping[int, Sequence[SlotSpan]] | None = None,
        *,
        ambiguous: bool = True,
    ) -> Self:
        """The values must have been each record's own, so nothing stands in for another now."""
        lattice, no_slots = pushed(lattice.folded()), np.full(len(vocabulary), -1)
        changed = replace(self, vocabulary=vocabulary, spans=spans or {}, slot_of=no_slots)
        return replace(changed, lattice=lattice, own=lattice)

    def comparable(self) -> Repertoire:
        """Texts are the same if their tokens are, wherever a value or a sentence may end."""
        spelling, tokens = self.vocabulary.in_tokens
        lattice = self.without([BOUNDARY], self.lattice).respelled(spelling)
        return Repertoire(self.name, tokens, lattice, ambiguous=True)

    def export_spelling(self) -> tuple[Ragged, Vocabulary]:
        return self.vocabulary.in_tokens

    def passage(self, labels: Ragged, who: Ints) -> Passage:
        return self.printable(labels, who).passage

    def plain(self, labels: Ragged) -> Ragged:
        """The labels of paths, without any that `ready_to_draw` has added."""
        return labels

    def printable(self, labels: Ragged, who: Ints) -> Printable:
        """With each record's own values for the stand-ins, and with spans for the marks."""
        filled, offsets = labels.values.copy(), labels.offsets
        slots = np.flatnonzero(self.slot_of[filled] >= 0)
        filled[slots] = self.values[self.slot_of[filled[slots]], who[owners(offsets)[slots]]]
        passage = Passage(self.vocabulary, filled, offsets)
        if (is_mark := (filled == OPEN_PHRASE) | (filled == CLOSE_PHRASE)).any():
            depth = np.cumsum((filled == OPEN_PHRASE).astype(int) - (filled == CLOSE_PHRASE))
            edges = np.flatnonzero(np.diff(depth > 0, prepend=False))  # of the outermost phrases
            spans = offsets_of(~is_mark)[edges].reshape(-1, 2)
            passage = replace(passage.without(is_mark), spans=spans[spans[:, 0] < spans[:, 1]])
        return Printable(passage, self.spans, np.zeros(len(who)))

    def text(self, lattice: Lattice, paths: Paths, who: Ints) -> Documents:
        labels, _ = spell(lattice, paths)
        passage, spans, more = self.printable(labels, who)
        costs = partial(self._costs, labels, who, more)
        return self.documents(who, costs, passage=passage, slots=spans)

    def documents(self, who: Ints, last: Callable[[], object], **fields: object) -> Documents:
        """`last` gives the one field that is left out, if it is ever needed."""
        fields |= {"records": self.data, "rows": self.rows[who], "multiline": self.multiline}
        return Documents.lazily(lambda name: last(), **fields)

    def _costs(self, labels: Ragged, who: Ints, more: Floats) -> Floats:
        """A grammar may reach one wording in several ways, and it has the weight of them all."""
        plain = self.plain(labels)
        is_printed = ~np.isin(plain.values, _MARKS)
        printed = Ragged(plain.values[is_printed], offsets_of(is_printed)[plain.offsets])
        return more + string_costs(self.without(_MARKS, self.own), self.own.starts[who], printed)

    def without(self, labels: Sequence[int], lattice: Lattice) -> Lattice:
        if not np.isin(lattice.labels, labels).any():
            return lattice
        is_kept = np.isin(np.arange(len(self.vocabulary)), labels, invert=True)
        return lattice.respelled(Ragged(np.flatnonzero(is_kept), offsets_of(is_kept)))
