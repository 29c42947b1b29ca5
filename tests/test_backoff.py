"""Back-off models as authors, reviewers and rankers, against a plain walk of their failure arcs."""

import gzip
import itertools
import math
from collections import Counter
from pathlib import Path

import pynini
import pytest
from oracles import assert_follows, normalised, said
from test_openfst import machine

import fst_gen
from fst_gen import FstGenError, compose

FOLDER = Path(__file__).parent / "opengrm"
METHODS = ["kneser_ney", "witten_bell", "katz", "pruned"]
WORDS = sorted(set((FOLDER / "sentences.txt").read_text().split()))


def odds_under(method):
    fst = pynini.Fst.read(FOLDER / f"{method}.mod")
    arcs = [
        {arc.ilabel: (float(arc.weight), arc.nextstate) for arc in fst.arcs(s)}
        for s in fst.states()
    ]
    for state in fst.states():
        if float(fst.final(state)) < math.inf:
            arcs[state]["end"] = (float(fst.final(state)), state)
    labels = {word: fst.input_symbols().find(word) for word in WORDS}

    def odds(sentence):
        state, cost = fst.start(), 0.0
        for label in [*map(labels.get, sentence), "end"]:
            while label not in arcs[state]:
                cost, state = cost + arcs[state][0][0], arcs[state][0][1]
            cost, state = cost + arcs[state][label][0], arcs[state][label][1]
        return math.exp(-cost)

    return odds


def short_sentences(most):
    every = (s for n in range(most + 1) for s in itertools.product(WORDS, repeat=n))
    return [sentence for sentence in every if any(map(str.isalpha, sentence))]


@pytest.mark.parametrize("method", METHODS)
def test_an_author_has_the_models_odds(method):
    odds, model = odds_under(method), compose(fst_gen.load(FOLDER / f"{method}.mod"))
    sample = model.sample(40_000, seed=1)
    ratios = [math.exp(-s.cost) / odds(s.tokens) for s in sample[:300]]
    assert ratios == pytest.approx([ratios[0]] * 300, rel=1e-3)  # it has no wordless sentence
    expected = {sentence: ratios[0] * odds(sentence) for sentence in short_sentences(4)}
    expected["longer"] = 1 - sum(expected.values())
    assert_follows([s if len(s) <= 4 else "longer" for s in said(sample)], expected)
    best = sorted(map(odds, short_sentences(4)), reverse=True)[:3]
    assert [odds(sentence.tokens) for sentence in model.best(3)] == pytest.approx(best)


@pytest.mark.parametrize("method", METHODS)
def test_a_length_norm_keeps_the_odds_within_each_length(method):
    odds, author = odds_under(method), fst_gen.load(FOLDER / f"{method}.mod")
    sample = said(compose(author, fst_gen.MeanLength(2.5)).sample(30_000, seed=1))
    assert sum(map(str.isalpha, itertools.chain(*sample))) / 30_000 == pytest.approx(2.5, abs=0.01)
    pairs = {s: odds(s) for s in short_sentences(4) if sum(map(str.isalpha, s)) == 2}
    assert_follows([sentence for sentence in sample if sentence in pairs], normalised(pairs))


@pytest.mark.parametrize("make", [fst_gen.FstReviewer, fst_gen.compile_ranker, pynini.Fst.read])
@pytest.mark.parametrize("method", METHODS)
def test_as_a_reviewer(method, make):
    texts = ["the cat sat .", "the dog sat .", "the cat ran .", "the dog ran .", "cat sat ."]
    author, odds = fst_gen.compile_author(text="\n\n".join(texts), order=5), odds_under(method)
    sample = said(compose(author, make(FOLDER / f"{method}.mod")).sample(10_000, seed=1))
    assert_follows(sample, normalised({tuple(t.split()): odds(t.split()) for t in texts}))


@pytest.mark.parametrize("name", ["m.arpa", "m.lm", "m.arpa.gz", "m.lm.gz"])
def test_an_arpa_file_is_the_same_model(tmp_path, name):
    data = (FOLDER / "kneser_ney.arpa").read_bytes()
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    odds, sample = (
        odds_under("kneser_ney"),
        compose(fst_gen.load(tmp_path / name)).sample(200, seed=1),
    )
    ratios = [math.exp(-s.cost) / odds(s.tokens) for s in sample]
    assert ratios == pytest.approx([ratios[0]] * 200, rel=1e-3)
    assert fst_gen.compile_ranker(tmp_path / name).cost(["cat", "."]) == pytest.approx(
        -math.log(odds(["cat", "."])), rel=1e-4
    )


def test_irstlms_own_format_is_refused_by_name(tmp_path, cli):
    (tmp_path / "m.ilm").write_text("iARPA\n\n" + (FOLDER / "kneser_ney.arpa").read_text())
    assert "IRSTLM" in cli("generate", "m.ilm", status=2).stderr


def test_it_is_saved_and_exported_whole(tmp_path):
    model = compose(fst_gen.load(FOLDER / "katz.mod"), fst_gen.MeanLength(5))
    model.save(tmp_path / "a.model")
    assert fst_gen.load(tmp_path / "a.model").sample(20, seed=1) == model.sample(20, seed=1)
    model.author.save(tmp_path / "a.fst")
    again = compose(fst_gen.load(tmp_path / "a.fst")).best(5)
    assert Counter(again.lines) == Counter(compose(model.author).best(5).lines)


def test_another_machine_is_no_ranker(tmp_path):
    pynini.accep("a b").write(tmp_path / "a.fst")
    with pytest.raises(FstGenError, match="--reviewer"):
        fst_gen.compile_ranker(tmp_path / "a.fst")


def test_a_unigram_model_says_no_unknown_word_and_no_empty_sentence(tmp_path):
    arcs = [(0, 0, "a", 0.25), (0, 0, "<unk>", 0.25)]
    fst = machine(arcs, [], "standard", ["<epsilon>", "a", "<unk>"])
    fst.set_final(0, math.log(2)).write(tmp_path / "1.mod")
    (tmp_path / "1.arpa").write_text(
        "\\data\\\nngram 1=4\n\n\\1-grams:\n-99 <s>\n-0.3 </s>\n-0.6 a\n-0.6 <UNK>\n\n\\end\\\n"
    )
    for name in ("1.mod", "1.arpa"):
        assert compose(fst_gen.load(tmp_path / name)).best(3).lines == ["a", "a a", "a a a"]
