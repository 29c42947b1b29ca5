"""The reviewers' opinion of unfinished sentences, which guides an author's search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fst_gen.arrays import Floats, Ragged
from fst_gen.decoding.choose import LearningChooser
from fst_gen.machine.product import read_rows
from fst_gen.repertoire.listed import of_sentences
from fst_gen.reviewers.kinds.base import FiniteStateReviewer
from fst_gen.text.story import passage_of
from fst_gen.text.tokens import LAST_WORD

_DOUBT = 3.0  # the cost of a last word that is refused as it stands, but may yet grow into another


@dataclass(frozen=True)
class PrefixJudge:
    name: str
    reviewers: Sequence[FiniteStateReviewer]
    chooser: LearningChooser | None
    required: Sequence[str]  # an acceptor may drop a phrase whose words it is not shown

    def __call__(self, texts: Sequence[str]) -> Floats:
        lines, costs = [text.strip() for text in texts], np.zeros(len(texts))
        if self.reviewers:
            settled = [LAST_WORD.sub("", text).strip() for text in texts]
            as_they_stand, without_last = self._read([*lines, *settled]).reshape(2, -1)
            costs += np.where(as_they_stand < np.inf, as_they_stand, without_last + _DOUBT)
        if self.chooser:
            costs -= self.chooser.scores(passage_of(lines))
        return costs

    def _read(self, lines: Sequence[str]) -> Floats:
        """What the acceptors charge for each line, with no end put to it."""
        number = {line: place for place, line in enumerate(dict.fromkeys([*lines, *self.required]))}
        offer = of_sentences(self.name, list(number), total := np.zeros(len(number)))
        runs = offer.lattice.runs()
        open_runs = Ragged(
            np.delete(runs.values, runs.offsets[1:] - 1), runs.offsets - np.arange(len(number) + 1)
        )
        for reviewer in self.reviewers:
            acceptor = reviewer.acceptor(offer).on_arrays()
            rows = open_runs.respelled(acceptor.spelling) if acceptor.spelling else open_runs
            start = np.full(len(rows), acceptor.start)
            total = (
                total + read_rows(acceptor, start, rows.values, rows.offsets[:-1], rows.sizes)[1]
            )
        return np.asarray(total[[number[line] for line in lines]])
