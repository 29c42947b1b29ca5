"""Every kind of reviewer against every kind of author, beside brute force and pynini.

A new kind joins by a function in AUTHORS, WEIGHERS or FEATURES. Texts here are plain strings, such
as "ant bee. cow.", of at most LONGEST words.
"""

import itertools
import json
import math
import pickle
import random
import re
from collections import Counter
from dataclasses import dataclass, replace

import pynini
import pytest
from document_oracles import WORDS, interpret, random_items, source_of
from oracles import assert_follows, copies, fst_sentences, has_run, ngram_sentences, normalised
from test_openfst import machine
from toy_scorers import author_of, saying

import fst_gen
from fst_gen import FstGenError, compose
from fst_gen.reviewers.length import LengthHistogram

pytestmark = pytest.mark.slow

LONGEST = 6
SEEDS = range(3)


@dataclass
class Case:
    author: object
    texts: dict  # the author's probability of each
    corpus: list | None = None  # that it learnt from


def sentences_of(text):
    return [sentence.split() for sentence in text.lower().split(".")[:-1]]


def words_of(text):
    return text.lower().replace(".", "").split()


def printed(tokens):
    return " ".join(tokens).replace(" .", ".")


def some_words(rng, most=3):
    return rng.choices(WORDS, k=rng.randint(1, most))


def ngram_author(rng):
    corpus = [(*some_words(rng, 4), ".") for _ in range(5)]
    author = fst_gen.compile_author(text="\n\n".join(map(printed, corpus)), order=2)
    texts = {printed(s): p for s, p in ngram_sentences(corpus, 2, LONGEST + 1).items()}
    return Case(author, texts, [sentence[:-1] for sentence in corpus])


def openfst_author(rng):
    """Ambiguous, with epsilons, and with weights that do not sum to 1."""
    arcs = [
        (
            state,
            min(state + rng.randint(1, 2), 4),
            rng.choice(["<eps>", *WORDS]),
            rng.uniform(0.2, 2),
        )
        for state in (1, 1, 1, 2, 2, 3, 3)
    ]
    arcs += [(0, 1, word, 1) for word in some_words(rng)] + [(4, 5, ".", 1)]
    fst = machine(arcs, [5], symbols=["<eps>", ".", *WORDS])
    texts = {printed(s): p for s, p in normalised(fst_sentences(fst, 9)).items()}
    return Case(compose(fst).author, texts)


def grammar_author(rng):
    """With a value of two words, and a marked phrase."""
    record = {"x": "cow bee", "y": "dog", "z": "1"}
    while True:
        items = [*random_items(rng, 2, True), ("word", "dog.")]
        found = interpret([("word", "ant"), *items], record, set(), set())
        texts = {" ".join(words): prob for words, prob in found.items()}
        if 4 <= len(texts) <= 40 and max(len(words_of(text)) for text in texts) <= LONGEST:
            grammar = f"<text> = {{phrase: ant}} {source_of(items)}"
            return Case(fst_gen.compile_grammar(text=grammar, data=record), texts)


def alternatives_author(rng):
    lines = [
        {"options": [printed([*some_words(rng), "."]) for _ in range(3)], "weights": [1, 2, 3]}
        for _ in range(2)
    ]
    texts = Counter()
    for picks in itertools.product(*(zip(*line.values(), strict=True) for line in lines)):
        texts[" ".join(option for option, _ in picks)] += math.prod(w / 6 for _, w in picks)
    return Case(fst_gen.compile_alternatives(text="\n".join(map(json.dumps, lines))), dict(texts))


def tracery_author(rng):
    """With a saved choice that is said twice."""
    heroes, deeds = rng.sample(WORDS, 2), [" ".join(some_words(rng)) for _ in range(3)]
    symbols = {"origin": "#[hero:#who#]tale#", "tale": "#hero# #deed#. ant #hero#."}
    texts = Counter(f"{hero} {deed}. ant {hero}." for hero in heroes for deed in deeds)
    author = fst_gen.compile_grammar(symbols | {"who": heroes, "deed": deeds})
    return Case(author, normalised(texts))


AUTHORS = [ngram_author, openfst_author, grammar_author, alternatives_author, tracery_author]


def a_phrase(rng, case):
    """Two words that follow each other in some text, though perhaps across a full stop."""
    words = words_of(rng.choice(sorted(case.texts)))
    start = rng.randrange(max(len(words) - 1, 1))
    return words[start : start + 2]


