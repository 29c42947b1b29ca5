"""A repertoire as a user's machine reads it: in bytes, code points or symbols, as it is printed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints, Ragged, number_distinct
from fst_gen.errors import FstGenError, TooLargeError
from fst_gen.labels import BOUNDARY, EPSILON
from fst_gen.machine.acceptor import ArrayAcceptor
from fst_gen.machine.determinise import Subsets
from fst_gen.machine.fstfile import PlainFst
from fst_gen.machine.openfst import VISIBLE_SPACE, as_symbol, symbol_keys
from fst_gen.machine.product import read_rows
from fst_gen.repertoire.base import Repertoire
from fst_gen.text.tokens import QUOTE, SPACE_AFTER, SPACE_BEFORE
from fst_gen.text.vocabulary import Vocabulary

TOKEN_TYPES = ("byte", "utf8", "author")
LIKELY_TEXT = "text"  # stands for a token type where pynini's own default would be characters
ON_NO_ARC = 2**31 - 1
# A machine that needs more subsets than this is as a rule one that has no deterministic twin.
_SUBSETS, _SUBSETS_FOR_A_STATE = 2_000, 50


@dataclass(frozen=True)
class Alphabet:
    """What the labels of one side of a machine stand for."""

    token_type: str  # byte, utf8, or symbols
    symbols: dict[int, str] | None = None

    def piece(self, label: int) -> bytes:
        """The text of one label. A single byte need not be a whole character."""
        if self.symbols is None:
            is_byte = self.token_type == "byte"
            if label > (0xFF if is_byte else 0x10FFFF) or 0xD800 <= label < 0xE000:
                raise FstGenError(f"Label {label} is no {self.token_type} label. Check token_type.")
            return (bytes([label]) if is_byte else chr(label).encode()) if label else b""
        if label and label not in self.symbols:
            raise FstGenError(f"Label {label} is not in the symbol table. Attach the right one.")
        token = self.symbols[label].replace(VISIBLE_SPACE, " ") if label else ""
        return b"" if token in ("<s>", "</s>") else token.encode()

    def spelled(self, text: str) -> str:
        """The characters that stand for a text."""
        return text

    def spelling(self, repertoire: Repertoire, used: Ints) -> Ragged:
        """Rows 2n and 2n + 1: the labels that spell label n, bare and after a space.

        `</s>` is spelled only for a machine that has it among the labels `used` on its arcs.
        """
        if self.symbols is None:
            tokens = map(self.spelled, repertoire.vocabulary.tokens)
            texts = (space + token for token in tokens for space in ("", " "))
            is_byte = self.token_type == "byte"
            return Ragged.of([text.encode() if is_byte else list(map(ord, text)) for text in texts])
        key_of = {as_symbol(symbol): key for key, symbol in self.symbols.items() if key}
        spelling, exported = repertoire.export_spelling()
        keys = [[key_of.get(as_symbol(symbol), ON_NO_ARC)] for symbol in exported.symbols]
        keys[EPSILON], keys[BOUNDARY] = [], keys[BOUNDARY] * (keys[BOUNDARY][0] in used)
        return spelling.respelled(Ragged.of(keys)).take(np.arange(len(spelling)).repeat(2))


def with_token_type(fst: PlainFst, token_type: Any) -> tuple[PlainFst, str | None]:
    """pynini's `token_type` may be a symbol table, which is then attached to both sides."""
    if hasattr(token_type, "num_symbols"):
        return replace(fst, symbols=dict(token_type), input_symbols=dict(token_type)), None
    if token_type not in (None, *TOKEN_TYPES):
        raise FstGenError(f"There is no token type {token_type!r}. Choose byte, utf8 or author.")
    return fst, token_type or LIKELY_TEXT


def characters_of(fst: PlainFst) -> Alphabet:
    """Bytes, unless the machine's labels cannot be UTF-8: then they are code points."""
    differs = fst.input_side().label != fst.label
    changed = np.append(fst.input_side().label[differs], fst.label[differs])
    if (changed >= 0xC0).any() and not ((changed >= 0x80) & (changed < 0xC0)).any():
        return Alphabet("utf8")  # as bytes, it would change the first of a letter's and no other
    for label in (fst.input_side().label, fst.label):
        follows = ((label >= 0x80) & (label < 0xC0)) | (label == EPSILON)
        may_follow = np.bincount(fst.source[follows], minlength=len(fst.final_cost)) > 0
        leads, has_tails = label >= 0xC0, (follows & (label != EPSILON)).any()
        if (
            label.max(initial=0) > 0xFF
            or has_tails != leads.any()
            or not may_follow[fst.target[leads]].all()
        ):
            return Alphabet("utf8")
    return Alphabet("byte")


