"""A sketch is all that the words around a text can tell of it, and its number of words.

Only its ends are kept, and in them each word is replaced by one that tokenizes like it. So
"Old Tom's" and "Big Ann's" have one sketch. Joining two sketches gives the sketch of the joined
texts, since the same tokenizer reads both.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import regex

from fst_gen.authors.grammar.spelling import FILLER, SOFT_SPACE
from fst_gen.text.stops import ABBREVIATIONS, TITLES
from fst_gen.text.tokens import CLOSERS, WORD

_MIDDLE = "\0"
_LETTERS = re.compile(r"[^\W_\u2e80-\U0010ffff]+")  # of the scripts that have spaces
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]")
_OTHER_SIGNS = re.compile(rf"[^\0-\x7f\w\s{re.escape(CLOSERS)}‐‑．]+")


class Sketch(NamedTuple):
    ends: str  # with _MIDDLE after the first of two words
    more: int = 0  # words between those

    @property
    def stand_in(self) -> str:
        return self.ends.replace(_MIDDLE, FILLER * self.more)


def sketch(text: str) -> Sketch:
    return _sketch(_LETTERS.sub(_like, text))


def masked(text: str, is_seen: Callable[[str], bool]) -> str:
    """A stand-in that keeps all the marks of a text, and some of its words."""
    return _LETTERS.sub(lambda word: word[0] if is_seen(word[0]) else _like(word), text)


@lru_cache(maxsize=2**16)
def joined(left: str, right: str) -> Sketch:
    """The sketch of two that have these ends and no more words."""
    return sketch((left + right).replace(_MIDDLE, ""))


def _like(letters: re.Match[str]) -> str:
    """A word that no reviewer will ask for. A letter or a title stays, since a stop may follow."""
    if len(word := letters[0]) == 1:
        return word if word.isascii() else "Ǯ" if word.isupper() else "ǯ"
    if word in TITLES or word in ABBREVIATIONS:
        return word
    first = "9071" if word[0].isdigit() else "qzx" if word[0].islower() else "Qzx"
    return first + ("3559" if word[-1].isdigit() else "xq")


@lru_cache(maxsize=2**16)
def _sketch(text: str) -> Sketch:
    text = re.sub(f"{SOFT_SPACE}+", SOFT_SPACE, text)
    if not text.isascii():
        text = _UNSPACED.sub("丂", _OTHER_SIGNS.sub("¤", text))
    if not (words := list(WORD.finditer(text))):
        return Sketch(_shortened(text))
    first, last = words[0], words[-1]
    before, after = _shortened(text[: first.start()]), _shortened(text[last.end() :])
    if len(words) == 1:
        return Sketch(before + _word(first[0]) + after)
    opening = _word(first[0] if len(first[0]) > 2 else first[0][0] + "zx")
    return Sketch(f"{before}{opening}{_MIDDLE} {_word(last[0])}{after}", len(words) - 2)


def _word(word: str) -> str:
    """One word, without the marks inside it: these join nothing to what is outside."""
    if word.startswith("丂"):
        return word[0]
    return _LETTERS.sub(_like, "".join(filter(str.isalnum, word)))


def _shortened(marks: str) -> str:
    return re.sub(r"(?<=\S\S).*(?=\S\S)", "", marks, flags=re.DOTALL)
