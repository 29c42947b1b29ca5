"""A language model under norms, beside other ways of getting the same sentence lengths.

It takes about 80 minutes on one core. Costs are CPU time, with the model already loaded.
LM_PARTS=lengths,rates,constraints,rivals,genlm picks among its parts,
and LM_STORIES=DIR keeps the texts.
"""

import os
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import fst_gen
from benchmarks.harness import Row
from fst_gen.decoding.plan import typical_lengths
from fst_gen.measures.lengths import moments
from fst_gen.measures.lexicons import built_in, rate_per_thousand

AUTHOR = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT = "Write a story about a storm."
TERSE = Path(fst_gen.__file__).parent / "data" / "texts" / "terse.txt"
NORMS = {"terse.txt": TERSE, "twain": "twain", "lamb": "lamb"}
SENTENCES, WORDS = 200, 3_000
# The rivals are slower, or plainly worse, so they write less.
RIVAL_SENTENCES = {"terse.txt": 20, "twain": 20, "lamb": 8}
GENLM_SENTENCES = 5
PARTS = ("lengths", "rates", "constraints", "rivals", "genlm")


@dataclass
class Trial:
    """What one method wrote, as `stats` reads it, and what the judge thinks of it."""

    passage: object
    seconds: float
    opinion: object

    @property
    def lengths(self):
        return self.passage.sentence_lengths

    @property
    def ms_a_word(self):
        return 1_000 * self.seconds / self.lengths.sum()

    def __str__(self):
        return (
            f"{len(self.lengths)} sentences, mean {self.lengths.mean():.2f}, "
            f"sd {self.lengths.std():.2f}, abrupt {self.opinion.abrupt:.1%}, "
            f"perplexity {self.opinion.perplexity:.2f}, {self.ms_a_word:.0f} ms a word"
        )


