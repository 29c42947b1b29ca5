"""The kind of author that cannot be compiled, and so offers one sentence's lattice at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fst_gen.arrays import Floats, Ints
from fst_gen.authors.base import Author
from fst_gen.errors import FstGenError
from fst_gen.repertoire import Repertoire
from fst_gen.repertoire.hints import Hints
from fst_gen.text.tokens import Tokenizer

Judge = Callable[[Sequence[str]], Floats]
"""The reviewers' cost for each of some unfinished sentences; infinite if it can never pass."""


@dataclass(frozen=True)
class Brief:
    """What is wanted of the next sentence."""

    length_costs: Floats  # for each length; infinite if not allowed, as all beyond the last are
    aim: int | None = None  # the planned length; None leaves it to the author
    judge: Judge | None = None
    is_last: bool = False
    leeway: int | None = None  # by how many words it may miss the aim, for others to make up

    def near_the_aim(self) -> "Brief | None":
        """With only the lengths that the leeway allows; None if that rules out none."""
        if self.aim is None or self.leeway is None:
            return None
        is_far = abs(np.arange(len(self.length_costs)) - self.aim) > self.leeway
        costs = np.where(is_far, np.inf, self.length_costs)
        return replace(self, length_costs=costs) if (costs > self.length_costs).any() else None

    @property
    def longest(self) -> int:
        return int(np.flatnonzero(self.length_costs < np.inf).max(initial=0))


class Manuscript(ABC):
    """One text, while it is being written."""

    @abstractmethod
    def offers(self, brief: Brief) -> Iterator[Repertoire]:
        """Lattices for the next sentence, each found with more effort. Weights need not sum to 1.

        No sentence in them has been written before.
        """

    @abstractmethod
    def write(self, line: str) -> str:
        """Go on from a sentence of the latest offer. Gives the white space that comes before it."""


class ContinuingAuthor(Author):
    """An author whose sentences depend on all that it has written."""

    ambiguous = False

    @property
    def tokenizer(self) -> Tokenizer:
        return "natural"

    @abstractmethod
    def begin(self, hints: Hints, rng: np.random.Generator) -> Manuscript: ...

    @abstractmethod
    def own_sentences(self, rng: np.random.Generator) -> list[str]:
        """A sample of what it writes with no reviewer."""

    def refusal(self, doing: str) -> FstGenError:
        return FstGenError(
            f"{self.name} is a language model, which offers a few sentences at a time and never "
            f"all that it could say, so {doing}. Sample from it with `generate`."
        )

    def offer(self, rows: Ints, *, stand_ins: bool = False) -> Repertoire:
        raise self.refusal("it cannot become one machine")

    def with_only(self, fields: Collection[str], *, source: bool) -> Self:
        raise self.refusal("no model file or .fst file can hold it")
