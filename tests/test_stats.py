"""Each measure against values worked out on paper, or against a plain count."""

import json
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from conftest import FLOWING, TERSE
from hypothesis import given
from hypothesis import strategies as st

import fst_gen
from fst_gen import FstGenError
from fst_gen.measures import diversity, lengths
from fst_gen.measures.stats import WordGaps
from fst_gen.reports.tables import stats_table


def stats(text, **options):
    return fst_gen.stats(text=text, **options)[0]


def test_sentence_lengths():
    found = stats("Go. We ran, fast. They all walked home today.")
    assert (found.tokens, found.words, found.sentences) == (13, 9, 3)
    assert found.lengths == [0, 1, 0, 1, 0, 1]
    assert found.mean_length == 3
    assert found.length_variance == pytest.approx(8 / 3)
    assert found.binomial_variance == 12


def test_the_papers_lengths_count_commas_but_not_the_closing_mark():
    found = stats("Go. We ran, fast. Left over", tokenizer="paper")
    assert (found.tokens, found.mean_length, found.length_variance) == (7, 2.5, 2.25)


def test_length_models():
    # Lengths 1 and 3, half each. The geometric has 1/2, 1/4, 1/8, ...; the K mixture has the
    # same; a variance no greater than the mean gives the Poisson, with 1/e at 1 and 1/2e at 3.
    assert stats("Go. We ran home.").length_misfits == pytest.approx(
        {"geometric": 3 / 8, "k-mixture": 3 / 8, "negative-binomial": 1 - 1.5 / np.e}, abs=1e-3
    )


def test_figure_1_labelling():
    words = "window onto a text . This is the window which is".split()
    tokens = np.array([sorted(set(words)).index(word) for word in words])
    labels = diversity.Repeats.in_bins(tokens, len(words)).labels()
    assert labels.ravel().tolist() == [1, 2, 3, 4, 5, 6, 7, 8, 1, 9, 7]


def test_diversity_and_inter_token_distance():
    # The bins are "a b a c" and "a b b b"; the last "a" is in no whole bin.
    found = stats("A b a c. A b b b a.", bin_size=4)
    assert found.types_per_bin == [0, 0, 1, 1, 0]
    assert found.ttr == 5 / 8
    assert found.gaps_within_bins == [0, 2, 1, 0]
    assert found.yule_k == pytest.approx(10_000 * (16 + 16 + 1 - 9) / 81)
    assert found.word_gaps == [WordGaps("a", 4, 8 / 3, 2), WordGaps("b", 4, 2, 1)]
    assert (found.mean_gap, found.median_gap) == (14 / 6, 2)
    assert found.gap_octaves == [2, 2, 2]
    assert len(stats("A b a c. A b b b a.", per_word=1).word_gaps) == 1


@given(st.lists(st.integers(0, 6), min_size=1, max_size=60), st.integers(2, 9))
def test_the_sorting_measures_equal_plain_counts(tokens, size):
    def gaps_of(word, among):
        return [b - a for a, b in pairwise(i for i, token in enumerate(among) if token == word)]

    array = np.array(tokens, np.int32)
    bins = [tokens[i : i + size] for i in range(0, len(tokens) - size + 1, size)]
    types = Counter(len(set(one)) for one in bins)
    within = Counter(gap for one in bins for word in set(one) for gap in gaps_of(word, one))
    assert diversity.types_per_bin(array, size).tolist() == [types[n] for n in range(size + 1)]
    assert diversity.gaps_within_bins(array, size).tolist() == [within[n] for n in range(size)]
    gaps, offsets = diversity.gaps_by_word(array)
    for word in set(tokens):
        assert gaps[offsets[word] : offsets[word + 1]].tolist() == gaps_of(word, tokens)
    assert lengths.median(np.bincount(array)) == np.median(array)


def test_repetition():
    nine = "One two three four five six seven eight nine."  # ten tokens
    found = stats(f"{nine} Yes. Yes. {nine.upper()} {nine.replace('nine', 'ten')}")
    assert found.distinct_sentences == pytest.approx(2 / 3)
    assert found.repeated_trigrams == pytest.approx(1 - 8 / 21)


def test_rates():
    found = stats("I did not see my cat. Tom never saw it.", lexicons={"pets": ["my cat", "dog"]})
    assert (found.rates["negation"], found.rates["pets"], found.rates["hedges"]) == (200, 100, 0)


def test_noun_phrases_are_measured_only_on_request():
    pytest.importorskip("textblob")
    text = "The old dog saw a cat. She ran."
    found = stats(text, phrases=True)
    assert (found.phrase_lengths, found.mean_phrase_length) == ([0, 1, 1, 1, 0, 0, 0], 2)
    assert stats(text).phrase_lengths is None


def test_copying_compares_words_within_sentences(tmp_path):
    (tmp_path / "source.txt").write_text("The red fox ran far away. A hen sat.")
    text = "A HEN, sat! The red fox ran home. Far away a hen."
    copied = stats(text, source=tmp_path / "source.txt").copied
    assert copied.runs == {3: 3 / 6, 5: 0, 8: None, 12: None}
    assert (copied.sentences, copied.longest_run) == (1 / 3, 4)
    assert stats("Nothing shared.", source=tmp_path / "source.txt").copied.longest_run == 0


def test_distance_from_a_text(tmp_path):
    (tmp_path / "norm.txt").write_text("Go. Go. Go. We ran.")
    found = stats("Go. We ran.", like=tmp_path / "norm.txt", bin_size=2)
    assert found.distances == {"lengths": 0.25, "types_per_bin": 0.5, "gaps_within_bins": None}


