"""From a grammar's file, and the files that it names, to one tree."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from fst_gen.authors.grammar.checks import check_recursion, check_rules
from fst_gen.authors.grammar.code import CONTROL, Code, Statement
from fst_gen.authors.grammar.formulas import Formula
from fst_gen.authors.grammar.locales import locale_of
from fst_gen.authors.grammar.parser import parse
from fst_gen.authors.grammar.syntax import (
    Call,
    Grammar,
    Place,
    Recall,
    Rule,
    Save,
    Slot,
    Wording,
    changed_rules,
    rebuilt,
)
from fst_gen.authors.grammar.unrolling import MAX_DEPTH, unrolled
from fst_gen.errors import FstGenError, naming
from fst_gen.text.files import read_text
from fst_gen.text.records import field_key
from fst_gen.text.word_lists import read_word_list

MAX_FILES = 200
_MAX_LET_DEPTH = 50


@dataclass(frozen=True)
class Files:
    """The files that a grammar names, by their paths from its folder. A model file keeps them."""

    folder: Path | None = None  # None if all of them are known
    encoding: str | None = None
    known: dict[str, str] = field(default_factory=dict)

    def text(self, name: str, *, is_list: bool = False) -> str:
        if name not in self.known:
            if self.folder is None or len(self.known) >= MAX_FILES:
                raise FstGenError(f"a grammar may name {MAX_FILES} files. Join some of them.")
            path = self.folder / name
            self.known[name] = (
                "\n".join(read_word_list(path, self.encoding, with_commas=True))
                if is_list
                else read_text(path, self.encoding)
            )
        return self.known[name]

    def is_within(self, name: str, folder: str) -> bool:
        base = self.folder
        return base is None or (base / name).resolve().is_relative_to((base / folder).resolve())


def load(text: str, source: str, files: Files) -> Grammar:
    """The checked tree of a grammar. `source` names it in messages."""
    loader = _Loader(source, files)
    loader.read(text, os.path.basename(source))  # noqa: PTH119
    if not loader.rules:
        raise FstGenError(f"{source}: there are no rules. Write one, as in: <hello> = Hello.")
    once, rewrites = tuple(dict.fromkeys(loader.once)), tuple(dict.fromkeys(loader.rewrites))
    rules, lets = _with_memory(loader.rules), _formulas(loader.lets)
    grammar = Grammar(source, text, rules, once, lets, loader.locale, rewrites, files.known)
    check_rules(grammar)
    if loader.depth is None:
        check_recursion(grammar)
        return grammar
    return unrolled(grammar, loader.depth)


class _Loader:
    """The first file's rules come first, and so do its locale and its depth."""

    def __init__(self, source: str, files: Files) -> None:
        self._source, self._files, self._read = source, files, set[str]()
        self.rules: dict[str, Rule] = {}
        self.once: list[Slot] = []
        self.lets: dict[str, Statement] = {}
        self.rewrites: list[str] = []
        self.locale: str | None = None
        self.depth: int | None = None

    def read(self, text: str, name: str) -> None:
        source = str(Path(self._source).parent / name) if self._read else self._source
        self._read.add(name)
        code, folder = Code(text, source), posixpath.dirname(name)
        for parsed in parse(code, partial(self._word_list, folder)):
            if not isinstance(parsed, Rule):
                self.once += parsed
            elif (first := self.rules.setdefault(parsed.name, parsed)) is not parsed:
                raise parsed.place.error(
                    f"<{first.name}> is already defined {_where(first.place, parsed.place)}. "
                    "Join them with |, or rename one."
                )
        for statement in sorted(code.statements, key=lambda each: each.keyword == "include"):
            self._take(statement, folder)

    def _take(self, statement: Statement, folder: str) -> None:
        keyword, (value, *_), place = statement
        if keyword == "let":
            if (first := self.lets.setdefault(field_key(value), statement)) is not statement:
                where = _where(first.place, place)
                raise place.error(f"{value} is already defined {where}. Rename one.")
        elif keyword == "depth":
            if not 1 <= int(value) <= MAX_DEPTH:
                raise place.error(f"give a depth from 1 to {MAX_DEPTH}.")
            self.depth = self.depth or int(value)
        elif keyword == "locale":
            with naming(str(place)):
                locale_of(value)
            self.locale = self.locale or value
        elif (name := _joined(folder, value)) not in self._read:
            with naming(str(place)):
                text = self._files.text(name)
            if keyword == "rewrite":
                self.rewrites.append(name)
            else:
                self.read(text, name)

    def _word_list(self, folder: str, written: str, place: Place) -> Sequence[str]:
        with naming(str(place)):
            # Its lines are printed, so a grammar from elsewhere must not reach the user's files.
            if not self._files.is_within(name := _joined(folder, written), folder):
                raise FstGenError(f"{written} is outside the grammar's folder. Copy it in.")
            text = self._files.text(name, is_list=True)
            if control := CONTROL.search(text):
                raise FstGenError(f"{written} holds the control character {control[0]!r}.")
        return text.split("\n")


def _joined(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name.strip().replace("\\", "/")))


def _where(first: Place, second: Place) -> str:
    return f"on line {first.line}" if first.source == second.source else f"at {first}"


def _formulas(lets: Mapping[str, Statement]) -> dict[str, Formula]:
    """In a `let`, its own name means the record's field, and any other `let` may be used."""
    if not lets:
        return {}
    from fst_gen.authors.grammar.expressions.expression import Expression

    expressions = {name: Expression(let.values[1], let.place) for name, let in lets.items()}
    needs = {name: (lets.keys() & e.names) - {name} for name, e in expressions.items()}
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        circle = error.args[1]
        raise lets[circle[0]].place.error(
            f"{circle[0]} is defined by itself ({' → '.join(circle)}). Rename one of them."
        ) from None
    formulas, depths = dict[str, Formula](), dict[str, int]()
    for name in order:
        depths[name] = 1 + max((depths[needed] for needed in needs[name]), default=0)
        if depths[name] > _MAX_LET_DEPTH:
            raise lets[name].place.error(
                f"{_MAX_LET_DEPTH} lets may build on each other. Use fewer."
            )
        inputs = tuple((formulas.get(key, key),) for key in expressions[name].names)
        formulas[name] = Formula.of(expressions[name], inputs, name)
    return formulas


def _with_memory(rules: dict[str, Rule]) -> dict[str, Rule]:
    """Each call of a rule that `<same ...>` repeats also saves what it says."""
    calls = (item for rule in rules.values() for item in rule.items if isinstance(item, Call))
    repeats = {c.name for c in calls if c.name.startswith("same ") and c.name not in rules}
    saved = {name.removeprefix("same ") for name in repeats}

    def changed(wording: Wording) -> Wording:
        items: Wording = ()
        for item in wording:
            if isinstance(item, Call) and item.name in repeats:
                name = item.name.removeprefix("same ")
                items += (Recall(name, changed((replace(item, name=name),))),)
            elif isinstance(item, Call) and item.name in saved:
                items += (Save(item.name, ((item,),)), Recall(item.name, ()))
            else:
                items += (rebuilt(item, changed),)
        return items

    return changed_rules(rules, changed) if saved else rules
