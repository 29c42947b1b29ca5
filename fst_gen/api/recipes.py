"""From options, as a command or a batch file gives them, to a model and its output."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, get_args

import fst_gen  # for what is imported only on first use
from fst_gen.api.compile import compile_author, compile_reviewer, is_reviewer_file, open_stored
from fst_gen.api.model import Model, compose
from fst_gen.authors.base import Author
from fst_gen.decoding.tally import Tally
from fst_gen.errors import FstGenError
from fst_gen.measures.diversity import BIN_SIZE
from fst_gen.measures.lexicons import read_word_list
from fst_gen.options import Recipe, Run
from fst_gen.progress import progress
from fst_gen.reviewers.base import Reviewer
from fst_gen.reviewers.constraints import Ban, Contains, Distinct, EndsWith, OnlyWords, StartsWith
from fst_gen.reviewers.diversity import TypeTokenRatio
from fst_gen.reviewers.length import Length, LengthHistogram, MeanLength
from fst_gen.reviewers.limits import MaxChars, MaxCopy
from fst_gen.reviewers.norms import Norms
from fst_gen.reviewers.norms_file import style_names
from fst_gen.reviewers.rates import Rate
from fst_gen.text.files import PathLike
from fst_gen.text.output import Format, Text
from fst_gen.text.tokens import Tokenizer


def build(source: PathLike, recipe: Recipe) -> Model:
    """The model that an author's file and some options describe."""
    author = open_author(source, recipe)
    tokenizer = (author.author if isinstance(author, Model) else author).tokenizer
    reviewers = [*_norms(recipe, tokenizer), *_constraints(recipe)]
    if recipe.rank_with is not None:
        ranker = fst_gen.compile_ranker(
            recipe.rank_with, tokenizer=tokenizer, encoding=recipe.encoding
        )
        reviewers.append(ranker)
    options = _given(lam=recipe.lam, blend=recipe.blend, match=recipe.match)
    return compose(author, *reviewers, **options)


def open_author(source: PathLike, recipe: Recipe) -> Author | Model:
    """A model or OpenFst file as it is; a text, grammar or file of alternatives, compiled."""
    if is_reviewer_file(source):
        raise FstGenError(f"{source} is a reviewer, not an author. Give it to --like.")
    stored = open_stored(source)
    suffix = Path(source).suffix.lower()
    has_records = isinstance(stored, Model) and getattr(stored.author, "records", None)
    if recipe.data is not None and has_records:
        raise FstGenError(
            f"{source} is a composed model, which keeps its own records. "
            "To use --data, give the grammar instead."
        )
    if recipe.data is not None and (stored is not None or suffix == ".jsonl"):
        raise FstGenError(f"--data needs a grammar, and {source} is not one. Drop the option.")
    if stored is None:
        options = _given(tokenizer=recipe.tokenizer, encoding=recipe.encoding)
        if suffix == ".jsonl":
            stored = fst_gen.compile_alternatives(source, **options)
        elif suffix == ".grammar" or recipe.data is not None:
            try:
                stored = fst_gen.compile_grammar(source, data=recipe.data, **options)
            except FstGenError as error:
                # Only --data made us read the file as a grammar; the fault may also be the data's.
                if suffix == ".grammar" or not str(error).startswith(f"{source}:"):
                    raise
                raise FstGenError(
                    f"{error} --data needs a grammar: if {source} is a plain text, drop the option."
                ) from None
        else:
            return author_of([source], recipe)
    author = stored.author if isinstance(stored, Model) else stored
    for option, asked, made in (
        ("tokenizer", recipe.tokenizer, author.tokenizer),
        ("order", recipe.order, getattr(author, "order", None)),
    ):
        if asked not in (None, made):
            raise FstGenError(
                f"{source} was not made with --{option} {asked}. "
                "Drop the option, or compile the author again with it."
            )
    return stored


def facts_of(path: PathLike, recipe: Recipe) -> dict[str, object]:
    """What a file holds, be it a reviewer, an author or a model."""
    if is_reviewer_file(path) or (path in style_names() and not os.path.lexists(path)):
        return reviewer_of([path], recipe).facts()
    return open_author(path, recipe).facts()


def author_of(
    sources: Sequence[PathLike], recipe: Recipe, weights: Sequence[float] | None = None
) -> Author:
    """`compile_author`, with those of the options that concern it."""
    for source in sources:
        if Path(source).suffix.lower() in (".grammar", ".jsonl"):
            raise FstGenError(
                f"{source} is an author already, not a text to learn from. "
                f"To save it as a model, run: fst-gen compose {source} -o FILE"
            )
    options = _given(order=recipe.order, tokenizer=recipe.tokenizer, encoding=recipe.encoding)
    return compile_author(*sources, weights=weights, **options)


