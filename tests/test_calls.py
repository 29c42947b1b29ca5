"""What a Python user sees of the public objects: messages for wrong types, reprs, and displays."""

from decimal import Decimal

import numpy as np
import pytest

import fst_gen as f

AUTHOR = f.compile_author(text="The <cat> sat. A dog ran off.")
MODEL = f.compose(AUTHOR)


@pytest.mark.parametrize(
    ("call", "shown"),
    [
        (lambda: f.compile_author(123), 'compile_author("book.txt")'),
        (lambda: f.compile_author(text=b"abc"), "text cannot be the bytes b'abc'"),
        (lambda: f.compile_author(text="a b.", order="3"), "order cannot be the str '3'"),
        (lambda: f.compile_reviewer(MODEL.sample(2)), 'compile_reviewer(text="Some prose.")'),
        (lambda: f.compile_grammar(text=["<a> = b"]), 'text="<a> = ..."'),
        (lambda: f.compile_grammar("<a> = b | c"), "Give a grammar as text="),
        (lambda: f.compile_ranker(AUTHOR), "compile_ranker("),
        (lambda: f.compose(AUTHOR, lam="0.5"), "lam=0.5"),
        (lambda: MODEL.review("text"), "model.review(model.sample(100))"),
        (lambda: MODEL.save(None), "model.save("),
        (lambda: f.load(None), "load("),
        (lambda: f.stats(MODEL), "model.sample(100)"),
        (lambda: f.Ban(["the", None]), 'Ban(["tom", "red fox"])'),
        (lambda: f.Ban("banned.txt"), "Path("),
        (lambda: f.compile_author(text=np.array(["A b.", None])), "text[1] is None"),
        (lambda: f.compose(AUTHOR, f.Distinct), "Distinct(...)"),
        (lambda: MODEL.sample({"who": "Ida"}), "data=record"),
        (lambda: f.stats("A b c. D e f."), "text="),
        (lambda: f.Ban([5]), 'Ban(["tom", "red fox"])'),
        (lambda: f.StartsWith(["a", "b"]), "one phrase to each"),
        (lambda: f.MeanLength("7"), "MeanLength(12)"),
        (lambda: f.Length((5, 7)), "Length(5, 12)"),
        (lambda: f.MaxRepeat(2.5), "MaxRepeat(2)"),
        (lambda: f.Rate("hedges", "x"), 'Rate("hedges", 5)'),
        (lambda: f.FunctionReviewer(5, {"a": 1}), "FunctionReviewer(features"),
        (lambda: f.write_report(MODEL.sample(2), "x.html"), "write_report(stats("),
        (lambda: f.run_batch(5, "x"), "run_batch("),
    ],
)
def test_a_wrong_type_is_shown_the_right_call(call, shown):
    with pytest.raises(f.FstGenError) as error:
        call()
    assert shown in str(error.value)


def test_types_that_will_do_are_let_through():
    assert f.MaxChars(np.int64(9)).limit == f.Length(9.0).limit == 9
    assert f.Rate("hedges", Decimal(5)).per_thousand == 5
    assert f.Ban(word for word in ("a", "b")).phrases == f.Ban({"a": 1, "b": 2}).phrases
    assert f.compose(f.compile_grammar({"origin": ["a", "#b#"], "b": "c"})).count() == 2


def test_arrays_and_paths_will_do(tmp_path):
    texts, weights = np.array(["A b.", "C d."]), np.array([1, 3])
    model = f.compose(f.compile_author(text=texts, weights=weights))
    assert len(set(model.sample(50, seed=1))) == 2 and len(f.stats(text=texts)) == 2
    (tmp_path / "list.txt").write_text("b\n")
    assert f.compose(model, f.Ban(tmp_path / "list.txt")).all().lines == ["C d."]


def test_reprs_are_short():
    norms, text = f.compile_reviewer("twain"), MODEL.sample(500)
    words = [f"word{n}" for n in range(500)]
    objects = [AUTHOR, MODEL, text, norms, norms.length, f.Ban(words), f.OnlyWords(words)]
    objects += [f.Rate("own", 3, words), f.stats(text), f.compile_ranker(text="a b."), f.Evenly()]
    for shown in map(repr, objects):
        assert len(shown) < 160 and " at 0x" not in shown
    assert repr(f.MeanLength(7)) == "MeanLength(mean=7, sd=None)"


def test_a_notebook_shows_text_as_text():
    shown = MODEL.sample(300, seed=1)._repr_html_()
    assert "&lt;cat&gt;" in shown and "<cat>" not in shown and "100 more" in shown


def test_several_norms_are_reported_in_a_table_that_marks_misses():
    grammar = f.compile_grammar(text="<a> = It is [very] cold.")
    model = f.compose(grammar, f.MeanLength(3.5), f.Rate("hedges", 5))
    tally = model.tally()
    tally.add(model.sample(200, seed=1).passage)
    rows = {row.split()[0]: row for row in str(tally).splitlines()}
    assert "missed" in rows["hedges"] and "missed" not in rows["mean"]
    assert rows["target"].split() == ["target", "achieved"]
