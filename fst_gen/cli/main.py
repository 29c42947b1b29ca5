"""The `fst-gen` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import logging
import os
import signal
import sys
from typing import Annotated

import typer

import fst_gen
from fst_gen.cli import compile as compiling
from fst_gen.cli.batch import batch
from fst_gen.cli.check import check
from fst_gen.cli.console import Notices, tell
from fst_gen.cli.demo import demo
from fst_gen.cli.demo_lm import demo_lm
from fst_gen.cli.describe import draw, info
from fst_gen.cli.generate import compose, count, generate
from fst_gen.cli.stats import report, stats
from fst_gen.cli.strict import StrictCommand
from fst_gen.errors import FstGenError
from fst_gen.progress import show_progress

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(compiling.app, name="compile")
for command in (
    demo,
    demo_lm,
    generate,
    compose,
    count,
    stats,
    report,
    batch,
    check,
    info,
    draw,
):
    app.command(cls=StrictCommand)(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"fst-gen {fst_gen.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Generate text that meets stated norms: sentence lengths, vocabulary diversity, style.

    Start with: fst-gen demo
    """


def main(commands: typer.Typer = app) -> None:
    logging.getLogger("fst_gen").addHandler(Notices())
    show_progress.set(True)
    # A run makes many small objects and few cycles; collecting as it starts up only costs time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # The matrices here are small, so a pool of BLAS threads only slows the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    # Unwinding, unlike the default, removes a half-written temporary file.
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) == signal.SIG_DFL:  # not under nohup
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        try:
            commands(prog_name="fst-gen")
        finally:
            sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try again as it exits
        if not isinstance(error, BrokenPipeError):
            place = error.filename or "standard output"
            tell(f"fst-gen: {place}: {error.strerror}. Check the disk, and the permissions.")
        sys.exit(1 if isinstance(error, BrokenPipeError) else 2)
    except FstGenError as error:
        tell(f"fst-gen: {error}")
        sys.exit(2)
    except MemoryError:
        tell("fst-gen: out of memory. Use less text, a lower --order or fewer constraints.")
        sys.exit(2)
