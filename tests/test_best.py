"""The best texts under a length norm, and the constraint against loops."""

import math
import random
import re
from collections import Counter

import pytest
from conftest import FLOWING, TERSE
from oracles import as_text, ngram_sentences, said

import fst_gen
from fst_gen import MaxRepeat, compose
from fst_gen.reviewers.length import LengthHistogram


def repeats(words, size):
    runs = [tuple(words[i : i + size]) for i in range(len(words) - size + 1)]
    return len(set(runs)) < len(runs)


def words_of(line):
    return re.findall(r"\w+(?:['’-]\w+)*", line.lower())


@pytest.mark.parametrize("seed", range(25))
def test_each_planned_length_gets_its_cheapest_sentences_with_no_loop(seed):
    rng = random.Random(seed)
    corpus = [tuple(rng.choices("abc", k=rng.randint(1, 6))) for _ in range(8)]
    author = fst_gen.compile_author(text=as_text(corpus), order=2, tokenizer="lines")
    probs, quota = ngram_sentences(corpus, 2, 7), {3: 2, 5: 1, 7: 3}
    best = said(compose(author, LengthHistogram([quota.get(n, 0) for n in range(8)])).best(6))
    assert Counter(map(len, set(best))) == quota
    for length, count in quota.items():
        ranked = sorted((repeats(s, 3), -p) for s, p in probs.items() if len(s) == length)
        found = sorted((repeats(s, 3), -probs[s]) for s in best if len(s) == length)
        assert [p for _, p in found] == pytest.approx([p for _, p in ranked[:count]])


def test_a_loop_is_taken_only_where_there_is_no_other_way():
    author = fst_gen.compile_author(text="It is very very good.", order=2)
    model = compose(author, LengthHistogram([0] * 9 + [1]))
    assert model.best().lines == ["It is very very very very very very good."]
    with pytest.raises(fst_gen.FstGenError, match="possible here: 4 to 6"):
        compose(model, MaxRepeat(2)).best()


def test_when_a_length_runs_out_the_mean_is_kept():
    author = fst_gen.compile_author(text="a b c d\nb c\nc a d b a c\na", order=2, tokenizer="lines")
    best = said(compose(author, LengthHistogram([0, 4, 1, 1, 1, 1, 1, 1])).best(20))
    assert len(set(best)) == 20
    assert sum(map(len, best)) == pytest.approx(20 * 3.1, abs=4)


@pytest.mark.parametrize("n", [1, 3, 10])
def test_a_few_best_sentences_have_the_mean(n):
    model = compose(fst_gen.compile_author(TERSE, FLOWING), fst_gen.MeanLength(30))
    assert model.best(n).passage.sentence_lengths.mean() == pytest.approx(30, abs=0.6)
    assert model.shortest(n).passage.sentence_lengths.mean() < 20


def test_both_meanings_on_the_command_line(cli):
    options = ("generate", TERSE, "--mean-length", 12, "-n", 3, "--format", "lines", "--decode")
    model = compose(fst_gen.compile_author(TERSE), fst_gen.MeanLength(12))
    assert cli(*options, "best").stdout.splitlines() == model.best(3).lines
    assert cli(*options, "shortest").stdout.splitlines() == model.shortest(3).lines


def test_two_hundred_of_a_book(books):
    norm = fst_gen.compile_reviewer(books["lamb"])
    best = compose(fst_gen.compile_author(books["twain"]), norm).best(200)
    assert len(set(best.lines)) == 200
    assert best.passage.sentence_lengths.mean() == pytest.approx(35.9, rel=0.01)
    assert not any(repeats(words_of(line), 3) for line in best.lines)


def test_max_repeat_under_a_norm_that_asks_for_loops():
    author, norm = fst_gen.compile_author(TERSE), fst_gen.MeanLength(25)
    assert any(
        repeats(words_of(line), 4) for line in compose(author, norm).sample(300, seed=1).lines
    )
    text = compose(author, norm, MaxRepeat(3)).sample(300, seed=1)
    assert not any(repeats(words_of(line), 4) for line in text.lines)
    assert text.passage.sentence_lengths.mean() == pytest.approx(25, rel=0.03)


def test_max_repeat_reads_values_and_looks_across_sentences():
    records = [{"name": "The Mill"}, {"name": "Zizzi"}]
    grammar = "<text> = Go to {name}. (/9/ It is by the mill. | It is near.)"
    model = compose(fst_gen.compile_grammar(text=grammar, data=records), MaxRepeat(1))
    assert model.count() == 3
    assert model.best().lines == ["Go to The Mill. It is near.", "Go to Zizzi. It is by the mill."]
    for more in ([], [fst_gen.MeanLength(3.8)], [fst_gen.Rate("by", 100, ["by"])]):
        lines = compose(model, *more).sample(50, seed=1).lines
        assert set(lines[:50]) == {"Go to The Mill. It is near."}
    assert compose(fst_gen.compile_author(text="a a b", order=1), MaxRepeat(0)).count() < math.inf
