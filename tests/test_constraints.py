import math
import re
from collections import Counter

import oracles
import pytest
from conftest import FLOWING, TERSE
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import as_text, assert_follows, copies, corpora, has_run, ngram_sentences, said, words

import fst_gen
from fst_gen import Ban, Contains, Distinct, EndsWith, Length, MaxChars, MaxCopy, StartsWith

phrases = st.lists(words, min_size=1, max_size=2)


def rule(make, test, values):
    """Constraints, each with the same thing said as a test of (sentence, corpus)."""
    return values.map(lambda value: (make(value), lambda s, corpus: test(s, value, corpus)))


rules = st.one_of(
    rule(lambda p: Contains(" ".join(p).upper()), lambda s, p, _: has_run(s, p), phrases),
    rule(lambda p: StartsWith(" ".join(p)), lambda s, p, _: has_run(s[: len(p)], p), phrases),
    rule(lambda p: EndsWith(" ".join(p)), lambda s, p, _: has_run(s[-len(p) :], p), phrases),
    rule(
        lambda ps: Ban(map(" ".join, ps)),
        lambda s, ps, _: not any(has_run(s, p) for p in ps),
        st.lists(phrases, min_size=1, max_size=2),
    ),
    rule(fst_gen.OnlyWords, lambda s, ws, _: set(s) <= ws, st.sets(words, min_size=3)),
    rule(MaxChars, lambda s, n, _: len(" ".join(s)) <= n, st.integers(2, 10)),
    rule(MaxCopy, lambda s, n, corpus: not copies(s, corpus, n + 1), st.integers(1, 3)),
)


def model_of(text, *reviewers, order=3, tokenizer="lines"):
    author = fst_gen.compile_author(text=text, order=order, tokenizer=tokenizer)
    return fst_gen.compose(author, *reviewers)


@pytest.fixture(params=["as products", "while searching"])
def lazy_route(request, monkeypatch):
    """--max-copy and --max-chars by each route: that of small authors, and that of large ones."""
    if request.param == "while searching":
        monkeypatch.setattr("fst_gen.decoding.composition._SMALL_LATTICE_ARCS", -1)
    return request.param


@settings(max_examples=150)
@given(corpora, st.integers(1, 3), st.lists(rules, max_size=3), st.integers(1, 3))
def test_texts_count_best_and_probabilities_match_brute_force(
    lazy_route, corpus, order, rules, low
):
    own = ngram_sentences(corpus, order, 4)
    allowed = {
        sentence: prob
        for sentence, prob in own.items()
        if len(sentence) >= low and all(test(sentence, corpus) for _, test in rules)
    }
    model = model_of(as_text(corpus), *(made for made, _ in rules), Length(low, 4), order=order)
    assert model.count() == len(allowed)
    if not allowed:
        with pytest.raises(fst_gen.FstGenError):
            model.sample(1, seed=1)
        return

    best = model.best(len(allowed))
    assert set(said(best)) == set(allowed)
    assert [math.exp(-s.cost) for s in best] == pytest.approx(sorted(allowed.values())[::-1])
    expected = oracles.normalised(allowed)
    assert oracles.fst_sentences(model.to_fst(), 9) == pytest.approx(expected, rel=1e-4)
    if model.pipeline.specimen.lazy:
        assert set(said(model.sample(100, seed=1))) <= set(allowed)
    else:
        assert_follows(said(model.sample(1000, seed=1)), expected)

    without_replacement = fst_gen.compose(model, Distinct())
    assert sorted(said(without_replacement.sample(len(allowed), seed=1))) == sorted(allowed)
    with pytest.raises(fst_gen.FstGenError, match=rf"[Oo]nly {len(allowed)}\b"):
        without_replacement.sample(len(allowed) + 1, seed=1)[0]


