"""Making document authors and rankers from files, and checking a grammar."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fst_gen.authors.alternatives import AlternativesAuthor
from fst_gen.authors.grammar.author import GrammarAuthor
from fst_gen.authors.grammar.checks import fields_read, unused_rules
from fst_gen.authors.grammar.syntax import Grammar
from fst_gen.decoding.blocks import in_blocks
from fst_gen.errors import FstGenError
from fst_gen.machine.arpa import parse_arpa
from fst_gen.machine.backoff import BackoffModel
from fst_gen.repertoire.machine_files import is_arpa, is_arpa_file, is_machine_file, open_machine
from fst_gen.reviewers.fluency.learning import TEXT_FIELD, learn_from_records, learn_from_text
from fst_gen.reviewers.fluency.ranker import Ranker
from fst_gen.text.corpus import Reading, Source, read_source, tokenize_sources
from fst_gen.text.files import PathLike, read_text, suffix_of, unix_lines
from fst_gen.text.formats.chats import messages_in_json
from fst_gen.text.records import TABLE_SUFFIXES, RecordSource, json_objects, read_records
from fst_gen.text.tokens import Tokenizer, check_tokenizer


def compile_grammar(
    path: PathLike | None = None,
    *,
    text: str | None = None,
    data: RecordSource | None = None,
    tokenizer: Tokenizer = "natural",
    encoding: str | None = None,
) -> GrammarAuthor:
    """An author that writes one document for each record of `data`, or one with no data.

    `data` is a CSV, TSV, JSON or JSON Lines file, a mapping, or several mappings.
    """
    grammar = GrammarAuthor.read(*_text_and_name(path, text, encoding, "grammar"))
    return _with_data(grammar, data, tokenizer, encoding)


def compile_alternatives(
    path: PathLike | None = None,
    *,
    text: str | None = None,
    tokenizer: Tokenizer = "natural",
    encoding: str | None = None,
) -> GrammarAuthor:
    """An author that writes one document, with one of the `"options"` of each line of JSON."""
    grammar = AlternativesAuthor.read(*_text_and_name(path, text, encoding, "the alternatives"))
    return AlternativesAuthor(grammar, None, check_tokenizer(tokenizer))


def compile_ranker(
    path: PathLike | None = None,
    *,
    text: str | None = None,
    data: RecordSource | None = None,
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


def check_grammar(
    path: PathLike | None = None,
    *,
    text: str | None = None,
    data: RecordSource | None = None,
    encoding: str | None = None,
) -> GrammarReport:
    """Raises on an error. Warns of unused rules and, given data, of fields that may go unsaid."""
    kind = AlternativesAuthor if Path(path or "").suffix.lower() == ".jsonl" else GrammarAuthor
    grammar = kind.read(*_text_and_name(path, text, encoding, "grammar"))
    warnings = [f"{rule.place}: <{rule.name}> is never used." for rule in unused_rules(grammar)]
    fields = fields_read(grammar)
    summary = (
        f"{grammar.source}: rules: {len(grammar.rules)}; fields: {', '.join(fields) or 'none'}"
    )
    if data is None and fields:
        return GrammarReport(f"{summary}. No errors; add --data to try it on records.", warnings)

    author = _with_data(grammar, data, "natural", encoding)
    blocks = list(in_blocks(np.arange(author.rows), author.unsaid))
    for field in blocks[0]:
        if len(rows := np.concatenate([block[field] for block in blocks])):
            others = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
            how = "is left unsaid by some wording" if field in fields else "is never used"
            warnings.append(f"{author.place(rows[0])}{others}: {field} {how}.")
    tried = f"; records: {author.rows:,}" if author.records else ""
    return GrammarReport(f"{summary}{tried}. No errors.", warnings)


def example_grammars() -> Path:
    """The folder of example grammars and their data: in the installed package, or in a clone."""
    package = Path(__file__).parents[1]
    return package / "grammars" if (package / "grammars").is_dir() else package.parent / "grammars"


def _or_example(path: PathLike) -> PathLike:
    """grammars/NAME means the bundled example of that name, unless the user has such a folder."""
    example = example_grammars() / Path(path).name
    is_example = Path(path).parent == Path("grammars") and not os.path.lexists("grammars")
    return example if is_example and example.is_file() else path


def _with_data(
    grammar: Grammar, data: RecordSource | None, tokenizer: Tokenizer, encoding: str | None
) -> GrammarAuthor:
    records = None
    if isinstance(data, str | os.PathLike):
        data = _or_example(data)
    if data is not None:
        records = read_records(data, expected=fields_read(grammar), encoding=encoding)
    return GrammarAuthor(grammar, records, check_tokenizer(tokenizer))


def _text_and_name(
    path: PathLike | None, text: str | None, encoding: str | None, default_name: str
) -> tuple[str, str]:
    if path is not None and text is None:
        return read_text(_or_example(path), encoding), os.fspath(path)
    if path is None and text is not None:
        return unix_lines(text), default_name
    raise FstGenError("Give either a path or text=, and not both.")