def has(text, phrase):
    return any(has_run(sentence, phrase) for sentence in sentences_of(text))


# Each of these gives a reviewer, and its weight for a text.


def contains(rng, case):
    phrase = a_phrase(rng, case)
    return fst_gen.Contains(" ".join(phrase)), lambda text: has(text, phrase)


def starts_with(rng, case):
    phrase = words_of(rng.choice(sorted(case.texts)))[:2]
    return fst_gen.StartsWith(
        " ".join(phrase)
    ), lambda t: sentences_of(t)[0][: len(phrase)] == phrase


def ends_with(rng, case):
    phrase = words_of(rng.choice(sorted(case.texts)))[-2:]
    return fst_gen.EndsWith(
        " ".join(phrase)
    ), lambda t: sentences_of(t)[-1][-len(phrase) :] == phrase


def ban(rng, case):
    phrase = a_phrase(rng, case)
    return fst_gen.Ban(" ".join(phrase)), lambda text: not has(text, phrase)


def only_words(rng, case):
    allowed = set(words_of(rng.choice(sorted(case.texts))))
    return fst_gen.OnlyWords(allowed), lambda text: set(words_of(text)) <= allowed


def length(rng, case):
    low = len(words_of(rng.choice(sorted(case.texts))))
    return fst_gen.Length(low, low + 1), lambda text: low <= len(words_of(text)) <= low + 1


def max_chars(rng, case):
    limit = len(rng.choice(sorted(case.texts)))
    return fst_gen.MaxChars(limit), lambda text: len(text) <= limit


def max_copy(rng, case):
    if case.corpus is None:
        with pytest.raises(FstGenError, match="no source text"):
            compose(case.author, fst_gen.MaxCopy(2)).sample(1)
        return fst_gen.Length(0, LONGEST), lambda text: 1
    return fst_gen.MaxCopy(2), lambda text: not copies(words_of(text), case.corpus, 3)


def max_repeat(rng, case):
    def weight(text):
        pairs = list(itertools.pairwise(words_of(text)))
        return len(set(pairs)) == len(pairs)

    return fst_gen.MaxRepeat(1), weight


def byte_acceptor(rng, case):
    """Halves a text's weight for each "e", and for each space before a "b"."""
    costly = pynini.union(pynini.accep("e", weight=math.log(2)), pynini.accep(" b", math.log(2)))
    others = (pynini.union(*"abcdgnotw.") | " " + pynini.union(*"acd")).optimize()
    fst = pynini.closure(costly | others)
    return fst_gen.FstReviewer(fst, "byte"), lambda t: 0.5 ** (t.count("e") + t.count(" b"))


def ranker(rng, case):
    source = " ".join(printed([*some_words(rng, 4), "."]) for _ in range(20))
    made = fst_gen.compile_ranker(text=source, order=rng.randint(1, 3))
    return made, lambda t: math.exp(-sum(made.cost([*words, "."]) for words in sentences_of(t)))


def ranker_of_whole_texts(rng, case):
    made = replace(ranker(rng, case)[0], whole_documents=True)
    return made, lambda text: math.exp(-made.cost(text.lower().replace(".", " .").split()))


def openfst_acceptor(rng, case):
    """Not deterministic: one word has a second path, by way of an epsilon."""
    word, boost = rng.choice(WORDS), rng.uniform(0.1, 0.5)
    arcs = [(0, 0, token, 0.7) for token in [*WORDS, "."]]
    arcs += [(0, 1, word, boost), (1, 0, "<eps>", 0.5)]
    fst = machine(arcs, [0], symbols=["<eps>", *WORDS, "."])

    def weight(text):
        return math.prod(0.7 + boost / 2 * (t == word) for t in text.replace(".", " .").split())

    return compose(case.author, fst).panel.reviewers[0], weight


WEIGHERS = [
    *(contains, starts_with, ends_with, ban, only_words, length, max_chars, max_copy),
    *(max_repeat, ranker, ranker_of_whole_texts, openfst_acceptor, byte_acceptor),
]


def texts_of(fst):
    found = Counter()
    for tokens, weight in fst_sentences(fst, LONGEST, str.isalpha).items():
        found[printed(tokens)] += weight
    return normalised(found)


