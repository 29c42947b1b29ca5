"""Users' own machines, and shortest paths: rewrites, OpenGrm's models and --decode best."""

import math
from collections import Counter
from itertools import pairwise

import pynini
from pynini.lib import byte

import fst_gen
from benchmarks import peers
from benchmarks.harness import FST_GEN, Row, command, timed
from fst_gen.text.corpus import tokenize

SENTENCES = 50_000


def rows(corpora, scratch):
    twain, lamb = corpora / "twain.txt", corpora / "lamb.txt"
    norm, passage = fst_gen.compile_reviewer(lamb), tokenize(twain.read_text("utf-8"))
    generate = FST_GEN, "generate", twain, "--like", lamb
    best, _ = command(*generate, "--decode", "best", "-n", 200)
    yield Row("200 best sentences under a norm", best, "s", at_most=5)

    # A sentence that lost its capital would not be found again when the text is measured.
    small = (word for word in twain.read_text("utf-8").split() if word.isalpha() and word.islower())
    words = Counter(small).most_common(150)[100:]
    changes = pynini.string_map((word, f"{word[::-1]} too") for word, _ in words)
    pynini.cdrewrite(changes, "", "", pynini.closure(byte.BYTE)).write(scratch / "50.fst")
    rewrite = "--rewrite", scratch / "50.fst", "-n", 20_000, "--seed", 1, "-o", scratch / "r.txt"
    yield Row("50 byte rules, from the raw text", command(*generate, *rewrite)[0], "s", at_most=10)
    yield Row("their length distance", _distance(scratch / "r.txt", norm), "", at_most=0.01)

    if peers.has_opengrm():
        peers.opengrm_training_seconds(passage, scratch)
        for method in peers.SMOOTHING:
            yield from _beside_opengrm(method, norm, scratch)


def _beside_opengrm(method, norm, folder):
    peers.opengrm_smooth(folder, method)
    its_rate, author = peers.opengrm_rate(folder, SENTENCES), fst_gen.load(folder / "c.mod")
    drawn = (line.split() for line in (folder / "s.txt").read_text("utf-8").splitlines())
    theirs = [tokens for tokens in drawn if any(map(str.isalnum, "".join(tokens)))]
    ours = [sentence.tokens for sentence in fst_gen.compose(author).sample(SENTENCES, seed=1)]
    detail = " and ".join(f"{sum(map(len, s)) / len(s):.2f}" for s in (ours, theirs)) + " tokens"
    yield Row(
        f"{method}: largest z from ngramrandgen", _largest_z(ours, theirs), "", None, 4, detail
    )

    model = fst_gen.compose(author, norm)
    text = model.sample(SENTENCES, seed=1)
    yield Row(f"{method}: length distance", _distance(text, norm), "", at_most=0.02)
    seconds = timed(lambda: str(model.sample(SENTENCES, seed=1)))[0]
    rate = text.passage.sentence_lengths.sum() / seconds
    detail = f"{rate / 1e6:.2f}M, {its_rate / 1e6:.2f}M words/s"
    yield Row(f"{method}: under a norm, against none", rate / its_rate, "x", 2, None, detail)


def _distance(text, norm):
    return fst_gen.stats(text, like=norm)[0].distances["lengths"]


def _largest_z(*samples):
    """Over the shares of sentences with each of the 100 commonest lengths, tokens and pairs."""
    one, other = (
        Counter(f for s in sample for f in {len(s), *s, *pairwise(s)}) for sample in samples
    )
    n, m = map(len, samples)

    def z(feature):
        pooled = (one[feature] + other[feature]) / (n + m)
        spread = math.sqrt(pooled * (1 - pooled) * (1 / n + 1 / m))
        return abs(one[feature] / n - other[feature] / m) / spread

    return max(z(feature) for feature, _ in (one + other).most_common(100))
