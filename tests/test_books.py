"""The figures that the docs claim for the paper's three books, measured independently."""

import re
from collections import Counter
from functools import cache
from itertools import permutations, product

import pytest
from conftest import BOOKS
from oracles import bins_of, gaps_in, said, total_variation, trigrams, ttr_of, types_in

import fst_gen
from fst_gen.measures.lexicons import built_in, rate_per_thousand
from fst_gen.measures.phrases import phrase_lengths
from fst_gen.text.corpus import tokenize

author_of = cache(fst_gen.compile_author)
reviewer_of = cache(fst_gen.compile_reviewer)


@cache
def paper_sentences(path):
    sentences, sentence = [], []
    for token in re.findall(r"\w+|[^\w\s]", path.read_text("utf-8")):
        sentence.append(token)
        if token in ".!?:":
            sentences.append(tuple(sentence))
            sentence = []
    return sentences


def lengths(sentences):
    return Counter(len(sentence) - 1 for sentence in sentences)


def mean(counts):
    return sum(value * count for value, count in counts.items()) / counts.total()


def transfer(books, author, norm, **options):
    author = author_of(books[author], tokenizer="paper")
    return fst_gen.compose(author, reviewer_of(books[norm], tokenizer="paper"), **options)


@pytest.mark.parametrize(("author", "norm"), list(product(BOOKS, BOOKS)))
def test_every_author_meets_every_length_norm(books, author, norm):
    text = said(transfer(books, author, norm).sample(20_000, seed=1))
    wanted = lengths(paper_sentences(books[norm]))
    assert total_variation(lengths(text), wanted) <= 0.01
    assert mean(lengths(text)) == pytest.approx(mean(wanted), rel=0.01)
    assert trigrams(text) <= trigrams(paper_sentences(books[author]))

    in_words = fst_gen.compose(author_of(books[author]), reviewer_of(books[norm]))
    written = tokenize(str(in_words.sample(20_000, seed=1)))
    reference = tokenize(books[norm].read_text("utf-8"))
    assert written.sentence_lengths.mean() == pytest.approx(reference.sentence_lengths.mean(), 0.02)


@pytest.mark.parametrize(
    ("author", "norm", "by_product", "by_arc"),
    [
        ("shakespeare", "lamb", (11.5, 0.40), (25.5, 0.25)),
        ("twain", "lamb", (13.0, 0.38), (29.9, 0.08)),
        ("lamb", "shakespeare", (10.4, 0.30), (49.2, 0.47)),
        ("twain", "shakespeare", (7.6, 0.30), (24.7, 0.28)),
    ],
)
def test_the_other_blends_miss_the_norm_by_known_amounts(books, author, norm, by_product, by_arc):
    for blend, (expected_mean, distance) in (("product", by_product), ("arc", by_arc)):
        text = transfer(books, author, norm, blend=blend).sample(100_000, seed=1)
        made = Counter(text.passage.sentence_lengths.tolist())
        assert mean(made) == pytest.approx(expected_mean, rel=0.015)
        wanted = lengths(paper_sentences(books[norm]))
        assert total_variation(made, wanted) == pytest.approx(distance, abs=0.01)


@pytest.mark.parametrize("style", BOOKS)
@pytest.mark.parametrize("tokenizer", ["natural", "paper"])
def test_built_in_styles_are_up_to_date(books, style, tokenizer):
    stored, measured = (reviewer_of(name, tokenizer=tokenizer) for name in (style, books[style]))
    assert stored.length.counts == measured.length.counts
    assert stored.matching("diversity,rates") == measured.matching("diversity,rates")


@pytest.mark.parametrize(("author", "norm"), list(permutations(BOOKS, 2)))
def test_diversity_is_met_together_with_length(books, author, norm):
    text = said(transfer(books, author, norm, match="length,diversity").sample(10_000, seed=1))
    reference = paper_sentences(books[norm])
    made, wanted = (
        bins_of([token for s in sentences for token in s]) for sentences in (text, reference)
    )
    assert ttr_of(made) == pytest.approx(ttr_of(wanted), abs=0.003)
    assert total_variation(types_in(made), types_in(wanted)) <= 0.03
    assert total_variation(gaps_in(made), gaps_in(wanted)) <= 0.03
    assert total_variation(lengths(text), lengths(reference)) <= 0.01
    assert trigrams(text) <= trigrams(paper_sentences(books[author]))

    def distinct_share(sentences):
        long = [sentence for sentence in sentences if len(sentence) >= 10]
        return len(set(long)) / len(long)

    length_only = said(transfer(books, author, norm).sample(10_000, seed=1))
    assert distinct_share(text) >= distinct_share(length_only) - 0.05


@pytest.mark.parametrize(
    ("factors", "tolerance"),
    [
        ({"hedges": 2}, 0.05),
        ({"negation": 0.5}, 0.05),
        ({"prepositions": 0.5}, 0.05),
        ({"self-reference": 2, "negative-emotion": 0.5, "past-auxiliaries": 2}, 0.1),
    ],
)
def test_rates_are_doubled_or_halved_with_the_lengths_unmoved(books, factors, tolerance):
    author = author_of(books["twain"])
    alone = fst_gen.compose(author).sample(words=200_000, seed=1).passage
    wanted = {name: rate_per_thousand(alone, built_in(name)) * f for name, f in factors.items()}
    model = fst_gen.compose(author, *(fst_gen.Rate(*rate) for rate in wanted.items()))
    made = model.sample(words=200_000, seed=1).passage
    achieved = {name: rate_per_thousand(made, built_in(name)) for name in wanted}
    assert achieved == pytest.approx(wanted, rel=tolerance)
    histograms = (Counter(passage.sentence_lengths.tolist()) for passage in (made, alone))
    assert total_variation(*histograms) <= 0.01


@pytest.mark.parametrize(("author", "norm"), list(permutations(BOOKS, 2)))
def test_no_sentence_is_a_heading_a_label_or_a_direction(books, author, norm):
    model = fst_gen.compose(author_of(books[author]), reviewer_of(books[norm]))
    unspoken = (
        r"[A-Z ,.'\d]+$|by\b|(CHAPTER|SCENE|ACT) |\[?(Exit|Exeunt|Re-enter)|\[Enter|\[.{,40}\]$"
    )
    lines = model.sample(1000, seed=1).lines
    assert not [line for line in lines if re.match(unspoken, line) and line[0] != "'"]


@pytest.mark.parametrize("book", BOOKS)
def test_sentences_written_a_line_each_are_counted_again(books, book):
    written = fst_gen.compose(author_of(books[book])).sample(3000, seed=2).formatted("lines")
    assert fst_gen.stats(text=written)[0].sentences == 3000


def test_phrases_remove_half_of_the_distance(books):
    author, reviewer = author_of(books["twain"]), reviewer_of(books["lamb"])
    wanted = dict(enumerate(reviewer.matching("phrases")[0].counts))
    before, after = (
        fst_gen.compose(author, reviewer, match=match).sample(800, seed=1).passage
        for match in ("length", "length,phrases")
    )
    distances = [
        total_variation(dict(enumerate(phrase_lengths(p).sum(0))), wanted) for p in (before, after)
    ]
    assert distances[1] <= distances[0] / 2
