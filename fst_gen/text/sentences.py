"""Cutting a text into words, runs of marks, and sentences: the `natural` and `lines` tokenizers.

A mark keeps the spaces around it, as in `, "`, so that prose can be printed back as it was.
"""

import re
import unicodedata
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fst_gen.arrays import Ints, distinct, offsets_of, ranges
from fst_gen.labels import BOUNDARY, EPSILON
from fst_gen.text.interning import Chunks, Forms
from fst_gen.text.stops import BREAK, reader_would_stop
from fst_gen.text.tokens import SMILEY, SPACED_ENDS, SURE_ENDS, UNSPACED_ENDS, WORD

CLOSING = "\n"  # ends the form of a mark that closes a sentence
PARAGRAPH_END = re.compile(r"\n\s*\n")
# Chinese and Japanese are printed without spaces, so one beside a Latin word is a mark of its own.
TYPED_SPACE = "\x07"
_UNSPACED = "[ぁ-鿿]"
_NOT_UNSPACED_BYTES = bytes([*range(0xE3), *range(0xEA, 0x100)])  # the others start those in UTF-8
# Compiled on use: wide ranges take milliseconds.
_BESIDE_UNSPACED = rf" (?:(?={_UNSPACED})(?<=[A-Za-z0-9_/>] )|(?<={_UNSPACED} )(?=[A-Za-z0-9@#<]))"
_CLOSERS = r"""(?:["'”“’«)\]}_*」』）]|[ ]?»(?=[ ]))*"""
_FACES = rf"(?: ?(?:[☀-➿⭐\U0001f000-\U000e007f\u200d\ufe0f]|{SMILEY.pattern}))*"
_ENDING = re.compile(
    rf"(.*[{SPACED_ENDS}{SURE_ENDS}]{_CLOSERS}{_FACES}) (.*)"
    rf"|(.*[{UNSPACED_ENDS}{SURE_ENDS}][”’」』）｣]*)(.*)"
)
_OMISSION = re.compile(r"[\[(](\.\.\.|…|\. \. \.|[?!])[\])]")  # as in "[...]" and "(?)"
_MAX_MARK_CHARS = 200  # a longer run is a drawing or a rule, and is never a sentence end


class Sentences(NamedTuple):
    labels: Ints  # with BOUNDARY after each sentence; no mark follows a mark
    paragraphs: Ints  # [sentences]: the number of the paragraph that each is in


def split_sentences(text: str, forms: Forms, *, by_line: bool) -> Sentences:
    spaced_break = f" {BREAK} "
    text = text.replace("\n", spaced_break) if by_line else PARAGRAPH_END.sub(spaced_break, text)
    if not text.isascii() and text.encode(errors="replace").translate(None, _NOT_UNSPACED_BYTES):
        text = re.sub(_BESIDE_UNSPACED, TYPED_SPACE, text)
    chunks = Chunks.of(f"{spaced_break}{text}{spaced_break}")
    labels = chunks.expand(_pieces, forms)
    labels, marks = _merge_marks(labels, forms)
    if len(labels) == 1:
        return Sentences(labels[:0], labels[:0])

    closing, opening = np.zeros((2, len(forms.by_label)), np.int32)
    may_end, breaks = np.zeros((2, len(forms.by_label)), bool)
    for label in distinct(labels[marks]).tolist():
        if halves := _cut(forms.by_label[label], by_line):
            may_end[label], breaks[label] = True, BREAK in forms.by_label[label]
            closing[label], opening[label] = (forms[half] if half else EPSILON for half in halves)
    ends = marks[may_end[labels[marks]]]
    inner = ends[1:-1]
    ends = np.concatenate([ends[:1], inner[reader_would_stop(labels, inner, forms)], ends[-1:]])

    # Each ending mark becomes its closing half, the boundary, and the next opening half.
    cut = labels[ends]
    labels[ends] = BOUNDARY
    added = np.stack([closing[cut], opening[cut]], axis=1).ravel()
    labels = np.insert(labels, np.stack([ends, ends + 1], axis=1).ravel(), added)[2:-1]
    return Sentences(labels.compress(labels != EPSILON), np.cumsum(breaks[cut[:-1]]))


def _pieces(chunk: str) -> tuple[str, ...]:
    """The words and marks of a chunk. Most are one word, and need no search."""
    word = chunk.rstrip('.,;:!?"”')
    if word.isalnum() and (word.isascii() or max(word) < "\u2e80"):  # below the unspaced scripts
        return (word,) if word == chunk else (word, chunk[len(word) :] + " ")
    return tuple(filter(str.strip, WORD.split(f" {chunk} ")))


def _merge_marks(labels: Ints, forms: Forms) -> tuple[Ints, Ints]:
    """The labels with each run of marks made one, and the places of the marks."""
    is_mark = forms.are_marks().take(labels)
    follows = np.append(False, is_mark[1:] & is_mark[:-1])
    firsts, lasts = np.flatnonzero(np.diff(follows, append=False)).reshape(-1, 2).T

    @cache
    def merged(run: tuple[int, ...]) -> int:
        return forms["".join([forms.by_label[label] for label in run]).replace("  ", " ")]

    sizes = lasts + 1 - firsts
    in_runs = tuple(labels[ranges(firsts, sizes)].tolist())
    labels[firsts] = [merged(in_runs[a:b]) for a, b in pairwise(offsets_of(sizes).tolist())]
    return labels[~follows], np.flatnonzero(is_mark[~follows])


def _cut(mark: str, by_line: bool) -> tuple[str, str] | None:
    """The half of a mark that would close a sentence, and the half that would open the next."""
    if BREAK in mark:
        closing, opening = mark.partition(BREAK)[0], mark.rpartition(BREAK)[2]
    elif by_line or len(mark) > _MAX_MARK_CHARS:
        return None
    elif (match := _ENDING.fullmatch(mark)) and _ENDING.fullmatch(_OMISSION.sub("", mark)):
        closing, opening = match[1] or match[3], match[2] or match[4] or ""
    else:
        return None
    closing, opening = closing.rstrip(), opening.lstrip()
    if opening and unicodedata.east_asian_width(opening[0]) not in "WF":
        opening = " " + opening  # the same form as in mid-sentence
    return closing and closing + CLOSING, opening
