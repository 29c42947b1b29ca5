"""The algorithms on lattices, where weights are extreme or the answer is known by brute force."""

import math
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from conftest import FLOWING, TERSE
from oracles import assert_follows
from test_openfst import machine

import fst_gen
from fst_gen import Length, compose
from fst_gen.machine.draw import draw, walk
from fst_gen.machine.lattice import FINAL
from fst_gen.machine.search import search
from fst_gen.machine.semiring import LOG, PROBABILITY
from fst_gen.machine.table import Table


def author_of(text, order=2):
    return fst_gen.compile_author(text=text, order=order, tokenizer="lines")


@pytest.mark.parametrize("length", [520, 600, 3000])
@pytest.mark.parametrize("n", [1, 6])
def test_a_length_whose_probability_no_float_can_hold(length, n):
    model = compose(author_of("a\na a\na"), Length(length))
    assert model.count() == 1
    for text in (model.sample(n, seed=1), model.best(1)):
        assert text[0].text == " ".join("a" * length)
        assert text[0].cost == pytest.approx((length - 1) * math.log(4) + math.log(4 / 3))


def test_a_norm_of_such_lengths():
    text = compose(author_of("a\na a\na"), fst_gen.MeanLength(700, 20)).sample(200, seed=1)
    lengths = text.passage.sentence_lengths
    assert (lengths.mean(), lengths.std()) == pytest.approx((700, 20), rel=0.03)


def test_odd_lengths_far_less_likely_than_even_ones(tmp_path):
    """No one scale suits a row of the table here."""
    even = [(0, 1, "a", 1), (1, 2, "a", 1), (2, 1, "a", 0.9)]
    any_length = [(0, 3, "b", 1), (3, 3, "b", 0.003), (3, 3, "c", 0.001)]
    model = compose(machine(even + any_length, [2, 3]), Length(101))
    model.save(tmp_path / "a.model")
    for text in (model.sample(40, seed=1), fst_gen.load(tmp_path / "a.model").sample(4, seed=1)):
        words = [word for line in text.lines for word in line.split()[1:]]
        assert_follows(words, {"b": 0.75, "c": 0.25})


@pytest.mark.parametrize("cost", [900, -900])
@pytest.mark.parametrize("loop", [[], [(1, 1, "c", 0.5)]])
def test_weights_beyond_the_range_of_floats_are_pushed(cost, loop):
    third = math.exp(-cost / 3)
    chain = [(0, 2, "a", third), (0, 2, "b", 3 * third), (2, 3, "a", third), (3, 1, "a", third)]
    lines = compose(machine(chain + loop, [1])).sample(1000, seed=1).lines
    assert_follows([line[0] for line in lines], {"a": 0.25, "b": 0.75})


def test_a_ranker_on_long_sentences_of_another_text():
    long = " ".join(f"w{n}" for n in range(300))
    author = fst_gen.compile_author(text=f"{long} x x x.\n\n{long} x.", order=2)
    text = compose(author, fst_gen.compile_ranker(TERSE)).sample(3, seed=1)
    assert all(line.startswith(long) for line in text.lines)


def test_the_same_on_the_books(books):
    author = fst_gen.compile_author(books["shakespeare"], order=4)
    assert len(compose(author, fst_gen.compile_ranker(books["twain"])).sample(10, seed=1)) == 10


@pytest.mark.parametrize("semiring", [PROBABILITY, LOG])
@pytest.mark.parametrize("alone", [False, True])
def test_paths_of_a_length_come_as_often_as_their_weights_ask(semiring, alone):
    author, rng = author_of("a b c\nb, a\nc c, a b\na\nb b, c"), np.random.default_rng(1)
    lattice, probs = author.lattice, {}

    def extend(path, state, steps):
        if state == FINAL and steps == 3:
            probs[path] = math.exp(-lattice.cost[list(path)].sum())
        for arc in range(*lattice.first_arc[state : state + 2]) if steps <= 3 else ():
            extend((*path, arc), lattice.target[arc], steps + lattice.step[arc])

    extend((), 0, 0)
    table = pickle.loads(pickle.dumps(Table(lattice, semiring)))  # as a worker would get it
    table.extend(3)
    if alone:
        drawn = [walk(table, 0, 3, rng) for _ in range(4000)]
    else:
        paths = draw(table, np.zeros(4000, int), np.full(4000, 3), rng)
        drawn = [path.tolist() for path in np.split(paths.values, paths.offsets[1:-1])]
    total = sum(probs.values())
    assert_follows([*map(tuple, drawn)], {path: prob / total for path, prob in probs.items()})