def reviewer_of(sources: Sequence[PathLike], recipe: Recipe) -> Norms:
    """`compile_reviewer`, with those of the options that concern it."""
    options = _given(
        tokenizer=recipe.tokenizer,
        length_model=recipe.length_model,
        bin_size=recipe.bin_size,
        encoding=recipe.encoding,
    )
    norms = compile_reviewer(
        *sources,
        keep_closed_class=recipe.keep_closed_class,
        lexicons=lexicons_of(recipe),
        **options,
    )
    if recipe.length_model and isinstance(norms.length, LengthHistogram):
        smoothed = replace(norms.length, model=options["length_model"])
        norms = replace(norms, kinds={**norms.kinds, "length": lambda: [smoothed]})
    return norms


def input_files(source: PathLike, recipe: Recipe) -> list[str]:
    """The files and folders that `build` reads."""
    lexicons = [path for _, path in _pairs("--lexicon", recipe.lexicon)]
    named = [recipe.like, recipe.vocabulary, recipe.data, recipe.rank_with, *lexicons, *recipe.ban]
    return [os.fspath(source), *(name for name in named if name and os.path.lexists(name))]


def _norms(recipe: Recipe, tokenizer: Tokenizer) -> Iterator[Reviewer]:
    if recipe.like is not None:
        yield reviewer_of([recipe.like], replace(recipe, tokenizer=tokenizer))
    elif recipe.length_model:
        raise FstGenError("--length-model smooths the lengths of --like. Give --like too.")
    if recipe.mean_length is not None:
        yield MeanLength(recipe.mean_length, recipe.sd_length)
    elif recipe.sd_length is not None:
        raise FstGenError("--sd-length needs --mean-length. Give both.")
    if recipe.ttr is not None:
        yield TypeTokenRatio(recipe.ttr, BIN_SIZE if recipe.bin_size is None else recipe.bin_size)
    lexicons, rates = lexicons_of(recipe), dict(_pairs("--rate", recipe.rate))
    for name, rate in rates.items():
        try:
            per_thousand = float(rate)
        except ValueError as error:
            raise FstGenError(f"--rate {name}={rate}: give a number, as in hedges=5.") from error
        yield Rate(name, per_thousand, lexicons.get(name))
    for name in lexicons.keys() - rates.keys():
        if not any(kind in (recipe.match or "") for kind in ("rates", "all")):
            raise FstGenError(
                f"--lexicon {name} has no rate. Add --rate {name}=N or --match rates."
            )


def _constraints(recipe: Recipe) -> Iterator[Reviewer]:
    if recipe.vocabulary is not None:
        yield OnlyWords(read_word_list(recipe.vocabulary, recipe.encoding))
    if recipe.ban:
        yield Ban(phrase for ban in recipe.ban for phrase in _banned(ban, recipe.encoding))
    if recipe.starts_with is not None:
        yield StartsWith(recipe.starts_with)
    if recipe.ends_with is not None:
        yield EndsWith(recipe.ends_with)
    yield from map(Contains, recipe.contains)
    if recipe.length is not None:
        yield Length.parse(str(recipe.length))
    if recipe.max_chars is not None:
        yield MaxChars(recipe.max_chars)
    if recipe.max_copy is not None:
        yield MaxCopy(recipe.max_copy)
    if recipe.distinct:
        yield Distinct()


def names_word_list(ban: str) -> bool:
    """A mistyped file name must not pass for a phrase, which would ban nothing."""
    looks_like_one = re.search(r"(?i)^[.~]+/\S|\.(txt|csv|lst|list)$", ban)
    return bool(looks_like_one) or os.path.isfile(ban)  # noqa: PTH113


def _banned(ban: str, encoding: str | None) -> list[str]:
    return read_word_list(ban, encoding) if names_word_list(ban) else [ban]


def lexicons_of(recipe: Recipe) -> dict[str, list[str]]:
    pairs = _pairs("--lexicon", recipe.lexicon)
    return {name: read_word_list(path, recipe.encoding) for name, path in pairs}


def _pairs(option: str, settings: Iterable[str]) -> Iterator[tuple[str, str]]:
    for setting in settings:
        name, _, value = setting.partition("=")
        if not (name and value):
            raise FstGenError(f"{option} {setting}: give a name, an equals sign and a value.")
        yield name.strip(), value.strip()


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def blocks_of(model: Model, run: Run) -> Iterator[Text]:
    """The text that a run asks for."""
    if run.format not in get_args(Format):
        raise FstGenError(f"There is no --format {run.format}. Choose text, lines or jsonl.")
    if run.decode == "sample":
        return model.stream(run.n, words=run.words, seed=run.seed)
    if run.decode != "best":
        raise FstGenError(f"There is no --decode {run.decode}. Choose sample or best.")
    if run.words is not None:
        raise FstGenError("--decode best gives a number of texts, not of words. Use -n.")
    return model.decoder.best(model.how_many(1 if run.n is None else run.n))


def write_blocks(model: Model, blocks: Iterable[Text], run: Run, file: BinaryIO) -> Tally:
    """Write each block as it comes. Gives target against achieved."""
    tally = None
    for block in progress(blocks, "writing", "block"):
        file.write(block.formatted(run.format).encode())  # type: ignore[arg-type]
        tally = tally or model.tally()
        tally.add(block.passage)
        del block  # or it would stay in memory while the next is drawn
    return tally or model.tally()
