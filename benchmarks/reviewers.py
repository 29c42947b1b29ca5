"""Feature reviewers: how long the fit takes, and how quickly text follows."""

import fst_gen
from benchmarks import peers
from benchmarks.harness import Row, timed


def rows(corpora, scratch):
    twain = corpora / "twain.txt"
    walk = peers.markovify_rate(peers.markovify_model(twain))
    for tokenizer, norm in (("natural", "lamb"), ("paper", "lamb"), ("paper", "shakespeare")):
        author = fst_gen.compile_author(twain, tokenizer=tokenizer)
        reviewer = fst_gen.compile_reviewer(corpora / f"{norm}.txt", tokenizer=tokenizer)
        model = fst_gen.compose(author, reviewer, match="length,diversity")
        yield from _fit_and_generate(f"twain as {norm} ({tokenizer})", model, walk)


def _fit_and_generate(name, model, walk):
    fitting, _ = timed(lambda: model.sample(1), repeats=1)
    yield Row(f"{name}: fit diversity", fitting, "s", at_most=10)
    words = model.sample(10_000, seed=1).passage.word_counts.sum()
    rate = words / timed(lambda: str(model.sample(10_000, seed=1)))[0]
    detail = f"{rate / 1e6:.2f}M, {walk / 1e6:.2f}M words/s"
    yield Row(f"{name}: generate, against markovify", rate / walk, "x", 0.2, None, detail)
