"""The last resort for a length norm: an author so large that even its lengths are hidden."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from fst_gen.arrays import Floats, ln
from fst_gen.decoding.composition import Composition
from fst_gen.decoding.lengths import LengthControl, Weighed
from fst_gen.decoding.panel import Panel
from fst_gen.reviewers.kinds.features import FeatureReviewer
from fst_gen.text.passage import Passage


class ChosenLengths(LengthControl):
    """The norm's mean and spread are met as features are, by choosing among finished texts."""

    def __init__(self, panel: Panel, sample: Callable[[], Passage]) -> None:
        super().__init__(panel)
        self._sample = sample

    @cached_property
    def _own_and_wanted(self) -> tuple[Floats, Floats]:
        norm = self.panel.length_norm
        assert norm is not None
        own = np.bincount(self._sample().sentence_lengths, minlength=norm.longest + 2)
        own = np.append(own, 0) / own.sum()
        return own, norm.wanted(ln(own))

    def weigh(self, composition: Composition) -> Weighed:
        (own, wanted), lam = self._own_and_wanted, self.panel.lam
        return Weighed(composition, np.zeros(1), np.ones(1), lam * own + (1 - lam) * wanted)

    def keepers(self) -> list[FeatureReviewer]:
        return self._keepers_of(self._own_and_wanted[1])
