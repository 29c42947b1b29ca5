"""What an author is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fst_gen import storage
from fst_gen.arrays import Ints
from fst_gen.errors import FstGenError
from fst_gen.machine.fstfile import PlainFst
from fst_gen.machine.lattice import Lattice, backward_layers
from fst_gen.machine.openfst import determinised, to_pynini, unfolded, with_symbols
from fst_gen.machine.semiring import COUNTING
from fst_gen.machine.sweep import pushed, totals
from fst_gen.text.files import PathLike
from fst_gen.text.tokens import Tokenizer
from fst_gen.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pynini


class Author(ABC):
    """Offers a weighted lattice of things that it could say."""

    name: str  # what messages call it

    @property
    @abstractmethod
    def tokenizer(self) -> Tokenizer: ...

    @abstractmethod
    def to_fst(self) -> "pynini.Fst":
        """The lattice as an acceptor in the log semiring, with total weight 1."""

    @abstractmethod
    def facts(self) -> dict[str, object]:
        """What `fst-gen info` shows."""

    def save(self, path: PathLike) -> None:
        """Write a model file or, if the name ends in .fst, the machine of `to_fst`."""
        storage.save(self, path)


@dataclass(frozen=True, eq=False, repr=False)
class SentenceAuthor(Author):
    """An author whose paths are single sentences, drawn again and again.

    Every path ends with BOUNDARY, each state's weights sum to 1, and no cycle has a step of 0.
    """

    name: str
    vocabulary: Vocabulary
    lattice: Lattice
    order: int | None = None  # of an n-gram model
    source: Ints | None = None  # the labels of the text that it learnt from, for --max-copy
    ambiguous: bool = False  # whether two paths may spell the same sentence

    @classmethod
    def of(cls, name: str, vocabulary: Vocabulary, lattice: Lattice) -> "SentenceAuthor":
        """An author from any lattice whose paths end with BOUNDARY. Weights need not sum to 1."""
        lattice = lattice.trimmed()
        if not lattice.arcs:
            raise FstGenError("The machine has no path from its start to a final state.")
        still = lattice.step == 0
        if backward_layers(lattice.source[still], lattice.target[still], lattice.states) is None:
            raise FstGenError(
                "The machine has a cycle of epsilons or punctuation alone, so it has endless "
                "sentences of one length. Remove that cycle, as with rmepsilon()."
            )
        ambiguous = not lattice.is_deterministic()
        if ambiguous and totals(lattice, COUNTING) is not None:
            lattice, ambiguous = determinised(lattice, vocabulary.steps), False
        lattice = pushed(lattice.folded())
        return cls(
            name, vocabulary, replace(lattice, author_cost=lattice.cost), ambiguous=ambiguous
        )

    @property
    def tokenizer(self) -> Tokenizer:
        return self.vocabulary.tokenizer

    def to_fst(self) -> "pynini.Fst":
        return to_pynini(self.plain_fst(self.lattice))

    def plain_fst(self, lattice: Lattice) -> PlainFst:
        """A lattice over this author's labels, ready for OpenFst."""
        vocabulary = self.vocabulary
        return with_symbols(unfolded(lattice), vocabulary.symbols, vocabulary.symbols_name)

    def facts(self) -> dict[str, object]:
        return {
            "author": self.name,
            "kind": "sentence author" if self.order is None else f"{self.order}-gram author",
            "tokenizer": self.tokenizer,
            "vocabulary": len(set(self.vocabulary.tokens)) - 1,
            "states": self.lattice.states,
            "arcs": self.lattice.arcs,
        }

    def __repr__(self) -> str:
        return f"<{self.facts()['kind']} {self.name}>"
