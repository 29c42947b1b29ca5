"""The lengths of noun phrases: those that a grammar marked, or else those that a chunker finds."""

import math
from importlib.util import find_spec

import numpy as np

from fst_gen.arrays import Ints, offsets_of
from fst_gen.errors import import_extra
from fst_gen.text.passage import Passage

LONGEST_PHRASE = 6  # longer phrases are counted with these
_SAMPLE_WORDS = 200_000


def has_chunker() -> bool:
    return find_spec("textblob") is not None


def phrase_lengths(passage: Passage) -> Ints:
    """For each item, how many of its noun phrases have 1, 2, ... words: [items, LONGEST_PHRASE]."""
    plain = passage.spelled_out()
    starts, ends = (_chunked(plain) if plain.spans is None else plain.spans).T
    words_before = offsets_of(plain.vocabulary.is_word[plain.labels])
    sizes = np.minimum(words_before[ends] - words_before[starts], LONGEST_PHRASE)
    item = np.searchsorted(plain.offsets, starts, side="right") - 1
    cells = (item * LONGEST_PHRASE + sizes - 1)[sizes > 0]
    return np.bincount(cells, minlength=len(plain) * LONGEST_PHRASE).reshape(-1, LONGEST_PHRASE)


def phrase_histogram(passage: Passage) -> list[int]:
    """The same for a whole text or, since the chunker is slow, an even sample of a long one."""
    stride = max(math.ceil(passage.word_counts.sum() / _SAMPLE_WORDS), 1)
    sample = passage.take(np.arange(0, len(passage), stride))
    return [int(count) for count in phrase_lengths(sample).sum(axis=0)]


def _chunked(passage: Passage) -> Ints:
    """Spans by TextBlob's English chunker, which works offline."""
    parser = import_extra("textblob.en", extra="phrases", needed_for="Finding noun phrases").parser
    tokens = [token or "." for token in passage.vocabulary.tokens]  # a boundary ends any phrase
    spans: list[list[int]] = []
    for index, start in enumerate(passage.offsets[:-1].tolist()):
        tagged = parser.find_tags([tokens[label] for label in passage.item(index).tolist()])
        for place, (_, _, chunk, *_) in enumerate(parser.find_chunks(tagged), start):
            if chunk == "I-NP" and spans and spans[-1][1] == place:
                spans[-1][1] += 1
            elif chunk.endswith("-NP"):
                spans.append([place, place + 1])
    return np.array(spans, np.int64).reshape(-1, 2)