def assert_is(model, expected):
    """Every way of decoding agrees with the wanted distribution."""
    assert model.count() >= len(expected)
    assert texts_of(model.to_fst()) == pytest.approx(expected, rel=1e-3)
    assert_follows(model.sample(3000, seed=1).lines, expected)
    ranked = [expected[line] for line in model.shortest(len(expected)).lines]
    assert ranked == pytest.approx(sorted(expected.values(), reverse=True), rel=1e-3)
    distinct = compose(model, fst_gen.Distinct())
    assert sorted(distinct.sample(len(expected), seed=1).lines) == sorted(expected)
    with pytest.raises(FstGenError, match=rf"only {len(expected)}\b"):
        distinct.sample(len(expected) + 1, seed=1)
    assert pickle.loads(pickle.dumps(model)).sample(9, seed=2) == model.sample(9, seed=2)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("make_reviewer", WEIGHERS)
@pytest.mark.parametrize("make_author", AUTHORS)
def test_finite_state_reviewers(make_author, make_reviewer, seed, tmp_path):
    rng = random.Random(f"{make_author.__name__} {make_reviewer.__name__} {seed}")
    case = make_author(rng)
    reviewer, weight = make_reviewer(rng, case)
    expected = normalised({text: prob * weight(text) for text, prob in case.texts.items()})
    bound = fst_gen.Length(0, LONGEST)
    model = compose(case.author, reviewer, bound)
    assert model.count() == len(expected)
    if not expected:
        with pytest.raises(FstGenError, match="meets"):
            model.sample(1)
        return
    if not isinstance(reviewer, fst_gen.MaxRepeat):  # whose acceptor alone is too large to build
        fst = case.author.to_fst()
        for acceptor in (bound, reviewer):
            fst = pynini.compose(fst, acceptor.to_fst(case.author))
        assert texts_of(fst) == pytest.approx(expected, rel=1e-3)
    assert_is(model, expected)
    costs = {sentence.text: math.exp(-sentence.cost) for sentence in model.sample(30, seed=1)}
    assert costs == pytest.approx({text: case.texts[text] for text in costs}, rel=1e-3)
    model.save(tmp_path / "a.model")
    assert fst_gen.load(tmp_path / "a.model").sample(9, seed=2) == model.sample(9, seed=2)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("make_reviewer", [contains, ban, length, max_chars, ranker])
@pytest.mark.parametrize("make_author", AUTHORS)
def test_reviewers_read_the_rewritten_text(make_author, make_reviewer, seed, tmp_path):
    rng = random.Random(f"{make_author.__name__} {make_reviewer.__name__} {seed}")
    case, texts = make_author(rng), Counter()
    # In a lattice with cycles, two ways to one text are ranked apart.
    other = "elk dog" if make_author is ngram_author else "cow dog"
    for text, prob in case.texts.items():
        options = [
            {"ant": 1, other: 3} if part == "ant" else {part: 4} for part in re.split("(ant)", text)
        ]
        for picks in itertools.product(*(option.items() for option in options)):
            new = "".join(part for part, _ in picks)
            texts[new] += (
                prob * math.prod(w / 4 for _, w in picks) * (len(words_of(new)) <= LONGEST)
            )
    reviewer, weight = make_reviewer(rng, Case(None, +texts))
    expected = normalised({text: prob * weight(text) for text, prob in texts.items()})
    rewrite = fst_gen.Rewrite(text=f"ant -> ant | /3/ {other}")
    model = compose(case.author, reviewer, fst_gen.Length(0, LONGEST), rewrite)
    assert model.count() == len(expected)
    if expected:
        assert_is(model, expected)
        model.save(tmp_path / "a.model")
        assert fst_gen.load(tmp_path / "a.model").sample(9, seed=2) == model.sample(9, seed=2)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("make_reviewer", [w for w in WEIGHERS if w is not max_copy])
def test_finite_state_reviewers_of_a_language_model(make_reviewer, seed):
    """It searches, so it gives only texts that are allowed, but not with their exact odds."""
    rng = random.Random(f"{make_reviewer.__name__} {seed}")
    texts = openfst_author(rng).texts
    case = Case(author_of(saying(texts)), texts)
    reviewer, weight = make_reviewer(rng, case)
    if not (allowed := {text for text in texts if weight(text)}):
        with pytest.raises(FstGenError, match="meets"):
            compose(case.author, reviewer).sample(1)
        return
    drawn = [compose(case.author, reviewer).sample(1, seed=seed)[0] for seed in range(5)]
    costs = {sentence.text: math.exp(-sentence.cost) for sentence in drawn}
    assert costs == pytest.approx({text: texts[text] for text in allowed & {*costs}}, rel=1e-3)


