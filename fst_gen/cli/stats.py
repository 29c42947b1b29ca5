"""The commands that measure texts."""

import json
from typing import Annotated

import typer

from fst_gen.cli.console import printable, tell
from fst_gen.cli.options import OutputOption, with_options
from fst_gen.options import MEASURES, READ_TEXTS, Measuring, Settings

Texts = Annotated[
    list[str], typer.Argument(metavar="TEXT...", help="Texts, folders, or - for standard input.")
]
_OPTIONS = (MEASURES, *READ_TEXTS, "like", "bin_size", "lexicon")


@with_options(*_OPTIONS)
def stats(
    texts: Texts,
    settings: Settings,
    measuring: Measuring,
    as_json: Annotated[bool, typer.Option("--json", help="A list, one object a text.")] = False,
) -> None:
    """Measure texts side by side: sentence lengths, diversity, repetition and rates.

    Example: fst-gen stats mine.txt --like twain
    """
    from fst_gen.api.stats import stats_of
    from fst_gen.reports.tables import stats_table

    comparison = stats_of(texts, settings, measuring)
    if as_json:
        print(json.dumps([text.to_dict() for text in comparison]))
    else:
        print(printable(stats_table(comparison)))


@with_options(*_OPTIONS)
def report(texts: Texts, settings: Settings, measuring: Measuring, output: OutputOption) -> None:
    """Write one self-contained HTML page that sets texts beside a norm.

    Example: fst-gen report out.txt --like lamb.txt --source twain.txt -o report.html
    """
    from fst_gen.api.stats import stats_of
    from fst_gen.reports.comparison import write_report

    write_report(stats_of(texts, settings, measuring, phrases_if_possible=True), output)
    tell(f"Wrote {output}.")
