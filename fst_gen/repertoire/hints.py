"""What reviewers can tell an author whose sentences must be searched for."""

from collections.abc import Iterable
from dataclasses import dataclass

from fst_gen.text.tokens import is_word, split_tokens


@dataclass(frozen=True)
class Hints:
    """Where to look. They guarantee nothing: the reviewers' acceptors still judge what is found."""

    first: tuple[str, ...] = ()  # phrases that a sentence must open with
    anywhere: tuple[str, ...] = ()
    last: tuple[str, ...] = ()
    only: tuple[frozenset[str], ...] = ()  # sets of folded words; each word must be in them all
    counted: tuple[str, ...] = ()  # phrases that a norm may want more of

    @classmethod
    def join(cls, parts: Iterable["Hints | None"]) -> "Hints":
        columns = zip(*(vars(part).values() for part in parts if part), strict=True)
        return cls(*(sum(column, ()) for column in columns))

    @property
    def required(self) -> tuple[str, ...]:
        return self.first + self.anywhere + self.last

    @property
    def fewest_words(self) -> int:
        """A lower bound, since phrases may overlap."""
        words = (sum(map(is_word, split_tokens(phrase, "natural"))) for phrase in self.required)
        return max([1, *words])
