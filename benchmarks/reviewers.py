"""Feature reviewers: how long the fit takes, and how quickly text follows."""

from functools import partial
from itertools import permutations, product

import fst_gen
from benchmarks import peers
from benchmarks.harness import FST_GEN, Row, command, in_turns, timed
from fst_gen.measures.phrases import has_chunker

_BOOKS = ("twain", "lamb", "shakespeare")


def rows(corpora, scratch):
    paths = {book: corpora / f"{book}.txt" for book in _BOOKS}
    if has_chunker():
        yield _every_norm(paths["twain"], paths["lamb"])
    walks = {book: peers.markovify_rate(peers.markovify_model(paths[book])) for book in _BOOKS}
    fits, ratios = {}, {}
    for tokenizer, (book, norm) in product(("natural", "paper"), permutations(_BOOKS, 2)):
        author = fst_gen.compile_author(paths[book], tokenizer=tokenizer)
        reviewer = fst_gen.compile_reviewer(paths[norm], tokenizer=tokenizer)
        model = fst_gen.compose(author, reviewer, match="length,diversity")
        name = f"{book} as {norm} ({tokenizer})"
        fits[name], rate = _fit_and_generate(model)
        ratios[name] = rate / walks[book]
        candidates = model.pipeline.calibration.k
        detail = f"{rate / 1e6:.2f}M, {walks[book] / 1e6:.2f}M words/s; {candidates} candidates"
        yield Row(f"{name}, against markovify", ratios[name], "x", detail=detail)
    slowest, hardest = max(fits, key=fits.get), min(ratios, key=ratios.get)
    yield Row("diversity: the longest fit", fits[slowest], "s", None, 10, slowest)
    yield Row(
        "diversity: the hardest pair, against markovify", ratios[hardest], "x", 0.5, None, hardest
    )


def _every_norm(author, norm):
    plain = partial(command, FST_GEN, "generate", author, "--like", norm, "-n", 10, repeats=1)
    every, one = in_turns(partial(plain, "--match", "all"), plain)
    detail = f"{every:.2f} s, {one:.2f} s"
    return Row("--match all -n 10 / the plain command", every / one, "x", None, 15, detail)


def _fit_and_generate(model):
    """The seconds of the fit, and the words a second after it."""
    fitting, _ = timed(lambda: model.sample(1), repeats=1)
    words = model.sample(10_000, seed=1).passage.word_counts.sum()
    return fitting, words / timed(lambda: str(model.sample(10_000, seed=1)))[0]
