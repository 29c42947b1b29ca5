"""A norm that is out of reach is named, comes as near as it can, and spoils no other."""

import json
from collections import Counter

import pytest
from conftest import FLOWING, TERSE
from oracles import fst_sentences

import fst_gen
from fst_gen import Distinct, MaxChars, MeanLength, Rate, compose


def alternatives(*lines):
    return fst_gen.compile_alternatives(text="\n".join(json.dumps({"options": o}) for o in lines))


def findings(model, n):
    return {finding.name: finding for finding in model.review(model.sample(n, seed=1))}


@pytest.mark.parametrize("entries", [None, ["and"], ["cats"]])
def test_a_rate_out_of_reach_leaves_a_documents_length(entries):
    author = alternatives(["Cats sat. Dogs ran.", "The cats sat down and all the dogs ran off."])
    found = findings(compose(author, MeanLength(3), Rate("hedges", 500, entries)), 200)
    assert found["mean length"].achieved == pytest.approx(3, rel=0.03)
    assert (found["hedges"].target, found["hedges"].out_of_reach) == (500, True)


def test_a_rate_that_pulls_against_the_length_is_met_with_it():
    """Hedging would be quickest by the long wording, but a short one will do."""
    options = [
        "It rained.",
        "Perhaps it rained.",
        "Perhaps it rained, or maybe it possibly snowed.",
    ]
    found = findings(compose(alternatives(options), MeanLength(3), Rate("hedges", 250)), 400)
    assert found["mean length"].achieved == pytest.approx(3, rel=0.02)
    assert found["hedges"].achieved == pytest.approx(250, rel=0.03)


def test_a_rate_out_of_reach_leaves_one_that_it_drags_along():
    """Every "old woman" is also an "old", so the one pulls the other far over its target."""
    author = fst_gen.compile_author(TERSE, FLOWING)
    own = findings(compose(author, Rate("a", 1, ["old woman"]), lam=1), 4000)["a"].achieved
    rates = Rate("a", 500, ["old woman"]), Rate("b", 2 * own, ["old", "woman"])
    found = findings(compose(author, *rates), 4000)
    assert found["a"].out_of_reach and found["a"].target == 500
    assert found["b"].achieved == pytest.approx(2 * own, rel=0.05)


def test_a_rate_out_of_reach_still_moves_towards_its_target():
    author = fst_gen.compile_author(TERSE, FLOWING)
    alone, pulled = (compose(author, Rate("a", 500, ["ferry"]), lam=lam) for lam in (1, 0))
    assert findings(pulled, 1000)["a"].achieved > 5 * findings(alone, 1000)["a"].achieved


def test_documents_come_as_near_as_they_can_to_lengths_beyond_them():
    came, warm = "We came at dusk with all our bags", "It was warm and dry in the old inn"
    author = alternatives(
        [f"{came} on a cart. We sat down.", f"{came} and sat down by the fire."],
        [f"{warm} by the sea. We ate.", f"{warm} and so we ate there."],
    )
    model = compose(author, fst_gen.compile_reviewer(FLOWING))
    mean = findings(model, 50)["mean length"]
    assert (mean.achieved, mean.target) == pytest.approx((14, 23.91), abs=0.1)
    assert str(mean).endswith("(target 23.91, beyond this author's reach)")


def test_a_length_that_the_norm_never_has_is_a_last_resort():
    author = alternatives(["A b c d.", "A b c d e f g h i j k l."], ["A b.", "A b c."])
    norm = fst_gen.compile_reviewer(text="A b c d. A b c d e f.")
    assert set(compose(author, norm).sample(50, seed=1).lines) == {"A b c d. A b c."}
    weights = sorted(fst_sentences(compose(author, norm).to_fst(), 99).values())
    assert weights == [0, 0, 0, pytest.approx(1)]


@pytest.mark.parametrize(("lam", "reviewers"), [(0, [fst_gen.Length(3, 9)]), (0.5, [MaxChars(60)])])
def test_the_closing_line_keeps_the_norms_own_mean_under_a_constraint(lam, reviewers):
    author, norm = fst_gen.compile_author(TERSE, FLOWING), fst_gen.compile_reviewer(FLOWING)
    own = findings(compose(author, *reviewers), 5000)["mean length"].achieved
    mean = findings(compose(author, norm, *reviewers, lam=lam), 100)["mean length"]
    assert mean.out_of_reach
    assert mean.target == pytest.approx(lam * own + (1 - lam) * 23.91, abs=0.15)


def test_a_mean_holds_when_distinct_short_sentences_run_out():
    model = compose(
        fst_gen.compile_author(TERSE, FLOWING), MeanLength(5), Distinct(), MaxChars(140)
    )
    text = model.sample(1000, seed=1)
    assert len(set(text.lines)) == 1000
    assert text.passage.sentence_lengths.mean() == pytest.approx(5, rel=0.01)
    shortest = compose(model.author, fst_gen.Length(2)).count()
    assert Counter(text.passage.sentence_lengths.tolist())[2] == shortest


def test_the_same_on_twain(books):
    model = compose(
        fst_gen.compile_author(books["twain"]), MaxChars(140), Distinct(), MeanLength(5)
    )
    text = model.sample(2000, seed=1)
    assert len(set(text.lines)) == 2000
    assert text.passage.sentence_lengths.mean() == pytest.approx(5, rel=0.01)


def test_lengths_keep_the_authors_odds_given_a_limit_on_characters(monkeypatch):
    """Long sentences pass less often, so the plan must have fewer of them."""
    monkeypatch.setattr("fst_gen.decoding.composition._SMALL_LATTICE_ARCS", -1)
    text = "a b\n" * 4 + "a b c\n" + "a b elephant\n" * 3
    author = fst_gen.compile_author(text=text, order=5, tokenizer="lines")
    lines = compose(author, fst_gen.Length(2, 3), MaxChars(6)).sample(1000, seed=1).lines
    assert lines.count("a b c") == pytest.approx(200, abs=70)


@pytest.mark.slow
def test_several_rates_together_do_not_outweigh_a_documents_length():
    author = alternatives(["Cats sat. Dogs ran.", "The cats sat down and all the dogs ran off."])
    rates = [Rate(word, 99, [word]) for word in ("and", "all", "off", "down")]
    found = findings(compose(author, MeanLength(3), *rates), 4000)
    assert found["mean length"].achieved == pytest.approx(3, rel=0.01)
    assert [finding.out_of_reach for finding in found.values()].count(True) == len(rates)
