"""Nothing of the user's is dropped, replaced or given away."""

import json
import pickle
import signal
import subprocess
import sys
import time

import pytest
from conftest import FLOWING, ROOT, TERSE

import fst_gen
from fst_gen import FstGenError, MaxCopy, compose, run_batch


@pytest.mark.parametrize(
    "twice",
    [
        ("--like", "lamb", "--like", "twain"),
        ("--data", "a.csv", "--data=b.csv"),
        ("--starts-with", "the", "--starts-with", "a"),
        ("--rate", "hedges=1", "--rate", "hedges=2"),
        ("--rate", "a=1", "--lexicon", "a=x.txt", "--lexicon", "a=y.txt"),
        ("-o", "a", "--output", "b"),
    ],
)
def test_no_option_is_dropped(cli, twice):
    assert "Keep one" in cli("generate", TERSE, *twice, status=2).stderr


@pytest.fixture
def jobs(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "jobs.toml").write_text(
        "".join(f'[[job]]\nname = "{name}"\nauthor = "{TERSE}"\n' for name in ("first", "story"))
    )
    return tmp_path / "jobs.toml", tmp_path / "out"


@pytest.mark.parametrize("name", ["story.txt", "manifest.json"])
def test_a_batch_leaves_the_users_own_files(jobs, name):
    (jobs[1] / name).write_text('{"mine": 1}')
    with pytest.raises(FstGenError, match=f"{name}: a batch did not write"):
        run_batch(*jobs)
    assert [path.read_text() for path in jobs[1].iterdir()] == ['{"mine": 1}']


def test_a_text_that_the_user_edited_is_set_aside(jobs):
    run_batch(*jobs)
    (jobs[1] / "story.txt").write_text("My edit.")
    first, story = run_batch(*jobs)
    assert (first.status, story.status) == ("kept", "written")
    (aside,) = (jobs[1] / ".receipts").glob("*-story.txt")
    assert aside.read_text() == "My edit."
    assert str(aside) in str(story)


def test_a_batch_holds_its_folder(jobs, cli):
    second = []
    run_batch(
        *jobs, on_result=lambda _: second.append(cli("batch", jobs[0], "-o", "out", status=2))
    )
    assert "another batch" in second[0].stderr
    cli("batch", jobs[0], "-o", "out")


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_a_script_needs_no_guard(jobs, tmp_path, method):
    (tmp_path / "script.py").write_text(
        f"import multiprocessing, fst_gen\nmultiprocessing.set_start_method({method!r}, True)\n"
        "print(*(result.status for result in fst_gen.run_batch('jobs.toml', 'out', workers=2)))"
    )
    assert (
        subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path) == b"written written\n"
    )


def test_a_model_holds_only_the_fields_that_are_read(cli, tmp_path):
    staff = [
        {
            "Name": "Ann",
            "pay": "SECRET",
            "boss": {"name": "Bo", "pin": "SECRET"},
            "car": {"id": "SECRET"},
        }
    ]
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "staff.json").write_text(json.dumps(staff))
    (tmp_path / "private" / "g.grammar").write_text("<t> = {name} {if car} drives {boss.name}.")
    (tmp_path / "private" / "r.rules").write_text("drives -> follows")
    files = ("private/g.grammar", "--data", "private/staff.json", "--rewrite", "private/r.rules")
    cli("compose", *files, "-o", "m.model")
    assert not any(word in (tmp_path / "m.model").read_bytes() for word in (b"SECRET", b"private"))
    assert cli("generate", "m.model").stdout == "Ann follows Bo.\n"


