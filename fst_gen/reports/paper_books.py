"""The paper's three books as texts, authors and reviewers, each made once."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fst_gen.api.model import compose
from fst_gen.authors.base import SentenceAuthor
from fst_gen.authors.ngram import train_ngram
from fst_gen.errors import FstGenError
from fst_gen.measures.stats import Stats, excerpt, measure
from fst_gen.reports.book_spacing import BookSpacing
from fst_gen.reports.books import book_paths
from fst_gen.reviewers.norms import Norms
from fst_gen.text.corpus import Source, read_source, tokenize
from fst_gen.text.files import PathLike
from fst_gen.text.passage import Passage

SEED = 1


@dataclass(frozen=True)
class Book:
    """A book under the paper's tokenizer."""

    name: str
    source: Source
    passage: Passage
    stats: Stats
    author: SentenceAuthor  # of trigrams
    norms: Norms

    @classmethod
    def read(cls, name: str, path: Path) -> "Book":
        source = read_source(path)
        passage = tokenize(source.text, "paper", name=source.name)
        author = train_ngram([source], tokenizer="paper")
        return cls(name, source, passage, measure(passage, name), author, Norms.of(passage, name))

    @cached_property
    def _spacing(self) -> BookSpacing:
        return BookSpacing(self.source.text)

    def sample_of(self, text: Passage) -> str:
        """A few lines of a text that was made from this book."""
        return excerpt(text, self._spacing.prose)

    def under(self, norm: "Book", sentences: int, **options: Any) -> Passage:
        """This book's trigram author under another's norms; `options` are those of `compose`."""
        return compose(self.author, norm.norms, **options).sample(sentences, seed=SEED).passage

    def imitation(self, order: int, tokens: int) -> Passage:
        """Independent sentences from an n-gram model with no norm, until they reach `tokens`."""
        author = train_ngram([self.source], order=order, tokenizer="paper")
        plenty = 2 * tokens * len(self.passage) // len(self.passage.labels) + 100
        drawn = compose(author).sample(plenty, seed=SEED).passage
        return drawn.take(np.flatnonzero(drawn.bin_sizes().cumsum() - drawn.bin_sizes() < tokens))


Books = Mapping[str, Book]


def read_books(folder: PathLike) -> Books:
    paths = book_paths(folder)
    for path in paths.values():
        if not path.is_file():
            raise FstGenError(
                f"{path}: there is no such file. Run `make corpora`, or name the folder that "
                "holds the three books with CORPORA=DIR."
            )
    return {name.title(): Book.read(name.title(), path) for name, path in paths.items()}
