"""Stored formats stay readable, and a damaged file gets an error and nothing worse.

The files in tests/stored were made by running this module as a script. Never make them again:
every later version must open them as they are. Add files for a new format beside them.
"""

import json
import random
import resource
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pynini
import pytest
from conftest import TERSE
from pynini.lib import byte

import fst_gen
from fst_gen.batch.jobs import read_jobs

STORED = Path(__file__).parent / "stored"
SENTENCES = {"The cat sat.", "The dog ran off."}
TEXT = " ".join(sorted(SENTENCES))
MACHINES = ["v1.author", "v1.model", "v1-grammar.model", "v1.fst", "v2.model", "v2-grammar.model"]
BYTES = pynini.closure(byte.BYTE)


def make_stored_files():
    """A file of each kind that the present format holds."""
    author = fst_gen.compile_author(text=TEXT.replace("cat", "hen"))
    grammar = fst_gen.compile_grammar(
        text="<s> = The {pet} sat. | The dog ran off.", data={"pet": "hen"}
    )
    rules = fst_gen.Rewrite(text="hen -> cat")
    machine = fst_gen.Rewrite(pynini.cdrewrite(pynini.cross("hen", "cat"), "", "", BYTES))
    reviewers = fst_gen.FstReviewer(BYTES), fst_gen.MaxRepeat(1), fst_gen.Ban("dog* sat")
    models = {
        "v2.model": fst_gen.compose(author, rules, fst_gen.MeanLength(3.5), *reviewers),
        "v2-grammar.model": fst_gen.compose(grammar, machine, fst_gen.MeanLength(3.5)),
    }
    for name, model in models.items():
        model.save(STORED / name)
    make_fitted_files("v2")


def use(path):
    """What a stored file says, as an author or as the reviewer of one."""
    stored = fst_gen.load(path)
    parts = [fst_gen.compile_author(text=TEXT)] if isinstance(stored, fst_gen.Norms) else []
    return set(fst_gen.compose(*parts, stored).sample(40, seed=1).lines)


def make_fitted_files(version):
    """Models that hold every kind of reviewer, and the work of fitting them."""
    author = fst_gen.compile_author(text=TERSE.read_text("utf-8")[:400], order=2)
    norms = fst_gen.compile_reviewer(TERSE)
    limits = fst_gen.MaxCopy(3), fst_gen.Length(2, 12)
    rates = fst_gen.Rate("list", 120, ["the"]), fst_gen.Rate("hedges", 0)
    model = fst_gen.compose(author, norms, *limits, *rates, match="length,diversity")
    model.save(STORED / "fitted" / f"{version}.model")
    examples = [{"tier": t, "text": f"{w} you."} for t, w in [("a", "Dear"), ("b", "Hi")] * 20]
    grammar = fst_gen.compile_grammar(
        text="<s> = (Dear | Hi) you. [Perhaps we] [can] meet.", data=[{"tier": "a"}, {"tier": "b"}]
    )
    ranked = fst_gen.compose(grammar, fst_gen.compile_ranker(data=examples))
    ranked.save(STORED / "fitted" / f"{version}-ranked.model")
    fst_gen.compose(
        grammar, fst_gen.MeanLength(2.4), fst_gen.Rate("hedges", 120), fst_gen.MaxChars(50)
    ).save(STORED / "fitted" / f"{version}-grammar.model")


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.slow
def test_fitted_models_keep_their_reviewers(version):
    for name, targets in (("", {"list": 120, "hedges": 0}), ("-grammar", {"hedges": 120})):
        model = fst_gen.load(STORED / "fitted" / f"{version}{name}.model")
        text = model.sample(300, seed=1)
        achieved = {f.name: f.achieved for f in model.review(text) if f.name in targets}
        assert achieved == pytest.approx(targets, rel=0.05)
    assert text.passage.sentence_lengths.mean() == pytest.approx(2.4, rel=0.02)
    ranked = fst_gen.load(STORED / "fitted" / f"{version}-ranked.model")
    assert ranked.best(1).lines == ["Dear you. meet.", "Hi you. meet."]


@pytest.mark.parametrize("name", MACHINES)
def test_a_stored_machine_still_works(name):
    assert use(STORED / name) == SENTENCES


