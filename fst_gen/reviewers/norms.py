"""A writer's or a style's norms together: what `--like` names."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fst_gen import storage
from fst_gen.errors import FstGenError, did_you_mean
from fst_gen.measures.diversity import check_bin_size
from fst_gen.options import MATCHED
from fst_gen.reviewers.kinds.base import AnyAuthor, Reviewer
from fst_gen.reviewers.kinds.length_norm import Blend, LengthNorm
from fst_gen.reviewers.norms_file import (
    Measurement,
    from_json,
    is_reviewer_file,
    module_of,
    to_json,
)
from fst_gen.text.files import PathLike
from fst_gen.text.passage import Passage
from fst_gen.text.tokens import Tokenizer
from fst_gen.text.writing import refuse_to_replace_source, write_text

if TYPE_CHECKING:
    import pynini

log = logging.getLogger("fst_gen")

_STYLES = Path(__file__).parent.parent / "data" / "styles"


@dataclass(frozen=True, eq=False)
class Norms(Reviewer):
    """Reviewers by kind. Each kind is measured only when it is first asked for."""

    name: str
    tokenizer: Tokenizer | None  # None if the figures suit any
    kinds: Mapping[str, Callable[[], Sequence[Reviewer]]]
    names_of_files = ("name",)
    _measured: dict[str, Sequence[Reviewer]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, text: Passage, name: str, how: Measurement | None = None) -> "Norms":
        how = how or Measurement()
        check_bin_size(how.bin_size)
        kinds = {kind: partial(_measure, kind, text, name, how) for kind in MATCHED}
        norms = cls(name, text.vocabulary.tokenizer, kinds)
        norms.matching()  # a text that has not even the usual norm is refused at once
        return norms

    @classmethod
    def from_json(cls, text: str, name: str) -> "Norms":
        tokenizer, kinds = from_json(text, name)
        return cls(name, tokenizer, {kind: partial(list, found) for kind, found in kinds.items()})

    def of_kind(self, kind: str) -> Sequence[Reviewer]:
        if kind not in self._measured:
            self._measured[kind] = self.kinds[kind]()
        return self._measured[kind]

    def measurable(self, *, telling: bool = False) -> Iterator[Reviewer]:
        """The reviewers of every kind that the text is long enough for."""
        for kind in self.kinds:
            try:
                yield from self.of_kind(kind)
            except FstGenError as error:
                if telling:
                    log.warning("The reviewer has no norm for %s. %s", kind, error)

    def matching(self, match: str | Iterable[str] | None = None) -> list[Reviewer]:
        """The reviewers of the given kinds. By default: length, or whatever a style has."""
        named = match.split(",") if isinstance(match, str) else match
        if named is None:
            named = ["length"] if "length" in self.kinds else self.kinds
        kinds = list(dict.fromkeys(kind.strip().lower() for kind in named))
        for kind in set(kinds) - {"all", *self.kinds}:
            problem = (
                f"{self.name} has no such norm" if kind in MATCHED else "there is no such norm"
            )
            raise FstGenError(
                f"--match {kind}: {problem}.{did_you_mean(kind, self.kinds)} "
                f"Choose from {', '.join(self.kinds)} or all."
            )
        if "all" in kinds:
            kinds = list(self.kinds)
        return [reviewer for kind in kinds for reviewer in self.of_kind(kind)]

    @property
    def length(self) -> LengthNorm:
        (norm,) = self.matching("length")
        assert isinstance(norm, LengthNorm)
        return norm

    def to_fst(
        self, author: AnyAuthor, *, lam: float = 0.0, blend: Blend = "exact", arc_type: str = "log"
    ) -> "pynini.Fst":
        """The length reviewer's acceptor; the other norms are not finite-state."""
        offer = author.whole()
        self.check_tokenizer(offer.vocabulary.tokenizer, offer.name)
        return self.length.to_fst(author, lam=lam, blend=blend, arc_type=arc_type)

    def check_tokenizer(self, tokenizer: Tokenizer, author: str) -> None:
        both_count_words = {self.tokenizer, tokenizer} == {"natural", "lines"}
        if self.tokenizer not in (None, tokenizer) and not both_count_words:
            raise FstGenError(
                f"{self.name} was made with the {self.tokenizer} tokenizer and {author} with the "
                f"{tokenizer} one. Compile both with the same --tokenizer."
            )

    def facts(self) -> dict[str, object]:
        """What `fst-gen info` shows."""
        facts: dict[str, object] = {"reviewer": self.name, "tokenizer": self.tokenizer or "any"}
        for kind in self.kinds:
            facts[kind] = "; ".join(reviewer.summary() for reviewer in self.of_kind(kind))
        return facts

    def save(
        self, path: PathLike, *, author: AnyAuthor | None = None, arc_type: str | None = None
    ) -> None:
        """Write a reviewer file or, if the name ends in .fst, an author's length acceptor."""
        if (Path(path).suffix.lower() == ".fst") != (author is not None) or (
            arc_type and not author
        ):
            raise FstGenError(
                f"{path}: a length acceptor is made for one author. Give both --author and a name "
                "that ends in .fst, or else neither, for a reviewer file."
            )
        if author is None:
            if not (Path(path).is_file() and is_reviewer_file(path)):
                refuse_to_replace_source(path, self.made_from())
            write_text(path, to_json(self.tokenizer, self.measurable(telling=True)))
        else:
            storage.save(self, path, partial(self.to_fst, author), arc_type)

    def __repr__(self) -> str:
        return f"<Norms of {self.name}>"

    def __str__(self) -> str:
        return f"--like {self.name}"


def _measure(kind: str, text: Passage, name: str, how: Measurement) -> list[Reviewer]:
    return module_of(kind).measure(text, name, how)


def style_names() -> list[str]:
    return sorted({path.name.partition(".")[0] for path in _STYLES.glob("*.json")})


def built_in_style(name: str, tokenizer: Tokenizer) -> Norms:
    """`natural` figures serve `lines` too, since both count words."""
    paper = _STYLES / f"{name}.paper.json"
    path = paper if tokenizer == "paper" and paper.exists() else _STYLES / f"{name}.json"
    return replace(Norms.from_json(path.read_text("utf-8"), name), tokenizer=tokenizer)
