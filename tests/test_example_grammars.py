"""Each example in grammars/ does what the docs say; the restaurant grammar keeps to the facts."""

import itertools
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from document_oracles import GRAMMARS, listed, shared_file

import fst_gen
from fst_gen import MeanLength, Rate, compile_grammar, compose
from fst_gen.measures.lengths import distance

E2E_VALUES = {
    "kind": ["coffee shop", "pub", "restaurant"],
    "food": ["Chinese", "English", "Fast food"],
    "price": ["cheap", "moderate", "high", "less than £20", "£20-25"],
    "rating": ["average", "high", "3 out of 5"],
    "area": ["city centre", "riverside"],
    "family_friendly": ["yes", "no"],
    "near": ["Café Rouge"],
}
# What a reader would take each field to be, found without the grammar's help.
CLAIMS = {
    "kind": r"\b(coffee shop|pub|restaurant)\b",
    "food": r"\b(Chinese|English|Fast food)\b",
    "price": r"(\S+) price range(?! of)|price range of ((?:\w+ than )?£[\d-]+)"
    r"|(moderate)ly priced|(high)-priced|(cheap)",
    "rating": r"(\w+) customer rating(?! of| is)|rating (?:of|is) (\d out of 5|\w+)",
    "area": r"(city centre|riverside)",
    "family_friendly": r"(not )?(?:family|kid|child)[- ]friendly",
    "near": r"near (Café Rouge)",
    "name": r"(The Ox)",
}
NEUTRAL_WORDS = set(
    "there it its is a an and place called located in the area that has with serves serving "
    "providing food customer price range".split()
)


def example(name, data=None):
    return compile_grammar(GRAMMARS / f"{name}.grammar", data=data or GRAMMARS / f"{name}.csv")


def assert_states_just(record, text):
    rest = text
    for field, pattern in CLAIMS.items():
        found = ["".join(match.groups("")) for match in re.finditer(pattern, text)]
        if field == "family_friendly":
            found = ["no" if negation else "yes" for negation in found]
        assert found == [record[field]] * bool(record[field]), text
        rest = re.sub(pattern, " ", rest)
    assert set(re.findall(r"\w+", rest.lower())) <= NEUTRAL_WORDS, text
    assert not re.search(r"near Café Rouge (that|with|serving|providing|and a)", text)
    assert not re.search(r"\ba [aeiouAEIOU]|\ban [^aeiouAEIOU]|food food| [.,]|\. [a-z]", text)


