"""Growth with the size of the input, and inputs of awkward shapes."""

import multiprocessing

from benchmarks.harness import FST_GEN, Row, command
from benchmarks.inputs import CYRILLIC, synthetic_text

_SHAPES = {
    "another script": ({"alphabet": CYRILLIC}, []),
    "chat lines": ({"mean_length": 4, "ending": "\n"}, ["--tokenizer", "lines"]),
    "sentences of 200 words": ({"mean_length": 200}, []),
    "order 1": ({}, ["--order", 1]),
    "order 5": ({}, ["--order", 5]),
    "500,000 distinct words": ({"vocabulary": 500_000}, []),
}


def _write(path, words, shape):
    path.write_text(synthetic_text(words, **shape), "utf-8")


def _made(path, words, **shape):
    """Written by another process: a command starts out charged with its parent's memory."""
    process = multiprocessing.Process(target=_write, args=(path, words, shape))
    process.start()
    process.join()
    return path


def rows(corpora, scratch):
    def run(text, like, *options):
        return command(FST_GEN, "generate", text, "--like", like, "-n", 10_000, *options, repeats=2)

    (time, memory), (time_10, memory_10) = (
        run(_made(scratch / "text.txt", words), "lamb") for words in (2_000_000, 20_000_000)
    )
    detail = f"{time:.1f} s, {time_10:.1f} s"
    yield Row("2M to 20M words, compile and generate: time", time_10 / time, "x", None, 13, detail)
    detail = f"{memory:,.0f} MB, {memory_10:,.0f} MB"
    yield Row("2M to 20M words: memory", memory_10 / memory, "x", None, 10, detail)
    yield Row("20M words: peak memory", memory_10, "MB", at_most=4096)
    for name, (shape, options) in _SHAPES.items():
        text = _made(scratch / "text.txt", 2_000_000, **shape)
        like = _made(scratch / "like.txt", 600_000, **shape, seed=1)
        seconds, memory = run(text, like, *options)
        yield Row(f"2M words, {name}", seconds, "s", detail=f"{memory:,.0f} MB")
