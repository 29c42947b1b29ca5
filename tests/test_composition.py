"""The lazy route, OpenFst's eager one and brute force must agree."""

import math
import shutil
import subprocess
from collections import Counter

import numpy as np
import oracles
import pynini
import pytest
from conftest import FLOWING, TERSE
from hypothesis import assume, given
from hypothesis import strategies as st
from oracles import as_text, assert_follows, corpora, fst_sentences, ngram_sentences, said

import fst_gen
from fst_gen.machine.table import Table

LONGEST = 5
blends = st.sampled_from([("exact", 0.0), ("exact", 0.4), ("exact", 1.0), ("product", 0.0)])
orders = st.integers(1, 5)


def author_of(corpus, order):
    return fst_gen.compile_author(text=as_text(corpus), order=order, tokenizer="lines")


def composed(corpus, order, reference, blend, lam):
    """An author, a reviewer, their model, and the model's short sentences by brute force."""
    probs, norm = ngram_sentences(corpus, order, LONGEST), Counter(map(len, reference))
    own = oracles.by_length(probs)
    assume(sum(count for length, count in norm.items() if own[length]) > norm.total() / 2)
    author = author_of(corpus, order)
    reviewer = fst_gen.compile_reviewer(text=as_text(reference), tokenizer="lines")
    model = fst_gen.compose(author, reviewer, lam=lam, blend=blend)
    return author, reviewer, model, oracles.blended(probs, norm, lam, blend)


@given(corpora, orders)
def test_the_author_is_the_relative_frequency_model(corpus, order):
    expected, author = ngram_sentences(corpus, order, LONGEST), author_of(corpus, order)
    assert fst_sentences(author.to_fst(), LONGEST) == pytest.approx(expected, rel=1e-4)
    lengths = oracles.by_length(expected)
    by_length = np.exp(Table(author.lattice).by_length(LONGEST))
    assert by_length.tolist() == pytest.approx([lengths[n] for n in range(LONGEST + 1)], rel=1e-5)


@given(corpora, orders, corpora, blends)
def test_brute_force_the_model_and_plain_pynini_give_the_same_weights(corpus, order, ref, blend):
    author, reviewer, model, expected = composed(corpus, order, ref, *blend)
    plain = pynini.compose(author.to_fst(), reviewer.to_fst(author, blend=blend[0], lam=blend[1]))
    assert pynini.equal(plain, model.to_fst())
    assert fst_sentences(plain, LONGEST) == pytest.approx(expected, rel=1e-4)
    total = pynini.shortestdistance(plain, reverse=True, delta=1e-8)[plain.start()]
    assert float(total) == pytest.approx(0, abs=1e-3)


@given(corpora, orders, corpora, blends)
def test_the_sampler_follows_the_composed_distribution(corpus, order, ref, blend):
    *_, model, expected = composed(corpus, order, ref, *blend)
    text = model.sample(3000, seed=1)
    expected["longer"] = max(1 - sum(expected.values()), 0)
    assert_follows([s if len(s) <= LONGEST else "longer" for s in said(text)], expected)
    own = ngram_sentences(corpus, order, LONGEST)
    for sentence in text[:30]:
        if len(sentence.tokens) <= LONGEST:
            assert math.exp(-sentence.cost) == pytest.approx(own[tuple(sentence.tokens)])


def test_one_sentence_a_call_follows_the_same_distribution():
    corpus = [("a", "b"), ("a", "b", "a", "c"), ("b", "a")]
    reviewer = fst_gen.compile_reviewer(text="x x\nx x x\nx x x x", tokenizer="lines")
    model = fst_gen.compose(author_of(corpus, 2), reviewer)
    expected = oracles.blended(ngram_sentences(corpus, 2, 4), {2: 1, 3: 1, 4: 1})
    assert_follows([said(model.sample(1, seed=seed))[0] for seed in range(3000)], expected)


