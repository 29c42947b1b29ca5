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
from fst_gen.text.tokens import SMILEY

_CLOSED_BY = {
    "(": ")", "[": "]", "{": "}", "（": "）", "「": "」", "『": "』",
    "“": "”", "„": "“”", "‘": "’", "‚": "‘’", "«": "»", "»": "«", "‹": "›",
    '"': '"', "'": "'", "_": "_",
}  # fmt: skip
_EITHER_SIDE = "\"'_»"  # these open only where they lean on the word that follows
_PAIRING = re.compile("[" + re.escape("".join([*_CLOSED_BY, *_CLOSED_BY.values()])) + "]")
_SMILEY = re.compile(rf"(?<= ){SMILEY.pattern}(?=\s)")
_ELIDED = re.compile(
    r"(?i)(\d+s?|t(is|was|were|will|would|ain|wa)(n?['’]t)?|em|im|n|a|er|ere|uns?|till?|c[ao]use"
    r"|bout|gainst|twixt|tween|mongst|neath|round|nough|pears?|spect|scape[ds]?|less|most)"
)
_SINGLE_QUOTE = re.compile("(.?)['‘’]")
_MAX_DEPTH = 8

Marks = tuple[tuple[str, bool], ...]  # a sentence's, each with whether an elided word follows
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


def _settle(marks: Marks) -> list[tuple[str, str]]:
    """For each mark: what is kept of it, and the marks that are open after it."""
    opening, closing = _match(marks)
    settled, stack = [], ""
    for index, (mark, _) in enumerate(marks):
        smileys = {at for smiley in _SMILEY.finditer(mark) for at in range(*smiley.span())}
        kept = ""
        for at, char in enumerate(mark):
            if (index, at) in opening:
                stack += char
            elif (index, at) in closing:
                stack = stack[:-1]
            elif _PAIRING.match(char) and at not in smileys:
                ends_word = at == 0 and char in "'’"
                if not (ends_word or _is_apostrophe(marks, index, at)):
                    continue
            kept += char
        settled.append((kept.replace("  ", " "), stack))
    return settled


def _is_apostrophe(marks: Marks, index: int, at: int) -> bool:
    """Whether a character only looks like a single quote, as in "'tis" and "boys'"."""
    mark, before_elision = marks[index]
    if mark[at] not in "'’":
        return False
    if at:
        return (
            at == len(mark) - 1 and mark[at - 1] in ' "“-(' and (before_elision or mark[at] == "’")
        )
    later = (found[1] for m, _ in marks[index + 1 :] for found in _SINGLE_QUOTE.finditer(m))
    return next(later, "") in tuple(",.!?;:")  # the real closing quote is still to come


def _match(marks: Marks) -> tuple[set[Place], set[Place]]:
    """The places of the opening and of the closing characters that pair up."""
    opening, closing = set(), set()
    stack: list[tuple[str, Place]] = []
    for index, (mark, _) in enumerate(marks):
        for found in _PAIRING.finditer(_SMILEY.sub(lambda smiley: " " * len(smiley[0]), mark)):
            char, at = found[0], found.start()
            if _is_apostrophe(marks, index, at):
                continue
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
