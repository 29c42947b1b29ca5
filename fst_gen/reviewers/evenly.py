"""Giving each distinct text the same chance."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fst_gen.errors import FstGenError
from fst_gen.machine.determinise import determinised
from fst_gen.options import Settings
from fst_gen.repertoire import Repertoire
from fst_gen.repertoire.sight import LETTERS
from fst_gen.reviewers.kinds.base import Reviewer, Rewriter


@dataclass(frozen=True)
class Evenly(Rewriter):
    """In place of the author's weights. A branch with few texts is then seldom taken."""

    sight = LETTERS

    @classmethod
    def from_option(cls, value: bool, settings: Settings) -> Iterable[Reviewer]:
        return [cls()]

    def rewrite(self, repertoire: Repertoire) -> Repertoire:
        lattice, vocabulary = repertoire.lattice, repertoire.vocabulary
        if lattice.layers is None or repertoire.is_cut_short:
            raise FstGenError(
                f"{self}: {repertoire.name} has endlessly many texts, so they cannot all have "
                "the same chance. Drop the option, or list those of a --length with --all."
            )
        lattice = determinised(lattice.trimmed(), vocabulary.steps, weighted=False)
        lattice = lattice.with_cost(np.zeros(lattice.arcs))
        return repertoire.reworded(vocabulary, lattice, repertoire.spans, ambiguous=False)

    def __str__(self) -> str:
        return "--even"