class Bench:
    def __init__(self, scratch):
        from benchmarks.lm_judge import Judge
        from benchmarks.lm_rivals import Rivals

        self.author = fst_gen.load_language_model(AUTHOR, prompt=PROMPT)
        self.judge, self.rivals = Judge(), Rivals(self.author)
        self.folder = Path(os.environ.get("LM_STORIES", scratch))
        self.folder.mkdir(parents=True, exist_ok=True)
        self.plain = self.trial("plain sampling", lambda: self.rivals.plain(WORDS))
        self._ours = {}

    def trial(self, name, write):
        from benchmarks.lm_judge import read_back

        self.author.scorer.network.torch.manual_seed(1)
        start = time.process_time()
        texts = write()
        seconds = time.process_time() - start
        texts = [text.strip() for text in ([texts] if isinstance(texts, str) else texts)]
        (self.folder / f"{name}.txt").write_text(whole := "\n\n".join(texts), "utf-8")
        return Trial(read_back(whole), seconds, self.judge.opinion(PROMPT, texts))

    def ours(self, name, *reviewers, n=None, words=None):
        def write():
            story = fst_gen.compose(self.author, *reviewers).sample(n, words=words, seed=1)
            return "".join(gap + line for gap, line in zip(story.gaps, story.lines, strict=True))

        if name not in self._ours:
            self._ours[name] = self.trial(name, write)
        return self._ours[name]

    def fluency(self, name, trial):
        ratio = trial.opinion.perplexity / self.plain.opinion.perplexity
        yield Row(f"{name}: abrupt ends", 100 * trial.opinion.abrupt, "%", at_most=5)
        yield Row(f"{name}: perplexity over plain sampling's", ratio, "x", at_most=1.25)

    def lengths(self):
        for name, source in NORMS.items():
            norm = fst_gen.compile_reviewer(source)
            trial, (mean, variance) = self.ours(name, norm, n=SENTENCES), moments(norm.length.probs)
            said = [tuple(trial.passage.tokens(i)) for i in range(len(trial.passage))]
            off = _percent_off(trial.lengths.mean(), mean)
            yield Row(f"{name}: mean length off {mean:.2f}", off, "%", at_most=3, detail=str(trial))
            off = _percent_off(trial.lengths.std(), variance**0.5)
            yield Row(f"{name}: its sd off {variance**0.5:.2f}", off, "%", at_most=10)
            yield from self.fluency(name, trial)
            yield Row(f"{name}: repeated sentences", len(said) - len(set(said)), "", at_most=0)
            cost = trial.ms_a_word / self.plain.ms_a_word
            yield Row(f"{name}: cost of a word over plain sampling's", cost, "x", at_most=2)

    def rates(self):
        listed = built_in("prepositions")
        own = rate_per_thousand(self.plain.passage, listed)
        for name, target in (("prepositions halved", own / 2), ("prepositions doubled", own * 2)):
            trial = self.ours(name, fst_gen.Rate("prepositions", target), words=WORDS)
            rate = rate_per_thousand(trial.passage, listed)
            detail = f"{rate:.1f} for {target:.1f}; {trial}"
            yield Row(f"{name}: rate off", _percent_off(rate, target), "%", None, 15, detail)

    def constraints(self):
        for word in ("lighthouse", "because"):
            name = f"12 words with {word!r}"
            trial = self.ours(name, fst_gen.Length(12), fst_gen.Contains(word), n=20)
            has = [
                word in map(str.lower, trial.passage.tokens(i)) for i in range(len(trial.passage))
            ]
            right = 100 * np.mean((trial.lengths == 12) & has)
            yield Row(f"{name}: right", right, "%", at_least=100, detail=str(trial))

    def plan(self, name, n):
        probs = fst_gen.compile_reviewer(NORMS[name]).length.probs
        return np.random.default_rng(1).permutation(typical_lengths(probs, n)).tolist()

    def rivals_of(self, name):
        norm, n = fst_gen.compile_reviewer(NORMS[name]), RIVAL_SENTENCES[name]
        plan, (mean, variance), settled = self.plan(name, n), moments(norm.length.probs), []
        asking = (
            f"{PROMPT} Its sentences must average {mean:.0f} words, with a standard deviation of "
            f"{variance**0.5:.0f}."
        )

        def redraw():
            text, misses = self.rivals.redrawn(plan)
            settled.append(misses)
            return text

        ours = self.ours(f"{name}, {n} sentences", norm, n=n)
        trials = {
            "fst-gen": ours,
            "asking in the prompt": self.trial(
                f"{name} asked", lambda: self.rivals.plain(sum(plan), asking)
            ),
            "forcing the stop": self.trial(f"{name} forced", lambda: self.rivals.forced(plan)),
            "redrawing sentences": (redrawn := self.trial(f"{name} redrawn", redraw)),
        }
        for method, trial in trials.items():
            off = _percent_off(trial.lengths.mean(), mean)
            yield Row(f"{name}, {method}: mean length off", off, "%", detail=str(trial))
        cost, detail = ours.ms_a_word / redrawn.ms_a_word, f"which gave up on {settled[0]} lengths"
        yield Row(f"{name}: cost of a word over redrawing's", cost, "x", None, 0.5, detail)

    def genlm(self):
        if not find_spec("genlm"):
            yield "  genlm-control is not installed; `pip install genlm-control` adds its rows."
            return
        for name in ("terse.txt", "twain"):
            plan = self.plan(name, GENLM_SENTENCES)
            try:
                trial = self.trial(f"{name} genlm", lambda p=plan: self.rivals.by_genlm_control(p))
            except Exception as error:
                yield f"  genlm-control does not run here: {error!r:.200}"
                return
            off = _percent_off(trial.lengths.mean(), np.mean(plan))
            yield Row(f"{name}, genlm-control: mean length off", off, "%", detail=str(trial))


def _percent_off(value, target):
    return 100 * abs(value / target - 1)


def rows(corpora, scratch):
    bench = Bench(scratch)
    yield Row("plain sampling: a word", bench.plain.ms_a_word, "ms", detail=str(bench.plain))
    for part in os.environ.get("LM_PARTS", ",".join(PARTS)).split(","):
        if part == "rivals":
            yield from (row for name in NORMS for row in bench.rivals_of(name))
        else:
            yield from getattr(bench, part)()
