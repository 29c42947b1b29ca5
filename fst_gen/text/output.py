"""Generated text, as the API returns it."""

import html
import json
import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, overload

import numpy as np

from fst_gen.arrays import Floats, Ints
from fst_gen.text.passage import Passage
from fst_gen.text.prose import paragraphs, render, wrapped

Format = Literal["text", "lines", "jsonl"]
_BY_LINE = ("lines", "letters")
_SHORT = reprlib.Repr()
_SHORT.maxstring = 70
_SHOWN = 200  # sentences or documents, in a notebook


@dataclass(frozen=True)
class Sentence:
    """One generated sentence or, from a document author, one document."""

    text: str
    tokens: list[str]  # as written, punctuation included
    cost: float  # −ln of its probability under the author
    extras: Mapping[str, Any] = field(default_factory=dict)  # a document's record and slots

    def __str__(self) -> str:
        return self.text

    def __hash__(self) -> int:
        return hash(self.text)


@dataclass(frozen=True, eq=False, repr=False)
class Text(Sequence[Sentence]):
    """A sequence of sentences; `str(text)` is the prose."""

    passage: Passage
    costs: Floats

    @classmethod
    def lazily(cls, later: Callable[[str], Any], **known: Any) -> Self:
        """A field that is not known is had from `later` if it is asked for. Most never are."""
        text = cls.__new__(cls)
        vars(text).update(known, _later=(later,))
        return text

    if not TYPE_CHECKING:  # which would take any name for an attribute

        def __getattr__(self, name: str) -> Any:
            if name not in self.__dataclass_fields__ or "_later" not in vars(self):
                raise AttributeError(name)
            later, *given = self._later
            return vars(self).setdefault(name, later(*given, name))

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def single(self, index: int) -> Self:
        """The same as `self[index : index + 1]`, at next to no cost if it is only printed."""
        known = vars(text := object.__new__(type(self)))
        known["lines"], known["prose"] = [self.lines[index]], self._each_alone[index]
        known["_later"] = self._field_of, index
        return text

    def _field_of(self, index: int, name: str) -> Any:
        return getattr(self.take(np.array([index])), name)

    @cached_property
    def _each_alone(self) -> list[str]:
        by_line = self.passage.vocabulary.tokenizer in _BY_LINE
        return self.lines if by_line else list(map(wrapped, self.lines))

    @classmethod
    def join(cls, parts: Sequence["Text"]) -> "Text":
        if len(parts) == 1:
            return parts[0]
        costs = np.concatenate([part.costs for part in parts])
        return cls(Passage.join([part.passage for part in parts]), costs)

    def take(self, items: Ints) -> "Text":
        return Text(self.passage.take(items), self.costs[items])

    @cached_property
    def lines(self) -> list[str]:
        """The prose of each sentence."""
        return render(self.passage)

    def __len__(self) -> int:
        return len(self.costs)

    @overload
    def __getitem__(self, index: int) -> Sentence: ...
    @overload
    def __getitem__(self, index: slice) -> "Text": ...
    def __getitem__(self, index: int | slice) -> "Sentence | Text":
        if isinstance(index, slice):
            return self.take(np.arange(len(self))[index])
        if not -len(self) <= index < len(self):
            raise IndexError(f"the text has only {len(self):,} items")
        return self.sentence(range(len(self))[index])

    def __iter__(self) -> Iterator[Sentence]:
        return map(self.sentence, range(len(self)))

    def sentence(self, index: int) -> Sentence:
        # Adding 0.0 turns the −0.0 of a certain sentence into 0.0.
        cost = max(float(self.costs[index]), 0.0) + 0.0
        return Sentence(self.lines[index], self.passage.tokens(index), cost)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Text) and self.lines == other.lines

    @cached_property
    def prose(self) -> str:
        if self.passage.vocabulary.tokenizer in _BY_LINE:
            return "\n".join(self.lines)
        return paragraphs(self.passage)

    @property
    def gap(self) -> str:
        """What stands between this and the next block of a stream, after its last line end."""
        return ""

    def __str__(self) -> str:
        return self.prose

    def _repr_html_(self) -> str:
        """A notebook shows the beginning of the prose."""
        shown = str(self[:_SHOWN]) if len(self) > _SHOWN else str(self)
        more = f"\n\n… and {len(self) - _SHOWN:,} more" * (len(self) > _SHOWN)
        return f'<div style="white-space: pre-wrap">{html.escape(shown)}{more}</div>'

    def __repr__(self) -> str:
        first = ", ".join(map(_SHORT.repr, self[:3].lines))
        return f"Text([{first}]{', ...' if len(self) > 3 else ''})"

    def formatted(self, output_format: Format) -> str:
        """The text as the command writes it, with a line end last."""
        if output_format == "jsonl":
            rows = ({"text": s.text, "tokens": s.tokens, "cost": s.cost, **s.extras} for s in self)
            return "\n".join(map(json.JSONEncoder(ensure_ascii=False).encode, rows)) + "\n"
        return (str(self) if output_format == "text" else "\n".join(self.lines)) + "\n"
