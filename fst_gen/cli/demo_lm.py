"""A tour of the idea, with a language model as the author."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import fst_gen
from fst_gen.cli.console import printable
from fst_gen.options import Run

_TEXTS = Path(__file__).parent.parent / "data" / "texts"


def demo_lm(
    model: Annotated[
        str, typer.Option(metavar="NAME", help="A Hugging Face model, or its folder.")
    ] = "HuggingFaceTB/SmolLM2-135M-Instruct",
    prompt: Annotated[
        str, typer.Option(metavar="TEXT", help="What to ask of it.")
    ] = "Write a story about a storm.",
    seed: Annotated[int, typer.Option(metavar="S", help="For other stories.")] = 1,
) -> None:
    """Show a language model alone and under each of two norms. Needs the 'lm' extra."""
    from fst_gen.api.writing import write_blocks

    author = fst_gen.load_language_model(model, prompt=prompt)
    print(printable(f'The author is {model}, and the prompt is "{prompt}"'))
    for title, norms, n in (
        ("The author alone", [], 6),
        ("Under the terse text's norm", ["terse.txt"], 14),
        ("Under the flowing text's norm", ["flowing.txt"], 5),
    ):
        composed = fst_gen.compose(author, *(fst_gen.compile_reviewer(_TEXTS / x) for x in norms))
        blocks = composed.stream(n, seed=seed)
        typer.secho(f"\n{title}\n", bold=True)
        tally = write_blocks(composed, blocks, Run(n), sys.stdout.buffer)
        print(f"\n{tally}", flush=True)
