"""The n-gram author: an unsmoothed Markov model, so it says only n-grams that it has read."""

import math
from collections.abc import Sequence

import numpy as np

from fst_gen.arrays import Array, Floats, Ints, number_distinct, run_starts
from fst_gen.authors.base import SentenceAuthor
from fst_gen.errors import FstGenError
from fst_gen.labels import BOUNDARY, EPSILON
from fst_gen.machine.lattice import FINAL, START, Lattice
from fst_gen.machine.sweep import pushed
from fst_gen.text.corpus import Corpus, Source, tokenize_sources
from fst_gen.text.tokens import Tokenizer

MAX_ORDER = 5


def train_ngram(
    sources: Sequence[Source],
    *,
    order: int = 3,
    tokenizer: Tokenizer = "natural",
    weights: Sequence[float] | None = None,
) -> SentenceAuthor:
    """Sources are pooled, unless `weights` gives each one its share of the sentences."""
    if order not in range(1, MAX_ORDER + 1):
        raise FstGenError(f"--order is {order}, but must be from 1 to {MAX_ORDER}.")
    if weights and (len(weights) != len(sources) or not all(0 < w < math.inf for w in weights)):
        raise FstGenError(
            f"--weight is given as {list(weights)} for {len(sources)} sources. "
            "Give one number above 0 for each source, or none at all."
        )
    corpus = tokenize_sources(sources, tokenizer)
    passage = corpus.passage
    token_weights = None
    if weights:
        shares = np.divide(weights, corpus.sentence_counts)
        token_weights = shares.repeat(corpus.sentence_counts).repeat(np.diff(passage.offsets))
    if order == 1:
        lattice = _unigram_lattice(corpus, token_weights)
    else:
        states = _history_states(corpus, order)
        lattice = _counted(corpus, states, token_weights)
    name = ", ".join(source.name for source in sources[:3]) + (", ..." if sources[3:] else "")
    return SentenceAuthor(name, passage.vocabulary, lattice.folded(), order, passage.labels)


def _history_states(corpus: Corpus, order: int) -> Ints:
    """The state after each token: its last order − 1 labels and the marks that are open."""
    labels, size = corpus.passage.labels, len(corpus.passage.vocabulary)
    key: Ints = corpus.open_marks.astype(np.int64)
    earlier, ends = labels, corpus.passage.offsets[1:] - 1
    for back in range(order - 1):
        if back:  # a history never reaches back past the start of its sentence
            earlier = np.roll(earlier, 1)
            earlier[ends] = BOUNDARY
        if int(key.max()) * size >= 2**62:
            key = number_distinct(key)[1]
        key *= size
        key += earlier
    key[ends] = 0
    states = number_distinct(key)[1]
    states += FINAL
    return states


def _counted(corpus: Corpus, after: Ints, weights: Floats | None) -> Lattice:
    """An arc for each pair of states that the text passes between, with its relative frequency."""
    keys = np.roll(after, 1)  # worked on in place, since it has an entry for every token
    keys[corpus.passage.offsets[:-1]] = START
    keys <<= 32
    keys |= after
    ordered = np.sort(keys)
    firsts = np.flatnonzero(run_starts(ordered))
    pairs, counts = ordered.take(firsts), np.diff(firsts, append=len(keys))
    if weights is not None:
        counts = np.bincount(np.searchsorted(pairs, keys), weights)
    source, target = pairs >> 32, pairs & 0xFFFFFFFF
    last_label = np.empty(after.max() + 1, np.int32)
    last_label[after] = corpus.passage.labels
    return _normalised(corpus, source, last_label.take(target), target, counts)


def _normalised(corpus: Corpus, source: Ints, label: Ints, target: Ints, count: Array) -> Lattice:
    cost = np.log(np.bincount(source, count).take(source) / count)
    return Lattice.from_arcs(source, label, target, cost, corpus.passage.vocabulary.steps)


def _unigram_lattice(corpus: Corpus, weights: Floats | None) -> Lattice:
    """Tokens drawn independently, except that marks stay paired and no mark follows a mark.

    For each set of open marks there is a state that needs a word and one that takes any token.
    """
    labels, vocabulary = corpus.passage.labels, corpus.passage.vocabulary
    is_word = vocabulary.steps[labels] > 0
    is_boundary = labels == BOUNDARY
    closing_state, first_state = FINAL + 1, FINAL + 2
    needs_word = first_state + 2 * corpus.open_marks.astype(np.int64)
    after = np.where(np.roll(is_boundary, -1) & ~is_word, closing_state, needs_word + is_word)
    after[is_boundary] = FINAL
    before = np.where(np.roll(after, 1) == closing_state, closing_state, np.roll(needs_word, 1) + 1)

    moves, move = number_distinct(before << 31 | after)
    keys, arc_of_token = number_distinct(move * len(vocabulary) + labels)
    count = np.bincount(arc_of_token, weights)
    move, label = np.divmod(keys, len(vocabulary))
    source, target = np.divmod(moves[move], 1 << 31)
    words = vocabulary.steps[label] > 0
    # The paper's sentences may be empty, which makes its unigram lengths exactly geometric.
    first = first_state + (vocabulary.tokenizer == "paper")
    lattice = _normalised(
        corpus,
        np.concatenate([[START], source, source[words] - 1]),
        np.concatenate([[EPSILON], label, label[words]]),
        np.concatenate([[first], target, target[words]]),
        np.concatenate([[1], count, count[words]]),
    )
    return pushed(lattice.trimmed())
