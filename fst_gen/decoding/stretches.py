"""Cutting a document's candidates into stretches, so that one long text offers many choices."""

from dataclasses import dataclass

import numpy as np

from fst_gen.arrays import Ints, number_distinct, offsets_of, owners
from fst_gen.machine.draw import Paths
from fst_gen.machine.lattice import Lattice


@dataclass(frozen=True)
class Stretches:
    """k candidates in a row for each choice. A choice is a whole text, or a stretch of one."""

    candidates: Paths
    text: Ints  # [candidates]: which text each is a part of

    @classmethod
    def of(cls, lattice: Lattice, paths: Paths, k: int, *, cut: bool) -> "Stretches":
        """Cuts each text's k paths wherever all of them end a sentence in one state, and go on."""
        if not cut:
            return cls(paths, np.arange(len(paths)) // k)
        path, stops = owners(paths.offsets), np.flatnonzero(lattice.ends_sentence[paths.values])
        stops = stops[:-1][path[stops[:-1]] == path[stops[1:]]]
        meeting = path[stops] // k * lattice.states + lattice.target[paths.values[stops]]
        which = number_distinct(meeting)[1]
        offsets = np.sort(np.append(paths.offsets, stops[np.bincount(which)[which] == k] + 1))

        of_path = path[offsets[:-1]]
        rank = np.arange(len(of_path)) - offsets_of(np.bincount(of_path))[of_path]
        order = np.lexsort((of_path, rank, of_path // k))
        return cls(Paths(paths.values, offsets).take(order), of_path[order] // k)

    def joined(self, chosen: Ints) -> Paths:
        """The texts that one candidate from each choice makes."""
        pieces = self.candidates.take(chosen)
        return Paths(pieces.values, pieces.offsets[offsets_of(np.bincount(self.text[chosen]))])
