"""Decoding document authors, against brute force on small grammars."""

import json
import math
import random
import re
from collections import Counter

import numpy as np
import pynini
import pytest
from document_oracles import GRAMMARS, WORDS, random_case, sentence_lengths

import fst_gen
from fst_gen import FstGenError, compile_alternatives, compile_grammar, compile_ranker, compose
from fst_gen.decoding import blocks
from fst_gen.reviewers.kinds.length_fit import _Counted
from fst_gen.reviewers.length import LengthHistogram


def words_of(text):
    return text.lower().replace(".", "").split()


def random_constraints(rng):
    """Constraints, each beside a plain test of the printed text."""
    a, b = rng.choices([*WORDS, "xi", "yo"], k=2)
    low, chars = rng.randint(2, 6), rng.randint(15, 40)
    choices = [
        (fst_gen.Contains(a), lambda text: a in words_of(text)),
        (fst_gen.Ban(f"{a} {b}"), lambda text: f" {a} {b} " not in f" {' '.join(words_of(text))} "),
        (fst_gen.StartsWith(f"ant {b}"), lambda text: words_of(text)[1] == b),
        (fst_gen.EndsWith(f"{a} dog"), lambda text: words_of(text)[-2] == a),
        (fst_gen.Length(low, low + 3), lambda text: low <= len(words_of(text)) <= low + 3),
        (fst_gen.MaxChars(chars), lambda text: len(text) <= chars),
    ]
    return rng.sample(choices, rng.randint(0, 2))


@pytest.mark.parametrize("seed", range(60))
def test_count_best_and_distinct_match_brute_force(seed):
    grammar, records, truths = random_case(seed, most_texts=60)
    rules = random_constraints(random.Random(seed))
    constraints = [constraint for constraint, _ in rules]
    allowed = [[t for t in truth if all(test(t) for _, test in rules)] for truth in truths]
    assert compose(compile_grammar(text=grammar, data=records), *constraints).count() == sum(
        map(len, allowed)
    )
    for record, truth, texts in list(zip(records, truths, allowed, strict=True))[:2]:
        model = compose(
            compile_grammar(text=grammar, data=record), *constraints, fst_gen.Distinct()
        )
        with pytest.raises(
            FstGenError, match=f"only {len(texts)}\\b" if texts else "no text meets"
        ):
            model.sample(len(texts) + 1, seed=1)
        if texts:
            assert sorted(model.sample(len(texts), seed=1).lines) == sorted(texts)
            best = model.best(len(texts))
            expected = sorted((truth[text] for text in texts), reverse=True)
            assert [truth[text] for text in best.lines] == pytest.approx(expected)
            assert np.exp(-best.costs) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(12))
