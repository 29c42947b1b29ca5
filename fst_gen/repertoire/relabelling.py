"""Labels for a stretch of text that may have been rewritten, with its values and marks in place."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from fst_gen.errors import FstGenError
from fst_gen.labels import BOUNDARY, OPEN_PHRASE
from fst_gen.text.passage import SlotSpan
from fst_gen.text.tokens import SPACE_AFTER, SPACED, clean, split_tokens
from fst_gen.text.vocabulary import Vocabulary

_WORD_OR_SIGN = re.compile(r"[^\W\u2e80-\U0010ffff]+|.", re.DOTALL)  # CJK has no spaces
_CLOSES_SENTENCE = re.compile(r"[.!?…。！？]\W*$")


class Written(NamedTuple):
    """One of the author's labels, as it was printed."""

    label: int
    spaced: bool


def extended(old: Vocabulary, tokens: Sequence[str], spacing: Sequence[int]) -> Vocabulary:
    new = Vocabulary.of(tokens, old.tokenizer, spacing=spacing, atomic=old.atomic)
    return replace(
        old,
        tokens=[*old.tokens, *tokens],
        steps=np.append(old.steps, new.steps[BOUNDARY + 1 :]),
        spacing=np.append(old.spacing, new.spacing[BOUNDARY + 1 :]),
    )


class Relabeller:
    """Adds labels to a vocabulary. Each new one says itself whether a space comes before it."""

    def __init__(self, vocabulary: Vocabulary, spans: Mapping[int, Sequence[SlotSpan]]) -> None:
        self._old, self.spans = vocabulary, dict(spans)
        spacing = vocabulary.spacing.tolist()
        self._labels = {
            (token, spacing[label], tuple(spans.get(label, ()))): label
            for label, token in enumerate(vocabulary.tokens)
        }
        self._added: list[tuple[str, int]] = []

    def vocabulary(self) -> Vocabulary:
        return extended(self._old, [t for t, _ in self._added], [bits for _, bits in self._added])

    def printed(self, before: Sequence[Written]) -> str:
        return "".join([" " * spaced + self._old.tokens[label] for label, spaced in before])

    def has_places(self, before: Sequence[Written]) -> bool:
        """Whether some labels hold a value, a mark or a boundary, whose place must be kept."""
        return any(label in self.spans or not self._old.tokens[label] for label, _ in before)

    def ends_word(self, text: str) -> bool:
        """Whether a letter that came next would begin another token."""
        return split_tokens(text + "a", self._old.tokenizer)[-1] == "a"

    def labels(
        self, before: Sequence[Written], after: bytes, *, is_first: bool, is_last: bool = False
    ) -> list[int]:
        """The labels of the text that `before` became. The last BOUNDARY of all is left out."""
        try:
            text = after.decode()
        except UnicodeDecodeError as error:
            raise FstGenError(
                f"It writes {after.strip()!r:.40}, which is not UTF-8. Check its token_type."
            ) from error
        tokens = self._old.tokens
        if text == self.printed(before):
            found = [(tokens[n] or n, spaced, self.spans.get(n, ())) for n, spaced in before]
        else:
            found = self._changed(before, clean(text))
        labels = []
        for token, spaced, spans in found:
            is_printed = isinstance(token, str)
            labels.append(
                self._label(token, spaced or is_first, spans) if isinstance(token, str) else token
            )
            is_first &= not is_printed
        for index in reversed(range(len(labels)) if is_last else ()):
            if isinstance(found[index][0], str):
                break
            if labels[index] == BOUNDARY:
                del labels[index]
        return labels

    def _label(self, token: str, spaced: bool, spans: Sequence[SlotSpan]) -> int:
        spacing, new = SPACED if spaced else SPACE_AFTER, len(self._old) + len(self._added)
        if (label := self._labels.setdefault((token, spacing, tuple(spans)), new)) == new:
            self._added.append((token, spacing))
            self.spans |= {label: spans} if spans else {}
        return label

    def _changed(
        self, before: Sequence[Written], text: str
    ) -> list[tuple[str | int, bool, Sequence[SlotSpan]]]:
        """The tokens of a changed text, and any unprinted labels. A value is one token."""
        values, unprinted = self._places(before, text) if self.has_places(before) else ([], [])
        extents: list[list[int]] = []
        for token in split_tokens(text, self._old.tokenizer):
            start = text.index(token, end := extents[-1][1] if extents else 0)
            if extents and any(low < end and start < high for _, low, high in values):
                extents[-1][1] = start + len(token)
            else:
                extents.append([start, start + len(token)])
        placed: list[tuple[float, tuple[str | int, bool, Sequence[SlotSpan]]]] = []
        for start, end in extents:
            spans = [
                (f, low - start, high - start) for f, low, high in values if start <= low < end
            ]
            token = text[start:end] if spans else " ".join(text[start:end].split())
            placed.append((start, (token, text[start - 1 : start].isspace(), spans)))
        placed += [(place - 0.5, (label, False, ())) for place, label in unprinted]
        return [found for _, found in sorted(placed, key=lambda pair: pair[0])]

    def _places(
        self, before: Sequence[Written], text: str
    ) -> tuple[list[SlotSpan], list[tuple[int, int]]]:
        """Where the values stand in a changed text, and where its unprinted labels belong."""
        original = self.printed(before)
        blocks = _changes(original, text)

        def moved(place: int, *, opens: bool) -> int:
            """A change that reaches across the place falls outside of what it opens or closes."""
            for kind, low, high, new_low, new_high in blocks:
                if low <= place < high if opens else low < place <= high:
                    if kind == "equal":
                        return new_low + place - low
                    return new_low if place == low or (place < high and not opens) else new_high
            return len(text) if opens else 0

        values: list[SlotSpan] = []
        unprinted, end = [], 0
        for label, spaced in before:
            start, end = end + spaced, end + spaced + len(self._old.tokens[label])
            for field, low, high in self.spans.get(label, ()):
                value = original[start + low : start + high]
                low, high = moved(start + low, opens=True), moved(start + high, opens=False)
                if whole := [found.start() for found in re.finditer(re.escape(value), text)]:
                    low = min(whole, key=lambda place: abs(place - low))
                    high = low + len(value)
                if left := re.search(r"\S(.*\S)?", text[low:high], re.DOTALL):
                    values.append((field, low + left.start(), low + left.end()))
            if start == end:
                place = moved(start, opens=label == OPEN_PHRASE)
                was_closed, is_closed = map(_CLOSES_SENTENCE.search, (original[:end], text[:place]))
                if label != BOUNDARY or is_closed or not was_closed:
                    unprinted.append((place if end < len(original) else len(text), label))
        return values, unprinted


def _changes(old: str, new: str) -> list[tuple[str, int, int, int, int]]:
    """difflib's opcodes, by whole words: "des" holds nothing of the "Les" in "de Les"."""
    parts = [_WORD_OR_SIGN.findall(text) for text in (old, new)]
    was, now = ([0, *accumulate(map(len, each))] for each in parts)
    opcodes = SequenceMatcher(None, parts[0], parts[1], autojunk=False).get_opcodes()
    return [(kind, was[a], was[b], now[c], now[d]) for kind, a, b, c, d in opcodes]