@given(corpora, orders, corpora, blends)
def test_shortest_paths_are_those_of_shortestpath(corpus, order, ref, blend):
    *_, model, _ = composed(corpus, order, ref, *blend)
    tropical = pynini.arcmap(model.to_fst(), map_type="to_std").rmepsilon()
    reference = fst_sentences(pynini.shortestpath(tropical, nshortest=4), 200)
    best = said(model.shortest(len(reference)))
    assert len(set(best)) == len(best)
    weights = [fst_sentences(only(tropical, sentence), 200)[sentence] for sentence in best]
    assert weights == pytest.approx(sorted(reference.values(), reverse=True), rel=1e-4)


def only(fst, sentence):
    symbols = fst.input_symbols()
    path = pynini.accep(" ".join([*sentence, "</s>"]), token_type=symbols)
    return pynini.compose(fst, path).set_input_symbols(symbols)


@pytest.fixture(scope="module")
def author():
    return fst_gen.compile_author(TERSE, FLOWING)


def lengths_of(text):
    return Counter(text.passage.sentence_lengths.tolist())


@pytest.mark.parametrize("lam", [0, 0.5, 1])
def test_lengths_are_lambda_parts_author_and_the_rest_norm(author, lam):
    reviewer = fst_gen.compile_reviewer(FLOWING)
    own, norm = np.exp(Table(author.lattice).by_length(400)), reviewer.length.wanted(np.zeros(401))
    text = fst_gen.compose(author, reviewer, lam=lam).sample(20_000, seed=1)
    expected = dict(enumerate(lam * own + (1 - lam) * norm))
    assert oracles.total_variation(lengths_of(text), expected) < 0.005


@pytest.mark.parametrize(("mean", "sd"), [(4, None), (30, None), (12, 2), (20, 15), (9, 0)])
def test_stated_moments_are_met(author, mean, sd):
    text = fst_gen.compose(author, fst_gen.MeanLength(mean, sd)).sample(5000, seed=1)
    assert text.passage.sentence_lengths.mean() == pytest.approx(mean, rel=0.01)
    if sd is not None:
        assert text.passage.sentence_lengths.std() == pytest.approx(sd, rel=0.02)


@pytest.mark.parametrize("length_model", ["geometric", "negative-binomial", "k-mixture"])
def test_fitted_models_keep_the_mean(author, length_model):
    reviewer = fst_gen.compile_reviewer(FLOWING, length_model=length_model)
    empirical = fst_gen.compile_reviewer(FLOWING).length.probs
    lengths, probs = np.arange(len(empirical)), reviewer.length.probs
    mean = lengths @ empirical
    assert np.arange(len(probs)) @ probs == pytest.approx(mean, rel=0.002)
    variance = {
        "negative-binomial": (lengths - mean) ** 2 @ empirical,
        "geometric": mean * (mean - 1),
    }
    if length_model in variance:
        fitted = (np.arange(len(probs)) - mean) ** 2 @ probs
        assert fitted == pytest.approx(variance[length_model], rel=0.02)


@pytest.mark.parametrize("words", [2, 7, 150, 5000])
@pytest.mark.parametrize("reviewers", [(), (fst_gen.MeanLength(20),), (fst_gen.Distinct(),)])
def test_words_gives_exactly_that_many(author, words, reviewers):
    text = fst_gen.compose(author, *reviewers).sample(words=words, seed=words)
    assert text.passage.sentence_lengths.sum() == words


def test_long_sentences_do_not_underflow():
    author = author_of([("a",), ("a", "a"), ("a",)], 2)  # 600 words have probability 4 ** -599
    (sentence,) = fst_gen.compose(author, fst_gen.Length(400)).sample(1, seed=1)
    assert sentence.cost == pytest.approx(399 * math.log(4) + math.log(4 / 3))
    assert set(lengths_of(fst_gen.compose(author, fst_gen.Length(400)).sample(9, seed=1))) == {400}


def test_a_freak_sentence_does_not_size_the_table(caplog):
    reviewer = fst_gen.compile_reviewer(text="We ran home. " * 20 + "On and " * 2500 + "on.")
    assert reviewer.length.longest == 3
    assert "leaves out 1" in caplog.text


