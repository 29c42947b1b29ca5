"""The paper's four feature templates, over bins relabelled as in its Figure 1."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fst_gen.arrays import Array, Bools, Ints
from fst_gen.errors import FstGenError
from fst_gen.measures.diversity import Repeats
from fst_gen.measures.lexicons import CLOSED_CLASS, built_in
from fst_gen.text.vocabulary import Vocabulary

# Each has a label, and up to two numbers: positions count from 1.
_NAMES = (
    "label {label} at {one}",
    "same label at {one} and {other}",
    "label {label} at {one} and {other}",
    "label {label} repeats after {one}",
)
_PUNCTUATION = tuple(".,;:!?-'\"()")
_KEPT_OF_EACH = 60  # in a reviewer file
_MIN_SUPPORT = 8


class Templates:
    """Numbers every instance of the templates with a key below `size`."""

    def __init__(self, bin_size: int, keep_closed_class: bool) -> None:
        self.kept = (*_PUNCTUATION, *built_in(CLOSED_CLASS)) if keep_closed_class else ()
        self.labels = [*map(str, range(bin_size + 1)), *self.kept]
        self.shape = (len(_NAMES), len(self.labels), bin_size + 1, bin_size + 1)
        self.size = int(np.prod(self.shape))

    def _key(self, template: int, label: Ints | int, one: Ints | int, other: Ints | int) -> Ints:
        _, labels, places, _ = self.shape
        return np.asarray(((label + template * labels) * places + one) * places + other)

    def events(
        self, repeats: Repeats, vocabulary: Vocabulary, positions: Bools | bool = True
    ) -> tuple[Ints, Ints]:
        """Every instance that a counted token completes: its bin, and its key.

        Each token is an instance of the first template, so `positions` may narrow those down.
        """
        labels = self._relabel(repeats, vocabulary)
        single = np.flatnonzero(repeats.is_counted & np.reshape(positions, (-1, 1)))
        repeated, (later, earlier) = repeats.repeated, repeats.pairs
        one, other = repeats.position_of(earlier) + 1, repeats.position_of(later) + 1

        def label(cells: Ints) -> Ints:
            return labels.take(cells).astype(np.int64)

        keys = [
            self._key(0, label(single), repeats.position_of(single) + 1, 0),
            self._key(1, 0, one, other),
            self._key(2, label(later), one, other),
            self._key(3, label(repeated), repeats.gap_of(repeated), 0),
        ]
        completing = np.concatenate([single, later, later, repeated])
        return repeats.bin_of(completing), np.concatenate(keys)

    def positions_in(self, names: Sequence[str]) -> Bools:
        """For each position, whether one of these features is of the first template and there."""
        keys = np.array([*map(self._key_of, names)], np.int64)
        template, _, one, _ = np.unravel_index(keys, self.shape)
        return np.isin(np.arange(1, self.shape[2]), one[template == 0])

    def _relabel(self, repeats: Repeats, vocabulary: Vocabulary) -> Array:
        if not self.kept:
            return repeats.labels()
        own_label = np.zeros(len(vocabulary.fold_index), np.int16)
        for label, word in enumerate(self.kept, len(self.labels) - len(self.kept)):
            own_label[vocabulary.fold_index.get(word, 0)] = label
        own_label[0] = 0
        own = own_label.take(repeats.tokens, mode="clip")
        return np.where(own > 0, own, repeats.labels(own == 0))

    def commonest(self, counts: Ints) -> list[int]:
        """The keys worth storing: the best supported of each template."""
        keys = []
        for template, row in enumerate(counts.reshape(len(_NAMES), -1)):
            supported = np.flatnonzero(row >= _MIN_SUPPORT)
            best = supported[np.argsort(-row[supported], kind="stable")[:_KEPT_OF_EACH]]
            keys += sorted((best + template * len(row)).tolist())
        return keys

    def name(self, key: int) -> str:
        template, label, one, other = map(int, np.unravel_index(key, self.shape))
        return _NAMES[template].format(label=self.labels[label], one=one, other=other)

    def columns(self, names: Sequence[str]) -> Ints:
        """For each key, the place of its name among `names`, or −1."""
        columns = np.full(self.size, -1, np.int32)
        columns[[self._key_of(name) for name in names]] = np.arange(len(names))
        return columns

    @cached_property
    def _parsers(self) -> list[re.Pattern[str]]:
        number = r"(?P<{}>\d{{1,3}})".format
        fields = {"label": r"(?P<label>.+)", "one": number("one"), "other": number("other")}
        return [re.compile(name.format(**fields)) for name in _NAMES]

    def _key_of(self, name: str) -> int:
        for template, parser in enumerate(self._parsers):
            if match := parser.fullmatch(name):
                parts = {"label": "0", "other": "0", **match.groupdict()}
                one, other = int(parts["one"]), int(parts["other"])
                if parts["label"] in self.labels and max(one, other) < self.shape[2]:
                    return int(self._key(template, self.labels.index(parts["label"]), one, other))
        raise FstGenError(
            f"{name!r} is not a feature of diversity. Restore it, or delete its line."
        )
