"""The pen: it settles spaces, capitals and articles as the items of a wording come to it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from fst_gen.authors.grammar.articles import takes_an
from fst_gen.authors.grammar.syntax import Edge, Hidden, Item, Literal, Modifier, Sign, Wording
from fst_gen.text.records import FieldPath
from fst_gen.text.tokens import is_word


@dataclass(frozen=True, slots=True)
class Blank:
    """The place of a record's value."""

    path: FieldPath
    capital: bool = False


@dataclass(frozen=True, slots=True)
class Article:
    """An a/an that waits for its next word."""

    capital: bool

    def before(self, *, an: bool) -> str:
        return ("A" if self.capital else "a") + ("n" if an else "")


@dataclass(frozen=True)
class Reworked:
    """The source of hidden words that are made from other hidden words."""

    items: tuple[Item, ...]
    modifiers: tuple[Modifier, ...] = ()


Piece = str | Literal | Blank | Hidden | Article | Edge | Sign
"""A Literal here is an escaped character."""


class Unsettled(NamedTuple):
    """What a pen still holds at a point where the grammar has a choice."""

    pieces: tuple[Piece, ...] = (Sign.START,)
    capital: Sign | None = None
    last_value: FieldPath = ()


SOFT_SPACE = "\x1f"  # in a stand-in, what Sign.SPACE is in a wording
FILLER = " qzx"  # and each of the words in its middle
FULL_STOP = re.compile(r"\.(?![.\w])")
_CLOSING_MARK = re.compile(r"[,.;:!?)\]”](?!\w)")
_LAST_SPACE = re.compile(r"(.*?)(\s+)(\S*)", re.DOTALL)
_UNPRINTED = (Sign.OPEN_PHRASE, Sign.CLOSE_PHRASE, Sign.SILENT)


def capitalised(text: str) -> str:
    return re.sub(r"\w", lambda letter: letter[0].title(), text, count=1)


def spelled(items: Iterable[Item]) -> str:
    """The text of some literals and signs, by themselves."""
    pen = Pen(Unsettled(()))
    for item in items:
        pen.write(item)
    pen.settle_article(an=False)
    return "".join(map(text_of, pen.pieces))


def hiding(stand_in: str, source: object, members: int = 0) -> Wording:
    """Hidden words, with the white space around them in the open."""
    core = stand_in.strip()
    before, _, after = stand_in.partition(core) if core else (stand_in, "", "")
    spaces = [
        (Sign.SPACE if space[0] == SOFT_SPACE else Literal(space),) if space else ()
        for space in (before, after)
    ]
    hidden = Hidden(core.replace(SOFT_SPACE, " "), source, members=members)
    return (*spaces[0], *[hidden] * bool(core), *spaces[1])


def text_of(piece: Piece) -> str:
    if isinstance(piece, Literal | Hidden):
        return piece.text if isinstance(piece, Literal) else piece.stand_in
    return piece if type(piece) is str else " " * (piece is Sign.SPACE)


