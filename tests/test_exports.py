"""Exported machines in the hands of OpenFst's own tools."""

import shutil
import subprocess

import pynini
import pytest
from conftest import FLOWING, TERSE

import fst_gen
from fst_gen import FstGenError, compose

needs_tools = pytest.mark.skipif(not shutil.which("fstprint"), reason="needs OpenFst's programs")


def drawn_lengths(fst, n):
    sample = pynini.randgen(fst, npath=n, seed=1, select="log_prob", max_length=10_000)
    lines = pynini.arcmap(sample, map_type="rmweight").paths(output_token_type=fst.output_symbols())
    return [sum(token[0].isalnum() for token in line.split()) for line in lines.ostrings()]


@pytest.mark.parametrize("arc_type", ["log", "standard"])
def test_randgen_on_a_file_meets_the_norm(cli, tmp_path, arc_type):
    cli(
        "compose",
        TERSE,
        "--mean-length",
        12,
        "--sd-length",
        3,
        "--arc-type",
        arc_type,
        "-o",
        "m.fst",
    )
    fst = pynini.Fst.read(tmp_path / "m.fst")
    assert fst.arc_type() == arc_type
    lengths = drawn_lengths(fst, 2000)
    assert sum(lengths) / len(lengths) == pytest.approx(12, abs=0.3)


def test_pushing_changes_no_paths_weight():
    model = compose(fst_gen.compile_author(TERSE), fst_gen.compile_reviewer(FLOWING), lam=0.5)
    assert pynini.randequivalent(
        model.to_fst(), model.to_fst(push=True), npath=50, delta=1e-2, seed=1
    )


def test_the_length_acceptor_as_a_file(cli, tmp_path):
    assert "--author" in cli("compile", "reviewer", FLOWING, "-o", "r.fst", status=2).stderr
    assert not (tmp_path / "r.fst").exists()
    cli("compile", "reviewer", FLOWING, "--author", TERSE, "-o", "r.fst")
    author, norm = fst_gen.compile_author(TERSE), fst_gen.compile_reviewer(FLOWING)
    assert pynini.equal(pynini.Fst.read(tmp_path / "r.fst"), norm.to_fst(author))
    lengths = compose(author, fst_gen.FstReviewer(tmp_path / "r.fst")).sample(3000, seed=1)
    wanted = compose(author, norm).sample(3000, seed=1).passage.sentence_lengths.mean()
    assert lengths.passage.sentence_lengths.mean() == pytest.approx(wanted, rel=0.04)
    assert " more" in cli("draw", "r.fst").stdout
    assert (
        "--arc-type" in cli("compose", TERSE, "--arc-type", "log", "-o", "m.model", status=2).stderr
    )
    assert "standard" in cli("compose", TERSE, "--arc-type", "real", "-o", "m.fst", status=2).stderr


@needs_tools
def test_symbols_survive_printing_and_compiling(tmp_path):
    fst_gen.compile_author(text='Wait . . . for "it", #1 \\ 10 000 <eps>.').save(tmp_path / "a.fst")
    script = """
        fstprint --save_isymbols=s a.fst a.txt
        fstcompile --arc_type=log --isymbols=s --osymbols=s --keep_{i,o}symbols a.txt b.fst
    """
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, check=True)
    one, other = (compose(fst_gen.load(tmp_path / name)).best() for name in ("a.fst", "b.fst"))
    assert one.lines == other.lines
    assert ". . ." in one.lines[0]


def test_bare_machines_as_authors():
    assert compose(pynini.accep("grüne Birne", token_type="utf8")).best().lines == ["grüne Birne"]
    cyclic = "so" + pynini.accep(" very", weight=1).closure() + " good"
    assert compose(cyclic).best(2).lines == ["so good", "so very good"]
    unweighted = compose("so" + pynini.accep(" very").closure() + " good", fst_gen.Length(4))
    assert unweighted.sample(1).lines == ["so very very good"]


def test_outputs_are_never_spelled_by_the_input_table():
    table = pynini.SymbolTable()
    for word in ("<eps>", "a", "b"):
        table.add_symbol(word)
    with pynini.default_token_type(table):
        fst = pynini.cross("a", "b").set_input_symbols(table)
    with pytest.raises(FstGenError, match="for its input only"):
        compose(fst)
