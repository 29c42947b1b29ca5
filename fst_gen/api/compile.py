"""Making authors and reviewers from texts, and opening the files that hold them."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from fst_gen.api.model import Model
from fst_gen.authors.base import Author, SentenceAuthor
from fst_gen.authors.ngram import train_ngram
from fst_gen.calls import called_like
from fst_gen.errors import FstGenError, did_you_mean
from fst_gen.measures.diversity import BIN_SIZE
from fst_gen.measures.lengths import LengthModel
from fst_gen.repertoire.machine_files import is_arpa_file, is_machine_file, open_machine
from fst_gen.reviewers.norms import Norms, built_in_style, style_names
from fst_gen.reviewers.norms_file import Measurement, is_reviewer_file, looks_like_json
from fst_gen.storage import open_model
from fst_gen.text.corpus import Reading, Source, read_source, tokenize_sources
from fst_gen.text.files import MODEL_MAGIC, PathLike, peek, read_text
from fst_gen.text.tokens import Tokenizer

Paths = PathLike | Iterable[PathLike]


@called_like('compile_author("book.txt"), or compile_author(text="Some prose.")')
def compile_author(
    *paths: Paths,
    text: str | Sequence[str] | None = None,
    order: int = 3,
    tokenizer: Tokenizer = "natural",
    weights: Sequence[float] | None = None,
    encoding: str | None = None,
    column: str | None = None,
    keep_headings: bool = False,
) -> SentenceAuthor:
    """An n-gram author from files, folders, "-" for standard input, or strings in `text`.

    Sources are pooled, unless `weights` gives each its share of the sentences.
    """
    sources = read_sources(paths, text, Reading(encoding, column, keep_headings))
    return train_ngram(
        sources,
        order=order,
        tokenizer=tokenizer,
        weights=None if weights is None else list(weights),
    )


@called_like('compile_reviewer("book.txt"), or compile_reviewer(text="Some prose.")')
def compile_reviewer(
    *paths: Paths,
    text: str | Sequence[str] | None = None,
    tokenizer: Tokenizer = "natural",
    length_model: LengthModel = "empirical",
    bin_size: int = BIN_SIZE,
    keep_closed_class: bool = False,
    lexicons: Mapping[str, Sequence[str]] | None = None,
    encoding: str | None = None,
    column: str | None = None,
    keep_headings: bool = False,
) -> Norms:
    """The norms of one writer or a group; or those of a reviewer file or a built-in style."""
    if len(paths) == 1 and text is None and is_style(name := paths[0]):
        return built_in_style(str(name).lower(), tokenizer)
    sources = read_sources(paths, text, Reading(encoding, column, keep_headings))
    if len(sources) == 1 and is_reviewer(sources[0]):
        return Norms.from_json(sources[0].text, sources[0].name)
    return Norms.of(
        tokenize_sources(sources, tokenizer).passage,
        ", ".join(source.name for source in sources),
        Measurement(length_model, bin_size, keep_closed_class, lexicons or {}),
    )


@called_like('load("book.model")')
def load(path: PathLike) -> Any:
    """The Model, Author or Norms that a file holds. An OpenFst or ARPA file gives an author."""
    if (stored := open_stored(path)) is not None:
        return stored
    source = Source(os.fspath(path), read_text(path))
    if not is_reviewer(source):
        raise FstGenError(
            f"{path}: this is not a model, reviewer or OpenFst file. If it is a text, compile it."
        )
    return Norms.from_json(source.text, source.name)


def open_stored(path: PathLike) -> Model | Author | None:
    """What a model, OpenFst or ARPA file holds; None if the file is none of these."""
    start, suffix = peek(path), Path(path).suffix.lower()
    if is_machine_file(path):
        from fst_gen.authors.imported import import_fst

        return import_fst(open_machine(path)[1], str(path))
    if start.startswith(MODEL_MAGIC) and isinstance(stored := open_model(path), Model | Author):
        return stored
    if start.startswith(MODEL_MAGIC[:4]) or (
        suffix in (".model", ".author") and Path(path).is_file() and not is_reviewer_file(path)
    ):
        raise FstGenError(f"{path}: the model file is damaged. Copy or compile it again.")
    if is_arpa_file(path):
        from fst_gen.authors.imported import import_backoff
        from fst_gen.machine.arpa import parse_arpa

        return import_backoff(parse_arpa(read_text(path), str(path)), str(path))
    return None


def is_style(name: object) -> bool:
    """A file of the same name comes first."""
    if not isinstance(name, str) or name == "-" or os.path.lexists(name):
        return False
    if name.isalpha() and name.lower() not in style_names():
        raise FstGenError(
            f"{name}: there is no such file or style.{did_you_mean(name, style_names())} "
            f"The styles are {', '.join(style_names())}."
        )
    return name.isalpha()


def is_reviewer(source: Source) -> bool:
    return looks_like_json(source.text) or source.name.lower().endswith(".reviewer")


def read_sources(
    paths: Sequence[Paths], text: str | Sequence[str] | None, reading: Reading
) -> list[Source]:
    files = [
        path
        for given in paths
        for path in ([given] if isinstance(given, str | os.PathLike) else given)
    ]
    texts = [text] if isinstance(text, str) else [] if text is None else list(text)
    for number, each in enumerate(texts):
        if not isinstance(each, str):
            raise FstGenError(f"text[{number}] is {each!r:.40}. Give only strings, and no gaps.")
    for path in files:
        if re.search(r"\n| .*[.!?]$", os.fspath(path)) and not os.path.lexists(path):
            raise FstGenError(f"{path!r:.40}...: there is no such file. Give prose as text=.")
    if not files and not texts:
        raise FstGenError("There is nothing to read. Give one or more paths, or text=.")
    return [
        *(read_source(path, reading) for path in files),
        *(
            Source(f"text {n}" if texts[1:] else "the text", t, reading.keep_headings)
            for n, t in enumerate(texts, 1)
        ),
    ]