def test_samples_follow_the_author_given_the_constraints(seed):
    grammar, records, truths = random_case(seed, most_texts=20)
    limit = max(sorted(map(len, truth))[len(truth) // 2] for truth in truths)
    author = compile_grammar(text=grammar, data=records)
    lines = compose(author, fst_gen.MaxChars(limit)).sample(3000, seed=seed).lines
    for index, truth in enumerate(truths):
        drawn = Counter(lines[index * 3000 : (index + 1) * 3000])
        fitting = {text: prob for text, prob in truth.items() if len(text) <= limit}
        assert drawn.keys() <= fitting.keys()
        for text, prob in fitting.items():
            assert drawn[text] / 3000 == pytest.approx(prob / sum(fitting.values()), abs=0.04)


@pytest.mark.parametrize("seed", range(20))
def test_the_sweeps_give_exact_expected_lengths(seed):
    grammar, records, truths = random_case(seed)
    drafts = compile_grammar(text=grammar, data=records).offer(np.arange(len(records)))
    log_weights, expected = np.random.default_rng(seed).normal(0, 3, 60), np.zeros(60)
    for truth in truths:
        weights = {t: p * np.exp(log_weights[sentence_lengths(t)].sum()) for t, p in truth.items()}
        for text, weight in weights.items():
            np.add.at(expected, sentence_lengths(text), weight / sum(weights.values()))
    assert _Counted(drafts, 60).expected(-log_weights) * len(records) == pytest.approx(expected)


def texts_of_fst(fst):
    """Each text's probability, by OpenFst's own listing of paths."""
    paths = pynini.arcmap(fst, map_type="to_std").paths(output_token_type=fst.output_symbols())
    found = Counter()
    for _, tokens, cost in paths.items():
        found[tokens.replace(" </s>", "").replace(" .", ".")] += math.exp(-float(cost))
    return found


@pytest.mark.parametrize("seed", range(8))
def test_the_eager_machine_is_what_is_sampled(seed):
    grammar, records, truths = random_case(seed, most_texts=20)
    author = compile_grammar(text=grammar, data=records[0])
    assert dict(texts_of_fst(author.to_fst())) == pytest.approx(truths[0], rel=1e-4)
    model = compose(author, LengthHistogram([1 / (n + 1) ** 2 for n in range(40)]))
    eager, drawn = texts_of_fst(model.to_fst()), Counter(model.sample(4000, seed=1).lines)
    assert sum(eager.values()) == pytest.approx(1, abs=1e-4)
    assert {text: drawn[text] / 4000 for text in eager} == pytest.approx(dict(eager), abs=0.035)
    assert eager[model.best(1)[0].text] == pytest.approx(max(eager.values()), rel=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_ranked_best_is_the_shortest_path(seed):
    grammar, records, truths = random_case(seed, most_texts=60)
    corpus = ". ".join(" ".join(random.Random(n).choices([*WORDS, "Xi"], k=4)) for n in range(30))
    ranker = compile_ranker(text=corpus + ".", order=3)

    def cost(text, truth):
        sentences = [[*sentence.split(), "."] for sentence in text.split(".")[:-1]]
        return sum(map(ranker.cost, sentences)) - math.log(truth[text])

    best = compose(compile_grammar(text=grammar, data=records), ranker).best(1).lines
    for text, truth in zip(best, truths, strict=True):
        assert cost(text, truth) == pytest.approx(min(cost(other, truth) for other in truth))


def test_a_ranker_from_records_carries_over_to_new_values():
    examples = [{"size": "big", "colour": "red", "text": "A big red bus."}]
    data = {"size": "very small", "colour": "green"}
    author = compile_grammar(text="<a> = A (/2/ {colour} {size} | {size} {colour}) bus.", data=data)
    assert str(compose(author, compile_ranker(data=examples)).best(1)) == "A very small green bus."


def test_texts_that_only_happen_to_agree_are_one():
    grammar = "<a> = {x} | green tea | green {y} | {y}"
    author = compile_grammar(text=grammar, data={"x": "green tea", "y": "tea"})
    assert compose(author).count() == 2
    assert sorted(compose(author).best(2).lines) == ["green tea", "tea"]
    with pytest.raises(FstGenError, match="only 2"):
        compose(author, fst_gen.Distinct()).sample(3)


def test_huge_grammars_are_counted_and_sampled():
    def choice(size):
        return "(" + "|".join(f"w{n}" for n in range(size)) + ")"

    wide = compose(compile_grammar(text=f"<a> = {choice(2000)} {choice(2000)} {choice(100)}"))
    assert wide.count() == 400_000_000
    deep = compose(compile_grammar(text="<a> = " + "<b> " * 20 + f"\n<b> = {choice(10)}"))
    assert deep.count() == 10**20
    assert deep.sample(1, seed=1)[0].cost == pytest.approx(20 * math.log(10))
    assert compose(compile_grammar(text="<a> = very" + " [very]" * 60)).count() == 61


def test_a_grammar_too_ambiguous_to_count_is_refused():
    author = compile_grammar(text="<a> = " + "[a|b] " * 24 + "a" + " (a|b)" * 24)
    with pytest.raises(FstGenError, match="200,000 states"):
        compose(author).count()
    # Few states tell these texts apart, but hardly two prefixes leave the same weights.
    author = compile_grammar(text="<a> = x" + "".join(f" [/{n + 2}/ a|b]" for n in range(22)))
    assert compose(author).count() == 2**23 - 1
    with pytest.raises(FstGenError, match="200,000 states"):
        compose(author).best(1)


@pytest.mark.parametrize("seed", range(15))
def test_weighted_subsets_agree_with_openfst(seed):
    rng = random.Random(seed)
    parts = (f"[/{rng.randint(1, 3)}/ {rng.choice('ab')} | {rng.choice('bc')}]" for _ in range(5))
    author = compile_grammar(text="<a> = x " + " ".join(parts))
    ours, fst = author.whole().unambiguous().to_fst().rmepsilon(), author.to_fst().rmepsilon()
    assert ours.properties(pynini.I_DETERMINISTIC, True) == pynini.I_DETERMINISTIC
    theirs = texts_of_fst(pynini.determinize(fst, delta=1e-6))
    assert dict(texts_of_fst(ours)) == pytest.approx(dict(theirs), rel=1e-4)


@pytest.mark.parametrize(
    ("reviewers", "message"),
    [
        ([fst_gen.Contains("Helo")], "no such word as 'helo'. Did you mean 'hello'?"),
        ([fst_gen.Length(9)], "--length 9: possible lengths are 2 to 3"),
        ([fst_gen.MaxChars(5)], "the shortest has 9 characters"),
        (
            [fst_gen.Length(2, 3), fst_gen.Contains("day"), fst_gen.Ban("good")],
            "record 1: no text meets --contains 'day' together with --ban 'good'",
        ),
        ([fst_gen.MaxCopy(3)], "no source text"),
        ([fst_gen.MeanLength(9)], "possible lengths are 2 to 3"),
    ],
)
def test_impossible_requests_say_why(reviewers, message):
    author = compile_grammar(text="<a> = (Hello | Good day) {x}.", data={"x": "Al"})
    with pytest.raises(FstGenError, match=re.escape(message)):
        compose(author, *reviewers).sample(1, seed=1)


def test_blocks_keep_the_order_the_records_and_the_slots(monkeypatch):
    monkeypatch.setattr(blocks, "MAX_BLOCK_RECORDS", 7)
    data = [{"who": f"Dr. №{n}", "people": ["Al", f"B. {n} Jr."][: n % 2 + 1]} for n in range(30)]
    text = compose(compile_grammar(GRAMMARS / "aggregation.grammar", data=data)).sample(2, seed=1)
    rows = [json.loads(line) for line in text[2:].formatted("jsonl").splitlines()]
    assert [row["record"] for row in rows] == [record for record in data[1:] for _ in range(2)]
    for row in rows:
        people = {f"people[{n}]": name for n, name in enumerate(row["record"]["people"])}
        found = {slot["field"]: row["text"][slot["start"] : slot["end"]] for slot in row["slots"]}
        assert found == {"who": row["record"]["who"], **people}


def test_a_value_never_ends_a_sentence():
    author = compile_grammar(
        text=r"<a> = Dr. {x} came at 5 p.m\. Then left! Bye", data={"x": "J. R."}
    )
    assert compose(author).sample(1, seed=1).passage.sentence_lengths.tolist() == [9, 1]


def alternatives(lines):
    return compile_alternatives(text="\n".join(map(json.dumps, lines)))


def test_options_are_printed_unchanged_and_by_weight():
    odd = 'He said  "no" [sic] ,\tthen\n\n{left} | <ran> ^ a/an \\.'
    author = alternatives(
        [{"options": [odd, "b", "c"], "weights": [9, 1, 0]}, {"options": ["猫在。"]}]
    )
    best = compose(author).best(2)
    assert best.lines == [f"{odd} 猫在。", "b 猫在。"]
    assert np.exp(-best.costs) == pytest.approx([0.9, 0.1])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"city": "Oslo"}, "with --data"),
        ({"options": []}, "must be a list"),
        ({"options": ["a"], "weights": [1, 2]}, "must be 1 numbers"),
        ({"options": ["a", "b"], "weights": [1, -1]}, "none below 0"),
        ({"options": ["a"], "weight": [1]}, "Did you mean 'weights'"),
    ],
)
def test_bad_alternatives_are_named(line, message):
    with pytest.raises(FstGenError, match=f":2: .*{message}"):
        alternatives([{"options": ["a"]}, line])