def alphabets(fst: PlainFst, token_type: str | None, repertoire: Repertoire) -> Sequence[Alphabet]:
    """Those of the input and of the output. A bare machine is read in the way that leaves text."""
    if token_type in ("byte", "utf8"):
        return [Alphabet(token_type)] * 2
    tables = fst.input_side().symbols, fst.symbols
    if token_type != "author" and any(tables):
        if not all(tables):
            raise FstGenError("It has a symbol table on one side only. Attach one to each side.")
        return [Alphabet("symbols", table) for table in tables]
    symbols = repertoire.export_spelling()[1].symbols
    own = Alphabet("symbols", {key: symbols[key] for key in symbol_keys(symbols).tolist()})
    if token_type == "author":
        return [own] * 2
    readings = [characters_of(fst)]
    # One that is likely to be on text, and lacks half of the author's labels, is not on those.
    highest = max(fst.input_side().label.max(initial=0), fst.label.max(initial=0))
    if len(symbols) // 2 * (token_type == LIKELY_TEXT) <= highest < len(symbols):
        readings.append(own)
        bare = replace(fst.input_side(), arc_type="standard")
        readers = (reader(bare, alphabet, repertoire, weighted=False) for alphabet in readings)
        leave_text = [repertoire.under(made).lattice.has_path.any() for made in readers]
        if all(leave_text):
            raise FstGenError(
                "It has no symbol table, and its labels make sense both as characters and as the "
                "author's words. Say which, by --token-type or token_type=: byte, utf8 or author."
            )
        readings = readings[: 2 - leave_text[0]]
    return [readings[-1]] * 2


def reader(
    fst: PlainFst, alphabet: Alphabet, repertoire: Repertoire, *, weighted: bool = True
) -> "Printed":
    """An acceptor over the repertoire's labels that gives each text the machine's weight for it."""
    is_finite = repertoire.lattice.layers is not None
    most = _SUBSETS * (100 if is_finite else 1) + _SUBSETS_FOR_A_STATE * len(fst.final_cost)
    spelling = alphabet.spelling(repertoire, fst.label)
    return Printed(repertoire.vocabulary, Subsets(fst, weighted, most), spelling)


class Spacing(ArrayAcceptor):
    """Follows where spaces are printed. Its memory: may one come next, and is a quote open?"""

    STATES = 4

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._spacing = vocabulary.spacing.astype(np.int64)
        self._is_mark = (vocabulary.sizes == 0) & (np.arange(len(vocabulary)) != BOUNDARY)

    def spaced(self, memory: Ints, labels: Ints) -> Bools:
        return np.asarray(memory & self._sides(memory, labels) & SPACE_BEFORE > 0)

    def advance(self, memory: Ints, symbols: Ints) -> tuple[Ints, Floats]:
        in_quote = (memory & 2) ^ 2 * (self._spacing[symbols] == QUOTE)
        after = in_quote | (self._sides(memory, symbols) & SPACE_AFTER > 0)
        return np.where(self._is_mark[symbols], memory, after), np.zeros(len(memory))

    def _sides(self, memory: Ints, labels: Ints) -> Ints:
        spacing = self._spacing[labels]
        return np.where(spacing == QUOTE, np.where(memory & 2, SPACE_AFTER, SPACE_BEFORE), spacing)


class Printed(ArrayAcceptor):
    """Gives an acceptor each label's spelling, with a space if one is printed before it."""

    def __init__(self, vocabulary: Vocabulary, inner: ArrayAcceptor, spelling: Ragged) -> None:
        self.spacing, self._inner, self.rows = Spacing(vocabulary), inner, spelling

    def advance(self, memory: Ints, symbols: Ints) -> tuple[Ints, Floats]:
        inner, typed = np.divmod(memory, Spacing.STATES)
        row = 2 * symbols + self.spacing.spaced(typed, symbols)
        asked, which = number_distinct(inner * len(self.rows) + row)
        inner, row = np.divmod(asked, len(self.rows))
        start, end = self.rows.offsets[row], self.rows.offsets[row + 1]
        try:
            inner, cost = read_rows(self._inner, inner, self.rows.values, start, end - start)
        except TooLargeError as error:
            raise TooLargeError(
                "It has ever more paths for one text as the text grows, so they cannot be added "
                "up. Make it unambiguous, as optimize() does for a machine with no weights."
            ) from error
        return inner[which] * Spacing.STATES + self.spacing.advance(typed, symbols)[0], cost[which]

    def final_costs(self, memory: Ints) -> Floats:
        return self._inner.final_costs(memory // Spacing.STATES)
