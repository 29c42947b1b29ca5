"""What shows only in a long text: the rarest lengths, the seams of batches, the last ledger."""

import numpy as np
import pytest
from conftest import FLOWING, TERSE
from oracles import assert_follows

import fst_gen
from fst_gen import Distinct, MeanLength, Rate, compose
from fst_gen.decoding import writer
from fst_gen.reviewers.length import LengthHistogram


def test_lengths_beyond_the_table_have_their_share():
    author = fst_gen.compile_author(text="a a a a a", order=2, tokenizer="lines")
    lengths = compose(author, MeanLength(3), lam=1).sample(400_000, seed=1).passage.sentence_lengths
    assert_follows(lengths.tolist(), {n: 0.2 * 0.8 ** (n - 1) for n in range(1, 200)})


def test_chosen_texts_stay_distinct_from_batch_to_batch(monkeypatch):
    model = compose(fst_gen.compile_author(FLOWING), Rate("the", 150, ["the"]), Distinct())
    model.sample(1)  # fitted on batches of the usual size
    monkeypatch.setattr(writer, "_BATCH_TEXTS", 20)
    assert len(set(model.sample(400, seed=1).lines)) == 400


def test_a_long_text_ends_as_near_its_rate_as_a_short_one():
    model = compose(fst_gen.compile_author(TERSE, FLOWING), Rate("and", 40, ["and"]))
    misses = []
    for seed in range(8):
        text = model.sample(20_000, seed=seed)
        finding = next(found for found in model.review(text) if found.name == "and")
        misses.append((finding.achieved - 40) * text.passage.word_counts.sum() / 1000)
    assert np.abs(misses).mean() < 3


def test_batches_share_one_quota(monkeypatch):
    monkeypatch.setattr(writer, "_BATCH_TEXTS", 20)
    author = fst_gen.compile_author(text="a a a a a", order=2, tokenizer="lines")
    model = compose(author, LengthHistogram([0, 21, 19]))
    for seed in range(5):
        assert model.sample(8000, seed=seed).lines.count("a") == pytest.approx(4200, abs=3)
