"""Back-off n-gram models, as machines with failure arcs.

A failure arc is taken only for a word that has no arc of its own. Read as an epsilon, it would
give such words a second path, and long sentences far too much weight.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from fst_gen.arrays import Floats, Ints, number_distinct, offsets_of
from fst_gen.labels import EPSILON
from fst_gen.machine.acceptor import ArrayAcceptor
from fst_gen.machine.fstfile import PlainFst
from fst_gen.machine.lattice import backward_layers
from fst_gen.storable import Storable

SPECIAL_WORDS = ("<s>", "</s>", "<unk>")
BEGIN, END, UNKNOWN = range(len(SPECIAL_WORDS))
MAX_ORDER = 9
NEVER = 98.0  # a cost from here on stands for a probability of 0, in OpenGrm and in ARPA files


@dataclass(frozen=True, eq=False)
class Grams(Storable):
    """The n-grams of one order, sorted by key: number of the prefix × words + last word."""

    keys: Ints
    cost: Floats  # of the last word, after the prefix
    backoff: Floats  # the cost of leaving this n-gram, as a history, for its suffix


@dataclass(frozen=True, eq=False)
class BackoffModel(ArrayAcceptor, Storable):
    """A state is a history. Failure arcs lead to state 0, which has an arc for every word."""

    words: list[str]  # SPECIAL_WORDS first
    keys: Ints  # [arcs], sorted: state × words + word. The first arc is a dummy.
    cost: Floats  # [arcs]
    target: Ints  # [arcs]
    suffix: Ints  # [states]: where the failure arc leads
    backoff: Floats  # [states]: and its cost
    start: int = 0

    @classmethod
    def of_grams(cls, words: list[str], orders: Sequence[Grams]) -> "BackoffModel":
        """Every n-gram's prefix must be given too. Each is an arc and a state of one number."""
        first = offsets_of(np.array([1, *(len(grams.keys) for grams in orders)]))
        keys = np.concatenate(
            [[-1], *(g.keys + first[n] * len(words) for n, g in enumerate(orders))]
        )
        cost = np.concatenate([[0], *(grams.cost for grams in orders)])
        backoff = np.concatenate([[0], *(grams.backoff for grams in orders)])
        target, suffix = np.arange(len(keys)), np.zeros(len(keys), np.int64)
        model = cls(words, keys, cost, target, suffix, backoff, (1 + BEGIN) * (len(orders) > 1))
        for low, high in pairwise(first[2:]):
            prefix, word = np.divmod(keys[low:high], len(words))
            suffix[low:high] = model.match(suffix[prefix], word)[0]
        target[first[-2] :] = suffix[first[-2] :]  # the longest are too long to be histories
        return model

    @classmethod
    def from_stored(cls, **fields: Any) -> "BackoffModel":
        return cls.of_grams(**fields) if "orders" in fields else cls(**fields)  # format 1, or later

    @classmethod
    def of_fst(cls, fst: PlainFst, *, least_states: int = 2) -> "BackoffModel | None":
        """The model in an OpenGrm FST. None unless its epsilons can only be meant as failure arcs.

        They are if all states but one have exactly one, and each state's weights then sum to 1.
        A unigram model has one state, and so looks like any other acceptor.
        """
        fails, states = fst.label == EPSILON, len(fst.final_cost)
        failing, failed_to = fst.source[fails], fst.target[fails]
        roots = np.flatnonzero(np.bincount(failing, minlength=states) != 1)
        if (
            fst.symbols is None
            or fst.is_transducer
            or not len(failing) == states - 1 >= least_states - 1
        ):
            return None
        if len(roots) != 1 or backward_layers(failing, failed_to, states) is None:
            return None
        if (model := cls._of_failure_arcs(fst, fst.symbols, int(roots[0]))) is None:
            return None
        # Rounding spoils a few states of a model by Katz's method.
        sums = model._sums() if states > 1 else np.exp(-np.append(fst.cost, fst.final_cost)).sum()
        return model if np.mean(abs(sums - 1) < 0.01) > 0.98 else None

    @classmethod
    def _of_failure_arcs(
        cls, fst: PlainFst, symbols: dict[int, str], root: int
    ) -> "BackoffModel | None":
        ids = {word: number for number, word in enumerate(SPECIAL_WORDS)}
        labels, which = number_distinct(fst.label)
        names = (symbols.get(label, "<unk>") if label else "<s>" for label in labels.tolist())
        of_label = [ids.setdefault("<unk>" if n == "<UNK>" else n, len(ids)) for n in names]
        number = np.arange(len(fst.final_cost))
        number[[0, root]] = root, 0
        says, ends = fst.label != EPSILON, np.flatnonzero(fst.final_cost < np.inf)
        keys = np.append(
            number[fst.source[says]] * len(ids) + np.array(of_label)[which[says]],
            number[ends] * len(ids) + END,
        )
        cost = np.append(fst.cost[says], fst.final_cost[ends]).clip(max=NEVER)
        # As in an ARPA file, a word that the root lacks is a tenth as likely as its rarest.
        lacking = np.setdiff1d(np.arange(len(ids)), keys[keys < len(ids)])
        rarest = cost[(keys < len(ids)) & (cost < NEVER)].max(initial=0) + math.log(10)
        keys = np.concatenate([[-1], keys, lacking])
        cost = np.concatenate([[0], cost, np.where(lacking == UNKNOWN, rarest, NEVER)])
        target = np.pad(number[fst.target[says]], (1, len(ends) + len(lacking)))
        order = np.argsort(keys)
        if not np.diff(keys[order]).all():
            return None
        suffix, backoff = np.zeros_like(number), np.zeros(len(number))
        suffix[number[fst.source[~says]]] = number[fst.target[~says]]
        backoff[number[fst.source[~says]]] = fst.cost[~says].clip(max=NEVER)
        parts = keys[order], cost[order], target[order], suffix, backoff, int(number[fst.start])
        return cls(list(ids), *parts)

    def _sums(self) -> Floats:
        """The probability of all words at each state but 0, if it is 1 at the shorter history."""
        state, word = np.divmod(self.keys[1:], len(self.words))
        here, shorter = np.exp(-self.cost[1:]), np.exp(-self.match(self.suffix[state], word)[1])
        own, taken = (np.bincount(state, probs, len(self.suffix)) for probs in (here, shorter))
        return np.asarray((own + np.exp(-self.backoff) * (1 - taken))[1:])

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def match(self, history: Ints, words: Ints) -> tuple[Ints, Floats]:
        """The arc that each word takes after its history, and its cost with that of failing."""
        asked, which = number_distinct(history * len(self.words) + words)
        history, words = np.divmod(asked, len(self.words))
        arc, cost = np.zeros(len(asked), np.int64), np.zeros(len(asked))
        failing: Ints = np.arange(len(asked))
        while len(failing):
            keys = history[failing] * len(self.words) + words[failing]
            arc[failing] = found = self.keys.searchsorted(keys, side="right") - 1
            failing = failing[self.keys[found] != keys]
            cost[failing] += self.backoff[history[failing]]
            history[failing] = self.suffix[history[failing]]
        return arc[which], (cost + self.cost[arc])[which]

    def advance(self, memory: Ints, symbols: Ints) -> tuple[Ints, Floats]:
        """After the end of a sentence, the next begins."""
        arc, cost = self.match(memory, symbols)
        return np.where(symbols == END, self.start, self.target[arc]), cost
