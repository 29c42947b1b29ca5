"""Sums over all the paths of a lattice: the backward sweep, and what follows from it."""

import numpy as np

from fst_gen.arrays import Array, Floats, Ints, number_distinct
from fst_gen.errors import FstGenError
from fst_gen.machine.lattice import FINAL, Lattice
from fst_gen.machine.semiring import COUNTING, LOG, PROBABILITY, TROPICAL, Semiring

_MAX_ROUNDS = 5_000
_SWEEPS_AT_ONCE = 10
_SAFE_RANGE = (1e-100, 1e100)  # of sums that owe nothing to the limits of floats


def relax(
    semiring: Semiring, sums: Array, states: Ints, weights: Array, neighbours_sums: Array
) -> None:
    """The step of every sweep: each arc adds its weight × the sum at one end to the other end."""
    semiring.plus.at(sums, states, semiring.times(neighbours_sums, weights, out=neighbours_sums))


def sweep(lattice: Lattice, semiring: Semiring, weights: Array) -> Array:
    """Each state's sum over its paths to FINAL, given each arc's weight. Needs no cycles."""
    assert lattice.layers is not None
    sums = _at_final(lattice, semiring, weights)
    for arcs in lattice.layers:
        relax(semiring, sums, lattice.source[arcs], weights[arcs], sums[lattice.target[arcs]])
    return sums


def totals(lattice: Lattice, semiring: Semiring) -> Array | None:
    """The same for any trimmed lattice, with its own weights. None if a sum is infinite."""
    weights = semiring.weight_of(lattice.cost)
    if lattice.layers is not None:
        return sweep(lattice, semiring, weights)
    if semiring == COUNTING:
        return None
    return (
        _cyclic_log_totals(lattice)
        if semiring == LOG
        else _cyclic_totals(lattice, semiring, weights)
    )


def least(lattice: Lattice, amounts: Array) -> Floats:
    """From each state, the least that a path's amounts add up to. No cycle may lower it."""
    found = totals(lattice.with_cost(amounts.astype(float)), TROPICAL)
    assert found is not None
    return found


def pushed(lattice: Lattice) -> Lattice:
    """The same distribution from each start of a trimmed lattice; each state's weights sum to 1."""
    log_total = totals(lattice, LOG)
    if log_total is None or not np.isfinite(log_total[lattice.source]).all():
        raise FstGenError(
            "The weights of the machine's paths do not have a finite, positive sum, so they give "
            "no probabilities. Put a cost (−ln p) on each loop, and keep all costs moderate."
        )
    return lattice.with_cost(lattice.cost - log_total[lattice.target] + log_total[lattice.source])


def arc_counts(lattice: Lattice) -> Floats:
    """How often each arc of a pushed, acyclic lattice is taken by one path from each start."""
    assert lattice.layers is not None
    probs = np.exp(-lattice.cost)
    visits = np.bincount(lattice.starts, minlength=lattice.states).astype(float)
    for arcs in reversed(lattice.layers):
        relax(PROBABILITY, visits, lattice.target[arcs], probs[arcs], visits[lattice.source[arcs]])
    return np.asarray(visits[lattice.source] * probs)


def _at_final(lattice: Lattice, semiring: Semiring, weights: Array) -> Array:
    sums = np.full(lattice.states, semiring.zero, weights.dtype)
    sums[FINAL] = semiring.one
    return sums


def _cyclic_log_totals(lattice: Lattice) -> Floats | None:
    """Sums plain weights, which is quick. If floats cannot hold them, it first scales them."""
    with np.errstate(all="ignore"):
        sums = _cyclic_totals(lattice, PROBABILITY, np.exp(-lattice.cost))
        if sums is not None and _SAFE_RANGE[0] < sums.min() <= sums.max() < _SAFE_RANGE[1]:
            return np.log(sums)
        # The cost of a short path from each state serves as the unit of that state's sum.
        unit = _at_final(lattice, TROPICAL, lattice.cost)
        while np.isinf(unit[lattice.source]).any():
            relax(TROPICAL, unit, lattice.source, lattice.cost, unit[lattice.target])
        scaled = lattice.cost + unit[lattice.target] - unit[lattice.source]
        sums = _cyclic_totals(lattice, PROBABILITY, np.exp(-scaled))
        return None if sums is None else np.log(sums) - unit


def _cyclic_totals(lattice: Lattice, semiring: Semiring, weights: Floats) -> Floats | None:
    own = _at_final(lattice, semiring, weights)
    return _settled(semiring, own, lattice.source, weights, lattice.target)


def relax_until_settled(
    semiring: Semiring, sums: Floats, source: Ints, weights: Floats, target: Ints
) -> None:
    """`relax`, for a few arcs that go round in cycles of finite weight."""
    states, ends = number_distinct(np.append(source, target))
    settled = _settled(semiring, sums[states], ends[: len(source)], weights, ends[len(source) :])
    assert settled is not None
    sums[states] = settled


def _settled(
    semiring: Semiring, own: Floats, source: Ints, weights: Floats, target: Ints
) -> Floats | None:
    """Sums over arcs that have cycles, given each state's `own`, by sweeping until none changes."""
    sweeps = [own]
    for _ in range(_MAX_ROUNDS + len(own)):
        before, sums = sweeps[-1], own.copy()
        relax(semiring, sums, source, weights, before.take(target))
        if semiring != PROBABILITY:
            if np.array_equal(sums, before):
                return sums
            sweeps = [sums]
        elif not np.isfinite(sums).all():
            return None
        elif (np.abs(sums - before) <= 1e-9 * sums).all():
            return sums
        else:
            sweeps.append(sums)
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
