"""What may stand in the next sentence, so that `stats` will read the text as it was planned."""

import codecs
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fst_gen.labels import BOUNDARY
from fst_gen.text.interning import Forms
from fst_gen.text.sentences import split_sentences
from fst_gen.text.story import NEW_PARAGRAPH
from fst_gen.text.tokens import CLOSERS, ENDS, UNSPACED_ENDS, WORD, clean, fold

_STOP = rf"[{ENDS}][{re.escape(CLOSERS)}]*"
_STOPPED = re.compile(rf"{_STOP}$")
_STOPPED_OF_LATE = re.compile(rf"(?:{_STOP} |[{UNSPACED_ENDS}])\W*\w+\W*$")
# Layout, Markdown, and characters that would steer a terminal or that stand for a lost one.
_NOT_PROSE = re.compile(
    r"[^\S ]|  |\*\*|__|[`|\ufffd\u2066-\u2069\u200e\u200f]|<\W?\w+>|^\w{1,3}\)|^\d+\.(?!\d)"
)
# What a model does to put off its next word: strings of marks, and endless compounds.
_STALLING = re.compile(r"[^\w]{7}|\.{4}|\. \.|[.!?] ?\.\.\.|(?:-\w+){4}|[A-Za-z]{32}")
_OPENING = re.compile(r"[\"'“‘„«(¿¡$£€「『（]{0,2}(?:[^\W_]|$)")
_BEFORE_OPENING, _BEFORE_CLOSING = re.compile("[ (]"), re.compile("[A-Za-z0-9.,!?]")
_PAIRS = dict(zip("([“«「『„", ")]”»」』“", strict=True))
_LOW_QUOTATION = re.compile("„[^„“”]*[“”]")  # whose closer opens an English one
_MOST_BLANKS = 3  # characters between two sentences


class Line(NamedTuple):
    """A sentence, or as much of one as has been written."""

    text: str = ""
    words: tuple[str, ...] = ()
    gap: str = ""  # the white space before it
    trail: str = ""  # and after it
    is_closed: bool = False  # whether it could end here


class Page:
    """The text so far, as far as it bears on the next sentence."""

    def __init__(self) -> None:
        self._last, self._paragraph = Line(), ""
        self._said: set[tuple[str, ...]] = set()

    def read(self, data: bytes) -> Line | None:
        """What these bytes make as the start of the next sentence; None if they cannot be one."""
        try:
            raw, used = codecs.utf_8_decode(data, "strict", False)  # a character may be unfinished
        except UnicodeDecodeError:
            return None
        text = raw.strip(" \n")
        gap = self._last.trail + raw[: len(raw) - len(raw.lstrip(" \n"))]
        trail = raw[len(raw.rstrip(" \n")) :] if text else ""
        if len(gap) > _MOST_BLANKS or len(trail) > _MOST_BLANKS or "  " in trail:
            return None
        if _NOT_PROSE.search(text) or clean(text) != text or not _OPENING.match(text):
            return None
        if _STALLING.search(text) or not self._quotes_take_turns(gap, text):
            return None
        words = tuple(WORD.findall(text))
        if text and len(words) < 2 and not self._may_open(gap, text, words):
            return None
        tail = " ".join(text.split(" ")[-4:])
        if _STOPPED_OF_LATE.search(tail) and _has_two_sentences(tail):
            return None
        is_closed = bool(words and used == len(data) and _STOPPED.search(text) and _ends(tail))
        if "\n" in trail and not is_closed:
            return None
        return Line(text, words, gap, trail, is_closed)

    def _quotes_take_turns(self, gap: str, text: str) -> bool:
        """None opens a quotation that is open, or closes one that is not."""
        is_open = "\n" not in gap and self._paragraph.count('"') % 2 == 1
        for before in f" {text}".split('"')[:-1]:
            if (_BEFORE_OPENING if is_open else _BEFORE_CLOSING).match(before[-1:]):
                return False
            is_open = not is_open
        return True

    def _may_open(self, gap: str, text: str, words: tuple[str, ...]) -> bool:
        last = self._last.text
        if not last:
            return True  # it may be finishing a sentence of the prompt
        if not (gap or last.rstrip(CLOSERS).endswith(tuple(UNSPACED_ENDS))):
            return False
        if not words:
            return True
        # "No. 7" and "well... I" are one sentence.
        is_doubtful = words[0] == "I" or words[0][0].isdigit()
        return not words[0][0].islower() and (
            not is_doubtful or _ends(" ".join(last.split(" ")[-2:]), words[0])
        )

    def may_part(self, gap: str) -> bool:
        """No paragraph ends inside a quotation."""
        return "\n" not in gap or not self.leaves_open(Line())

    def end_paragraph(self) -> None:
        self._last = self._last._replace(trail="\n")

    def is_new(self, line: Line) -> bool:
        return tuple(map(fold, line.words)) not in self._said

    def leaves_open(self, line: Line) -> bool:
        """Whether a quotation or a bracket is still open after it."""
        text = _LOW_QUOTATION.sub("", self._with(line))
        unclosed = (text.count(opener) > text.count(closer) for opener, closer in _PAIRS.items())
        return text.count('"') % 2 == 1 or any(unclosed)

    def write(self, line: Line) -> str:
        """Add a sentence, and give the gap that is printed before it."""
        self._last, self._paragraph = line, self._with(line)
        self._said.add(tuple(map(fold, line.words)))
        return NEW_PARAGRAPH if "\n" in line.gap else line.gap[:1]

    def _with(self, line: Line) -> str:
        return line.text if "\n" in line.gap else f"{self._paragraph} {line.text}"


def sentences_of(text: str) -> list[str]:
    """The sentences of a text, by the reader's own rules, and roughly as they were spaced."""
    # These show the splitter that the writer uses capitals.
    known = ["It is so."] * 3
    forms = Forms()
    labels = split_sentences(" ".join([*known, clean(text)]), forms, by_line=False).labels
    lines = (
        " ".join(forms.by_label[label].strip() for label in sentence.tolist()).strip()
        for sentence in np.split(labels, np.flatnonzero(labels == BOUNDARY) + 1)[len(known) : -1]
    )
    return [re.sub(r" (?=[^\w\s\"“(])", "", line) for line in lines]


@lru_cache(maxsize=4096)
def _has_two_sentences(text: str) -> bool:
    return len(sentences_of(text)) > 1


def _ends(text: str, following: str = "Zed") -> bool:
    """Not after an abbreviation, even one that some other word would show to be an end."""
    return _splits_before(" ".join(text.split(" ")[-2:]), following)


@lru_cache(maxsize=4096)
def _splits_before(text: str, following: str) -> bool:
    return sentences_of(f"So {text} {following}")[-1].lstrip('"“(') == following
