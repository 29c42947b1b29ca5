"""Any OpenFst acceptor, or a back-off model, as a reviewer."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fst_gen.errors import FstGenError, naming
from fst_gen.machine.acceptor import ArrayAcceptor, Scaled
from fst_gen.machine.arpa import parse_arpa
from fst_gen.machine.backoff import BackoffModel
from fst_gen.machine.fstfile import PlainFst
from fst_gen.options import Settings
from fst_gen.repertoire import Repertoire
from fst_gen.repertoire.machine_files import is_arpa_file, open_machine
from fst_gen.repertoire.printed import alphabets, reader, with_token_type
from fst_gen.reviewers.kinds.base import FiniteStateReviewer, Reviewer
from fst_gen.storable import Opened
from fst_gen.text.files import PathLike, read_text

if TYPE_CHECKING:
    import pynini


@dataclass(frozen=True, eq=False, init=False, repr=False)
class FstReviewer(FiniteStateReviewer, Opened):
    """A `pynini.Fst`, an OpenFst file, FILE.far:NAME or an ARPA file.

    `token_type` is as for `Rewrite`.
    """

    fst: PlainFst | BackoffModel
    name: str = "the FST"
    token_type: str | None = None
    share: float = 1.0  # of its costs that count: 1 − λ
    names_of_files = ("name",)

    def __init__(self, source: "pynini.Fst | PathLike", token_type: Any = None) -> None:
        if isinstance(source, str | os.PathLike) and is_arpa_file(source):
            vars(self).update(
                name=os.fspath(source), fst=parse_arpa(read_text(source), str(source))
            )
            return
        name, fst = open_machine(source)
        if fst.is_transducer:
            raise FstGenError(f"{name} is a transducer, not an acceptor. Give it to --rewrite.")
        fst, token_type = with_token_type(fst, token_type)
        vars(self).update(name=name, fst=BackoffModel.of_fst(fst) or fst, token_type=token_type)

    @classmethod
    def of_machine(cls, fst: PlainFst) -> Reviewer:
        return cls.from_stored(fst=BackoffModel.of_fst(fst) or fst)

    @classmethod
    def from_option(cls, value: Sequence[str], settings: Settings) -> Iterable[Reviewer]:
        return [cls(path, settings.token_type) for path in value]

    def at_share(self, lam: float) -> Reviewer:
        return self.from_stored(**vars(self) | {"share": 1 - lam})

    def acceptor(self, author: Repertoire) -> ArrayAcceptor:
        if isinstance(fst := self.fst, BackoffModel):
            from fst_gen.reviewers.fluency.ranker import Ranker

            return Scaled(Ranker(fst, author.vocabulary.tokenizer).acceptor(author), self.share)
        alphabet = alphabets(fst, self.token_type, author)[0]
        # A tropical machine with no weights is a set, however many paths a text has.
        weighted = fst.has_weights or fst.arc_type != "standard"
        return Scaled(reader(fst, alphabet, author, weighted=weighted), self.share)

    def review(self, repertoire: Repertoire) -> Repertoire:
        with naming(self.name):
            return super().review(repertoire)

    def __str__(self) -> str:
        return "the FST reviewer" if self.name == "the FST" else f"--reviewer {self.name}"
