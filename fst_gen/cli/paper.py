"""What `make paper`, `make plot` and `make corpora` run: `python -m fst_gen.cli.paper`."""

import typer

from fst_gen.cli.console import tell
from fst_gen.cli.main import main

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def paper(corpora: str, output: str) -> None:
    """Run the paper's experiments on the three books, and write one page."""
    from fst_gen.reports.paper import write_paper

    write_paper(corpora, output)
    tell(f"Wrote {output}.")


@app.command()
def plot(corpora: str, output: str) -> None:
    """Draw the three blends as an SVG file."""
    from fst_gen.reports.paper import write_blends_plot

    write_blends_plot(corpora, output)
    tell(f"Wrote {output}.")


@app.command()
def corpora(folder: str, base_url: str) -> None:
    """Download the three books."""
    from fst_gen.reports.books import download_books

    download_books(folder, base_url)
    tell(f"The three books are in {folder}.")


if __name__ == "__main__":
    main(app)
