"""The packed form of a grammar has the texts, and the probabilities, of the expanded one."""

import json
import random
import re

import numpy as np
import pytest
from document_oracles import assert_drawn_as, listed, sentence_lengths

import fst_gen
from fst_gen import Ban, Contains, Distinct, EndsWith, Length, MaxChars, MeanLength, StartsWith
from fst_gen.authors.grammar import author as grammar_author
from fst_gen.authors.grammar import template
from fst_gen.authors.grammar.foresight import has_more_branches_than
from fst_gen.authors.grammar.packing import packer
from fst_gen.decoding.panel import Panel
from fst_gen.decoding.pipeline import Pipeline
from fst_gen.errors import FstGenError
from fst_gen.repertoire.sight import BLIND, LENGTHS

DIGITS = "\n<d> = " + " | ".join("0123456789")
SERIAL = "<a> = Order " + "<d>" * 16 + " (left | is on its way to you). [Thank you.]" + DIGITS
NAMES = [f"Name{n}" + " Lee" * (n % 5 == 0) for n in range(20_000)]
THREE = "<a> = <n> met <another n> and <another n>.\n<n> = " + " | ".join(NAMES)
PIECES = [
    "ant",
    "bee",
    "Cow",
    "dog's",
    "elk",
    "in",
    "k",
    "7",
    "42",
    "-",
    ",",
    "\\(",
    '"',
    "Dr",
    ".",
]


@pytest.fixture
def always_packed(monkeypatch):
    monkeypatch.setattr(grammar_author, "_SMALL", 0)
    monkeypatch.setattr(packer, "_WORTH_HIDING", 2)


def model(text, *reviewers, data=None):
    return fst_gen.compose(fst_gen.compile_grammar(text=text, data=data), *reviewers)


def random_grammar(seed):
    """Shared rules, choices within words, marks, articles, capitals, and picks to remember."""
    rng = random.Random(seed)

    def wording(rule):
        calls = [f"<{how}r{n}>" for n in range(rule + 1, 4) for how in ("", "", "same ")]
        calls += ["<list>", "<another list>"] * (rule < 2)
        items = rng.choices([*PIECES, "^", "a/an ", "[big]", *calls * 2], k=rng.randint(1, 3))
        return "".join(item + rng.choice([" ", " ", ""]) for item in items)

    while True:
        rules = [
            f"<r{n}> = " + " | ".join(f"/{rng.randint(1, 3)}/ {wording(n)}" for _ in range(2))
            for n in range(4)
        ]
        listed_rule = "<list> = owl | emu | old hen | /2/ fox | /2/ yak | red kite"
        text = "\n".join(["<top> = See <r0> now.", *rules, listed_rule])
        author = fst_gen.compile_grammar(text=text)
        if 8 <= author.offer(np.array([0])).lattice.arcs < 300 and len(listed(author)[0]) < 300:
            return text, listed(author)[0]


@pytest.mark.parametrize("seed", range(40))
def test_hidden_words_are_drawn_as_the_expanded_grammar_would(seed, always_packed):
    text, truth = random_grammar(seed)
    for sight in (BLIND, LENGTHS):
        author = fst_gen.compile_grammar(text=text).form_for(sight)
        (drawn,) = Pipeline(author, Panel(), {}).sample(3000, seed)
        assert_drawn_as(drawn.lines, truth)


@pytest.mark.parametrize("seed", range(40))
def test_constraints_on_a_packed_grammar_are_exact(seed, monkeypatch):
    text, truth = random_grammar(seed)
    rng = random.Random(seed)
    words = re.findall(r"\w+", rng.choice(sorted(truth)))
    word, pair = rng.choice(words[1:]), " ".join(words[1:3])
    constraint = [Contains(word), Ban(word), Contains(pair), Length(len(words)), Ban(pair)][
        seed % 5
    ]
    try:
        allowed = model(text, constraint).all().lines
    except FstGenError:
        allowed = []
    monkeypatch.setattr(grammar_author, "_SMALL", 0)
    monkeypatch.setattr(packer, "_WORTH_HIDING", 2)
    if allowed:
        drawn = model(text, constraint).sample(2000, seed=seed).lines
        assert_drawn_as(drawn, {line: truth[line] for line in allowed})
    else:
        with pytest.raises(FstGenError):
            model(text, constraint).sample(1)


