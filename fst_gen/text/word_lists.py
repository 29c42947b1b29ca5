"""Lists of words and phrases, as people save them."""

import json
import os
import re
from pathlib import Path
from typing import Any

from fst_gen.errors import FstGenError
from fst_gen.options import Settings, named_values
from fst_gen.text.files import PathLike, read_text

MAX_ENTRIES = 1_000_000
_LONGEST_LONE_PHRASE = 6  # words; a file with one longer line is a list written across

_ONE_A_LINE = "Write one word or phrase a line, and nothing else."
_BULLET_OR_COMMENT = re.compile(r"^(?:[-*•+]|\d+[.)])\s+|(?:^|\s+)#(?:\s.*)?$")
_FIGURES_AFTER = re.compile(r"(?<=[^\d\s])(?:\s*[,;|\t][\s\"]*(?:-?[\d.]+(?:e-?\d+)?%?)?\"?)+$")
_COUNT_AFTER = re.compile(r":?\s+[\d.]+$")
_QUOTED = re.compile(r"""(["'“‘])(.+)(?:\1|[”’])""")
_SEPARATED = re.compile(r"\w\W*?(?:[;|\t]|(?<!\d),|,(?!\d))\W*\w")


def read_word_list(
    path: PathLike, encoding: str | None = None, *, with_commas: bool = False
) -> list[str]:
    """One entry a line, or JSON. Comments, bullets, quotes and columns of figures are passed over.

    `with_commas` lets an entry have a comma and a space in it, as "well, yes" has.
    """
    text = read_text(path, encoding)
    entries = _of_json(text, path) if text.lstrip()[:1] in ("[", "{") else _of_lines(text)
    for entry in entries:
        if lists_several(entry.replace(", ", " ") if with_commas else entry):
            raise FstGenError(
                f"{path}: {entry!r:.60} has several columns or entries. {_ONE_A_LINE}"
            )
    if len(entries) == 1 and len(entries[0].split()) > _LONGEST_LONE_PHRASE:
        raise FstGenError(f"{path}: all of its words are on one line. {_ONE_A_LINE}")
    if not 0 < len(entries) <= MAX_ENTRIES:
        raise FstGenError(
            f"{path}: the word list has {len(entries):,} entries. "
            f"Give from 1 to {MAX_ENTRIES:,}, one word or phrase a line."
        )
    return entries


def lists_several(phrase: str) -> bool:
    return not phrase.isalnum() and bool(_SEPARATED.search(phrase[:1000]))


def _of_lines(text: str) -> list[str]:
    lines = (line if line.isalnum() else _bare(line) for line in map(str.strip, text.splitlines()))
    entries = list(filter(None, lines))
    if len(entries) > 2 and all(map(_COUNT_AFTER.search, entries)):
        return [_COUNT_AFTER.sub("", entry) for entry in entries]
    return entries


def _bare(line: str) -> str:
    line = _BULLET_OR_COMMENT.sub("", line)
    if len(line) > 1 and not line.strip(",;\t"):  # a spreadsheet's empty row
        return ""
    line = _FIGURES_AFTER.sub("", line)
    return quoted[2] if (quoted := _QUOTED.fullmatch(line)) else line


def _of_json(text: str, path: PathLike) -> list[str]:
    """A list of strings, each perhaps with figures; under a key or not."""
    advice = 'Write it like ["delve", "rich tapestry"], or with one word or phrase a line.'
    try:
        tree: Any = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FstGenError(f"{path}: it begins like JSON, but {error}. {advice}") from error
    if isinstance(tree, dict):
        is_grouped = all(isinstance(value, list) for value in tree.values())
        tree = [item for value in tree.values() for item in value] if is_grouped else tree.items()
    entries = []
    for item in tree:
        cells = item.values() if isinstance(item, dict) else item
        cells = cells if isinstance(item, dict | list | tuple) else [item]
        strings = [cell for cell in cells if not isinstance(cell, int | float)]
        if len(strings) != 1 or not isinstance(strings[0], str):
            raise FstGenError(f"{path}: {json.dumps(item):.60} is not one word or phrase. {advice}")
        entries.append(strings[0].strip())
    return list(filter(None, entries))


def looks_like_a_file(text: str) -> bool:
    return bool(re.search(r"(?i)^[.~]+/\S|\.(txt|[ct]sv|lst|list|json|gz)$", text))


def names_word_list(ban: str, folder: PathLike = "") -> bool:
    """A mistyped file name must not pass for a phrase, nor a word for a file."""
    if looks_like_a_file(ban):
        return True
    path = Path(folder, ban)
    if not os.path.exists(path) or os.path.isdir(path):  # noqa: PTH110, PTH112 (long names)
        return False
    if not re.search(r"[./]", ban):
        raise FstGenError(
            f"--ban {ban}: is that the word, or the file of that name? "
            f"For the file, write ./{ban}; for the word, write '{ban} ' with a space after it."
        )
    return True


def read_lexicons(settings: Settings) -> dict[str, list[str]]:
    paths = named_values("--lexicon", settings.lexicon)
    return {
        name: read_word_list(path, settings.encoding, with_commas=True)
        for name, path in paths.items()
    }
