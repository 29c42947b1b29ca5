"""The reviewers that are not finite-state, on the bundled texts."""

import json
import re
from collections import Counter
from dataclasses import replace

import pytest
from conftest import FLOWING, TERSE
from hypothesis import given
from hypothesis import strategies as st
from oracles import bins_of, gaps_in, has_run, total_variation, ttr_of, types_in

import fst_gen
from fst_gen.decoding.choose import Trail
from fst_gen.measures.diversity import Repeats
from fst_gen.measures.lexicons import built_in, rate_per_thousand
from fst_gen.measures.matching import occurrences
from fst_gen.reviewers.diversity_templates import Templates
from fst_gen.text.corpus import tokenize


@pytest.fixture(scope="module")
def author():
    return fst_gen.compile_author(TERSE, FLOWING)


def words_of(passage):
    return [token for i in range(len(passage)) for token in passage.tokens(i) if token[0].isalnum()]


def instances(text, size, keep_closed_class=False):
    passage, templates = tokenize(text, "paper"), Templates(size, keep_closed_class)
    tokens = passage.bin_tokens()
    _, keys = templates.events(Repeats.in_bins(tokens, size), passage.vocabulary)
    return {templates.name(key) for key in keys}


def test_the_four_templates_on_the_papers_figure():
    figure = "window onto a text . This is the window which is ."
    labels = [1, 2, 3, 4, 5, 6, 7, 8, 1, 9, 7]
    assert instances(figure, 11) == {
        *(f"label {label} at {place}" for place, label in enumerate(labels, 1)),
        *("same label at 1 and 9", "label 1 at 1 and 9", "label 1 repeats after 8"),
        *("same label at 7 and 11", "label 7 at 7 and 11", "label 7 repeats after 4"),
    }
    unrelabelled = instances(figure, 11, keep_closed_class=True)
    assert {
        "label . at 5",
        "label 2 at 4",
        "label 1 at 9",
        "label is repeats after 4",
    } < unrelabelled


@given(st.lists(st.lists(st.sampled_from("abcde"), min_size=1, max_size=9), min_size=1, max_size=9))
def test_features_of_sentences_in_context_add_up_to_those_of_the_bins(sentences):
    sentences = [*sentences, ["a"] * (-sum(map(len, sentences)) % 5 + 100)]
    passage = tokenize("\n".join(map(" ".join, sentences)), "lines")
    (reviewer,) = fst_gen.compile_reviewer(
        text=" ".join(words_of(passage)) + ".", bin_size=5
    ).matching("diversity")
    counts, bins = reviewer.count(passage, Trail().context(passage))
    totals = dict(zip(reviewer.targets(), counts.sum(axis=0), strict=True))
    expected = bins_of(words_of(passage), 5)
    assert bins.sum() == pytest.approx(len(expected))
    for n in range(1, 5):
        assert totals[f"distance {n}"] == gaps_in(expected)[n]
        assert totals[f"repeat {n}"] == sum(5 - len(set(tokens)) >= n for tokens in expected)


@pytest.mark.parametrize("options", [{}, {"keep_closed_class": True}, {"bin_size": 10}])
@pytest.mark.slow
def test_diversity_moves_to_the_norm(author, options):
    reviewer = fst_gen.compile_reviewer(TERSE, **options)
    model = fst_gen.compose(author, reviewer, match="diversity")
    size = options.get("bin_size", 25)
    made = bins_of(words_of(model.sample(3000, seed=1).passage), size)
    wanted = bins_of(words_of(tokenize(TERSE.read_text("utf-8"))), size)
    assert ttr_of(made) == pytest.approx(ttr_of(wanted), abs=0.003)
    assert total_variation(types_in(made), types_in(wanted)) < 0.03


def test_a_feature_that_held_out_bins_do_not_confirm_is_not_selected(author):
    (reviewer,) = fst_gen.compile_reviewer(FLOWING).matching("diversity")
    sample = fst_gen.compose(author).sample(3000, seed=1).passage
    figures = {"same label at 1 and 2": [0.3, 0.3], "same label at 2 and 3": [0.3, 0.0]}
    assert replace(reviewer, templates=figures).suited_to(sample).selected == [
        "same label at 1 and 2"
    ]


@pytest.mark.parametrize("ratio", [0.76, 0.9])
def test_a_stated_ttr_is_met_across_blocks(author, ratio, monkeypatch):
    monkeypatch.setattr("fst_gen.decoding.writer._BATCH_TEXTS", 700)
    model = fst_gen.compose(author, fst_gen.TypeTokenRatio(ratio))
    text = model.sample(3000, seed=1)
    measured = ttr_of(bins_of(words_of(text.passage)))
    assert measured == pytest.approx(ratio, abs=0.003)
    reported = {finding.name: finding.achieved for finding in model.review(text)}
    assert reported["TTR"] == pytest.approx(measured, abs=0.001)


