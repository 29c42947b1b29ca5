"""Many short texts together meet the norms that one long text does."""

import json
from collections import Counter

import numpy as np
import pytest
from conftest import FLOWING, TERSE
from oracles import assert_follows

import fst_gen
from fst_gen import MeanLength, Rate, compose
from fst_gen.decoding.plan import plan_total


@pytest.fixture(scope="module")
def author():
    return fst_gen.compile_author(TERSE, FLOWING)


def assert_averages_zero(excesses):
    """Within three and a half standard errors."""
    assert abs(np.mean(excesses)) <= 3.5 * np.std(excesses) / len(excesses) ** 0.5


def excess_of(word, per_thousand, text):
    said = sum(token.lower() == word for sentence in text for token in sentence.tokens)
    return said - per_thousand * text.passage.word_counts.sum() / 1000


@pytest.mark.parametrize(("word", "per_thousand"), [("was", 2), ("was", 40), ("ferry", 8)])
@pytest.mark.slow
def test_a_rate_and_a_length_hold_at_any_size(author, word, per_thousand):
    model = compose(author, Rate("list", per_thousand, [word]), MeanLength(12))
    for n, seeds in ((1, 600), (10, 200), (20, 100)):
        texts = [model.sample(n, seed=1000 * n + seed) for seed in range(seeds)]
        assert_averages_zero([excess_of(word, per_thousand, text) for text in texts])
        assert_averages_zero([text.passage.sentence_lengths.mean() - 12 for text in texts])
    texts = [model.sample(words=50, seed=seed) for seed in range(200)]
    assert_averages_zero([excess_of(word, per_thousand, text) for text in texts])


def test_a_short_text_is_still_steered(author):
    model = compose(author, Rate("list", 60, ["the"]))
    excesses = [excess_of("the", 60, model.sample(100, seed=seed)) for seed in range(30)]
    assert np.std(excesses) < 3.5  # by chance alone it would be about 8


@pytest.mark.parametrize("words", [30, 50, 200])
def test_a_total_of_words_keeps_the_mean_length(author, words):
    model = compose(author, fst_gen.compile_reviewer(FLOWING))
    texts = [model.sample(words=words, seed=seed).passage.sentence_lengths for seed in range(300)]
    assert {lengths.sum() for lengths in texts} == {words}
    assert_averages_zero([len(lengths) - words / 23.91 for lengths in texts])


def test_the_last_lengths_are_drawn_given_their_sum():
    probs, rng = np.array([0, 0.5, 0.2, 0.1, 0.2, 0]), np.random.default_rng(1)  # the mean is 2
    plans = [tuple(plan_total(probs, 4, rng).tolist()) for _ in range(2000)]
    assert_follows(plans, {(1, 3): 5 / 14, (3, 1): 5 / 14, (2, 2): 4 / 14})


@pytest.mark.parametrize(("words", "plan"), [(9, [3, 3, 3]), (11, [3, 3, 3, 3]), (1, [3])])
def test_a_total_that_cannot_be_made_is_passed_by_as_little_as_can_be(words, plan):
    probs = np.bincount([3, 10], minlength=12) / 2
    assert plan_total(probs, words, np.random.default_rng(1)).tolist() == plan


def test_one_document_is_near_its_mean_and_many_are_at_it():
    """The nearest that one text can come is always too short, so it must sometimes run long."""
    line = json.dumps({"options": ["We came home.", "We came home and ate all the bread there."]})
    model = compose(fst_gen.compile_alternatives(text="\n".join([line] * 4)), MeanLength(4.8))
    means = [model.sample(seed=seed).passage.sentence_lengths.mean() for seed in range(300)]
    assert Counter(means).keys() == {4.5, 6}
    assert_averages_zero(np.array(means) - 4.8)


def test_the_cases_on_twain(books):
    author = fst_gen.compile_author(books["twain"])
    model = compose(author, Rate("hedges", 2))
    found = [{f.name: f for f in model.review(model.sample(seed=s))} for s in range(300)]
    assert_averages_zero(
        [(f["hedges"].achieved - 2) * f["mean length"].achieved for f in found],
    )
    norm = fst_gen.compile_reviewer(books["lamb"])
    model, mean = compose(author, norm), norm.length.figures()["mean_length"]
    assert_averages_zero([len(model.sample(words=50, seed=s)) - 50 / mean for s in range(300)])
