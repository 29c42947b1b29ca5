"""Every measure of one text, together."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.measures import diversity, lengths, overlap
from fst_gen.measures.lexicons import built_in, rate_names, rate_per_thousand
from fst_gen.measures.phrases import phrase_histogram
from fst_gen.text.passage import Passage
from fst_gen.text.prose import render
from fst_gen.text.tokens import Tokenizer, unit_of_length

_SAMPLE_CHARS = 600

# The histograms that a text and a norm are compared by.
COMPARED = ("lengths", "types_per_bin", "gaps_within_bins", "phrase_lengths")


@dataclass(frozen=True)
class WordGaps:
    """The distances between successive occurrences of one word."""

    word: str
    count: int
    mean: float
    median: float


@dataclass(frozen=True)
class Stats:
    """The figures of a text, or those that a reviewer file records.

    A figure is None if it was not measured, or if the text is too short for it; `undefined` then
    says what it needs. A histogram's entry n is for the value n. A gap is an inter-token distance.
    """

    name: str
    tokenizer: Tokenizer
    bin_size: int
    tokens: int | None = None
    words: int | None = None
    sentences: int | None = None
    mean_length: float | None = None
    length_variance: float | None = None
    binomial_variance: float | None = None
    length_misfits: Mapping[str, float] | None = None  # the distance to each length model
    ttr: float | None = None
    yule_k: float | None = None
    mean_gap: float | None = None
    median_gap: float | None = None
    word_gaps: Sequence[WordGaps] = ()  # for the commonest words
    distinct_sentences: float | None = None
    repeated_trigrams: float | None = None
    rates: Mapping[str, float] | None = None  # per 1,000 words
    mean_phrase_length: float | None = None
    lengths: Sequence[float] | None = None
    types_per_bin: Sequence[float] | None = None
    gaps_within_bins: Sequence[float] | None = None
    gap_octaves: Sequence[float] | None = None  # entry n counts gaps from 2**n to 2**(n + 1) − 1
    phrase_lengths: Sequence[float] | None = None
    distances: Mapping[str, float | None] | None = None  # from a norm, for each of its histograms
    copied: overlap.Copying | None = None  # from a source
    undefined: Mapping[str, str] = field(default_factory=dict)
    sample: str = ""  # a few lines of the text

    @property
    def unit(self) -> str:
        """What lengths, bins and gaps are counted in."""
        return unit_of_length(self.tokenizer)

    def distances_from(self, norm: "Stats") -> dict[str, float | None]:
        """The total variation distance from each histogram that the norm has."""
        pairs = {name: (getattr(self, name), getattr(norm, name)) for name in COMPARED}
        return {
            name: None if own is None else lengths.distance(np.array(own), np.array(wanted))
            for name, (own, wanted) in pairs.items()
            if wanted is not None
        }

    def to_dict(self) -> dict[str, Any]:
        """The figures as JSON values, without any of the text's sentences."""
        return {name: value for name, value in asdict(self).items() if name != "sample"}

    def __repr__(self) -> str:
        size = "" if self.words is None else f": {self.words:,} words"
        mean = "" if self.mean_length is None else f", mean length {self.mean_length:.1f}"
        return f"<Stats of {self.name}{size}{mean}>"


def measure(
    passage: Passage,
    name: str,
    *,
    bin_size: int = diversity.BIN_SIZE,
    per_word: int = 0,
    phrases: bool = False,
    lexicons: Mapping[str, Sequence[str]] | None = None,
) -> Stats:
    """`per_word` is the number of words, commonest first, whose gaps are given one by one."""
    diversity.check_bin_size(bin_size)
    passage = passage.spelled_out()
    # Numpy would otherwise widen the labels afresh for each of many look-ups.
    passage = replace(passage, labels=passage.labels.astype(np.intp))
    tokens = passage.bin_tokens()
    words, sentences = int(passage.word_counts.sum()), len(passage.sentence_lengths)
    types = diversity.types_per_bin(tokens, bin_size)
    has_words = words and passage.vocabulary.tokenizer != "letters"
    figures = {
        **lengths.length_figures(np.bincount(passage.sentence_lengths)),
        **_gap_figures(tokens, list(passage.vocabulary.fold_index), per_word),
        **(phrase_figures(phrase_histogram(passage)) if phrases else {}),
        "ttr": diversity.type_token_ratio(types),
        "types_per_bin": _listed(types),
        "gaps_within_bins": _listed(diversity.gaps_within_bins(tokens, bin_size)),
        "yule_k": diversity.yule_k(np.bincount(tokens)),
        "distinct_sentences": overlap.distinct_sentence_share(passage),
        "repeated_trigrams": overlap.repeated_trigram_share(passage),
        "rates": _rates(passage, lexicons or {}) if has_words else None,
    }
    if sentences < 2:
        figures |= {"length_variance": None, "length_misfits": None}
    needs = _needs(bin_size, passage.vocabulary.unit)
    return Stats(
        name,
        passage.vocabulary.tokenizer,
        bin_size,
        tokens=len(passage.labels) - sentences,
        words=words,
        sentences=sentences,
        undefined={figure: needs[figure] for figure, value in figures.items() if value is None},
        sample=excerpt(passage),
        **figures,
    )


