"""The backward sweep by length, which guides every walk through a lattice.

A table stands in for the composition of a lattice with a length counter, which has a state for
every pair of state and count, and so is never built.
"""

import numpy as np

from fst_gen.arrays import Array, Floats, Ints, grouped, ln, pieces
from fst_gen.errors import TooLargeError
from fst_gen.machine.lattice import FINAL, Lattice
from fst_gen.machine.semiring import LOG, PROBABILITY, Semiring
from fst_gen.machine.sweep import relax, relax_until_settled
from fst_gen.progress import progress

MAX_TABLE_CELLS = 1_500_000_000
_SCALED_BEYOND = 1e9  # a row's largest probability stays within this factor of 1
_FLOOR = np.float32(1e-37)  # stands for every smaller probability but 0
_TRUSTED = 1e-24  # a sum above this owes nothing to the floor


class Table:
    """B[r, s]: the total weight of going from state s to FINAL in exactly r more steps.

    Rows are computed when `extend` asks for them. To count, no cycle may have a step of 0.
    Probabilities are kept as float32, with a scale for each row. Where that cannot hold them,
    as when odd and even lengths differ a trillionfold, the table starts again in logarithms.
    """

    def __init__(self, lattice: Lattice, semiring: Semiring = PROBABILITY) -> None:
        self.lattice, self.step = lattice, lattice.step
        # Where each arc reads the table, counted from the row that the longest step reads.
        self._reach = int(self.step.max(initial=0))
        self._cell = lattice.target + (self._reach - self.step.astype(np.int64)) * lattice.states
        self._start_in(semiring)

    def _start_in(self, semiring: Semiring) -> None:
        self.semiring, self.weight = semiring, semiring.weight_of(self.lattice.cost)
        dtype = np.float32 if semiring == PROBABILITY else self.weight.dtype
        # B[r] is rows[r + 1] × exp(log_scale[r]). rows[0] stands for every r below 0.
        self.rows = np.full((1, self.lattice.states), semiring.zero, dtype)
        self.log_scale: Floats = np.zeros(0)
        self.longest, self._first_scaled_row = -1, np.inf

    @classmethod
    def of_totals(cls, lattice: Lattice, semiring: Semiring, totals: Array) -> "Table":
        """A table that ignores length: every step is 0, and row 0 holds the totals."""
        table = cls(lattice, semiring)
        table.step, table._reach, table._cell = np.zeros_like(lattice.step), 0, lattice.target
        table.rows = np.stack([table.rows[0], totals])
        table.log_scale, table.longest = np.zeros(1), 0
        return table

    def restore(self, rows: Array, log_scale: Floats) -> None:
        """Take over rows of probabilities that were computed earlier for the same lattice."""
        if rows.dtype != self.rows.dtype:
            self._start_in(LOG)
        self.rows, self.log_scale, self.longest = rows, log_scale, len(log_scale) - 1
        self._first_scaled_row = min(np.flatnonzero(log_scale).tolist(), default=np.inf)

    def by_length(self, longest: int) -> Array:
        """The total of the first start's paths of each length. Probabilities come as ln A(n)."""
        self.extend(longest)
        totals = self.rows[1 : longest + 2, self.lattice.starts[0]].copy()
        is_scaled = self.semiring == PROBABILITY
        return ln(totals) + self.log_scale[: longest + 1] if is_scaled else totals

    def onward(self, arcs: Ints | slice, remaining: int) -> Array:
        """The weight of finishing in exactly `remaining` steps by way of each arc, in row scale."""
        ahead = self._ahead(arcs, self._cell[arcs], remaining)
        self.semiring.times(ahead, self.weight[arcs], ahead)
        return ahead

    def odds(self, arcs: slice, remaining: int) -> Floats:
        """Weights in proportion to the chances of one state's arcs."""
        onward = self.onward(arcs, remaining)
        return np.exp(onward - onward.max()) if self.semiring == LOG else onward

    def shares(self, arcs: Ints | slice, remaining: int, totals: Array | float) -> Floats:
        """Each arc's chance of being taken, given the steps that remain and its source's entry."""
        shares = self.onward(arcs, remaining)
        if self.semiring == LOG:
            return np.exp(shares - totals)
        shares /= totals
        return shares

    def _ahead(self, arcs: Ints | slice, cells: Ints, remaining: int) -> Array:
        """The entry that each arc leads to, in the scale of the row `remaining`."""
        if (origin := (remaining + 1 - self._reach) * self.lattice.states) < 0:
            cells, origin = cells + origin, 0
        found = self.rows.ravel()[origin:].take(cells, mode="clip")
        ahead: Array = found.astype(self.weight.dtype, copy=False)
        if remaining >= self._first_scaled_row:
            scales = self.log_scale.take(remaining - self.step[arcs], mode="clip")
            ahead *= np.exp(scales - self.log_scale[remaining])
        return ahead

    def extend(self, longest: int) -> None:
        """Compute the rows up to `longest`."""
        if longest <= self.longest:
            return
        self._make_room(longest)
        lattice, semiring = self.lattice, self.semiring
        # Arcs go in order of their step, so that the row they read stays in the cache.
        first, by_step = grouped(self.step, self._reach + 1)
        moving = by_step[first[1] :]
        batches = [
            (arcs, lattice.source[arcs], self.weight[arcs], self._cell[arcs])
            for arcs in (moving[part] for part in pieces(len(moving)))
        ]
        # Those with a step of 0 read the row that is being made, so they go last, in layers.
        before, circling, after = lattice.still_arcs
        settling = [
            (lattice.source[arcs], self.weight[arcs], lattice.target[arcs], arcs is circling)
            for arcs in (*before, circling, *after)
            if len(arcs)
        ]
        for remaining in progress(range(self.longest + 1, longest + 1), "composing", "length"):
            self.log_scale[remaining] = self.log_scale[max(remaining - 1, 0)]
            row = np.full(lattice.states, semiring.zero, self.weight.dtype)
            row[FINAL] = semiring.zero if remaining else semiring.one
            for arcs, source, weight, cells in batches:
                relax(semiring, row, source, weight, self._ahead(arcs, cells, remaining))
            for source, weight, target, has_cycles in settling:
                if has_cycles:
                    relax_until_settled(semiring, row, source, weight, target)
                else:
                    relax(semiring, row, source, weight, row.take(target))
            if semiring != PROBABILITY:
                self.rows[remaining + 1] = row
            elif not self._keep_probabilities(row, remaining):
                self._start_in(LOG)
                self.extend(longest)
                return
            self.longest = remaining

    def _keep_probabilities(self, row: Floats, remaining: int) -> bool:
        """Store a row as float32. False if the weight of this length would be lost in that."""
        largest = row.max()
        if largest and not 1 / _SCALED_BEYOND < largest < _SCALED_BEYOND:
            row /= largest
            self.log_scale[remaining] += np.log(largest)
            self._first_scaled_row = min(self._first_scaled_row, remaining)
        try:
            with np.errstate(under="raise"):
                self.rows[remaining + 1] = row
        except FloatingPointError:
            np.maximum(self.rows[remaining + 1], (row > 0) * _FLOOR, out=self.rows[remaining + 1])
        return not (0 < row[self.lattice.starts[0]] < _TRUSTED or 0 < largest < _TRUSTED)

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
