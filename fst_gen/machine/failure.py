"""A back-off model as a plain lattice with the same sentences and probabilities, one path each.

Writing out every word at every state would take states × words arcs. Instead, the words of each
shorter history hang from a binary tree, and a failure arc becomes a few epsilons to the subtrees
that hold just the words which the longer history lacks. That takes n log n arcs for n n-grams.
Nothing is subtracted, so nothing cancels, and every other algorithm works on the result as it is.
"""

from collections.abc import Iterator

import numpy as np

from fst_gen.arrays import Floats, Ints, distinct, number_distinct, offsets_of
from fst_gen.labels import EPSILON
from fst_gen.machine.backoff import END, NEVER, BackoffModel
from fst_gen.machine.lattice import FINAL, Lattice

_DESCENT = 4  # levels of a tree that one move goes down: more arcs, but fewer moves in a draw

_Arcs = tuple[Ints, Ints, Ints, Floats]  # source, label, target, cost


def without_failure_arcs(model: BackoffModel, labels: Ints, label_steps: Ints) -> Lattice:
    """`labels` gives each word its label, or −1 if it is never to be said."""
    states, words = len(model.suffix), len(model.words)
    state, word = np.divmod(_closed_keys(model), words)
    arc, cost = model.match(state, word)
    cost[labels[word] < 0] = np.inf
    target = np.where(word == END, FINAL, FINAL + 1 + model.target[arc])
    # The likeliest words go first. They are those that longer histories have, so gaps are few.
    leaves = np.lexsort((cost, state))
    place, first = np.argsort(leaves), offsets_of(np.bincount(state, minlength=states))
    trees = _Trees(FINAL + 1 + 2 * states, labels[word[leaves]], target[leaves], cost[leaves])

    # What a state reaches by failing gets a state of its own, if other states fail to it in turn.
    own = FINAL + 1 + np.arange(states)
    is_shared = np.isin(np.arange(states), model.suffix[state])
    rest = np.where(is_shared, own + states, own)
    failing = np.flatnonzero(model.backoff < NEVER)[1:]
    suffix, shared = model.suffix[failing], failing[is_shared[failing]]
    arcs: list[_Arcs] = [
        (own[state], labels[word], target, cost),
        _epsilons(own[shared], rest[shared], np.zeros(len(shared))),
        _epsilons(rest[failing], rest[suffix], model.backoff[failing]),
    ]
    has = (model.backoff[state] < NEVER) & (state > 0)
    in_suffix = np.searchsorted(state * words + word, model.suffix[state[has]] * words + word[has])
    who, low, high = _gaps(failing, first[suffix], first[suffix + 1], state[has], place[in_suffix])
    origin = first[model.suffix[who]]
    arcs += trees.covering(rest[who], model.backoff[who], origin, low - origin, high - origin)
    source, label, target, cost = map(np.concatenate, zip(*arcs, strict=True))
    kept = (cost < NEVER) & (target != rest[0])
    # The start is entered by an epsilon, since it may have arcs that lead back to it.
    source, label = np.append(0, source[kept]), np.append(EPSILON, label[kept])
    target, cost = np.append(own[model.start], target[kept]), np.append(0, cost[kept])
    return Lattice.from_arcs(source, label, target, cost, label_steps).trimmed()


def _closed_keys(model: BackoffModel) -> Ints:
    """The model's arcs, and those that pruning left out of a history but not of a longer one."""
    found = [model.keys[1:]]
    while len(found[-1]):
        state, word = np.divmod(found[-1], len(model.words))
        found.append(distinct((model.suffix[state] * len(model.words) + word)[state > 0]))
    return distinct(np.concatenate(found))


def _gaps(states: Ints, low: Ints, high: Ints, owner: Ints, taken: Ints) -> tuple[Ints, Ints, Ints]:
    """The stretches of each state's range that lie between the places it has `taken`."""
    starts = np.sort(np.append(states, owner) << 32 | np.append(low, taken + 1))
    ends = np.sort(np.append(states, owner) << 32 | np.append(high, taken))
    return starts >> 32, starts & 0xFFFFFFFF, ends & 0xFFFFFFFF


def _epsilons(source: Ints, target: Ints, cost: Floats) -> _Arcs:
    return source, np.full_like(source, EPSILON), target, cost


class _Trees:
    """Subtrees over the leaves, each of 2**level of them. They get states as they are asked for."""

    def __init__(self, first_state: int, label: Ints, target: Ints, cost: Floats) -> None:
        self._next_state, self._label, self._target, self._cost = first_state, label, target, cost

    def covering(
        self, source: Ints, cost: Floats, origin: Ints, low: Ints, high: Ints
    ) -> Iterator[_Arcs]:
        """Arcs from each source to just the leaves from `low` to `high`, counted from `origin`."""
        asked: list[list[tuple[Ints, Floats, Ints]]] = []  # by level: source, cost, first leaf
        while len(going := np.flatnonzero(low < high)):
            source, origin, low, high = (x[going] for x in (source, origin, low, high))
            cost = cost[going]
            level, left, right = len(asked), low % 2 == 1, high % 2 == 1
            ends = ((left, low), (right, high - 1))
            asked.append([(source[i], cost[i], origin[i] + (at[i] << level)) for i, at in ends])
            low, high = (low + 1) // 2, high // 2

        for level in reversed(range(len(asked))):
            source, cost, leaf = map(np.concatenate, zip(*asked[level], strict=True))
            if level == 0:
                yield source, self._label[leaf], self._target[leaf], cost + self._cost[leaf]
                return
            leaves, which = number_distinct(leaf)
            nodes = self._next_state + np.arange(len(leaves))
            self._next_state += len(leaves)
            yield _epsilons(source, nodes[which], cost)
            below = (level - 1) // _DESCENT * _DESCENT
            children = np.arange(0, 2**level, 2**below)
            asked[below].append(
                (
                    nodes.repeat(len(children)),
                    np.zeros(len(nodes) * len(children)),
                    (leaves[:, None] + children).ravel(),
                )
            )