class Pen:
    """Collects the pieces of a text until it is sure how they divide into tokens."""

    def __init__(self, held: Unsettled) -> None:
        self.pieces, self.capital = list(held.pieces), held.capital
        self.last_value = held.last_value  # if it was written last and may end in a stop; else ()
        self.awaits_word = Article in map(type, held.pieces)

    def write(self, item: Item) -> None:
        if type(item) is Literal:
            self._literal(item)
        elif type(item) is Sign:
            self._sign(item)
        elif type(item) is Hidden:
            self._hidden(item)
        elif type(item) is Edge:
            self.pieces.append(item)

    def _sign(self, sign: Sign) -> None:
        if sign is Sign.SPACE:
            last = self.pieces[at] if (at := self._last_printed()) >= 0 else None
            if last not in (Sign.SPACE, Sign.START, "\n"):
                self.pieces.append(sign)
        elif sign is Sign.NEW_LINE:
            self._drop_space()
            self.pieces.append("\n")
            self.last_value = ()
        elif sign in (Sign.CAPITAL, Sign.UPPER):
            self.capital = sign
        elif sign is Sign.END_UPPER:
            self.capital = None
        elif sign is Sign.ARTICLE:
            self.pieces.append(Article(bool(self.capital)))
            self.capital, self.awaits_word, self.last_value = None, True, ()
        elif sign is not Sign.ELSE:
            self.pieces.append(sign)

    def may_double_stop(self, literal: Literal) -> bool:
        return bool(self.last_value and FULL_STOP.match(literal.text))

    def _literal(self, literal: Literal) -> None:
        text, self.last_value = literal.text, ()
        if _CLOSING_MARK.match(text):
            self._drop_space()  # left by a part that was not said: "cold [today]."
        if self.capital is Sign.UPPER and text:
            text, self.capital = text[0].upper() + text[1:], None
        if (self.capital or self.awaits_word) and is_word(text):
            self.settle_article(self.awaits_word and takes_an(text))
            text, self.capital = capitalised(text) if self.capital else text, None
        if literal.escaped:
            self.pieces.append(Literal(text, escaped=True))
        elif text.isalnum() or not (spaced := _LAST_SPACE.fullmatch(text)):
            self.pieces.append(text)
        else:
            self.pieces += filter(None, spaced.groups())

    def _hidden(self, hidden: Hidden) -> None:
        """The capital or the article that it would settle is left until it is drawn."""
        self.last_value = ()
        if _CLOSING_MARK.match(hidden.stand_in):
            self._drop_space()
        if self.capital is Sign.UPPER or (self.capital and is_word(hidden.stand_in)):
            stand_in = spelled((self.capital, Literal(hidden.stand_in)))
            hidden, self.capital = Hidden(stand_in, Reworked((self.capital, hidden))), None
        if self.awaits_word and is_word(hidden.stand_in):
            self.awaits_word, an = False, takes_an(hidden.stand_in)
            self.pieces = [
                Hidden(piece.before(an=an), piece) if isinstance(piece, Article) else piece
                for piece in self.pieces
            ]
        self.pieces.append(hidden)

    def silence_stop(self, value_has_one: bool) -> None:
        """After "Acme Inc.", the grammar's own full stop ends the sentence but is not printed."""
        self.pieces += [Sign.SILENT] * value_has_one
        self.last_value = ()

    def blank(self, path: FieldPath, *, may_end_in_stop: bool) -> None:
        self.pieces.append(Blank(path, bool(self.capital)))
        self.capital, self.last_value = None, path if may_end_in_stop else ()

    def settle_article(self, an: bool) -> None:
        if self.awaits_word:
            self.awaits_word = False
            self.pieces = [p.before(an=an) if isinstance(p, Article) else p for p in self.pieces]

    def lift(self, *, in_letters: bool = False) -> tuple[tuple[Piece, ...], Unsettled]:
        """The pieces that are settled, and the rest: an unfinished word or a waiting article.

        `in_letters` lets go of an unfinished word too, so that its choices do not multiply.
        """
        pieces, cut, was_space, has_edges = self.pieces, 0, True, False
        for index, piece in enumerate(pieces):
            if type(piece) is Article:
                break
            has_edges |= type(piece) is Edge
            if type(piece) is not Edge and piece not in _UNPRINTED:
                is_space = piece in (Sign.SPACE, Sign.START) or text_of(piece).isspace()
                cut, was_space = index if is_space and not was_space else cut, is_space
        rest = pieces[cut:]
        if in_letters and not self.awaits_word and text_of(pieces[-1])[-1:].isalnum():
            cut, rest = len(pieces), [Sign.JOINT]
        settled = tuple(pieces[:cut])
        held = (*_open_edges(settled), *rest) if has_edges else tuple(rest)
        return settled, Unsettled(held, self.capital, self.last_value)

    def _last_printed(self) -> int:
        index = len(self.pieces) - 1
        while index >= 0 and (type(self.pieces[index]) is Edge or self.pieces[index] in _UNPRINTED):
            index -= 1
        return index

    def _drop_space(self) -> None:
        if (index := self._last_printed()) >= 0 and self.pieces[index] is Sign.SPACE:
            del self.pieces[index]


def _open_edges(pieces: tuple[Piece, ...]) -> list[Edge]:
    """The labelled spans that go on after some pieces."""
    spans: list[Edge] = []
    for piece in pieces:
        if isinstance(piece, Edge):
            spans = [*spans, piece] if piece.opens else spans[:-1]
        elif isinstance(piece, Blank) or text_of(piece).strip():
            spans = [replace(edge, continues=True) for edge in spans]
    return spans
