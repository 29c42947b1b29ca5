"""The search for one sentence: a tree of continuations, with a weighted exit wherever one can end.

All branches grow by a token a step, in one call of the model. Their children are then thinned
back to a few. Children that are rare but needed, those that stop and those that hold a required
phrase, are thinned apart from the rest, so that some always survive, with their true weights.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints
from fst_gen.authors.continuing import Brief
from fst_gen.authors.neural.echoes import Echoes
from fst_gen.authors.neural.guide import Guide
from fst_gen.authors.neural.lookahead import Lookahead
from fst_gen.authors.neural.page import Line, Page
from fst_gen.authors.neural.scorer import Reader, Tokens
from fst_gen.authors.neural.thinning import thinned

_TOKENS_A_WORD = 8  # at most, on average; bytes of Chinese come nearest
_STOP_RANGE = 3.0  # in log probability; beyond it lie freaks such as "?.."
_SHORTLIST = 4  # children that the reviewers look at, for each that is kept


class Effort(NamedTuple):
    width: int  # branches
    choices: int  # the likeliest tokens that each may go on with
    range: float  # how far their log probabilities may lie below the best
    least_end: float  # an end to which the model gives less is abrupt, and is not offered
    is_tidy: bool = True  # whether a text must not end inside a quotation


@dataclass
class Desk:
    """What lasts from one sentence to the next."""

    reader: Reader
    guide: Guide
    lookahead: Lookahead
    rng: np.random.Generator
    page: Page = field(default_factory=Page)
    written: Tokens = ()
    echoes: Echoes = field(default_factory=Echoes)


@dataclass(slots=True)
class Branch:
    tokens: Tokens
    line: Line
    owed: tuple[str, ...]  # phrases
    log_weight: float = 0.0
    cost: float = 0.0  # −ln of its probability under the model
    forced: Tokens = ()  # the rest of a phrase that it has begun
    end_chance: float = 0.0  # that the model gave to stopping where it has
    promise: float = 0.0  # from the look-ahead
    verdict: float = 0.0  # the reviewers' cost so far
    following: Floats | None = None  # at an exit: the log probabilities of the next token


Step = tuple[list[Branch], list[Branch]]
"""The exits that a step has found, and the branches that go on."""


class Tree:
    def __init__(self, desk: Desk, brief: Brief, effort: Effort) -> None:
        self._desk, self._brief, self._effort, self._reader = desk, brief, effort, desk.reader
        # Gentler than the costs, or a branch that stalls short of the aim would beat all others.
        self._length_weights = (1 + brief.length_costs) ** -2.0
        self._longest = int(np.flatnonzero(brief.length_costs < np.inf).max(initial=0))

    def grow(self, root: Branch, log_probs: Floats) -> Iterator[Step]:
        branches, rows = [root], log_probs[None]
        for _ in range(_TOKENS_A_WORD * (self._longest + 2)):
            if not (branches := self._thin(self._children(branches, rows))):
                return
            rows = self._reader.log_probs(self._desk.written, [b.tokens for b in branches])
            exits = filter(None, map(self._exit, branches, rows))
            yield list(exits), [branch for branch in branches if not branch.line.is_closed]

    def _exit(self, branch: Branch, log_probs: Floats) -> Branch | None:
        """A stop is an end only if a new sentence follows it."""
        line, page, reader = branch.line, self._desk.page, self._reader
        if not line.is_closed or branch.owed or branch.forced or not page.is_new(line):
            return None
        if self._brief.length_costs[len(line.words)] == np.inf:
            return None
        if self._brief.is_last and self._effort.is_tidy and page.leaves_open(line):
            return None
        probs = np.exp(log_probs)
        done, going_on = probs @ reader.ends_text, probs @ reader.opens
        if line.trail or not line.text[-1].isascii():  # no space need follow
            going_on = 1 - done
        # A sentence that rounds the text off leaves the model with nothing to say.
        chance = float(going_on + done * (1 if self._brief.is_last else 0.01))
        if branch.end_chance * chance <= self._effort.least_end:
            return None
        return replace(branch, log_weight=branch.log_weight + np.log(chance), following=log_probs)

    def _children(self, parents: list[Branch], log_probs: Floats) -> list[Branch]:
        """A shortlist from each queue: stops, required phrases, counted words and the rest."""
        reader, guide, effort = self._reader, self._desk.guide, self._effort
        stops = np.flatnonzero(reader.stops)
        stopping = np.exp(log_probs[:, stops]).sum(axis=1)
        queues: dict[object, list[tuple[int, int, Tokens]]] = defaultdict(list)
        weights = np.where(reader.ends_text, -np.inf, log_probs)
        for row, parent in enumerate(parents):
            for token, cost in self._desk.echoes.costs(parent.tokens).items():
                weights[row, token] -= cost * (not parent.forced)
        free = weights.copy()
        for row, parent in enumerate(parents):
            self._restrict(parent, free[row])
            runs = [parent.forced] if parent.forced else self._insertions(parent)
            for run in filter(None, runs):
                queues["phrase", len(parent.owed), len(run)].append((row, run[0], run[1:]))
            if not parent.forced:
                free[row, [run[0] for run in runs if len(run) == 1]] = -np.inf
            if parent.line.is_closed or stopping[row] > effort.least_end:
                best = stops[likeliest(free[row, stops], 4, _STOP_RANGE)]
                queues["stop", len(parent.owed)] += [(row, t, ()) for t in best.tolist()]
        free[:, stops] = -np.inf
        for row, parent in enumerate(parents):
            usual = likeliest(free[row], effort.choices, effort.range)
            queues["word", len(parent.owed)] += [(row, t, ()) for t in usual.tolist()]
            if parent.line.text and not (parent.line.is_closed or parent.forced or parent.owed):
                starts = self._starts_word(parent, usual)
                self._desk.lookahead.learn(
                    parent.tokens[-1], stopping[row], usual, np.exp(free[row, usual]), starts
                )
            free[row, usual] = -np.inf
            if len(guide.counted):
                best = guide.counted[likeliest(free[row, guide.counted], 4)]
                queues["counted", len(parent.owed)] += [(row, t, ()) for t in best.tolist()]
        return [
            child
            for queue in filter(None, queues.values())
            for child in self._shortlist(queue, parents, log_probs, weights, stopping)
        ]

    def _insertions(self, parent: Branch) -> list[Tokens]:
        return list(self._desk.guide.insertions(parent.line, parent.owed, self._brief.aim or 0))

    def _restrict(self, parent: Branch, log_probs: Floats) -> None:
        """Rule out the tokens that the branch is not free to go on with."""
        reader, guide = self._reader, self._desk.guide
        if parent.forced:
            log_probs[:] = -np.inf
        elif guide.must_insert(parent.owed):
            log_probs[reader.has_letters] = -np.inf
        elif (allowed := guide.allowed_after(parent.line)) is not None:
            log_probs[~allowed] = -np.inf
        if parent.line.is_closed:
            # A new sentence is its exit. Going on, as after "Oh!", must be the model's own wish.
            log_probs[reader.opens | (log_probs < -_STOP_RANGE)] = -np.inf
        elif not parent.line.text:
            log_probs[reader.is_blank] = -np.inf  # the gap has been drawn

    def _starts_word(self, parent: Branch, tokens: Ints) -> Bools:
        last = (parent.line.text + parent.line.trail)[-1:]
        is_apart = self._reader.is_spaced[tokens] | (not (last.isalnum() or last in ("'", "-")))
        return np.asarray(is_apart & self._reader.has_letters[tokens])

    def _shortlist(
        self,
        queue: list[tuple[int, int, Tokens]],
        parents: list[Branch],
        log_probs: Floats,
        weights: Floats,
        stopping: Floats,
    ) -> list[Branch]:
        desk = self._desk
        rows, tokens = np.array([entry[:2] for entry in queue]).T
        log_weights, favour, promise = np.zeros((3, len(queue)))
        for row, parent in enumerate(parents):
            own = np.flatnonzero(rows == row)
            log_weights[own] = parent.log_weight + weights[row, tokens[own]]
            words = len(parent.line.words) + self._starts_word(parent, tokens[own])
            promise[own] = desk.lookahead.promise(tokens[own], words, self._length_weights)
            favour[own] = promise[own] - parent.verdict

        def child(index: int) -> Branch | None:
            row, token, forced = queue[index]
            parent = parents[row]
            line = desk.page.read(self._reader.spell(grown := (*parent.tokens, token)))
            if line is None or len(line.words) > self._longest:
                return None
            owed = parent.owed if forced else desk.guide.owed(line)
            end_chance = parent.end_chance if parent.line.is_closed else stopping[row]
            cost = parent.cost - float(log_probs[row, token])
            return Branch(grown, line, owed, 0.0, cost, forced, end_chance, promise[index])

        most = self._effort.width * (_SHORTLIST if self._brief.judge else 1)
        kept = thinned(log_weights, favour, most, desk.rng, child)
        for branch, log_weight in kept:
            branch.log_weight = log_weight
        return [branch for branch, _ in kept]

    def _thin(self, children: list[Branch]) -> list[Branch]:
        """Keep a few in each bank. Those of a bank have come equally far, and so can compete."""
        brief, width = self._brief, self._effort.width
        if brief.judge and children:
            verdicts = brief.judge([child.line.text + child.line.trail for child in children])
            for child, verdict in zip(children, verdicts.tolist(), strict=True):
                child.verdict = verdict
        banks: dict[tuple[bool, int, int], list[Branch]] = defaultdict(list)
        for child in children:
            if child.line.is_closed and not child.owed:
                child.promise = -min(brief.length_costs[len(child.line.words)], 30)
            banks[child.line.is_closed, len(child.owed), len(child.forced)].append(child)
        kept = []
        for (is_closed, owed, forced), bank in banks.items():
            most = width // 2 if owed or forced else width
            if is_closed:
                most = width // 2 if max(child.promise for child in bank) > -3 and not owed else 1
            log_weights = np.array([child.log_weight for child in bank])
            favour = np.array([child.promise - child.verdict for child in bank])
            for child, log_weight in thinned(
                log_weights, favour, max(most, 1), self._desk.rng, bank.__getitem__
            ):
                child.log_weight = log_weight
                kept.append(child)
        return kept


def likeliest(log_probs: Floats, most: int, within: float = np.inf) -> Ints:
    """Up to `most` tokens, whose log probabilities are `within` so much of the best."""
    near = np.flatnonzero(log_probs > log_probs.max(initial=-1e30) - within)
    return near if len(near) <= most else near[np.argpartition(log_probs[near], -most)[-most:]]
