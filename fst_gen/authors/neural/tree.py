"""The search for one sentence: a tree of continuations, with a weighted exit wherever one can end.

All branches grow by a token a step, in one call of the model. Their children are then thinned
back to a few. Children that are rare but needed, those that stop and those that hold a required
phrase, are thinned apart from the rest, so that some always survive, with their true weights.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fst_gen.arrays import Floats
from fst_gen.authors.continuing import Brief
from fst_gen.authors.neural.brood import Brood
from fst_gen.authors.neural.desk import Branch, Desk, Effort
from fst_gen.authors.neural.thinning import thinned

_NEAR = 3.0  # the cost of a length within which several ways to end are worth keeping
_FAR = 5  # words from the planned end, beyond which the look-ahead sees nothing
_TOKENS_A_WORD = 8  # at most, on average; a model that writes bytes comes nearest

Step = tuple[list[Branch], list[Branch]]
"""The exits that a step has found, and the branches that go on."""


class Tree:
    def __init__(self, desk: Desk, brief: Brief, effort: Effort) -> None:
        self._desk, self._brief, self._effort, self._reader = desk, brief, effort, desk.reader

    def grow(self, root: Branch, log_probs: Floats) -> Iterator[Step]:
        branches, rows = [root], log_probs[None]
        for _ in range(_TOKENS_A_WORD * (self._brief.longest + 2)):
            brood = Brood(self._desk, self._brief, self._effort, branches, rows)
            if not (branches := self._thin(brood.shortlist())):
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
        if branch.end_chance * (chance := float(going_on + done)) <= self._effort.least_end:
            return None
        return replace(branch, log_weight=branch.log_weight + np.log(chance), following=log_probs)

    def _width(self, children: list[Branch]) -> int:
        """While the end is far off and no reviewer has a say, there is little to choose from."""
        brief, width = self._brief, self._effort.width
        said = max((len(child.line.words) for child in children), default=0)
        is_idle = not brief.judge and (brief.aim is None or brief.aim - said > _FAR)
        return max(width // 3, 1) if is_idle else width

    def _thin(self, children: list[Branch]) -> list[Branch]:
        """Keep a few in each bank. Those of a bank have come equally far, and so can compete."""
        brief, width = self._brief, self._width(children)
        if brief.judge and children:
            verdicts = brief.judge([child.line.text + child.line.trail for child in children])
            for child, verdict in zip(children, verdicts.tolist(), strict=True):
                child.verdict = verdict
        banks: dict[tuple[bool, int, int], list[Branch]] = defaultdict(list)
        for child in children:
            if child.line.is_closed and not child.owed:
                child.promise = -min(brief.length_costs[len(child.line.words)], 30)
            banks[child.line.is_closed, len(child.owed), len(child.forced)].append(child)
        kept, most_owed = [], max((len(child.owed) for child in children), default=0)
        for (is_closed, owed, forced), bank in banks.items():
            most = width // 2 if forced or 0 < owed < most_owed else width
            if is_closed:
                is_near = not owed and max(child.promise for child in bank) > -_NEAR
                most = width // 2 if is_near else 1
            log_weights = np.array([child.log_weight for child in bank])
            favour = np.array([child.promise - child.verdict for child in bank])
            for child, log_weight in thinned(
                log_weights, favour, max(most, 1), self._desk.rng, bank.__getitem__
            ):
                child.log_weight = log_weight
                kept.append(child)
        return kept
