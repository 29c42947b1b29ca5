"""Hard constraints on the words of a text. Words are compared folded, and punctuation aside."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints
from fst_gen.calls import called_like
from fst_gen.errors import FstGenError, did_you_mean
from fst_gen.machine.acceptor import AnyAcceptor, ArrayAcceptor
from fst_gen.measures.matching import FOUND, Matcher, Prefixes
from fst_gen.measures.word_parts import SpelledAvoider
from fst_gen.options import Settings
from fst_gen.repertoire import Repertoire
from fst_gen.repertoire.hints import Hints
from fst_gen.repertoire.sight import EVERYTHING, LETTERS, Sight
from fst_gen.reviewers.kinds.base import FiniteStateReviewer, Reviewer
from fst_gen.text.tokens import Tokenizer, folded_tokens, is_word
from fst_gen.text.word_lists import (
    lists_several,
    looks_like_a_file,
    names_word_list,
    read_word_list,
)


class _Avoider(Matcher):
    """Accepts the texts in which a matcher finds nothing."""

    def step(self, memory: Prefixes, label: int) -> tuple[Prefixes, float] | None:
        moved = super().step(memory, label)
        return None if moved == (FOUND, 0) else moved

    def final_cost(self, memory: Prefixes) -> float:
        return 0.0


class PhraseConstraint(FiniteStateReviewer):
    at_start: ClassVar[bool] = False
    at_end: ClassVar[bool] = False
    forbids: ClassVar[bool] = False
    can_wait = True

    @abstractmethod
    def listed(self) -> Sequence[str]:
        """The phrases, as they were given."""

    @property
    def sight(self) -> Sight:
        has_wildcard = self.forbids and any("*" in phrase for phrase in self.listed())
        return EVERYTHING if has_wildcard else Sight(phrases=frozenset(self.listed()))

    def __post_init__(self) -> None:
        if not all(folded_tokens(phrase, "natural") for phrase in self.listed()):
            raise FstGenError(f"{self}: a phrase is empty. Give one or more words.")

    def acceptor(self, author: Repertoire) -> AnyAcceptor:
        kind = _Avoider if self.forbids else Matcher
        return kind(self.listed(), author.vocabulary, at_start=self.at_start, at_end=self.at_end)

    def hints(self) -> Hints:
        phrases = () if self.forbids else tuple(" ".join(p.split()) for p in self.listed())
        if self.at_start:
            return Hints(first=phrases)
        return Hints(last=phrases) if self.at_end else Hints(anywhere=phrases)


@called_like('Contains("red fox"), with one phrase to each')
@dataclass(frozen=True)
class Contains(PhraseConstraint):
    """The text has this word or phrase."""

    phrase: str
    option: ClassVar[str] = "--contains"
    growth = 2

    def listed(self) -> Sequence[str]:
        return [self.phrase]

    def explain(self, repertoire: Repertoire) -> str:
        known = repertoire.vocabulary.labels_with
        for token in folded_tokens(self.phrase, repertoire.vocabulary.tokenizer):
            if token not in known:
                return f"it has no such word as {token!r}.{did_you_mean(token, known)}"
        return ""

    def __str__(self) -> str:
        return f"{self.option} {self.phrase!r}"


class StartsWith(Contains):
    """The text opens with this word or phrase."""

    option, at_start, growth = "--starts-with", True, 1


class EndsWith(Contains):
    """The text closes with this word or phrase."""

    option, at_end, growth = "--ends-with", True, 1


@called_like('Ban(["tom", "red fox"])')
@dataclass(frozen=True, init=False)
class Ban(PhraseConstraint):
    """The text has none of these, even in a compound or before an 's. A * is any letters."""

    phrases: Sequence[str]
    forbids = True

    def __init__(self, phrases: str | Path | Iterable[str]) -> None:
        if isinstance(phrases, str) and lists_several(phrases):
            raise FstGenError(
                f"--ban {phrases!r}: is that a list, or one phrase? Give each word a --ban of its "
                "own, or write the phrase with only spaces between its words."
            )
        object.__setattr__(self, "phrases", _listed(phrases))
        self.__post_init__()

    @classmethod
    def from_option(cls, value: Sequence[str], settings: Settings) -> Iterable[Reviewer]:
        lists = (
            read_word_list(v, settings.encoding) if names_word_list(v) else cls(v).phrases
            for v in value
        )
        return [cls(phrase for phrases in lists for phrase in phrases)]

    def listed(self) -> Sequence[str]:
        return self.phrases

    def acceptor(self, author: Repertoire) -> AnyAcceptor:
        if author.vocabulary.tokenizer == "letters":
            return SpelledAvoider(self.phrases, author.vocabulary)
        return _Avoider(self.phrases, author.vocabulary, within_words=True)

    def __str__(self) -> str:
        return f"--ban {', '.join(map(repr, self.phrases[:3]))}{', ...' * (len(self.phrases) > 3)}"


@called_like('OnlyWords(["the", "cat"])')
@dataclass(frozen=True, init=False)
class OnlyWords(FiniteStateReviewer):
    """The text has no word but these. Punctuation is always allowed."""

    words: Sequence[str]
    can_wait = True

    def __init__(self, words: str | Path | Iterable[str]) -> None:
        object.__setattr__(self, "words", _listed(words))

    @classmethod
    def from_option(cls, value: str, settings: Settings) -> Iterable[Reviewer]:
        return [cls(read_word_list(value, settings.encoding))]

    def acceptor(self, author: Repertoire) -> "_LabelFilter":
        tokenizer = author.vocabulary.tokenizer
        if tokenizer == "letters" and any(folded_tokens(w, tokenizer)[1:] for w in self.words):
            raise FstGenError("--vocabulary: under --tokenizer letters, list one letter a line.")
        known = _folded(tuple(self.words), tokenizer)
        unknown = (set(tokens) - known for tokens in author.vocabulary.pieces)
        return _LabelFilter(np.array([not any(map(is_word, tokens)) for tokens in unknown]))

    def hints(self) -> Hints:
        return Hints(only=(_folded(tuple(self.words), "natural"),))

    def __str__(self) -> str:
        return "--vocabulary"


@lru_cache(maxsize=4)  # a language model asks again at every token
def _folded(words: tuple[str, ...], tokenizer: Tokenizer) -> frozenset[str]:
    return frozenset(token for word in words for token in folded_tokens(word, tokenizer))


class _LabelFilter(ArrayAcceptor):
    def __init__(self, allowed: Bools) -> None:
        self._costs = np.where(allowed, 0, np.inf)

    def advance(self, memory: Ints, symbols: Ints) -> tuple[Ints, Floats]:
        return memory, self._costs[symbols]


@dataclass(frozen=True)
class Distinct(Reviewer):
    """No text is given twice: sampling is without replacement."""

    without_replacement = can_wait = True
    sight = LETTERS

    @classmethod
    def from_option(cls, value: bool, settings: Settings) -> Iterable[Reviewer]:
        return [cls()]

    def __str__(self) -> str:
        return "--distinct"


def _listed(phrases: str | Path | Iterable[str]) -> list[str]:
    if isinstance(phrases, Path):
        return read_word_list(phrases)
    if isinstance(phrases, str) and looks_like_a_file(phrases):
        raise FstGenError(
            f"Is {phrases!r} a word list, or a phrase? Give Path({phrases!r}) or [{phrases!r}]."
        )
    return [phrases] if isinstance(phrases, str) else list(phrases)