def test_a_reviewer_file_gives_the_same_distances_as_its_text(tmp_path):
    options = {"bin_size": 10, "lexicons": {"articles": ["the", "a"]}}
    fst_gen.compile_reviewer(FLOWING, **options).save(tmp_path / "r.json")
    by_file = fst_gen.stats(TERSE, like=tmp_path / "r.json")
    by_text = fst_gen.stats(TERSE, like=FLOWING, **options)
    assert by_file[0].distances == pytest.approx(by_text[0].distances)
    assert by_file[0].rates == by_text[0].rates
    assert by_file.norm.rates == pytest.approx(by_text.norm.rates, abs=1e-4)
    with pytest.raises(FstGenError, match="bins of 10, not 25"):
        fst_gen.stats(TERSE, like=tmp_path / "r.json", bin_size=25)
    with pytest.raises(FstGenError, match="same --tokenizer"):
        fst_gen.stats(TERSE, like=tmp_path / "r.json", tokenizer="paper")
    with pytest.raises(FstGenError, match="is a reviewer, not a text"):
        fst_gen.stats(tmp_path / "r.json")


def test_generated_text_is_measured_as_its_model_reports_it():
    norms = fst_gen.compile_reviewer(FLOWING, tokenizer="paper")
    model = fst_gen.compose(fst_gen.compile_author(TERSE, tokenizer="paper"), norms)
    text = model.sample(300, seed=1)
    (found,) = fst_gen.stats(text, like=FLOWING)
    assert (found.tokenizer, found.sentences) == ("paper", 300)
    assert found.mean_length == pytest.approx(model.review(text)[0].achieved)
    with pytest.raises(FstGenError, match="natural and paper tokenizers"):
        fst_gen.stats(text, tokenizer="natural")


def test_a_short_text_says_what_it_cannot_support(cli, tmp_path):
    (tmp_path / "short.txt").write_text("Only ten words are here, and none of them repeats.")
    (found,) = json.loads(cli("stats", "short.txt", "--json").stdout)
    assert (found["ttr"], found["length_variance"], found["mean_gap"]) == (None, None, None)
    assert found["undefined"]["ttr"] == "needs a whole bin of 25 words"
    table = cli("stats", "short.txt").stdout
    assert "TTR in bins of 25 undefined" in " ".join(table.split())
    assert "variance: that needs two sentences." in table


@pytest.mark.parametrize(
    ("text", "tokenizer"),
    [("Hi", "natural"), (".", "paper"), ("? !", "paper"), (("a " * 9000 + "\n") * 2, "lines")],
    ids=["one word", "one mark", "only marks", "huge lines"],
)
@pytest.mark.filterwarnings("error")
def test_extreme_texts_give_figures_or_reasons(text, tokenizer, tmp_path):
    found = fst_gen.stats(text=text, tokenizer=tokenizer, like="twain", source=TERSE)
    assert found[0].undefined
    json.dumps(found[0].to_dict(), allow_nan=False)
    assert "that needs" in str(stats_table(found))
    fst_gen.write_report(found, tmp_path / "r.html")
    assert "nan" not in (tmp_path / "r.html").read_text("utf-8").split()


def test_the_command_sets_texts_side_by_side(cli, tmp_path):
    (tmp_path / "a\x1b[31m.txt").write_text("We ran. We all ran home.")
    table = cli("stats", "a\x1b[31m.txt", "-", "--like", "dominant", input="Go. Go now.").stdout
    rows = [line.split() for line in table.splitlines()]
    assert rows[0] == ["a\\x1b[31m.txt", "standard", "input", "dominant", "(norm)"]
    assert ["mean", "3.00", "1.50", "–"] in rows


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt"], "missing.txt: cannot read it"),
        ([TERSE, "--bin-size", 0], "--bin-size is 0"),
        ([TERSE, "--per-word", -1], "--per-word is -1"),
        ([TERSE, "--like", "twian"], "Did you mean 'twain'"),
    ],
)
def test_bad_input_is_explained(cli, arguments, message):
    assert message in cli("stats", *arguments, status=2).stderr


def test_the_three_books(cli, books):
    found = json.loads(cli("stats", *books.values(), "--tokenizer", "paper", "--json").stdout)
    digits = {"tokens": 0, "sentences": 0, "mean_length": 2, "length_variance": 1, "ttr": 4}
    assert [[round(book[name], n) for name, n in digits.items()] for book in found] == [
        [35_347, 2_623, 12.48, 296.2, pytest.approx(0.835, abs=5e-4)],
        [92_146, 5_229, 16.62, 236.6, 0.8355],
        [120_643, 3_710, 31.52, 782.4, pytest.approx(0.862, abs=5e-4)],
    ]
    assert [round(book["yule_k"], 1) for book in found] == [148.6, 129.5, 138.7]


@pytest.mark.parametrize("seed", range(6))
def test_copying_against_every_run_written_out(tmp_path, seed):
    rng = np.random.default_rng(seed)
    source = [tuple(rng.choice(["aa", "bb", "cc"], rng.integers(1, 40))) for _ in range(20)]
    text = [tuple(rng.choice(["aa", "bb", "dd"], rng.integers(1, 30))) for _ in range(20)]
    text += source[:seed]
    (tmp_path / "source.txt").write_text("\n".join(map(" ".join, source)))
    written = "\n".join(map(" ".join, text))
    copied = stats(written, source=tmp_path / "source.txt", tokenizer="lines").copied

    def found(size):
        own, theirs = (
            [line[at : at + size] for line in lines for at in range(len(line) - size + 1)]
            for lines in (text, source)
        )
        return [run in theirs for run in own]

    assert copied.runs == {size: pytest.approx(np.mean(found(size))) for size in copied.runs}
    assert copied.longest_run == max(size for size in range(1, 40) if any(found(size)))
