"""Hard constraints as whole commands, beside markovify's loop of drawing and retrying."""

import time
from functools import partial

import numpy as np

import fst_gen
from benchmarks import peers
from benchmarks.harness import FST_GEN, Row, command, timed
from fst_gen.measures.copying import word_runs
from fst_gen.measures.lengths import distance
from fst_gen.text.corpus import Source, tokenize_sources

_PATIENCE = 8  # seconds of retrying


def rows(corpora, scratch):
    twain, lamb, addresses = (corpora / f"{name}.txt" for name in ("twain", "lamb", "addresses"))
    generate = FST_GEN, "generate", twain, "--seed", 1
    cave = *generate, "--length", 8, "--contains", "cave", "--distinct", "-n"
    possible, impossible = command(*cave, 200)[0], command(*cave, 10**9, status=2)[0]
    copying = *generate, "--like", lamb, "--max-copy", 6, "-n", 2000, "--format", "lines"
    seconds, _ = command(*copying, "-o", scratch / "out.txt")
    if addresses.exists():
        command(FST_GEN, "compile", "author", addresses, "-o", scratch / "a.model", repeats=1)
        large, _ = command(FST_GEN, "generate", scratch / "a.model", "--contains", "railroad")
        yield Row("addresses, compiled: one --contains", large, "s", at_most=3)

    chain = peers.markovify_model(twain)
    detail = f"markovify: {_retry_for_cave(chain)} found in {_PATIENCE} s"
    yield Row("200 distinct 8-word sentences with 'cave'", possible, "s", None, 1, detail)
    yield Row("an impossible request refused", impossible, "s", None, 1, "markovify never says so")
    retrying, _ = timed(lambda: _retry_for_originality(chain))
    name, detail = "2,000 under --max-copy 6", f"{seconds:.2f} s, {retrying:.2f} s with no norm"
    yield Row(f"{name}, whole command, against retries", retrying / seconds, "x", 2, None, detail)
    author, reviewer = fst_gen.compile_author(twain), fst_gen.compile_reviewer(lamb)
    original = partial(fst_gen.compose, author, reviewer, fst_gen.MaxCopy(6))
    seconds, _ = timed(lambda: original().sample(2000, seed=1).lines)
    yield Row("  both from a trained model", retrying / seconds, "x", 2, None, f"{seconds:.2f} s")

    written = (scratch / "out.txt").read_text("utf-8").replace("\n", "\n\n")
    texts = [written, twain.read_text("utf-8"), lamb.read_text("utf-8")]
    corpus = tokenize_sources([Source("", text) for text in texts], "natural")
    parts = np.split(np.arange(len(corpus.passage)), np.cumsum(corpus.sentence_counts)[:-1])
    made, source, norm = map(corpus.passage.take, parts)
    runs = (word_runs(text.vocabulary, text.labels, 7) for text in (made, source))
    yield Row("  runs of 7 words copied", np.isin(*runs).sum(), "", at_most=0)
    lengths = (np.bincount(text.sentence_lengths) for text in (made, norm))
    yield Row("  length distance", distance(*lengths), "", at_most=0.05)


def _retry_for_cave(model):
    found, deadline = set(), time.perf_counter() + _PATIENCE
    while len(found) < 200 and time.perf_counter() < deadline:
        words = model.chain.walk()
        if len(words) == 8 and "cave" in (word.strip(".,;:!?\"'").lower() for word in words):
            found.add(tuple(words))
    return len(found)


def _retry_for_originality(model):
    made = 0
    while made < 2000:
        made += model.make_sentence(max_overlap_total=6, max_overlap_ratio=100) is not None
