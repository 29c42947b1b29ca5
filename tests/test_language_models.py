"""A language model as the author, on toy scorers, beside brute force."""

import io
import json
import math
import pickle
import re
from collections import Counter

import numpy as np
import pytest
from conftest import FLOWING, TERSE
from oracles import assert_follows, normalised
from toy_scorers import FEW_SENTENCES, Toy, all_of_few_sentences, author_of, saying, trained_on

import fst_gen
from fst_gen import FstGenError, compose
from fst_gen.api.writing import write_blocks
from fst_gen.authors.continuing import Brief
from fst_gen.authors.neural import author as neural
from fst_gen.authors.neural.page import Line, Page
from fst_gen.authors.neural.thinning import thinned
from fst_gen.decoding.running_plan import RunningPlan
from fst_gen.measures.lengths import moments
from fst_gen.options import Run
from fst_gen.text.corpus import Source, tokenize, tokenize_sources
from fst_gen.text.story import passage_of

DIALOGUE = """Dr. Müller met Mr. Ng at 3.30 in the café. "Oh!" said he. "It is late. Go home."

She saw the U.S. fleet, etc. and more. "Why not?" Zoë asked (twice). It cost £3.50 in all.

# Notes

- one item
- two items

1. First **do** this. Then \x1b[31mstop\x07 now. <b>Bold</b> is no prose.
No. 7 won. 日本は寒い。雨が降る。
"""


@pytest.fixture(scope="module")
def harbour():
    paragraphs = TERSE.read_text().split("\n\n")[:25] + FLOWING.read_text().split("\n\n")[:6]
    return author_of(trained_on("\n\n".join(" ".join(p.split()) for p in paragraphs)))


def words_of(line):
    return re.findall(r"[\w'’-]+", line.lower())


def test_thinning_keeps_each_weight_on_average():
    rng, weights, totals = np.random.default_rng(0), np.array([8, 4, 2, 1, 1, 5, 0.5]), Counter()
    favour = np.array([0, -1, 0, 1, 0, 0, 2])
    for _ in range(8_000):
        kept = thinned(np.log(weights), favour, 3, rng, lambda i: None if i == 5 else i)
        assert len(dict(kept)) == 3
        totals.update({index: math.exp(log_weight) / 8_000 for index, log_weight in kept})
    assert totals == pytest.approx({i: w for i, w in enumerate(weights) if i != 5}, rel=0.06)


@pytest.mark.parametrize(
    ("reviewers", "allows"),
    [
        ([], lambda text: True),
        ([fst_gen.Ban("cow")], lambda text: "cow" not in text),
        ([fst_gen.OnlyWords(["go", "cow", "bee"])], lambda text: "ant" not in text),
        ([fst_gen.MaxChars(11)], lambda text: len(text) <= 11),
        ([fst_gen.Length(3), fst_gen.Ban("cow")], re.compile(r"Go (ant bee|bee ant)\.").match),
    ],
)
def test_a_sentence_is_drawn_from_the_model_given_the_constraints(reviewers, allows):
    texts = all_of_few_sentences()
    model = compose(author_of(FEW_SENTENCES), *reviewers)
    drawn = [model.sample(1, seed=seed)[0] for seed in range(400)]
    assert {s.text for s in drawn} <= set(filter(allows, texts))
    assert {s.text: s.cost for s in drawn} == pytest.approx(
        {s.text: -math.log(texts[s.text]) for s in drawn}, rel=1e-4
    )
    # What a constraint will rule out later is not yet known when an early exit is weighed.
    if not reviewers or isinstance(reviewers[0], fst_gen.Length):
        expected = normalised({text: prob for text, prob in texts.items() if allows(text)})
        assert_follows([s.text for s in drawn], expected)


@pytest.mark.parametrize("phrase", [None, "cow", "bee ant"])
def test_a_wide_tree_has_every_exit_with_its_exact_weight(phrase, monkeypatch):
    monkeypatch.setattr(neural, "EFFORTS", [neural.Effort(99, 99, math.inf, 0)])
    hints = fst_gen.Contains(phrase).hints() if phrase else neural.Hints()
    manuscript = author_of(FEW_SENTENCES).begin(hints, np.random.default_rng(0))
    found = Counter()
    for offer in manuscript.offers(neural.Brief(np.zeros(5), aim=3)):
        lines = fst_gen.Text(offer.passage(offer.lattice.runs(), None), offer.lattice.cost).lines
        for line, cost in zip(lines, offer.lattice.cost, strict=True):
            found[line] += math.exp(-cost)
    expected = {t: p for t, p in all_of_few_sentences().items() if (phrase or "") in t}
    assert found == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("source", [TERSE, "twain"])
def test_a_text_has_the_norms_lengths_as_stats_reads_it(harbour, source):
    norm = fst_gen.compile_reviewer(source)
    story = compose(harbour, norm).sample(60, seed=1)
    lengths, (mean, variance) = tokenize(str(story)).sentence_lengths, moments(norm.length.probs)
    assert lengths.tolist() == story.passage.sentence_lengths.tolist()
    assert lengths.mean() == pytest.approx(mean, rel=0.03)
    assert lengths.std() == pytest.approx(variance**0.5, rel=0.15)
    assert len(set(story.lines)) == 60 and "\n\n" in str(story)


