"""Adding a ranker's leanings to a lattice that records share.

This is composition with an acceptor that remembers the kind of record behind the entrance. It is
done on arrays, since `product` would work out every move again for each of thousands of kinds.
"""

import numpy as np

from fst_gen.arrays import Floats, Ints, distinct, number_distinct
from fst_gen.authors.document import Drafts
from fst_gen.decoding.documents.table import Layered
from fst_gen.errors import TooLargeError
from fst_gen.machine.lattice import FINAL, START, Lattice
from fst_gen.reviewers.fluency.leanings import Leanings
from fst_gen.reviewers.fluency.ranker import Reading
from fst_gen.text.records import Records

_MAX_CELLS = 30_000_000
_TOO_MANY = "There are too many kinds of record for one lattice. Use fewer."


def with_leanings(
    lattice: Lattice,
    drafts: Drafts,
    records: Records,
    leanings: Leanings,
    reading: Reading,
    max_arcs: int,
) -> Lattice:
    """`lattice` must be a product with `reading`, so that each of its states has one history."""
    has, kind_of_record = leanings.kinds(records.rows[row] for row in drafts.rows.tolist())
    moves, move_of_arc = reading.moves(lattice)
    grams = [[gram for words in move for gram in leanings.ending(words)] for move in moves]
    costs = _costs(leanings, grams, has)

    kind_of_label = np.zeros(len(drafts.vocabulary), np.int64)
    kind_of_label[drafts.entrances] = kind_of_record
    entrances = lattice.arcs_from(np.array([START]))
    kinds = kind_of_label[lattice.labels[lattice.run_start[entrances]]]
    copied, arcs, kinds = _copies(lattice, entrances, kinds, max_arcs)
    return copied.with_cost(copied.cost + costs[move_of_arc[arcs], kinds])


def _costs(leanings: Leanings, grams_of_move: list[list[int]], has: Floats) -> Floats:
    """[moves, kinds]"""
    used = distinct(np.array([gram for grams in grams_of_move for gram in grams], np.int64))
    if len(has) > 1 and (len(used) + len(grams_of_move)) * len(has) > _MAX_CELLS:
        raise TooLargeError(_TOO_MANY)
    of_gram = leanings.costs(used, has)
    costs = np.empty((len(grams_of_move), len(has)))
    for move, grams in enumerate(grams_of_move):
        costs[move] = of_gram[used.searchsorted(grams)].sum(axis=0)
    return costs


def _copies(lattice: Lattice, arcs: Ints, kinds: Ints, max_arcs: int) -> tuple[Lattice, Ints, Ints]:
    """One copy, for each kind, of all that lies behind its entrances: the given arcs from START.

    Also gives the original of each arc, and the kind that it was copied for.
    """
    height = Layered(lattice, counting=False).height
    # Highest states first, so that all the ways into a state are known when its turn comes.
    span = int(kinds.max(initial=0)) + 1
    waiting = lattice.target[arcs] * span + kinds
    keys, rounds, total = [], [(arcs, kinds, np.full(len(arcs), START))], len(arcs)
    states = FINAL + 1
    for level in range(height[START] - 1, 0, -1):
        is_due = height[waiting // span] == level
        keys.append(distinct(waiting[is_due]))
        originals, kinds = np.divmod(keys[-1], span)
        degree = lattice.degree[originals]
        if (total := total + int(degree.sum())) > max_arcs:
            raise TooLargeError(_TOO_MANY)
        arcs, kinds = lattice.arcs_from(originals), kinds.repeat(degree)
        rounds.append((arcs, kinds, np.arange(states, states + len(degree)).repeat(degree)))
        states += len(degree)
        waiting = np.concatenate([waiting[~is_due], lattice.target[arcs] * span + kinds])

    arcs, kinds, source = map(np.concatenate, zip(*rounds, strict=True))
    going_on = lattice.target[arcs] != FINAL
    reached = (lattice.target[arcs] * span + kinds)[going_on]
    # States were numbered as their turn came, and `number_distinct` goes by their keys.
    number = FINAL + 1 + np.argsort(np.concatenate([reached[:0], *keys]))
    target = np.full(len(arcs), FINAL)
    target[going_on] = number[number_distinct(reached)[1]]
    return lattice.rewired(arcs, source, target, states), arcs, kinds
