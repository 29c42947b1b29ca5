"""Users' own reviewers: a Python function with targets, or any OpenFst acceptor."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from fst_gen.arrays import Floats, offsets_of
from fst_gen.errors import FstGenError, did_you_mean
from fst_gen.labels import BOUNDARY, EPSILON
from fst_gen.machine.fstfile import PlainFst
from fst_gen.machine.lattice import backward_layers
from fst_gen.machine.openfst import from_pynini, symbol_keys, to_pynini
from fst_gen.machine.product import Acceptor
from fst_gen.reviewers.base import Context, FeatureReviewer, FiniteStateReviewer, Repertoire
from fst_gen.text.output import Sentence
from fst_gen.text.passage import Passage
from fst_gen.text.prose import render
from fst_gen.text.vocabulary import Vocabulary


class FunctionReviewer(FeatureReviewer):
    """`features(sentence)` gives numbers by name; `averages` is the wanted mean of each.

    A name that the function leaves out counts as 0. The sentence's `cost` is not known here.
    """

    most_candidates = 32

    def __init__(
        self, features: Callable[[Sentence], Mapping[str, float]], averages: Mapping[str, float]
    ) -> None:
        if not averages or not all(map(math.isfinite, averages.values())):
            raise FstGenError("A FunctionReviewer needs a finite average for one or more features.")
        self.features = features
        self.averages = dict(averages)

    def targets(self) -> dict[str, float]:
        return self.averages

    def count(self, items: Passage, context: Context) -> tuple[Floats, Floats]:
        sentences = (Sentence(s, items.tokens(i), math.nan) for i, s in enumerate(render(items)))
        found = list(map(self.features, sentences))
        if not all(isinstance(row, Mapping) for row in found):
            raise FstGenError(f"{self} must return a dict of numbers, by the names of its targets.")
        given = {name for row in found for name in row}
        for name in self.averages.keys() - given:
            if hint := did_you_mean(name, given - self.averages.keys()):
                raise FstGenError(f"{self} never gives the feature {name!r}.{hint}")
        counts = np.array([[row.get(name, 0) for name in self.averages] for row in found], float)
        if not np.isfinite(counts).all():
            raise FstGenError(f"{self} gave a feature that is not a finite number.")
        return counts, np.ones(len(items))

    def __str__(self) -> str:
        return f"the reviewer of {', '.join(self.averages)}"


@dataclass(frozen=True, eq=False)
class FstReviewer(FiniteStateReviewer):
    """An acceptor whose symbols are tokens as written. With none, its labels are the author's.

    It reads the boundary `</s>` only if it has an arc for it.
    """

    fst: PlainFst

    def acceptor(self, author: Repertoire) -> "_Subsets":
        fst = self.fst
        silent = fst.label == EPSILON
        if silent.any():
            if backward_layers(fst.source[silent], fst.target[silent], len(fst.final_cost)) is None:
                raise FstGenError(f"{self} has a cycle of epsilons. Remove it, with rmepsilon().")
            fst = from_pynini(to_pynini(fst, "log64").rmepsilon())
        return _Subsets(fst, author.vocabulary)

    def __str__(self) -> str:
        unnamed = " (which has no symbol table, so its labels are those of author.to_fst())"
        return "the FST reviewer" + unnamed * (self.fst.symbols is None)


Subset = tuple[tuple[int, float], ...]  # states, each with the cost still owed for reaching it


class _Subsets(Acceptor[Subset]):
    """Weighted determinisation, carried only as far as composition asks."""

    def __init__(self, fst: PlainFst, vocabulary: Vocabulary) -> None:
        self.fst = fst
        self.start = ((fst.start, 0.0),) if fst.start >= 0 else ()
        self.first_arc = offsets_of(np.bincount(fst.source, minlength=len(fst.final_cost)))
        self.keys = symbol_keys(vocabulary.symbols).tolist()
        if fst.symbols is not None:
            key_of = {symbol: key for key, symbol in fst.symbols.items()}
            self.keys = [key_of.get(symbol, -1) for symbol in vocabulary.symbols]
        self.reads_boundary = self.keys[BOUNDARY] in fst.label
        self._arcs: dict[int, dict[int, list[tuple[int, float]]]] = {}

    def arcs(self, state: int) -> dict[int, list[tuple[int, float]]]:
        if state not in self._arcs:
            own, fst = slice(*self.first_arc[state : state + 2]), self.fst
            by_label = self._arcs[state] = {}
            columns = (fst.label[own].tolist(), fst.target[own].tolist(), fst.cost[own].tolist())
            for label, target, cost in zip(*columns, strict=True):
                by_label.setdefault(label, []).append((target, cost))
        return self._arcs[state]

    def step(self, memory: Subset, label: int) -> tuple[Subset, float] | None:
        if label == BOUNDARY and not self.reads_boundary:
            return memory, 0.0
        ways = defaultdict(list)
        for state, owed in memory:
            for target, cost in self.arcs(state).get(self.keys[label], ()):
                ways[target].append(owed + cost)
        reached = {target: _sum_of_costs(costs) for target, costs in sorted(ways.items())}
        if (least := min(reached.values(), default=math.inf)) == math.inf:
            return None
        return tuple((state, round(cost - least, 7)) for state, cost in reached.items()), least

    def final_cost(self, memory: Subset) -> float:
        return _sum_of_costs([owed + self.fst.final_cost[state] for state, owed in memory])


def _sum_of_costs(costs: list[float]) -> float:
    return costs[0] if len(costs) == 1 else float(-np.logaddexp.reduce(np.negative(costs)))
