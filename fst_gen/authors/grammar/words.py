"""From the pieces that a pen has settled to words and the ends of sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from fst_gen.authors.grammar.spelling import FILLER, FULL_STOP, Article, Blank, Piece, text_of
from fst_gen.authors.grammar.syntax import Edge, Hidden, Literal, Sign
from fst_gen.labels import BOUNDARY, RESERVED
from fst_gen.text.interning import Forms
from fst_gen.text.passage import Passage
from fst_gen.text.sentences import split_sentences
from fst_gen.text.stops import TITLES
from fst_gen.text.tokens import ENDS, WORD, Tokenizer, is_word
from fst_gen.text.vocabulary import Vocabulary

Part = str | Blank | Hidden | Edge | Sign
"""The only Sign is a JOINT, before the rest of a word."""


class Word(NamedTuple):
    """One token. `{name}'s` is a single word of two parts."""

    parts: tuple[Part, ...]
    spaced: bool


STAND_IN = "Anyvalue"  # how a value looks to the tokenizer: one word, and no abbreviation
_MAY_END = re.compile(rf"[{ENDS}\n]")
_ONE_END = re.compile(rf"(?:[^{ENDS}\n]*[^\w{ENDS}\n])?([^\W_]{{2,}})(\W+)")
_LAST_MARKS = re.compile(rf"(\W*[{ENDS}])?[^\w\s]*")
_LETTER, _FIRST_OR_NEXT_LETTER = regex.compile(r"\X"), regex.compile(r"\A\W*\X|\X")
_ITEM_OF_A_LIST = re.compile(r"(?<=\n)[-*+•|#>]")  # which, like a paragraph, is a new sentence

Extent = tuple[int, int, Part]


def in_words(pieces: tuple[Piece, ...]) -> list[Word | Sign | None]:
    """The words, the ends of marked phrases, and None where a sentence ends."""
    shown, judged = [], []  # `judged` hides escaped marks from the sentence splitter
    filled: list[Extent] = []
    labelled, begun = list[Extent](), list[tuple[int, Edge]]()
    events: list[tuple[float, Word | Sign | None]] = []
    size, silent = 0, set()
    for piece in pieces:
        text = STAND_IN if type(piece) is Blank or piece is Sign.JOINT else text_of(piece)
        if type(piece) is Hidden:  # it is one token, however long
            text = text.replace(FILLER * 2, "")
        if piece is Sign.SILENT:
            silent.add(size)
        elif piece in (Sign.OPEN_PHRASE, Sign.CLOSE_PHRASE):
            events.append((size - 0.25, Sign(piece)))
        elif isinstance(piece, Edge) and piece.opens:
            begun.append((size, piece))
        elif isinstance(piece, Edge):
            labelled.append((begun[-1][0], size, begun.pop()[1]))
        elif isinstance(piece, Blank | Hidden) or piece is Sign.JOINT:
            filled.append((size, size + len(text), piece))
        shown.append(text)
        is_escaped = isinstance(piece, Literal) and not is_word(text) and not text.isspace()
        judged.append("," if is_escaped and text not in "#|*" else text)
        size += len(text)
    labelled += [(start, size, edge) for start, edge in reversed(begun)]

    text, is_first = "".join(shown), Sign.START in pieces
    if _MAY_END.search(seen := "".join(judged)):
        events += [(end - is_first - 0.5, None) for end in _sentence_ends(" " * is_first + seen)]
    previous_end = 0
    for start, end in _token_spans(text, filled):
        gap = text[previous_end:start]
        spaced = not gap if is_first and not previous_end else gap == " "
        # Any other run of white space is part of the token, so that it is printed unchanged.
        is_silent = start in silent and FULL_STOP.match(text, start)  # not in {major}.{minor}
        first = start + 1 if is_silent else start if spaced else previous_end
        edges = _edges(text, labelled, max(start, first), end)
        if any(map(_prints, parts := _parts(text, first, end, filled, edges))):
            events.append((start, Word(parts, spaced)))
        previous_end = end
    return [event for _, event in sorted(events, key=lambda placed: placed[0])]


def spelled_out(tokens: Iterable[Word | Sign | None]) -> Iterator[Word | Sign | None]:
    """Each plain word letter by letter, so that a text has the same labels however it was made."""
    for token in tokens:
        match token:
            case Word(([str(text)] | [Sign.JOINT, str(text)]) as parts, spaced) if is_word(text):
                first, *rest = (
                    _FIRST_OR_NEXT_LETTER.findall(text)
                    if len(parts) == 1
                    else _LETTER.findall(text)
                )
                yield Word((*parts[:-1], first), spaced)
                yield from (Word((Sign.JOINT, letter), False) for letter in rest)
            case _:
                yield token


def as_passage(texts: Sequence[str], tokenizer: Tokenizer) -> Passage:
    """Finished texts, with a label for each sentence."""
    whole = "".join(f"\n\n{text}" for text in texts)
    ends = _judged_ends(whole + "\n\n")
    numbers, labels, offsets, start = dict[str, int](), list[int](), [0], 0
    for text in texts:
        start, stop = start + 2, start + 2 + len(text)
        # The last end is the text's own, whatever marks come after it.
        inner = ends[bisect_right(ends, start) : bisect_right(ends, stop)][:-1]
        for low, high in pairwise([start, *inner, stop]):
            labels += [numbers.setdefault(whole[low:high], len(numbers) + len(RESERVED)), BOUNDARY]
        offsets.append(len(labels))
        start = stop
    vocabulary = Vocabulary.of([*numbers], tokenizer, spacing=[0] * len(numbers), atomic=False)
    return Passage(vocabulary, np.array(labels, np.int32), np.array(offsets))


def has_word(pieces: Iterable[Piece]) -> bool:
    return any(isinstance(piece, Blank | Article) or is_word(text_of(piece)) for piece in pieces)


def _prints(part: Part) -> bool:
    return not isinstance(part, Edge | Sign)


def _sentence_ends(text: str) -> list[int]:
    """Where sentences end in a stretch that has words before it, and a likely opener after it."""
    # As a rule only the last marks may end one, and then any word before them is like any other.
    if (plain := _ONE_END.fullmatch(text)) and plain[1] not in TITLES:
        return [plain.start(2) + end for end in _ends_after_a_word(plain[2])]
    return _judged_ends(text)


@lru_cache(maxsize=1024)
def _ends_after_a_word(marks: str) -> list[int]:
    return _judged_ends(marks)


def _judged_ends(text: str) -> list[int]:
    forms, framed = Forms(), STAND_IN + _ITEM_OF_A_LIST.sub("\n", text) + " The"
    word_ends = (word.end() for word in WORD.finditer(framed))
    ends, last_word_end = [], 0
    for label in split_sentences(framed, forms, by_line=False).labels[:-1].tolist():
        if label == BOUNDARY:
            marks = _LAST_MARKS.match(framed, last_word_end)
            ends.append((marks.end() if marks else last_word_end) - len(STAND_IN))
        elif is_word(forms.by_label[label]):
            last_word_end = next(word_ends, last_word_end)
    return ends


def _token_spans(text: str, filled: list[Extent]) -> list[tuple[int, int]]:
    """Words and runs of marks. All that a stand-in touches is one token."""
    if text.lstrip(" ").isalpha() and text.isascii():
        return [(text.count(" "), len(text))]
    words = [word.span() for word in WORD.finditer(text)]
    without_words = WORD.sub(lambda word: " " * len(word[0]), text)
    marks = [marks.span() for marks in re.finditer(r"\S+", without_words)]
    spans: list[tuple[int, int]] = []
    for start, end in sorted([*words, *marks, *(extent[:2] for extent in filled)]):
        if spans and start < spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return spans


def _edges(text: str, labelled: list[Extent], start: int, end: int) -> list[Extent]:
    """The ends of each labelled span's share in one token. Outer ones come last in `labelled`."""
    opening, closing = list[Extent](), list[Extent]()
    for low, high, edge in labelled:
        if (first := max(low, start)) < (last := min(high, end)):
            assert isinstance(edge, Edge)
            continues = edge.continues or bool(text[low:first].strip())
            opening.insert(0, (first, first, Edge(edge.label, True, continues)))
            closing.append((last, last, Edge(edge.label, False)))
    return closing + opening


def _parts(
    text: str, start: int, end: int, filled: list[Extent], edges: list[Extent]
) -> tuple[Part, ...]:
    parts: list[Part] = []
    inside = [*edges, *(extent for extent in filled if start <= extent[0] < end)]
    for low, high, part in sorted(inside, key=lambda extent: extent[:2]):
        parts += [text[start:low], part]
        start = high
    return tuple(part for part in (*parts, text[start:end]) if part)
