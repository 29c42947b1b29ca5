"""The backward sweep: the total weight of finishing from each state, overall or by length.

A table by length stands in for the composition of a lattice with a length counter, which has a
state for every pair of state and count, and so is never built.
"""

import numpy as np

from fst_gen.arrays import Array, Floats, Ints, pieces
from fst_gen.errors import FstGenError, TooLargeError
from fst_gen.machine.lattice import FINAL, START, Lattice, arcs_by_state, backward_layers
from fst_gen.machine.semiring import PROBABILITY, Semiring
from fst_gen.progress import progress

MAX_TABLE_CELLS = 1_500_000_000
_MAX_ROUNDS = 5_000
_SWEEPS_AT_ONCE = 10
_SAFE_RANGE = (1e-9, 1e9)  # of a float32 row's largest entry, leaving room for the others below


def totals(lattice: Lattice, semiring: Semiring) -> Array | None:
    """Each state's sum over its paths to FINAL, or None if it is infinite. Needs no dead ends."""
    weight = semiring.weight_of(lattice.cost)
    finished = np.full(lattice.states, semiring.zero, weight.dtype)
    finished[FINAL] = semiring.one
    layers = backward_layers(lattice.source, lattice.target, lattice.states)
    if layers is None:
        return None if weight.dtype == object else _fixed_point(lattice, semiring, weight, finished)
    for arcs in layers:
        onward = semiring.times(weight[arcs], finished[lattice.target[arcs]])
        semiring.plus.at(finished, lattice.source[arcs], onward)
    return finished


def _fixed_point(
    lattice: Lattice, semiring: Semiring, weight: Floats, finished: Floats
) -> Floats | None:
    """Totals of a cyclic lattice, by sweeping until they stop changing."""
    sweeps = [finished]
    with np.errstate(all="ignore"):
        for _ in range(_MAX_ROUNDS + lattice.states):
            before, total = sweeps[-1], finished.copy()
            onward = before.take(lattice.target)
            semiring.plus.at(total, lattice.source, semiring.times(onward, weight, out=onward))
            if semiring is not PROBABILITY:
                if np.array_equal(total, before):
                    return total
                sweeps = [total]
            elif not np.isfinite(total).all():
                return None
            elif (np.abs(total - before) <= 1e-9 * total).all():
                return total
            else:
                sweeps.append(total)
                sweeps = [_extrapolated(sweeps)] if len(sweeps) > _SWEEPS_AT_ONCE else sweeps
    return None


def _extrapolated(sweeps: list[Floats]) -> Floats:
    """The mix of successive sweeps that changes least, relatively: reduced rank extrapolation.

    It saves most of the sweeps. An infinite sum shows as a mix that is negative, which is refused.
    """
    last = sweeps[-1]
    changes = np.diff(sweeps, axis=0) / (last + 1e-300)
    gram = changes @ changes.T
    mix = np.linalg.solve(gram + 1e-13 * np.trace(gram) * np.eye(len(gram)), np.ones(len(gram)))
    mixed: Floats = mix / mix.sum() @ np.array(sweeps[1:])
    return mixed if (mixed >= last / 2).all() else last


def pushed(lattice: Lattice) -> Lattice:
    """The same distribution with each state's weights summing to 1."""
    with np.errstate(over="ignore", invalid="ignore"):  # an overflow is refused just below
        total = totals(lattice, PROBABILITY)
    if total is None or not (np.isfinite(total).all() and total.all()):
        raise FstGenError(
            "The weights of the machine's paths do not have a finite, positive sum, so they give "
            "no probabilities. Put a cost (−ln p) on each loop, and keep all costs moderate."
        )
    to_go = -np.log(total)
    cost = lattice.cost + to_go[lattice.target] - to_go[lattice.source]
    return lattice.with_cost(cost)


