"""The two places where a batch can run, each behind the standard Executor interface."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from fst_gen.errors import FstGenError, import_extra
from fst_gen.progress import show_progress

MAX_WORKERS = 1_024
_CONNECT_SECONDS = 10

Workers = tuple[Executor, int]  # with how many tasks it runs at once


@contextmanager
def local_workers(count: int | None, folder: Path) -> Iterator[Workers]:
    """Processes that work in `folder`, one for each core by default. None outlives the block."""
    count = count or _usable_cores()
    others = set(multiprocessing.active_children())
    # Any other way to start one runs the caller's script again, which few scripts guard against.
    method = "fork" if "fork" in multiprocessing.get_all_start_methods() else None
    pool = ProcessPoolExecutor(
        count, multiprocessing.get_context(method), initializer=_start_worker, initargs=(folder,)
    )
    try:
        yield pool, count
    except BaseException:
        # The pool itself would wait for running tasks to finish.
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        # It would also wait for the rest of a half-sent result while this end of its pipe is open.
        pool._result_queue._writer.close()  # type: ignore[attr-defined]
        raise
    finally:
        pool.shutdown(cancel_futures=True)  # waits, or its thread would race the interpreter's exit


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker(folder: Path) -> None:
    # Whether "lamb" is a file or a style must not depend on where the batch was started.
    os.chdir(folder)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    logging.getLogger("fst_gen").handlers.clear()
    show_progress.set(False)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    """The workers of a running Dask scheduler, which itself reruns the tasks of any that dies."""
    distributed = import_extra("distributed", extra="cluster", needed_for="--scheduler")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FstGenError(
            f"--scheduler {address}: cannot connect: {error}. "
            "Give the address that `dask scheduler` prints."
        ) from error
    with client:
        if not client.nthreads():
            logging.getLogger("fst_gen").warning("%s has no workers yet; waiting for one.", address)
            client.wait_for_workers(1)
        yield client.get_executor(pure=False), sum(client.nthreads().values())
