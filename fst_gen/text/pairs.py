"""Quotes and brackets: pair them within each paragraph, and note which are open where.

A pair that spans sentences is repeated in each, and a mark with no partner is dropped. An author
that keeps the open marks in its state can then never leave one unmatched.
"""

import re
from functools import cache
from typing import NamedTuple

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.labels import BOUNDARY, EPSILON
from fst_gen.text.interning import Forms
from fst_gen.text.sentences import CLOSING, Sentences
from fst_gen.text.signs import CLOSED_BY, PAIRING, Sign, is_elided, kind_of, signs_in
from fst_gen.text.tokens import is_word

_MAX_DEPTH = 8
_QUOTES = "\"“„«'‘「"


class _Pair(NamedTuple):
    opener: str
    closer: str


_Stack = tuple[_Pair, ...]
_Placed = tuple[int, int, int, Sign]  # which mark of the text, its sentence and its paragraph
_Roles = tuple[tuple[int, str], ...]
"""Characters of one mark: where each is, and its closer if it opens a pair, or "" if it closes."""


def pair_marks(sentences: Sentences, forms: Forms) -> tuple[Ints, Ints]:
    """The labels with each sentence balanced, and for each a number for the marks open after it."""
    labels, names = sentences.labels, forms.by_label
    may_pair = forms.are_marks()
    may_pair[may_pair] = [bool(PAIRING.search(names[mark])) for mark in np.flatnonzero(may_pair)]
    places, ends = np.flatnonzero(may_pair[labels]), np.flatnonzero(labels == BOUNDARY)
    sentence = np.searchsorted(ends, places)
    paragraph = sentences.paragraphs[sentence].tolist()

    analysed = cache(signs_in)
    marks = [names[label] for label in labels[places].tolist()]
    neighbours = zip(marks, labels[places - 1].tolist(), labels[places + 1].tolist(), strict=True)
    signs = [
        analysed(mark, kind_of(names[before]), "'" in mark and is_elided(names[after]))
        for mark, before, after in neighbours
    ]
    roles, unclosed = _match(signs, sentence.tolist(), paragraph)

    settle = cache(_settle)
    stacks: dict[_Stack, int] = {(): 0}
    stack: _Stack = ()
    kept, opened = [], []
    for index, mark in enumerate(marks):
        if index and paragraph[index] != paragraph[index - 1]:
            stack = ()
        mark, stack = settle(mark, signs[index], roles[index], stack)
        kept.append(forms[mark] if mark.strip() else EPSILON)
        opened.append(stacks.setdefault(stack, len(stacks)))

    labels[places] = kept
    # A quotation that goes on in the next paragraph is open up to the end of this one.
    last_ends = ends[np.searchsorted(sentences.paragraphs, unclosed, side="right") - 1]
    changed, states = np.append(places, last_ends), np.array(opened + [0] * len(unclosed), np.int32)
    order = np.argsort(changed)
    open_marks = np.repeat(
        np.append(np.int32(0), states[order]),
        np.diff(changed[order], prepend=0, append=len(labels)),
    )
    if EPSILON in kept:
        present = labels != EPSILON
        labels, open_marks = labels[present], open_marks[present]
    return _balanced(labels, open_marks, list(stacks), forms)


