"""Keeping a transformer's keys and values, so that each call reads only the new tokens."""

import copy
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints
from fst_gen.authors.neural.scorer import Tokens

_MOST_DEAD = 96  # nodes; dropping them copies the cache, and keeping them slows attention


class Network(Protocol):
    def run(
        self,
        tokens: Sequence[int],
        cache: Any,
        last: int = 1,
        positions: Ints | None = None,
        sees: Bools | None = None,
    ) -> tuple[Floats, Any]:
        """The logits after each of the `last` tokens, and the cache with all the tokens in it."""

    def new_cache(self) -> Any: ...

    def keep(self, cache: Any, slots: Ints) -> None:
        """Drop all other tokens from a cache."""


class TreeCache:
    """All branches as one sequence, in which a mask lets each token see only its own ancestors.

    A batch would copy the text so far for every branch, and read every copy at every step.
    """

    def __init__(self, network: Network) -> None:
        self._network, self._cache = network, network.new_cache()
        self._stem: Tokens = ()
        self._nodes: dict[Tokens, list[int]] = {}  # the places, after the stem, of a path's tokens
        self._size = 0  # of the cache, after the stem

    def score(self, stem: Tokens, paths: Sequence[Tokens]) -> Floats:
        """The logits after the stem and each path. No path is empty."""
        if stem != self._stem:
            self._move_to(stem)
        wanted = dict.fromkeys(paths)
        new = [*self._missing_ancestors(wanted), *wanted]
        self._prune(new)
        sees = np.zeros((len(new), len(stem) + self._size + len(new)), bool)
        sees[:, : len(stem)] = True
        for row, path in sorted(enumerate(new), key=lambda entry: len(entry[1])):
            self._nodes[path] = [*self._nodes.get(path[:-1], ()), self._size + row]
            sees[row, len(stem) :][self._nodes[path]] = True
        self._size += len(new)
        positions = np.array([len(stem) + len(path) - 1 for path in new])
        logits, self._cache = self._network.run(
            [path[-1] for path in new], self._cache, len(wanted), positions, sees
        )
        row_of = {path: row for row, path in enumerate(wanted)}
        return logits if len(wanted) == len(paths) else logits[[row_of[path] for path in paths]]

    def _missing_ancestors(self, paths: dict[Tokens, None]) -> dict[Tokens, None]:
        missing: dict[Tokens, None] = {}
        for path in paths:
            while (path := path[:-1]) and path not in self._nodes and path not in paths:
                missing[path] = None
        return missing

    def _prune(self, new: Sequence[Tokens]) -> None:
        alive = sorted({place for path in new for place in self._nodes.get(path[:-1], ())})
        if self._size - len(alive) > _MOST_DEAD:
            self._keep(alive)
            moved = {old: place for place, old in enumerate(alive)}
            self._nodes = {
                path: [moved[place] for place in places]
                for path, places in self._nodes.items()
                if places[-1] in moved
            }

    def _keep(self, places: list[int]) -> None:
        stem = len(self._stem)
        self._network.keep(self._cache, np.append(np.arange(stem), stem + np.array(places, int)))
        self._size = len(places)

    def _move_to(self, stem: Tokens) -> None:
        """The chosen branch joins the stem, and the others are dropped."""
        if self._stem and stem[: len(self._stem)] == self._stem:
            known = stem[len(self._stem) :]
            while known and known not in self._nodes:
                known = known[:-1]
            self._keep(self._nodes.get(known, []))
            rest = stem[len(self._stem) + len(known) :]
        else:
            self._cache, rest = self._network.new_cache(), stem
        if rest:
            self._cache = self._network.run(rest, self._cache)[1]
        self._stem, self._nodes, self._size = stem, {}, 0


class CopiedCaches:
    """A cache for each branch. Slow, but right for a network that cannot read a tree."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._caches: dict[Tokens, Any] = {}

    def score(self, stem: Tokens, paths: Sequence[Tokens]) -> Floats:
        logits, caches = {}, {}
        for text in dict.fromkeys(stem + path for path in paths):
            if text[:-1] not in self._caches and text[:-1]:
                self._caches[text[:-1]] = self._network.run(text[:-1], None)[1]
            cache = copy.deepcopy(self._caches.get(text[:-1]))
            logits[text], caches[text] = self._network.run(
                text if cache is None else text[-1:], cache
            )
        self._caches = caches
        return np.concatenate([logits[stem + path] for path in paths])
