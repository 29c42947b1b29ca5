"""Any OpenFst acceptor as a reviewer."""

from dataclasses import dataclass

from fst_gen.arrays import Ragged
from fst_gen.labels import BOUNDARY
from fst_gen.machine.determinise import Subsets
from fst_gen.machine.fstfile import PlainFst
from fst_gen.machine.openfst import symbol_keys
from fst_gen.repertoire import Repertoire
from fst_gen.reviewers.kinds.base import FiniteStateReviewer

_ON_NO_ARC = 2**31 - 1


@dataclass(frozen=True, eq=False)
class FstReviewer(FiniteStateReviewer):
    """An acceptor whose symbols are tokens as written. With none, its labels are the author's.

    It reads the boundary `</s>` only if it has an arc for it.
    """

    fst: PlainFst

    def acceptor(self, author: Repertoire) -> Subsets:
        spelling, exported = author.export_spelling()
        keys = symbol_keys(exported.symbols).tolist()
        if self.fst.symbols is not None:
            key_of = {symbol: key for key, symbol in self.fst.symbols.items()}
            keys = [key_of.get(symbol, _ON_NO_ARC) for symbol in exported.symbols]
        runs = [[key] for key in keys]
        runs[BOUNDARY] *= keys[BOUNDARY] in self.fst.label
        spelled = Ragged.of(runs).take(spelling.values)
        subsets = Subsets(self.fst)
        subsets.spelling = Ragged(spelled.values, spelled.offsets[spelling.offsets])
        return subsets

    def __str__(self) -> str:
        unnamed = " (which has no symbol table, so its labels are those of author.to_fst())"
        return "the FST reviewer" + unnamed * (self.fst.symbols is None)
