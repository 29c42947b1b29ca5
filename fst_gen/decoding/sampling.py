"""Drawing texts, each from a given start and to a planned length."""

from collections.abc import Iterator

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints, owners, row_sums
from fst_gen.decoding.composition import Composition
from fst_gen.machine.draw import Paths, draw, walk
from fst_gen.measures.lengths import misfit, moments

_FEW = 24  # up to this many texts, walking each alone costs less than drawing them together


class Sampler:
    """Independent draws. The last length of `probs` is open: it means "that or longer"."""

    def __init__(self, composition: Composition, probs: Floats) -> None:
        self.composition, self.lattice = composition, composition.walked
        self.probs, self.open_length = probs, len(probs) - 1

    def fill(self, who: Ints, lengths: Ints, rng: np.random.Generator) -> tuple[Paths, Ints]:
        """A path for each start and planned length, and the plan as it ended up."""
        return self.draw(who, lengths, rng), lengths

    def candidates(
        self, who: Ints, lengths: Ints, k: int, rng: np.random.Generator
    ) -> tuple[Paths, Ints]:
        """The same, with k paths in a row for each. Where there are fewer, the first repeats."""
        copies = np.where(self.is_rare(lengths), 1, k)
        paths = self.draw(who.repeat(copies), lengths.repeat(copies), rng)
        if len(paths) < k * len(who):
            paths = paths.take(np.arange(len(paths)).repeat((k // copies).repeat(copies)))
        return paths, lengths

    def keep(self, chosen: Paths, who: Ints) -> None:
        """Note which candidates went into the output."""

    def is_rare(self, lengths: Ints) -> Bools:
        """Whether each length lies beyond the table, where only rejection can reach it."""
        return np.asarray((lengths == self.open_length) & (self.open_length > 0))

    def draw(self, who: Ints, lengths: Ints, rng: np.random.Generator) -> Paths:
        """Paths from the lattice, with no regard to the lazy constraints."""
        if self.open_length and self.open_length in lengths:
            is_rare = self.is_rare(lengths)
            usual = self.draw(who[~is_rare], lengths[~is_rare], rng)
            paths = Paths.join([usual, *self._long_ones(int(is_rare.sum()), rng)])
            return paths.take(np.argsort(np.argsort(is_rare, kind="stable")))
        table = self.composition.by_length if self.open_length else self.composition.any_length
        starts = self.lattice.starts[who]
        if len(who) > _FEW:
            return draw(table, starts, lengths, rng)
        walks = zip(starts.tolist(), lengths.tolist(), strict=True)
        return Paths.of([walk(table, start, length, rng) for start, length in walks])

    def _long_ones(self, n: int, rng: np.random.Generator) -> Iterator[Paths]:
        batch = 256
        while n:
            zeros = np.zeros(batch, np.int64)
            paths = draw(self.composition.any_length, self.lattice.starts[zeros], zeros, rng)
            lengths = row_sums(self.lattice.step[paths.values], paths.offsets)
            yield paths.take(kept := np.flatnonzero(lengths >= self.open_length)[:n])
            n, batch = n - len(kept), min(batch * 4, 50_000)


class BalancedSampler(Sampler):
    """For a short output of documents, which would miss its length norm by chance.

    It is drawn many times. Of the draws whose sentences run long, and of those that run short,
    the best is kept; then one of the two, with such odds that the mean is right on average.
    """

    _FEWEST_SENTENCES = 4  # fewer have no spread of lengths to speak of, and are left to chance
    _SENTENCES_TRIED, _MOST_TRIES = 20_000, 64

    def __init__(self, composition: Composition, expected: Floats, texts: int) -> None:
        super().__init__(composition, np.ones(1))
        self._expected, sentences = expected, expected.sum() * texts
        self._texts, self._tries = texts, 0
        if sentences >= self._FEWEST_SENTENCES:
            self._tries = min(int(self._SENTENCES_TRIED / sentences), self._MOST_TRIES)

    def fill(self, who: Ints, lengths: Ints, rng: np.random.Generator) -> tuple[Paths, Ints]:
        if self._tries < 2 or len(who) < self._texts:
            return super().fill(who, lengths, rng)
        everyone = np.tile(who, self._tries)
        paths = self.draw(everyone, np.zeros_like(everyone), rng)
        ends = self.lattice.ends_sentence[paths.values]
        said = np.diff(np.cumsum(self.lattice.step[paths.values])[ends], prepend=0)
        counts = np.zeros((self._tries, said.max() + 1))
        np.add.at(counts, (owners(paths.offsets[:: len(who)])[ends], said), 1)

        excess = counts @ (np.arange(counts.shape[1]) - moments(self._expected)[0])
        ranked = np.argsort([misfit(row, self._expected) for row in counts], kind="stable")
        best = ranked[0]
        for other in ranked[excess[ranked] * excess[best] < 0][:1]:
            if rng.random() < excess[best] / (excess[best] - excess[other]):
                best = other
        return paths.take(best * len(who) + np.arange(len(who))), lengths
