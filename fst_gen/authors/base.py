"""What an author is."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from fst_gen import storage
from fst_gen.arrays import Ints
from fst_gen.calls import called_like
from fst_gen.errors import FstGenError
from fst_gen.machine.lattice import Lattice
from fst_gen.machine.openfst import from_pynini
from fst_gen.repertoire import Repertoire
from fst_gen.repertoire.sight import Sight
from fst_gen.storable import Storable
from fst_gen.text.files import PathLike
from fst_gen.text.tokens import Tokenizer
from fst_gen.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pynini

    from fst_gen.text.records import Records

log = logging.getLogger("fst_gen")


class Author(Storable, ABC):
    """Offers a weighted lattice of things that it could say."""

    name: str  # what messages call it
    ambiguous: bool  # whether two paths may spell the same text
    writes_documents: ClassVar[bool] = False  # whether a path may hold several sentences
    names_of_files = ("name",)

    @property
    @abstractmethod
    def tokenizer(self) -> Tokenizer: ...

    @property
    def rows(self) -> int:
        """How many things it has to write about. Each has a start of its own in the lattice."""
        return 1

    @property
    def printed_fields(self) -> frozenset[str]:
        """The keys of the fields whose values may be printed."""
        return frozenset()

    @property
    def fields_read(self) -> Collection[str]:
        """The keys of the fields that it reads in a record."""
        return ()

    @property
    def lacks_records(self) -> bool:
        """Whether it reads fields, and has been given no record yet."""
        return False

    @property
    def rewrites(self) -> Mapping[str, str]:
        """The rewrite rules that always go with it: the text of each file, by its name."""
        return {}

    @property
    def is_endless(self) -> bool:
        """Whether it has endless texts, though it offers only the likely ones."""
        return False

    def describing(self, records: "Records") -> Self:
        """The same author with other records."""
        raise FstGenError(f"data= needs a grammar, and {self.name} is not one.")

    def kind_of_record(self) -> tuple[Hashable, Callable[[Repertoire], Repertoire]]:
        """For an author with one record: a key that is equal where the lattice would be, and what
        puts this record's values into the repertoire of another with that key."""
        return object(), lambda repertoire: repertoire

    def is_small(self) -> bool:
        """Whether there is nothing to gain from another form."""
        return True

    def form_for(self, sight: Sight) -> Self:
        """The same texts in a lattice that may show no more than `sight`; or TooLargeError."""
        return self

    @property
    def hides_words(self) -> bool:
        """Whether this form draws some only when a path is printed."""
        return False

    @property
    def hides_lengths(self) -> bool:
        return False

    @abstractmethod
    def offer(self, rows: Ints, *, stand_ins: bool = False) -> Repertoire:
        """All that it can say about some rows. Each state's weights sum to 1.

        With `stand_ins`, records whose values have equally many words may share a path.
        TooLargeError asks for fewer rows at a time.
        """

    def whole(self) -> Repertoire:
        """The repertoire of an author that is to become a single machine."""
        if self.rows > 1:
            raise FstGenError(
                f"{self.name} has {self.rows:,} records, and a machine holds the texts of one. "
                "Give --data a single record, or write a model file instead."
            )
        return self.offer(np.array([0]))

    def to_fst(self, *, arc_type: str = "log") -> "pynini.Fst":
        """The lattice as an acceptor, in which each state's weights sum to 1."""
        return self.whole().to_fst(arc_type)

    def _repr_svg_(self) -> str | None:
        return self.drawing(self.to_fst)

    def drawing(self, machine: "Callable[[], pynini.Fst]") -> str | None:
        """What a notebook shows of a machine made from this author; None unless that is small."""
        from fst_gen.machine.drawing import MAX_SHOWN_ARCS, to_svg

        with suppress(FstGenError):  # it may be no single machine
            if self.is_small() and self.whole().lattice.arcs <= MAX_SHOWN_ARCS:
                return to_svg(from_pynini(machine()))
        return None

    @abstractmethod
    def facts(self) -> dict[str, object]:
        """What `fst-gen info` shows."""

    def with_only(self, fields: Collection[str], *, source: bool) -> Self:
        """Without what its job does not need, which may be private; but with these fields."""
        return self

    @called_like('author.save("book.author")')
    def save(
        self, path: PathLike, *, keep_source: bool = False, arc_type: str | None = None
    ) -> None:
        """Write a model file or, if the name ends in .fst, the machine of `to_fst`.

        The source's words, in order, go in only with `keep_source`. `MaxCopy` needs them.
        """
        storage.save(self.with_only((), source=keep_source), path, self.to_fst, arc_type)


@dataclass(frozen=True, eq=False, repr=False)
class SentenceAuthor(Author):
    """An author whose paths are single sentences, drawn again and again.

    Every path ends with BOUNDARY, and each state's weights sum to 1.
    """

    name: str
    vocabulary: Vocabulary
    lattice: Lattice
    order: int | None = None  # of an n-gram model
    source: Ints | None = None  # the labels of the text that it learnt from, for --max-copy
    ambiguous: bool = False

    @classmethod
    def of(cls, name: str, vocabulary: Vocabulary, lattice: Lattice) -> "SentenceAuthor":
        """An author from any lattice whose paths end with BOUNDARY. Weights need not sum to 1."""
        lattice = lattice.trimmed()
        if not lattice.arcs:
            raise FstGenError("The machine has no path from its start to a final state.")
        if lattice.layers is None and not lattice.cost.any():
            log.warning(
                "%s has loops and no weights, so each state's arcs are equally likely.", name
            )
            lattice = lattice.with_cost(np.log(lattice.degree[lattice.source]))
        given = Repertoire(name, vocabulary, lattice)
        offer = given.reworded(vocabulary, lattice, ambiguous=not lattice.is_deterministic())
        return cls(name, vocabulary, offer.lattice, ambiguous=offer.ambiguous)

    @property
    def tokenizer(self) -> Tokenizer:
        return self.vocabulary.tokenizer

    def offer(self, rows: Ints, *, stand_ins: bool = False) -> Repertoire:
        return Repertoire(self.name, self.vocabulary, self.lattice, self.source, self.ambiguous)

    def with_only(self, fields: Collection[str], *, source: bool) -> Self:
        return self if source else replace(self, source=None)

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