@pytest.mark.parametrize("make_author", [a for a in AUTHORS if a is not ngram_author])
def test_evenly(make_author):
    case = make_author(random.Random(make_author.__name__))
    assert_is(compose(case.author, fst_gen.Evenly()), normalised(dict.fromkeys(case.texts, 1)))
    assert sorted(compose(case.author).all().lines) == sorted(case.texts)


def lengths_under(probs):
    counts = Counter()
    for text, prob in probs.items():
        for sentence in sentences_of(text):
            counts[len(sentence)] += prob
    return normalised(counts)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("blend", ["exact", "product"])
@pytest.mark.parametrize("make_author", AUTHORS)
def test_length_norms(make_author, blend, seed):
    """The norm is made from some weights on lengths, so the exact blend should find those."""
    rng = random.Random(f"{make_author.__name__} {seed}")
    case, w = make_author(rng), [rng.uniform(0.3, 3) for _ in range(LONGEST + 1)]

    def weighed(w):
        by_length = {t: math.prod(w[len(s)] for s in sentences_of(t)) for t in case.texts}
        return normalised({text: prob * by_length[text] for text, prob in case.texts.items()})

    lengths = lengths_under(weighed(w))
    norm = LengthHistogram([lengths.get(n, 0) for n in range(LONGEST + 1)])
    model = compose(case.author, norm, blend=blend)
    by_pynini = texts_of(
        pynini.compose(case.author.to_fst(), norm.to_fst(case.author, blend=blend))
    )
    if blend == "product":
        assert by_pynini == pytest.approx(weighed(norm.counts), rel=1e-3)
    else:
        assert lengths_under(by_pynini) == pytest.approx(lengths, abs=0.01)
    assert_is(model, by_pynini)


# Each of these gives a reviewer with a target, and the count and the units of a text.


def rate(word):
    def make(target):
        return fst_gen.Rate("list", 1000 * target, [word])

    return make, lambda text: (words_of(text).count(word), len(words_of(text)))


def function(word):
    def make(target):
        return fst_gen.FunctionReviewer(lambda s: {"has": word in s.text}, {"has": target})

    return make, lambda text: (word in text, 1)


FEATURES = [rate, function]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("feature", FEATURES)
@pytest.mark.parametrize("make_author", AUTHORS)
def test_feature_reviewers(make_author, feature, seed):
    """The target is the value under a tilt that leaves each length its share, so it is in reach."""
    rng = random.Random(f"{make_author.__name__} {seed}")
    case, (make, measure) = make_author(rng), feature(rng.choice(WORDS))
    own, tilted = Counter(), Counter()
    for text, prob in case.texts.items():
        own[len(words_of(text))] += prob
        tilted[len(words_of(text))] += prob * 2 ** measure(text)[0]

    def value(weights):
        counts, units = (sum(w * measure(t)[n] for t, w in weights.items()) for n in (0, 1))
        return counts / units

    shares = {n: own[n] / tilted[n] for n in own}
    target = value(
        {t: p * 2 ** measure(t)[0] * shares[len(words_of(t))] for t, p in case.texts.items()}
    )
    model = compose(case.author, make(target), fst_gen.Length(0, LONGEST))
    lines = Counter(model.sample(2000, seed=1).lines)
    assert lines.keys() <= case.texts.keys()
    assert value(lines) == pytest.approx(target, abs=0.005)


@pytest.mark.parametrize("make_author", AUTHORS)
def test_a_reviewer_that_reads_the_text_before(make_author):
    def ratio(lines):
        words = words_of(" ".join(lines))
        return sum(len(set(words[i : i + 3])) for i in range(0, len(words), 3)) / len(words)

    author = make_author(random.Random(5)).author
    target = ratio(compose(author).sample(2000, seed=1).lines) + 0.02
    model = compose(author, fst_gen.TypeTokenRatio(target, 3))
    assert ratio(model.sample(600, seed=1).lines) == pytest.approx(target, abs=0.005)
