"""Quotes and brackets: drop those unpaired in their sentence, and note which are open where.

An author that keeps the open marks in its state can then never leave one unmatched.
"""

import re
from functools import cache
from itertools import pairwise

import numpy as np

from fst_gen.arrays import Ints, run_starts
from fst_gen.labels import BOUNDARY, EPSILON
from fst_gen.text.interning import Forms

_CLOSED_BY = {
    "(": ")", "[": "]", "{": "}", "（": "）", "「": "」", "『": "』",
    "“": "”", "„": "“”", "‘": "’", "«": "»", "»": "«", '"': '"', "'": "'", "_": "_",
}  # fmt: skip
_EITHER_SIDE = "\"'_»"  # these open only where they lean on the word that follows
_PAIRING = re.compile("[" + re.escape("".join([*_CLOSED_BY, *_CLOSED_BY.values()])) + "]")
_SMILEY = re.compile(r"(?<= )[:;=]-?[()]+(?=\s)")
_ELIDED = re.compile(r"(?i:t(is|was|were|will|would|ain|wa)\b.*)|[^A-Z].*")
_MAX_DEPTH = 8

Place = tuple[int, int]  # which mark of the sentence, and which character of it


def pair_marks(labels: Ints, forms: Forms) -> tuple[Ints, Ints]:
    """The labels without unpaired marks, and for each a number for the marks open after it."""
    names = forms.by_label
    may_pair = forms.are_marks()
    may_pair[may_pair] = [bool(_PAIRING.search(names[mark])) for mark in np.flatnonzero(may_pair)]
    places = np.flatnonzero(may_pair[labels])
    sentence = np.searchsorted(np.flatnonzero(labels == BOUNDARY), places)
    starts = [*np.flatnonzero(run_starts(sentence)).tolist(), len(places)]
    marks = [
        (names[mark], "'" in names[mark] and bool(_ELIDED.fullmatch(names[after])))
        for mark, after in zip(labels[places].tolist(), labels[places + 1].tolist(), strict=True)
    ]
    settle = cache(_settle)
    stacks = {"": 0}
    kept, opened = [], []
    for first, last in pairwise(starts):
        for mark, stack in settle(tuple(marks[first:last])):
            kept.append(forms[mark] if mark.strip() else EPSILON)
            opened.append(stacks.setdefault(stack, len(stacks)))

    labels[places] = kept
    changes = np.zeros(len(labels), np.int32)
    changes[places] = np.diff(opened, prepend=0)
    present = labels != EPSILON
    return labels[present], np.cumsum(changes, dtype=np.int32)[present]


def _settle(marks: tuple[tuple[str, bool], ...]) -> list[tuple[str, str]]:
    """For one sentence's (mark, whether an elided word may follow): (mark kept, marks open)."""
    opening, closing = _match([mark for mark, _ in marks])
    settled, stack = [], ""
    for index, (mark, before_elision) in enumerate(marks):
        smileys = {at for smiley in _SMILEY.finditer(mark) for at in range(*smiley.span())}
        kept = ""
        for at, char in enumerate(mark):
            if (index, at) in opening:
                stack += char
            elif (index, at) in closing:
                stack = stack[:-1]
            elif _PAIRING.match(char) and at not in smileys:
                # The apostrophes of "boys'" and "'tis" only look like quotes.
                at_end = at == len(mark) - 1
                if char not in "'’" or not (
                    at == 0 or (at_end and (before_elision or char == "’"))
                ):
                    continue
            kept += char
        settled.append((kept.replace("  ", " "), stack))
    return settled


def _match(marks: list[str]) -> tuple[set[Place], set[Place]]:
    """The places of the opening and of the closing characters that pair up."""
    opening, closing = set(), set()
    stack: list[tuple[str, Place]] = []
    for index, mark in enumerate(marks):
        for found in _PAIRING.finditer(_SMILEY.sub(lambda smiley: " " * len(smiley[0]), mark)):
            char, at = found[0], found.start()
            left, right = mark[at - 1 : at] if at else "", mark[at + 1 : at + 2]
            depths = [i for i, (opener, _) in enumerate(stack) if char in _CLOSED_BY[opener]]
            leans_right = bool(left) and not (right and right in " \n.,;:!?")
            may_open = char in _CLOSED_BY and (leans_right or char not in _EITHER_SIDE)
            if depths and not (char in _EITHER_SIDE and left == " " and leans_right):
                opening.add(stack[depths[-1]][1])
                closing.add((index, at))
                del stack[depths[-1] :]
            elif may_open and len(stack) < _MAX_DEPTH:
                stack.append((char, (index, at)))
    return opening, closing
