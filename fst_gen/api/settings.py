"""From options, as a command or a batch file gives them, to a model."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import fst_gen  # for what is imported only on first use
from fst_gen.api.compile import compile_author, compile_reviewer, open_stored
from fst_gen.api.model import Model, compose
from fst_gen.authors.base import Author
from fst_gen.errors import FstGenError
from fst_gen.options import (
    LANGUAGE_MODEL,
    MAY_NAME_FILES,
    NEEDS,
    REVIEWER_OF,
    Settings,
    named_values,
    names_language_model,
)
from fst_gen.repertoire.machine_files import file_and_member
from fst_gen.reviewers.kinds.base import Reviewer
from fst_gen.reviewers.length import LengthHistogram
from fst_gen.reviewers.norms import Norms, style_names
from fst_gen.reviewers.norms_file import is_reviewer_file
from fst_gen.text.corpus import Reading
from fst_gen.text.examples import or_example
from fst_gen.text.files import MODEL_MAGIC, PathLike, files_below, peek, peek_text, suffix_of
from fst_gen.text.formats.reading import may_have_columns
from fst_gen.text.word_lists import read_lexicons

_NAMES_FILES = r"\{\s*from\s|(include|rewrite)\s*:"


def build(source: PathLike, settings: Settings) -> Model:
    """The model that an author's file and some options describe."""
    check_column([source], settings)
    # A language model is slow to load, so mistakes in the other options are found first.
    author = None if names_language_model(source) else open_author(source, settings)
    base = author.author if isinstance(author, Model) else author
    tokenizer = base.tokenizer if base else "natural"
    reviewers = list(_stated(settings))
    if settings.like is not None:
        reviewers.insert(0, reviewer_of([settings.like], replace(settings, tokenizer=tokenizer)))
    if settings.rank_with is not None:
        ranker = fst_gen.compile_ranker(
            settings.rank_with, tokenizer=tokenizer, **reading_of(settings)
        )
        reviewers.append(ranker)
    options = _given(lam=settings.lam, blend=settings.blend, match=settings.match)
    return compose(author or open_author(source, settings), *reviewers, **options)


def open_author(source: PathLike, settings: Settings) -> Author | Model:
    """A model or OpenFst file as it is; a text, grammar or file of alternatives, compiled."""
    if names_language_model(source):
        return _language_model(source, settings)
    for option in _given(prompt=settings.prompt, temperature=settings.temperature):
        raise FstGenError(
            f"--{option} needs a language model, and {source} is not one. "
            "Drop the option, or give hf:NAME as the author."
        )
    if is_reviewer_file(source):
        raise FstGenError(f"{source} is a reviewer, not an author. Give it to --like.")
    stored = open_stored(source)
    if settings.data is not None and (stored is not None or suffix_of(source) == ".jsonl"):
        if not (stored and (stored.author if isinstance(stored, Model) else stored).fields_read):
            raise FstGenError(f"--data needs a grammar, and {source} is not one. Drop the option.")
        stored = compose(stored).describing(settings.data, encoding=settings.encoding)
    if stored is None:
        options = _given(tokenizer=settings.tokenizer, encoding=settings.encoding)
        if _holds_alternatives(source, settings):
            stored = fst_gen.compile_alternatives(source, **options)
        elif _is_grammar(source, settings) or settings.data is not None:
            try:
                stored = fst_gen.compile_grammar(source, data=settings.data, **options)
            except FstGenError as error:
                # Only --data made us read the file as a grammar; the fault may also be the data's.
                if _is_grammar(source, settings) or not str(error).startswith(f"{source}:"):
                    raise
                raise FstGenError(
                    f"{error} --data needs a grammar: if {source} is a plain text, drop the option."
                ) from None
        else:
            return author_of([source], settings)
    author = stored.author if isinstance(stored, Model) else stored
    for option, asked, made in (
        ("tokenizer", settings.tokenizer, author.tokenizer),
        ("order", settings.order, getattr(author, "order", None)),
    ):
        if asked not in (None, made):
            raise FstGenError(
                f"{source} was not made with --{option} {asked}. "
                "Drop the option, or compile the author again with it."
            )
    return stored


def _language_model(source: PathLike, settings: Settings) -> Author:
    tokenizer = None if settings.tokenizer == "natural" else settings.tokenizer
    for option, value, reason in (
        ("--data", settings.data, "needs a grammar"),
        ("--order", settings.order, "is for an n-gram author"),
        (f"--tokenizer {tokenizer}", tokenizer, "does not read prose as sentences of words"),
    ):
        if value is not None:
            raise FstGenError(f"{option} {reason}, and {source} is a language model. Drop it.")
    options = _given(prompt=settings.prompt, temperature=settings.temperature)
    return fst_gen.load_language_model(source, **options)


def facts_of(path: PathLike, settings: Settings) -> dict[str, object]:
    """What a file holds, be it a reviewer, an author or a model."""
    if is_reviewer_file(path) or (path in style_names() and not os.path.lexists(path)):
        return reviewer_of([path], settings).facts()
    return open_author(path, settings).facts()


