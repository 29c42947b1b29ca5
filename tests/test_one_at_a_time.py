"""What a bot does all day: one text a call, perhaps about a record that has just come in."""

import copy
import itertools
import multiprocessing
import pickle

import numpy as np
import pytest
from document_oracles import GRAMMARS, assert_drawn_as, listed, random_case, sentence_lengths

import fst_gen
from fst_gen.api.settings import build
from fst_gen.errors import FstGenError
from fst_gen.options import Settings

JOINED = "<a> = {x} ran (. It | and) saw {y} [, which (hid | sat very still)]."
RECORDS = [{"x": x, "y": y} for x in ("Al", "Old Sue") for y in ("Bo", "a big hen")]


def model(text, *reviewers, data=None):
    return fst_gen.compose(fst_gen.compile_grammar(text=text, data=data), *reviewers)


@pytest.mark.parametrize("seed", range(12))
def test_each_new_record_has_its_own_texts(seed):
    grammar, records, truths = random_case(seed)
    composed = model(grammar, data=records[0] if seed % 2 else None)
    for record, truth in [*zip(records, truths, strict=True)] * 2:
        drawn = composed.sample(400, data=record, seed=seed)
        assert_drawn_as(drawn.lines, truth)
        assert drawn[0].cost == pytest.approx(-np.log(truth[drawn[0].text]))


def test_the_norm_is_the_one_that_was_fitted():
    composed = model(JOINED, fst_gen.MeanLength(7), data=RECORDS)
    costs = composed.pipeline.fitted["fit"].costs
    for record in [{"x": "Cy", "y": "Di"}, {"x": "Ed", "y": "Flo"}, {"x": "a b c", "y": "d"}]:
        own = listed(fst_gen.compile_grammar(text=JOINED, data=record))[0]
        truth = {text: p * np.exp(-costs[sentence_lengths(text)].sum()) for text, p in own.items()}
        calls = [composed.sample(data=record, seed=seed) for seed in range(500)]
        assert_drawn_as([str(text) for text in calls], truth)
        assert calls[0][0].extras["record"] == record


def test_a_constraint_sees_each_new_value():
    composed = model("<a> = Hi ({x} | there).", fst_gen.Ban("Bo"), data={"x": "Al"})
    assert set(composed.sample(30, data={"x": "Cy"}, seed=1).lines) == {"Hi Cy.", "Hi there."}
    assert set(composed.sample(30, data={"x": "Bo"}, seed=1).lines) == {"Hi there."}


def test_later_records_may_have_longer_lists_other_facts_and_stops():
    composed = model("once: x, y\n<a> = See {x: and} [at {y}].", data={"x": ["a"]})
    for size, y in itertools.product([1, 2, 9, 3], ["", "Rye", "Acme Inc."]):
        items = list("abcdefghi"[:size])
        listing = " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
        text = f"See {listing} at {y}".removesuffix(" at ").removesuffix(".") + "."
        assert str(composed.sample(data={"x": items, "y": y})) == text


def test_mistakes_in_a_new_record_are_named():
    composed = model(JOINED, data=RECORDS)
    with pytest.raises(FstGenError, match="no record has a field y"):
        composed.sample(data={"x": "Al"})
    with pytest.raises(FstGenError, match="Give it some typical ones"):
        model(JOINED, fst_gen.MeanLength(7)).sample(data=RECORDS[0])
    with pytest.raises(FstGenError, match="data= needs a grammar"):
        fst_gen.compose(fst_gen.compile_author(text="It rained.")).sample(data=RECORDS[0])


def test_a_saved_model_describes_other_records(tmp_path):
    model(JOINED, fst_gen.MeanLength(7), data=RECORDS).save(path := tmp_path / "m.model")
    (table := tmp_path / "new.csv").write_text("x,y\nCy,Di\nEd,Flo\n")
    expected = fst_gen.load(path).sample(5, data=table, seed=1)
    assert build(path, Settings(data=str(table))).sample(5, seed=1) == expected
    assert [line[:2] for line in expected.lines] == ["Cy"] * 5 + ["Ed"] * 5


def test_unseeded_sentences_keep_the_norm_and_are_whole_texts():
    author = fst_gen.compile_author(GRAMMARS.parent / "fst_gen/data/texts/terse.txt")
    composed = fst_gen.compose(author, fst_gen.MeanLength(20))
    calls = [composed.sample(1) for _ in range(3000)]
    lengths = [text.passage.sentence_lengths[0] for text in calls]
    assert np.mean(lengths) == pytest.approx(20, rel=0.05)
    for text in calls[::50]:
        assert len(text) == 1 and str(text) == str(text[:1]) and text[0].text == text.lines[0]
        assert pickle.loads(pickle.dumps(text)) == text


def _say(composed, queue):
    queue.put([str(composed.sample(1)) for _ in range(5)])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_copies_and_forked_processes_do_not_repeat_what_was_drawn_ahead():
    composed = model("<a> = " + "(a | b | c | d) " * 30)
    said = [str(composed.sample(1)) for _ in range(30)]
    context = multiprocessing.get_context("fork")
    queue = context.SimpleQueue()
    for _ in range(2):
        context.Process(target=_say, args=(composed, queue)).start()
        said += queue.get()
    said += [str(each.sample(1)) for each in (copy.copy(composed), composed)]
    assert len(set(said)) == len(said) == 42


def test_later_records_are_read_as_more_of_the_first_table(tmp_path):
    (table := tmp_path / "a.csv").write_text("price|mass|tags\n12,50|3|a; b\n2.500|4|c\n")
    grammar = "<a> = {= price + 0} ({mass} g | {else} unweighed) {= tags | length}"
    model(grammar, data=table).save(tmp_path / "a.model")
    for composed in (model(grammar, data=table), fst_gen.load(tmp_path / "a.model")):
        said = composed.sample(data={"price": "2.500", "mass": "NA", "tags": "abc"})
        assert said.lines == ["2500 unweighed 1"]
        assert composed.sample(data={"price": 1.125, "mass": 2, "tags": []}).lines == [
            "1.125 2 g 0"
        ]
