"""Commas and conjunctions between parts that may turn out empty.

A conjunction goes before the last part that says anything, which is not known in time. So each
part begins with a guess. Just one series of guesses fits each text, and the others are void.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from fst_gen.authors.grammar.syntax import Literal, Sign, Wording


class Said(Enum):
    """What a list has said so far."""

    NOTHING = auto()
    FIRST = auto()
    COMMA = auto()  # so more must come
    ALL = auto()


class Event(Enum):
    OPEN = auto()
    END_PART = auto()
    CLOSE = auto()


@dataclass(frozen=True)
class Joint:
    """The place before a part, where the guess is made."""

    conjunction: str


@dataclass(frozen=True)
class Guess:
    said: Said
    is_empty: bool


class OpenList(NamedTuple):
    said: Said = Said.NOTHING
    is_guessed_empty: bool = True
    is_empty: bool = True


Lists = tuple[OpenList, ...]


def separator(conjunction: str | None, *, before_last: bool) -> Wording:
    if conjunction is None:
        return (Sign.SPACE,)
    return (Sign.SPACE, Literal(conjunction if before_last else ","), Sign.SPACE)


def guesses(joint: Joint, said: Said) -> list[tuple[Wording, Guess]]:
    """What may be written before the next part, and what that supposes."""
    ways: list[tuple[Wording, Guess]] = [((), Guess(said, is_empty=True))]
    if said is Said.NOTHING:
        ways.append(((), Guess(Said.FIRST, is_empty=False)))
    elif said is not Said.ALL:
        for then in (Said.COMMA, Said.ALL):
            before = separator(joint.conjunction, before_last=then is Said.ALL)
            ways.append((before, Guess(then, is_empty=False)))
    return ways


def after_words(lists: Lists) -> Lists:
    return tuple(each._replace(is_empty=False) for each in lists)


def after(lists: Lists, event: Event | Guess) -> tuple[Lists, bool]:
    """The open lists after an event, and whether it shows a guess to be wrong."""
    if event is Event.OPEN:
        return (*lists, OpenList()), False
    *outer, last = lists
    if isinstance(event, Guess):
        return (*outer, OpenList(event.said, event.is_empty)), False
    if event is Event.END_PART:
        return (*outer, OpenList(last.said)), last.is_empty != last.is_guessed_empty
    return tuple(outer), last.said is Said.COMMA
