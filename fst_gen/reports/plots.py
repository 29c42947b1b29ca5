"""Line plots, laid out for the SVG template."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fst_gen.arrays import Array, Floats, Ints
from fst_gen.measures.lengths import padded

WIDTH, HEIGHT = 420, 260
LEFT, RIGHT, TOP, BOTTOM = 44, 404, 24, 218  # the edges of the area that lines are drawn in
COLOURS = 6  # that the style sheet has
_MOST_TICKS, _MOST_BANDS = 6, 32
_SHOWN_SHARE = 0.98  # a long tail would squeeze the rest into a corner

Histogram = Sequence[float] | Array


@dataclass(frozen=True)
class Line:
    """Values by their index, until a plot gives them places."""

    name: str
    values: Histogram
    colour: int | None = None  # None for the norm, which is dashed

    @property
    def style(self) -> str:
        """Its CSS classes. Once the colours run out, they come again as dots."""
        if self.colour is None:
            return "norm"
        return f"colour{self.colour % COLOURS}" + " dotted" * (self.colour // COLOURS % 2)


@dataclass(frozen=True)
class Plot:
    """Lines over the same rising `xs`. The y axis starts at 0."""

    title: str
    x_label: str
    y_label: str
    xs: Floats | Ints
    lines: Sequence[Line]
    y_style: str = "g"  # the format of its ticks
    x_is_log2: bool = False

    def points(self, line: Line) -> list[tuple[float, float]]:
        return [(self._x(x), self._y(y)) for x, y in zip(self.xs, line.values, strict=True)]

    def x_ticks(self) -> list[tuple[float, str]]:
        low, high = self._x_range
        whole = self.xs.dtype.kind == "i"
        step = _round_step(high - low, at_least=1 if whole else 0)
        ticks = np.arange(math.ceil(low / step), math.floor(high / step + 1e-9) + 1) * step
        return [(self._x(x), f"{2**x:,.0f}" if self.x_is_log2 else f"{x:g}") for x in ticks]

    def y_ticks(self) -> list[tuple[float, str]]:
        return [(self._y(y), format(y, self.y_style)) for y in self._y_values]

    @property
    def _x_range(self) -> tuple[float, float]:
        low, high = float(self.xs[0]), float(self.xs[-1])
        return (low, high) if high > low else (low - 1, high + 1)

    @property
    def _y_values(self) -> Floats:
        top = max(float(max(line.values)) for line in self.lines) or 1
        step = _round_step(top, at_least=0.01)
        return np.arange(math.ceil(top / step) + 1) * step

    def _x(self, value: float) -> float:
        return round(float(np.interp(value, self._x_range, (LEFT, RIGHT))), 1)

    def _y(self, value: float) -> float:
        return round(float(np.interp(value, (0, self._y_values[-1]), (BOTTOM, TOP))), 1)


def histogram_plot(
    title: str, x_label: str, counted: str, lines: Sequence[Line], *, x_is_log2: bool = False
) -> Plot:
    """Histograms as shares of their totals. A wide range is gathered into bands, to be smooth."""
    size = max(len(line.values) for line in lines)
    shares = np.array([padded(np.array(line.values), size) for line in lines])
    shares /= shares.sum(axis=1, keepdims=True)
    first, last = np.flatnonzero(shares.any(axis=0))[[0, -1]]
    if last - first >= _MOST_BANDS:
        last = (shares.cumsum(axis=1) < _SHOWN_SHARE).sum(axis=1).max()
    band = int(last - first) // _MOST_BANDS + 1
    starts = np.arange(first, last + 1, band)
    banded = np.add.reduceat(shares[:, : starts[-1] + band], starts, axis=1)
    return Plot(
        title,
        x_label if band == 1 else f"{x_label}, in bands of {band}",
        f"share of {counted}",
        starts + (band - 1) // 2,
        [Line(line.name, values, line.colour) for line, values in zip(lines, banded, strict=True)],
        ".0%",
        x_is_log2,
    )


def _round_step(span: float, at_least: float) -> float:
    """The least of 1, 2 or 5 times a power of ten that needs few enough ticks."""
    rough = max(span / _MOST_TICKS, at_least)
    power = 10.0 ** math.floor(math.log10(rough))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
