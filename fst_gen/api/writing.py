"""Running a model as a command or a batch job asks, and writing what it says."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO, get_args

from fst_gen.api.model import Model, continues_text
from fst_gen.decoding.tally import Tally
from fst_gen.errors import FstGenError
from fst_gen.options import (
    Run,
)
from fst_gen.progress import progress
from fst_gen.text.output import Format, Text


def blocks_of(model: Model, run: Run) -> Iterator[Text]:
    """The text that a run asks for."""
    if run.format not in get_args(Format):
        raise FstGenError(f"There is no --format {run.format}. Choose text, lines or jsonl.")
    if run.all:
        if (run.n, run.words, run.decode) != (None, None, "sample"):
            raise FstGenError("--all lists every text. Drop it, or drop -n, --words and --decode.")
        return model.stream_all()
    if run.decode == "sample":
        return model.stream(run.n, words=run.words, seed=run.seed)
    if run.decode not in ("best", "shortest"):
        raise FstGenError(f"There is no --decode {run.decode}. Choose sample, best or shortest.")
    if run.words is not None:
        raise FstGenError(f"--decode {run.decode} gives a number of texts, not of words. Use -n.")
    return model.stream_best(1 if run.n is None else run.n, planned=run.decode == "best")


def write_blocks(model: Model, blocks: Iterable[Text], run: Run, file: BinaryIO) -> Tally:
    """Write each block as it comes. Gives target against achieved."""
    tally = None
    if continues_text(model.author):
        blocks = _flushed(blocks, None if run.words else model.how_many(run.n), run, file)
    else:
        blocks = progress(blocks, "writing", "block")
    for block in blocks:
        gap = block.gap if tally and run.format == "text" else ""
        file.write((gap + block.formatted(run.format)).encode())  # type: ignore[arg-type]
        tally = tally or model.tally()
        tally.add(block.passage)
        del block  # or it would stay in memory while the next is drawn
    return tally or model.tally()


def _flushed(sentences: Iterable[Text], n: int | None, run: Run, file: BinaryIO) -> Iterator[Text]:
    """Each shows as soon as it is written. On a terminal, that is the progress shown."""
    is_begun = False
    if not file.isatty():
        sentences = progress(sentences, "writing", "sentence", n)
    try:
        for sentence in sentences:
            yield sentence
            file.flush()
            is_begun = True
    except (FstGenError, KeyboardInterrupt):
        file.write(b"\n" * (is_begun and run.format == "text"))  # for a message to follow
        file.flush()
        raise