def test_a_model_holds_its_source_only_on_request(cli, tmp_path):
    author = fst_gen.compile_author(TERSE)
    makers = {
        "plain": ("compile", "author", TERSE),
        "composed": ("compose", TERSE, "--like", FLOWING),
        "kept": ("compile", "author", TERSE, "--keep-source"),
        "limited": ("compose", TERSE, "--max-copy", 9),
        "dropped": ("compose", "kept"),
    }
    for name, command in makers.items():
        cli(*command, "-o", name)
        data = (tmp_path / name).read_bytes()
        assert (author.source.tobytes() in data) == (name in ("kept", "limited"))
        assert b"terse.txt" in data
        assert str(TERSE.parent).encode() not in data
    assert "--keep-source" in cli("generate", "plain", "--max-copy", 5, status=2).stderr
    one, other = (compose(a, MaxCopy(5)) for a in (author, fst_gen.load(tmp_path / "kept")))
    assert one.sample(seed=1) == other.sample(seed=1)


def test_a_hang_up_leaves_no_partial_file(tmp_path):
    command = [
        sys.executable,
        "-m",
        "fst_gen",
        "generate",
        TERSE,
        "-n",
        str(10**9),
        "-o",
        "out.txt",
    ]
    process = subprocess.Popen(
        command, cwd=tmp_path, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    )
    while not any(tmp_path.iterdir()) and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(signal.SIGHUP)
    assert process.wait() == 128 + signal.SIGHUP
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["stats", "count", "info", "generate"])
def test_a_full_disk_gets_a_message(command):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        arguments = [sys.executable, "-m", "fst_gen", command, TERSE]
        result = subprocess.run(arguments, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2
    assert result.stderr.startswith("fst-gen: standard output: ")
    assert "Exception" not in result.stderr


@pytest.mark.parametrize("variable", ["SEED", "N"])
def test_make_runs_nothing_in_a_value(tmp_path, variable):
    make = ["make", "-f", ROOT / "Makefile", "-o", "install", f"VENV={sys.prefix}", "generate"]
    value = f"{variable}=$(shell touch ran)"
    result = subprocess.run([*make, value], cwd=tmp_path, capture_output=True, text=True)
    assert "Invalid value for" in result.stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("generate", TERSE, "--like", "lamb", "--column", "text"), "no table"),
        (("stats", TERSE, "--column", "text"), "no table"),
        (("compile", "author", TERSE, "--column", "text", "-o", "a"), "no table"),
        (("generate", TERSE, "--bin-size", 10), "needs --like or --ttr"),
        (("generate", TERSE, "--keep-closed-class"), "needs --like"),
        (("generate", TERSE, "--token-type", "byte"), "needs --rewrite or --reviewer"),
    ],
)
def test_an_option_with_nothing_to_act_on_is_refused(cli, arguments, message):
    assert message in cli(*arguments, status=2).stderr


def test_a_word_list_is_an_input_whatever_its_grammar_is_called(cli, tmp_path):
    for name, text in {"g.txt": "<a> = {x} {from w.txt}", "w.txt": "ran", "d.csv": "x\nBo"}.items():
        (tmp_path / name).write_text(text)
    cli("generate", "g.txt", "--data", "d.csv", "-o", "w.txt", status=2)
    assert (tmp_path / "w.txt").read_text() == "ran"


def test_saving_never_replaces_a_source(tmp_path):
    (book := tmp_path / "book.txt").write_text(text := "The cat sat. A dog ran off.")
    author, norms = fst_gen.compile_author(TERSE, book), fst_gen.compile_reviewer(book)
    for thing in (author, norms, fst_gen.compose(fst_gen.compile_author(TERSE), norms)):
        with pytest.raises(fst_gen.FstGenError, match="would replace an input"):
            thing.save(book)
    assert book.read_text() == text
    norms.save(tmp_path / "r.model")
    fst_gen.load(tmp_path / "r.model").save(tmp_path / "r.model")


def test_a_pickled_text_has_no_other_records():
    author = fst_gen.compile_grammar(text="<a> = Hi {x}.", data={"x": "Al", "pin": "SECRET"})
    assert b"SECRET" not in pickle.dumps(fst_gen.compose(author).sample(data={"x": "Bo"}))