def test_a_stated_mean_and_the_authors_share(harbour):
    own = passage_of(harbour.own_sentences(np.random.default_rng(0))).sentence_lengths.mean()
    for lam in (0, 0.5):
        story = compose(harbour, fst_gen.MeanLength(20, 4), lam=lam).sample(30, seed=1)
        wanted = lam * own + (1 - lam) * 20
        assert story.passage.sentence_lengths.mean() == pytest.approx(wanted, rel=0.04)


@pytest.mark.parametrize("words", [1, 7, 83])
def test_so_many_words(harbour, words):
    for norms in ([], [fst_gen.compile_reviewer(TERSE)]):
        assert (
            compose(harbour, *norms).sample(words=words, seed=2).passage.word_counts.sum() == words
        )


def test_the_plan_makes_up_for_lengths_that_cannot_be_written():
    probs, rng = (
        np.array([0, 0.2, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0]),
        np.random.default_rng(0),
    )
    plan, written = RunningPlan(probs, np.zeros(1), rng, 200, 0), []
    while not plan.is_done:
        written.append(2 + int(np.argmin(plan.costs()[2:])))
        plan.strike(written[-1])
    assert len(written) == 200 and np.mean(written) == pytest.approx(moments(probs)[0], rel=0.01)


def test_a_length_may_be_missed_only_by_what_later_sentences_can_make_up():
    probs, rng = np.eye(9)[8], np.random.default_rng(0)
    short, long = (RunningPlan(probs, np.zeros(1), rng, n, 0) for n in (5, 200))
    near = Brief(short.costs(), short.aim(), leeway=short.leeway()).near_the_aim()
    assert np.flatnonzero(near.length_costs < np.inf).tolist() == [6, 7, 8, 9, 10]
    assert Brief(long.costs(), long.aim(), leeway=long.leeway()).near_the_aim() is None


