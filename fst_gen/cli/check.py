"""The command that checks a grammar."""

from typing import Annotated

import typer

import fst_gen
from fst_gen.cli.console import printable
from fst_gen.cli.options import with_options
from fst_gen.options import Settings


@with_options("data", "encoding")
def check(
    grammar: Annotated[str, typer.Argument(metavar="GRAMMAR", help="A grammar, or alternatives.")],
    settings: Settings,
) -> None:
    """Find errors and unused rules in a grammar; with --data, also fields left unsaid."""
    print(printable(fst_gen.check_grammar(grammar, data=settings.data, encoding=settings.encoding)))
