"""Tables of figures, which a terminal and a page show alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

from fst_gen.api.stats import Comparison
from fst_gen.measures.lengths import LENGTH_MODELS
from fst_gen.measures.overlap import LONG_SENTENCE, RUN_SIZES, Copying
from fst_gen.measures.stats import Stats

UNDEFINED, ABSENT = "undefined", "–"
HISTOGRAM_TITLES = {
    "lengths": "sentence lengths",
    "types_per_bin": "types per bin",
    "gaps_within_bins": "inter-token distance within bins",
    "phrase_lengths": "noun-phrase lengths",
}

Row = Sequence[str]


@dataclass(frozen=True)
class Table:
    """Each row starts with its label. A row with nothing more is the heading of those below."""

    header: Row
    rows: Sequence[Row]
    notes: Sequence[str] = ()

    def __str__(self) -> str:
        full = [self.header, *(row for row in self.rows if row[1:])]
        widths = [max(map(len, column)) for column in zip(*full, strict=True)]

        def line(row: Row) -> str:
            if not row[1:]:
                return row[0]
            cells = (cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True))
            return "  ".join(["", row[0].ljust(widths[0]), *cells])

        return "\n".join([*map(line, [self.header, *self.rows]), "", *self.notes]).rstrip()


def columns_of(comparison: Comparison) -> list[tuple[str, Stats]]:
    """The texts and then the norm, each under a short name that tells it from the others."""
    names = [text.name for text in comparison]
    short = [_short(name) for name in names]
    columns = list(zip(short if len(set(short)) == len(short) else names, comparison, strict=True))
    if norm := comparison.norm:
        columns.append((f"{_short(norm.name)} (norm)", norm))
    return columns


def stats_table(comparison: Comparison) -> Table:
    """Every figure, with a column for each text. Notes say why any is undefined."""
    columns = columns_of(comparison)
    sheet = _Sheet(columns)
    first = comparison[0]
    unit = first.unit
    if distances := first.distances:
        sheet.heading("Distance from the norm (0 to 1)")
        for name in distances:
            sheet.entry(HISTOGRAM_TITLES[name], "distances", name, ".3f", needs=name)
    sheet.heading("Size")
    for name in ("tokens", "words", "sentences"):
        sheet.figure(name, name, ",")
    sheet.heading(f"Sentence length, in {unit}")
    sheet.figure("mean", "mean_length", ",.2f")
    sheet.figure("variance", "length_variance", ",.1f")
    sheet.figure("binomial variance", "binomial_variance", ",.1f")
    for model in LENGTH_MODELS[1:]:
        sheet.entry(f"distance from {model}", "length_misfits", model, ".3f")
    sheet.heading("Diversity")
    sheet.figure(f"TTR in bins of {first.bin_size}", "ttr", ".3f")
    sheet.figure("Yule's K", "yule_k", ",.1f")
    sheet.figure(f"distinct sentences ({LONG_SENTENCE}+ tokens)", "distinct_sentences", ".1%")
    sheet.figure("repeated trigrams", "repeated_trigrams", ".1%")
    sheet.heading(f"Inter-token distance, in {unit}")
    sheet.figure("mean distance", "mean_gap", ",.1f")
    sheet.figure("median distance", "median_gap", ",.1f")
    for rank in range(max(len(stats.word_gaps) for _, stats in columns)):
        sheet.row(f"mean for commonest word {rank + 1}", partial(_word_gap, rank))
    sheet.heading("Rates per 1,000 words")
    for name in dict.fromkeys(name for _, stats in columns for name in stats.rates or ()):
        sheet.entry(name, "rates", name, ".1f")
    if first.phrase_lengths or "phrase_lengths" in first.undefined:
        sheet.heading("Noun phrases")
        sheet.figure("mean length, in words", "mean_phrase_length", ".2f")
    if comparison.source is not None:
        sheet.heading(f"Copied from {_short(comparison.source)}")
        labels = [*(f"runs of {size} words" for size in RUN_SIZES), "sentences", "longest run"]
        cells = (_copied(s.copied) if s.copied else [ABSENT] * len(labels) for _, s in columns)
        sheet.rows += zip(labels, *cells, strict=True)
    return Table(["", *(name for name, _ in columns)], sheet.rows, sheet.notes())


def _word_gap(rank: int, stats: Stats) -> str:
    if rank >= len(stats.word_gaps):
        return ABSENT
    return f"“{stats.word_gaps[rank].word}” {stats.word_gaps[rank].mean:,.1f}"


def _copied(copied: Copying) -> Row:
    runs = ["no such run" if share is None else f"{share:.1%}" for share in copied.runs.values()]
    return [*runs, f"{copied.sentences:.1%}", f"{copied.longest_run:,}"]


def _short(name: str) -> str:
    return PurePath(name).name or name


class _Sheet:
    """Collects rows, and a note for each reason that a text lacks a figure."""

    def __init__(self, columns: Sequence[tuple[str, Stats]]) -> None:
        self.columns = columns
        self.rows: list[Row] = []
        self._lacking: dict[tuple[str, str], list[str]] = {}  # text and reason → labels

    def notes(self) -> list[str]:
        return [
            f"{name}: {UNDEFINED} for {', '.join(labels)}: that {reason}."
            for (name, reason), labels in self._lacking.items()
        ]

    def heading(self, title: str) -> None:
        self.rows.append([title])

    def row(self, label: str, cell: Callable[[Stats], str], needs: str = "") -> None:
        """`needs` is the field of `Stats` without which the cell is undefined."""
        row = [label]
        for name, stats in self.columns:
            if reason := stats.undefined.get(needs):
                self._lacking.setdefault((name, reason), []).append(label)
            row.append(UNDEFINED if reason else cell(stats))
        self.rows.append(row)

    def figure(self, label: str, field: str, style: str) -> None:
        self.row(label, lambda stats: formatted(getattr(stats, field), style), field)

    def entry(self, label: str, field: str, key: str, style: str, needs: str = "") -> None:
        """A row for one key of a field that is a mapping."""

        def cell(stats: Stats) -> str:
            return formatted((getattr(stats, field) or {}).get(key), style)

        self.row(label, cell, needs or field)


def formatted(value: float | None, style: str) -> str:
    return ABSENT if value is None else format(value, style)
