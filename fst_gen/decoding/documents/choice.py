"""Choosing among drawn documents, for what weights on a lattice cannot bring about."""

from dataclasses import dataclass

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints, number_distinct, offsets_of, owners, ranges
from fst_gen.authors.document import OPEN_PHRASE
from fst_gen.decoding.documents.blocks import Block
from fst_gen.decoding.documents.fit import LengthFit
from fst_gen.decoding.documents.table import DocumentTable
from fst_gen.decoding.documents.text import passage_of
from fst_gen.decoding.draw import Paths
from fst_gen.labels import BOUNDARY
from fst_gen.reviewers.base import Context, FeatureReviewer, Finding
from fst_gen.text.passage import Passage

_FEW = 4  # sentences
_SENTENCES_TRIED = 20_000
_MOST_TRIES = 32


@dataclass(frozen=True)
class LengthKeeper(FeatureReviewer):
    """Keeps the choices made for other reviewers from undoing the length norm."""

    mean: float
    variance: float

    def targets(self) -> dict[str, float]:
        return {"mean length": self.mean, "length variance": self.variance}

    def count(self, items: Passage, context: Context) -> tuple[Floats, Floats]:
        item, lengths = owners(items.offsets)[items.labels == BOUNDARY], items.sentence_lengths
        sums = [np.bincount(item, x, len(items)) for x in (lengths, (lengths - self.mean) ** 2)]
        return np.stack(sums, axis=1), np.bincount(item, minlength=len(items)).astype(float)

    def findings(self, targets: Floats, achieved: Floats) -> list[Finding]:
        return []  # the length norm reports its own

    def __str__(self) -> str:
        return "the length norm"


@dataclass(frozen=True)
class Candidates:
    """k candidates in a row for each slot. A slot is a document, or a stretch of one."""

    pieces: Paths
    document: Ints  # [slots]
    k: int

    @classmethod
    def whole(cls, paths: Paths, k: int) -> "Candidates":
        return cls(paths, np.arange(len(paths) // k), k)

    @classmethod
    def in_stretches(cls, block: Block, ends: Bools, paths: Paths, k: int) -> "Candidates":
        """Cuts a document's k paths wherever all end a sentence in one state, and all go on.

        Their pieces can then be mixed freely, so one long document offers many choices.
        `ends` tells which of the lattice's arcs end a sentence.
        """
        lattice = block.lattice
        if OPEN_PHRASE in lattice.labels:  # a cut could fall inside a marked phrase
            return cls.whole(paths, k)
        path = owners(paths.offsets)
        stops = np.flatnonzero(ends[paths.arcs])
        stops = stops[:-1][path[stops[:-1]] == path[stops[1:]]]
        meeting = path[stops] // k * lattice.states + lattice.target[paths.arcs[stops]]
        which = number_distinct(meeting)[1]
        offsets = np.sort(np.append(paths.offsets, stops[np.bincount(which)[which] == k] + 1))

        of_path = path[offsets[:-1]]
        rank = np.arange(len(of_path)) - offsets_of(np.bincount(of_path))[of_path]
        order = np.lexsort((of_path, rank, of_path // k))
        return cls(_take(Paths(paths.arcs, offsets), order), of_path[order[::k]] // k, k)

    def passage(self, block: Block, who: Ints) -> Passage:
        """As text, where document i describes the block's record `who[i]`."""
        labels, offsets, _ = self.pieces.spell(block.lattice)
        return passage_of(block.drafts, who[self.document].repeat(self.k), labels, offsets)

    def joined(self, chosen: Ints) -> Paths:
        """The documents that one candidate from each slot makes."""
        pieces = _take(self.pieces, chosen)
        return Paths(pieces.arcs, pieces.offsets[offsets_of(np.bincount(self.document))])


def nearest_draw(
    block: Block, table: DocumentTable, who: Ints, fit: LengthFit, rng: np.random.Generator
) -> Paths:
    """Of several draws of a whole output, the one whose lengths fit best.

    The weights meet the norm on average, which a short output would miss by chance. One of very
    few sentences is left to chance, since it has no spread of lengths to speak of.
    """
    sentences = fit.expected.sum() * len(who)
    tries = min(int(_SENTENCES_TRIED / sentences), _MOST_TRIES) if sentences >= _FEW else 0
    if tries < 2:
        return table.draw(block.starts[who], rng)
    paths = table.draw(np.tile(block.starts[who], tries), rng)
    labels, offsets, _ = paths.spell(block.lattice)
    outputs = Passage(block.drafts.vocabulary, labels, offsets[:: len(who)])
    counts = np.zeros((tries, table.width))
    np.add.at(counts, (owners(outputs.offsets)[labels == BOUNDARY], outputs.sentence_lengths), 1)
    best = int(np.argmin([fit.misfit(histogram) for histogram in counts]))
    return _take(paths, np.arange(len(who)) + best * len(who))


def _take(paths: Paths, which: Ints) -> Paths:
    sizes = np.diff(paths.offsets)[which]
    return Paths(paths.arcs[ranges(paths.offsets[which], sizes)], offsets_of(sizes))
