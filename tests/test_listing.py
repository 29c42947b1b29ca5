"""--all lists every text once, and --even gives each the same chance."""

import itertools
import json

import pytest
from document_oracles import assert_drawn_as, random_case
from typer.testing import CliRunner

import fst_gen
from fst_gen.cli.main import app
from fst_gen.decoding import exact
from fst_gen.errors import FstGenError


def model(text, *reviewers, data=None):
    return fst_gen.compose(fst_gen.compile_grammar(text=text, data=data), *reviewers)


@pytest.mark.parametrize("seed", range(25))
def test_all_gives_each_records_texts_once_and_in_turn(seed, monkeypatch):
    monkeypatch.setattr(exact, "_LISTED_AT_ONCE", 7)
    grammar, records, truths = random_case(seed)
    listed = model(grammar, data=records).all()
    found = itertools.groupby(zip(listed.rows, listed.lines, strict=True), lambda pair: pair[0])
    assert [sorted(line for _, line in texts) for _, texts in found] == list(map(sorted, truths))


@pytest.mark.parametrize("seed", range(15))
def test_even_gives_each_text_the_same_chance(seed):
    grammar, records, truths = random_case(seed)
    drawn = model(grammar, fst_gen.Evenly(), data=records[0]).sample(3000, seed=seed)
    assert_drawn_as(drawn.lines, dict.fromkeys(truths[0], 1))


def test_even_is_over_the_texts_that_the_constraints_leave():
    even = model("<a> = x | /9/ (y | y | z) (a | b | c)", fst_gen.Evenly(), fst_gen.Ban("c"))
    assert_drawn_as(
        even.sample(3000, seed=1).lines, dict.fromkeys(["x", "y a", "y b", "z a", "z b"], 1)
    )


def test_a_value_that_reads_like_a_wording_is_listed_once():
    assert sorted(model("<a> = {x} | old hen | hen", data={"x": "old hen"}).all().lines) == [
        "hen",
        "old hen",
    ]


def test_the_first_of_very_many_texts_come_at_once():
    endless = model("<a> = " + "(a | b | c) " * 200)
    first = next(endless.stream_all())
    assert len(set(first.lines)) == len(first) > 100


def test_a_sentence_author_is_listed_within_a_length():
    author = fst_gen.compile_author(text="a b\na a b", tokenizer="lines", order=2)
    assert sorted(fst_gen.compose(author, fst_gen.Length(2, 4)).all().lines) == [
        "a a a b",
        "a a b",
        "a b",
    ]
    with pytest.raises(FstGenError, match=r"endlessly many sentences.*--length"):
        fst_gen.compose(author).all()
    with pytest.raises(FstGenError, match=r"--even: .* endlessly many"):
        fst_gen.compose(author, fst_gen.Evenly()).sample()


def test_on_the_command_line(tmp_path, monkeypatch):
    monkeypatch.setattr(exact, "_LISTED_AT_ONCE", 2)
    (path := tmp_path / "t.json").write_text(json.dumps({"origin": "a\n#n#", "n": ["1", "2", "3"]}))
    run = CliRunner().invoke(app, ["generate", str(path), "--all"])
    assert run.stdout == "a\n1\n\na\n2\n\na\n3\n"
    for other in (["-n", "2"], ["--mean-length", "2"]):
        assert "--all lists every text" in str(
            CliRunner().invoke(app, ["generate", str(path), "--all", *other]).exception
        )
