"""Reading a jobs file: shared options, `[[job]]` tables, and grids of options."""

import dataclasses
import itertools
import math
import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fst_gen.errors import FstGenError, did_you_mean
from fst_gen.options import LANGUAGE_MODEL, MAY_NAME_FILES, Run, Settings, names_language_model
from fst_gen.repertoire.machine_files import file_and_member
from fst_gen.text.files import PathLike, read_text
from fst_gen.text.word_lists import names_word_list
from fst_gen.validation import checked

MAX_JOBS = 10_000
_MAX_NAME_BYTES = 200

Options = dict[str, Any]

_FIELDS = {
    field.metadata["flag"].lstrip("-") or field.name.replace("_", "-"): field
    for field in (*dataclasses.fields(Settings), *dataclasses.fields(Run))
}
_TYPES: Options = {key: field.type for key, field in _FIELDS.items()}
_TYPES |= {"name": str, "author": str, "length": str | int}
_PATH_KEYS = ["author", *(key for key, field in _FIELDS.items() if field.name in MAY_NAME_FILES)]


@dataclass(frozen=True)
class Job:
    """One run of `generate`. Every path is absolute, so that any process can run it."""

    name: str
    options: Options  # as the jobs file gives them
    author: str
    settings: Settings
    run: Run
    inputs: Mapping[str, str]  # the path of each file or folder, by its name in the jobs file

    @property
    def output(self) -> str:
        return self.name + (".jsonl" if self.run.format == "jsonl" else ".txt")


def read_jobs(path: PathLike) -> list[Job]:
    """The jobs of a file, each with its own name. Their inputs are not yet opened."""
    try:
        tree = tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise FstGenError(f"{path}: not TOML: {error}. Correct it.") from error
    tables = {kind: _tables(tree.pop(kind, []), kind, path) for kind in ("grid", "job")}
    shared = {key: _checked(key, value, str(path)) for key, value in tree.items()}
    jobs: dict[str, Job] = {}
    for kind, listed in tables.items():
        for number, table in enumerate(listed, 1):
            place = f"{path}: {kind} {number}"
            axes = {key: _axis(key, value, kind, place) for key, value in table.items()}
            if len(jobs) + math.prod(map(len, axes.values())) > MAX_JOBS:
                raise FstGenError(f"{place}: the limit is {MAX_JOBS:,} jobs. Divide the file.")
            for name, options in _combinations(shared, axes, place):
                if name.casefold() in jobs:
                    raise FstGenError(
                        f"{place}: two jobs would be called {name!r}. "
                        "Give each its own name, in a table of its own."
                    )
                jobs[name.casefold()] = _job(name, options, Path(path).absolute().parent)
    if not jobs:
        raise FstGenError(f"{path}: it has no jobs. Add a [[job]] or a [grid] table.")
    return list(jobs.values())


def _tables(value: object, kind: str, path: PathLike) -> list[Options]:
    tables: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(table, dict) for table in tables):
        raise FstGenError(f"{path}: {kind} must be a table. Write [[{kind}]] above its options.")
    return tables


def _axis(key: str, value: Any, kind: str, place: str) -> list[Any]:
    """The values that an option takes: in a grid, each item of a list."""
    values = value if kind == "grid" and isinstance(value, list) else [value]
    if not values:
        raise FstGenError(f"{place}: {key} has no values. Give some, or drop it.")
    return [_checked(key, item, place) for item in values]


def _checked(key: str, value: Any, place: str) -> Any:
    if key not in _TYPES:
        raise FstGenError(
            f"{place}: there is no option {key!r}.{did_you_mean(key, [*_TYPES, 'job', 'grid'])} "
            "The keys are author, name, and the options of `fst-gen generate`."
        )
    repeatable = _TYPES[key] == Sequence[str]
    items = value if repeatable and isinstance(value, list) else [value]
    for item in items:
        try:
            checked(key, item, str if repeatable else _TYPES[key])
        except FstGenError as error:
            hint = " Only a [grid] takes a list of values." if isinstance(item, list) else ""
            raise FstGenError(f"{place}: {error}{hint}") from None
        if isinstance(item, str) and "\0" in item:
            raise FstGenError(f"{place}: {key} has a null character. Remove it.")
    return items if repeatable else value


def _combinations(
    shared: Options, axes: Mapping[str, list[Any]], place: str
) -> Iterator[tuple[str, Options]]:
    """Each combination, named after its author, its norm and whatever else varies."""
    varying = [key for key, values in axes.items() if values[1:] and key != "name"]
    for values in itertools.product(*axes.values()):
        options = shared | dict(zip(axes, values, strict=True))
        if "author" not in options:
            raise FstGenError(f'{place}: it has no author. Add author = "FILE".')
        if (name := options.pop("name", None)) is None:
            keys = dict.fromkeys(["author", "like", *varying])
            parts = [_name_part(key, options[key]) for key in keys if key in options]
        else:
            parts = [name, *(_name_part(key, options[key]) for key in varying)]
        name = "-".join(parts)
        if not re.fullmatch(r"[^./][^/]*", name) or len(name.encode()) > _MAX_NAME_BYTES:
            raise FstGenError(
                f"{place}: {name!r:.60} cannot name a file. Give a name of up to "
                f"{_MAX_NAME_BYTES} bytes, with no slash and no dot first."
            )
        yield name, options


def _name_part(key: str, value: Any) -> str:
    words = "+".join(value) if isinstance(value, list) else str(value)
    is_path = key in _PATH_KEYS and isinstance(value, str)
    if key == "author" and names_language_model(value):  # its dots mark no suffix
        words, is_path = Path(words.removeprefix(LANGUAGE_MODEL)).name, False
    words = re.sub(r"[^\w.+=-]+", "_", Path(words).stem if is_path else words)
    return {"author": words, "like": f"as-{words}"}.get(key, f"{key}-{words}")


def _job(name: str, options: Options, folder: Path) -> Job:
    inputs: dict[str, str] = {}

    def located(key: str, value: Any) -> Any:
        """The value, with any file that it names found from the jobs file's folder."""
        if isinstance(value, list):
            return tuple(located(key, item) for item in value)
        if key == "lexicon" and "=" in value:
            lexicon, _, file = value.partition("=")
            return f"{lexicon}={located('vocabulary', file.strip())}"
        if key not in _PATH_KEYS:
            return value
        if key == "author" and names_language_model(value):
            if not os.path.isdir(path := str(folder / value.removeprefix(LANGUAGE_MODEL))):  # noqa: PTH112
                return value  # a model's name
            return LANGUAGE_MODEL + inputs.setdefault(value, path)
        path = str(folder / value)
        is_style = key == "like" and value.isalpha() and not os.path.lexists(path)
        if is_style or (key == "ban" and not names_word_list(value, folder)):
            return value
        inputs.setdefault(value, file_and_member(path)[0])
        return path

    values = {key: located(key, value) for key, value in options.items()}
    author = values.pop("author")
    given = {_FIELDS[key].name: value for key, value in values.items()}
    run = {f.name: given.pop(f.name) for f in dataclasses.fields(Run) if f.name in given}
    return Job(name, options, author, Settings(**given), Run(**run), inputs)
