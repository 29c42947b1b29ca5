"""The main job: a trigram author under a length norm."""

import sys
from functools import partial

import pynini

import fst_gen
from benchmarks import peers
from benchmarks.harness import FST_GEN, Row, command, in_turns, timed
from fst_gen.text.corpus import tokenize


def rows(corpora, scratch):
    twain, lamb, addresses = (corpora / f"{name}.txt" for name in ("twain", "lamb", "addresses"))
    ours, _ = command(FST_GEN, "generate", twain, "--like", lamb, "-n", 20, repeats=7)
    floor, _ = command(sys.executable, "-c", "import numpy, typer", repeats=7)
    detail = f"{ours:.2f} s, {floor:.2f} s"
    yield Row("whole command / importing numpy and typer", ours / floor, "x", None, 3, detail)
    if addresses.exists():
        generate = FST_GEN, "generate", addresses, "--like", lamb, "-n"
        few, many = (command(*generate, n, repeats=1)[1] for n in (100_000, 1_000_000))
        yield Row("addresses: peak memory, 100,000 sentences", few, "MB", at_most=600)
        yield Row("addresses: peak memory, 1,000,000 sentences", many, "MB", at_most=600)
    for path in filter(lambda path: path.exists(), (twain, addresses)):
        yield from _beside_peers(path, lamb, scratch, is_large=path == addresses)
    yield _beside_eager(twain, lamb)
    # Last, since tokengrams brings large libraries with it.
    yield from map(_beside_tokengrams, filter(lambda path: path.exists(), (twain, addresses)))


def _beside_peers(path, lamb, scratch, is_large):
    training, author = timed(lambda: fst_gen.compile_author(path))
    model = fst_gen.compose(author, fst_gen.compile_reviewer(lamb))
    words = model.sample(100_000, seed=1).passage.sentence_lengths.sum()
    rate = words / timed(lambda: str(model.sample(100_000, seed=1)))[0]

    def compared(peer, its_training, its_rate, training_goal, rate_goal):
        detail = f"{training:.2f} s, {its_training:.2f} s"
        name = f"{path.stem}: text to author, against {peer}"
        yield Row(name, its_training / training, "x", training_goal, None, detail)
        detail = f"{rate / 1e6:.1f}M, {its_rate / 1e6:.2f}M words/s"
        name = f"{path.stem}: under a norm, against {peer} with none"
        yield Row(name, rate / its_rate, "x", rate_goal, None, detail)

    seconds, chain = timed(lambda: peers.markovify_model(path), repeats=1 if is_large else 3)
    yield from compared("markovify", seconds, peers.markovify_rate(chain), 5 if is_large else 2, 10)
    yield from _one_at_a_time(path, model, chain)
    if peers.has_opengrm():
        seconds = peers.opengrm_training_seconds(tokenize(path.read_text("utf-8")), scratch)
        yield from compared(
            "OpenGrm", seconds, peers.opengrm_rate(scratch), 3 if is_large else 2, 2
        )


def _one_at_a_time(path, model, chain):
    """Call for call, though the norm's sentences are twice as long as markovify's.

    With no seed there are as many calls as the model ever draws ahead, so each try pays for a draw.
    """
    for kind, seeds, goal in (("no seed", [None] * 32_768, 2), ("a seed", range(3_000), 0.3)):
        calls = len(seeds)
        ours, theirs = in_turns(
            lambda seeds=seeds: [str(model.sample(1, seed=seed)) for seed in seeds],
            partial(peers.markovify_calls, chain, calls),
        )
        detail = f"{1e6 * ours / calls:.0f}, {1e6 * theirs / calls:.0f} microseconds a call"
        name = f"{path.stem}: one a call with {kind}, against markovify"
        yield Row(name, theirs / ours, "x", goal, None, detail)


def _beside_tokengrams(path):
    jobs = partial(fst_gen.compile_author, path), partial(peers.tokengrams_index, path)
    ours, theirs = in_turns(*jobs, repeats=5)
    name = f"{path.stem}: text to author, against tokengrams"
    return Row(name, theirs / ours, "x", 1, None, f"{ours:.3f} s, {theirs:.3f} s")


def _beside_eager(twain, lamb):
    author, reviewer = fst_gen.compile_author(twain), fst_gen.compile_reviewer(lamb)
    lazy, _ = timed(lambda: str(fst_gen.compose(author, reviewer).sample(5_000, seed=1)))
    machines = author.to_fst(), reviewer.to_fst(author)

    def eagerly():
        composed = pynini.compose(*machines).push()
        return pynini.randgen(composed, npath=5_000, seed=1, select="fast_log_prob")

    eager, _ = timed(eagerly, repeats=1)
    name = "twain: compose and draw 5,000, against eager OpenFst"
    return Row(name, eager / lazy, "x", 100, None, f"{lazy:.3f} s, {eager:.1f} s")
