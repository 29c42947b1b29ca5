"""The inside algorithm: each part of a grammar with the weight of each sketch that it may have.

A part is worked out once, however many places call it. That is what keeps shared rules, long
lists and choices within a word from multiplying.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from fst_gen.arrays import Floats
from fst_gen.authors.grammar.modifiers import modified
from fst_gen.authors.grammar.packing.drawing import BEGIN, Change, Fork, Steps
from fst_gen.authors.grammar.packing.sketches import Sketch, joined, sketch
from fst_gen.authors.grammar.syntax import Modifier

MOST_WORDS = 200  # within one sentence; a sketch with so many stands for all that are longer

Ways = list[tuple[float, Sequence["tuple[Part, Sketch] | Steps"]]]


class Part(ABC):
    weights: dict[str, Floats]  # by the ends of a sketch, and then by its further words

    def __init__(self) -> None:
        self.weights, self._forks = {}, dict[Sketch, Fork]()

    def sketches(self) -> Iterator[tuple[Sketch, float]]:
        for ends, weights in self.weights.items():
            for more in np.flatnonzero(weights).tolist():
                yield Sketch(ends, more), float(weights[more])

    def weight(self, wanted: Sketch) -> float:
        weights = self.weights.get(wanted.ends, ())
        return float(weights[wanted.more]) if wanted.more < len(weights) else 0.0

    def given(self, wanted: Sketch) -> Fork:
        """Draws its wordings that have one sketch, each with its right share."""
        if wanted not in self._forks:
            weights, ways = zip(*((w, way) for w, way in self._ways(wanted) if w), strict=True)
            self._forks[wanted] = Fork(weights, partial(_steps_of, ways))
        return self._forks[wanted]

    @abstractmethod
    def _ways(self, wanted: Sketch) -> Ways:
        """Each with its weight: a series of parts with their own sketches, and of plain steps."""

    def _add(self, first: Sketch, weights: Floats) -> None:
        """Weights for a sketch, and for those with one more word, two more and so on."""
        more = np.minimum(first.more + np.arange(len(weights)), MOST_WORDS)
        known = self.weights.get(first.ends, np.zeros(0))
        self.weights[first.ends] = np.bincount(more, weights, len(known)).astype(float)
        self.weights[first.ends][: len(known)] += known


def _steps_of(ways: Sequence[Sequence["tuple[Part, Sketch] | Steps"]], index: int) -> Steps:
    steps = ([each[0].given(each[1])] if type(each) is tuple else each for each in ways[index])
    return [step for some in steps for step in some]


def _capped(found: Sketch) -> Sketch:
    return Sketch(found.ends, min(found.more, MOST_WORDS))


class Listed(Part):
    """Texts that are known in full."""

    def __init__(self, texts: Sequence[tuple[float, str, Steps]]) -> None:
        """Each has a weight, its text as `sketch` reads it, and the steps that say it."""
        super().__init__()
        self._texts: dict[Sketch, Ways] = defaultdict(list)
        for weight, text, steps in texts:
            self._texts[_capped(sketch(text))].append((weight, [steps]))
        for found, ways in self._texts.items():
            self._add(found, np.array([sum(weight for weight, _ in ways)]))

    def _ways(self, wanted: Sketch) -> Ways:
        return self._texts[wanted]


class OneOf(Part):
    def __init__(self, options: Sequence[tuple[float, Part]]) -> None:
        super().__init__()
        self._options = options
        for share, part in options:
            for ends, weights in part.weights.items():
                self._add(Sketch(ends), share * weights)

    def _ways(self, wanted: Sketch) -> Ways:
        return [(share * part.weight(wanted), [(part, wanted)]) for share, part in self._options]


class Both(Part):
    def __init__(self, left: Part, right: Part) -> None:
        super().__init__()
        self._left, self._right = left, right
        for _, _, both, before, after in self._pairs():
            self._add(both, np.convolve(before, after))

    def _pairs(self) -> Iterator[tuple[str, str, Sketch, Floats, Floats]]:
        for left, before in self._left.weights.items():
            for right, after in self._right.weights.items():
                yield left, right, joined(left, right), before, after

    def _ways(self, wanted: Sketch) -> Ways:
        ways: Ways = []
        for left, right, both, before, after in self._pairs():
            if both.ends == wanted.ends:
                more = np.add.outer(np.arange(len(before)), np.arange(len(after))) + both.more
                for i, j in np.argwhere(np.minimum(more, MOST_WORDS) == wanted.more).tolist():
                    halves = (self._left, Sketch(left, i)), (self._right, Sketch(right, j))
                    ways.append((float(before[i] * after[j]), halves))
        return ways


class Changed(Part):
    def __init__(self, inner: Part, modifiers: tuple[Modifier, ...]) -> None:
        super().__init__()
        self._origins: dict[Sketch, Ways] = defaultdict(list)
        for before, weight in inner.sketches():
            after = _capped(sketch(modified(before.stand_in, modifiers)))
            self._origins[after].append((weight, [[BEGIN], (inner, before), [Change(modifiers)]]))
            self._add(after, np.array([weight]))

    def _ways(self, wanted: Sketch) -> Ways:
        return self._origins[wanted]
