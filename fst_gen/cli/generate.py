"""The commands that compose an author with reviewers."""

import math
import sys
from dataclasses import replace

from fst_gen.cli.console import output_to, tell
from fst_gen.cli.options import (
    ArcType,
    AuthorArgument,
    KeepSource,
    OptionalOutput,
    OutputOption,
    with_options,
)
from fst_gen.options import CONSTRAINTS, MACHINES, READING, Run, Settings


@with_options()
def generate(
    author: AuthorArgument, run: Run, settings: Settings, output: OptionalOutput = None
) -> None:
    """Write text from an author, under any norms and constraints.

    Example: fst-gen generate twain.txt --like lamb.txt -n 20
    """
    from fst_gen.api.model import new_seed
    from fst_gen.api.settings import build, input_files
    from fst_gen.api.writing import blocks_of, write_blocks
    from fst_gen.text.writing import refuse_to_overwrite

    refuse_to_overwrite(output, input_files(author, settings))
    drawn = run.seed is None and run.decode == "sample" and not run.all
    run = replace(run, seed=new_seed()) if drawn else run
    with output_to(output) as file:
        model = build(author, settings)
        blocks = blocks_of(model, run)
        tally = write_blocks(model, blocks, run, file)
    if drawn:
        tell(f"Seed {run.seed}.")
    tell(tally)


@with_options()
def compose(
    author: AuthorArgument,
    settings: Settings,
    output: OutputOption,
    keep_source: KeepSource = False,
    arc_type: ArcType = None,
) -> None:
    """Compose an author with norms and constraints, and save the model.

    A name that ends in .fst gets the whole machine, as a plain OpenFst acceptor.
    """
    from fst_gen.api.settings import build, input_files
    from fst_gen.text.writing import refuse_to_overwrite

    refuse_to_overwrite(output, input_files(author, settings))
    build(author, settings).save(output, keep_source=keep_source, arc_type=arc_type)
    tell(f"Wrote {output}.")


@with_options(READING, CONSTRAINTS, MACHINES, "data")
def count(author: AuthorArgument, settings: Settings) -> None:
    """Print the exact number of distinct texts, or "infinite"."""
    from fst_gen.api.settings import build

    number = build(author, settings).count()
    sys.set_int_max_str_digits(0)
    print("infinite" if number == math.inf else number)
