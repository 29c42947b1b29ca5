"""The paper's interpolation formula, applied to each transition in a forward walk."""

import numpy as np

from fst_gen.arrays import Floats, Ints
from fst_gen.decoding.composition import Composition
from fst_gen.decoding.sampling import Sampler
from fst_gen.machine.draw import Paths, paths_of, pick
from fst_gen.machine.lattice import FINAL
from fst_gen.machine.table import Table


class ArcBlendSampler(Sampler):
    """Heeds no plan. The reviewer's chance of "end here" is the norm's hazard Q(n)/Q(≥ n).

    "End" and "go on" are each shared among the arcs as the author shares them. Where the author
    has only one of the two, that one is taken.
    """

    def __init__(self, composition: Composition, probs: Floats, norm: Floats, lam: float) -> None:
        super().__init__(composition, probs)
        self.lattice, self._lam = composition.lattice, lam
        at_least = np.cumsum(norm[::-1])[::-1]
        hazard = np.divide(norm, at_least, out=np.ones(len(norm)), where=at_least > 0)
        self._hazard = np.append(hazard, 1)

    def draw(self, who: Ints, lengths: Ints, rng: np.random.Generator) -> Paths:
        lattice, table = self.lattice, Table(self.lattice)
        table.extend(0)
        probs, ending = np.exp(-lattice.cost), table.onward(slice(None), 0)
        going = np.where(ending > probs * (1 - 1e-6), 0, probs - ending)
        ends, goes = (np.bincount(lattice.source, part, lattice.states) for part in (ending, going))
        # Two rows for each state: its arcs given "go on", and then given "end".
        weights = np.concatenate([going, ending])
        weights /= np.maximum(np.concatenate([goes[lattice.source], ends[lattice.source]]), 1e-300)
        offsets = np.concatenate([lattice.first_arc[:-1], lattice.first_arc + lattice.arcs])

        walkers: Ints = np.arange(len(who))
        state, elapsed, moves = lattice.starts[who], np.zeros(len(who), np.int64), []
        while len(walkers):
            hazard = self._hazard.take(elapsed, mode="clip")
            blended = self._lam * ends[state] + (1 - self._lam) * hazard
            chance = np.where(goes[state] == 0, 1, np.where(ends[state] == 0, 0, blended))
            row = state + lattice.states * (rng.random(len(walkers)) < chance)
            arcs = pick(weights, offsets, row, rng) % lattice.arcs
            moves.append((walkers, arcs))
            alive = lattice.target[arcs] != FINAL
            walkers, state = walkers[alive], lattice.target[arcs][alive]
            elapsed = (elapsed + lattice.step[arcs])[alive]
        return paths_of(moves, len(who))