def test_a_reviewer_from_the_first_version_still_works():
    norms = fst_gen.load(STORED / "v1.reviewer")
    assert set(norms.kinds) == {"length", "diversity", "rates", "phrases"}
    model = fst_gen.compose(fst_gen.compile_author(TERSE), norms)
    assert model.review(model.sample(20, seed=1))[0].target == pytest.approx(7.55, abs=0.05)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ('"version": "1"', 'needs "version": 1'),
        ('"version": 1, "length": {"counts": {"4": "N/A"}}', "\"4\" is 'N/A'; give a number"),
        ('"version": 1, "length": {"counts": {"4": 1, "4": 2}}', "'4' is given 2 times"),
        (
            '"version": 1, "rates": {"pets": 5}, "lexicons": {"pets": "cat"}',
            "pets is 'cat'; give a list",
        ),
    ],
)
def test_a_slip_in_editing_a_reviewer_is_named(tmp_path, edit, message):
    (tmp_path / "a.json").write_text(f'{{"format": "fst-gen reviewer", {edit}}}')
    with pytest.raises(fst_gen.FstGenError, match=message):
        fst_gen.load(tmp_path / "a.json")


@pytest.mark.parametrize("name", [*MACHINES, "v1.reviewer"])
def test_a_file_cut_short_is_refused(name, tmp_path):
    data = (STORED / name).read_bytes().rstrip(b"\n")
    for size in (*range(0, len(data), len(data) // 40), len(data) - 1):
        (tmp_path / name).write_bytes(data[:size])
        with pytest.raises(fst_gen.FstGenError, match=name):
            fst_gen.load(tmp_path / name)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    model = bytearray((STORED / "v1.model").read_bytes())
    struct.pack_into("<I", model, 8, 99)
    reviewer = json.loads((STORED / "v1.reviewer").read_text()) | {"version": 99}
    for data in (model, json.dumps(reviewer).encode()):
        (tmp_path / "file").write_bytes(data)
        with pytest.raises(fst_gen.FstGenError, match=r"version 99 .* Upgrade"):
            fst_gen.load(tmp_path / "file")


def with_bytes_changed(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data))
        junk = rng.choice([rng.randbytes(1), b"\xff\xff\xff\x7f", b"\0", b"\xff" * 4, b"9", b"["])
        data[at : at + rng.choice([len(junk)] * 4 + [0, 9])] = junk
    return bytes(data)


def with_a_value_changed(tree, rng):
    if isinstance(tree, dict) and tree and rng.random() < 0.85:
        key = rng.choice(sorted(tree))
        return tree | {key: with_a_value_changed(tree[key], rng)}
    return rng.choice([None, -1, 0, 0.5, 1e308, 10**400, float("nan"), "x", True, [], [[1]], {}])


def fuzz(scratch, rounds):
    """Any exception but FstGenError, or passing a cap, ends this process with a failure."""
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (rounds, rounds))
    rng, scratch = random.Random(1), Path(scratch)
    toml = (STORED.parents[1] / "examples" / "jobs.toml").read_bytes()
    reviewer = json.loads((STORED / "v1.reviewer").read_text())
    for _ in range(rounds):
        cases = [
            *(
                (use, p.name, with_bytes_changed(p.read_bytes(), rng))
                for p in sorted(STORED.glob("*.*"))
            ),
            (use, "a.reviewer", json.dumps(with_a_value_changed(reviewer, rng)).encode()),
            (read_jobs, "a.toml", with_bytes_changed(toml, rng)),
            (fst_gen.compile_author, "a.txt", with_bytes_changed(TEXT.encode(), rng)),
        ]
        for read, name, data in cases:
            (scratch / name).write_bytes(data)
            with suppress(fst_gen.FstGenError):
                read(scratch / name)


def test_fuzzed_files_give_a_result_or_an_error_within_caps_on_memory_and_time(tmp_path):
    program = f"import test_stored_files as t; t.fuzz({str(tmp_path)!r}, 200)"
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", program]
    result = subprocess.run(command, cwd=STORED.parent, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-2000:]


if __name__ == "__main__":
    make_stored_files()
