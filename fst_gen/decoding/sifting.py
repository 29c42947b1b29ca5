"""Drawing texts that must pass the lazy constraints and, on request, be new."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from fst_gen.arrays import Floats, Ints, run_starts
from fst_gen.decoding.composition import Composition
from fst_gen.decoding.plan import plan_lengths
from fst_gen.decoding.sampling import Sampler
from fst_gen.errors import FstGenError, TooLargeError
from fst_gen.machine.draw import Paths
from fst_gen.machine.search import search
from fst_gen.progress import progress
from fst_gen.text.prose import render

# Rejection is quick and exact, and search is sure. These bound the effort that each is given.
_TRIES_FOR_ONE, _TRIES_ON_AVERAGE, _DRAWS_AT_LEAST = 4_000, 12, 24_000
_DRAWS_A_ROUND = 12_000  # a round of fewer takes nearly as long
_RESTARTS, _BACKTRACKING_STEPS = 6, 750  # and five more for each word; doubled at each restart

Seen = set[tuple[int, str]]
"""Texts that have been given, each with the number of its start."""


class SiftingSampler(Sampler):
    """Rejection goes first, and search finds what is left. When a length runs out, the texts
    that wanted it are planned again over the lengths that remain."""

    def __init__(self, composition: Composition, probs: Floats, *, distinct: bool) -> None:
        super().__init__(composition, probs.copy())
        self._seen: Seen | None = set() if distinct else None
        self._all_searched = True  # whether all that ran out was shown to have no more
        self._searches: dict[tuple[int, int], Iterator[list[int]]] = {}

    def fill(self, who: Ints, lengths: Ints, rng: np.random.Generator) -> tuple[Paths, Ints]:
        lengths, parts, places = lengths.copy(), [], []
        empty: Ints = np.arange(len(who))
        while len(empty):
            if not self.probs.any():
                raise self._shortage(int(who[empty[0]]))
            gone = empty[self.probs[lengths[empty]] == 0]
            lengths[gone] = plan_lengths(self.probs, len(gone), rng)
            paths, found = self._find(who[empty], lengths[empty], self._seen, rng, searching=True)
            parts.append(paths)
            places.append(empty[found])
            empty = np.delete(empty, found)
            # No search can see hidden words, so drawing goes on for as long as it finds any.
            if not (self.composition.repertoire.hides_words and len(found)):
                self.probs[lengths[empty]] = 0
        return Paths.join(parts).take(np.argsort(np.concatenate(places))), lengths

    def candidates(
        self, who: Ints, lengths: Ints, k: int, rng: np.random.Generator
    ) -> tuple[Paths, Ints]:
        """Each text's first candidate settles its length, and the others are found if possible."""
        first, lengths = self.fill(who, lengths, rng)
        place = np.flatnonzero(~self.is_rare(lengths)).repeat(k - 1)
        seen, searching = None if self._seen is None else set(self._seen), self.composition.lazy
        others, found = self._find(who[place], lengths[place], seen, rng, bool(searching))
        index = np.arange(len(first)).repeat(k)
        column = np.arange(len(place)) % (k - 1) + 1
        index[(place * k + column)[found]] = len(first) + np.arange(len(others))
        return Paths.join([first, others]).take(index), lengths

    def keep(self, chosen: Paths, who: Ints) -> None:
        if self._seen is not None:
            lines = render(self.composition.passage(chosen, who))
            self._seen.update(zip(who.tolist(), lines, strict=True))

    def _find(
        self, who: Ints, lengths: Ints, seen: Seen | None, rng: np.random.Generator, searching: bool
    ) -> tuple[Paths, Ints]:
        """Paths for as many of the texts as can be found, and which those are."""
        parts, places = [Paths.of([])], [who[:0]]
        empty: Ints = np.arange(len(who))
        turn, tries, draws_left = 0, 0, max(_TRIES_ON_AVERAGE * len(who), _DRAWS_AT_LEAST)
        while tries < _TRIES_FOR_ONE and draws_left > 0:
            if not len(trying := empty[~self.is_rare(lengths[empty])] if turn > 1 else empty):
                break
            # The fewer are left, the more tries each gets.
            each = min(4**turn, max(len(who), _DRAWS_A_ROUND) // len(trying))
            tried = trying.repeat(each)
            turn, tries, draws_left = turn + 1, tries + each, draws_left - len(tried)
            paths = self.draw(who[tried], lengths[tried], rng)
            good = self._first_good(paths, who[tried], tried, seen)
            parts.append(paths.take(good))
            places.append(tried[good])
            empty = np.setdiff1d(empty, tried[good], assume_unique=True)

        is_spent: dict[tuple[int, int], bool] = defaultdict(bool)
        for place in progress(empty.tolist() if searching else [], "searching", "text"):
            if not is_spent[goal := (int(who[place]), int(lengths[place]))]:
                parts.append(path := self._search(*goal, seen, rng))
                places.append(np.full(len(path), place))
                is_spent[goal] = not len(path)
        return Paths.join(parts), np.concatenate(places)

    def _first_good(self, paths: Paths, who: Ints, places: Ints, seen: Seen | None) -> Ints:
        """For each place, the first of its paths that passes and is new, as it then is no more."""
        passage = self.composition.passage(paths, who)
        passing = np.flatnonzero(self.composition.passes(passage))
        if seen is None:
            return passing[run_starts(places[passing])]
        texts = zip(who[passing].tolist(), render(passage.take(passing)), strict=True)
        good: dict[int, int] = {}
        for index, place, text in zip(
            passing.tolist(), places[passing].tolist(), texts, strict=True
        ):
            if place not in good and text not in seen:
                good[place] = index
                seen.add(text)
        return np.array(list(good.values()), np.int64)

    def _search(self, who: int, length: int, seen: Seen | None, rng: np.random.Generator) -> Paths:
        """One path that rejection did not find, or none if there is none to be found."""
        composition, start, one = self.composition, self.lattice.starts[who], np.array([who])
        table = composition.by_length if self.open_length else composition.any_length
        checks = composition.checks(by_length=self.open_length > 0)
        can_search = not (self.is_rare(np.array(length)) or composition.repertoire.hides_words)
        for restart in range(_RESTARTS * can_search):
            if checks:
                steps = (_BACKTRACKING_STEPS + 5 * length) * 2**restart
                found = search(
                    table,
                    start,
                    {length: 0.0},
                    rng,
                    checks=checks,
                    haste=np.inf,
                    max_steps=steps,
                )
            else:  # this one is exact, and goes on from where it stopped
                found = self._searches.setdefault(
                    (who, length), search(table, start, {length: 0.0}, rng)
                )
            try:
                paths = (Paths.of([path]) for path in found)
                return next(
                    (p for p in paths if len(self._first_good(p, one, one, seen))), Paths.of([])
                )
            except TooLargeError:
                if not checks:
                    raise
        self._all_searched = False
        return Paths.of([])

    def _shortage(self, who: int) -> FstGenError:
        repertoire = self.composition.repertoire
        given = sum(start == who for start, _ in self._seen or ())
        limits = " and ".join(map(str, self.composition.lazy)) or "these constraints"
        return FstGenError(
            f"{repertoire.place(who)}: of the {repertoire.noun}s that are wanted, "
            f"{f'only {given} distinct' if given else 'none'} "
            f"{'can be made' if self._all_searched else 'could be found'} under {limits}. "
            f"{'Ask for less, loosen' if given else 'Loosen'} them, or {repertoire.widening}."
        )
