"""What an author offers, and each stage of the pipeline hands to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from fst_gen.arrays import Ints, Ragged
from fst_gen.machine.acceptor import AnyAcceptor
from fst_gen.machine.determinise import MAX_DETERMINISED_STATES, determinised
from fst_gen.machine.draw import Paths, spell
from fst_gen.machine.lattice import Lattice
from fst_gen.machine.openfst import to_pynini, unfolded, with_symbols
from fst_gen.machine.product import MAX_PRODUCT_ARCS, Product, composed
from fst_gen.machine.sweep import pushed
from fst_gen.text.output import Text
from fst_gen.text.passage import Passage, SlotSpan
from fst_gen.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pynini

    from fst_gen.text.records import Record

# Records share most states, so a block of them needs few more than one document does.
_STATES_FOR_EACH_MORE_START = 200
_MAX_BLOCK_STATES = 1_000_000


@dataclass(frozen=True, eq=False)
class Repertoire:
    """A trimmed lattice of texts, and what its labels mean. Here each path is one sentence.

    Where the lattice has several starts, `who` gives the number of each path's start.
    """

    name: str
    vocabulary: Vocabulary
    lattice: Lattice
    source: Ints | None = None  # the labels of the text that the author learnt from
    ambiguous: bool = False  # whether two paths may spell the same text
    spans: Mapping[int, Sequence[SlotSpan]] = field(default_factory=dict)  # of values, by label
    rows: Ints = field(default_factory=lambda: np.array([0]))  # the author's, for each start
    max_arcs: int = MAX_PRODUCT_ARCS  # that a reviewer may make of the lattice
    is_cut_short: bool = False  # whether the author has endless texts, and these are the likely

    holds_documents: ClassVar[bool] = False
    hides_words: ClassVar[bool] = False  # whether some are drawn only when a path is printed
    noun: ClassVar[str] = "sentence"
    widening: ClassVar[str] = "lower --order"  # how to give the author more to say

    def __len__(self) -> int:
        return len(self.lattice.starts)

    def part(self, who: Ints) -> Self:
        """Only some of the starts."""
        return self

    def records(self) -> "Sequence[Record] | None":
        """The record that each start describes."""
        return None

    def place(self, who: int) -> str:
        """What a message calls one start."""
        return self.name

    def nothing(self) -> str:
        """How a message begins that says what the first start cannot do."""
        return f"No sentence of {self.name}"

    @property
    def has_marks(self) -> bool:
        """Whether it has labels that only mark a span."""
        return False

    def printed(self) -> Lattice:
        """The lattice, without those."""
        return self.lattice

    def product(self, acceptor: AnyAcceptor) -> Product:
        return composed(self.lattice, acceptor, self.max_arcs, self.printed())

    def under(self, acceptor: AnyAcceptor) -> Self:
        """The texts that an acceptor allows, with its costs added."""
        return replace(self, lattice=self.product(acceptor).lattice)

    def unambiguous(self) -> Self:
        """With one path for each text, which has the weight of all that spelled it.

        A lattice with cycles may have no such twin, and stays as it is.
        """
        if not self.ambiguous or self.lattice.layers is None:
            return self
        most = MAX_DETERMINISED_STATES + _STATES_FOR_EACH_MORE_START * (len(self) - 1)
        lattice = determinised(
            self.lattice.trimmed(), self.vocabulary.steps, max_states=min(most, _MAX_BLOCK_STATES)
        )
        return replace(self, lattice=lattice.folded(), ambiguous=False)

    def reworded(
        self,
        vocabulary: Vocabulary,
        lattice: Lattice,
        spans: Mapping[int, Sequence[SlotSpan]] | None = None,
        *,
        ambiguous: bool = True,
    ) -> Self:
        """The same author with another trimmed lattice, whose weights become its own."""
        changed = replace(
            self, vocabulary=vocabulary, lattice=lattice.folded(), ambiguous=ambiguous
        )
        changed = changed.unambiguous()
        lattice = pushed(changed.lattice)
        return replace(changed, lattice=replace(lattice, author_cost=lattice.cost))

    def ready_to_draw(self) -> Self:
        """After all reviewers have read it: with whatever else a path needs, to be one text."""
        return self

    def comparable(self) -> "Repertoire":
        """With labels by which two texts are the same or not."""
        return self

    def export_spelling(self) -> tuple[Ragged, Vocabulary]:
        """Each label as labels of an exported machine, and the vocabulary of those."""
        labels = np.arange(len(self.vocabulary) + 1)
        return Ragged(labels[:-1], labels), self.vocabulary

    def to_fst(self, arc_type: str = "log") -> "pynini.Fst":
        """The lattice from its first start, as an acceptor with a symbol table."""
        spelling, vocabulary = self.export_spelling()
        plain = unfolded(self.lattice.respelled(spelling))
        return to_pynini(with_symbols(plain, vocabulary.symbols, vocabulary.symbols_name), arc_type)

    def passage(self, labels: Ragged, who: Ints) -> Passage:
        """The labels of some paths, or of stretches of them, as text."""
        return Passage(self.vocabulary, labels.values, labels.offsets)

    def text(self, lattice: Lattice, paths: Paths, who: Ints) -> Text:
        """Paths through this lattice, or through one made from it, as the user gets them."""
        labels, costs = spell(lattice, paths)
        return Text(self.passage(labels, who), costs)
