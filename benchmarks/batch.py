"""A grid of 18 jobs, on one local worker and on two."""

import json
import shutil

from benchmarks.harness import FST_GEN, Row, command

SENTENCES = 50_000


def rows(corpora, scratch):
    books = [str(corpora / f"{name}.txt") for name in ("shakespeare", "twain", "lamb")]
    grid = {"n": SENTENCES, "author": books, "like": books, "seed": [1, 2]}
    jobs, output = scratch / "jobs.toml", scratch / "out"
    jobs.write_text("[grid]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in grid.items()))

    def seconds(workers):
        shutil.rmtree(output, ignore_errors=True)  # or the batch would find nothing to do
        return command(FST_GEN, "batch", jobs, "-o", output, "--jobs", workers, repeats=1)[0]

    one, two = (min(seconds(workers) for _ in range(2)) for workers in (1, 2))
    yield Row(f"18 jobs of {SENTENCES:,} sentences, one worker", one, "s")
    yield Row("the same, two workers", two, "s")
    yield Row("two workers against one", one / two, "x", at_least=1.6)
    yield Row("the same, all up to date", command(FST_GEN, "batch", jobs, "-o", output)[0], "s")
