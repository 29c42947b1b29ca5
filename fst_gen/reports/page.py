"""Self-contained HTML pages and SVG plots. The templates escape every string."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jinja2

import fst_gen
from fst_gen.reports import plots
from fst_gen.reports.plots import Plot
from fst_gen.reports.tables import Table


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str = ""
    plots: Sequence[Plot] = ()
    tables: Sequence[Table] = ()
    samples: Sequence[tuple[str, str]] = ()  # a name and some prose
    notes: Sequence[str] = ()
    finding: str = ""  # what the figures show, in words


def page_html(title: str, introduction: str, sections: Sequence[Section]) -> str:
    """A page that loads nothing and runs no script."""
    return _render("page.html", title=title, introduction=introduction, sections=sections)


def fragment_html(sections: Sequence[Section]) -> str:
    """Sections to stand in a notebook, whose own look their styles leave alone."""
    return _render("fragment.html", sections=sections)


def plot_svg(plot: Plot) -> str:
    """One plot as a file, with its own legend and background."""
    return _render("plot.svg", plot=plot)


def _render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fst_gen.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {"frame": plots, "version": fst_gen.__version__}
    markup = environment.get_template(template).render(values)
    return markup.encode(errors="replace").decode()  # a file's name need not be valid Unicode
