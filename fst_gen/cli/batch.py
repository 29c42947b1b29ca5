"""The command that runs many jobs."""

from collections import Counter
from typing import Annotated

import typer

import fst_gen
from fst_gen.cli.console import tell
from fst_gen.errors import FstGenError


def batch(
    jobs_file: Annotated[str, typer.Argument(metavar="JOBS.toml", help="Jobs, or a grid of them.")],
    output: Annotated[
        str, typer.Option("-o", "--output", metavar="DIR", help="For the texts and manifest.json.")
    ],
    workers: Annotated[
        int | None,
        typer.Option("-j", "--jobs", metavar="N", help="Local processes; one a core by default."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
) -> None:
    """Run the jobs of a TOML file. Run it again to resume, or to redo only what changed."""
    results = fst_gen.run_batch(
        jobs_file, output, workers=workers, scheduler=scheduler, on_result=tell
    )
    counts = Counter(result.status for result in results)
    summary = f"{counts['written']:,} written, {counts['kept']:,} up to date"
    if counts["failed"]:
        raise FstGenError(
            f"{summary}, {counts['failed']:,} failed. Correct those, and run the batch again."
        )
    tell(f"{summary}.")
