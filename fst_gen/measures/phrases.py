"""The lengths of noun phrases: those that a grammar marked, or else those that a chunker finds."""

import math
from importlib.util import find_spec

import numpy as np

from fst_gen.arrays import Ints, offsets_of, owners
from fst_gen.measures.chunker import noun_phrases
from fst_gen.text.passage import Passage

LONGEST_PHRASE = 6  # longer phrases are counted with these
_SAMPLE_WORDS = 200_000


def has_chunker() -> bool:
    return find_spec("textblob") is not None


def phrase_lengths(passage: Passage) -> Ints:
    """For each item, how many of its noun phrases have 1, 2, ... words: [items, LONGEST_PHRASE]."""
    plain = passage.spelled_out()
    starts, ends = (noun_phrases(plain) if plain.spans is None else plain.spans).T
    words_before = offsets_of(plain.vocabulary.is_word.take(plain.labels))
    sizes = np.minimum(words_before[ends] - words_before[starts], LONGEST_PHRASE)
    item = owners(np.searchsorted(starts, plain.offsets))
    cells = (item * LONGEST_PHRASE + sizes - 1)[sizes > 0]
    return np.bincount(cells, minlength=len(plain) * LONGEST_PHRASE).reshape(-1, LONGEST_PHRASE)


def phrase_histogram(passage: Passage) -> list[int]:
    """The same for a whole text, or for an even sample of a long one."""
    stride = max(math.ceil(passage.word_counts.sum() / _SAMPLE_WORDS), 1)
    sample = passage.take(np.arange(0, len(passage), stride))
    return [int(count) for count in phrase_lengths(sample).sum(axis=0)]
