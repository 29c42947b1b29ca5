"""Drafts whose labels are not yet the words to print: stand-ins for hidden ones, or letters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Self

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints, Ragged
from fst_gen.authors.drafts import Drafts, Printable
from fst_gen.authors.grammar.articles import takes_an
from fst_gen.authors.grammar.modifiers import modified
from fst_gen.authors.grammar.packing.drawing import drawn
from fst_gen.authors.grammar.spelling import Article, Reworked, spelled
from fst_gen.authors.grammar.syntax import Hidden, Literal
from fst_gen.authors.grammar.words import as_passage
from fst_gen.labels import BOUNDARY
from fst_gen.machine.dice import thrown, with_dice
from fst_gen.machine.draw import Paths, spell
from fst_gen.machine.lattice import Lattice
from fst_gen.repertoire import Repertoire
from fst_gen.repertoire.relabelling import extended
from fst_gen.text.documents import Documents
from fst_gen.text.passage import Passage, SlotSpan
from fst_gen.text.spans import HIDDEN

Token = tuple[str, int, tuple[SlotSpan, ...]]
"""A text, the label that it is spaced like, and its spans."""


@dataclass(frozen=True, eq=False, kw_only=True)
class HiddenDrafts(Drafts):
    """A path ends with a throw of dice, which decides its hidden words. So a path is one text."""

    hidden: Sequence[Hidden]
    hides_words = True

    @property
    def has_marks(self) -> bool:
        return True

    def ready_to_draw(self) -> Self:
        return replace(self, lattice=with_dice(self.lattice, len(self.vocabulary)))

    def plain(self, labels: Ragged) -> Ragged:
        return thrown(labels, len(self.vocabulary))[0]

    def printable(self, labels: Ragged, who: Ints) -> Printable:
        labels, seeds = thrown(labels, len(self.vocabulary))
        passage, spans, costs = super().printable(labels, who)
        hiding = [n for n, found in spans.items() if any(name[0] == HIDDEN for name, *_ in found)]
        places = np.flatnonzero(np.isin(passage.labels, hiding))
        edges, old = places.searchsorted(passage.offsets).tolist(), passage.labels[places].tolist()
        tokens, rng = list[Token](), Random()
        for index, seed in enumerate(seeds):
            rng.seed(seed)
            words = _Words(rng)
            # Backwards, so that an article knows the word after it.
            mine = reversed(old[edges[index] : edges[index + 1]])
            tokens += [self._revealed(label, words) for label in mine][::-1]
            costs[index] = words.cost
        return Printable(*_with_tokens(passage, spans, places, tokens), costs)

    def _revealed(self, label: int, words: "_Words") -> Token:
        token, spans = self.vocabulary.tokens[label], self.spans[label]
        others = [span for span in spans if span[0][0] != HIDDEN]
        for name, start, end in sorted(spans, key=lambda span: -span[1]):
            if name[0] == HIDDEN:
                text = words.next(self.hidden[int(name[1:])], token[end:])
                token, shift = token[:start] + text + token[end:], len(text) - (end - start)
                others = [(n, a + shift * (a >= end), b + shift * (b >= end)) for n, a, b in others]
        return token, label, tuple(others)


class _Words:
    """The hidden words of one text."""

    def __init__(self, rng: Random) -> None:
        self._rng, self.cost, self._following = rng, 0.0, ""
        self._known: dict[Hidden, str] = {}

    def next(self, hidden: Hidden, rest_of_token: str) -> str:
        """Those before all that have been asked for."""
        if isinstance(hidden.source, Article):
            return hidden.source.before(an=takes_an(self._following))
        text = self._text(hidden)
        self._following = f"{text}{rest_of_token} {self._following:.20}"
        return text

    def _text(self, hidden: Hidden) -> str:
        if isinstance(source := hidden.source, Reworked):
            items = (Literal(self._text(i)) if isinstance(i, Hidden) else i for i in source.items)
            return modified(spelled(items), source.modifiers).strip()
        if hidden in self._known:
            return self._known[hidden]
        used = [
            text for other, text in self._known.items() if other.members and other.source is source
        ]
        used *= hidden.instance is not None and hidden.members > 0
        text, cost = drawn(source, self._rng)
        for _ in range(100 * hidden.members):  # bounded, since two members may read alike
            if text.strip() not in used:
                break
            text = drawn(source, self._rng)[0]
        self.cost += np.log(hidden.members - len(used)) if used else cost
        if hidden.instance is not None:
            self._known[hidden] = text.strip()
        return text.strip()


@dataclass(frozen=True, eq=False, kw_only=True)
class WholeDrafts(HiddenDrafts):
    """The whole text is hidden. Its words and sentences are found only if something asks."""

    def _texts(self, labels: Ragged) -> tuple[list[str], Floats]:
        rng, root, lines, costs = Random(), self.hidden[0].source, [], []
        for seed in thrown(labels, len(self.vocabulary))[1]:
            rng.seed(seed)
            text, cost = drawn(root, rng)
            lines.append(text.rstrip())
            costs.append(cost)
        return lines, np.array(costs)

    def passage(self, labels: Ragged, who: Ints) -> Passage:
        return as_passage(self._texts(labels)[0], self.vocabulary.tokenizer)

    def text(self, lattice: Lattice, paths: Paths, who: Ints) -> Documents:
        lines, costs = self._texts(spell(lattice, paths)[0])
        passage = partial(as_passage, lines, self.vocabulary.tokenizer)
        return self.documents(who, passage, lines=lines, costs=costs, slots={})


@dataclass(frozen=True, eq=False, kw_only=True)
class LetterDrafts(Drafts):
    """Words are spelled out, so that choices within one add up and do not multiply."""

    goes_on: Bools  # [labels]: whether each is part of the word before it

    def comparable(self) -> Repertoire:
        lattice = self.without([BOUNDARY], self.printed())
        return Repertoire(self.name, self.vocabulary, lattice, ambiguous=True)

    def printable(self, labels: Ragged, who: Ints) -> Printable:
        passage, spans, costs = super().printable(labels, who)
        goes_on, texts = self.goes_on[passage.labels], self.vocabulary.tokens
        places = np.flatnonzero(~goes_on & np.append(goes_on[1:], False))
        ends = np.append(np.flatnonzero(~goes_on), len(goes_on))
        tokens, labelled = list[Token](), passage.labels.tolist()
        for start, end in zip(
            places.tolist(), ends[ends.searchsorted(places) + 1].tolist(), strict=True
        ):
            word, found = "", list[SlotSpan]()
            for label in labelled[start:end]:
                found += [(n, a + len(word), b + len(word)) for n, a, b in spans.get(label, ())]
                word += texts[label]
            tokens.append((word, labelled[start], tuple(found)))
        passage, spans = _with_tokens(passage, spans, places, tokens)
        return Printable(passage.without(goes_on), spans, costs)


def _with_tokens(
    passage: Passage, spans: Mapping[int, Sequence[SlotSpan]], places: Ints, tokens: list[Token]
) -> tuple[Passage, Mapping[int, Sequence[SlotSpan]]]:
    """The passage with new tokens at some places, and the spans of all its labels."""
    old, numbers, labels = passage.vocabulary, dict[Token, int](), passage.labels.copy()
    labels[places] = [numbers.setdefault(token, len(old) + len(numbers)) for token in tokens]
    spacing = old.spacing[[like for _, like, _ in numbers]].tolist()
    vocabulary = extended(old, [text for text, *_ in numbers], spacing)
    added = {label: token[2] for token, label in numbers.items() if token[2]}
    return replace(passage, vocabulary=vocabulary, labels=labels), {**spans, **added}
