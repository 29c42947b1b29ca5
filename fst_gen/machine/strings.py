"""A lattice's strings, as against its paths: rewriting labels, and the weight of a given string."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fst_gen.arrays import Floats, Ints, number_distinct, offsets_of, ranges, row_sums
from fst_gen.machine.lattice import FINAL, Lattice


def respelled(lattice: Lattice, spellings: Sequence[Sequence[int]]) -> Lattice:
    """The lattice with each label replaced by its run in `spellings`, which may be empty."""
    sizes = np.array([len(spelling) for spelling in spellings])
    pool = np.array([label for spelling in spellings for label in spelling], np.int32)
    old = lattice.labels_of(np.arange(lattice.arcs))
    run_size = row_sums(sizes[old], offsets_of(lattice.run_size))
    labels = pool[ranges(offsets_of(sizes)[old], sizes[old])]
    return replace(lattice, labels=labels, run_start=offsets_of(run_size)[:-1], run_size=run_size)


def string_costs(lattice: Lattice, starts: Ints, labels: Ints, offsets: Ints) -> Floats:
    """For each string, the cost of all the paths that spell it from its start to FINAL, together.

    The lattice must be acyclic. All strings are read at once, each by several readings.
    """
    totals = np.full(len(starts), -np.inf)
    string: Ints = np.arange(len(starts))
    state, place, log_weight = starts, offsets[:-1], np.zeros(len(starts))
    while len(string):
        arcs = lattice.arcs_from(state)
        reading = np.repeat(np.arange(len(string)), lattice.degree[state])
        fits = lattice.run_size[arcs] <= (offsets[string + 1] - place)[reading]
        going, read = np.flatnonzero(fits & (lattice.run_size[arcs] > 0)), 0
        while len(going):
            on_arc = lattice.labels[lattice.run_start[arcs[going]] + read]
            fits[going] = matches = on_arc == labels[place[reading[going]] + read]
            read += 1
            going = going[matches & (lattice.run_size[arcs[going]] > read)]
        arcs, reading = arcs[fits], reading[fits]
        string, state = string[reading], lattice.target[arcs]
        place = place[reading] + lattice.run_size[arcs]
        log_weight = log_weight[reading] - lattice.cost[arcs]
        whole = (state == FINAL) & (place == offsets[string + 1])
        np.logaddexp.at(totals, string[whole], log_weight[whole])

        # Readings of a string that meet at one place and state go on as one.
        keys, which = number_distinct((place + string) * lattice.states + state)
        merged, kept = np.full(len(keys), -np.inf), np.empty(len(keys), np.int64)
        np.logaddexp.at(merged, which, log_weight)
        kept[which] = np.arange(len(which))
        string, state, place, log_weight = string[kept], state[kept], place[kept], merged
    return -totals
