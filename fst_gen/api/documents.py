"""Making document authors and rankers from files, and checking a grammar."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fst_gen.authors.alternatives import AlternativesAuthor
from fst_gen.authors.grammar.author import GrammarAuthor
from fst_gen.authors.grammar.checks import unused_rules
from fst_gen.authors.grammar.loading import Files
from fst_gen.authors.tracery import TraceryAuthor
from fst_gen.calls import called_like
from fst_gen.decoding.blocks import in_blocks
from fst_gen.errors import FstGenError
from fst_gen.machine.arpa import parse_arpa
from fst_gen.machine.backoff import BackoffModel
from fst_gen.repertoire.machine_files import is_arpa, is_arpa_file, is_machine_file, open_machine
from fst_gen.repertoire.sight import BLIND
from fst_gen.reviewers.fluency.learning import TEXT_FIELD, learn_from_records, learn_from_text
from fst_gen.reviewers.fluency.ranker import Ranker
from fst_gen.text.corpus import Reading, Source, read_source, tokenize_sources
from fst_gen.text.examples import or_example
from fst_gen.text.files import PathLike, read_text, suffix_of, unix_lines
from fst_gen.text.formats.chats import messages_in_json
from fst_gen.text.records import TABLE_SUFFIXES, RecordSource, json_objects, read_records
from fst_gen.text.records.json_text import without_fence
from fst_gen.text.tokens import Tokenizer, check_tokenizer


@called_like('compile_grammar("a.grammar", data=records), or with text="<a> = ..."')
def compile_grammar(
    path: PathLike | Mapping[str, Any] | None = None,
    *,
    text: str | None = None,
    data: "RecordSource | None" = None,
    tokenizer: Tokenizer = "natural",
    encoding: str | None = None,
) -> GrammarAuthor:
    """An author that writes one document for each record of `data`, or one with no data.

    The grammar is in fst-gen's notation or in Tracery's. `data` is the file of a table or of JSON,
    a data frame, a mapping, or several mappings.
    """
    if isinstance(path, Mapping):  # Tracery's symbols, as pytracery takes them
        path, text = None, json.dumps(path, default=str, indent=1)
    return _with_data(_opened(path, text, check_tokenizer(tokenizer), encoding), data, encoding)


@called_like('compile_alternatives("options.jsonl")')
def compile_alternatives(
    path: PathLike | None = None,
    *,
    text: str | None = None,
    tokenizer: Tokenizer = "natural",
    encoding: str | None = None,
) -> GrammarAuthor:
    """An author that writes one document, with one of the `"options"` of each line of JSON."""
    return _opened(path, text, check_tokenizer(tokenizer), encoding, AlternativesAuthor)


@called_like('compile_ranker("book.txt"), or with text= or data=')
def compile_ranker(
    path: PathLike | None = None,
    *,
    text: str | None = None,
    data: "RecordSource | None" = None,
    order: int = 4,
    tokenizer: Tokenizer = "natural",
    encoding: str | None = None,
    column: str | None = None,
    keep_headings: bool = False,
) -> Ranker:
    """A fluency reviewer from a back-off model, a text, or records that have a `text` field."""
    if sum(given is not None for given in (path, text, data)) != 1:
        raise FstGenError("A ranker needs one source: give a path, text= or data=.")
    if path is not None and is_machine_file(path):
        if (model := BackoffModel.of_fst(open_machine(path)[1], least_states=1)) is None:
            raise FstGenError(f"{path} is not a back-off model. Give it to --reviewer.")
        return Ranker(model, check_tokenizer(tokenizer))
    if path is not None and is_arpa_file(path):
        return Ranker(parse_arpa(read_text(path, encoding), str(path)), check_tokenizer(tokenizer))
    has_records = path is not None and column is None and _holds_records(path, encoding)
    if (examples := path if has_records else data) is not None:
        records = read_records(examples, expected=[TEXT_FIELD], encoding=encoding)
        return learn_from_records(records, order)
    source = Source("the text", text or "", keep_headings)
    if path is not None:
        source = read_source(path, Reading(encoding, column, keep_headings))
    if is_arpa(source.text):
        return Ranker(parse_arpa(source.text, source.name), check_tokenizer(tokenizer))
    return learn_from_text(tokenize_sources([source], tokenizer).passage, order)


def _holds_records(path: PathLike, encoding: str | None) -> bool:
    """A table, or JSON that is not the export of a chat."""
    if suffix_of(path) != ".json":
        return suffix_of(path) in TABLE_SUFFIXES
    first = next(json_objects(read_text(path, encoding), str(path)), ("", None))[1]
    return messages_in_json(first) is None


@dataclass(frozen=True)
class GrammarReport:
    """What `check_grammar` found in a grammar that has no errors."""

    summary: str
    warnings: list[str]

    def __str__(self) -> str:
        return "\n".join([*self.warnings, self.summary])


@called_like('check_grammar("a.grammar", data=records)')
def check_grammar(
    path: PathLike | None = None,
    *,
    text: str | None = None,
    data: "RecordSource | None" = None,
    encoding: str | None = None,
) -> GrammarReport:
    """Raises on an error. Warns of unused rules and, given data, of fields that may go unsaid."""
    kind = AlternativesAuthor if suffix_of(path or "") == ".jsonl" else None
    author = _opened(path, text, "natural", encoding, kind)
    fields, rules = author.fields.read, unused_rules(author.grammar)
    unused = [f"{rule.place}: <{rule.name}> is never used." for rule in rules]
    summary = (
        f"{author.name}: rules: {author.facts()['rules']}; fields: {', '.join(fields) or 'none'}"
    )
    if data is None and fields:
        return GrammarReport(f"{summary}. No errors; add --data to try it on records.", unused)

    author = _with_data(author, data, encoding)
    blocks = list(in_blocks(np.arange(author.rows), author.form_for(BLIND).unsaid))
    unsaid = {field: np.concatenate([block[field] for block in blocks]) for field in blocks[0]}
    warnings = [
        f"{author.place(rows[0])}{f' (and {len(rows) - 1:,} more)' * (len(rows) > 1)}: "
        f"{field} is left unsaid by some wording."
        for field, rows in unsaid.items()
        if len(rows) and field in author.fields.stated
    ]
    if unread := [field for field in unsaid if field and field not in fields]:
        unused.append(f"These fields are never used: {', '.join(unread)}.")
    tried = f"; records: {author.rows:,}" if author.records else ""
    return GrammarReport(f"{summary}{tried}. No errors.", warnings + unused)


def _with_data(
    author: GrammarAuthor, data: RecordSource | None, encoding: str | None
) -> GrammarAuthor:
    if data is None:
        return author
    if isinstance(data, str | os.PathLike):
        data = or_example(data)
    records = read_records(data, expected=author.fields.read, encoding=encoding)
    return type(author)(author.grammar, records, author.tokenizer)


def _opened(
    path: PathLike | None,
    text: str | None,
    tokenizer: Tokenizer,
    encoding: str | None,
    kind: type[GrammarAuthor] | None = None,
) -> GrammarAuthor:
    """With no records yet. No grammar in our own notation begins with a brace, and Tracery's do."""
    if path is not None and text is None:
        if re.search(r"> *=|^\s*\{", os.fspath(path)) and not os.path.lexists(path):
            raise FstGenError(f"{path!r:.40}...: there is no such file. Give a grammar as text=.")
        found = or_example(path)
        text, name, folder = read_text(found, encoding), os.fspath(path), Path(found).parent
    elif path is None and text is not None:
        text, name, folder = unix_lines(text), "the alternatives" if kind else "grammar", Path()
    else:
        raise FstGenError("Give either a path or text=, and not both.")
    if not kind and without_fence(text).lstrip().startswith("{"):
        kind, text = TraceryAuthor, without_fence(text)
    kind = kind or GrammarAuthor
    return kind(kind.read(text, name, Files(folder, encoding)), None, tokenizer)
