"""Determinisation in the log semiring, by Mohri's weighted subsets: whole, or only as far as asked.

OpenFst's own cannot stop at a size when weights are summed, and running out of memory there aborts
the process. Nor has pynini a lazy form of it.
"""

from dataclasses import replace
from itertools import islice, pairwise

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints, grouped, number_distinct, ranges, run_starts
from fst_gen.errors import FstGenError, TooLargeError
from fst_gen.labels import EPSILON
from fst_gen.machine.acceptor import ArrayAcceptor
from fst_gen.machine.fstfile import PlainFst
from fst_gen.machine.lattice import Lattice, backward_layers
from fst_gen.machine.openfst import MAX_EAGER_ARCS, from_pynini, to_lattice, to_pynini, unfolded

MAX_DETERMINISED_STATES = 200_000
_ARCS_READ_FOR_A_STATE = 100  # on average: large subsets take time, however few there are
_DELTA = 1e-10  # residual costs that round alike are the same


class Subsets(ArrayAcceptor):
    """The deterministic twin of an acceptor.

    A state is a subset of the acceptor's states, each with a residual: the cost still owed for
    reaching it. Unless `weighted`, there are no residuals, and costs mean only yes or no.
    """

    def __init__(
        self, fst: PlainFst, weighted: bool = True, max_states: int = MAX_DETERMINISED_STATES
    ) -> None:
        self._max_states, fst = max_states, _without_epsilons(fst, weighted)
        keys = np.where(fst.cost < np.inf, fst.source << 32 | fst.label, -1)
        order = np.argsort(keys, kind="stable")
        self._keys = keys[order]
        self._target, self._cost = fst.target[order], fst.cost[order]
        self._final_cost, self._weighted = np.append(fst.final_cost, np.inf), weighted
        self._numbers: dict[bytes, int] = {}
        self._members: list[bytes] = []  # of each subset: pairs of state and rounded residual
        self._arcs_read = 0
        self.singletons(np.array([fst.start]))

    def __len__(self) -> int:
        return len(self._members)

    def singletons(self, states: Ints) -> Ints:
        return self._numbered(states, np.zeros(len(states)), np.ones(len(states), bool))

    def advance(self, memory: Ints, symbols: Ints) -> tuple[Ints, Floats]:
        asked, which = number_distinct(memory << 31 | symbols)
        of_asked, _, reached, cost = self.moves(asked >> 31, asked & (2**31 - 1))
        after, costs = np.zeros(len(asked), np.int64), np.full(len(asked), np.inf)
        after[of_asked], costs[of_asked] = reached, cost
        return after[which], costs[which]

    def final_costs(self, memory: Ints) -> Floats:
        subsets, which = number_distinct(memory)
        owner, state, residual = self._members_of(subsets)
        return self._charged(_summed(residual + self._final_cost[state], run_starts(owner)))[which]

    def _charged(self, cost: Floats) -> Floats:
        return cost if self._weighted else np.where(cost < np.inf, 0, np.inf)

    def moves(self, subsets: Ints, labels: Ints | None = None) -> tuple[Ints, Ints, Ints, Floats]:
        """The arcs that leave each subset, by its own label or by any.

        Gives each arc's place in `subsets`, its label, its target and its cost.
        """
        owner, state, residual = self._members_of(subsets)
        lowest = state << 32 | (0 if labels is None else labels[owner])
        first, last = self._keys.searchsorted([lowest, lowest + (2**32 if labels is None else 1)])
        arcs = ranges(first, last - first)
        self._arcs_read += len(arcs) * (labels is None)
        if max(len(self), self._arcs_read / _ARCS_READ_FOR_A_STATE) > self._max_states:
            raise TooLargeError(
                f"Telling this machine's texts apart takes over {self._max_states:,} states. "
                "Make it less ambiguous, or smaller."
            )
        move = owner.repeat(last - first) << 32 | self._keys[arcs] & 0xFFFFFFFF
        order = np.lexsort((self._target[arcs], move))
        move, state = move[order], self._target[arcs[order]]
        is_member = run_starts(move) | run_starts(state)
        owed = _summed((residual.repeat(last - first) + self._cost[arcs])[order], is_member)
        move, state = move[is_member], state[is_member]
        is_first = run_starts(move)
        cost = _summed(owed, is_first)
        residual = (owed - cost[np.cumsum(is_first) - 1]) * self._weighted
        reached = self._numbered(state, residual, is_first)
        return move[is_first] >> 32, move[is_first] & 0xFFFFFFFF, reached, self._charged(cost)

    def _members_of(self, subsets: Ints) -> tuple[Ints, Ints, Floats]:
        packed = [self._members[subset] for subset in subsets.tolist()]
        state, residual = np.frombuffer(b"".join(packed), float).reshape(-1, 2).T
        owner = np.arange(len(packed)).repeat([len(members) // 16 for members in packed])
        return owner, state.astype(np.int64), residual * _DELTA

    def _numbered(self, state: Ints, residual: Floats, is_first: Bools) -> Ints:
        packed = np.stack([state, np.rint(residual / _DELTA) + 0.0], axis=1).tobytes()
        edges = np.append(np.flatnonzero(is_first), len(state)) * 16
        known, keys = self._numbers, (packed[start:end] for start, end in pairwise(edges.tolist()))
        numbers = np.array([known.setdefault(key, len(known)) for key in keys], np.int64)
        self._members += [*islice(reversed(known), len(known) - len(self._members))][::-1]
        return numbers


def _summed(costs: Floats, is_first: Bools) -> Floats:
    return np.asarray(-np.logaddexp.reduceat(-costs, np.flatnonzero(is_first)))


def determinised(
    lattice: Lattice,
    label_steps: Ints,
    *,
    weighted: bool = True,
    max_states: int = MAX_DETERMINISED_STATES,
) -> Lattice:
    """One path for each string, with the sum of its weights. If `weighted`, must be acyclic."""
    subsets = Subsets(unfolded(lattice), weighted, max_states)
    starts, rounds, done = subsets.singletons(lattice.starts), [], 0
    while len(new := np.arange(done, len(subsets))):
        owner, *arcs = subsets.moves(new)
        rounds.append((new[owner], *arcs))
        done += len(new)
    source, label, target, cost = map(np.concatenate, zip(*rounds, strict=True))
    final_cost = subsets.final_costs(np.arange(done))
    whole = PlainFst(0, final_cost, source, label, target, cost)
    return to_lattice(whole, label_steps, starts=starts)


def _without_epsilons(fst: PlainFst, weighted: bool) -> PlainFst:
    """Each state gains the arcs and the final cost of those that its epsilons lead to.

    OpenFst's `rmepsilon` takes ten times as long, as it must copy the states that have none too.
    """
    empty, states = np.flatnonzero(fst.label == EPSILON), len(fst.final_cost)
    if backward_layers(fst.source[empty], fst.target[empty], states) is None:
        if weighted:
            raise FstGenError("The machine has a cycle of epsilons. Remove it, with rmepsilon().")
        bare = to_pynini(replace(fst, cost=np.zeros_like(fst.cost)), "standard")
        return from_pynini(bare.rmepsilon(connect=False))
    first_arc, by_source = grouped(fst.source, states)
    degree, log_final = np.diff(first_arc), -fst.final_cost
    arcs: Ints = np.arange(len(fst.label))
    source, cost, parts, size = fst.source, fst.cost, [], 0
    while len(arcs):
        is_empty = fst.label[arcs] == EPSILON
        parts.append((source[~is_empty], arcs[~is_empty], cost[~is_empty]))
        pairs, which = number_distinct(source[is_empty] * states + fst.target[arcs[is_empty]])
        log_weight = np.full(len(pairs), -np.inf)
        np.logaddexp.at(log_weight, which, -cost[is_empty])
        source, reached = np.divmod(pairs, states)
        np.logaddexp.at(log_final, source, log_weight - fst.final_cost[reached])
        if (size := size + degree[reached].sum()) > MAX_EAGER_ARCS:
            raise TooLargeError(
                f"Without its epsilons, the machine passes the limit of {MAX_EAGER_ARCS:,} arcs. "
                "Give it fewer optional parts in a row."
            )
        arcs = by_source[ranges(first_arc[reached], degree[reached])]
        source, cost = (
            source.repeat(degree[reached]),
            fst.cost[arcs] - log_weight.repeat(degree[reached]),
        )
    source, arcs, cost = map(np.concatenate, zip(*parts, (arcs, arcs, cost[:0]), strict=True))
    return PlainFst(fst.start, -log_final, source, fst.label[arcs], fst.target[arcs], cost)