def author_of(
    sources: Sequence[PathLike], settings: Settings, weights: Sequence[float] | None = None
) -> Author:
    """`compile_author`, with those of the options that concern it."""
    for source in sources:
        if names_language_model(source):
            raise FstGenError(
                f"{source} is a language model, not a text to learn from, and cannot be compiled. "
                f"To use it, run: fst-gen generate {source}"
            )
        if _is_grammar(source, settings) or _holds_alternatives(source, settings):
            raise FstGenError(
                f"{source} is an author already, not a text to learn from. "
                f"To save it as a model, run: fst-gen compose {source} -o FILE"
            )
    options = _given(order=settings.order, tokenizer=settings.tokenizer, **reading_of(settings))
    return compile_author(*sources, weights=weights, **options)


def reviewer_of(sources: Sequence[PathLike], settings: Settings) -> Norms:
    """`compile_reviewer`, with those of the options that concern it."""
    options = _given(
        tokenizer=settings.tokenizer,
        length_model=settings.length_model,
        bin_size=settings.bin_size,
        **reading_of(settings),
    )
    norms = compile_reviewer(
        *sources,
        keep_closed_class=settings.keep_closed_class,
        lexicons=read_lexicons(settings),
        **options,
    )
    if settings.length_model and isinstance(norms.length, LengthHistogram):
        smoothed = replace(norms.length, model=options["length_model"])
        norms = replace(norms, kinds={**norms.kinds, "length": partial(list, [smoothed])})
    return norms


def reading_of(settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in Reading._fields}


def check_column(sources: Sequence[PathLike], settings: Settings) -> None:
    """It holds for every text of a command, so one of them at least must be a table."""
    others = filter(os.path.lexists, filter(None, (settings.like, settings.rank_with)))
    if settings.column is not None and not any(map(may_have_columns, [*sources, *others])):
        raise FstGenError(
            f"--column {settings.column}: {sources[0]} is no table, nor is any other text here. "
            "Drop the option, or end the table's name in .csv."
        )


def _is_grammar(source: PathLike, settings: Settings) -> bool:
    """Other JSON is read for its prose."""
    if suffix_of(source) != ".json" or settings.column is not None or not Path(source).is_file():
        return suffix_of(source) == ".grammar"
    from fst_gen.authors.tracery import MAX_CHARACTERS, is_tracery
    from fst_gen.text.records.json_text import without_fence

    return is_tracery(without_fence(peek_text(source, MAX_CHARACTERS)))


def files_named_by(source: PathLike, settings: Settings) -> list[str]:
    """The files that a grammar includes, or reads words or rules from."""
    is_text = not (names_language_model(source) or peek(source).startswith(MODEL_MAGIC))
    is_grammar = suffix_of(source) == ".grammar" or (settings.data is not None and is_text)
    if not (is_grammar and re.search(_NAMES_FILES, peek_text(source, 4_000_000))):
        return []
    grammar = fst_gen.compile_grammar(source, encoding=settings.encoding).grammar
    return [str(Path(source).parent / name) for name in grammar.files]


def _holds_alternatives(source: PathLike, settings: Settings) -> bool:
    """Other JSON Lines are read for their prose."""
    if suffix_of(source) != ".jsonl" or settings.column is not None:
        return False
    return bool(
        re.search(r'(?i)(?<!\\)"options?"\s*:', peek_text(or_example(source), 40_000)[:10_000])
    )


def input_files(source: PathLike, settings: Settings) -> list[str]:
    """The files and folders that `build` reads."""
    named = list(named_values("--lexicon", settings.lexicon).values())
    for value in filter(None, (getattr(settings, name) for name in MAY_NAME_FILES)):
        named += [value] if isinstance(value, str) else value
    if names_language_model(source):
        source = os.fspath(source).removeprefix(LANGUAGE_MODEL)
        named += map(str, files_below(source) if source and os.path.lexists(source) else ())
    source, *files = (file_and_member(name)[0] for name in [source, *named])
    return [source, *filter(os.path.lexists, files), *files_named_by(source, settings)]


def _stated(settings: Settings) -> Iterator[Reviewer]:
    """The reviewers that the options ask for, each made by its own class."""
    given = {f.name for f in fields(settings) if getattr(settings, f.name) != f.default}
    for name, needed in NEEDS.items():
        if name in given and given.isdisjoint(needed):
            message = f"--{name} needs --{' or --'.join(needed)}. Give both."
            raise FstGenError(message.replace("_", "-"))
    for name in filter(given.__contains__, REVIEWER_OF):
        module, _, kind = f"fst_gen.reviewers.{REVIEWER_OF[name]}".rpartition(".")
        yield from getattr(import_module(module), kind).from_option(
            getattr(settings, name), settings
        )
    rated = named_values("--rate", settings.rate)
    for name in named_values("--lexicon", settings.lexicon).keys() - rated.keys():
        if not any(kind in (settings.match or "") for kind in ("rates", "all")):
            raise FstGenError(
                f"--lexicon {name} has no rate. Add --rate {name}=N or --match rates."
            )


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