def phrase_figures(counts: Sequence[float]) -> dict[str, Any]:
    """The fields of `Stats` that follow from the numbers of noun phrases of 1, 2, ... words."""
    histogram = np.array([0, *counts])
    mean = lengths.moments(histogram)[0] if histogram.any() else None
    return {"phrase_lengths": _listed(histogram), "mean_phrase_length": mean}


def _run_on(passage: Passage) -> str:
    return " ".join(render(passage))


def excerpt(passage: Passage, printed: Callable[[Passage], str] = _run_on) -> str:
    """A few lines of prose: from the middle of a long text, to pass over any title page."""
    start = len(passage.labels) // 2 if len(passage.labels) > 2 * _SAMPLE_CHARS else 0
    first, last = np.searchsorted(passage.offsets, [start, start + _SAMPLE_CHARS], side="right")
    prose = printed(passage.take(np.arange(first - 1, min(last, len(passage)))))
    return prose if len(prose) <= _SAMPLE_CHARS else prose[:_SAMPLE_CHARS].rsplit(" ", 1)[0] + " …"


def _gap_figures(tokens: Ints, forms: Sequence[str], per_word: int) -> dict[str, Any]:
    gaps, offsets = diversity.gaps_by_word(tokens)
    if not len(gaps):
        return dict.fromkeys(("mean_gap", "median_gap", "gap_octaves"))
    repeats = np.diff(offsets)
    commonest = np.argsort(-repeats, kind="stable")[: min(per_word, np.count_nonzero(repeats))]
    by_word = {forms[word]: gaps[offsets[word] : offsets[word + 1]] for word in commonest}
    histogram = np.bincount(gaps)
    octave_starts = 2 ** np.arange((len(histogram) - 1).bit_length())
    return {
        "mean_gap": float(gaps.mean()),
        "median_gap": lengths.median(histogram),
        "gap_octaves": np.add.reduceat(histogram, octave_starts).tolist(),
        "word_gaps": [
            WordGaps(word, len(own) + 1, float(own.mean()), float(np.median(own)))
            for word, own in by_word.items()
        ],
    }


def _rates(passage: Passage, lexicons: Mapping[str, Sequence[str]]) -> dict[str, float | None]:
    lists = {**{name: built_in(name) for name in rate_names()}, **lexicons}
    return {name: rate_per_thousand(passage, entries) for name, entries in lists.items()}


def _listed(histogram: Ints) -> list[int] | None:
    return histogram.tolist() if histogram.any() else None


def _needs(bin_size: int, unit: str) -> dict[str, str]:
    """What a text must have for each figure that may be undefined."""
    figures_by_need = {
        "two sentences": ("length_variance",),
        f"two sentences, and a mean length under {lengths.MAX_LENGTH:,}": ("length_misfits",),
        f"a whole bin of {bin_size} {unit}": ("ttr", "types_per_bin"),
        f"a word that occurs twice in a whole bin of {bin_size} {unit}": ("gaps_within_bins",),
        f"two {unit}": ("yule_k",),
        "a word that occurs twice": ("mean_gap", "median_gap", "gap_octaves"),
        f"two sentences of {overlap.LONG_SENTENCE} or more tokens": ("distinct_sentences",),
        "two runs of three words": ("repeated_trigrams",),
        "a word": ("rates",),
        "a noun phrase": ("phrase_lengths", "mean_phrase_length"),
    }
    return {name: f"needs {need}" for need, names in figures_by_need.items() for name in names}
