"""Users' own machines as authors and reviewers."""

import math

import pynini
import pytest
import pywrapfst
from hypothesis import given
from hypothesis import strategies as st
from oracles import as_text, assert_follows, corpora, fst_sentences, normalised, said

import fst_gen

WORDS = ["<eps>", "a", "b", "c", ",", "New York"]


def machine(arcs, finals, arc_type="log", symbols=WORDS):
    fst, table = pynini.Fst(arc_type), pynini.SymbolTable()
    for symbol in symbols:
        table.add_symbol(symbol)
    fst.add_states(1 + max([*finals, *(max(arc[:2]) for arc in arcs)]))
    fst.set_start(0)
    for source, target, word, weight in arcs:
        label, cost = table.find(word), pynini.Weight(fst.weight_type(), -math.log(weight))
        fst.add_arc(source, pynini.Arc(label, label, cost, target))
    for state in finals:
        fst.set_final(state)
    return fst.set_input_symbols(table).set_output_symbols(table)


forward_arcs = st.lists(
    st.tuples(st.integers(0, 3), st.integers(1, 2), st.sampled_from(WORDS[:4]), st.floats(0.1, 3)),
    min_size=1,
    max_size=10,
).map(lambda arcs: [(source, source + jump, *rest) for source, jump, *rest in arcs])


@given(forward_arcs, st.sampled_from(["standard", "log", "log64"]))
def test_an_ambiguous_machine_with_epsilons_is_an_author(arcs, arc_type):
    fst = machine([(0, 5, "c", 1), *arcs], [3, 5], arc_type)
    expected, model = normalised(fst_sentences(fst, 9)), fst_gen.compose(fst)
    assert model.count() == len(expected)
    best = model.best(len(expected))
    assert {tuple(s.tokens): math.exp(-s.cost) for s in best} == pytest.approx(expected, rel=1e-4)
    assert_follows(said(model.sample(1000, seed=1)), expected)


@given(corpora, forward_arcs)
def test_a_reviewer_weighs_paths_as_pynini_compose_does(corpus, arcs):
    author = fst_gen.compile_author(text=as_text([*corpus, ("c",)]), order=2, tokenizer="lines")
    reviewer = machine([(0, 5, "c", 1), *arcs], [3, 5], symbols=["<eps>", "c", "b", "a"])
    weights, own = fst_sentences(reviewer, 9), fst_sentences(author.to_fst(), 5)
    expected = normalised({s: p * weights.get(s, 0) for s, p in own.items()})
    model = fst_gen.compose(author, reviewer)
    assert fst_sentences(model.to_fst(), 9) == pytest.approx(expected, rel=1e-4)
    (best,) = model.best(1)
    assert math.exp(-best.cost) == pytest.approx(own[tuple(best.tokens)], rel=1e-4)


def test_the_exported_length_acceptor_is_itself_a_reviewer():
    author = fst_gen.compile_author(text="a b a c\nb a", order=2, tokenizer="lines")
    norm = fst_gen.MeanLength(4, 1)
    by_fst, direct = fst_gen.compose(author, norm.to_fst(author)), fst_gen.compose(author, norm)
    expected = fst_sentences(direct.to_fst(), 7)
    assert fst_sentences(by_fst.to_fst(), 7) == pytest.approx(expected, rel=1e-4)


def test_a_cyclic_author_takes_a_length_norm_and_counts_words():
    fst = machine([(0, 1, "New York", 1), (1, 2, ",", 0.5), (2, 1, "a", 1), (2, 1, "a", 0.5)], [1])
    assert fst_gen.compose(fst).count() == math.inf
    model = fst_gen.compose(fst, fst_gen.Length(3, 4))
    assert model.count() == 2
    assert model.best(2).lines == ["New York, a", "New York, a, a"]


def test_byte_strings_are_read_as_text():
    fst = pynini.union(pynini.accep("the cat sat.", weight=1), "a café opened")
    assert fst_gen.compose(fst).best(2).lines == ["a café opened", "the cat sat."]


@pytest.mark.parametrize(
    ("arcs", "message"),
    [
        ([(0, 1, "a", 0.5), (1, 1, "b", 1)], "finite"),
        ([(0, 1, "a", 1), (1, 1, "b", 0.6), (1, 1, "c", 0.6)], "finite"),
        ([(0, 2, "a", 1)], "no path"),
    ],
)
def test_machines_that_give_no_distribution_are_refused(arcs, message):
    with pytest.raises(fst_gen.FstGenError, match=message):
        fst_gen.compose(machine(arcs, [1]))


@pytest.mark.parametrize("fst_type", ["vector", "const"])
@pytest.mark.parametrize("arc_type", ["standard", "log64"])
def test_openfst_files_are_authors(tmp_path, fst_type, arc_type):
    fst = machine([(0, 1, "a", 3), (0, 1, "b", 1), (1, 2, "c", 1)], [2], arc_type)
    pywrapfst.convert(fst, fst_type).write(str(tmp_path / "m.fst"))
    loaded = fst_sentences(fst_gen.load(tmp_path / "m.fst").to_fst(), 2)
    assert loaded == pytest.approx({("a", "c"): 0.75, ("b", "c"): 0.25})


def test_an_exported_author_comes_back_with_its_tokenizer(tmp_path):
    author = fst_gen.compile_author(text="We ran, we hid. We hid!", order=2, tokenizer="paper")
    author.save(tmp_path / "a.fst")
    again = fst_gen.load(tmp_path / "a.fst")
    assert again.tokenizer == "paper"
    assert fst_sentences(again.to_fst(), 8) == pytest.approx(fst_sentences(author.to_fst(), 8))


def test_a_length_far_rarer_than_the_next_keeps_its_odds():
    arcs = [(0, 1, "a", 1), (0, 2, "b", 1), (1, 4, "c", 1e-60), (2, 4, "c", 3e-60)]
    arcs += [(1, 3, "a", 1), (2, 3, "a", 1), (3, 4, "a", 0.5), (3, 4, "b", 0.5)]
    model = fst_gen.compose(machine(arcs, [4]), fst_gen.Length(2))
    assert_follows(model.sample(2000, seed=1).lines, {"a c": 0.25, "b c": 0.75})


def test_a_reviewer_adds_up_paths_that_end_in_different_states():
    author = fst_gen.compile_author(text="a\nb", tokenizer="lines")
    reviewer = machine([(0, 1, "a", 1), (1, 2, "<eps>", 2), (0, 2, "b", 1)], [1, 2])
    found = normalised(fst_sentences(fst_gen.compose(author, reviewer).to_fst(), 2))
    assert found == pytest.approx({("a",): 0.75, ("b",): 0.25}, rel=1e-4)
