"""Filling slots of planned length with sentences."""

from collections.abc import Iterator

import numpy as np

from fst_gen.arrays import Floats, Ints
from fst_gen.decoding.composition import Composition
from fst_gen.decoding.draw import Paths, draw
from fst_gen.decoding.plan import plan_lengths
from fst_gen.decoding.search import search
from fst_gen.errors import FstGenError, TooLargeError
from fst_gen.progress import progress
from fst_gen.text.output import Text

_FEW = 4  # up to this many sentences, one-by-one search costs less than numpy's overhead
_REJECTION_ROUNDS = 12
_DRAWS_A_ROUND = 2_000
_RESTARTS = 6
_BACKTRACKING_STEPS = 1_500  # and ten more for each word


class Slots:
    """Draws sentences of given lengths. The last length of `probs` means "that or longer"."""

    def __init__(self, composition: Composition, probs: Floats) -> None:
        self.composition = composition
        self.probs = probs
        self.open_ended = len(probs) - 1

    def fill(self, lengths: Ints, rng: np.random.Generator) -> tuple[Text, Ints]:
        """A sentence for each slot, and the length that each slot ended up with."""
        return self.draw(lengths, rng), lengths

    def alternatives(self, first: Text, lengths: Ints, k: int, rng: np.random.Generator) -> Text:
        """k candidates in a row for each slot, the first being the sentence that fills it now."""
        slot = np.repeat(np.flatnonzero(lengths != self.open_ended), k - 1)
        others, usable = self._others(lengths[slot], rng)
        index = np.repeat(np.arange(len(first)), k)
        column = np.arange(len(slot)) % (k - 1) + 1
        index[(slot * k + column)[usable]] = len(first) + np.arange(len(others))
        return Text.join([first, others]).take(index)

    def _others(self, lengths: Ints, rng: np.random.Generator) -> tuple[Text, Ints]:
        """Further candidates, and which of the slots asked for they belong to."""
        return self.draw(lengths, rng), np.arange(len(lengths))

    def keep(self, text: Text) -> None:
        """Note the sentences that were chosen."""

    def draw(self, lengths: Ints, rng: np.random.Generator) -> Text:
        """Independent draws from the lattice, with no regard to the wide constraints."""
        composition = self.composition
        is_open = lengths == self.open_ended
        if self.open_ended and is_open.any():
            parts = [self.draw(lengths[~is_open], rng), *self._long_ones(int(is_open.sum()), rng)]
            return Text.join(parts).take(np.argsort(np.argsort(is_open, kind="stable")))
        table = composition.by_length if self.open_ended else composition.any_length
        if len(lengths) > _FEW:
            return composition.text(draw(table, lengths, rng))
        walks = (search(table, {n: 0.0}, rng, depth_first=True) for n in lengths.tolist())
        return composition.text(Paths.of([next(walk) for walk in walks]))

    def _long_ones(self, n: int, rng: np.random.Generator) -> Iterator[Text]:
        """Sentences longer than the table, by rejection: as rarely needed as they are rare."""
        batch = 256
        while n:
            free = draw(self.composition.any_length, np.zeros(batch, int), rng)
            text = self.composition.text(free)
            kept = np.flatnonzero(text.passage.sentence_lengths >= self.open_ended)[:n]
            yield text.take(kept)
            n, batch = n - len(kept), min(batch * 4, 50_000)