def test_a_norm_weighs_hidden_words_as_it_weighs_any(monkeypatch):
    text = """<a> = <np> ran. [<np> saw <np>.]
              <np> = <n> | the <adj> <n> | <n> of the <n>
              <adj> = big | very old
              <n> = cats | sea dogs"""
    exact = model(text, MeanLength(6))
    weights = exact.pipeline.stored()["fit"].costs
    truth = {
        line: prob * np.exp(-weights[sentence_lengths(line)].sum())
        for line, prob in listed(exact.author)[0].items()
    }
    monkeypatch.setattr(grammar_author, "_SMALL", 0)
    monkeypatch.setattr(packer, "_WORTH_HIDING", 2)
    packed = model(text, MeanLength(6))
    assert packed.pipeline.author.hides_words
    assert packed.pipeline.stored()["fit"].costs == pytest.approx(weights, abs=1e-6)
    drawn = packed.sample(30_000, seed=1)
    assert_drawn_as(drawn.lines, truth)
    assert drawn.passage.sentence_lengths.mean() == pytest.approx(6, abs=0.05)


def test_a_serial_number():
    for reviewers in ([], [MeanLength(4)], [Distinct()], [MaxChars(30)], [fst_gen.Evenly()]):
        text = model(SERIAL, *reviewers).sample(2000, seed=1)
        serials = [re.fullmatch(r"Order (\d{16}) \w.*", line)[1] for line in text.lines]
        assert len(set(serials)) == 2000
        assert_drawn_as(list("".join(serials)), dict.fromkeys("0123456789", 1))
        assert text[0].tokens[:2] == ["Order", serials[0]]
    assert model(SERIAL).count() == 4 * 10**16
    assert model(SERIAL, Length(3)).count() == 10**16


def test_choices_within_a_word_are_counted_as_texts_and_not_as_ways():
    strings = {""}
    for _ in range(9):
        strings = {string + piece for string in strings for piece in ("a", "aa", "b", "bb", "ab")}
    spelled_out = model("<a> = " + "<s>" * 9 + "\n<s> = a | aa | b | bb | ab")
    assert spelled_out.count() == len(strings)
    assert sorted(spelled_out.all().lines) == sorted(strings)


def test_three_different_picks_from_a_long_list():
    text = model(THREE, MeanLength(6)).sample(3000, seed=1)
    picks = [re.fullmatch(r"(.*) met (.*) and (.*)\.", line).groups() for line in text.lines]
    assert all(len(set(three)) == 3 for three in picks)
    assert {name for three in picks for name in three} <= set(NAMES)
    assert text.passage.sentence_lengths.mean() == pytest.approx(6, abs=0.06)
    assert model(THREE).sample(1, seed=1)[0].cost == pytest.approx(np.log(20_000 * 19_999 * 19_998))


def test_constraints_reach_one_name_in_a_long_list():
    wanted = StartsWith("Name7"), Contains("Name123"), EndsWith("Name45 Lee")
    assert set(model(THREE, *wanted).sample(5, seed=1).lines) == {
        "Name7 met Name123 and Name45 Lee."
    }
    assert "Lee" not in str(model(THREE, Ban("lee")).sample(300, seed=1))


def test_a_name_of_three_syllables():
    syllables = [a + b for a in "bdfgklmnpr" for b in "aeiou"]
    text = "<a> = ^<s><s><s> is a/an <v><s><s>.\n<v> = e | t\n<s> = " + " | ".join(syllables)
    for line in model(text, Contains("Kalomi"), MeanLength(4)).sample(50, seed=1).lines:
        assert re.fullmatch(r"Kalomi is (an e|a t)\w{4}\.", line)
    assert "o" not in str(model(text, Ban("*o*")).sample(50, seed=1))


def test_shared_rules_do_not_multiply():
    text = (
        "".join(f"<r{n}> = a <r{n + 1}> x | b <r{n + 1}> y | c\n" for n in range(40)) + "<r40> = z"
    )
    drawn = model(text, MeanLength(21)).sample(3000, seed=1)
    assert drawn.passage.sentence_lengths.mean() == pytest.approx(21, rel=0.05)
    for before, after in (re.split("[cz]", line) for line in drawn.lines):
        assert before.translate(str.maketrans("ab", "xy")).split()[::-1] == after.split()


