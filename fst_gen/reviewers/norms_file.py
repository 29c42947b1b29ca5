"""Reviewer files: norms as JSON that a person can read and edit."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any, Protocol

from fst_gen.errors import FstGenError
from fst_gen.measures.diversity import BIN_SIZE
from fst_gen.measures.lengths import LengthModel
from fst_gen.options import MATCHED
from fst_gen.reviewers.kinds.base import Reviewer
from fst_gen.text.files import PathLike, peek
from fst_gen.text.passage import Passage
from fst_gen.text.tokens import Tokenizer, check_tokenizer
from fst_gen.validation import checked, checked_table

FORMAT, VERSION = "fst-gen reviewer", 1


@dataclass(frozen=True)
class Measurement:
    """How a text's norms are measured."""

    length_model: LengthModel = "empirical"
    bin_size: int = BIN_SIZE
    keep_closed_class: bool = False
    lexicons: Mapping[str, Sequence[str]] = field(default_factory=dict)


class Kind(Protocol):
    """The module of a kind of norm that `--match` can name."""

    def measure(self, text: Passage, name: str, how: Measurement) -> list[Reviewer]:
        """The reviewers that have a text's own figures as their targets."""

    def read(self, tables: dict[str, Any], name: str) -> list[Reviewer]:
        """The reviewers in its tables of a reviewer file, which it takes out of `tables`."""


def module_of(kind: str) -> Kind:
    return import_module(f"fst_gen.reviewers.{kind}")


def looks_like_json(text: str) -> bool:
    return bool(re.match(r'\s*\{\s*("|\}|$)', text))


def to_json(tokenizer: Tokenizer | None, reviewers: Iterable[Reviewer]) -> str:
    tree: dict[str, Any] = {"format": FORMAT, "version": VERSION, "tokenizer": tokenizer}
    for reviewer in reviewers:
        for key, figures in reviewer.to_json().items():
            tree.setdefault(key, {}).update(figures)
    text = json.dumps(tree, indent=2, ensure_ascii=False)
    return re.sub(r"\[\n\s+([\d.e-]+),\n\s+([\d.e-]+)\n\s+\]", r"[\1, \2]", text) + "\n"


def from_json(text: str, name: str) -> tuple[Tokenizer | None, dict[str, list[Reviewer]]]:
    """The tokenizer that a file's figures were measured with, and its reviewers by kind."""
    advice = "Correct it, or compile the reviewer again."
    try:
        tree = json.loads(text, object_pairs_hook=partial(_without_repeats, name))
    except json.JSONDecodeError as error:
        raise FstGenError(f"{name}:{error.lineno}:{error.colno}: {error.msg}. {advice}") from error
    except (ValueError, RecursionError) as error:
        raise FstGenError(f"{name}: this is not JSON that can be read. {advice}") from error
    if not isinstance(tree, dict) or tree.get("format") != FORMAT:
        raise FstGenError(f'{name}: a reviewer file needs "format": "{FORMAT}". {advice}')
    if type(version := tree.get("version")) is not int or version < 1:
        raise FstGenError(f'{name}: a reviewer file needs "version": {VERSION}. {advice}')
    if version > VERSION:
        raise FstGenError(
            f"{name}: version {version} of the reviewer format is newer than this "
            f"fst-gen, which reads version {VERSION}. Upgrade fst-gen."
        )
    kinds, part = {}, "the file"
    try:
        tokenizer = check_tokenizer(tree["tokenizer"]) if tree.get("tokenizer") else None
        for part in MATCHED:
            if reviewers := module_of(part).read(tree, name):
                kinds[part] = reviewers
        part = "the file"
        checked_table(tree, dict.fromkeys(["format", "version", "tokenizer", *MATCHED], Any))
    except FstGenError as error:
        raise FstGenError(f"{name}: in {part}: {error}") from error
    if not kinds:
        raise FstGenError(f"{name}: it holds no norm. Add one of {', '.join(MATCHED)}.")
    return tokenizer, kinds


def _without_repeats(name: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep only the last of two figures with one key."""
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise FstGenError(f"{name}: {key!r} is given {times} times. Keep one.")
    return dict(pairs)


def sparse(counts: Sequence[float]) -> dict[str, float]:
    """A histogram as a file shows it."""
    return {str(value): count for value, count in enumerate(counts) if count}


def dense(table: object, largest: int) -> list[float]:
    """The histogram over 0 to `largest` that a file shows."""
    counts: list[float] = [0] * (largest + 1)
    for value, count in checked("it", table, dict[str, Any]).items():
        if not re.fullmatch(r"\s*[0-9]{1,9}\s*", value) or int(value) > largest:
            raise FstGenError(f"{value!r:.40} is not from 0 to {largest:,}. Correct it.")
        counts[int(value)] = checked(f'"{value}"', count, float)
    return counts


def is_reviewer_file(path: PathLike) -> bool:
    return FORMAT.encode() in peek(path).replace(b"\0", b"")  # UTF-16 pads each letter
