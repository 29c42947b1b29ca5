"""Every option of a run, declared once for the commands and for batch files.

This module is all that `--help` needs, so it imports nothing heavy.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from fst_gen.errors import FstGenError

READING, NORMS, CONSTRAINTS, DOCUMENTS = "Reading", "Norms", "Constraints", "Documents"
MACHINES, OUTPUT, MEASURES = "Rewrites and machines", "Output", "Measures"
READ_TEXTS = ("tokenizer", "encoding", "column", "keep_headings")
LANGUAGE_MODELS, LANGUAGE_MODEL = "Language models", "hf:"  # a group, and how an author names one
PER_WORD = 5
# The kinds of norm that `--like` measures and `--match` names: each a module of `reviewers`.
MATCHED = ("length", "diversity", "rates", "phrases")


def _option(group: str, metavar: str, help_text: str, default: Any = None, flag: str = "") -> Any:
    """A field whose flag is its own name with hyphens, unless `flag` says otherwise."""
    metadata = {"group": group, "metavar": metavar, "help": help_text, "flag": flag}
    return field(default=default, metadata=metadata)


def named_values(option: str, given: Iterable[str]) -> dict[str, str]:
    """The values of an option that is written NAME=VALUE."""
    values = {}
    for pair in given:
        name, _, value = pair.partition("=")
        if not (name and value):
            raise FstGenError(f"{option} {pair}: give a name, an equals sign and a value.")
        if name.strip() in values:
            raise FstGenError(f"{option} {name} is given twice. Keep one.")
        values[name.strip()] = value.strip()
    return values


@dataclass(frozen=True)
class Settings:
    """How to make a model from an author's file. None means that an option is not given."""

    tokenizer: str | None = _option(
        READING, "NAME", "natural (the default), lines, letters or paper."
    )
    encoding: str | None = _option(
        READING, "NAME", "For files that are not in UTF-8, UTF-16 or Windows-1252."
    )
    column: str | None = _option(
        READING, "NAME", "The column of a table or JSON that holds the text."
    )
    keep_headings: bool = _option(
        READING, "", "Take headings, speaker labels and stage directions as sentences.", False
    )
    order: int | None = _option(READING, "N", "The n-gram order for a text, 1 to 5; 3 by default.")

    like: str | None = _option(
        NORMS,
        "X",
        "A text, a reviewer file or a style: shakespeare, twain, lamb, dominant, tentative, "
        "abstract, situated.",
    )
    match: str | None = _option(
        NORMS, "NORMS", "Any of length (the default), diversity, rates, phrases; or all."
    )
    lam: float | None = _option(
        NORMS,
        "L",
        "The author's share: 0 (the default) is all norm, 1 all author.",
        flag="--lambda",
    )
    blend: str | None = _option(NORMS, "NAME", "exact (the default), arc or product.")
    length_model: str | None = _option(
        NORMS, "NAME", "empirical (the default), geometric, negative-binomial or k-mixture."
    )
    mean_length: float | None = _option(NORMS, "M", "The mean sentence length.")
    sd_length: float | None = _option(NORMS, "S", "Its standard deviation.")
    ttr: float | None = _option(NORMS, "R", "The share of distinct words in a bin.")
    bin_size: int | None = _option(NORMS, "N", "Words in a bin; 25 by default.")
    keep_closed_class: bool = _option(
        NORMS, "", "Leave punctuation and closed-class words unrelabelled in bins.", False
    )
    rate: Sequence[str] = _option(
        NORMS, "NAME=RATE", "A word list's rate per 1,000 words; 0 means never. Repeatable.", ()
    )
    lexicon: Sequence[str] = _option(
        NORMS, "NAME=FILE", "A word list of your own, one entry a line. Repeatable.", ()
    )

    length: str | None = _option(CONSTRAINTS, "N|MIN-MAX", "The length of each text, in words.")
    max_chars: int | None = _option(CONSTRAINTS, "N", "The most characters in a text.")
    contains: Sequence[str] = _option(CONSTRAINTS, "PHRASE", "Each text has this. Repeatable.", ())
    starts_with: str | None = _option(CONSTRAINTS, "PHRASE", "Each text opens with this.")
    ends_with: str | None = _option(CONSTRAINTS, "PHRASE", "Each text closes with this.")
    ban: Sequence[str] = _option(
        CONSTRAINTS,
        "PHRASE|FILE",
        "No text has this, or any line of this file; * is any letters. Repeatable.",
        (),
    )
    vocabulary: str | None = _option(CONSTRAINTS, "FILE", "Use only the words in this file.")
    max_copy: int | None = _option(
        CONSTRAINTS, "N", "Never copy more than N words in a row from the source."
    )
    max_repeat: int | None = _option(
        CONSTRAINTS, "N", "No run of more than N words stands twice in one text."
    )
    distinct: bool = _option(CONSTRAINTS, "", "Never give the same text twice.", False)

    rewrite: Sequence[str] = _option(
        MACHINES, "FILE", "A .rules file, an OpenFst transducer or FILE.far:NAME. Repeatable.", ()
    )
    reviewer: Sequence[str] = _option(
        MACHINES, "FILE", "A weighted OpenFst acceptor, or a back-off model. Repeatable.", ()
    )
    token_type: str | None = _option(
        MACHINES, "NAME", "What their labels are, if in doubt: byte, utf8 or author."
    )

    data: str | None = _option(
        DOCUMENTS, "FILE", "Records for a grammar: CSV, TSV, JSON, JSONL, .xlsx, .ods or Parquet."
    )
    even: bool = _option(
        DOCUMENTS, "", "Give each distinct text the same chance, in place of the weights.", False
    )
    rank_with: str | None = _option(
        DOCUMENTS, "X", "Rank wordings by a text, a table with a text column, or a back-off model."
    )

    prompt: str | None = _option(
        LANGUAGE_MODELS, "TEXT", "What a chat model is asked, or what another model continues."
    )
    temperature: float | None = _option(
        LANGUAGE_MODELS, "T", "Higher is more varied, and lower safer; 0.8 by default."
    )