def test_lost_lengths_are_reported_and_over_half_is_an_error(caplog):
    author = author_of([("a", "b"), ("a", "b", "c")], 5)
    mostly = fst_gen.compile_reviewer(text="x x\nx x\nx x x\nx", tokenizer="lines")
    assert lengths_of(fst_gen.compose(author, mostly).sample(30, seed=1)) == {2: 20, 3: 10}
    assert "25.0%" in caplog.text
    hardly = fst_gen.compile_reviewer(text="x x\nx\nx", tokenizer="lines")
    with pytest.raises(fst_gen.FstGenError, match="can make these lengths: 2 to 3"):
        fst_gen.compose(author, hardly).sample(1)


def test_weights_give_each_source_its_share():
    author = fst_gen.compile_author(text=["a x\n" * 9, "b y"], tokenizer="lines", weights=[1, 1])
    assert fst_sentences(author.to_fst(), 2) == pytest.approx({("a", "x"): 0.5, ("b", "y"): 0.5})


def test_the_same_seed_gives_the_same_text_also_after_saving(author, tmp_path):
    reviewers = fst_gen.compile_reviewer(FLOWING), fst_gen.Contains("boat"), fst_gen.MaxCopy(7)
    model = fst_gen.compose(author, *reviewers, lam=0.2)
    model.save(tmp_path / "m.model")
    assert fst_gen.load(tmp_path / "m.model").sample(50, seed=1) == model.sample(50, seed=1)
    assert model.sample(50, seed=2) != model.sample(50, seed=1)


def test_shards_are_the_whole_text_and_blocks_carry_their_remainders(author, monkeypatch):
    monkeypatch.setattr("fst_gen.decoding.writer._BATCH_TEXTS", 50)
    reviewer = fst_gen.compile_reviewer(FLOWING)
    model = fst_gen.compose(author, reviewer)
    text, pipeline = model.sample(5000, seed=3), model.pipeline
    shards = [next(pipeline.sample(5000, 3, shard)) for shard in range(pipeline.shards(5000))]
    assert [line for shard in shards for line in shard.lines] == text.lines
    assert oracles.total_variation(lengths_of(text), dict(enumerate(reviewer.length.probs))) < 0.01


@pytest.mark.skipif(not shutil.which("fstinfo"), reason="needs OpenFst's command-line tools")
def test_fstinfo_reads_the_exported_machine(author, tmp_path):
    fst_gen.compose(author, fst_gen.Length(3, 6)).save(tmp_path / "m.fst")
    info = subprocess.run(
        ["fstinfo", tmp_path / "m.fst"], capture_output=True, text=True, check=True
    )
    facts = dict(line.rsplit(maxsplit=1) for line in info.stdout.splitlines())
    assert (facts["arc type"], facts["acceptor"], facts["cyclic"]) == ("log", "y", "n")


def test_splitting_wide_states_changes_no_answer(monkeypatch):
    corpus = [(first, second) for first in "abcdefg" for second in "abc"] + [("a",)] * 5
    for name, value in {"_WIDE": 3, "_GROUP": 2, "_WORTH_IT": 0}.items():
        monkeypatch.setattr(f"fst_gen.machine.narrowing.{name}", value)
    model = fst_gen.compose(author_of(corpus, 2), fst_gen.Length(1, 3))
    assert model.pipeline.specimen.walked.degree.max() <= 3
    own = ngram_sentences(corpus, 2, 3)
    assert_follows(said(model.sample(5000, seed=1)), oracles.normalised(own))
    assert {tuple(s.tokens): math.exp(-s.cost) for s in model.best(len(own))} == pytest.approx(own)


def test_words_under_the_arc_blend_overshoots_by_less_than_a_sentence(author):
    model = fst_gen.compose(author, fst_gen.compile_reviewer(TERSE), blend="arc")
    lengths = model.sample(words=3000, seed=1).passage.sentence_lengths
    assert lengths[:-1].sum() < 3000 <= lengths.sum()
