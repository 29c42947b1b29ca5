"""One step of the tree: which of all its branches' children are worth the reviewers' time."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints
from fst_gen.authors.continuing import Brief
from fst_gen.authors.neural.desk import Branch, Desk, Effort
from fst_gen.authors.neural.scorer import Tokens, likeliest
from fst_gen.authors.neural.thinning import thinned

_FEW = 4  # stops, or counted words, that a branch may go on with
_STOP_RANGE = 3.0  # in log probability; beyond it lie freaks such as "?.."
_SHORTLIST = 4  # children that the reviewers look at, for each that is kept
_RARER_THAN_A_STOP = 20  # how much less likely a closing phrase may be, and still not be abrupt


class _Move(NamedTuple):
    row: int  # of the parent
    token: int
    forced: Tokens | None  # the rest of the phrase that it inserts, if it does
    log_weight: float
    promise: float


class Brood:
    """Moves wait in queues, so that common words do not crowd out stops and required phrases."""

    def __init__(
        self, desk: Desk, brief: Brief, effort: Effort, parents: list[Branch], log_probs: Floats
    ) -> None:
        self._desk, self._brief, self._effort, self._longest = desk, brief, effort, brief.longest
        self._parents, self._log_probs = parents, log_probs
        # Gentler than the costs, or a branch that stalls short of the aim would beat all others.
        self._length_weights = (1 + brief.length_costs) ** -2.0
        self._stops = np.flatnonzero(desk.reader.stops)
        self._stopping = np.exp(log_probs[:, self._stops]).sum(axis=1)
        self._queues: dict[tuple[str, int, int], list[_Move]] = defaultdict(list)

    def shortlist(self) -> list[Branch]:
        for row, parent in enumerate(self._parents):
            if parent.forced:
                self._insert(row, parent.forced, self._log_probs[row])
            else:
                self._branch_out(row, parent)
        most, children = self._effort.width * (_SHORTLIST if self._brief.judge else 1), []
        for queue in filter(None, self._queues.values()):
            log_weights = np.array([move.log_weight for move in queue])
            favour = np.array([move.promise - self._parents[move.row].verdict for move in queue])
            made = partial(self._child, queue)
            for child, log_weight in thinned(log_weights, favour, most, self._desk.rng, made):
                child.log_weight = log_weight
                children.append(child)
        return children

    def _branch_out(self, row: int, parent: Branch) -> None:
        desk, effort, stopping = self._desk, self._effort, self._stopping[row]
        weights = np.where(desk.reader.ends_text, -np.inf, self._log_probs[row])
        for token, cost in desk.echoes.costs(parent.tokens).items():
            weights[token] -= cost
        for run in desk.guide.insertions(parent.line, parent.owed):
            is_abrupt = run and np.exp(weights[run[0]]) * _RARER_THAN_A_STOP < effort.least_end
            if run and not (is_abrupt and desk.guide.is_ending(parent.owed)):
                self._insert(row, run, weights)
                weights[run[0]] -= 0 if run[1:] else np.inf
        self._restrict(parent, weights)
        if parent.line.is_closed or stopping > effort.least_end:
            stops = self._stops[likeliest(weights[self._stops], _FEW, _STOP_RANGE)]
            self._queue("stop", row, stops, weights)
        weights[self._stops] = -np.inf
        self._queue("word", row, usual := likeliest(weights, effort.choices, effort.range), weights)
        if parent.line.text and not parent.line.is_closed:
            probs, starts = np.exp(weights[usual]), self._starts_word(parent, usual)
            desk.lookahead.learn(parent.tokens[-1], stopping, usual, probs, starts)
        weights[usual], counted = -np.inf, desk.guide.counted
        self._queue("counted", row, counted[likeliest(weights[counted], _FEW)], weights)

    def _restrict(self, parent: Branch, weights: Floats) -> None:
        """Rule out the tokens that the branch is not free to go on with."""
        reader, guide, line = self._desk.reader, self._desk.guide, parent.line
        if (line.text + line.trail)[-1:].isalpha():
            # Where no more words may come, it would otherwise make some up out of this one.
            is_full = len(line.words) >= (self._brief.aim or self._longest)
            least = weights.max() - self._effort.range / (6 if is_full else 2)
            weights[reader.joins & (weights < least)] = -np.inf
        if len(line.words) >= self._longest and not line.is_closed:
            # With its likely words all refused, it would go on in freak marks until it could stop.
            weights[~reader.stops & (weights < -self._effort.range / 4)] = -np.inf
        if guide.must_insert(parent.owed):
            weights[reader.has_letters] = -np.inf
        elif guide.wordlist:
            weights[~guide.wordlist.allowed_after(line)] = -np.inf
        if line.is_closed:
            # A new sentence is its exit. Going on, as after "Oh!", must be the model's own wish.
            weights[reader.opens | (weights < -self._effort.range / 2)] = -np.inf
        elif line.text:
            weights[reader.breaks_line & ~reader.stops] = -np.inf
        else:
            weights[reader.is_blank] = -np.inf  # the gap has been drawn

    def _insert(self, row: int, run: Tokens, weights: Floats) -> None:
        self._queue("phrase", row, np.array(run[:1]), weights, run[1:])

    def _queue(
        self, kind: str, row: int, tokens: Ints, weights: Floats, forced: Tokens | None = None
    ) -> None:
        if not len(tokens):
            return
        parent = self._parents[row]
        words = len(parent.line.words) + self._starts_word(parent, tokens)
        promises = self._desk.lookahead.promise(tokens, words, self._length_weights)
        columns = tokens.tolist(), weights[tokens].tolist(), promises.tolist()
        self._queues[kind, len(parent.owed), len(forced or ())] += (
            _Move(row, token, forced, parent.log_weight + weight, promise)
            for token, weight, promise in zip(*columns, strict=True)
        )

    def _starts_word(self, parent: Branch, tokens: Ints) -> Bools:
        reader, last = self._desk.reader, (parent.line.text + parent.line.trail)[-1:]
        is_apart = reader.is_spaced[tokens] | (not (last.isalnum() or last in ("'", "-")))
        return np.asarray(is_apart & reader.has_letters[tokens])

    def _child(self, queue: list[_Move], index: int) -> Branch | None:
        desk, (row, token, forced, _, promise) = self._desk, queue[index]
        parent, log_prob = self._parents[row], float(self._log_probs[row, token])
        line = desk.page.read(desk.reader.spell(tokens := (*parent.tokens, token)))
        if line is None or len(line.words) > self._longest:
            return None
        owed = parent.owed if forced else desk.guide.owed(line)
        paid_unasked = forced is None and len(owed) < len(parent.owed)
        if paid_unasked and desk.guide.ends_with_insertion(tokens):
            return None  # the same branch is made by inserting, and must not count twice
        if parent.line.is_closed:
            end_chance = parent.end_chance
        else:  # a stop may also be a part of a longer token, or several bytes
            end_chance = max(self._stopping[row], np.exp(log_prob))
        cost = parent.cost - log_prob
        return Branch(tokens, line, owed, 0.0, cost, forced or (), end_chance, promise)
