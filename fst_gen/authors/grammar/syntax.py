"""The tree that a grammar is parsed into. docs/grammars.md describes the notation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto

from fst_gen.errors import FstGenError
from fst_gen.text.records import FieldPath


@dataclass(frozen=True)
class Place:
    """Where something is written; lines and columns count from 1."""

    source: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.source}:{self.line}:{self.column}"

    def error(self, message: str) -> FstGenError:
        """The error to raise about what is written here."""
        return FstGenError(f"{self}: {message}")


class Sign(IntEnum):
    """Items that have no content of their own."""

    SPACE = auto()
    CAPITAL = auto()
    ARTICLE = auto()
    OPEN_PHRASE = auto()
    CLOSE_PHRASE = auto()
    SILENT = auto()  # the full stop that follows may end its sentence, but is not printed


@dataclass(frozen=True)
class Literal:
    """Characters printed as written."""

    text: str
    escaped: bool = False  # then a mark never ends a sentence


@dataclass(frozen=True)
class Slot:
    """`{city}`: a value of the record."""

    path: FieldPath
    place: Place = field(compare=False)


@dataclass(frozen=True)
class Guard:
    """`{if wind > 0}`: the wording holds only for records that pass the test.

    The test is passed if it is true of any operand. `{says ...}` also `states` the field.
    """

    subject: Slot
    test: str
    operands: tuple[str | Slot, ...] = ()
    negated: bool = False
    states: bool = False


@dataclass(frozen=True)
class Call:
    """`<wind>`; `<another wind>` takes an alternative that the text has not used yet."""

    name: str
    another: bool
    place: Place = field(compare=False)


@dataclass(frozen=True)
class Choice:
    """One of several wordings, in proportion to the weights of those that the record allows."""

    options: tuple["Wording", ...]
    weights: tuple[float, ...]


@dataclass(frozen=True)
class AnyOrder:
    """`{any order, and: a | b | c}`: every part once, as a list if there is a conjunction."""

    parts: tuple["Wording", ...]
    conjunction: str | None


@dataclass(frozen=True)
class Each:
    """`{each p in people} ...`: the body once for each item of a list, in order."""

    variable: str
    items: Slot
    conjunction: str | None
    body: "Wording"


Item = Sign | Literal | Slot | Guard | Call | Choice | AnyOrder | Each
Wording = tuple[Item, ...]


@dataclass(frozen=True)
class Rule:
    """`<name> = ...`."""

    name: str
    body: Choice
    place: Place

    def items(self) -> Iterator[Item]:
        return descend(self.body)


@dataclass(frozen=True)
class Grammar:
    """Rules by name, of which the first is the whole text, and the facts to state exactly once."""

    source: str
    text: str
    rules: Mapping[str, Rule]
    once: tuple[Slot, ...]

    @property
    def start(self) -> Rule:
        """The rule for the whole text."""
        return next(iter(self.rules.values()))

    def items(self) -> Iterator[Item]:
        """Every item of every rule."""
        for rule in self.rules.values():
            yield from rule.items()


def wordings(item: Item) -> tuple[Wording, ...]:
    """The wordings directly inside an item."""
    if isinstance(item, Choice):
        return item.options
    if isinstance(item, AnyOrder):
        return item.parts
    return (item.body,) if isinstance(item, Each) else ()


def descend(item: Item) -> Iterator[Item]:
    """The item and all those written inside it. Calls are not followed."""
    yield item
    for wording in wordings(item):
        for inner in wording:
            yield from descend(inner)


def reachable_items(item: Item, rules: Mapping[str, Rule]) -> Iterator[Item]:
    """The items within an item, and within every rule that it leads to."""
    called, unread = set(), [item]
    while unread:
        for inner in descend(unread.pop()):
            yield inner
            if isinstance(inner, Call) and inner.name not in called:
                called.add(inner.name)
                unread.append(rules[inner.name].body)


def slots(item: Item) -> tuple[Slot, ...]:
    """The values that the item itself prints, tests or runs through."""
    if isinstance(item, Guard):
        return (item.subject, *(other for other in item.operands if isinstance(other, Slot)))
    if isinstance(item, Each):
        return (item.items,)
    return (item,) if isinstance(item, Slot) else ()


def stated(item: Item) -> Slot | None:
    """The value that the item itself tells the reader, if any."""
    if isinstance(item, Guard):
        return item.subject if item.states else None
    return next(iter(slots(item)), None)
