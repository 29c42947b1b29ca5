"""What a worker does: draw one shard of a job, and hand it back as bytes."""

import hashlib
import io
import logging
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fst_gen.api.model import Model
from fst_gen.api.settings import build, files_named_by
from fst_gen.api.writing import blocks_of, write_blocks
from fst_gen.batch.jobs import Job
from fst_gen.decoding.tally import Tally
from fst_gen.errors import FstGenError
from fst_gen.options import names_language_model
from fst_gen.text.files import (
    MODEL_MAGIC,
    PathLike,
    check_size,
    explaining,
    files_below,
    peek,
    text_files,
)

# A Dask worker runs several threads, and a model is not made to be shared between them.
_latest = threading.local()


@dataclass(frozen=True)
class Shard:
    text: bytes
    tally: Tally
    notices: list[str]
    shards: int  # how many the whole job has


def file_hash(path: PathLike) -> str:
    with explaining(path, "read"), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def input_hashes(job: Job) -> dict[str, str]:
    """The SHA-256 of every file that a job reads, by its name in the jobs file."""
    hashes = {}
    for name, path in job.inputs.items():
        is_model = names_language_model(name)
        for file in files_below(path) if is_model else text_files(path):
            if not file.is_file():
                raise FstGenError(
                    f"{file}: there is no such file. Paths start from the jobs file's folder, "
                    "and every worker must see them."
                )
            if not (is_model or peek(file).startswith(MODEL_MAGIC)):  # these may be large
                check_size(file, file.stat().st_size)
            hashes[str(name / file.relative_to(path))] = file_hash(file)
    for named in map(Path, files_named_by(job.author, job.settings)):
        hashes[os.path.relpath(named, Path(job.author).parent)] = file_hash(named)
    return hashes


def draw_shards(
    jobs: Sequence[Job], hashes: Mapping[str, str], index: int
) -> list[Shard | Exception]:
    """One shard of each of several jobs with the same inputs, or the reason why it failed."""
    drawn: list[Shard | Exception] = []
    for job in jobs:
        try:
            drawn.append(_draw_shard(job, hashes, index))
        except Exception as error:
            drawn.append(error)
    return drawn


def _draw_shard(job: Job, hashes: Mapping[str, str], index: int) -> Shard:
    """The shards of a job, in order, are the bytes that `generate` writes with its seed."""
    run, text = job.run, io.BytesIO()
    model, notices = _model(job, hashes)
    with _collecting_notices() as more_notices:
        blocks, shards = blocks_of(model, run), 1  # checks the options; draws nothing yet
        if run.decode == "sample" and run.words is None and run.seed is not None:
            n = model.how_many(run.n)
            if (shards := model.pipeline.shards(n)) > 1:
                blocks = model.pipeline.sample(n, run.seed, index)
        tally = write_blocks(model, blocks, run, text)
    return Shard(text.getvalue(), tally, notices + more_notices, shards)


def _model(job: Job, hashes: Mapping[str, str]) -> tuple[Model, list[str]]:
    """The latest model is kept, as shards, and jobs that differ by seed, follow one another."""
    key = (job.author, job.settings, hashes)
    if getattr(_latest, "key", None) != key:
        _latest.key = _latest.model = None
        with _collecting_notices() as _latest.notices:
            _latest.model = build(job.author, job.settings)
        if input_hashes(job) != hashes:
            raise FstGenError(
                "An input changed during the batch, or a worker has another copy of it. "
                "Run the batch again once the copies agree."
            )
        _latest.key = key
    return _latest.model, _latest.notices


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.notices: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.notices.append(record.getMessage())


@contextmanager
def _collecting_notices() -> Iterator[list[str]]:
    log, collector = logging.getLogger("fst_gen"), _Collector()
    log.addHandler(collector)
    try:
        yield collector.notices
    finally:
        log.removeHandler(collector)
