"""Telling early that a graph is far too large to build, by how seldom random walks in it meet.

Two draws from any distribution over N states are equal with a chance of at least 1/N. So few
meetings show that the states are many, while many meetings show nothing.
"""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

State = TypeVar("State", bound=Hashable)

_WALKERS, _MOST_STEPS, _MOST_BRANCHES = 200, 40, 150_000  # more see further, and take longer
_POOLED = 8  # rounds
_LUCK = 6  # meetings that chance may have withheld


def has_more_branches_than(
    most: int,
    starts: Sequence[State],
    step: Callable[[State, random.Random], State | None],
    breadth: Callable[[State], int],
) -> bool:
    """False if in doubt. `step` takes a random branch, and gives None at an end."""
    rng, states, rounds, work = random.Random(0), list(starts), [], 0
    for _ in range(_MOST_STEPS):
        parents = (states * _WALKERS)[:_WALKERS]
        if (work := work + sum(map(breadth, parents))) > _MOST_BRANCHES:
            break
        if not (states := [found for state in parents if (found := step(state, rng))]):
            break
        rounds.append(states)
        pool = Counter[State]()
        for earlier in rounds[: -_POOLED - 1 : -1]:  # the first are crowded, and weaken the bound
            pool.update(earlier)
            draws, meetings = pool.total(), sum(n * (n - 1) // 2 for n in pool.values())
            fewest_states = draws * (draws - 1) / 2 / (2 * meetings + _LUCK)
            if fewest_states * sum(map(breadth, pool)) / len(pool) > most:
                return True
    return False