class Table:
    """B[r, s]: the total weight of going from state s to FINAL in exactly r more steps.

    Rows are computed when `extend` asks for them. No cycle may have a step of 0.
    """

    def __init__(self, lattice: Lattice, semiring: Semiring = PROBABILITY) -> None:
        self.lattice = lattice
        self.semiring = semiring
        self.step = lattice.step
        self.weight = semiring.weight_of(lattice.cost)
        # B[r] is rows[r + 1] × exp(log_scale[r]). rows[0] stands for every r below 0.
        self.rows = np.full((1, lattice.states), semiring.zero, semiring.stored_as)
        self.log_scale: Floats = np.zeros(0)
        self.longest = -1
        # Where each arc reads the table, counted from the row that the longest step reads.
        self._reach = int(self.step.max(initial=0))
        self._cell = lattice.target + (self._reach - self.step.astype(np.int64)) * lattice.states
        self._first_scaled_row = np.inf

    @classmethod
    def of_totals(cls, lattice: Lattice, semiring: Semiring, total: Array) -> "Table":
        """A table that ignores length: every step is 0, and row 0 holds the totals."""
        table = cls(lattice, semiring)
        table.step = np.zeros_like(lattice.step)
        table._reach, table._cell = 0, lattice.target
        table.restore(np.stack([table.rows[0], total]), np.zeros(1))
        return table

    def restore(self, rows: Array, log_scale: Floats) -> None:
        """Take over rows that were computed earlier for the same lattice."""
        self.rows, self.log_scale, self.longest = rows, log_scale, len(log_scale) - 1
        self._first_scaled_row = min(np.flatnonzero(log_scale).tolist(), default=np.inf)

    def by_length(self, longest: int) -> Array:
        """The total weight of the paths of each length up to `longest`: A(n), for probabilities."""
        self.extend(longest)
        weights = self.rows[1 : longest + 2, START].copy()
        if self.semiring is PROBABILITY:
            return np.asarray(weights * np.exp(self.log_scale[: longest + 1]))
        return weights

    def onward(self, arcs: Ints | slice, remaining: int) -> Array:
        """The weight of finishing in exactly `remaining` steps by way of each arc, in row scale."""
        return self._weigh(arcs, self._cell[arcs], self.weight[arcs], remaining)

    def _weigh(self, arcs: Ints | slice, cells: Ints, weight: Array, remaining: int) -> Array:
        if (origin := (remaining + 1 - self._reach) * self.lattice.states) < 0:
            cells, origin = cells + origin, 0
        found = self.rows.ravel()[origin:].take(cells, mode="clip")
        weights: Array = found.astype(weight.dtype, copy=False)
        self.semiring.times(weights, weight, out=weights)
        if remaining >= self._first_scaled_row:
            scales = self.log_scale.take(remaining - self.step[arcs], mode="clip")
            weights *= np.exp(scales - self.log_scale[remaining])
        return weights

    def extend(self, longest: int) -> None:
        """Compute the rows up to `longest`."""
        if longest <= self.longest:
            return
        self._make_room(longest)
        lattice, semiring = self.lattice, self.semiring
        # Arcs go in order of their step, so that the row they read stays in the cache.
        first, by_step = arcs_by_state(self.step.astype(np.int64), self._reach + 1)
        still, moving = np.split(by_step, first[1:2])
        batches = [
            (arcs, lattice.source[arcs], self._cell[arcs], self.weight[arcs])
            for arcs in (moving[part] for part in pieces(len(moving)))
        ]
        # Those with a step of 0 read the row that is being made, so they go last, in layers.
        layers = backward_layers(lattice.source[still], lattice.target[still], lattice.states)
        assert layers is not None, "authors refuse cycles that have no length"
        settling = [
            (lattice.source[arcs], self.weight[arcs], lattice.target[arcs])
            for arcs in (np.sort(still[layer]) for layer in layers)
        ]
        for remaining in progress(range(self.longest + 1, longest + 1), "composing", "length"):
            self.log_scale[remaining] = self.log_scale[max(remaining - 1, 0)]
            row = np.full(lattice.states, semiring.zero, self.weight.dtype)
            row[FINAL] = semiring.zero if remaining else semiring.one
            for arcs, source, cells, weight in batches:
                semiring.plus.at(row, source, self._weigh(arcs, cells, weight, remaining))
            for source, weight, target in settling:
                semiring.plus.at(row, source, semiring.times(weight, row.take(target)))
            if semiring is PROBABILITY:
                self._rescale(row, remaining)
            self.rows[remaining + 1], self.longest = row, remaining

    def _make_room(self, longest: int) -> None:
        shape = (longest + 2, self.lattice.states)
        if (longest + 1) * self.lattice.states > MAX_TABLE_CELLS:
            raise TooLargeError(
                f"Lengths up to {longest} over {self.lattice.states:,} states pass the limit of "
                f"{MAX_TABLE_CELLS:,} table cells. Lower --length or --order, or use less text."
            )
        if self.longest >= 0 and self.rows.flags.owndata:
            self.rows.resize(shape, refcheck=False)  # grows in place, where a copy would double it
        else:
            self.rows, known = np.empty(shape, self.rows.dtype), self.rows[: self.longest + 2]
            self.rows[: len(known)] = known
        self.log_scale = np.pad(self.log_scale[: self.longest + 1], (0, longest - self.longest))

    def _rescale(self, row: Floats, remaining: int) -> None:
        largest = row.max()
        if largest and not _SAFE_RANGE[0] < largest < _SAFE_RANGE[1]:
            row /= largest
            self.log_scale[remaining] += np.log(largest)
            self._first_scaled_row = min(self._first_scaled_row, remaining)
