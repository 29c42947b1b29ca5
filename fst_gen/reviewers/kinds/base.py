"""What every reviewer has, and the reviewers that are acceptors."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np

from fst_gen.arrays import Bools, Floats
from fst_gen.errors import FstGenError
from fst_gen.labels import BOUNDARY
from fst_gen.machine.acceptor import Acceptor, AnyAcceptor
from fst_gen.machine.lattice import FINAL, START, Lattice
from fst_gen.machine.openfst import symbol_keys
from fst_gen.options import Settings
from fst_gen.repertoire import Repertoire
from fst_gen.repertoire.hints import Hints
from fst_gen.repertoire.sight import EVERYTHING, LENGTHS, Sight
from fst_gen.storable import Storable
from fst_gen.text.passage import Passage
from fst_gen.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pynini


class AnyAuthor(Protocol):
    def whole(self) -> Repertoire: ...


class Reviewer(Storable, ABC):
    """Weighs or forbids an author's texts. One of ours that is a dataclass can be saved."""

    without_replacement: ClassVar[bool] = False  # whether it forbids giving a text twice
    reads_source: ClassVar[bool] = False  # the text that the author learnt from
    can_wait: ClassVar[bool] = False  # whether drawing again keeps it, as it has no weights

    @property
    def sight(self) -> Sight:
        """What it must see in a lattice. A large grammar hides the rest."""
        return EVERYTHING

    @abstractmethod
    def __str__(self) -> str:
        """What messages call it: as a rule, the option that asks for it."""

    @classmethod
    def from_option(cls, value: Any, settings: Settings) -> Iterable["Reviewer"]:
        """The reviewers that its option asks for: by default, one for each value."""
        values = value if isinstance(value, list | tuple) else [value]
        return [cls(*[each]) for each in values]

    @property
    def subject(self) -> Hashable:
        """Of two reviewers with one subject, the later takes the place of the earlier."""
        return id(self)

    @property
    def record_fields(self) -> Collection[str]:
        """The keys of the fields that it reads in records, whether they are printed or not."""
        return ()

    def at_share(self, lam: float) -> "Reviewer":
        """What stands for it when the author's share is λ."""
        return self

    def hints(self) -> Hints | None:
        """Where a language model should look. None if it may need words that it cannot name."""
        return None

    def reported_as(self) -> "Reviewer":
        """The reviewer whose targets a run's closing line shows for it."""
        return self

    def summary(self) -> str:
        """Its main figures, in a few words."""
        return str(self)

    def figures(self) -> dict[str, Any]:
        """What `stats` shows of it, as fields of `Stats`."""
        return {}

    def to_json(self) -> dict[str, dict[str, Any]]:
        """What it adds to each table of a reviewer file."""
        raise FstGenError(f"{self} cannot be kept in a reviewer file.")


class Rewriter(Reviewer):
    """Changes the author's wording. All other reviewers read what it leaves."""

    @abstractmethod
    def rewrite(self, repertoire: Repertoire) -> Repertoire:
        """The new texts, in a repertoire of the same kind, whose weights again sum to 1."""

    def then(self, following: "Rewriter") -> list["Rewriter"]:
        """The two in turn or, where that can be had, one that does the work of both."""
        return [self, following]


class FiniteStateReviewer(Reviewer):
    """A reviewer that is an acceptor of whole texts: sentences, or documents."""

    growth: ClassVar[int] = 1  # how many times larger it is known to make any lattice
    only_weighs: ClassVar[bool] = False  # whether it allows every text

    @abstractmethod
    def acceptor(self, author: Repertoire) -> AnyAcceptor:
        """The acceptor over this author's labels, BOUNDARY among them."""

    def review(self, repertoire: Repertoire) -> Repertoire:
        """What it leaves of a repertoire, with its costs added."""
        return repertoire.under(self.acceptor(repertoire))

    def reads_values(self, fields: frozenset[str]) -> bool:
        """Whether it looks at more of these fields' values than their lengths."""
        return True

    def explain(self, repertoire: Repertoire) -> str:
        """What is possible and what to change, given that it allows none of these texts."""
        return ""

    def to_fst(self, author: AnyAuthor, *, arc_type: str = "log") -> "pynini.Fst":
        """The acceptor, ready to compose with `author.to_fst()`."""
        return self.review(anything(author.whole())).to_fst(arc_type)


class LazyConstraint(FiniteStateReviewer):
    """A constraint with so many states that, on a large author, it is checked while decoding."""

    # Whether a text that barely passes is a freak, like a long sentence of very short words.
    squeezes: ClassVar[bool] = False
    # Whether it has a state for nearly every path, so that even a document is too large for it.
    remembers_all: ClassVar[bool] = False
    can_wait = True

    @abstractmethod
    def acceptor(self, author: Repertoire) -> Acceptor[Any]: ...

    def hints(self) -> Hints:
        return Hints()

    def passes(self, acceptor: Acceptor[Any], texts: Passage) -> Bools:
        """Which of some finished texts its acceptor accepts."""
        items = (texts.item(index).tolist() for index in range(len(texts)))
        return np.array([acceptor.read(acceptor.start, item) is not None for item in items], bool)

    def lookahead(
        self, vocabulary: Vocabulary, lattice: Lattice, *, by_length: bool
    ) -> Callable[[Any, int, int], bool]:
        """A test of (memory, state, steps remaining) that fails only where no path can finish."""
        return _always


def _always(memory: object, state: int, remaining: int) -> bool:
    return True


class LengthConstraint(FiniteStateReviewer):
    """A constraint on a text's length alone, which a table by length keeps with no product."""

    can_wait, sight = True, LENGTHS

    @abstractmethod
    def allowed(self) -> Bools:
        """For each length, whether it is allowed. None beyond the last is."""

    def hints(self) -> Hints:
        return Hints()

    def reads_values(self, fields: frozenset[str]) -> bool:
        return False


def length_costs(constraints: Sequence[LengthConstraint]) -> Floats:
    """0 for each length that all allow, and else infinite. The last is for all greater lengths."""
    if not constraints:
        return np.zeros(1)
    each = [constraint.allowed() for constraint in constraints]
    allowed = np.all([lengths[: min(map(len, each))] for lengths in each], axis=0)
    return np.where(np.append(allowed, False), 0, np.inf)


def anything(like: Repertoire) -> Repertoire:
    """Every text that can be made from the symbols of an exported author, at no cost."""
    vocabulary = like.export_spelling()[1]
    label = np.unique(symbol_keys(vocabulary.symbols))[BOUNDARY:]
    target = np.where(label == BOUNDARY, FINAL, START)
    if like.holds_documents:  # another sentence may follow
        label, target = np.append(label, BOUNDARY), np.append(target, START)
    source, cost = np.full_like(label, START), np.zeros(len(label))
    lattice = Lattice.from_arcs(source, label, target, cost, vocabulary.steps)
    return Repertoire(like.name, vocabulary, lattice, like.source)
