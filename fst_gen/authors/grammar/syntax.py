"""The tree that a grammar is parsed into. docs/grammars.md describes the notation."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from functools import cached_property
from itertools import chain

from fst_gen.authors.grammar.formulas import Formula, Scope, resolved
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

    SPACE = auto()  # printed once, and only between words
    NEW_LINE = auto()
    CAPITAL = auto()
    ARTICLE = auto()
    OPEN_PHRASE = auto()
    CLOSE_PHRASE = auto()
    ELSE = auto()
    # These are never written, but are put in as a grammar is expanded.
    START = auto()
    SILENT = auto()  # the full stop that follows may end its sentence, but is not printed
    UPPER = auto()  # the very next character is a capital, if it comes before END_UPPER
    END_UPPER = auto()
    JOINT = auto()  # stands for the beginning of a word that has been let go


@dataclass(frozen=True, slots=True)
class Literal:
    """Characters printed as written."""

    text: str
    escaped: bool = False  # then a mark never ends a sentence


@dataclass(frozen=True)
class Slot:
    """`{city}` or `{= mass | round}`: a value of the record."""

    path: FieldPath
    place: Place = field(compare=False)


class Quoted(str):
    """A guard's operand that stood in quotation marks, so that it is surely no field's name."""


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

    @cached_property
    def is_list(self) -> bool:
        """Whether each option is one literal. Such a choice may be long, and has nothing inside."""
        return all(len(option) == 1 and type(option[0]) is Literal for option in self.options)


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


@dataclass(frozen=True)
class Edge:
    """One end of `{label city: ...}`."""

    label: str
    opens: bool
    continues: bool = False  # some of the span has been printed already


@dataclass(frozen=True)
class Save:
    """Words each option without printing it, and keeps the results under a name."""

    name: str
    options: tuple["Wording", ...]


@dataclass(frozen=True)
class Recall:
    """One of the texts that were last saved under the name; if there are none, `otherwise`."""

    name: str
    otherwise: "Wording"


@dataclass(frozen=True)
class Pop:
    """Brings back what the name held before it was last saved."""

    name: str


@dataclass(frozen=True)
class Modifier:
    name: str
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Modified:
    """The text of a wording, passed through some of Tracery's modifiers."""

    body: "Wording"
    modifiers: tuple[Modifier, ...]


@dataclass(frozen=True)
class Hidden:
    """Words that are drawn only when the text is printed. Until then a stand-in holds their place.

    Those with one `source` and one `instance` are the same words. A source that has `members` is
    a list, whose instances differ from each other.
    """

    stand_in: str
    source: "object"
    instance: int | None = None
    members: int = 0


Terminal = Sign | Literal | Slot | Guard | Edge | Hidden | Pop
Item = Terminal | Call | Choice | AnyOrder | Each | Save | Recall | Modified
Wording = tuple[Item, ...]


@dataclass(frozen=True)
class Rule:
    """`<name> = ...`."""

    name: str
    body: Choice
    place: Place

    @cached_property
    def items(self) -> list[Item]:
        return list(descend(self.body))


@dataclass(frozen=True)
class Grammar:
    """Rules by name, of which the first is the whole text, and what holds for them all."""

    source: str
    text: str
    rules: Mapping[str, Rule]
    once: tuple[Slot, ...] = ()  # the facts to state exactly once
    lets: Mapping[str, Formula] = field(default_factory=dict)
    locale: str | None = None
    rewrites: tuple[str, ...] = ()  # among the files
    files: Mapping[str, str] = field(default_factory=dict)  # the texts of those that it names
    keeps_lines: bool = True  # or else its line breaks are printed as spaces
    is_cut_short: bool = False  # whether it has endless texts, of which these rules give the likely

    @property
    def start(self) -> Rule:
        """The rule for the whole text."""
        return next(iter(self.rules.values()))

    @cached_property
    def has_line_breaks(self) -> bool:
        lists = (item for item in self.items() if isinstance(item, Choice) and item.is_list)
        items = chain(self.items(), (option[0] for each in lists for option in each.options))
        return self.keeps_lines and any(
            item is Sign.NEW_LINE or (type(item) is Literal and "\n" in item.text) for item in items
        )

    def items(self) -> Iterator[Item]:
        """Every item of every rule, but for those of plain lists."""
        for rule in self.rules.values():
            yield from rule.items

    @cached_property
    def varied(self) -> set[str]:
        """The rules that `<another ...>` calls."""
        calls = (item for item in self.items() if isinstance(item, Call) and item.another)
        return {self.rules[call.name].name for call in calls}

    def path(self, slot: Slot, scope: Scope = ()) -> FieldPath:
        """The value that a slot means, where the variables of lists stand for these items."""
        return resolved(slot.path, scope, self.lets)


def only(*items: Item) -> Choice:
    """Some items as one."""
    return Choice((items,), (1.0,))


def wordings(item: Item) -> tuple[Wording, ...]:
    """The wordings directly inside an item."""
    match item:
        case Choice(options) | AnyOrder(options) | Save(options=options):
            return options
        case Each(body=body) | Modified(body) | Recall(otherwise=body):
            return (body,)
    return ()


def rebuilt(item: Item, change: Callable[[Wording], Wording]) -> Item:
    """The item with each wording directly inside it changed."""
    match item:
        case Choice(is_list=True):
            return item
        case Choice() | Save():
            return replace(item, options=tuple(map(change, item.options)))
        case AnyOrder():
            return replace(item, parts=tuple(map(change, item.parts)))
        case Each() | Modified():
            return replace(item, body=change(item.body))
        case Recall():
            return replace(item, otherwise=change(item.otherwise))
    return item


def changed_rules(
    rules: Mapping[str, Rule], change: Callable[[Wording], Wording]
) -> dict[str, Rule]:
    return {name: replace(rule, body=rebuilt(rule.body, change)) for name, rule in rules.items()}  # type: ignore[arg-type]


def descend(item: Item) -> Iterator[Item]:
    """The item and all those written inside it. Calls are not followed, nor plain lists."""
    yield item
    if not (isinstance(item, Choice) and item.is_list):
        for wording in wordings(item):
            for inner in wording:
                yield from (inner,) if type(inner) in (Literal, Sign) else descend(inner)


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