@pytest.mark.parametrize(
    ("reviewer", "holds"),
    [
        (fst_gen.Contains("lighthouse keeper"), lambda w: "lighthouse keeper" in " ".join(w)),
        (fst_gen.StartsWith("my harbour"), lambda w: w[:2] == ["my", "harbour"]),
        (fst_gen.EndsWith("morning"), lambda w: w[-1] == "morning"),
        (fst_gen.Ban(["the", "wa*"]), lambda w: not any(re.match("the$|wa", x) for x in w)),
        (fst_gen.Length(6), lambda w: len(w) == 6),
        (fst_gen.MaxRepeat(0), lambda w: len(set(w)) == len(w)),
        (fst_gen.Rate("prepositions", 0), lambda w: not {"of", "in", "on", "at"} & set(w)),
        (
            fst_gen.OnlyWords(few := "the a boat ferry was is came and it harbour late".split()),
            lambda w: set(w) <= set(few),
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_constraints_hold_in_each_sentence_across_sub_word_tokens(harbour, reviewer, holds):
    story = compose(harbour, reviewer, fst_gen.compile_reviewer(TERSE)).sample(8, seed=1)
    assert len(story) == 8
    assert [line for line in story.lines if not holds(words_of(line))] == []


@pytest.mark.parametrize("rate", [40, 200])
@pytest.mark.slow
def test_a_rate_is_met(harbour, rate):
    model = compose(harbour, fst_gen.Rate("prepositions", rate))
    found = {f.name: f.achieved for f in model.review(model.sample(words=1_000, seed=1))}
    assert found["prepositions"] == pytest.approx(rate, rel=0.15)


@pytest.mark.parametrize("ratio", [0.75, 0.95])
@pytest.mark.slow
def test_diversity_is_met(harbour, ratio):
    model = compose(harbour, fst_gen.TypeTokenRatio(ratio))
    found = {f.name: f.achieved for f in model.review(model.sample(words=400, seed=1))}
    assert found["TTR"] == pytest.approx(ratio, abs=0.025)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_dialogue_abbreviations_and_markdown_come_out_as_prose(seed):
    author = author_of(trained_on(DIALOGUE * 2, ending=5))
    story = compose(author, fst_gen.MeanLength(7, 3)).sample(12, seed=seed)
    read = tokenize_sources([Source("it", str(story), keep_headings=True)], "natural").passage
    assert read.sentence_lengths.tolist() == story.passage.sentence_lengths.tolist()
    assert not re.search(r"[\0-\t\v-\x1f\ufffd]|\*\*|<b>|^[#-]", str(story), re.MULTILINE)
    assert not any(line.endswith(("Dr.", "Mr.", "U.S.")) for line in story.lines)
    assert all(paragraph.count('"') % 2 == 0 for paragraph in str(story).split("\n\n")[:-1])


@pytest.mark.parametrize(
    ("pieces", "lines"),
    [
        (
            ['"Oh', '!"', " said", " Dr", ".", " Ng", ".\n\n", "Go", "."],
            ['"Oh!" said Dr. Ng.', "Go."],
        ),
        (
            ["Pi", " is", " ", "3", ".", "1", ".", " Caf", b"\xc3", b"\xa9", "!"],
            ["Pi is 3.1.", "Café!"],
        ),
        (["雨", b"\xe3\x80", b"\x82", "雪", b"\xe3\x80", b"\x82"], ["雨。", "雪。"]),
        (['"Go', ".", " Now", ".", '"'], ['"Go.', 'Now."']),
    ],
)
def test_a_model_that_is_sure_of_its_text_writes_it(pieces, lines):
    scorer = Toy(dict.fromkeys(pieces), lambda before: {[*pieces, b""][len(before)]: 1})
    story = compose(author_of(scorer)).sample(2, seed=1)
    assert story.lines == lines and str(story).encode() == b"".join(
        piece.encode() if isinstance(piece, str) else piece for piece in pieces
    )


def test_a_model_that_ends_its_text_early_is_asked_for_more():
    following = {(): "One", (b"One",): ".", (b".",): b"", (b"",): "Two", (b"Two",): "."}
    scorer = Toy(["One", "Two", "."], lambda before: {following[tuple(before)]: 1}, memory=1)
    assert str(compose(author_of(scorer)).sample(2, seed=1)) == "One.\n\nTwo."


def test_sentences_are_written_as_they_are_chosen_and_a_seed_repeats_them(harbour):
    model, flushed = compose(harbour, fst_gen.compile_reviewer(FLOWING)), []
    story, file = model.sample(5, seed=3), io.BytesIO()
    file.flush = lambda: flushed.append(file.getvalue().decode())
    tally = write_blocks(model, model.stream(5, seed=3), Run(5), file)
    assert [text.split() for text in flushed] == [str(story[: n + 1]).split() for n in range(5)]
    assert flushed[-1] == f"{story}\n" and max(map(len, flushed[-1].split("\n"))) <= 80
    assert str(tally).startswith("5 sentences") and "target 23.91" in str(tally)
    assert [json.loads(row)["text"] for row in story.formatted("jsonl").splitlines()] == story.lines
    assert pickle.loads(pickle.dumps(story)) == story != model.sample(5, seed=4)


@pytest.mark.parametrize(
    ("reviewers", "message"),
    [
        ([fst_gen.Contains("cow"), fst_gen.Ban("co*")], "each can be met alone"),
        ([fst_gen.Contains("ant bee cow"), fst_gen.Length(2)], "the shortest has 3 words"),
        ([fst_gen.Contains("cow"), fst_gen.OnlyWords(["go"])], "--vocabulary"),
        ([fst_gen.StartsWith("go"), fst_gen.StartsWith("ant")], "each can be met alone"),
        ([fst_gen.Length(9)], "found no new sentence that meets --length 9"),
        ([fst_gen.Length(1)], "for sentence 2"),
        ([fst_gen.MaxCopy(3)], "learnt from is not at hand"),
        ([fst_gen.Rewrite(text="ant -> bee")], "cannot rewrite"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(reviewers, message):
    with pytest.raises(FstGenError, match=message):
        compose(author_of(FEW_SENTENCES), *reviewers).sample(2, seed=1)


def test_what_needs_a_whole_lattice_is_refused(tmp_path):
    model = compose(author := author_of(FEW_SENTENCES))
    saves = [lambda x=x, n=n: x.save(tmp_path / n) for x in (model, author) for n in ("a.fst", "a")]
    for doing in (model.count, model.best, model.shortest, model.to_fst, author.to_fst, *saves):
        with pytest.raises(FstGenError, match="never all that it could say"):
            doing()
    with pytest.raises(FstGenError, match="--blend exact"):
        compose(author, fst_gen.MeanLength(3), blend="arc")
    assert not list(tmp_path.iterdir())


def test_a_faulty_scorer_is_told_what_is_wrong():
    with pytest.raises(FstGenError, match="is no TokenScorer"):
        fst_gen.LanguageModel("a name")
    scorer = Toy(["a"], None)
    for scores, message in (([[0.0]], "shape"), ([[0.0, math.nan]], "not numbers")):
        scorer.score = lambda written, branches, scores=scores: scores
        with pytest.raises(FstGenError, match=message):
            compose(author_of(scorer)).sample(1)


@pytest.mark.parametrize(
    ("text", "is_open"), [("„Ja.“", False), ("„Ja.", True), ("“Yes.”", False), ("„Ja“ “No.", True)]
)
def test_a_quotation_is_open_until_its_own_closer(text, is_open):
    assert Page().leaves_open(Line(text)) == is_open


def test_a_sentence_that_is_full_does_not_go_on_in_unlikely_marks():
    """The marks would give it an end that is not abrupt."""
    author = author_of(
        saying({"ant bee cow.": 0.98, "ant bee †.": 0.015, "dogfishes anteaters.": 0.005})
    )
    model = compose(author, fst_gen.Length(2))
    assert {model.sample(1, seed=seed).lines[0] for seed in range(5)} == {"dogfishes anteaters."}
