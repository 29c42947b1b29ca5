"""The two ways of imposing a norm that the paper describes only to reject (its section 3)."""

from dataclasses import replace

import numpy as np

from fst_gen.arrays import Ints
from fst_gen.labels import BOUNDARY, RESERVED
from fst_gen.text.passage import Passage
from fst_gen.text.vocabulary import Vocabulary


def with_random_boundaries(text: Passage, norm: Passage, rng: np.random.Generator) -> Passage:
    """The text without its closing marks, cut into sentences as long as the norm's.

    Each new sentence takes the length and the closing mark of one of the norm's, drawn at random.
    Both are in the paper's tokens. Tokens after the last whole sentence are dropped.
    """
    kept = text.labels[text.vocabulary.steps[text.labels] > 0]
    drawn = rng.integers(len(norm), size=len(kept))
    ends = np.cumsum(norm.sentence_lengths[drawn])
    drawn, ends = drawn[ends <= len(kept)], ends[ends <= len(kept)]
    # The norm's tokens follow the text's in one vocabulary.
    tokens = [*text.vocabulary.tokens[len(RESERVED) :], *norm.vocabulary.tokens[len(RESERVED) :]]
    marks = norm.labels[norm.offsets[drawn + 1] - 2] + len(text.vocabulary) - len(RESERVED)
    closings = np.stack([marks, np.full_like(marks, BOUNDARY)], axis=1).ravel()
    labels = np.insert(kept[: ends.max(initial=0)], ends.repeat(2), closings)
    return Passage.of_sentences(Vocabulary.of(tokens, "paper"), labels)


def with_swapped_words(text: Passage, norm: Passage) -> Passage:
    """The text with its nth commonest word replaced by the norm's nth commonest.

    Punctuation stays, and so do words that rank beyond the end of the norm's vocabulary.
    """
    tokens = list(text.vocabulary.tokens)
    for own, theirs in zip(_ranked_words(text), _ranked_words(norm), strict=False):
        tokens[own] = norm.vocabulary.tokens[theirs]
    return replace(text, vocabulary=replace(text.vocabulary, tokens=tokens))


def _ranked_words(passage: Passage) -> Ints:
    """Labels, commonest first; ties go to the lower label."""
    order = np.argsort(-np.bincount(passage.labels), kind="stable")
    return order[passage.vocabulary.is_word[order]]
