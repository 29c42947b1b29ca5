import json
import shutil
import subprocess
import sys

import pytest
from conftest import FLOWING, ROOT, TERSE


def test_generate_writes_text_to_stdout_and_the_rest_to_stderr(cli):
    first = cli("generate", TERSE, "--like", FLOWING, "-n", 20, "--format", "lines")
    assert len(first.stdout.splitlines()) == 20
    assert "mean length" in first.stderr and "target" in first.stderr
    seed = first.stderr.split("Seed ")[1].split(".")[0]
    again = cli("generate", TERSE, "--like", FLOWING, "-n", 20, "--format", "lines", "--seed", seed)
    assert again.stdout == first.stdout


def test_compiling_and_composing_first_gives_the_same_text(cli):
    cli("compile", "author", TERSE, "-o", "a.model", "--order", 2)
    cli("compile", "reviewer", FLOWING, "-o", "r.json", "--length-model", "geometric")
    cli("compose", "a.model", "--like", "r.json", "--lambda", 0.3, "-o", "m.model")
    options = "--order", 2, "--like", FLOWING, "--length-model", "geometric", "--lambda", 0.3
    direct = cli("generate", TERSE, *options, "--seed", 1)
    assert cli("generate", "m.model", "--seed", 1).stdout == direct.stdout
    assert "2-gram" in cli("info", "m.model").stdout
    assert "geometric" in cli("info", "r.json").stdout


def test_jsonl_best_and_count_from_standard_input(cli):
    options = {"input": "a b\na b\na b\na, c!\n"}
    arguments = "-", "--tokenizer", "lines"
    best = cli("generate", *arguments, "--decode", "best", "-n", 2, "--format", "jsonl", **options)
    assert json.loads(best.stdout.splitlines()[1]) == {
        "text": "a, c!",
        "tokens": ["a", ",", "c", "!"],
        "cost": pytest.approx(1.386294),
    }
    assert cli("count", *arguments, **options).stdout == "2\n"
    assert cli("count", TERSE).stdout == "infinite\n"


def test_folders_weights_and_word_lists(cli, tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / "one.txt").write_text("Red fox ran")
    (tmp_path / "texts" / "two.txt").write_text("Sly hen hid.")
    (tmp_path / "three.txt").write_text("Old dog sat.")
    (tmp_path / "ban.txt").write_text("RED FOX\n\n")
    (tmp_path / "words.txt").write_text("sly\nhen\nhid\nred\nfox\nran\n")
    cli("compile", "author", "texts", "three.txt", "--weight", 1, "--weight", 2, "-o", "a.model")
    assert cli("generate", "a.model", "--decode", "best").stdout == "Old dog sat.\n"
    left = cli("generate", "a.model", "--ban", "ban.txt", "--vocabulary", "words.txt", "-n", 2)
    assert left.stdout == "Sly hen hid. Sly hen hid.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["empty.txt"], "empty.txt: it is empty"),
        (["missing.txt"], "missing.txt: cannot read it"),
        ([TERSE, "--like", "lamb", "--lambda", 1.5], "give 0 to 1"),
        ([TERSE, "--like", "lamb", "--lambda", "nan"], "give 0 to 1"),
        (["tiny.txt", "--length", 9], "possible lengths are 3"),
        ([TERSE, "--length", "many"], "a range like 5-12"),
        ([TERSE, "--order", 6], "from 1 to 5"),
        ([TERSE, "-n", 0], "at least 1"),
        ([TERSE, "--decode", "best", "-n", 1_000_001], "at most 1,000,000"),
        ([TERSE, "--sd-length", 2], "--sd-length needs --mean-length"),
        ([TERSE, "-n", 3, "--words", 9], "Give one of them"),
        ([TERSE, "--like", "twian"], "Did you mean 'twain'"),
        ([TERSE, "--like", "lamb", "--match", "lenght"], "Did you mean 'length'"),
        ([TERSE, "--like", "lamb", "--blend", "arc", "--contains", "sea"], "length norm alone"),
        ([TERSE, "--like", "lamb", "--mean-length", 9], "no effect"),
        ([TERSE, "--like", ROOT / "fst_gen/data/styles/lamb.paper.json"], "same --tokenizer"),
        ([TERSE, "--rate", "hedge=3"], "Did you mean 'hedges'"),
        ([TERSE, "--lexicon", "x=empty.txt", "--rate", "x=3"], "empty.txt: the word list has 0"),
        ([TERSE, "--like", "tiny.txt", "--match", "diversity"], "too short"),
        ([TERSE, "--ttr", 0.8, "--decode", "best"], "not finite-state"),
        ([TERSE, "--ban", "mising.txt"], "mising.txt: cannot read it"),
        ([TERSE, "--prompt", "Write."], "--prompt needs a language model"),
        ([TERSE, "--temperature", 1], "--temperature needs a language model"),
        (["hf:"], "names no model"),
        (["hf:tiny.txt"], "Give the model's folder"),
        (["hf:a/b", "--temperature", 0], "from 0.01 to 100"),
        (["hf:a/b", "--order", 2], "--order is for an n-gram author"),
        (["hf:a/b", "--tokenizer", "paper"], "is a language model"),
        (["hf:a/b", "--data", "tiny.txt"], "--data needs a grammar"),
        (["hf:a/b", "--like", "twian"], "Did you mean 'twain'"),
        (["tiny.txt", "--distinct", "-n", 2], "only 1 distinct"),
    ],
)
def test_bad_input_gets_status_2_and_a_clear_message(cli, tmp_path, arguments, message):
    (tmp_path / "empty.txt").touch()
    (tmp_path / "tiny.txt").write_text("We ran home.")
    result = cli("generate", *arguments, status=2)
    assert message in result.stderr
    assert not result.stdout


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_a_drawing_keeps_text_as_text(cli, tmp_path):
    (tmp_path / "odd.txt").write_text('He said "x" a\\N &lt; it.')
    source = cli("draw", "odd.txt").stdout
    svg = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, text=True, check=True)
    for shown in ("&quot;", "\\", "&amp;", "&lt;/s&gt;"):
        assert f">{shown}</text>" in svg.stdout
    assert "can show 1,000" in cli("draw", TERSE, status=2).stderr


