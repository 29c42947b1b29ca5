"""Measuring texts, and setting them beside a norm and a source."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, overload

from fst_gen.api.compile import (
    compile_reviewer,
    is_reviewer,
    is_style,
    read_sources,
)
from fst_gen.api.settings import check_column, input_files, reading_of
from fst_gen.calls import called_like
from fst_gen.errors import FstGenError
from fst_gen.measures.diversity import BIN_SIZE
from fst_gen.measures.overlap import Copying
from fst_gen.measures.phrases import has_chunker
from fst_gen.measures.stats import Stats, measure
from fst_gen.options import PER_WORD, Measuring, Settings
from fst_gen.progress import progress
from fst_gen.reviewers.norms import Norms
from fst_gen.reviewers.norms_file import is_reviewer_file
from fst_gen.text.corpus import Reading, Source, read_source, tokenize_sources
from fst_gen.text.files import PathLike
from fst_gen.text.output import Text
from fst_gen.text.passage import Passage
from fst_gen.text.tokens import Tokenizer, check_tokenizer
from fst_gen.text.word_lists import read_lexicons


@dataclass(frozen=True)
class Comparison(Sequence[Stats]):
    """The figures of each text, in order, and what they were set beside."""

    texts: Sequence[Stats]
    norm: Stats | None = None
    source: str | None = None
    inputs: Sequence[PathLike] = ()  # the files that were read, which a report must not replace

    def __len__(self) -> int:
        return len(self.texts)

    @overload
    def __getitem__(self, index: int) -> Stats: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Stats]: ...
    def __getitem__(self, index: int | slice) -> Stats | Sequence[Stats]:
        return self.texts[index]

    def __repr__(self) -> str:
        names = ", ".join(text.name for text in self.texts[:3]) + (
            ", ..." if self.texts[3:] else ""
        )
        return f"<Comparison of {names}{f' with {self.norm.name}' if self.norm else ''}>"

    def _repr_html_(self) -> str:
        """What a notebook shows. Reports are built on this module, so they are found by name."""
        return str(import_module("fst_gen.reports.comparison").notebook_html(self))


@called_like('stats("book.txt", model.sample(100), like="twain")')
def stats(
    *texts: PathLike | Text,
    text: str | Sequence[str] | None = None,
    like: PathLike | Norms | None = None,
    source: PathLike | None = None,
    tokenizer: Tokenizer | None = None,
    bin_size: int | None = None,
    per_word: int = PER_WORD,
    phrases: bool = False,
    lexicons: Mapping[str, Sequence[str]] | None = None,
    encoding: str | None = None,
    column: str | None = None,
    keep_headings: bool = False,
) -> Comparison:
    """Measure each file, folder or generated text, and each string in `text`.

    `like` (a text, a reviewer or a style) adds the distances from that norm, and `source` adds
    how much is copied from that text. The tokenizer is by default that of a generated text, or
    else `natural`; the size of a bin is that of the reviewer, or else 25.
    """
    if per_word < 0:
        raise FstGenError(f"--per-word is {per_word}; give a number of words, 0 or more.")
    tokenizer = _common_tokenizer([t for t in texts if isinstance(t, Text)], tokenizer)
    reading = Reading(encoding, column, keep_headings)
    reference = _open_norm(like, tokenizer, reading)
    norm = None
    if isinstance(reference, Norms):
        norm = _recorded_figures(reference, tokenizer, bin_size)
        lexicons = {**_own_lexicons(reference), **(lexicons or {})}
    if bin_size is None:
        bin_size = norm.bin_size if norm else BIN_SIZE

    def measured(name: str, passage: Passage) -> Stats:
        return measure(
            passage, name, bin_size=bin_size, per_word=per_word, phrases=phrases, lexicons=lexicons
        )

    if isinstance(reference, Source):
        norm = measured(*_tokenized(reference, tokenizer))
    source_name, original = None, None
    if source is not None:
        source_name, original = next(_passages([source], None, tokenizer, reading))
    passages = _passages(texts, text, tokenizer, reading)
    results = []
    for name, passage in progress(passages, "measuring", "text", len(texts)):
        figures = measured(name, passage)
        distances = figures.distances_from(norm) if norm else None
        if distances and not phrases:
            distances.pop("phrase_lengths", None)
        copied = None if original is None else Copying.of(passage.spelled_out(), original)
        results.append(replace(figures, distances=distances, copied=copied))
    inputs = [path for path in (*texts, like, source) if isinstance(path, str | os.PathLike)]
    return Comparison(results, norm, source_name, inputs)


def _passages(
    texts: Sequence[PathLike | Text],
    strings: str | Sequence[str] | None,
    tokenizer: Tokenizer,
    reading: Reading,
) -> Iterator[tuple[str, Passage]]:
    """Each text with its name, read only when its turn comes."""
    for number, given in enumerate(texts, 1):
        if isinstance(given, Text):
            if not len(given):
                raise FstGenError(f"Generated text {number} is empty. Give one with a sentence.")
            yield f"generated {number}", given.passage
        elif is_reviewer_file(given):
            raise FstGenError(f"{given} is a reviewer, not a text. Give it to --like.")
        else:
            yield _tokenized(read_sources([given], None, reading)[0], tokenizer)
    if strings is not None or not texts:
        for string in read_sources([], strings, reading):
            yield _tokenized(string, tokenizer)


def _tokenized(source: Source, tokenizer: Tokenizer) -> tuple[str, Passage]:
    return source.name, tokenize_sources([source], tokenizer).passage


def _common_tokenizer(generated: Sequence[Text], asked: Tokenizer | None) -> Tokenizer:
    used = {text.passage.vocabulary.tokenizer for text in generated} | ({asked} if asked else set())
    if len(used) > 1:
        raise FstGenError(
            f"Figures from the {' and '.join(sorted(used))} tokenizers cannot be compared. "
            "Give each generated text as text=str(...), to have it read again."
        )
    return used.pop() if used else "natural"


def _open_norm(
    like: PathLike | Norms | None, tokenizer: Tokenizer, reading: Reading
) -> Norms | Source | None:
    """A text is left as it is, since it has more figures to show than a reviewer records."""
    if like is None or isinstance(like, Norms):
        return like
    if is_style(like):
        return compile_reviewer(like, tokenizer=tokenizer)
    source = read_source(like, reading)
    return Norms.from_json(source.text, source.name) if is_reviewer(source) else source


def _own_lexicons(norms: Norms) -> dict[str, Sequence[str]]:
    tables = (reviewer.to_json().get("lexicons", {}) for reviewer in norms.measurable())
    return {name: entries for table in tables for name, entries in table.items()}


def _recorded_figures(like: Norms, tokenizer: Tokenizer, bin_size: int | None) -> Stats:
    like.check_tokenizer(tokenizer, "the measurements")
    figures: dict[str, Any] = {"bin_size": bin_size or BIN_SIZE}
    for reviewer in like.measurable():
        for name, value in reviewer.figures().items():
            figures[name] = figures.get(name, {}) | value if isinstance(value, dict) else value
    if bin_size not in (None, figures["bin_size"]):
        raise FstGenError(
            f"{like.name} was measured in bins of {figures['bin_size']}, not {bin_size}. "
            "Drop --bin-size, or give the norm's text to --like."
        )
    return Stats(like.name, tokenizer, **figures)


def stats_of(
    paths: Sequence[str],
    settings: Settings,
    measuring: Measuring,
    *,
    phrases_if_possible: bool = False,
) -> Comparison:
    """`stats`, with a command's options."""
    check_column(paths, settings)
    comparison = stats(
        *paths,
        like=settings.like,
        source=measuring.source,
        tokenizer=check_tokenizer(settings.tokenizer or "natural"),
        bin_size=settings.bin_size,
        per_word=measuring.per_word,
        phrases=measuring.phrases or (phrases_if_possible and has_chunker()),
        lexicons=read_lexicons(settings),
        **reading_of(settings),
    )
    return replace(comparison, inputs=[*comparison.inputs, *input_files(paths[0], settings)])
