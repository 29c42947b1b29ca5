"""The paper's interpolation formula, applied to each transition in a forward walk."""

import numpy as np

from fst_gen.arrays import Floats, Ints
from fst_gen.authors.base import SentenceAuthor
from fst_gen.decoding.draw import Paths, pick
from fst_gen.machine.lattice import FINAL, START
from fst_gen.machine.sweep import Table
from fst_gen.text.output import Text


def walk_arc_blend(
    author: SentenceAuthor, norm: Floats, lam: float, n: int, rng: np.random.Generator
) -> Text:
    """n sentences. The reviewer's chance of "end here" is the norm's hazard Q(n)/Q(≥ n).

    "End" and "go on" are each shared among the arcs as the author shares them. Where the author
    has only one of the two, that one is taken.
    """
    lattice, table = author.lattice, Table(author.lattice)
    table.extend(0)
    at_least = np.cumsum(norm[::-1])[::-1]
    hazard = np.append(np.divide(norm, at_least, out=np.ones(len(norm)), where=at_least > 0), 1)
    ending = table.onward(slice(None), 0)
    going = np.where(ending > table.weight * (1 - 1e-6), 0, table.weight - ending)
    ends, goes = (np.bincount(lattice.source, part, lattice.states) for part in (ending, going))
    # Two rows for each state: its arcs given "go on", and then given "end".
    weights = np.concatenate([going, ending])
    weights /= np.maximum(np.concatenate([goes[lattice.source], ends[lattice.source]]), 1e-300)
    offsets = np.concatenate([lattice.first_arc[:-1], lattice.first_arc + lattice.arcs])

    who: Ints = np.arange(n)
    state, elapsed, moves = np.full(n, START), np.zeros(n, np.int64), []
    while len(who):
        blended = lam * ends[state] + (1 - lam) * hazard.take(elapsed, mode="clip")
        chance = np.where(goes[state] == 0, 1, np.where(ends[state] == 0, 0, blended))
        row = state + lattice.states * (rng.random(len(who)) < chance)
        arcs = pick(weights, offsets, row, rng) % lattice.arcs
        moves.append((who, arcs))
        alive = lattice.target[arcs] != FINAL
        who, state = who[alive], lattice.target[arcs][alive]
        elapsed = (elapsed + lattice.step[arcs])[alive]
    return Paths.of_moves(moves, n).text(lattice, author.vocabulary)
