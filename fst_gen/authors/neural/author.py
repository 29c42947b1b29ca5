"""An author made from anything that scores the next token."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

import numpy as np

from fst_gen.arrays import Floats
from fst_gen.authors.continuing import Brief, ContinuingAuthor, Manuscript
from fst_gen.authors.neural.desk import Branch, Desk, Effort
from fst_gen.authors.neural.guide import Guide
from fst_gen.authors.neural.lookahead import Lookahead
from fst_gen.authors.neural.page import Line, sentences_of
from fst_gen.authors.neural.scorer import Reader, Tokens, TokenScorer, likeliest
from fst_gen.authors.neural.tree import Step, Tree
from fst_gen.errors import FstGenError
from fst_gen.repertoire import Repertoire
from fst_gen.repertoire.hints import Hints
from fst_gen.repertoire.listed import of_sentences

TEMPERATURE = 0.8
# Tried in turn. A wider tree finds more, and a higher bar gives better ends; both cost time.
EFFORTS = (
    Effort(width=8, choices=50, range=7, least_end=0.05),
    Effort(width=16, choices=200, range=12, least_end=0.005),
    Effort(width=32, choices=1_000, range=math.inf, least_end=0, is_tidy=False),
)
# Before those, where no later sentence could make up for a length that is far from the aim.
_NEAR_EFFORTS = (EFFORTS[0], EFFORTS[1]._replace(least_end=0.02), EFFORTS[1]._replace(width=32))
_SHORT = 4  # words; such a sentence is hard to find, as is a phrase's place: the width doubles
_WISH_TO_END = 0.1  # past this chance of ending its text, a model that is held on starts to ramble
_WORTH_WAITING_FOR = 4.0  # how much more log weight unfinished sentences must have than the exits
_NOT_WORTH_A_STEP = 0.5  # a gain in the cost of a length
_SAMPLE_TEXTS, _SAMPLE_SENTENCES, _SAMPLE_TOKENS = 12, 6, 240  # for `own_sentences`


class LanguageModel(ContinuingAuthor):
    """Writes one connected text from a `TokenScorer`."""

    def __init__(
        self, scorer: TokenScorer, *, name: str = "the scorer", temperature: float = TEMPERATURE
    ) -> None:
        if not isinstance(scorer, TokenScorer):
            raise FstGenError(
                f"A {type(scorer).__name__} is no TokenScorer. Give it `pieces`, `encode` and "
                "`score`, or use load_language_model()."
            )
        self.scorer, self.name, self.temperature = scorer, name, checked_temperature(temperature)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.scorer, self.temperature)

    def begin(self, hints: Hints, rng: np.random.Generator) -> Manuscript:
        reader = self.reader
        desk = Desk(reader, Guide(hints, reader), Lookahead(len(reader.pieces)), rng)
        return _Manuscript(self.name, desk)

    def own_sentences(self, rng: np.random.Generator) -> list[str]:
        """The first few of several texts. A count of tokens would cut long sentences most."""
        reader, found = self.reader, []
        reader.log_probs((), [()])  # a new text begins
        going: list[Tokens] = [()] * _SAMPLE_TEXTS
        while going:
            rows, texts, going = reader.log_probs((), going), going, []
            for tokens, log_probs in zip(texts, rows, strict=True):
                tokens = (*tokens, token := _drawn(log_probs, rng))
                is_over = reader.ends_text[token] or len(tokens) == _SAMPLE_TOKENS
                if is_over or reader.stops[token]:
                    lines = sentences_of(reader.spell(tokens).decode(errors="ignore"))
                    if is_over or len(lines) > _SAMPLE_SENTENCES:
                        found += lines[:_SAMPLE_SENTENCES]
                        continue
                going.append(tokens)
        return found

    def facts(self) -> dict[str, object]:
        return {
            "author": self.name,
            "kind": "language model",
            "tokenizer": self.tokenizer,
            "tokens": len(self.scorer.pieces),
            "temperature": self.temperature,
        }

    def __repr__(self) -> str:
        return f"<language model {self.name}>"


def checked_temperature(temperature: float) -> float:
    if not (isinstance(temperature, int | float) and 0.01 <= temperature <= 100):
        raise FstGenError(f"--temperature is {temperature!r}; give a number from 0.01 to 100.")
    return temperature


class _Manuscript(Manuscript):
    def __init__(self, name: str, desk: Desk) -> None:
        self._name, self._desk = name, desk
        self._following: Floats | None = desk.reader.log_probs((), [()])[0]
        self._offered: list[Branch] = []

    def offers(self, brief: Brief) -> Iterator[Repertoire]:
        root, log_probs = self._after_gap()
        near = brief.near_the_aim()
        tries = [(near, effort) for effort in _NEAR_EFFORTS] if near else []
        for wanted, effort in [*tries, *((brief, effort) for effort in EFFORTS)]:
            if root.owed or (brief.aim is not None and brief.aim <= _SHORT):
                effort = effort._replace(width=2 * effort.width)
            steps = Tree(self._desk, wanted, effort).grow(root, log_probs)
            if brief.aim is None:
                ripe = _as_they_come(steps, self._desk.rng)
            else:
                ripe = _nearest_first(steps, wanted)
            for self._offered in ripe:
                yield of_sentences(
                    self._name,
                    [branch.line.text for branch in self._offered],
                    -np.array([branch.log_weight for branch in self._offered]),
                    np.array([branch.cost for branch in self._offered]),
                )

    def _after_gap(self) -> tuple[Branch, Floats]:
        """Line breaks are drawn first. In the tree they would lag, and so seldom be chosen."""
        desk, reader, log_probs = self._desk, self._desk.reader, self._following
        assert log_probs is not None
        endings = np.where(reader.ends_text, np.exp(log_probs), 0)
        if desk.written and endings.sum() > _WISH_TO_END and desk.page.may_part("\n"):
            desk.written += (int(endings.argmax()),)
            desk.page.end_paragraph()
            log_probs = reader.log_probs(desk.written, [()])[0]
        root = Branch((), desk.page.read(b"") or Line(), desk.guide.owed(Line()))
        while True:
            token = _drawn(np.where(reader.ends_text, -1e4, log_probs), desk.rng)
            line = desk.page.read(reader.spell(tokens := (*root.tokens, token)))
            if not (line and reader.is_blank[token] and desk.page.may_part(line.gap)):
                return root, log_probs
            root = Branch(tokens, line, root.owed, cost=root.cost - float(log_probs[token]))
            log_probs = reader.log_probs(desk.written, [tokens])[0]

    def write(self, line: str) -> str:
        desk = self._desk
        spellings = (branch for branch in self._offered if branch.line.text == line)
        chosen = max(spellings, key=lambda branch: branch.log_weight)
        desk.echoes.write(chosen.tokens)
        desk.written += chosen.tokens
        self._following = chosen.following
        return desk.page.write(chosen.line)


def _nearest_first(steps: Iterator[Step], brief: Brief) -> Iterator[list[Branch]]:
    """The exits of the most welcome length, once growing on is unlikely to give a better one.

    A long sentence may be a millionth as likely as a short one, so weights must not decide this.
    """
    costs, exits = brief.length_costs, defaultdict(list)
    for found, going in chain(steps, [([], [])]):
        for branch in found:
            exits[costs[len(branch.line.words)]].append(branch)
        words = sorted(len(branch.line.words) for branch in going) or [len(costs)]
        to_come = costs[words[len(words) // 3] :].min(initial=np.inf)
        while exits and (best := min(exits)) <= to_come + _NOT_WORTH_A_STEP:
            rivals = [b for b in going if not b.owed and costs[len(b.line.words) :].min() <= best]
            if _log_total(rivals) > _log_total(exits[best]) + _WORTH_WAITING_FOR:
                break
            yield exits.pop(best)


def _as_they_come(steps: Iterator[Step], rng: np.random.Generator) -> Iterator[list[Branch]]:
    """Each step's exits, with the chance that the model would have stopped there."""
    passed = []
    for found, going in steps:
        if found and rng.logistic() < _log_total(found) - _log_total(going):
            yield found
        else:
            passed += found
    if passed:
        yield passed


def _drawn(log_probs: Floats, rng: np.random.Generator) -> int:
    tokens = likeliest(log_probs, EFFORTS[0].choices)
    return int(tokens[np.argmax(log_probs[tokens] + rng.gumbel(size=len(tokens)))])


def _log_total(branches: list[Branch]) -> float:
    return float(np.logaddexp.reduce([-math.inf, *(branch.log_weight for branch in branches)]))
