"""Generated text, as the API returns it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np

from fst_gen.arrays import Floats, Ints
from fst_gen.text.passage import Passage
from fst_gen.text.prose import paragraphs, render

Format = Literal["text", "lines", "jsonl"]


@dataclass(frozen=True)
class Sentence:
    """One generated sentence or, from a document author, one document."""

    text: str
    tokens: list[str]  # as written, punctuation included
    cost: float  # −ln of its probability under the author
    extras: Mapping[str, Any] = field(default_factory=dict)  # a document's record and slots

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False, repr=False)
class Text(Sequence[Sentence]):
    """A sequence of sentences; `str(text)` is the prose."""

    passage: Passage
    costs: Floats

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
        return self.sentence(range(len(self))[index])

    def __iter__(self) -> Iterator[Sentence]:
        return map(self.sentence, range(len(self)))

    def sentence(self, index: int) -> Sentence:
        # Adding 0.0 turns the −0.0 of a certain sentence into 0.0.
        cost = max(float(self.costs[index]), 0.0) + 0.0
        return Sentence(self.lines[index], self.passage.tokens(index), cost)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Text) and self.lines == other.lines

    def __str__(self) -> str:
        if self.passage.vocabulary.tokenizer in ("lines", "letters"):
            return "\n".join(self.lines)
        return paragraphs(self.passage)

    def __repr__(self) -> str:
        return f"Text({self.lines[:3]!r}{', ...' if len(self) > 3 else ''})"

    def formatted(self, output_format: Format) -> str:
        """The text as the command writes it, with a line end last."""
        if output_format == "jsonl":
            rows = ({"text": s.text, "tokens": s.tokens, "cost": s.cost, **s.extras} for s in self)
            return "\n".join(map(json.JSONEncoder(ensure_ascii=False).encode, rows)) + "\n"
        return (str(self) if output_format == "text" else "\n".join(self.lines)) + "\n"
