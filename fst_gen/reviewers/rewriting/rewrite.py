"""A user's transducer or rules file, as a stage of the pipeline."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fst_gen.errors import naming
from fst_gen.machine.fstfile import PlainFst
from fst_gen.options import Settings
from fst_gen.repertoire import Repertoire
from fst_gen.repertoire.machine_files import is_machine_file, open_machine
from fst_gen.repertoire.printed import alphabets, with_token_type
from fst_gen.reviewers.kinds.base import Reviewer, Rewriter
from fst_gen.reviewers.rewriting.cascade import cascade
from fst_gen.reviewers.rewriting.rules import Wordings, compile_rules, parse_rules
from fst_gen.reviewers.rewriting.transduce import transduced
from fst_gen.storable import Opened
from fst_gen.text.examples import or_example
from fst_gen.text.files import PathLike, read_text

if TYPE_CHECKING:
    import pynini


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Rewrite(Rewriter, Opened):
    """A `pynini.Fst`, an OpenFst file, FILE.far:NAME, a rules file, or rules in `text`.

    `token_type` is "byte", "utf8" or a symbol table, as in pynini, or "author" for the labels of
    `author.to_fst()`. By default a machine's own tables count, or else what its labels can be.
    """

    name: str
    machine: PlainFst | str  # or the text of rules
    token_type: str | None
    names_of_files = ("name",)

    def __init__(
        self,
        source: "pynini.Fst | PathLike | None" = None,
        token_type: Any = None,
        *,
        text: str | None = None,
    ) -> None:
        machine: PlainFst | str
        if text is not None or (
            isinstance(source, str | os.PathLike) and not is_machine_file(source)
        ):
            name = "the rules" if text is not None else os.fspath(source)  # type: ignore[arg-type]
            parse_rules(machine := read_text(or_example(name)) if text is None else text, name)
        else:
            name, machine = open_machine(source)
            machine, token_type = with_token_type(machine, token_type)
        vars(self).update(name=name, machine=machine, token_type=token_type)

    @classmethod
    def of_machine(cls, fst: PlainFst) -> Reviewer:
        return cls.from_stored(name="the FST", machine=fst, token_type=None)

    @classmethod
    def of_rules(cls, text: str, name: str) -> Reviewer:
        return cls.from_stored(name=name, machine=text, token_type=None)

    @classmethod
    def from_option(cls, value: Sequence[str], settings: Settings) -> Iterable[Reviewer]:
        return [
            cls(path, settings.token_type)
            if is_machine_file(path)
            else cls.of_rules(read_text(or_example(path), settings.encoding), path)
            for path in value
        ]

    @cached_property
    def _rules(self) -> dict[str, Wordings]:
        """Parsed once, however many blocks of records there are."""
        assert isinstance(self.machine, str)
        return parse_rules(self.machine, self.name)

    def rewrite(self, repertoire: Repertoire) -> Repertoire:
        if isinstance(self.machine, PlainFst):
            with naming(self.name):
                fst, sides = self.machine, alphabets(self.machine, self.token_type, repertoire)
        else:
            fst, alphabet = compile_rules(self._rules, repertoire.vocabulary)
            sides = [alphabet] * 2
        with naming(self.name):
            return transduced(repertoire, fst, sides, self.name)

    def then(self, following: Rewriter) -> list[Rewriter]:
        if isinstance(following, Rewrite) and following.token_type == self.token_type:
            first, second = self.machine, following.machine
            are_machines = isinstance(first, PlainFst) and isinstance(second, PlainFst)
            if are_machines and (both := cascade(first, second)):  # type: ignore[arg-type]
                name = f"{self.name.partition(' up to ')[0]} up to {following.name}"
                return [self.from_stored(name=name, machine=both, token_type=self.token_type)]
        return [self, following]

    def __str__(self) -> str:
        return f"--rewrite {self.name}"

    def __repr__(self) -> str:
        return f"Rewrite({self.name!r})"