def test_hidden_words_beside_values_and_labels():
    text = "<a> = {who}'s order {label id: A-" + "<d>" * 8 + "} went to {to}." + DIGITS
    records = [{"who": "Old Sue", "to": "Acme Inc."}, {"who": "Al", "to": "Rye"}]
    for document in model(text, data=records).sample(3, seed=1):
        spans = document.extras["slots"]
        who, number, to = (document.text[span["start"] : span["end"]] for span in spans)
        assert {"who": who, "to": to} == document.extras["record"]
        assert re.fullmatch(r"A-\d{8}", number) and spans[1]["label"] == "id"


@pytest.mark.slow
def test_feature_reviewers_choose_the_text_that_is_printed():
    words = " | ".join(["perhaps", *(f"word{n}" for n in range(99))])
    text = model(f"<a> = <w> <w><w> <w>.\n<w> = {words}", fst_gen.Rate("hedges", 30)).sample(
        2000, seed=1
    )
    assert len(re.findall(r"\bperhaps\b", str(text))) == pytest.approx(180, abs=10)


def test_a_packed_model_is_saved_and_repeats_itself(tmp_path):
    packed = model(SERIAL, MeanLength(4), Ban("thank"))
    packed.save(tmp_path / "m.model")
    assert fst_gen.load(tmp_path / "m.model").sample(9, seed=3) == packed.sample(9, seed=3)


def test_what_needs_every_word_is_refused_by_name():
    ranker = fst_gen.compile_ranker(text="Order left.")
    with pytest.raises(FstGenError, match=r"at <\w+>, the expanded .* Or drop --rank-with"):
        model(SERIAL, ranker).sample(1)
    with pytest.raises(FstGenError, match="the expanded grammar passes the limit"):
        model(THREE).count()


def test_a_constraint_that_nothing_meets_is_named():
    with pytest.raises(FstGenError, match="--max-chars 9"):
        model(THREE, MaxChars(9)).sample(1)
    with pytest.raises(FstGenError, match="--contains 'nobody'"):
        model(THREE, Contains("nobody")).sample(1)


def test_a_text_of_endless_size_is_refused():
    doubling = {f"r{n}": f"#r{n + 1}# #r{n + 1}#" for n in range(60)}
    with pytest.raises(FstGenError, match="One text has over"):
        model(json.dumps({"origin": "#r0#", **doubling, "r60": "x"})).sample(1)


def test_a_hopeless_expansion_is_refused_long_before_its_limit(monkeypatch):
    facts, made = [f"f{n}" for n in range(24)], []
    claims = " | ".join(f"has {{{fact}}}" for fact in facts)
    text = f"once: {', '.join(facts)}\n<a> = X <more>\n<more> = [({claims}). <more>]"
    add = template._Expansion._add
    monkeypatch.setattr(template._Expansion, "_add", lambda *given: made.append(add(*given)))
    with pytest.raises(fst_gen.FstGenError, match="passes the limit"):
        fst_gen.compose(fst_gen.compile_grammar(text=text, data=dict.fromkeys(facts, "v"))).sample()
    assert len(made) < template.MAX_ARCS / 10


@pytest.mark.parametrize(("width", "is_refused"), [(10, False), (1_200, False), (10**6, True)])
def test_only_a_graph_that_is_too_large_is_foreseen_to_be(width, is_refused):
    def step(state, rng):
        return (state[0] + 1, rng.randrange(width)) if state[0] < 20 else None

    assert has_more_branches_than(100_000, [(0, 0)], step, lambda state: 4) == is_refused


def test_a_norm_that_no_short_text_of_a_huge_grammar_meets_is_named():
    words = [a + b + c for a in "bdfgk" for b in "aeiou" for c in "lmnprstvxz"]
    more = ["It left.", "Then #hero# lost the #w#. #more#"]
    grammar = fst_gen.compile_grammar(
        {"origin": "[hero:#w#]#hero# ran. #more#", "w": words, "more": more}
    )
    with pytest.raises(
        fst_gen.FstGenError, match=r"under --mean-length 4\.8 meets --max-chars 100"
    ):
        fst_gen.compose(grammar, fst_gen.MeanLength(4.8), fst_gen.MaxChars(100)).sample()
