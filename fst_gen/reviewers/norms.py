"""A writer's or a style's norms together: what `--like` names."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from fst_gen.errors import FstGenError, did_you_mean
from fst_gen.measures.diversity import BIN_SIZE, check_bin_size
from fst_gen.measures.lengths import LengthModel
from fst_gen.measures.lexicons import built_in, rate_names, rate_per_thousand
from fst_gen.reviewers.base import Repertoire, Reviewer
from fst_gen.reviewers.diversity import Diversity
from fst_gen.reviewers.length import Blend, LengthHistogram, LengthNorm
from fst_gen.reviewers.phrases import PhraseLengths
from fst_gen.reviewers.rates import Rate
from fst_gen.text.files import PathLike, write_text
from fst_gen.text.passage import Passage
from fst_gen.text.tokens import Tokenizer

if TYPE_CHECKING:
    import pynini

KINDS = ("length", "diversity", "rates", "phrases")
_MIN_WORDS_FOR_RATES = 200


@dataclass(frozen=True, eq=False)
class Norms(Reviewer):
    """Reviewers by kind. Each kind is measured only when it is first asked for."""

    name: str
    tokenizer: Tokenizer | None  # None if the figures suit any
    kinds: Mapping[str, Callable[[], Sequence[Reviewer]]]

    @classmethod
    def of(
        cls,
        text: Passage,
        name: str,
        *,
        length_model: LengthModel = "empirical",
        bin_size: int = BIN_SIZE,
        keep_closed_class: bool = False,
        lexicons: Mapping[str, Sequence[str]] | None = None,
    ) -> "Norms":
        check_bin_size(bin_size)
        length = LengthHistogram.of(text.sentence_lengths, length_model, name)
        kinds: dict[str, Callable[[], Sequence[Reviewer]]] = {
            "length": lambda: [length],
            "diversity": lambda: [
                Diversity.of(text, name, bin_size=bin_size, keep_closed_class=keep_closed_class)
            ],
            "rates": lambda: _rates_of(text, name, lexicons or {}),
            "phrases": lambda: [PhraseLengths.of(text, name)],
        }
        return cls(name, text.vocabulary.tokenizer, {k: cache(make) for k, make in kinds.items()})

    def matching(self, match: str | Iterable[str] | None = None) -> list[Reviewer]:
        """The reviewers of the given kinds. By default: length, or whatever a style has."""
        named = match.split(",") if isinstance(match, str) else match
        if named is None:
            named = ["length"] if "length" in self.kinds else self.kinds
        kinds = list(dict.fromkeys(kind.strip().lower() for kind in named))
        for kind in set(kinds) - {"all", *self.kinds}:
            problem = f"{self.name} has no such norm" if kind in KINDS else "there is no such norm"
            raise FstGenError(
                f"--match {kind}: {problem}.{did_you_mean(kind, self.kinds)} "
                f"Choose from {', '.join(self.kinds)} or all."
            )
        if "all" in kinds:
            kinds = list(self.kinds)
        return [reviewer for kind in kinds for reviewer in self.kinds[kind]()]

    @property
    def length(self) -> LengthNorm:
        (norm,) = self.matching("length")
        assert isinstance(norm, LengthNorm)
        return norm

    def to_fst(
        self, author: Repertoire, *, lam: float = 0.0, blend: Blend = "exact"
    ) -> "pynini.Fst":
        """The length reviewer's acceptor; the other norms are not finite-state."""
        self.check_tokenizer(author.vocabulary.tokenizer, author.name)
        return self.length.to_fst(author, lam=lam, blend=blend)

    def check_tokenizer(self, tokenizer: Tokenizer, author: str) -> None:
        if self.tokenizer not in (None, tokenizer):
            raise FstGenError(
                f"{self.name} was made with the {self.tokenizer} tokenizer and {author} with the "
                f"{tokenizer} one. Compile both with the same --tokenizer."
            )

    def facts(self) -> dict[str, object]:
        """What `fst-gen info` shows."""
        facts: dict[str, object] = {"reviewer": self.name, "tokenizer": self.tokenizer or "any"}
        for kind, reviewers in self.kinds.items():
            facts[kind] = "; ".join(reviewer.summary() for reviewer in reviewers())
        return facts

    def save(self, path: PathLike) -> None:
        """Write a reviewer file with every norm that can be measured."""
        from fst_gen.reviewers.norms_file import to_json  # which needs this class

        write_text(path, to_json(self))

    def __str__(self) -> str:
        return f"--like {self.name}"


def _rates_of(text: Passage, name: str, lexicons: Mapping[str, Sequence[str]]) -> list[Rate]:
    if (words := text.word_counts.sum()) < _MIN_WORDS_FOR_RATES:
        raise FstGenError(
            f"{name}: too short to fit rates. It has {words} words; "
            f"use {_MIN_WORDS_FOR_RATES} or more, or state each --rate."
        )
    lists = {**{listed: built_in(listed) for listed in rate_names()}, **lexicons}
    return [
        Rate(listed, round(rate_per_thousand(text, entries) or 0, 4), lexicons.get(listed))
        for listed, entries in lists.items()
    ]
