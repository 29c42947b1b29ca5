"""Hard constraints on the words of a text. Words are compared folded, and punctuation aside."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from fst_gen.arrays import first_alike
from fst_gen.errors import FstGenError, did_you_mean
from fst_gen.machine.product import Acceptor
from fst_gen.reviewers.base import FiniteStateReviewer, Repertoire, Reviewer
from fst_gen.text.tokens import folded_tokens, is_word
from fst_gen.text.vocabulary import Vocabulary

Prefix = tuple[str, ...]  # the part of a phrase that has been read
_FOUND: frozenset[Prefix] = frozenset([("found", "for", "good", "")])  # no token is empty


class _PhraseAcceptor(Acceptor[frozenset[Prefix]]):
    """Remembers which prefixes of its phrases the text now ends with.

    A mark in the text is passed over, unless the phrase has that mark at that place.
    """

    def __init__(self, rule: "PhraseConstraint", vocabulary: Vocabulary) -> None:
        self.rule = rule
        self.pieces = vocabulary.pieces
        self.phrases = {folded_tokens(phrase, vocabulary.tokenizer) for phrase in rule.listed()}
        self.prefixes = {p[:end] for p in self.phrases for end in range(1, len(p) + 1)}
        self.start = frozenset([()])
        named = {token for phrase in self.phrases for token in phrase}
        # Of a label that no phrase names, all that matters is whether it holds a word.
        self.alike = first_alike(
            any(map(is_word, pieces)) if named.isdisjoint(pieces) else pieces
            for pieces in self.pieces
        )

    def step(self, memory: frozenset[Prefix], label: int) -> tuple[frozenset[Prefix], float] | None:
        for token in self.pieces[label]:
            if memory == _FOUND:
                break
            longer = {(*prefix, token) for prefix in memory} & self.prefixes
            if not self.rule.at_end and not longer.isdisjoint(self.phrases):
                return None if self.rule.forbids else (_FOUND, 0.0)
            if not is_word(token):
                longer |= memory
            memory = frozenset(longer if self.rule.at_start else longer | {()})
        return (memory, 0.0) if memory else None

    def final_cost(self, memory: frozenset[Prefix]) -> float:
        found = memory == _FOUND or not memory.isdisjoint(self.phrases)
        return 0.0 if found or self.rule.forbids else math.inf


class PhraseConstraint(FiniteStateReviewer):
    at_start: ClassVar[bool] = False
    at_end: ClassVar[bool] = False
    forbids: ClassVar[bool] = False

    @abstractmethod
    def listed(self) -> Sequence[str]:
        """The phrases, as they were given."""

    def __post_init__(self) -> None:
        if not all(folded_tokens(phrase, "natural") for phrase in self.listed()):
            raise FstGenError(f"{self}: a phrase is empty. Give one or more words.")

    def acceptor(self, author: Repertoire) -> _PhraseAcceptor:
        return _PhraseAcceptor(self, author.vocabulary)


@dataclass(frozen=True)
class Contains(PhraseConstraint):
    """The text has this word or phrase."""

    phrase: str
    option: ClassVar[str] = "--contains"
    growth = 2

    def listed(self) -> Sequence[str]:
        return [self.phrase]

    def obstacle(self, vocabulary: Vocabulary) -> str:
        known = dict.fromkeys(token for pieces in vocabulary.pieces for token in pieces)
        for token in folded_tokens(self.phrase, vocabulary.tokenizer):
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


@dataclass(frozen=True, init=False)
class Ban(PhraseConstraint):
    """The text has none of these words or phrases."""

    phrases: Sequence[str]
    forbids = True

    def __init__(self, phrases: str | Iterable[str]) -> None:
        object.__setattr__(self, "phrases", _listed(phrases))
        self.__post_init__()

    def listed(self) -> Sequence[str]:
        return self.phrases

    def __str__(self) -> str:
        return f"--ban {', '.join(map(repr, self.phrases[:3]))}{', ...' * (len(self.phrases) > 3)}"


@dataclass(frozen=True, init=False)
class OnlyWords(FiniteStateReviewer):
    """The text has no word but these. Punctuation is always allowed."""

    words: Sequence[str]

    def __init__(self, words: str | Iterable[str]) -> None:
        object.__setattr__(self, "words", _listed(words))

    def acceptor(self, author: Repertoire) -> "_LabelFilter":
        tokenizer = author.vocabulary.tokenizer
        known = {token for word in self.words for token in folded_tokens(word, tokenizer)}
        pieces = author.vocabulary.pieces
        return _LabelFilter([not any(map(is_word, set(tokens) - known)) for tokens in pieces])

    def __str__(self) -> str:
        return "--vocabulary"


class _LabelFilter(Acceptor[bool]):
    start = True

    def __init__(self, allowed: list[bool]) -> None:
        self.allowed = allowed
        self.alike = first_alike(allowed)

    def step(self, memory: bool, label: int) -> tuple[bool, float] | None:
        return (memory, 0.0) if self.allowed[label] else None


@dataclass(frozen=True)
class Distinct(Reviewer):
    """No text is given twice: sampling is without replacement."""

    def __str__(self) -> str:
        return "--distinct"


def _listed(phrases: str | Iterable[str]) -> list[str]:
    return [phrases] if isinstance(phrases, str) else list(phrases)
