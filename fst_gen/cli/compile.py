"""The commands that turn texts into authors and reviewers."""

from dataclasses import replace
from typing import Annotated

import typer

from fst_gen.cli.console import tell
from fst_gen.cli.options import ArcType, KeepSource, OutputOption, with_options
from fst_gen.cli.strict import StrictCommand
from fst_gen.options import READ_TEXTS, READING, Settings

app = typer.Typer(
    help="Turn texts into an author or a reviewer, for later runs.", no_args_is_help=True
)

Sources = Annotated[
    list[str], typer.Argument(metavar="SOURCE...", help="Texts, folders, or - for standard input.")
]
ForAuthor = Annotated[
    str | None,
    typer.Option("--author", metavar="AUTHOR", help="The author that an .fst file is made for."),
]
Weights = Annotated[
    list[float] | None,
    typer.Option("--weight", metavar="W", help="One for each source: its share of the sentences."),
]


@app.command(cls=StrictCommand)
@with_options(READING)
def author(
    sources: Sources,
    settings: Settings,
    output: OutputOption,
    weights: Weights = None,
    keep_source: KeepSource = False,
    arc_type: ArcType = None,
) -> None:
    """Train an n-gram author. A name that ends in .fst gets a plain OpenFst acceptor."""
    from fst_gen.api.settings import author_of, check_column
    from fst_gen.text.writing import refuse_to_overwrite

    check_column(sources, settings)
    refuse_to_overwrite(output, sources)
    author_of(sources, settings, weights).save(output, keep_source=keep_source, arc_type=arc_type)
    tell(f"Wrote {output}.")


@app.command(cls=StrictCommand)
@with_options(*READ_TEXTS, "length_model", "bin_size", "keep_closed_class", "lexicon")
def reviewer(
    sources: Sources,
    settings: Settings,
    output: OutputOption,
    author: ForAuthor = None,
    arc_type: ArcType = None,
) -> None:
    """Measure the norms of one writer or a group, and write them as JSON.

    With --author, a name that ends in .fst gets the length acceptor for that author.
    """
    from fst_gen.api.model import Model
    from fst_gen.api.settings import check_column, input_files, open_author, reviewer_of
    from fst_gen.text.writing import refuse_to_overwrite

    check_column(sources, settings)
    refuse_to_overwrite(output, [*sources, *input_files(author or sources[0], settings)])
    opened = open_author(author, settings) if author else None
    if isinstance(opened, Model):
        opened = opened.author
    if opened:
        settings = replace(settings, tokenizer=opened.tokenizer)
    reviewer_of(sources, settings).save(output, author=opened, arc_type=arc_type)
    tell(f"Wrote {output}.")
