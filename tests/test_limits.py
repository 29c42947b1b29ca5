"""Input just past a limit of docs/files.md is refused, with that limit in the message.

The limits on grammars, ARPA files and jobs files are tested with their readers.
"""

import pynini
import pytest
from conftest import FLOWING, ROOT

import fst_gen
from fst_gen import compile_author, compose
from fst_gen.machine import table

LIMITS = (ROOT / "docs" / "files.md").read_text("utf-8").partition("## Limits")[2]


def small():
    return compose(compile_author(text="The cat sat."))


def with_a_huge_machine():
    author = compile_author(text=" ".join(f"w{n}." for n in range(50_000)), order=1)
    return compose(author, fst_gen.Length(1, 1000)).to_fst()


@pytest.mark.parametrize(
    ("limit", "attempt"),
    [
        ("20,000", lambda: compile_author(text="a " * 20_001 + ".")),
        ("3,000", lambda: fst_gen.Length(1, 3001)),
        ("5", lambda: compile_author(text="A b.", order=6)),
        ("9", lambda: fst_gen.compile_ranker(text="A b.", order=10)),
        ("100", lambda: fst_gen.TypeTokenRatio(0.8, 101)),
        ("1,000,000", lambda: small().best(1_000_001)),
        ("200,000", lambda: compose(pynini.union("a", "b").closure(18, 18))),
        ("2,000", lambda: fst_gen.compile_alternatives(text='{"options": ["A."]}\n' * 2001)),
        ("1,024", lambda: fst_gen.run_batch("jobs.toml", "out", workers=1025)),
        ("40,000,000", with_a_huge_machine),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_request_past_a_limit_is_refused(limit, attempt):
    assert f"| {limit} " in LIMITS
    with pytest.raises(fst_gen.FstGenError, match=rf"\b{limit}\b"):
        attempt()


def test_a_file_past_a_limit_is_refused(cli, tmp_path):
    with (tmp_path / "huge.txt").open("wb") as sparse:
        sparse.truncate(500_000_001)
    assert "500 MB" in cli("generate", "huge.txt", status=2).stderr
    (tmp_path / "words.txt").write_text("a\n" * 1_000_001)
    assert "1,000,000" in cli("generate", FLOWING, "--ban", "words.txt", status=2).stderr
    assert "1,000" in cli("draw", FLOWING, "-o", "a.dot", status=2).stderr


def test_too_many_texts_are_refused():
    for amount in ({"n": 10**12 + 1}, {"words": 10**12 + 1}):
        with pytest.raises(fst_gen.FstGenError, match="at most 1,000,000,000,000"):
            small().sample(**amount)


def test_a_table_past_the_limit_is_refused(monkeypatch):
    assert f"| {table.MAX_TABLE_CELLS:,} cells" in LIMITS
    monkeypatch.setattr(table, "MAX_TABLE_CELLS", 1000)  # the real one needs a very large text
    with pytest.raises(fst_gen.FstGenError, match="1,000 table cells"):
        compose(compile_author(FLOWING), fst_gen.Length(30, 30)).sample(1)
