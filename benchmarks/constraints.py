"""Hard constraints as whole commands, beside markovify's loop of drawing and retrying."""

import time

import numpy as np

from benchmarks import peers
from benchmarks.harness import FST_GEN, Row, command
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
    seconds, _ = command(*copying, "-o", scratch / "out.txt", repeats=1)
    if addresses.exists():
        command(FST_GEN, "compile", "author", addresses, "-o", scratch / "a.model", repeats=1)
        large, _ = command(FST_GEN, "generate", scratch / "a.model", "--contains", "railroad")
        yield Row("addresses, compiled: one --contains", large, "s", at_most=3)

    chain = peers.markovify_model(twain)
    detail = f"markovify: {_retry_for_cave(chain)} found in {_PATIENCE} s"
    yield Row("200 distinct 8-word sentences with 'cave'", possible, "s", None, 1, detail)
    yield Row("an impossible request refused", impossible, "s", None, 1, "markovify never says so")
    detail = f"markovify, with no norm: {_retry_for_originality(chain):.1f} s"
    yield Row("2,000 sentences, Lamb's lengths, --max-copy 6", seconds, "s", None, 10, detail)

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
    start, made = time.perf_counter(), 0
    while made < 2000:
        made += model.make_sentence(max_overlap_total=6, max_overlap_ratio=100) is not None
    return time.perf_counter() - start