def test_restaurant_texts_state_each_fact_once_for_every_combination():
    rows = itertools.product(*([*values, ""] for values in E2E_VALUES.values()))
    records = [{"name": "The Ox", **dict(zip(E2E_VALUES, row, strict=True))} for row in rows]
    texts = compose(example("restaurant", records)).sample(2, seed=1).lines
    assert len(texts) == 2 * len(records)
    for index, text in enumerate(texts):
        assert_states_just(records[index // 2], text)


def test_restaurant_prices_read_well():
    records = [{"name": "Ox", "price": price} for price in ("more than €30", "cheap")]
    amount, cheap = listed(example("restaurant", records))
    assert set(amount) == {"Ox has a price range of more than €30."}
    assert set(cheap) == {"Ox is cheap."}


@pytest.mark.parametrize(
    ("field", "value", "text"),
    [
        ("food", "Ethiopian", "Ox serves Ethiopian food."),
        ("food", "Seafood", "Ox serves Seafood."),
        ("food", "Thai cuisine", "Ox serves Thai cuisine."),
        ("rating", "4.5", "Ox has a customer rating of 4.5."),
        ("rating", "four stars", "Ox has a customer rating of four stars."),
        ("rating", "excellent", "Ox has an excellent customer rating."),
        ("area", "Soho", "Ox is in the Soho area."),
        ("area", "Latin Quarter", "Ox is in the Latin Quarter."),
    ],
)
def test_restaurant_values_of_other_kinds_read_well(field, value, text):
    (texts,) = listed(example("restaurant", {"name": "Ox", field: value}))
    assert {wording.replace(" located", "") for wording in texts} == {text}


@pytest.mark.parametrize("name", ["restaurant", "weather", "aggregation"])
def test_no_wording_leaves_a_field_unsaid(name):
    report = fst_gen.check_grammar(GRAMMARS / f"{name}.grammar", data=GRAMMARS / f"{name}.csv")
    assert report.warnings == []


@pytest.mark.parametrize("mean", [8, 18])
def test_the_e2e_records_meet_a_mean_length(mean):
    author = example("restaurant", shared_file("e2e/records.csv"))
    text = compose(author, MeanLength(mean)).sample(seed=1)
    assert text.passage.sentence_lengths.mean() == pytest.approx(mean, rel=0.05)


def test_lambda_moves_the_lengths_between_the_author_and_the_norm():
    author = example("restaurant")
    norm = fst_gen.compile_reviewer(text="A b c d e. " * 2 + "A b c d e f g h. A b c d e f g h i.")
    lengths = {
        lam: np.bincount(
            compose(author, norm, lam=lam).sample(1000, seed=1).passage.sentence_lengths,
            minlength=40,
        )
        for lam in (0, 0.9, 1)
    }
    shares = {lam: counts / counts.sum() for lam, counts in lengths.items()}
    assert distance(shares[0], shares[1]) > 0.4
    assert distance(shares[0.9], 0.1 * shares[0] + 0.9 * shares[1]) < 0.04


def test_a_mean_and_a_spread():
    text = compose(example("restaurant"), MeanLength(10, 2.5)).sample(500, seed=1)
    lengths = text.passage.sentence_lengths
    assert (lengths.mean(), lengths.std()) == pytest.approx((10, 2.5), rel=0.04)


def test_a_mean_out_of_reach_names_the_nearest():
    with pytest.raises(fst_gen.FstGenError, match=r"no nearer than 7\.2"):
        compose(example("aggregation"), MeanLength(12)).sample(seed=1)


def test_aggregation_follows_from_the_length_norm():
    author = example("aggregation", {"who": "Sue", "people": "John; Jane"})
    assert set(compose(author, MeanLength(3)).sample(20, seed=1).lines) == {
        "Sue met John. Sue met Jane."
    }
    flowing = fst_gen.compile_reviewer(text="We went there by bus. " * 30 + "So it goes.")
    assert str(compose(author, flowing).best(1)) == "Sue met John and Jane."


def test_referring_expressions_identify_and_follow_the_phrase_norm():
    author = example("referring")
    for record, texts in zip(author.records.rows, listed(author), strict=True):
        assert len(texts) == 12 and all(record[record["differs_in"]] in text for text in texts)
    for counts, wanted in (([0, 0, 12, 4, 1, 3], 3.9), ([0, 0, 2, 2, 1, 15], 6.1)):
        text = compose(author, fst_gen.PhraseLengths(counts)).sample(60, seed=1)
        steps = np.cumsum(
            np.append(np.int64(0), text.passage.vocabulary.steps[text.passage.labels])
        )
        assert np.diff(steps[text.passage.spans]).mean() == pytest.approx(wanted, abs=0.7)


@pytest.mark.parametrize("rate", [20, 130])
def test_the_weather_is_hedged_to_order_and_keeps_its_length_norm(rate):
    model = compose(example("weather"), Rate("hedges", rate), MeanLength(9))
    text = model.sample(30, seed=1)
    hedges = re.findall(
        r"\b(probably|possibly|approximately|might|perhaps|roughly|maybe)\b", str(text).lower()
    )
    assert 1000 * len(hedges) / text.passage.word_counts.sum() == pytest.approx(rate, rel=0.1)
    assert text.passage.sentence_lengths.mean() == pytest.approx(9, rel=0.05)


def test_distinct_texts_under_a_feature_reviewer():
    lines = (
        compose(example("weather"), Rate("hedges", 20), fst_gen.Distinct()).sample(9, seed=1).lines
    )
    assert len(set(lines)) == len(lines) == 54


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "fst_gen", *map(str, arguments)], capture_output=True, text=True
    )


def test_the_commands(tmp_path):
    grammar, data = GRAMMARS / "aggregation.grammar", GRAMMARS / "aggregation.csv"
    (tmp_path / "examples.csv").write_text("who,people,text\nAl,Bo; Cy,Al met Bo and Cy.\n")
    ranked = ("--rank-with", tmp_path / "examples.csv", "--decode", "best", "--format", "jsonl")
    first = json.loads(command("generate", grammar, "--data", data, *ranked).stdout.split("\n")[0])
    assert first["text"] == "Sue met John and Jane."
    assert first["record"] == {"who": "Sue", "people": "John; Jane"}
    assert command("count", GRAMMARS / "announcement.jsonl").stdout == "162\n"

    assert "No errors" in command("check", GRAMMARS / "announcement.jsonl").stdout
    assert "already" in command("compile", "author", grammar, "-o", tmp_path / "a.model").stderr
    (tmp_path / "bad.grammar").write_text("<a> = x\n  | <b>")
    checked = command("check", tmp_path / "bad.grammar")
    assert checked.returncode == 2 and "bad.grammar:2:5: no rule <b>" in checked.stderr
