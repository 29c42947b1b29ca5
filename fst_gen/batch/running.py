"""Running a jobs file: workers draw the shards, and this process writes them in order."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from fst_gen.api.model import new_seed
from fst_gen.batch.executors import MAX_WORKERS, Workers, cluster_workers, local_workers
from fst_gen.batch.folder import JobResult, OutputFolder, failure
from fst_gen.batch.jobs import Job, read_jobs
from fst_gen.batch.shards import Shard, draw_shards, input_hashes
from fst_gen.calls import called_like
from fst_gen.errors import FstGenError
from fst_gen.text.files import PathLike

T = TypeVar("T")
_Drawing = Future[list[Shard | Exception]]

_TASKS_AHEAD = 4  # for each worker: enough to keep it busy, and few enough to keep memory flat
_MAX_BUNDLE = 4
_DIED = "Its process died, perhaps out of memory. Use less text or fewer --jobs."


@dataclass(frozen=True)
class _Task:
    job: Job
    hashes: dict[str, str]


@called_like('run_batch("jobs.toml", "out")')
def run_batch(
    jobs_file: PathLike,
    output: PathLike,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    on_result: Callable[[JobResult], object] | None = None,
) -> list[JobResult]:
    """Write each job's text, and manifest.json, into a folder; texts that are up to date are kept.

    A job that fails does not raise or stop the others: see the `status` of its result.
    """
    if workers is not None and scheduler is not None:
        raise FstGenError("--jobs counts local processes, and --scheduler uses none. Give one.")
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise FstGenError(f"--jobs is {workers}; give a number from 1 to {MAX_WORKERS:,}.")
    jobs, home = read_jobs(jobs_file), Path(jobs_file).absolute().parent
    results: dict[str, JobResult] = {}

    def record(result: JobResult) -> None:
        results[result.name] = result
        if on_result:
            on_result(result)

    with OutputFolder(output, jobs, jobs_file) as folder:
        if tasks := list(_unfinished(jobs, folder, record)):
            with cluster_workers(scheduler) if scheduler else local_workers(workers, home) as pool:
                lost = _run(tasks, pool, folder, record)
            # One dead process breaks a whole local pool. Run alone, a job can only break its own.
            for task in lost:
                with local_workers(1, home) as pool:
                    if _run([task], pool, folder, record):
                        record(failure(task.job, FstGenError(_DIED)))
        in_order = [results[job.name] for job in jobs]
        folder.write_manifest(in_order)
    return in_order


def _unfinished(
    jobs: Sequence[Job], folder: OutputFolder, record: Callable[[JobResult], None]
) -> Iterator[_Task]:
    """The jobs that need running, each with its seed. The others are recorded."""
    hashed: dict[tuple[str, ...], dict[str, str]] = {}
    for job in jobs:
        try:
            if (names := tuple(job.inputs)) not in hashed:
                hashed[names] = input_hashes(job)
        except (FstGenError, OSError) as error:
            record(failure(job, error))
            continue
        if earlier := folder.finished(job, hashed[names]):
            record(earlier)
        elif job.run.seed is None and job.run.decode == "sample":
            yield _Task(replace(job, run=replace(job.run, seed=new_seed())), hashed[names])
        else:
            yield _Task(job, hashed[names])


def _run(
    tasks: Sequence[_Task], pool: Workers, folder: OutputFolder, record: Callable[[JobResult], None]
) -> list[_Task]:
    """Write and record each task's text. Gives the tasks that were lost with a broken pool."""
    executor, width = pool
    ahead, lost = _TASKS_AHEAD * width, []
    bundles = _bundles(tasks, min(math.ceil(len(tasks) / ahead), _MAX_BUNDLE))
    # Only a worker, having built the model, can tell how many shards follow the first.
    submitted = ((bundle, _submit(executor, bundle, 0)) for bundle in bundles)
    for bundle, firsts in _eagerly(submitted, ahead):
        for position, task in enumerate(bundle):
            try:
                first = _shard(firsts, position)
                rest = (_submit(executor, [task], n) for n in range(1, first.shards))
                shards = map(_shard, _eagerly(rest, ahead))
                result = folder.write(task.job, task.hashes, first, shards)
            except BrokenExecutor:
                lost.append(task)
                continue
            except Exception as error:  # whatever goes wrong with one job, the others go on
                result = failure(task.job, error)
            record(result)
    return lost


def _bundles(tasks: Sequence[_Task], size: int) -> Iterator[list[_Task]]:
    """Neighbours with one model go to one worker, which then builds it once."""
    for _, alike in itertools.groupby(tasks, lambda t: (t.job.author, t.job.settings, t.hashes)):
        while bundle := list(itertools.islice(alike, size)):
            yield bundle


def _submit(executor: Executor, bundle: Sequence[_Task], shard: int) -> _Drawing:
    try:
        return executor.submit(draw_shards, [task.job for task in bundle], bundle[0].hashes, shard)
    except BrokenExecutor as error:
        failed: _Drawing = Future()
        failed.set_exception(error)
        return failed


def _shard(drawing: _Drawing, position: int = 0) -> Shard:
    if isinstance(drawn := drawing.result()[position], Exception):
        raise drawn
    return drawn


def _eagerly(items: Iterable[T], ahead: int) -> Iterator[T]:
    """The items in order, each given only once `ahead` more have been made."""
    made: deque[T] = deque()
    for item in items:
        made.append(item)
        if len(made) > ahead:
            yield made.popleft()
    yield from made
