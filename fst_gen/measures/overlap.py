"""How much a text repeats itself, and how much of it stands in a source."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from fst_gen.arrays import Array, Bools, Ints, distinct
from fst_gen.measures.copying import folded_words, run_hashes, word_runs
from fst_gen.text.passage import Passage

LONG_SENTENCE = 10  # tokens; shorter sentences, such as "Yes.", repeat in any text
RUN_SIZES = (3, 5, 8, 12)


def distinct_sentence_share(passage: Passage) -> float | None:
    """Among long sentences, the share that differ, case aside; None with fewer than two."""
    sentences = _sentences(passage.vocabulary.fold_ids.take(passage.labels), LONG_SENTENCE)
    return len(set(sentences)) / len(sentences) if len(sentences) > 1 else None


def repeated_trigram_share(passage: Passage) -> float | None:
    """The share of three-word runs that the text has used before; None with fewer than two."""
    runs = word_runs(passage.vocabulary, passage.labels, 3)
    return 1 - len(distinct(runs)) / len(runs) if len(runs) > 1 else None


@dataclass(frozen=True)
class Copying:
    """What a text shares with a source. Case and punctuation are set aside, as by --max-copy."""

    runs: dict[int, float | None]  # by size, the share of runs; None if the text has no such run
    sentences: float  # the share that stand whole in the source
    longest_run: int

    @classmethod
    def of(cls, text: Passage, source: Passage) -> "Copying":
        folded = _numbered_alike(text.vocabulary.fold_index, source.vocabulary.fold_index)
        own, theirs = (
            ids[folded_words(passage.vocabulary, passage.labels)]
            for passage, ids in zip((text, source), folded, strict=True)
        )

        @cache
        def copied(size: int) -> Bools:
            return _found_in(run_hashes(own, size), run_hashes(theirs, size))

        longest_known, too_long = 0, RUN_SIZES[0]
        while copied(too_long).any():
            longest_known, too_long = too_long, 2 * too_long
        known = set(_sentences(theirs))
        return cls(
            runs={size: _share(copied(size)) for size in RUN_SIZES},
            sentences=_share(np.array([s in known for s in _sentences(own)])) or 0.0,
            longest_run=bisect_left(
                range(1, too_long), True, lo=longest_known, key=lambda n: not copied(n).any()
            ),
        )


def unseen_trigram_share(text: Passage, source: Passage) -> float:
    """The share of a text's tokens that a trigram model of the source could not have written."""
    numbers = _numbered_alike(text.vocabulary.tokens, source.vocabulary.tokens)
    own, theirs = (
        _trigrams(ids[passage.labels]) for passage, ids in zip((text, source), numbers, strict=True)
    )
    return float(np.mean(~_found_in(own, theirs)))


def _found_in(hashes: Array, known: Array) -> Bools:
    """Whether each hash, in sorted order, is known. Ten times as quick as `np.isin`."""
    hashes, known = np.sort(hashes), np.sort(known)
    return np.searchsorted(known, hashes, side="right") > np.searchsorted(known, hashes)


def _trigrams(ids: Ints) -> Array:
    """A hash of each token with the two before it. A sentence starts from an empty history."""
    starts = np.flatnonzero(np.roll(ids, 1) == 0)
    return run_hashes(np.insert(ids, starts.repeat(2), -1), 3)


def _numbered_alike(*vocabularies: Iterable[str]) -> Sequence[Ints]:
    """Each vocabulary's forms in one numbering. The boundary, which has no form, is 0."""
    numbers = {"": 0}
    return [
        np.array([numbers.setdefault(form, len(numbers)) for form in forms], np.int32)
        for forms in vocabularies
    ]


def _sentences(ids: Ints, shortest: int = 1) -> list[bytes]:
    """Each sentence of at least `shortest` ids, in a form that can go in a set."""
    data, width = ids.tobytes(), ids.itemsize
    ends = pairwise([-1, *np.flatnonzero(ids == 0).tolist()])
    return [data[(last + 1) * width : end * width] for last, end in ends if end - last > shortest]


def _share(marks: Bools) -> float | None:
    return float(marks.mean()) if len(marks) else None