@given(corpora, rules)
def test_with_no_length_the_sample_is_the_authors_given_the_constraint(corpus, rule):
    made, test = rule
    model = model_of(as_text(corpus), made, order=2)
    if model.count():
        own = ngram_sentences(corpus, 2, 5)
        expected = oracles.normalised({s: p for s, p in own.items() if test(s, corpus)})
        sample = said(model.sample(2000, seed=1))
        assert all(test(sentence, corpus) for sentence in sample)
        assert_follows([sentence for sentence in sample if len(sentence) <= 5], expected)


def test_distinct_is_sampling_without_replacement_even_when_the_rest_are_rare():
    model = model_of("a b\n" * 9994 + "a c\n" * 3 + "a d e\n" * 2 + "a d f\n", Distinct())
    seconds = [model.sample(2, seed=seed).lines for seed in range(600)]
    rare = [next(line for line in lines if line != "a b") for lines in seconds]
    assert_follows(rare, {"a c": 3 / 6, "a d e": 2 / 6, "a d f": 1 / 6})


@pytest.mark.parametrize(
    ("text", "order", "reviewer", "expected"),
    [
        ("a cat sat\n" * 9999 + "a yak sat", 3, Contains("yak"), {"a yak sat": 1}),
        ("we ran home\nthey ran off", 2, EndsWith("home"), {"we ran home": 1, "they ran home": 1}),
        ("Cats sleep all day.", 2, StartsWith("cats sleep all"), {"Cats sleep all day.": 1}),
        ("she ran home\nhe ran off", 2, MaxCopy(2), {"he ran home": 1, "she ran off": 1}),
        ("red fox\nred hen\nsly fox", 3, Ban("red fox"), {"red hen": 1, "sly fox": 1}),
        ("red, fox\nred hen", 3, Ban("red fox"), {"red hen": 1}),
        ('"Go home!"\nGo out.', 3, EndsWith("home"), {'"Go home!"': 1}),
        ('"Go home?"\nGo home.', 3, EndsWith("?"), {'"Go home?"': 1}),
        ("yay :)\nsad :(\nnote: hi", 3, Contains(":)"), {"yay :)": 1}),
        ("I don’t go\nI do", 3, Contains("DON'T"), {"I don’t go": 1}),
    ],
)
def test_small_requests_that_other_generators_get_wrong(text, order, reviewer, expected):
    lines = model_of(text, reviewer, order=order).sample(400, seed=1).lines
    assert_follows(lines, oracles.normalised(expected))


def test_best_gives_probabilities():
    best = model_of("a b\n" * 3 + "a c").best(2)
    assert [(s.text, round(math.exp(-s.cost), 9)) for s in best] == [("a b", 0.75), ("a c", 0.25)]


@pytest.mark.parametrize(
    ("reviewers", "message"),
    [
        ([StartsWith("Hello")], "no such word as 'hello'"),
        ([Contains("slep")], "Did you mean 'sleep'"),
        ([MaxCopy(3)], "only 2 sentences are possible.*Lower --order"),
        ([Length(1, 2)], "--length 1-2: the shortest has 4 words. Raise --length"),
        ([Length(9)], "possible lengths are 4"),
        ([MaxChars(5)], "the shortest has 19 characters"),
        (
            [Ban("at"), Contains("all"), Contains("dogs")],
            "--ban 'at' together with --contains 'dogs',",
        ),
        ([Ban("x"), Contains("cats"), Length(5)], "of the text meets --length 5: possible"),
        ([fst_gen.MeanLength(9)], "possible lengths are 4"),
    ],
)
def test_an_impossible_request_names_its_cause(reviewers, message):
    model = model_of("Cats sleep all day. Dogs bark at night.", *reviewers, tokenizer="natural")
    with pytest.raises(fst_gen.FstGenError, match=message):
        model.sample(1, seed=1)


def test_an_author_with_no_source_refuses_max_copy():
    fst = fst_gen.compile_author(text="a b c").to_fst()
    with pytest.raises(fst_gen.FstGenError, match="no source text"):
        fst_gen.compose(fst, MaxCopy(2)).sample(1)


def test_counts_are_exact_past_64_bits_or_infinite():
    text = " ".join("abcdefghij")
    assert model_of(text, Length(30), order=1).count() == 10**30
    assert model_of(text, order=1).count() == math.inf