class SiftedSlots(Slots):
    """Slots whose sentences must pass the wide constraints and, if `distinct`, be new.

    Plain rejection goes first, since it is quick and exact. Search fills the slots that are left.
    When a length runs out, its slots are planned again over the lengths that remain.
    """

    def __init__(self, composition: Composition, probs: Floats, *, distinct: bool) -> None:
        super().__init__(composition, probs.copy())
        self.seen: set[str] | None = set() if distinct else None
        self.all_searched = True  # whether every length that ran out was shown to be empty
        self._exact_searches: dict[int, Iterator[list[int]]] = {}

    def fill(self, lengths: Ints, rng: np.random.Generator) -> tuple[Text, Ints]:
        lengths, parts, filled = lengths.copy(), [], []
        empty: Ints = np.arange(len(lengths))
        while len(empty):
            if not self.probs.any():
                raise self._shortage()
            gone = empty[self.probs[lengths[empty]] == 0]
            lengths[gone] = plan_lengths(self.probs, len(gone), rng)
            text, done = self._attempt(lengths[empty], self.seen, rng)
            parts.append(text)
            filled.append(empty[done])
            empty = np.delete(empty, done)
            self.probs[lengths[empty]] = 0
        return Text.join(parts).take(np.argsort(np.concatenate(filled))), lengths

    def _others(self, lengths: Ints, rng: np.random.Generator) -> tuple[Text, Ints]:
        seen = None if self.seen is None else set(self.seen)
        return self._attempt(lengths, seen, rng, searching=bool(self.composition.wide))

    def keep(self, text: Text) -> None:
        if self.seen is not None:
            self.seen.update(text.lines)

    def _attempt(
        self, lengths: Ints, seen: set[str] | None, rng: np.random.Generator, searching: bool = True
    ) -> tuple[Text, Ints]:
        """Sentences for as many slots as can be filled, and which slots those are."""
        parts, filled = [self.draw(lengths[:0], rng)], [lengths[:0]]
        empty: Ints = np.arange(len(lengths))
        for turn in range(_REJECTION_ROUNDS):
            # Sentences longer than the table are costly to draw, so those slots get few tries.
            is_costly = (lengths[empty] == self.open_ended) & (self.open_ended > 0 and turn > 1)
            if not len(trying := empty[~is_costly]):
                break
            # The fewer slots are left, the more tries each gets.
            tries = min(2**turn, max(len(lengths), _DRAWS_A_ROUND) // len(trying))
            text = self.draw(lengths[trying].repeat(tries), rng)
            good: dict[int, int] = {}
            for index in np.flatnonzero(self.composition.passes(text)).tolist():
                if index // tries not in good and _is_new(text, index, seen):
                    good[index // tries] = index
            parts.append(text.take(np.array(list(good.values()), int)))
            filled.append(trying[list(good)])
            empty = np.setdiff1d(empty, filled[-1], assume_unique=True)
        spent = set()
        for slot in progress(empty.tolist() if searching else [], "searching", "sentence"):
            if (length := int(lengths[slot])) not in spent:
                if (found := self._search(length, seen, rng)) is None:
                    spent.add(length)
                else:
                    parts.append(found)
                    filled.append(np.array([slot]))
        return Text.join(parts), np.concatenate(filled)

    def _search(self, length: int, seen: set[str] | None, rng: np.random.Generator) -> Text | None:
        """A sentence that rejection did not find, or None if there is none to be found."""
        composition, by_length = self.composition, length != self.open_ended
        if self.open_ended and not by_length:
            self.all_searched = False
            return None
        table = composition.by_length if by_length else composition.any_length
        guards = composition.guards(by_length=by_length)
        for attempt in range(_RESTARTS):
            if guards:
                steps = (_BACKTRACKING_STEPS + 10 * length) * 2**attempt // 2
                paths = search(
                    table, {length: 0.0}, rng, guards=guards, depth_first=True, max_steps=steps
                )
            else:
                paths = self._exact_searches.setdefault(length, search(table, {length: 0.0}, rng))
            try:
                texts = (composition.text(Paths.of([path])) for path in paths)
                fitting = (text for text in texts if composition.passes(text)[0])
                return next((text for text in fitting if _is_new(text, 0, seen)), None)
            except TooLargeError:
                if not guards:
                    raise
        self.all_searched = False
        return None

    def _shortage(self) -> FstGenError:
        limits = " and ".join(map(str, self.composition.wide)) or "these constraints"
        found = f"only {len(self.seen)} distinct" if self.seen else "none"
        return FstGenError(
            f"Of {self.composition.author.name}'s sentences of the wanted lengths, {found} "
            f"{'can be made' if self.all_searched else 'could be found'} under {limits}. "
            f"{'Ask for less, loosen' if self.seen else 'Loosen'} the constraints, "
            "or lower --order."
        )


def _is_new(text: Text, index: int, seen: set[str] | None) -> bool:
    """Whether a sentence has not been seen; from now on it has."""
    if seen is None:
        return True
    size = len(seen)
    seen.add(text.lines[index])
    return len(seen) > size