@pytest.mark.parametrize("mean", [5, 7, 10])
def test_one_document_meets_the_norm_by_itself(mean):
    options = [
        "We came. We saw it.",
        "We came and we saw it all.",
        "We came " + "and saw " * 5 + "it.",
    ]
    model = compose(alternatives([{"options": options}] * 12), fst_gen.MeanLength(mean))
    for seed in range(5):
        lengths = sentence_lengths(str(model.sample(1, seed=seed)))
        assert np.mean(lengths) == pytest.approx(mean, rel=0.05)


def test_a_long_ranked_document_does_not_underflow():
    author = alternatives([{"options": ["A big red bus came.", "A red big bus came."]}] * 400)
    text = str(compose(author, compile_ranker(text="The big red bus left.")).sample(1, seed=1))
    assert 300 < text.count("big red") < 400


def test_a_composed_model_can_be_saved(tmp_path):
    ranker = compile_ranker(data=[{"city": "Ely", "text": "Ely will be dry today."}])
    weather = compile_grammar(GRAMMARS / "weather.grammar", data=GRAMMARS / "weather.csv")
    for author in (weather, compile_alternatives(GRAMMARS / "announcement.jsonl")):
        model = compose(author, ranker, fst_gen.MeanLength(9), fst_gen.Ban("maybe"))
        model.save(tmp_path / "a.model")
        loaded = fst_gen.load(tmp_path / "a.model")
        assert list(loaded.sample(3, seed=1)) == list(model.sample(3, seed=1))


