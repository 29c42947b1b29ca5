"""Distributions of sentence length, and the models that the paper suggests for them."""

import math
from typing import Any, Literal, get_args

import numpy as np

from fst_gen.arrays import Array, Floats
from fst_gen.errors import FstGenError
from fst_gen.maxent import tilt

LengthModel = Literal["empirical", "geometric", "negative-binomial", "k-mixture"]
LENGTH_MODELS: tuple[LengthModel, ...] = get_args(LengthModel)

MAX_LENGTH = 3_000  # that a norm or --length may ask for
_NEGLIGIBLE_TAIL = 1e-4


def padded(histogram: Array, size: int) -> Floats:
    """A histogram cut or filled with zeros to `size` entries."""
    return np.pad(histogram[:size].astype(float), (0, max(size - len(histogram), 0)))


def list_lengths(weights: Array) -> str:
    """The lengths that have weight, as in "3, 5 to 9"."""
    edges = np.flatnonzero(np.diff(weights > 0, prepend=False, append=False)).reshape(-1, 2)
    spans = [str(low) if high == low + 1 else f"{low} to {high - 1}" for low, high in edges]
    return ", ".join(spans[:8]) + (", ..." if spans[8:] else "") or "none in its range"


def distance(one: Array, other: Array) -> float:
    """The total variation distance between two histograms, each scaled to sum to 1."""
    size = max(len(one), len(other))
    difference = padded(one, size) / one.sum() - padded(other, size) / other.sum()
    return float(np.abs(difference).sum() / 2)


def misfit(one: Array, other: Array) -> float:
    """In words: how far apart the means of two histograms are, and less gravely, their shapes."""
    size = max(len(one), len(other))
    carried = np.cumsum(padded(one, size) / one.sum() - padded(other, size) / other.sum())
    return float(abs(carried.sum()) + np.abs(carried).sum() / 4)  # the earth mover's distance


def with_moments(log_weights: Floats, mean: float, sd: float | None = None) -> Floats:
    """The distribution nearest to some weights that has these moments, or as nearly as it can."""
    lengths, scale = np.flatnonzero(log_weights > -np.inf), max(mean if sd is None else sd, 1)
    offset = (lengths - mean) / scale
    features = [offset] if sd is None else [offset, offset**2 - (sd / scale) ** 2]
    probs = np.zeros(len(log_weights))
    probs[lengths] = tilt(np.stack(features, axis=1)[None], log_weights[lengths]).probs
    return probs


def rounded_to_counts(histogram: Array, n: int) -> Floats:
    """The histogram of n sentences that is nearest to a distribution; few cannot come near."""
    counts, remainders = np.divmod(histogram * (n / histogram.sum()), 1)
    counts[np.argsort(-remainders)[: n - int(counts.sum())]] += 1
    return np.asarray(counts)


def moments(histogram: Array) -> tuple[float, float]:
    """The mean and the variance of the distribution that a histogram describes."""
    values = np.arange(len(histogram))
    mean = float(np.average(values, weights=histogram))
    return mean, float(np.average((values - mean) ** 2, weights=histogram))


def median(histogram: Array) -> float:
    """The middle value of a histogram of whole counts, or halfway between the middle two."""
    so_far = np.cumsum(histogram)
    return float(np.searchsorted(so_far, [(so_far[-1] + 1) // 2, so_far[-1] // 2 + 1]).mean())


def binomial_variance(mean: float) -> float:
    """The paper's yardstick: the variance if each token had the same chance to end a sentence."""
    return mean * (mean + 1)


def misfits(histogram: Array) -> dict[str, float]:
    """The distance from a histogram to each model fitted to it."""
    return {
        model: distance(histogram, smoothed(histogram, model))
        for model in LENGTH_MODELS
        if model != "empirical"
    }


def smoothed(histogram: Array, model: LengthModel) -> Floats:
    """P(n) under a model with the histogram's mean, up to where the tail is negligible.

    Models start at length 1 unless the text has empty sentences, as the paper's tokenizer allows.
    """
    if model not in LENGTH_MODELS:
        raise FstGenError(f"No length model {model!r}. Choose from {', '.join(LENGTH_MODELS)}.")
    shortest = 0 if histogram[0] else 1
    shares: Floats = histogram / histogram.sum()
    mean, variance = moments(histogram[shortest:])
    if model == "empirical" or mean == 0:
        return shares
    extra = np.arange(MAX_LENGTH + 1 - shortest)
    if model == "geometric":
        probs = _geometric(extra, mean)
    elif model == "negative-binomial":
        probs = _negative_binomial(extra, mean, variance)
    else:  # Katz (1996): the shortest length has its own share, and the rest are geometric
        longer = 1 - shares[shortest]
        probs = np.append(1 - longer, longer * _geometric(extra[:-1], max(mean / longer - 1, 0)))
    probs = probs[: np.searchsorted(np.cumsum(probs), 1 - _NEGLIGIBLE_TAIL) + 1]
    return np.pad(probs / probs.sum(), (shortest, 0))


def _geometric(extra: Array, mean: float) -> Floats:
    return np.asarray((mean / (mean + 1)) ** extra / (mean + 1))


def _negative_binomial(extra: Array, mean: float, variance: float) -> Floats:
    """Fitted by moments. A text with no more variance than a Poisson gets that limit."""
    variance = max(variance, mean * (1 + 1e-6))
    success = mean / variance
    size = mean * success / (1 - success)
    log_ratios = np.log((extra[:-1] + size) / (extra[:-1] + 1) * (1 - success))
    return np.asarray(np.exp(size * math.log(success) + np.append(0, np.cumsum(log_ratios))))


def length_figures(histogram: Array) -> dict[str, Any]:
    """The fields of `Stats` that follow from a histogram of sentence lengths."""
    mean, variance = moments(histogram)
    return {
        "lengths": histogram.tolist(),
        "mean_length": mean,
        "length_variance": variance,
        "binomial_variance": binomial_variance(mean),
        "length_misfits": misfits(histogram) if mean < MAX_LENGTH else None,
    }
