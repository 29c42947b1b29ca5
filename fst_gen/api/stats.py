"""Measuring texts, and setting them beside a norm and a source."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fst_gen.api.compile import compile_reviewer, is_reviewer_file, is_style, read_sources
from fst_gen.api.recipes import input_files, lexicons_of
from fst_gen.errors import FstGenError
from fst_gen.measures.diversity import BIN_SIZE, type_token_ratio
from fst_gen.measures.overlap import Copying
from fst_gen.measures.phrases import has_chunker
from fst_gen.measures.stats import Stats, length_figures, measure, phrase_figures
from fst_gen.options import PER_WORD, Measuring, Recipe
from fst_gen.progress import progress
from fst_gen.reviewers.base import Reviewer
from fst_gen.reviewers.diversity import Diversity, TypeTokenRatio
from fst_gen.reviewers.length import LengthHistogram, MeanLength
from fst_gen.reviewers.norms import Norms
from fst_gen.reviewers.phrases import PhraseLengths
from fst_gen.reviewers.rates import Rate
from fst_gen.text.corpus import tokenize
from fst_gen.text.files import PathLike
from fst_gen.text.output import Text
from fst_gen.text.passage import Passage
from fst_gen.text.tokens import Tokenizer, check_tokenizer


@dataclass(frozen=True)
class Comparison(Sequence[Stats]):
    """The figures of each text, in order, and what they were set beside."""

    texts: Sequence[Stats]
    norm: Stats | None = None
    source: str | None = None
    inputs: Sequence[PathLike] = ()  # the files that were read, which a report must not replace

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, index: Any) -> Any:
        return self.texts[index]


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
) -> Comparison:
    """Measure each file, folder or generated text, and each string in `text`.

    `like` (a text, a reviewer or a style) adds the distances from that norm, and `source` adds
    how much is copied from that text. The tokenizer is by default that of a generated text, or
    else `natural`; the size of a bin is that of the reviewer, or else 25.
    """
    if per_word < 0:
        raise FstGenError(f"--per-word is {per_word}; give a number of words, 0 or more.")
    tokenizer = _common_tokenizer([t for t in texts if isinstance(t, Text)], tokenizer)
    stored = _stored_norm(like, tokenizer, bin_size)
    if bin_size is None:
        bin_size = stored.bin_size if stored else BIN_SIZE

    def read(given: Iterable[PathLike | Text], strings: Any = None) -> Iterator[Any]:
        return _passages(given, strings, tokenizer, encoding)

    def measured(name: str, passage: Passage) -> Stats:
        return measure(
            passage, name, bin_size=bin_size, per_word=per_word, phrases=phrases, lexicons=lexicons
        )

    norm = stored
    if stored is None and isinstance(like, str | os.PathLike):
        norm = measured(*next(read([like])))
    source_name, original = (None, None) if source is None else next(read([source]))
    results = []
    for name, passage in progress(read(texts, text), "measuring", "text", len(texts)):
        figures = measured(name, passage)
        distances = figures.distances_from(norm) if norm else None
        if distances and not phrases:
            distances.pop("phrase_lengths", None)
        copied = None if original is None else Copying.of(passage.spelled_out(), original)
        results.append(replace(figures, distances=distances, copied=copied))
    inputs = [path for path in (*texts, like, source) if isinstance(path, str | os.PathLike)]
    return Comparison(results, norm, source_name, inputs)


def _passages(
    texts: Iterable[PathLike | Text],
    strings: str | Sequence[str] | None,
    tokenizer: Tokenizer,
    encoding: str | None,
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
            (file,) = read_sources([given], None, encoding)
            yield file.name, tokenize(file.text, tokenizer, name=file.name)
    if strings is not None or not texts:
        for string in read_sources([], strings, encoding):
            yield string.name, tokenize(string.text, tokenizer, name=string.name)


def _common_tokenizer(generated: Sequence[Text], asked: Tokenizer | None) -> Tokenizer:
    used = {text.passage.vocabulary.tokenizer for text in generated} | ({asked} if asked else set())
    if len(used) > 1:
        raise FstGenError(
            f"Figures from the {' and '.join(sorted(used))} tokenizers cannot be compared. "
            "Give each generated text as text=str(...), to have it read again."
        )
    return used.pop() if used else "natural"


def _stored_norm(
    like: PathLike | Norms | None, tokenizer: Tokenizer, bin_size: int | None
) -> Stats | None:
    """The figures that a reviewer or a style records; None if `like` is a text, or is not given."""
    if not isinstance(like, Norms):
        if like is None or not (is_style(like) or is_reviewer_file(like)):
            return None
        like = compile_reviewer(like, tokenizer=tokenizer)
    like.check_tokenizer(tokenizer, "the measurements")
    figures: dict[str, Any] = {"bin_size": bin_size or BIN_SIZE}
    rates = {}
    for reviewer in _measurable(like):
        if isinstance(reviewer, Rate):
            rates[reviewer.name] = reviewer.per_thousand
        else:
            figures |= _figures_of(reviewer)
    if bin_size not in (None, figures["bin_size"]):
        raise FstGenError(
            f"{like.name} was measured in bins of {figures['bin_size']}, not {bin_size}. "
            "Drop --bin-size, or give the norm's text to --like."
        )
    return Stats(like.name, tokenizer, rates=rates or None, **figures)


def _measurable(norms: Norms) -> Iterator[Reviewer]:
    for reviewers in norms.kinds.values():
        # A norm that its text is too short for has no figures to show.
        with suppress(FstGenError):
            yield from reviewers()


def _figures_of(reviewer: Reviewer) -> dict[str, Any]:
    match reviewer:
        case LengthHistogram():
            return length_figures(reviewer.probs)
        case MeanLength(mean, sd):
            return {"mean_length": mean, "length_variance": None if sd is None else sd**2}
        case TypeTokenRatio(ratio, bin_size):
            return {"ttr": ratio, "bin_size": bin_size}
        case Diversity(types_per_bin, gaps):
            return {
                "ttr": type_token_ratio(np.array(types_per_bin)),
                "bin_size": reviewer.bin_size,
                "types_per_bin": types_per_bin,
                "gaps_within_bins": gaps if any(gaps) else None,
            }
        case PhraseLengths(counts):
            return phrase_figures(counts)
    return {}


def stats_of(
    paths: Sequence[str], recipe: Recipe, measuring: Measuring, *, phrases_if_possible: bool = False
) -> Comparison:
    """`stats`, with a command's options."""
    comparison = stats(
        *paths,
        like=recipe.like,
        source=measuring.source,
        tokenizer=check_tokenizer(recipe.tokenizer or "natural"),
        bin_size=recipe.bin_size,
        per_word=measuring.per_word,
        phrases=measuring.phrases or (phrases_if_possible and has_chunker()),
        lexicons=lexicons_of(recipe),
        encoding=recipe.encoding,
    )
    return replace(comparison, inputs=[*comparison.inputs, *input_files(paths[0], recipe)])