def _match(
    signs: list[tuple[Sign, ...]], sentence: list[int], paragraph: list[int]
) -> tuple[list[_Roles], list[int]]:
    """The roles in each mark, and the paragraphs whose quotation goes on in the next."""
    placed = [
        (index, sentence[index], paragraph[index], sign)
        for index, own in enumerate(signs)
        for sign in own
        if sign.may_open or sign.may_close
    ]
    roles: list[_Roles] = [()] * len(signs)
    stack: list[_Placed] = []
    unclosed = []
    for number, (index, in_sentence, in_paragraph, sign) in enumerate(placed):
        if stack and stack[0][2] != in_paragraph:
            first, _, last_paragraph, opener = stack[0]
            goes_on = sign.starts_sentence and last_paragraph + 1 == in_paragraph
            if goes_on and sign.char == opener.char and sign.char in _QUOTES and not opener.is_weak:
                roles[first] += ((opener.at, CLOSED_BY[opener.char][0]),)
                unclosed.append(last_paragraph)
            stack.clear()
        depth = len(stack) - 1 if sign.may_close else -1
        while depth >= 0 and sign.char not in CLOSED_BY[stack[depth][3].char]:
            depth -= 1
        if depth >= 0:
            first, first_sentence, _, opener = stack[depth]
            too_far = sign.is_weak and first_sentence != in_sentence
            if not (too_far or (sign.may_be_text and _closes_later(placed, number))):
                roles[first] += ((opener.at, sign.as_closer),)
                roles[index] += ((sign.at, ""),)
                del stack[depth:]
        elif sign.may_open:
            if stack and sign.char in _QUOTES and stack[-1][3].char == sign.char:
                stack.pop()  # it was never closed
            stack.append(placed[number])
            del stack[:-_MAX_DEPTH]
    return roles, unclosed


def _closes_later(placed: list[_Placed], number: int) -> bool:
    """Whether the real closing mark is still to come, as after boys' in 'the boys' dog.'"""
    _, _, paragraph, sign = placed[number]
    alike = sign.char + {"’": "‘", "”": "“", ")": "("}.get(sign.char, "")
    for _, _, later_paragraph, later in placed[number + 1 : number + 20]:
        if later_paragraph == paragraph and later.char in alike and not later.is_weak:
            return later.may_close and not later.may_open and not later.may_be_text
    return False


def _settle(mark: str, signs: tuple[Sign, ...], roles: _Roles, stack: _Stack) -> tuple[str, _Stack]:
    """What is kept of a mark, and the pairs that are open after it."""
    chars, role_at = list(mark), dict(roles)
    for sign in signs:
        if closer := role_at.get(sign.at):
            stack = (*stack, _Pair(sign.char + " " * closer.startswith(" "), closer))
        elif sign.at in role_at:
            stack = stack[:-1]
        elif not sign.may_be_text:
            chars[sign.at] = ""
    return "".join(chars).replace("  ", " "), stack


def _balanced(
    labels: Ints, open_marks: Ints, stacks: list[_Stack], forms: Forms
) -> tuple[Ints, Ints]:
    """Close what is open at the end of each sentence, and open it again in the next."""
    names, ends = forms.by_label, np.flatnonzero(labels == BOUNDARY)
    added: list[tuple[int, int, int]] = []  # place, label, open marks

    @cache
    def is_mark(label: int) -> bool:
        return not is_word(names[label])

    @cache
    def closed(mark: str, state: int) -> int:
        return forms[mark.rstrip() + "".join(p.closer for p in reversed(stacks[state])) + CLOSING]

    @cache
    def reopened(mark: str, state: int) -> int:
        openers = "".join(pair.opener for pair in stacks[state])
        empty = re.escape(stacks[state][-1].opener) + " ?" + re.escape(stacks[state][-1].closer)
        mark = re.sub(f"{empty} ?", "", openers + mark.lstrip(), count=1)
        return forms[mark if mark[:1] in ("「", "『", "（") else " " + mark] if mark else EPSILON

    going_on = ends[open_marks[ends] > 0] + 1
    for start in going_on.tolist():
        state = int(open_marks[start - 1])
        if is_mark(first := int(labels[start])):
            labels[start] = reopened(names[first], state)
        else:
            added.append((start, reopened("", state), state))
    for end in ends[open_marks[ends - 1] > 0].tolist():
        state = int(open_marks[end - 1])
        if is_mark(last := int(labels[end - 1])):
            labels[end - 1], open_marks[end - 1] = closed(names[last], state), 0
        else:
            added.append((end, closed("", state), 0))
    open_marks[ends] = 0
    if not len(going_on) and not added:
        return labels, open_marks
    places, new_labels, states = np.array(added, np.int64).reshape(-1, 3).T
    labels, open_marks = (
        np.insert(labels, places, new_labels),
        np.insert(open_marks, places, states),
    )
    present = labels != EPSILON
    return labels[present], open_marks[present]