def test_demo_shows_the_author_alone_and_under_each_norm(cli):
    shown = cli("demo").stdout
    assert "author alone" in shown and shown.count("length distance 0.00") == 2


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "fst_gen", *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.split("|")[-1].strip() for line in log.splitlines()}


def test_start_up_imports_only_what_is_needed():
    for arguments in (["--help"], ["generate", "--help"], ["--version"]):
        assert not {"numpy", "pynini"} & imported_by(*arguments)
    modules = imported_by("generate", TERSE, "--like", FLOWING)
    assert "numpy" in modules
    assert not {"pynini", "lark", "tqdm", "textblob", "rich", "jinja2", "torch"} & modules
    assert not [name for name in modules if "neural" in name or "connected" in name]


def test_without_its_extra_a_language_model_says_how_to_get_it(cli, tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError")  # the command runs in this folder
    assert "pip install '.[lm]'" in cli("generate", "hf:a/b", status=2).stderr


def make(folder, *arguments):
    """Runs the project's Makefile from a user's own folder, on the environment of these tests."""
    venv = sys.prefix
    command = ["make", "-f", ROOT / "Makefile", f"VENV={venv}", "-o", f"{venv}/.installed"]
    return subprocess.run(
        [*command, *arguments], cwd=folder, capture_output=True, text=True, check=True
    )


def test_make_keeps_a_file_name_as_text(tmp_path):
    name = "it's $(shell touch hacked) `touch hacked`; a.txt"
    shutil.copy(TERSE, tmp_path / name)
    assert "3 sentences" in make(tmp_path, "generate", f"AUTHOR={name}", "LIKE=lamb", "N=3").stderr
    make(tmp_path, "compose", f"AUTHOR={name}", "LIKE=lamb")
    assert (tmp_path / "out" / "composed.model").exists()
    assert not (tmp_path / "hacked").exists()


def test_make_pattern_rules_go_from_two_texts_to_sentences(tmp_path):
    shutil.copy(TERSE, tmp_path / "a.txt")
    shutil.copy(FLOWING, tmp_path / "b.txt")
    assert "target 23.91" in make(tmp_path, "a-as-b.out", "SEED=1").stderr
    assert (tmp_path / "a-as-b.out").read_text().count(".") > 10
    assert "up to date" in make(tmp_path, "a-as-b.model").stdout
    assert "make generate" in make(tmp_path, "help").stdout


def test_every_kind_of_example_is_found_from_any_folder(cli):
    assert "library" in cli("generate", "grammars/announcement.jsonl").stdout
    trains = "grammars/trains.grammar", "--data", "grammars/trains.csv"
    assert "d'Amiens" in cli("generate", *trains, "--rewrite", "grammars/elision.rules").stdout