def names_language_model(author: object) -> bool:
    return isinstance(author, str) and author.startswith(LANGUAGE_MODEL)


# The class, within `reviewers`, whose `from_option` takes each option's value.
REVIEWER_OF = {
    "rewrite": "rewriting.rewrite.Rewrite",
    "even": "evenly.Evenly",
    "reviewer": "imported.FstReviewer",
    "mean_length": "length.MeanLength",
    "ttr": "diversity.TypeTokenRatio",
    "rate": "rates.Rate",
    "vocabulary": "constraints.OnlyWords",
    "ban": "constraints.Ban",
    "starts_with": "constraints.StartsWith",
    "ends_with": "constraints.EndsWith",
    "contains": "constraints.Contains",
    "length": "length.Length",
    "max_chars": "limits.MaxChars",
    "max_copy": "limits.MaxCopy",
    "max_repeat": "repeats.MaxRepeat",
    "distinct": "constraints.Distinct",
}
NEEDS = {  # one of these, or it would have no effect
    "sd_length": ["mean_length"],
    "length_model": ["like"],
    "bin_size": ["like", "ttr"],
    "keep_closed_class": ["like"],
    "token_type": ["rewrite", "reviewer"],
}
MAY_NAME_FILES = ("like", "ban", "vocabulary", "data", "rank_with", "rewrite", "reviewer")


@dataclass(frozen=True)
class Run:
    """What to draw from a model, and how to write it."""

    n: int | None = _option(
        OUTPUT, "N", "How many sentences (10 by default), or texts per record (1).", flag="-n"
    )
    words: int | None = _option(OUTPUT, "N", "Write a text of this many words instead.")
    seed: int | None = _option(OUTPUT, "S", "The same seed gives the same bytes.")
    decode: str = _option(
        OUTPUT,
        "HOW",
        "sample; best, the most probable texts that meet a length norm; or shortest paths.",
        "sample",
    )
    all: bool = _option(OUTPUT, "", "List every distinct text, record by record.", False)
    format: str = _option(OUTPUT, "text|lines|jsonl", "Prose, one text a line, or JSON.", "text")


@dataclass(frozen=True)
class Measuring:
    """What `stats` and `report` measure besides the usual figures."""

    source: str | None = _option(MEASURES, "TEXT", "Show how much is copied from this text.")
    per_word: int = _option(
        MEASURES, "N", "Show inter-token distance for each of the N commonest words.", PER_WORD
    )
    phrases: bool = _option(
        MEASURES, "", "Measure noun phrases too: slow, and needs the 'phrases' extra.", False
    )
