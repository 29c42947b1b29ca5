"""The commands that turn texts into authors and reviewers."""

from typing import Annotated

import typer

from fst_gen.cli.console import tell
from fst_gen.cli.options import OutputOption, with_options
from fst_gen.options import READING, Settings

app = typer.Typer(
    help="Turn texts into an author or a reviewer, for later runs.", no_args_is_help=True
)

Sources = Annotated[
    list[str], typer.Argument(metavar="SOURCE...", help="Texts, folders, or - for standard input.")
]
Weights = Annotated[
    list[float] | None,
    typer.Option("--weight", metavar="W", help="One for each source: its share of the sentences."),
]


@app.command()
@with_options(READING)
def author(
    sources: Sources, settings: Settings, output: OutputOption, weights: Weights = None
) -> None:
    """Train an n-gram author. A name that ends in .fst gets a plain OpenFst acceptor."""
    from fst_gen.api.settings import author_of
    from fst_gen.text.files import refuse_to_overwrite

    refuse_to_overwrite(output, sources)
    author_of(sources, settings, weights).save(output)
    tell(f"Wrote {output}.")


@app.command()
@with_options("tokenizer", "encoding", "length_model", "bin_size", "keep_closed_class", "lexicon")
def reviewer(sources: Sources, settings: Settings, output: OutputOption) -> None:
    """Measure the norms of one writer or a group, and write them as JSON."""
    from fst_gen.api.settings import input_files, reviewer_of
    from fst_gen.text.files import refuse_to_overwrite

    refuse_to_overwrite(output, [*sources, *input_files(sources[0], settings)])
    reviewer_of(sources, settings).save(output)
    tell(f"Wrote {output}.")