phrases = st.lists(st.sampled_from("abc"), min_size=1, max_size=3)


@given(st.lists(st.sampled_from(["a", "b", "C", "a,"]), min_size=1), st.lists(phrases, min_size=1))
def test_entries_are_counted_once_at_each_place_where_one_starts(sentence, entries):
    bare = [word.rstrip(",") for word in sentence]
    expected = sum(any(has_run(bare[i : i + len(e)], e) for e in entries) for i in range(len(bare)))
    passage = tokenize(" ".join(sentence) + "\n" + " ".join(sentence), "lines")
    assert occurrences(passage, [" ".join(e) for e in entries]).tolist() == [expected] * 2


@pytest.mark.parametrize("tokenizer", ["natural", "paper"])
def test_a_tag_question_needs_its_marks(tokenizer):
    passage = tokenize("It is cold, isn't it? Isn't it cold? So, isn't it odd.", tokenizer)
    assert occurrences(passage, built_in("tag-questions")).tolist() == [1, 0, 0]


@pytest.mark.parametrize("lam", [0, 0.5, 1])
def test_lambda_moves_a_rate_between_the_norm_and_the_author(author, lam):
    own = rate_per_thousand(
        tokenize(TERSE.read_text("utf-8") + FLOWING.read_text("utf-8")), ["the sea"]
    )
    model = fst_gen.compose(author, fst_gen.Rate("sea", 3 * own, ["the sea"]), lam=lam)
    made = rate_per_thousand(model.sample(words=60_000, seed=1).passage, ["the sea"])
    assert made == pytest.approx((3 - 2 * lam) * own, rel=0.05)


def test_a_rate_of_zero_means_never(author):
    model = fst_gen.compose(author, fst_gen.compile_reviewer("dominant"))
    text = model.sample(3000, seed=1)
    assert not re.search(r"\b(perhaps|probably)\b", str(text), re.IGNORECASE)
    assert "hedges 0 (target 0)" in map(str, model.review(text))


def test_a_target_out_of_reach_is_named_and_does_not_spoil_the_others(author):
    rates = fst_gen.Rate("yaks", 5, ["yak"]), fst_gen.Rate("boats", 900, ["boats"])
    model = fst_gen.compose(author, *rates, fst_gen.Rate("negation", 8))
    findings = {finding.name: finding for finding in model.review(model.sample(2000, seed=1))}
    assert [name for name, finding in findings.items() if finding.out_of_reach] == ["yaks", "boats"]
    assert findings["negation"].achieved == pytest.approx(8, rel=0.05)


def test_a_function_is_a_reviewer(author):
    reviewer = fst_gen.FunctionReviewer(lambda s: {"the": s.text.startswith("The ")}, {"the": 0.1})
    model = fst_gen.compose(author, reviewer, fst_gen.MeanLength(9), fst_gen.Distinct())
    lines = model.sample(500, seed=1).lines
    assert sum(line.startswith("The ") for line in lines) == pytest.approx(50, abs=3)
    assert len(set(lines)) == 500


@pytest.mark.slow
def test_fitted_weights_are_stored(author, tmp_path, monkeypatch):
    model = fst_gen.compose(author, fst_gen.compile_reviewer(TERSE), match="length,diversity,rates")
    model.save(tmp_path / "m.model")
    monkeypatch.delattr("fst_gen.decoding.pipeline.calibrate")
    assert fst_gen.load(tmp_path / "m.model").sample(80, seed=1) == model.sample(80, seed=1)
    with pytest.raises(fst_gen.FstGenError, match="not finite-state"):
        model.save(tmp_path / "m.fst")
    assert not (tmp_path / "m.fst").exists()


def test_a_reviewer_file_holds_the_same_norms_and_can_be_edited(author, tmp_path):
    path, reviewer = tmp_path / "r.json", fst_gen.compile_reviewer(TERSE, lexicons={"sea": ["sea"]})
    reviewer.save(path)
    kinds = "diversity,rates,phrases"
    assert fst_gen.load(path).matching(kinds) == reviewer.matching(kinds)
    assert "keeper" not in path.read_text()
    path.write_text(
        json.dumps({**json.loads(path.read_text()), "length": {"counts": {"4": 1, "9": 3}}})
    )
    text = fst_gen.compose(author, fst_gen.load(path)).sample(40, seed=1)
    assert Counter(text.passage.sentence_lengths.tolist()) == {4: 10, 9: 30}


@pytest.mark.parametrize("kind", ["diversity", "rates", "phrases"])
def test_a_reference_too_short_to_fit_is_refused(kind):
    with pytest.raises(fst_gen.FstGenError, match=f"too short to fit {kind[:5]}"):
        fst_gen.compile_reviewer(text="We ran home. They hid.").matching(kind)
