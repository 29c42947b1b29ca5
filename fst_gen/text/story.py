"""Connected text, which keeps the spacing and the paragraphs that its author gave it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from fst_gen.arrays import Floats, Ints
from fst_gen.labels import BOUNDARY, RESERVED
from fst_gen.text.output import Format, Text
from fst_gen.text.passage import Passage
from fst_gen.text.prose import WIDTH
from fst_gen.text.tokens import SPACE_AFTER, SPACE_BEFORE, WORD
from fst_gen.text.vocabulary import Vocabulary

NEW_PARAGRAPH = "\n\n"


def passage_of(lines: Sequence[str]) -> Passage:
    """One sentence for each line, which prints as that very line."""
    entries: dict[tuple[str, int], int] = {}
    labels = []
    for line in lines:
        spaced = True
        for piece in filter(None, WORD.split(line)):
            if token := piece.strip():
                spacing = SPACE_AFTER | SPACE_BEFORE * (spaced or piece[0] == " ")
                labels.append(entries.setdefault((token, spacing), len(entries) + len(RESERVED)))
            spaced = piece[-1] == " "
        labels.append(BOUNDARY)
    vocabulary = Vocabulary.of([t for t, _ in entries], spacing=[s for _, s in entries])
    return Passage.of_sentences(vocabulary, np.array(labels, np.int32))


@dataclass(frozen=True, eq=False, repr=False)
class Story(Text):
    """A text, or the next part of one. Parts, formatted and put end to end, give the whole."""

    gaps: Sequence[str] = ()  # before each sentence: nothing, a space or NEW_PARAGRAPH
    column: int = 0  # where the part before this one left off
    goes_on: bool = False  # whether another part follows

    @classmethod
    def of(cls, lines: Sequence[str], costs: Floats, gaps: Sequence[str]) -> "Story":
        return cls(passage_of(lines), costs, gaps)

    @classmethod
    def join(cls, parts: Sequence[Text]) -> "Story":
        return cls.of(
            [line for part in parts for line in part.lines],
            np.concatenate([part.costs for part in parts]),
            [gap for part in parts for gap in cast(Story, part).gaps],
        )

    def take(self, items: Ints) -> "Story":
        gaps = [self.gaps[item] for item in items.tolist()]
        return Story(self.passage.take(items), self.costs[items], gaps)

    def wrapped(self, column: int) -> tuple[str, int]:
        """The prose, given how full its first line is; and how full it leaves the last."""
        pieces = []
        for gap, line in zip(self.gaps, self.lines, strict=True):
            for word in line.split(" "):
                if not column:
                    gap = ""
                elif gap == " " and column + 1 + len(word) > WIDTH:
                    gap = "\n"
                pieces += [gap, word]
                column, gap = len(word) + (0 if "\n" in gap else column + len(gap)), " "
        return "".join(pieces), column

    def __str__(self) -> str:
        return self.wrapped(0)[0]

    def formatted(self, output_format: Format) -> str:
        if output_format != "text":
            return super().formatted(output_format)
        return self.wrapped(self.column)[0] + "\n" * (not self.goes_on)
