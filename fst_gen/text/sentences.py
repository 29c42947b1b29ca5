"""Cutting a text into words, runs of marks, and sentences: the `natural` and `lines` tokenizers.

A mark keeps the spaces around it, as in `, "`, so that prose can be printed back as it was.
"""

import re
import unicodedata
from collections.abc import Callable

import numpy as np

from fst_gen.arrays import Bools, Ints, distinct
from fst_gen.labels import BOUNDARY, EPSILON
from fst_gen.text.interning import Chunks, Forms
from fst_gen.text.tokens import WORD

CLOSING = "\n"  # ends the form of a mark that closes a sentence
_BREAK = "\0"  # stands for a paragraph end; `clean` has removed any that the text had
_PARAGRAPH_END = re.compile(r"\n\s*\n")
_CLOSERS = r"""(?:["'”“’«)\]}_*」』）]|[ ]?»(?=[ ]))*"""
_ENDING = re.compile(rf"(.*[.!?…‼।؟]{_CLOSERS}) (.*)|(.*[。！？][”’」』）]*)(.*)")
_MAX_MARK_CHARS = 200  # a longer run is a drawing or a rule, and is never a sentence end

# Words whose full stop does not end a sentence: never, unless a usual opener follows, and
# unless something other than a number follows.
_TITLES = frozenset(
    "Mr Mrs Ms Mx Messrs Dr Prof Rev Hon Gen Col Capt Lt Sgt Maj Gov Sen Rep Mt Mme Mlle Sra "
    "MR MRS DR vs cf e.g i.e viz".split()
)
_ABBREVIATIONS = frozenset(
    "etc al approx Jr Sr St Inc Ltd Co Corp Bros Dept Ave Rd Esq ft lb lbs oz Ph.D "
    "Jan Feb Aug Sept Oct Nov Dec".split()
)
_BEFORE_NUMBERS = frozenset("No Nos no Vol vol Fig fig Ch ch Sec sec Art p pp Mar Apr".split())
_OPENERS = frozenset(
    "The This That These Those There Then I We You He She It They My Our His Her Their But And "
    "So Yet In On At If When What Why How Who An As After For No Now".split()
)
_INITIALS = re.compile(r"[^\W\d](\.[^\W\d])+|[A-HJ-ZÀ-ÞА-Ю]")


def split_sentences(text: str, forms: Forms, *, by_line: bool) -> Ints:
    """The text's labels, with BOUNDARY after each sentence. No mark follows a mark."""
    spaced_break = f" {_BREAK} "
    text = text.replace("\n", spaced_break) if by_line else _PARAGRAPH_END.sub(spaced_break, text)
    chunks = Chunks.of(f"{spaced_break}{text}{spaced_break}")
    labels = chunks.expand(_pieces, forms)
    labels, marks = _merge_marks(labels, forms)
    if len(labels) == 1:
        return labels[:0]

    closing, opening = np.zeros((2, len(forms.by_label)), np.int32)
    may_end = np.zeros(len(forms.by_label), bool)
    for label in distinct(labels[marks]).tolist():
        if halves := _cut(forms.by_label[label], by_line):
            may_end[label] = True
            closing[label], opening[label] = (forms[half] if half else EPSILON for half in halves)
    ends = marks[may_end[labels[marks]]]
    inner = ends[1:-1]
    ends = np.concatenate([ends[:1], inner[_reader_would_stop(labels, inner, forms)], ends[-1:]])

    # Each ending mark becomes its closing half, the boundary, and the next opening half.
    cut = labels[ends]
    labels[ends] = BOUNDARY
    added = np.stack([closing[cut], opening[cut]], axis=1).ravel()
    labels = np.insert(labels, np.stack([ends, ends + 1], axis=1).ravel(), added)[2:-1]
    return labels.compress(labels != EPSILON)


def _pieces(chunk: str) -> list[str]:
    """The words and marks of a chunk. Most are a plain word, or one with a mark after it."""
    word = chunk.rstrip('.,;:!?"”')
    if word.isalnum() and (word.isascii() or max(word) < "\u2e80"):  # below the unspaced scripts
        return [word] if word == chunk else [word, chunk[len(word) :] + " "]
    return [piece for piece in WORD.split(f" {chunk} ") if piece.strip()]


def _merge_marks(labels: Ints, forms: Forms) -> tuple[Ints, Ints]:
    """The labels with each run of marks made one, and the places of the marks."""
    is_mark = forms.are_marks().take(labels)
    follows = np.append(False, is_mark[1:] & is_mark[:-1])
    edges = np.flatnonzero(np.diff(follows, append=False))
    for first, last in edges.reshape(-1, 2).tolist():
        run = "".join([forms.by_label[label] for label in labels[first : last + 1].tolist()])
        labels[first] = forms[run.replace("  ", " ")]
    return labels[~follows], np.flatnonzero(is_mark[~follows])


def _cut(mark: str, by_line: bool) -> tuple[str, str] | None:
    """The half of a mark that would close a sentence, and the half that would open the next."""
    if _BREAK in mark:
        closing, opening = mark.partition(_BREAK)[0], mark.rpartition(_BREAK)[2]
    elif not by_line and len(mark) < _MAX_MARK_CHARS and (match := _ENDING.fullmatch(mark)):
        closing, opening = match[1] or match[3], match[2] or match[4] or ""
    else:
        return None
    closing, opening = closing.rstrip(), opening.lstrip()
    if opening and unicodedata.east_asian_width(opening[0]) not in "WF":
        opening = " " + opening  # the same form as in mid-sentence
    return closing and closing + CLOSING, opening


def _reader_would_stop(labels: Ints, places: Ints, forms: Forms) -> Bools:
    """Whether each of the marks at `places`, which could end a sentence, does."""

    def each(shift: int, test: Callable[[str], object]) -> Bools:
        near = labels.take(places + shift, mode="clip")
        passes = np.zeros(len(forms.by_label), bool)
        present = distinct(near)
        passes[present] = [bool(test(forms.by_label[label])) for label in present.tolist()]
        return passes[near]

    certain = each(0, lambda mark: any(sign in mark for sign in f"{_BREAK}。！？"))
    full_stop = each(0, lambda mark: mark.startswith(". ") and ". ." not in mark)
    abbreviated = (
        each(-1, _TITLES.__contains__)
        | each(-1, lambda word: word in _ABBREVIATIONS or _INITIALS.fullmatch(word))
        & ~each(1, _OPENERS.__contains__)
        | each(-1, _BEFORE_NUMBERS.__contains__) & each(1, lambda word: word[0].isdigit())
    )
    # Spaced abbreviations, as in "z. B." and "т. е.".
    letter, dot = (lambda word: len(word) == 1 and word.isalpha() and word != "I"), ". ".__eq__
    paired = each(1, letter) & each(2, dot) | each(-2, dot) & each(-3, letter) & ~each(
        1, _OPENERS.__contains__
    )
    abbreviated |= each(-1, letter) & paired
    # `Oh! how nice` and `"Tom!" said she` go on, unless the writer uses no capitals at all.
    lower_next = each(1, lambda word: word[0].islower())
    starts_lower = [*lower_next[full_stop & ~abbreviated], forms.by_label[labels[1]][0].islower()]
    uses_capitals = np.mean(starts_lower) < 0.5
    goes_on = lower_next & (uses_capitals | each(0, lambda mark: mark[:2] not in ("! ", "? ")))
    return certain | np.where(full_stop, ~abbreviated, ~goes_on)
