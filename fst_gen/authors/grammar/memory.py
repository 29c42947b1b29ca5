"""What a text has said that it may say again: Tracery's saved choices, and `<same ...>`.

Such words are not given to the pen, but recorded on a tape, which is played when they are due.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from fst_gen.authors.grammar.modifiers import modified
from fst_gen.authors.grammar.spelling import Blank, Reworked, hiding, spelled
from fst_gen.authors.grammar.syntax import Hidden, Item, Literal, Modifier, Wording

Tape = tuple[Item | Blank, ...]
Stack = tuple[tuple[Tape, ...], ...]
"""Each time that a name was saved, latest last: the texts to choose among."""


@dataclass(frozen=True)
class Record:
    """Begin a tape."""


@dataclass(frozen=True)
class Keep:
    """Save the last so many tapes under a name. Those saved before matter only if it `stacks`."""

    name: str
    tapes: int
    stacks: bool


@dataclass(frozen=True)
class Apply:
    """Play the last tape, changed."""

    modifiers: tuple[Modifier, ...]


class Memory(NamedTuple):
    saved: frozenset[tuple[str, Stack]] = frozenset()
    tapes: tuple[Tape, ...] = ()  # being recorded, innermost last

    def recalled(self, name: str) -> tuple[Tape, ...]:
        return (self._stack(name) or [()])[-1]

    def recording(self) -> "Memory":
        return Memory(self.saved, (*self.tapes, ()))

    def with_item(self, item: Item | Blank) -> "Memory":
        return Memory(self.saved, (*self.tapes[:-1], (*self.tapes[-1], item)))

    def kept(self, keep: Keep) -> "Memory":
        stack = (*self._stack(keep.name) * keep.stacks, self.tapes[-keep.tapes :])
        return Memory(self._with(keep.name, stack), self.tapes[: -keep.tapes])

    def popped(self, name: str) -> "Memory":
        return Memory(self._with(name, self._stack(name)[:-1]), self.tapes)

    def applied(self, apply: Apply) -> tuple["Memory", Wording]:
        tape: tuple[Item, ...] = self.tapes[-1]  # type: ignore[assignment]  # Tracery has no slots
        known = (Literal(item.stand_in) if isinstance(item, Hidden) else item for item in tape)
        text = modified(spelled(known), apply.modifiers)
        said: Wording = (Literal(text),) * bool(text)
        if any(isinstance(item, Hidden) for item in tape):
            said = hiding(text, Reworked(tape, apply.modifiers))
        return Memory(self.saved, self.tapes[:-1]), said

    def only(self, names: frozenset[str]) -> "Memory":
        saved = frozenset(pair for pair in self.saved if pair[0] in names)
        return self._replace(saved=saved) if len(saved) < len(self.saved) else self

    def _stack(self, name: str) -> Stack:
        return next((stack for saved, stack in self.saved if saved == name), ())

    def _with(self, name: str, stack: Stack) -> frozenset[tuple[str, Stack]]:
        others = frozenset(pair for pair in self.saved if pair[0] != name)
        return others | {(name, stack)} if stack else others


def instance(hidden: Hidden, number: int) -> Hidden:
    """The same words each time that they are played, unless they are known to be already."""
    is_known = hidden.instance is not None or isinstance(hidden.source, Reworked)
    return hidden if is_known else replace(hidden, instance=number, members=0)