def test_a_ranker_weighs_a_sentence_author_too():
    author = fst_gen.compile_author(text="Big red bus. Red big bus. Red big bus.")
    assert str(compose(author).best(1)) == "Red big bus."
    assert str(compose(author, compile_ranker(text="Big red bus.")).best(1)) == "Big red bus."


def test_a_saved_model_keeps_its_calibration(tmp_path, monkeypatch):
    author = compile_grammar(GRAMMARS / "weather.grammar", data=GRAMMARS / "weather.csv")
    model = compose(author, fst_gen.Rate("hedges", 100), fst_gen.MeanLength(9))
    model.save(tmp_path / "a.model")
    expected = model.sample(5, seed=1).lines
    monkeypatch.delattr("fst_gen.decoding.pipeline.calibrate")
    monkeypatch.delattr("fst_gen.decoding.pipeline.fit_lengths")
    assert fst_gen.load(tmp_path / "a.model").sample(5, seed=1).lines == expected


@pytest.mark.parametrize(
    "grammar", ["<a> = The (cat | dog) sat.", "<a> = {phrase: The (cat | {x})} sat. Hi."]
)
def test_a_grammars_own_machine_is_a_reviewer_of_it(grammar):
    author = compile_grammar(text=grammar, data={"x": "big dog"})
    assert compose(author, author.to_fst()).count() == 2
    bare = author.to_fst().set_input_symbols(None).set_output_symbols(None)
    assert compose(author, bare).count() == 2


@pytest.mark.parametrize("phrase", ["in fact", "in. Fact"])
def test_no_phrase_spans_two_sentences(phrase):
    text = "They came in. Fact is rare."
    author = alternatives([{"options": [text]}])
    assert compose(author, fst_gen.Contains(phrase)).count() == 0
    assert str(compose(author, fst_gen.Rate("list", 0, [phrase])).sample(seed=1)) == text
    assert fst_gen.stats(text=text, lexicons={"list": [phrase]})[0].rates["list"] == 0


def test_marks_around_a_phrase_hide_no_space_from_a_limit_on_characters():
    author = compile_grammar(text="<a> = See {phrase: the [big] dog} run.")
    assert compose(author, fst_gen.MaxChars(len("See the big dog run.") - 1)).count() == 1


def test_distinct_texts_keep_their_marked_phrases():
    author = compile_grammar(text="<a> = See {phrase: the [big] [old] dog} (run | sit).")
    model = compose(author, fst_gen.PhraseLengths([0, 1, 2, 1]), fst_gen.Distinct())
    assert len(model.sample(4, seed=1).passage.spans) == 4


def test_best_gives_as_many_as_there_are_and_says_so(caplog):
    author = compile_grammar(
        text="<a> = {x} (ran | sat | {if x == Al} hid).", data=[{"x": "Al"}, {"x": "Bo"}]
    )
    assert len(compose(author).best(5)) == 5
    assert "record 1 has only 3 of the 5 texts asked for (and 1 more" in caplog.text
    sentences = fst_gen.compile_author(text="We ran. We hid. We sat.")
    assert len(compose(sentences).best(5)) == 3
    assert "the text has only 3 of the 5" in caplog.text
