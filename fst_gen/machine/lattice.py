"""The one machine type: a weighted acceptor held in arrays."""

import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fst_gen.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    Ragged,
    distinct,
    grouped,
    offsets_of,
    owners,
    ranges,
)
from fst_gen.labels import BOUNDARY, EPSILON
from fst_gen.storable import Storable

START, FINAL = 0, 1
MAX_RUN = 16  # arcs folded into one; keeps a chain with many entrances from being copied whole


@dataclass(frozen=True, eq=False)
class Lattice(Storable):
    """Paths run from a start to FINAL, which has no arcs. Arcs are sorted by their source state.

    An arc carries a run of labels, which may be empty and has BOUNDARY only as its last. A cost
    is always −ln of a weight. Records that share a lattice each have a start, and most lattices
    have only one. Once trimmed, a start with no path has no arcs.
    """

    first_arc: Ints  # [states + 1]
    target: Ints  # [arcs]
    cost: Floats  # [arcs]
    author_cost: Floats  # [arcs]: the cost before any reviewer had a say
    step: Ints  # [arcs]: how much the run adds to the length of the sentence
    run_start: Ints  # [arcs], into `labels`
    run_size: Ints  # [arcs]
    labels: Ints  # a pool of runs, which lattices derived from this one share
    starts: Ints = field(default_factory=lambda: np.array([START]))

    @classmethod
    def from_arcs(
        cls, source: Ints, label: Ints, target: Ints, cost: Floats, label_steps: Ints
    ) -> "Lattice":
        """A lattice with one label, or EPSILON, on each arc. Arcs may come in any order."""
        is_sorted = (source[1:] >= source[:-1]).all()
        order = slice(None) if is_sorted else np.argsort(source, kind="stable")
        states = max(int(source.max(initial=FINAL)), int(target.max(initial=FINAL))) + 1
        label, cost = label[order].astype(np.int32), cost[order].astype(np.float64)
        return cls(
            first_arc=offsets_of(np.bincount(source, minlength=states)),
            target=target[order].astype(np.int64),
            cost=cost,
            author_cost=cost,
            step=label_steps[label],
            run_start=np.arange(len(label)),
            run_size=(label != EPSILON).astype(np.int32),
            labels=label,
        )

    @property
    def states(self) -> int:
        return len(self.first_arc) - 1

    @property
    def arcs(self) -> int:
        return len(self.target)

    @cached_property
    def source(self) -> Ints:
        return owners(self.first_arc)

    @cached_property
    def degree(self) -> Ints:
        return np.diff(self.first_arc)

    @cached_property
    def layers(self) -> list[Ints] | None:
        """The arcs in the order of a backward sweep. None if the lattice has a cycle."""
        return backward_layers(self.source, self.target, self.states)

    @cached_property
    def still_arcs(self) -> tuple[list[Ints], Ints, list[Ints]]:
        """The arcs with a step of 0, in the order of a backward sweep.

        First come layers that lead to no cycle of such arcs, then the arcs among the cycles, and
        last the layers that lead to them.
        """
        arcs = np.flatnonzero(self.step == 0)
        parts = []
        for ends in ((self.source, self.target), (self.target, self.source)):
            layers = _peeled(ends[0][arcs], ends[1][arcs], self.states) if len(arcs) else []
            parts.append([np.sort(arcs[layer]) for layer in layers])
            arcs = np.delete(arcs, np.concatenate([arcs[:0], *layers]))
        return parts[0], arcs, parts[1][::-1]

    @cached_property
    def ends_sentence(self) -> Bools:
        """For each arc, whether its run closes with BOUNDARY."""
        last = np.pad(self.labels, (0, 1)).take(self.run_start + self.run_size - 1)
        return np.asarray((last == BOUNDARY) & (self.run_size > 0))

    @property
    def has_path(self) -> Bools:
        """For each start of a trimmed lattice, whether anything can be said from it."""
        return self.degree[self.starts] > 0

    def arcs_from(self, states: Ints) -> Ints:
        return ranges(self.first_arc[states], self.degree[states])

    def runs_of(self, arcs: Ints) -> Ragged:
        return Ragged.cut(self.labels, self.run_start.take(arcs), self.run_size.take(arcs))

    def labels_of(self, arcs: Ints) -> Ints:
        """The runs of the given arcs, end to end."""
        return self.runs_of(arcs).values

    def runs(self) -> Ragged:
        return Ragged.cut(self.labels, self.run_start, self.run_size)

    def with_runs(self, runs: Ragged) -> "Lattice":
        return replace(self, labels=runs.values, run_start=runs.offsets[:-1], run_size=runs.sizes)

    def with_cost(self, cost: Floats) -> "Lattice":
        """Unlike `replace`, this keeps what has been worked out about the lattice's shape."""
        twin = copy.copy(self)
        vars(twin)["cost"] = cost
        return twin

    def respelled(self, spelling: Ragged) -> "Lattice":
        """The same arcs, with each label replaced by its row of `spelling`, which may be empty."""
        pool = spelling.take(self.labels)
        start, end = pool.offsets[self.run_start], pool.offsets[self.run_start + self.run_size]
        return replace(self, labels=pool.values, run_start=start, run_size=end - start)

    def rewired(
        self, arcs: Ints, source: Ints, target: Ints, states: int, starts: Ints | None = None
    ) -> "Lattice":
        """A lattice of copies of the given arcs between new states. `source` must be sorted."""
        return Lattice(
            first_arc=offsets_of(np.bincount(source, minlength=states)),
            target=target,
            cost=self.cost[arcs],
            author_cost=self.author_cost[arcs],
            step=self.step[arcs],
            run_start=self.run_start[arcs],
            run_size=self.run_size[arcs],
            labels=self.labels,
            starts=self.starts if starts is None else starts,
        )

    def useful_arcs(self) -> Ints:
        """The arcs that lie on some path."""
        useful = _reachable(self.starts, self.first_arc, self.target)
        first_in, incoming = grouped(self.target, self.states)
        useful &= _reachable(np.array([FINAL]), first_in, self.source[incoming])
        return np.flatnonzero(useful[self.source] & useful[self.target])

    def trimmed(self, useful_arcs: Ints | None = None) -> "Lattice":
        """Only the states and arcs that lie on some path, and the starts."""
        arcs = self.useful_arcs() if useful_arcs is None else useful_arcs
        source, kept = self.source[arcs], np.zeros(self.states, bool)
        kept[source] = kept[self.starts] = kept[[START, FINAL]] = True
        number = np.cumsum(kept) - 1
        target, starts = number[self.target[arcs]], number[self.starts]
        return self.rewired(arcs, number[source], target, int(kept.sum()), starts)

    def folded(self) -> "Lattice":
        """The same paths, with chains of one-arc states folded into the arcs that enter them.

        Most trigram states have one arc, so this shrinks both the backward table and every
        walk. The lattice must be trimmed.
        """
        passing = self.degree == 1
        passing[START] = passing[self.starts] = passing[self.target[self.ends_sentence]] = False
        passing &= self._chain_depths(passing) % MAX_RUN != 0

        heads = np.flatnonzero(~passing[self.source])
        links = [(np.arange(len(heads)), heads)]  # for each place in a chain: (new arc, old arc)
        target = self.target[heads]
        going = np.flatnonzero(passing[target])
        while len(going):
            arcs = self.first_arc[target[going]]
            links.append((going, arcs))
            target[going] = self.target[arcs]
            going = going[passing[target[going]]]

        def summed(values: Array) -> Array:
            total = values.take(heads)
            for new, old in links[1:]:
                np.add.at(total, new, values.take(old))
            return total

        run_size = summed(self.run_size)
        offsets = offsets_of(run_size)
        labels, filled = np.empty(offsets[-1], np.int32), offsets[:-1].copy()
        for new, old in links:
            runs = self.runs_of(old)
            labels[ranges(filled.take(new), sizes := runs.sizes, runs.offsets)] = runs.values
            np.add.at(filled, new, sizes)
        cost, number = summed(self.cost), np.cumsum(~passing) - 1
        return Lattice(
            first_arc=offsets_of(self.degree[~passing]),
            target=number[target],
            cost=cost,
            author_cost=cost if self.author_cost is self.cost else summed(self.author_cost),
            step=summed(self.step),
            run_start=offsets[:-1],
            run_size=run_size,
            labels=labels,
            starts=number[self.starts],
        )

    def _chain_depths(self, passing: Bools) -> Ints:
        """How many passing states lie between each state and the next that is not, itself too."""
        depth = passing.astype(np.int64)
        ahead = np.arange(self.states)
        going = np.flatnonzero(passing)
        ahead[going] = self.target[self.first_arc[going]]
        while len(going := going[passing[ahead[going]]]):  # pointer doubling
            depth[going] += depth[ahead[going]]
            ahead[going] = ahead[ahead[going]]
        return depth

    def is_deterministic(self) -> bool:
        """True only if no two paths have the same labels; a sufficient test, not an exact one."""
        if not self.run_size.all():
            return False
        keys = self.source << 32 | self.labels[self.run_start]
        return len(distinct(keys)) == self.arcs


def _reachable(frontier: Ints, first_neighbour: Ints, neighbours: Ints) -> Bools:
    seen = np.zeros(len(first_neighbour) - 1, bool)
    while len(frontier):
        seen[frontier] = True
        first = first_neighbour[frontier]
        found = neighbours[ranges(first, first_neighbour[frontier + 1] - first)]
        frontier = distinct(found[~seen[found]])
    return seen


def backward_layers(source: Ints, target: Ints, states: int) -> list[Ints] | None:
    """The arcs in groups, each arc after all that leave its target. None if there is a cycle."""
    layers = _peeled(source, target, states)
    return layers if sum(map(len, layers)) == len(source) else None


def _peeled(source: Ints, target: Ints, states: int) -> list[Ints]:
    """The same for the arcs that lead to no cycle."""
    first_in, incoming = grouped(target, states)
    waiting = np.bincount(source, minlength=states)
    done = np.flatnonzero(waiting == 0)
    layers = []
    while len(arcs := incoming[ranges(first_in[done], first_in[done + 1] - first_in[done])]):
        layers.append(arcs)
        sources = source[arcs]
        np.subtract.at(waiting, sources, 1)
        done = distinct(sources[waiting[sources] == 0])
    return layers
