"""The page that sets texts beside a norm."""

from fst_gen.api.stats import Comparison
from fst_gen.calls import called_like
from fst_gen.measures.phrases import LONGEST_PHRASE
from fst_gen.reports.page import Section, fragment_html, page_html
from fst_gen.reports.plots import Line, Plot, histogram_plot
from fst_gen.reports.tables import columns_of, stats_table
from fst_gen.text.files import PathLike
from fst_gen.text.writing import refuse_to_overwrite, write_text


@called_like('write_report(stats("book.txt"), "report.html")')
def write_report(comparison: Comparison, path: PathLike) -> None:
    """Write what `stats` measured as one self-contained HTML page. Never replaces an input."""
    refuse_to_overwrite(path, comparison.inputs)
    columns = columns_of(comparison)
    names = [name for name, _ in columns]
    title = ", ".join(names) if len(names) <= 4 else f"{len(comparison)} texts"
    introduction = f"Measured with the {comparison[0].tokenizer} tokenizer."
    if comparison.norm:
        introduction += (
            " The distance from the norm is the share of a histogram that would have to move for"
            " the two to match. A short text is some way off by chance alone."
        )
    samples = [(name, stats.sample) for name, stats in columns if stats.sample]
    sections = [
        _distributions(comparison),
        Section("Figures", tables=[stats_table(comparison)]),
        Section("Samples", samples=samples),
    ]
    write_text(path, page_html(title, introduction, sections))


def notebook_html(comparison: Comparison) -> str:
    """The report's table and plots, as a part of another page."""
    return fragment_html(
        [Section("Figures", tables=[stats_table(comparison)]), _distributions(comparison)]
    )


def _distributions(comparison: Comparison) -> Section:
    unit, size = comparison[0].unit, comparison[0].bin_size
    plots: list[Plot] = []
    notes = []
    for field, title, x_label, counted in (
        ("lengths", "Sentence length", unit, "sentences"),
        ("types_per_bin", "Types per bin", f"distinct {unit} in a bin of {size}", "bins"),
        ("gaps_within_bins", "Inter-token distance, within bins", unit, "repeats"),
        ("gap_octaves", "Inter-token distance, whole text", f"{unit}, by doubling", "repeats"),
        (
            "phrase_lengths",
            "Noun-phrase length",
            f"words; {LONGEST_PHRASE} includes longer",
            "phrases",
        ),
    ):
        lines = []
        for number, (name, stats) in enumerate(columns_of(comparison)):
            if (histogram := getattr(stats, field)) is not None:
                lines.append(Line(name, histogram, None if stats is comparison.norm else number))
            elif reason := stats.undefined.get(field):
                notes.append(f"{name} is not in the plot “{title}”: that {reason}.")
        if any(line.colour is not None for line in lines):
            is_log2 = field == "gap_octaves"
            plots.append(histogram_plot(title, x_label, counted, lines, x_is_log2=is_log2))
    return Section(
        "Distributions",
        "A long tail is cut short in a plot, but counts in every figure.",
        plots=plots,
        notes=notes,
    )
