"""The kinds of reviewer that decoding knows. A new reviewer subclasses one of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints
from fst_gen.labels import BOUNDARY
from fst_gen.machine.lattice import FINAL, START, Lattice
from fst_gen.machine.openfst import MAX_EAGER_ARCS, symbol_keys, to_pynini, unfolded, with_symbols
from fst_gen.machine.product import Acceptor, product
from fst_gen.text.output import Text
from fst_gen.text.passage import Passage
from fst_gen.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pynini


class Repertoire(Protocol):
    """All that a reviewer may know of an author."""

    @property
    def name(self) -> str: ...
    @property
    def vocabulary(self) -> Vocabulary: ...
    @property
    def lattice(self) -> Lattice: ...
    @property
    def source(self) -> Ints | None: ...


class Reviewer(ABC):
    """Weighs or forbids an author's texts. One that is a dataclass can be saved in a model."""

    @abstractmethod
    def __str__(self) -> str:
        """What messages call it: as a rule, the option that asks for it."""

    def summary(self) -> str:
        """Its main figures, in a few words."""
        return str(self)


class FiniteStateReviewer(Reviewer):
    """A reviewer that is an acceptor of whole texts: sentences, or documents."""

    growth: ClassVar[int] = 1  # how many times larger it is known to make any lattice

    @abstractmethod
    def acceptor(self, author: Repertoire) -> Acceptor[Any]:
        """The acceptor over this author's labels, BOUNDARY among them."""

    def obstacle(self, vocabulary: Vocabulary) -> str:
        """Why an author with these words has nothing to offer, if that can be seen at once."""
        return ""

    def to_fst(self, author: Repertoire) -> "pynini.Fst":
        """The acceptor of single sentences, ready to compose with `author.to_fst()`."""
        return sentence_fst(self.acceptor(author), author.vocabulary)


class WideReviewer(FiniteStateReviewer):
    """A constraint with so many states that, on a large author, it is checked while searching."""

    # Whether a text that barely passes is a freak, like a long sentence of very short words.
    squeezes: ClassVar[bool] = False

    def passes(self, acceptor: Acceptor[Any], text: Text) -> Bools:
        """Which of some finished texts its acceptor accepts."""
        items = (text.passage.item(index).tolist() for index in range(len(text)))
        return np.array([acceptor.read(acceptor.start, item) is not None for item in items], bool)

    def lookahead(
        self, vocabulary: Vocabulary, lattice: Lattice, *, by_length: bool
    ) -> Callable[[Any, int, int], bool]:
        """A test of (memory, state, steps remaining) that fails only where no path can finish."""
        return lambda memory, state, remaining: True


def sentence_fst(acceptor: Acceptor[Any], vocabulary: Vocabulary) -> "pynini.Fst":
    """An acceptor, made whole by composing it with the machine that says every sentence."""
    labels = np.unique(symbol_keys(vocabulary.symbols))[BOUNDARY:]
    target = np.where(labels == BOUNDARY, FINAL, START)
    anything = Lattice.from_arcs(
        np.full_like(labels, START), labels, target, np.zeros(len(labels)), vocabulary.steps
    )
    whole = unfolded(product(anything, acceptor, max_arcs=MAX_EAGER_ARCS))
    return to_pynini(with_symbols(whole, vocabulary.symbols, vocabulary.symbols_name))


@dataclass(frozen=True)
class Context:
    """The text before each of a batch of items, as far as diversity counts it."""

    tokens: Ints  # folded ids; at least a bin's worth stand before every `end`
    end: Ints  # [items]: where in `tokens` the text before the item ends
    position: Ints  # [items]: how many tokens the whole text has before the item


NO_CONTEXT = Context(*np.zeros((3, 0), np.int64))  # for a reviewer that does not read it


@dataclass(frozen=True)
class Finding:
    """A target beside what a text achieved."""

    name: str
    target: float | None  # None for a figure that is only reported
    achieved: float | None  # None if the text is too short to tell
    tolerance: float = np.inf  # how far off counts as met
    out_of_reach: bool = False  # missed because the author's repertoire does not go that far

    @property
    def missed(self) -> bool:
        if self.target is None or self.achieved is None:
            return False
        return abs(self.achieved - self.target) > self.tolerance

    def __str__(self) -> str:
        achieved = "undefined" if self.achieved is None else _figure(self.achieved)
        reach = ", beyond this author's reach" if self.out_of_reach else ""
        target = "" if self.target is None else f" (target {_figure(self.target)}{reach})"
        return f"{self.name} {achieved}{target}"


def _figure(value: float) -> str:
    return f"{value:.2f}" if abs(value) >= 1 else f"{value:.3f}" if value else "0"


class FeatureReviewer(Reviewer):
    """A reviewer that is not finite-state: features to count, and a target average for each."""

    reads_context: ClassVar[bool] = False
    most_candidates: ClassVar[int] = 128  # for one slot; lower it if counting is slow

    @abstractmethod
    def targets(self) -> dict[str, float]:
        """For each feature, the wanted ratio of its count to the number of units."""

    @abstractmethod
    def count(self, items: Passage, context: Context) -> tuple[Floats, Floats]:
        """Each item's feature counts [items, features], and its units [items], such as words."""

    def suited_to(self, sample: Passage) -> Self:
        """This reviewer with the features worth fitting, given a sample of the author's text."""
        return self

    def findings(self, targets: Floats, achieved: Floats) -> list[Finding]:
        """What to report, given each feature's ratio."""
        return [
            Finding(name, float(target), float(value), abs(float(target)) / 20 + 1e-9)
            for name, target, value in zip(self.targets(), targets, achieved, strict=True)
        ]
