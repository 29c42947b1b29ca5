"""From the pieces of a wording to tokens: spaces, capitals, articles and the ends of sentences."""

import re
from typing import NamedTuple

from fst_gen.authors.grammar.articles import takes_an
from fst_gen.authors.grammar.syntax import Literal, Sign
from fst_gen.labels import BOUNDARY
from fst_gen.text.interning import Forms
from fst_gen.text.records import FieldPath
from fst_gen.text.sentences import split_sentences
from fst_gen.text.tokens import ENDS, WORD, is_word


class Blank(NamedTuple):
    """The place of a record's value."""

    path: FieldPath
    capital: bool


class Article(NamedTuple):
    """An a/an that waits for its next word."""

    capital: bool


class Word(NamedTuple):
    """One token. `{name}'s` is a single word of two parts."""

    parts: tuple[str | Blank, ...]
    spaced: bool


Piece = str | Literal | Blank | Article | Sign
"""A Literal here is an escaped character, and a Sign is SILENT or an end of a marked phrase."""

_CLOSING_MARK = re.compile(r"[,.;:!?)\]”](?!\w)")
_FULL_STOP = re.compile(r"\.(?![.\w])")
_MAY_END = re.compile(rf"[{ENDS}\n]")
_LAST_MARKS = re.compile(rf"(\W*[{ENDS}])?[^\w\s]*")
_STAND_IN = "Anyvalue"  # how a value looks to the tokenizer: one word, and no abbreviation


def capitalised(text: str) -> str:
    return re.sub(r"\w", lambda letter: letter[0].title(), text, count=1)


class Pen:
    """Collects the pieces of a text until it is sure how they divide into tokens."""

    def __init__(self, pieces: tuple[Piece, ...], capital: bool, last_value: FieldPath) -> None:
        self.pieces = list(pieces)
        self.last_value = last_value  # if it was written last and may end in a stop; else ()
        self.capital = capital
        self.awaits_word = any(isinstance(piece, Article) for piece in pieces)

    def sign(self, sign: Sign) -> None:
        if sign is Sign.SPACE:
            if self._trailing_space() is None:
                self.pieces.append(" ")
        elif sign is Sign.CAPITAL:
            self.capital = True
        elif sign is Sign.ARTICLE:
            self.pieces.append(Article(self.capital))
            self.capital, self.awaits_word, self.last_value = False, True, ()
        else:
            self.pieces.append(sign)

    def may_double_stop(self, literal: Literal) -> bool:
        return bool(self.last_value and _FULL_STOP.match(literal.text))

    def literal(self, literal: Literal) -> None:
        text, self.last_value = literal.text, ()
        if _CLOSING_MARK.match(text) and (space := self._trailing_space()) is not None:
            del self.pieces[space]  # left by a part that was not said: "cold [today]."
        if (self.capital or self.awaits_word) and is_word(text):
            self.settle_article(takes_an(text))
            text, self.capital = capitalised(text) if self.capital else text, False
        self.pieces.append(Literal(text, escaped=True) if literal.escaped else text)

    def silence_stop(self, value_has_one: bool) -> None:
        """After "Acme Inc.", the grammar's own full stop ends the sentence but is not printed."""
        self.pieces += [Sign.SILENT] * value_has_one
        self.last_value = ()

    def blank(self, path: FieldPath, *, may_end_in_stop: bool) -> None:
        self.pieces.append(Blank(path, self.capital))
        self.capital, self.last_value = False, path if may_end_in_stop else ()

    def settle_article(self, an: bool) -> None:
        if self.awaits_word:
            self.awaits_word = False
            for index, piece in enumerate(self.pieces):
                if isinstance(piece, Article):
                    self.pieces[index] = ("A" if piece.capital else "a") + ("n" if an else "")

    def lift(self) -> tuple[tuple[Piece, ...], tuple[Piece, ...]]:
        """The pieces that are settled, and the rest: an unfinished word or a waiting article."""
        cut = 0
        for index, piece in enumerate(self.pieces):
            if isinstance(piece, Article):
                break
            if piece == " ":
                cut = index
        return tuple(self.pieces[:cut]), tuple(self.pieces[cut:])

    def _trailing_space(self) -> int | None:
        index = len(self.pieces) - 1
        while index >= 0 and isinstance(self.pieces[index], Sign):
            index -= 1
        return index if index >= 0 and self.pieces[index] == " " else None


def spell(pieces: tuple[Piece, ...]) -> list[Word | Sign | None]:
    """Settled pieces as words, the ends of marked phrases, and None where a sentence ends."""
    shown, judged = [], []  # `judged` hides escaped marks from the sentence splitter
    blanks: dict[int, Blank] = {}
    events: list[tuple[float, Word | Sign | None]] = []
    size, silent = 0, set()
    for piece in pieces:
        if piece is Sign.SILENT:
            silent.add(size)
            continue
        if isinstance(piece, Sign):
            events.append((size - 0.25, piece))
            continue
        if isinstance(piece, Blank):
            blanks[size], text = piece, _STAND_IN
        else:
            text = piece.text if isinstance(piece, Literal) else str(piece)
        shown.append(text)
        judged.append("," if isinstance(piece, Literal) and not is_word(text) else text)
        size += len(text)

    text = "".join(shown)
    events += [(end - 0.5, None) for end in _sentence_ends("".join(judged))]
    previous_end = 0
    for start, end in _token_spans(text):
        spaced = text[previous_end:start] == " "
        # Any other run of white space is part of the token, so that it is printed unchanged.
        is_silent = start in silent and _FULL_STOP.match(text, start)  # not in {major}.{minor}
        first = start + 1 if is_silent else previous_end + spaced
        if parts := _parts(text, first, end, blanks):
            events.append((start, Word(parts, spaced)))
        previous_end = end
    return [event for _, event in sorted(events, key=lambda placed: placed[0])]


def _sentence_ends(text: str) -> list[int]:
    """Where sentences end in a stretch that has words before it, and a likely opener after it."""
    if not _MAY_END.search(text):
        return []
    forms, framed = Forms(), f"{_STAND_IN}{text} The"
    word_ends = (word.end() for word in WORD.finditer(framed))
    ends, last_word_end = [], 0
    for label in split_sentences(framed, forms, by_line=False).labels[:-1].tolist():
        if label == BOUNDARY:
            marks = _LAST_MARKS.match(framed, last_word_end)
            ends.append((marks.end() if marks else last_word_end) - len(_STAND_IN))
        elif is_word(forms.by_label[label]):
            last_word_end = next(word_ends, last_word_end)
    return ends


def _token_spans(text: str) -> list[tuple[int, int]]:
    words = [word.span() for word in WORD.finditer(text)]
    without_words = WORD.sub(lambda word: " " * len(word[0]), text)
    return sorted(words + [marks.span() for marks in re.finditer(r"\S+", without_words)])


def _parts(text: str, start: int, end: int, blanks: dict[int, Blank]) -> tuple[str | Blank, ...]:
    parts: list[str | Blank] = []
    for offset in range(start, end) if blanks else ():
        if offset in blanks:
            parts += [text[start:offset], blanks[offset]]
            start = offset + len(_STAND_IN)
    return tuple(part for part in (*parts, text[start:end]) if part)
