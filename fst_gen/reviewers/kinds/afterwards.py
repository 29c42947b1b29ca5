"""A constraint on an author that hides some words, checked once they are drawn."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fst_gen.arrays import Bools, Ragged
from fst_gen.errors import TooLargeError
from fst_gen.labels import BOUNDARY
from fst_gen.machine.acceptor import Acceptor
from fst_gen.machine.lattice import FINAL, START, Lattice
from fst_gen.machine.product import read_rows
from fst_gen.repertoire import Repertoire
from fst_gen.reviewers.kinds.base import FiniteStateReviewer, LazyConstraint, Reviewer
from fst_gen.text.passage import Passage


@dataclass(frozen=True)
class Afterwards(LazyConstraint, Acceptor[int]):
    """Texts that fail are drawn again, so the others keep their proportions."""

    constraint: FiniteStateReviewer
    is_composed_too: bool  # then this only makes sure that the stand-ins have hidden nothing

    remembers_all = True
    start = 0

    def acceptor(self, author: Repertoire) -> "Afterwards":
        return self

    def step(self, memory: int, label: int) -> tuple[int, float]:
        return memory, 0.0

    def review(self, repertoire: Repertoire) -> Repertoire:
        raise TooLargeError(f"{self} must see the hidden words.")

    def reads_values(self, fields: frozenset[str]) -> bool:
        return False

    def passes(self, acceptor: Acceptor[Any], texts: Passage) -> Bools:
        source, label, target = np.array([[START], [BOUNDARY], [FINAL]])
        one_arc = Lattice.from_arcs(source, label, target, np.zeros(1), texts.vocabulary.steps)
        own = self.constraint.acceptor(Repertoire("the texts", texts.vocabulary, one_arc))
        if isinstance(self.constraint, LazyConstraint) and isinstance(own, Acceptor):
            return self.constraint.passes(own, texts)
        reader, rows = own.on_arrays(), Ragged(texts.labels, texts.offsets)
        rows = rows if reader.spelling is None else rows.respelled(reader.spelling)
        memory = np.full(len(rows), reader.start)
        memory, cost = read_rows(reader, memory, rows.values, rows.offsets[:-1], rows.sizes)
        return np.asarray(cost + reader.final_costs(memory) < np.inf)

    def reported_as(self) -> Reviewer:
        return self if self.is_composed_too else self.constraint.reported_as()

    def __str__(self) -> str:
        return str(self.constraint)