def test_a_norm_holds_over_the_lengths_that_remain():
    author, reviewer = fst_gen.compile_author(TERSE, FLOWING), fst_gen.compile_reviewer(FLOWING)
    text = fst_gen.compose(author, reviewer, Contains("keeper"), Length(10, 20)).sample(
        4000, seed=1
    )
    wanted = dict(list(enumerate(reviewer.length.probs))[10:21])
    assert oracles.total_variation(Counter(text.passage.sentence_lengths.tolist()), wanted) < 0.005
    assert all("keeper" in line.lower() for line in text.lines)


@pytest.mark.parametrize("tokenizer", ["natural", "paper"])
def test_max_chars_is_kept_under_a_norm_that_wants_more(tokenizer):
    author = fst_gen.compile_author(TERSE, FLOWING, tokenizer=tokenizer)
    model = fst_gen.compose(
        author, fst_gen.compile_reviewer(FLOWING, tokenizer=tokenizer), MaxChars(70)
    )
    assert max(map(len, model.sample(300, seed=1).lines)) == 70


def test_max_copy_holds_together_with_the_norm(books):
    def runs(passage):
        sentences = (passage.tokens(i) for i in range(len(passage)))
        folded = ([t.casefold() for t in tokens if t[0].isalnum()] for tokens in sentences)
        return {tuple(s[i : i + 7]) for s in folded for i in range(len(s) - 6)}

    from fst_gen.text.corpus import tokenize

    reviewer = fst_gen.compile_reviewer(books["lamb"])
    model = fst_gen.compose(fst_gen.compile_author(books["twain"]), reviewer, MaxCopy(6))
    text = model.sample(2000, seed=1)
    assert runs(text.passage).isdisjoint(runs(tokenize(books["twain"].read_text("utf-8"))))
    lengths = Counter(text.passage.sentence_lengths.tolist())
    assert oracles.total_variation(lengths, dict(enumerate(reviewer.length.probs))) <= 0.05
    with pytest.raises(fst_gen.FstGenError, match="too many to count them exactly"):
        model.count()


def test_many_rare_words_together_have_the_weight_that_the_table_gives():
    rare = map(Contains, ["lamp", "bread", "ferry", "snow", "rope"])
    model = fst_gen.compose(fst_gen.compile_author(TERSE, FLOWING), *rare)
    log_probs = model.pipeline.specimen.by_length.by_length(700)
    assert sum(map(math.exp, log_probs)) == pytest.approx(1, abs=1e-5)


def test_a_count_that_would_take_too_long_is_refused():
    with pytest.raises(fst_gen.FstGenError, match="too much to do exactly"):
        fst_gen.compose(fst_gen.compile_author(TERSE, FLOWING), Length(1, 3000)).count()


def test_max_chars_does_not_squeeze_a_norm_into_loops(books):
    model = fst_gen.compose(
        fst_gen.compile_author(books["twain"]), fst_gen.compile_reviewer("lamb"), MaxChars(140)
    )
    lines = model.sample(1000, seed=1).lines
    assert sum(bool(re.search(r"\b((?:\w+\W+){1,4})\1\1\1", line)) for line in lines) < 10
    with pytest.raises(fst_gen.FstGenError, match="too many to find the shortest"):
        model.shortest(1)
    assert max(map(len, model.best(20).lines)) <= 140


def test_a_mean_that_max_copy_defeats_is_refused(books):
    author = fst_gen.compile_author(books["twain"], order=5)
    with pytest.raises(fst_gen.FstGenError, match="out of reach under --max-copy 5"):
        fst_gen.compose(author, MaxCopy(5), fst_gen.MeanLength(20)).sample(50, seed=1)


def test_too_many_contains_are_refused_before_any_work():
    model = fst_gen.compose(fst_gen.compile_author(TERSE), *(Contains(f"w{n}") for n in range(20)))
    with pytest.raises(fst_gen.FstGenError, match=r"Each of --contains 'w0'.* doubles"):
        model.sample(1)
