"""From users' files and strings to a passage of sentences."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.errors import FstGenError
from fst_gen.labels import BOUNDARY, RESERVED
from fst_gen.text import tokens as rules
from fst_gen.text.files import STANDARD_INPUT, PathLike, check_size, unix_lines
from fst_gen.text.formats.reading import read_prose
from fst_gen.text.interning import Chunks, Forms
from fst_gen.text.layout.running_text import running_text
from fst_gen.text.pairs import pair_marks
from fst_gen.text.passage import Passage
from fst_gen.text.sentences import CLOSING, TYPED_SPACE, split_sentences
from fst_gen.text.tokens import Tokenizer
from fst_gen.text.vocabulary import Vocabulary

MAX_SENTENCE_LENGTH = 20_000
_LONG_WITHOUT_MARKS = 100


@dataclass(frozen=True)
class Source:
    """A text, and the name that messages call it by. The text may hold `layout.markers`."""

    name: str
    text: str
    keep_headings: bool = False  # and contents, speaker labels and stage directions


@dataclass(frozen=True)
class Corpus:
    passage: Passage
    open_marks: Ints  # for each label, a number for the quotes and brackets open after it
    sentence_counts: list[int]  # of each source


class Reading(NamedTuple):
    """How to get at the prose of a file."""

    encoding: str | None = None
    column: str | None = None
    keep_headings: bool = False


def read_source(path: PathLike, reading: Reading = Reading()) -> Source:  # noqa: B008 (a tuple)
    """The prose of a file, a folder of them, or standard input for "-"."""
    name = "standard input" if os.fspath(path) == STANDARD_INPUT else os.fspath(path)
    return Source(name, read_prose(path, reading.encoding, reading.column), reading.keep_headings)


def tokenize(text: str, tokenizer: Tokenizer = "natural", *, name: str = "the text") -> Passage:
    """The sentences of a string."""
    return tokenize_sources([Source(name, text)], tokenizer).passage


def tokenize_sources(sources: Sequence[Source], tokenizer: Tokenizer) -> Corpus:
    """The sentences of several sources, in one vocabulary. Each must have a sentence."""
    tokenizer = rules.check_tokenizer(tokenizer)
    check_size("the sources together", sum(len(source.text) for source in sources))
    entries: dict[str | tuple[str, int], int] = {}  # a plain word, or a token and its spacing
    all_labels, all_open_marks, counts = [], [], []
    for source in sources:
        forms = Forms()
        labels, open_marks = _split(source, tokenizer, forms)
        counts.append(_count_sentences(labels, forms, tokenizer, source.name))

        used = np.flatnonzero(np.bincount(labels, minlength=len(RESERVED))[len(RESERVED) :])
        used += len(RESERVED)
        number = np.full(len(forms.by_label), BOUNDARY, np.int32)
        keys = (
            form if form.isalnum() and form.isascii() else _entry(form, tokenizer)
            for form in map(forms.by_label.__getitem__, used.tolist())
        )
        number[used] = [entries.setdefault(key, len(entries)) for key in keys]
        number[used] += len(RESERVED)
        all_labels.append(number.take(labels))
        all_open_marks.append(open_marks)
    plain = 0 if tokenizer == "letters" else rules.SPACED
    tokens = [key if isinstance(key, str) else key[0] for key in entries]
    spacing = [plain if isinstance(key, str) else key[1] for key in entries]
    vocabulary = Vocabulary.of(tokens, tokenizer, spacing=spacing)
    passage = Passage.of_sentences(vocabulary, np.concatenate(all_labels))
    return Corpus(passage, np.concatenate(all_open_marks), counts)


def _split(source: Source, tokenizer: Tokenizer, forms: Forms) -> tuple[Ints, Ints]:
    """A source's labels, and for each the marks that are open after it."""
    text = unix_lines(source.text)
    if tokenizer == "paper":
        labels = _split_as_the_paper(rules.clean(text), forms)
        return labels, np.zeros_like(labels)
    by_line = tokenizer != "natural"
    text = running_text(text, source.name, by_line=by_line, keep_headings=source.keep_headings)
    if tokenizer == "letters":
        labels = _split_into_letters(text, forms)
        return labels, np.zeros_like(labels)
    return pair_marks(split_sentences(text, forms, by_line=by_line), forms)


def _split_into_letters(text: str, forms: Forms) -> Ints:
    labels = []
    for line in filter(rules.is_word, text.split("\n")):
        labels += [*map(forms.__getitem__, rules.split_tokens(line, "letters")), BOUNDARY]
    return np.array(labels, np.int32)


def _split_as_the_paper(text: str, forms: Forms) -> Ints:
    chunks = Chunks.of(text[: max(map(text.rfind, rules.PAPER_ENDS)) + 1])
    labels = chunks.expand(rules.PAPER_TOKEN.findall, forms)
    is_end = np.array([form in rules.PAPER_ENDS for form in forms.by_label])
    return np.insert(labels, np.flatnonzero(is_end[labels]) + 1, BOUNDARY)


def _entry(form: str, tokenizer: Tokenizer) -> tuple[str, int]:
    """The token and the spacing that a form stands for."""
    if tokenizer == "letters":
        return form, 0
    if tokenizer == "paper" or rules.is_word(form):
        return form, rules.usual_spacing(form)
    if not (form := form.replace(TYPED_SPACE, " ")).strip():
        return " ", 0
    before = rules.SPACE_BEFORE if form.startswith(" ") else 0
    after = rules.SPACE_AFTER if form.endswith(" ") else 0
    return form.strip(), before | after


def _count_sentences(labels: Ints, forms: Forms, tokenizer: Tokenizer, name: str) -> int:
    """How many sentences there are, having checked that the tokenizer suits the text."""
    ends = np.flatnonzero(labels == BOUNDARY)
    advice = "If it has one sentence a line, use --tokenizer lines."
    if not len(ends):
        if tokenizer == "paper":
            raise FstGenError(f"{name}: no sentence here ends in one of . ! ? : {advice}")
        raise FstGenError(f"{name}: it is empty, or has no words. Give a text with a sentence.")
    longest = int(np.diff(ends, prepend=-1).max())
    if longest > MAX_SENTENCE_LENGTH:
        raise FstGenError(
            f"{name}: a sentence has {longest:,} tokens; the limit is {MAX_SENTENCE_LENGTH:,}. "
            + ("Break up the line." if tokenizer in ("lines", "letters") else advice)
        )
    if tokenizer == "natural" and longest > _LONG_WITHOUT_MARKS:
        last_forms = (forms.by_label[label] for label in labels[ends - 1].tolist())
        if not any(form.endswith(CLOSING) for form in last_forms):
            raise FstGenError(f"{name}: it has no marks that end a sentence. {advice}")
    return len(ends)
