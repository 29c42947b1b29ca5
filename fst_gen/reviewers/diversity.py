"""The diversity reviewer: the pattern of repeats in fixed bins, after the paper's section 4(b)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from fst_gen.arrays import Bools, Floats, Ints
from fst_gen.calls import called_like
from fst_gen.errors import FstGenError
from fst_gen.measures.diversity import (
    BIN_SIZE,
    Repeats,
    check_bin_size,
    gaps_within_bins,
    so_far,
    type_token_ratio,
    types_per_bin,
)
from fst_gen.measures.lengths import distance
from fst_gen.options import Settings
from fst_gen.reviewers.diversity_scene import Events, Scene
from fst_gen.reviewers.diversity_templates import Templates
from fst_gen.reviewers.kinds.base import Reviewer
from fst_gen.reviewers.kinds.features import Context, FeatureReviewer, Finding
from fst_gen.reviewers.norms_file import Measurement, dense, sparse
from fst_gen.text.passage import Passage
from fst_gen.validation import checked, checked_table

MIN_BINS = 20
_TTR_TOLERANCE, _DISTANCE_TOLERANCE = 0.003, 0.03
_HELD_OUT_EVERY = 3
_MOST_SELECTED = 10
_TRAINING_Z, _HELD_OUT_Z = 3.0, 1.65  # how clearly a feature must set the norm apart


@called_like("TypeTokenRatio(0.8)")
@dataclass(frozen=True)
class TypeTokenRatio(FeatureReviewer):
    """A stated share of distinct words in each bin."""

    ratio: float
    bin_size: int = BIN_SIZE
    subject = "diversity"
    reads_context = adds_up = True

    def __post_init__(self) -> None:
        check_bin_size(self.bin_size)
        if not 0 < self.ratio <= 1:
            raise FstGenError(f"{self}: give a ratio above 0 and up to 1, such as 0.85.")

    @classmethod
    def from_option(cls, value: float, settings: Settings) -> Iterable[Reviewer]:
        return [cls(value, BIN_SIZE if settings.bin_size is None else settings.bin_size)]

    def figures(self) -> dict[str, Any]:
        return {"ttr": self.ratio, "bin_size": self.bin_size}

    def to_json(self) -> dict[str, dict[str, Any]]:
        return {"diversity": self.figures()}

    def targets(self) -> dict[str, float]:
        return {"TTR": self.ratio}

    def count(self, items: Passage, context: Context) -> tuple[Floats, Floats]:
        scene = Scene.of(items, context, self.bin_size)
        bins = scene.repeats.bin_of(scene.repeats.repeated)
        repeats = scene.tabulate([Events(bins, bins * 0, 1)])
        return scene.sizes[:, None] - repeats, scene.sizes * 1.0

    def findings(self, targets: Floats, achieved: Floats) -> list[Finding]:
        return [Finding("TTR", float(targets[0]), float(achieved[0]), _TTR_TOLERANCE)]

    def __str__(self) -> str:
        return f"--ttr {self.ratio:g}"


@dataclass(frozen=True)
class Diversity(FeatureReviewer):
    """A writer's vocabulary diversity, as figures that name none of the writer's content words.

    The features are, per bin: its repeats, which fix the TTR; whether it has a first, second, ...
    repeat; repeats at each distance; how many repeats it ends with; and the `selected` ones of the
    paper's templates, whose rates in the training and the held-out bins are in `templates`.
    The second and the fourth both fix the histogram of types: one lets the sentences within a
    bin work towards it, and the other lets the sentence that completes the bin settle it.
    """

    types_per_bin: Sequence[float]  # a histogram over 0 to the size of a bin
    distances: Sequence[float]  # a histogram of inter-token distance within bins
    templates: Mapping[str, Sequence[float]] = field(default_factory=dict)
    keep_closed_class: bool = False
    selected: Sequence[str] = ()
    subject = "diversity"
    reads_context = adds_up = True
    most_candidates = 32

    def __post_init__(self) -> None:
        check_bin_size(self.bin_size)
        rates = [rate for pair in self.templates.values() for rate in pair]
        if not (
            all(0 <= n < 1e300 for n in (*self.types_per_bin, *self.distances, *rates))
            and any(self.types_per_bin)
            and len(self.distances) == self.bin_size
            and all(len(pair) == 2 for pair in self.templates.values())
        ):
            raise FstGenError("The figures for diversity must be counts and rates of 0 or more.")
        self._patterns.columns(list(self.templates))

    @classmethod
    def of(cls, text: Passage, name: str, bin_size: int, keep_closed_class: bool) -> "Diversity":
        tokens = text.bin_tokens()
        if (bins := len(tokens) // bin_size) < MIN_BINS:
            raise FstGenError(
                f"{name}: too short to fit diversity. It has {len(tokens):,} "
                f"{text.vocabulary.unit}; use {MIN_BINS * bin_size:,} or more, or state --ttr."
            )
        patterns = Templates(bin_size, keep_closed_class)
        in_bin, keys = patterns.events(Repeats.in_bins(tokens, bin_size), text.vocabulary)
        is_held_out = np.arange(bins) % _HELD_OUT_EVERY == 0
        held_out = is_held_out[in_bin]
        training = np.bincount(keys[~held_out], minlength=patterns.size)
        checking = np.bincount(keys[held_out], minlength=patterns.size)
        rates = np.stack([training / (~is_held_out).sum(), checking / is_held_out.sum()], 1)
        return cls(
            types_per_bin(tokens, bin_size).tolist(),
            gaps_within_bins(tokens, bin_size).tolist(),
            {
                patterns.name(key): rates[key].round(5).tolist()
                for key in patterns.commonest(training)
            },
            keep_closed_class,
        )

    @property
    def bin_size(self) -> int:
        return len(self.types_per_bin) - 1

    @cached_property
    def _patterns(self) -> Templates:
        return Templates(self.bin_size, self.keep_closed_class)

    @cached_property
    def _columns(self) -> Ints:
        return self._patterns.columns(self.selected)

    @cached_property
    def _positions(self) -> Bools:
        return self._patterns.positions_in(self.selected)

    @cached_property
    def _most_repeats(self) -> int:
        """One more than any bin of the norm has; the author is told that this is too many."""
        return min(
            self.bin_size - int(np.flatnonzero(self.types_per_bin)[0]) + 1, self.bin_size - 1
        )

    def suited_to(self, sample: Passage) -> Self:
        """Select the template features that set the norm's training bins apart from the author.

        A feature stays only if the held-out bins show the same difference. One that stood out
        by chance fails that check, and fitting it would copy the noise of the reference text.
        """
        tokens, names = sample.bin_tokens(), list(self.templates)
        bins = len(tokens) // self.bin_size
        if not (names and bins):
            return self
        repeats = Repeats.in_bins(tokens, self.bin_size)
        _, keys = self._patterns.events(repeats, sample.vocabulary)
        own = np.bincount(self._patterns.columns(names)[keys] + 1, minlength=len(names) + 1)[1:]
        rates = np.array(list(self.templates.values()))
        norm_bins = np.array([_HELD_OUT_EVERY - 1, 1]) * sum(self.types_per_bin) / _HELD_OUT_EVERY
        pooled = ((rates @ norm_bins + own) / (norm_bins.sum() + bins)).clip(1e-6, 1 - 1e-6)
        error = np.sqrt(np.outer(pooled * (1 - pooled), 1 / norm_bins + 1 / bins))
        training_z, held_out_z = ((rates - own[:, None] / bins) / error).T
        passed = (abs(training_z) > _TRAINING_Z) & (held_out_z * np.sign(training_z) > _HELD_OUT_Z)
        best = [index for index in np.argsort(-abs(training_z), kind="stable") if passed[index]]
        return replace(self, selected=[names[index] for index in best[:_MOST_SELECTED]])

    def targets(self) -> dict[str, float]:
        bins = sum(self.types_per_bin)
        at_least = np.cumsum(self.types_per_bin)[::-1] / bins  # by the number of repeats
        shares = [_HELD_OUT_EVERY - 1, 1]
        return {
            "repeats": float(at_least[1:].sum()),
            **{f"repeat {n}": float(at_least[n]) for n in range(1, self._most_repeats + 1)},
            **{f"distance {d}": self.distances[d] / bins for d in range(1, self.bin_size)},
            **{
                f"ends with {n} repeats": self.types_per_bin[-1 - n] / bins
                for n in range(self._most_repeats)
            },
            **{f: float(np.average(self.templates[f], weights=shares)) for f in self.selected},
        }

    def count(self, items: Passage, context: Context) -> tuple[Floats, Floats]:
        scene = Scene.of(items, context, self.bin_size)
        repeats, repeated = scene.repeats, scene.repeats.repeated
        bins, rank = repeats.bin_of(repeated), so_far(repeats.gap > 0)
        completed = np.flatnonzero(repeats.is_counted[-1])
        events = [
            Events(bins, bins * 0, 1),
            Events(bins, rank.take(repeated).astype(np.int64) - 1, self._most_repeats),
            Events(bins, repeats.gap_of(repeated) - 1, self.bin_size - 1),
            Events(completed, rank[-1].take(completed), self._most_repeats),
        ]
        if self.selected:
            bins, keys = self._patterns.events(repeats, items.vocabulary, self._positions)
            events.append(Events(bins, self._columns.take(keys), len(self.selected)))
        return scene.tabulate(events), scene.sizes / self.bin_size

    def findings(self, targets: Floats, achieved: Floats) -> list[Finding]:
        most, size = self._most_repeats, self.bin_size
        both = np.stack([targets, achieved])
        ratios = (1 - both[:, 0] / size).tolist()
        by_repeats = -np.diff(both[:, 1 : most + 1], prepend=1, append=0).clip(max=0)
        by_distance = both[:, most + 1 : most + size] + 1e-12
        return [
            Finding("TTR", ratios[0], ratios[1], _TTR_TOLERANCE),
            Finding("types-per-bin distance", 0, distance(*by_repeats), _DISTANCE_TOLERANCE),
            Finding("inter-token distance", 0, distance(*by_distance), _DISTANCE_TOLERANCE),
        ]

    def summary(self) -> str:
        return (
            f"TTR {type_token_ratio(np.array(self.types_per_bin)):.3f} in bins of {self.bin_size}"
        )

    def figures(self) -> dict[str, Any]:
        return {
            "ttr": type_token_ratio(np.array(self.types_per_bin)),
            "bin_size": self.bin_size,
            "types_per_bin": self.types_per_bin,
            "gaps_within_bins": self.distances if any(self.distances) else None,
        }

    def to_json(self) -> dict[str, dict[str, Any]]:
        table = {
            "bin_size": self.bin_size,
            "types_per_bin": sparse(self.types_per_bin),
            "distances": sparse(self.distances),
            "keep_closed_class": self.keep_closed_class,
            "templates": self.templates,
        }
        return {"diversity": table}

    def __str__(self) -> str:
        return "--match diversity"


def measure(text: Passage, name: str, how: Measurement) -> list[Reviewer]:
    return [Diversity.of(text, name, how.bin_size, how.keep_closed_class)]


def read(tables: dict[str, Any], name: str) -> list[Reviewer]:
    if "diversity" not in tables:
        return []
    if "ttr" in (table := checked("it", tables.pop("diversity"), dict[str, Any])):
        table = checked_table(table, {"ttr": float, "bin_size": int})
        return [TypeTokenRatio(table["ttr"], table.get("bin_size", BIN_SIZE))]
    histograms = dict.fromkeys(["types_per_bin", "distances"], Any)
    others = {"bin_size": int, "keep_closed_class": bool, "templates": dict[str, list[float]]}
    table = checked_table(table, histograms | others, required=histograms)
    check_bin_size(size := table.pop("bin_size", BIN_SIZE))
    types, distances = table.pop("types_per_bin"), table.pop("distances")
    return [Diversity(dense(types, size), dense(distances, size - 1), **table)]
