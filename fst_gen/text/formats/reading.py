"""Choosing the reader for each file. Those that need a library are imported on use."""

import logging
import os
import re
from pathlib import Path

from fst_gen.errors import FstGenError
from fst_gen.text import files
from fst_gen.text.files import NotProseError, PathLike
from fst_gen.text.formats import chats
from fst_gen.text.formats.gutenberg import without_wrapper

log = logging.getLogger("fst_gen")

_FORMAT_OF_SUFFIX = {
    suffix: name
    for name, suffixes in {
        "table": ".csv .tsv",
        "JSON": ".json .jsonl .ndjson",
        "HTML": ".html .htm .xhtml",
        "Markdown": ".md .markdown",
        "subtitles": ".srt .vtt",
        "an XML file": ".xml .svg .rss .atom .fb2 .tei .ttml",
        "a YAML file": ".yaml .yml",
        "a file of settings": ".toml .ini",
        "a TeX file": ".tex .bib",
        "a notebook": ".ipynb",
        "a mail file": ".eml .mbox",
        "a SubStation file": ".ass .ssa",
        "source code": ".py .js .css .sql",
    }.items()
    for suffix in suffixes.split()
}
# For a pipe, a .txt file, or a name that says nothing.
_FORMAT_OF_START = {
    "JSON": r'(\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*"[^\n]*"\s*[,\]]\s*("|$)',
    "HTML": r"(?is)(<\?xml[^>]*>\s*|<!--.*?-->\s*)*<(!doctype html|html|head|body|p|div|h1)[\s>]",
    "subtitles": r"WEBVTT|(\d+\s*\n)?\d+:\d\d:\d\d[,.]\d+ *-->",
    "WhatsApp": chats.WHATSAPP_TIME,
    "Discord": r"={20,}\nGuild: ",
    "table": r'("?\w+"?)(([,;\t])"?\w+"?)(\3"?\w+"?)*\n(.*\3.*\n){2}',
    "an XML file": r"<\?xml",
    "a TeX file": r"(%.*\n\s*)*\\documentclass",
    "a mail file": r"From \S+ .*\d{4}\n[\w-]+: |(Return-Path|Received|Delivered-To): ",
    "a SubStation file": r"\[Script Info\]",
}
_NAMED_IN_NOTICE = 10
_SNIFFED = 2_000  # characters, to tell a format by


def read_prose(path: PathLike, encoding: str | None, column: str | None) -> str:
    """The prose of a file, or of all the files in a folder."""
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises if the name is too long)
        return _read_file(path, encoding, column, in_folder=False)
    texts, size = dict[Path, str](), 0
    for file in files.text_files(path):
        try:
            texts[file] = _read_file(file, encoding, column, in_folder=True)
        except FstGenError as error:
            # A workbook that merely lies among the texts must not call for the extra that reads it.
            if isinstance(error, NotProseError) or _is_typed_table(file):
                continue
            raise
        files.check_size(path, size := size + len(texts[file]))
    skipped = [str(file.relative_to(path)) for file in files.files_below(path) if file not in texts]
    named = ", ".join(skipped[:_NAMED_IN_NOTICE])
    if more := skipped[_NAMED_IN_NOTICE:]:
        kinds = sorted({Path(name).suffix or "no suffix" for name in more})
        named += f" and {len(more):,} more ({', '.join(kinds)})"
    if not texts:
        raise FstGenError(
            f"{path}: this folder has no .txt, .md or other files of prose"
            f"{f', only {named}' if named else ''}. Name the files to read."
        )
    if skipped:
        log.warning("%s: skipped %s. To read one, or to see why not, name it.", path, named)
    return "\n\n".join(texts.values())


def may_have_columns(path: PathLike) -> bool:
    """False only for a file that its name and its start show to be no table."""
    if _is_typed_table(path):
        return True
    start = files.peek_text(path, _SNIFFED)
    is_hidden = not start or os.fspath(path).lower().endswith(".gz")  # as in a folder or a pipe
    return is_hidden or _format_of(start, os.fspath(path), wants_column=True) in ("table", "JSON")


def _is_typed_table(path: PathLike) -> bool:
    return files.typed_table_kind(files.peek(path), path) is not None


def _read_file(path: PathLike, encoding: str | None, column: str | None, *, in_folder: bool) -> str:
    name, data = os.fspath(path), files.read_unpacked(path)
    if typed := files.typed_table_kind(data, path):
        from fst_gen.text.formats.tables import prose_of_typed_table

        return prose_of_typed_table(data, name, typed, column, may_guess=not in_folder)
    if data.startswith(files.ZIP_MAGIC):
        from fst_gen.text.formats.packages import prose_of_package

        return without_wrapper(prose_of_package(data, name), name)
    text = files.as_text(data, path, encoding)
    kind = _format_of(text, name, wants_column=column is not None and not in_folder)
    if kind in ("table", "JSON"):
        from fst_gen.text.formats.tables import prose_of_json, prose_of_table

        reader = prose_of_json if kind == "JSON" else prose_of_table
        return reader(text, name, column, may_guess=not in_folder)
    return without_wrapper(_prose_of(kind, text, name), name)


def _format_of(text: str, name: str, *, wants_column: bool) -> str:
    suffix, start = files.suffix_of(name), text[:_SNIFFED].lstrip()
    if suffix == ".reviewer" or re.match(r'\{[\s\S]*"format"\s*:\s*"fst-gen reviewer"', text):
        return "text"  # its caller reads it
    if suffix in _FORMAT_OF_SUFFIX:
        return _FORMAT_OF_SUFFIX[suffix]
    found = (kind for kind, pattern in _FORMAT_OF_START.items() if re.match(pattern, start))
    return next(found, "table" if wants_column and name == files.STANDARD_INPUT else "text")


def _prose_of(kind: str, text: str, name: str) -> str:
    match kind:
        case "text":
            return text
        case "HTML" | "Markdown":
            from fst_gen.text.formats import markup

            return markup.prose_of_html(text) if kind == "HTML" else markup.prose_of_markdown(text)
        case "subtitles":
            from fst_gen.text.formats.subtitles import prose_of_subtitles

            return prose_of_subtitles(text, name)
        case "WhatsApp" | "Discord":
            return (
                chats.prose_of_whatsapp(text)
                if kind == "WhatsApp"
                else chats.prose_of_discord(text)
            )
    raise NotProseError(f"{name}: this is {kind}, not prose. Save its text as .txt, .md or .html.")