def test_search_samples_without_replacement_at_every_depth():
    """The second path's chance depends on the probability of the prefix that it branches from."""
    probs = {"a x": 0.45, "a y": 0.15, "b x": 0.1, "b y": 0.1, "c x": 0.15, "c y": 0.05}
    author = author_of("".join(f"{line}\n" * round(100 * p) for line, p in probs.items()), 3)
    composition, rng = compose(author).pipeline.specimen, np.random.default_rng(1)

    def first_two():
        paths = search(composition.any_length, 0, {0: 0.0}, rng)
        labels = [composition.walked.labels_of(np.array(next(paths))) for _ in range(2)]
        return tuple(" ".join(author.vocabulary.tokens[n] for n in run).strip() for run in labels)

    pairs = {(a, b): p * q / (1 - p) for a, p in probs.items() for b, q in probs.items() if a != b}
    assert_follows([first_two() for _ in range(6000)], pairs)


@pytest.mark.parametrize("lam", [0, 0.3, 0.7])
def test_the_arc_blend_mixes_the_two_chances_of_ending(lam):
    """The author ends with a chance of 3/4 after each word. The norm wants 1 word or 2, as 1:4."""
    norm = fst_gen.compile_reviewer(text="x\n" + "x x\n" * 4, tokenizer="lines")
    model = compose(author_of("a\na a\na"), norm, lam=lam, blend="arc")
    first, later = lam * 0.75 + (1 - lam) * 0.2, lam * 0.75 + (1 - lam)
    lengths = model.sample(8000, seed=1).passage.sentence_lengths.clip(max=3).tolist()
    assert_follows(lengths, {1: first, 2: (1 - first) * later, 3: (1 - first) * (1 - later)})


@pytest.mark.parametrize("seed", range(5))
def test_records_in_a_shared_lattice_do_not_mix(seed, monkeypatch):
    """The same, whether each stage takes all the records at once or must divide them."""
    rng = random.Random(seed)
    data = [{"x": " ".join(rng.choices("abc", k=rng.randint(1, 3)))} for _ in range(12)]
    author = fst_gen.compile_grammar(
        text="<a> = [so] {x} (is | /2/ was {x}) [/3/ here].", data=data
    )
    model = compose(author, fst_gen.Ban("a is"), fst_gen.MaxChars(17))
    together = model.best(2).lines, model.count()
    monkeypatch.setattr("fst_gen.decoding.blocks.MAX_BLOCK_RECORDS", 5)
    apart = [
        compose(fst_gen.compile_grammar(text=author.grammar.text, data=r), *model.panel.reviewers)
        for r in data
    ]
    assert (model.best(2).lines, model.count()) == together
    assert Counter(line for one in apart for line in one.best(2).lines) == Counter(together[0])
    assert sum(one.count() for one in apart) == together[1]


def test_a_used_model_and_its_norms_can_be_pickled():
    norms = fst_gen.compile_reviewer(FLOWING)
    author = fst_gen.compile_author(TERSE, FLOWING)
    model = compose(author, norms, fst_gen.MaxCopy(6), fst_gen.MaxChars(200), match="length,rates")
    text = model.sample(20, seed=1)
    again, norms_again, text_again = pickle.loads(pickle.dumps([model, norms, text]))
    assert again.sample(20, seed=1) == text == text_again
    assert norms_again.matching("diversity") == norms.matching("diversity")
