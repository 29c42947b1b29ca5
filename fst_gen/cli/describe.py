"""The commands that show what a file holds."""

from typing import Annotated

import typer

from fst_gen.cli.console import output_to, printable
from fst_gen.cli.options import AuthorArgument, OptionalOutput, with_options
from fst_gen.options import READING, Settings


@with_options(READING, "data")
def info(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Any author, model or reviewer.")],
    settings: Settings,
) -> None:
    """Describe a model, an author or a reviewer."""
    from fst_gen.api.settings import facts_of

    for name, value in facts_of(file, settings).items():
        print(printable(f"{name:<12}{value:,}" if isinstance(value, int) else f"{name:<12}{value}"))


@with_options()
def draw(author: AuthorArgument, settings: Settings, output: OptionalOutput = None) -> None:
    """Write Graphviz source for a small machine. An OpenFst file alone is drawn as it is.

    Example: fst-gen draw tiny.txt -o tiny.dot, and then dot -Tsvg tiny.dot
    """
    from fst_gen.api.settings import build, input_files
    from fst_gen.machine.drawing import to_dot
    from fst_gen.repertoire.machine_files import is_machine_file, open_machine
    from fst_gen.text.writing import refuse_to_overwrite

    refuse_to_overwrite(output, input_files(author, settings))
    is_alone = is_machine_file(author) and settings == Settings()
    machine = open_machine(author if is_alone else build(author, settings).to_fst())[1]
    source = to_dot(machine, author)
    with output_to(output) as file:
        file.write(source.encode())
