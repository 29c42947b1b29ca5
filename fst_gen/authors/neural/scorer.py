"""The protocol behind a language-model author, and what is worked out once about its tokens."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints
from fst_gen.errors import FstGenError
from fst_gen.text.tokens import ENDS, is_word

Tokens = tuple[int, ...]


@runtime_checkable
class TokenScorer(Protocol):
    """Anything that scores the next token. It holds its own prompt."""

    @property
    def pieces(self) -> Sequence[bytes]:
        """The UTF-8 of each token, spaces included. An empty one ends the text."""

    def encode(self, text: str) -> Sequence[int]:
        """Tokens whose pieces spell the text."""

    def score(self, written: Tokens, branches: Sequence[Tokens]) -> Floats:
        """Logits [branches, tokens] of what follows the prompt, `written` and each branch.

        `written` only grows within a text. Where it holds a token that ends the text, the model
        wished to stop, and more is wanted. As a rule, a branch is one token longer than one of
        the call before, so a runtime may keep what it has computed.
        """


class Reader:
    """A scorer at a temperature, with its tokens sorted into kinds."""

    def __init__(self, scorer: TokenScorer, temperature: float) -> None:
        self.scorer, self.temperature, self.pieces = scorer, temperature, list(scorer.pieces)
        if not all(isinstance(piece, bytes) for piece in self.pieces):
            raise FstGenError("The scorer's pieces must be bytes. Give each as piece.encode().")
        # A part of a character reads as U+FFFD here.
        self.texts = [piece.decode(errors="replace") for piece in self.pieces]

    def log_probs(self, written: Tokens, branches: Sequence[Tokens]) -> Floats:
        logits = np.asarray(self.scorer.score(written, branches), np.float32)
        if logits.shape != (len(branches), len(self.pieces)):
            raise FstGenError(
                f"The scorer gave an array of shape {logits.shape}. Give a row for each of the "
                f"{len(branches)} branches, and a column for each of the {len(self.pieces)} pieces."
            )
        if not np.isfinite(top := logits.max(axis=1, keepdims=True)).all():
            raise FstGenError("The model's scores are not numbers. Check its weights.")
        logits = (logits - top) / np.float32(self.temperature)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return np.asarray(logits)

    def encode(self, text: str) -> Tokens:
        tokens = self.scorer.encode(text)
        if tokens is None or not all(token in range(len(self.pieces)) for token in tokens):
            raise FstGenError(
                f"The scorer encoded {text!r} as {tokens!r:.60}. Give a list of places in `pieces`."
            )
        return tuple(tokens)

    def spell(self, tokens: Sequence[int]) -> bytes:
        return b"".join([self.pieces[token] for token in tokens])

    def where(self, test: Callable[[str], object]) -> Bools:
        return np.array([bool(test(text)) for text in self.texts])

    @cached_property
    def ends_text(self) -> Bools:
        return self.where(lambda text: not text)

    @cached_property
    def is_blank(self) -> Bools:
        return self.where(str.isspace)

    @cached_property
    def breaks_line(self) -> Bools:
        return self.where(lambda text: "\n" in text)

    @cached_property
    def has_letters(self) -> Bools:
        return self.where(is_word)

    @cached_property
    def is_spaced(self) -> Bools:
        return self.where(lambda text: text[:1].isspace())

    @cached_property
    def joins(self) -> Bools:
        """The tokens that would make a word longer."""
        return self.where(re.compile("[A-Za-z-]").match)

    @cached_property
    def stops(self) -> Bools:
        """The tokens that could end a sentence."""
        return self.where(set(ENDS).intersection) & ~self.has_letters

    @cached_property
    def opens(self) -> Bools:
        """The tokens which, after such a stop, show that it did."""
        return self.is_spaced & ~self.stops & self.where(lambda t: not t.lstrip()[:1].islower())


def likeliest(log_probs: Floats, most: int, within: float = np.inf) -> Ints:
    """Up to `most` tokens, whose log probabilities are `within` so much of the best."""
    near = np.flatnonzero(log_probs > log_probs.max(initial=-1e30) - within)
    return near if len(near) <= most else near[np.argpartition(log_probs[near], -most)[-most:]]
