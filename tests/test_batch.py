"""Batches: the jobs file, resuming, failures, shards, a Dask cluster, and make."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from conftest import FLOWING, ROOT, TERSE
from test_cli import make

import fst_gen
from fst_gen.batch.jobs import read_jobs

# Three shards.
LARGE = 'author = "flowing.txt"\nlike = "lamb"\nseed = 5\nn = 250_000\nrate = "hedges=0"\n'


@pytest.fixture
def jobs(tmp_path):
    """Writes a jobs file, in a folder of texts that is not the one where commands run."""
    (home := tmp_path / "home").mkdir()
    for text in (TERSE, FLOWING):
        shutil.copy(text, home)

    def write(toml):
        (home / "jobs.toml").write_text(toml)
        return home / "jobs.toml"

    return write


def manifest(folder):
    return {job["name"]: job for job in json.loads((folder / "manifest.json").read_text())["jobs"]}


def statuses(jobs_file, folder):
    return [result.status for result in fst_gen.run_batch(jobs_file, folder, workers=1)]


@contextmanager
def started(*arguments, **options):
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def children(process):
    return list(
        map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split())
    )


def test_a_grid_gives_what_generate_gives_and_a_manifest(jobs, cli, tmp_path):
    grid = 'author = ["terse.txt", "flowing.txt"]\nlike = "lamb"\nlambda = [0, 0.5]\nseed = [1, 2]'
    cli("batch", jobs(f'n = 30\nban = "the"\n[grid]\n{grid}'), "-o", "out", "--jobs", 2)
    options = ["--like=lamb", "--lambda=0.5", "--seed=2", "-n30", "--ban=the"]
    alone, listed = cli("generate", TERSE, *options), manifest(tmp_path / "out")
    entry = listed["terse-as-lamb-lambda-0.5-seed-2"]
    assert len({job["sha256"] for job in listed.values()}) == 8
    assert (tmp_path / "out" / entry["output"]).read_text() == alone.stdout
    assert entry["inputs"] == {"terse.txt": hashlib.sha256(TERSE.read_bytes()).hexdigest()}
    assert (entry["seed"], entry["options"]["lambda"]) == (2, 0.5)
    assert f"(target {entry['findings'][0]['target']:.2f})" in alone.stderr


def test_the_example_runs_by_make_with_its_grammar(tmp_path):
    make(tmp_path, "batch")
    rows = (tmp_path / "out" / "batch" / "forecasts.jsonl").read_text().splitlines()
    weather = ROOT / "grammars" / "weather"
    author = fst_gen.compile_grammar(f"{weather}.grammar", data=f"{weather}.csv")
    expected = fst_gen.compose(author).sample(2, seed=1).lines
    assert [json.loads(row)["text"] for row in rows] == expected


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        (
            '[[job]]\nauthor = "a"\nlamda = 1',
            "job 1: there is no option 'lamda'. Did you mean 'lam",
        ),
        ('[[job]]\nauthor = "a"\nn = "3"', "n is '3'; give a whole number"),
        ('[[job]]\nauthor = "a"\nseed = true', "give a whole number"),
        ('[[job]]\nauthor = "a"\nseed = [1, 2]', r"Only a \[grid\]"),
        ('[[job]]\nauthor = "a"\nname = "../a"', "cannot name a file"),
        ('[grid]\nauthor = ["a/x.txt", "b/X.txt"]', "two jobs would be called"),
        ("[[job]]\nn = 1", "no author"),
        ("[[job]\n", "line 1"),
        ("job = 3", "must be a table"),
        ("", "no jobs"),
        (f"[grid]\nauthor = 'a'\nn = {[*range(101)]}\nseed = {[*range(100)]}", "10,000 jobs"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_jobs_file_is_refused_by_place(jobs, toml, message):
    with pytest.raises(fst_gen.FstGenError, match=message):
        read_jobs(jobs(toml))


def test_only_what_changed_is_done_again(jobs, tmp_path):
    toml, out = '[[job]]\nauthor = "terse.txt"\n[[job]]\nauthor = "flowing.txt"\n', tmp_path / "out"
    path = jobs(toml)
    assert statuses(path, out) == ["written", "written"]
    drawn = fst_gen.compose(fst_gen.compile_author(TERSE)).sample(
        seed=manifest(out)["terse"]["seed"]
    )
    assert (out / "terse.txt").read_text() == f"{drawn}\n"
    assert statuses(path, out) == ["kept", "kept"]
    assert statuses(jobs(toml + "n = 3"), out) == ["kept", "written"]
    path.with_name("terse.txt").write_text("A new text.")
    assert statuses(path, out) == ["written", "kept"]
    (out / "flowing.txt").write_text("Cut sh")
    assert statuses(path, out) == ["kept", "written"]


def test_a_failed_job_stops_no_other(jobs, cli, tmp_path):
    toml = """author = "terse.txt"
        job = [{name = "a", contains = "zzz"}, {name = "b", author = "gone.txt"},
               {name = "c", like = "flowing.txt", ttr = 0.85}]"""
    assert "2 failed" in cli("batch", jobs(toml), "-o", "out", status=2).stderr
    listed = manifest(tmp_path / "out")
    assert [job["ok"] for job in listed.values()] == [False, False, True]
    assert "zzz" in listed["a"]["error"] and "gone.txt" in listed["b"]["error"]
    assert [path.name for path in (tmp_path / "out").glob("*.txt")] == ["c.txt"]


def test_jobs_that_share_a_model_succeed_or_fail_apart(jobs, tmp_path):
    path = jobs('[grid]\nauthor = "terse.txt"\nn = [1, 0, 2, 3, 4]\nformat = "lines"')
    assert statuses(path, tmp_path / "out") == ["written", "failed", *["written"] * 3]
    for n in (1, 2, 3, 4):
        assert (tmp_path / "out" / f"terse-n-{n}.txt").read_text().count("\n") == n


def test_no_job_replaces_an_input(jobs):
    path = jobs(
        'job = [{author = "terse.txt", name = "flowing"}, {author = "flowing.txt", name="b"}]'
    )
    with pytest.raises(fst_gen.FstGenError, match="would replace an input"):
        fst_gen.run_batch(path, path.parent)
    with pytest.raises(fst_gen.FstGenError, match="within the input"):
        fst_gen.run_batch(jobs('[[job]]\nauthor = "."\nname = "a"'), path.parent / "out")


@pytest.fixture(scope="module")
def large():
    """The hash and the summary of what `generate` gives for the large job."""
    options = ["--like=lamb", "--seed=5", "-n250000", "--rate=hedges=0"]
    command = [sys.executable, "-m", "fst_gen", "generate", FLOWING, *options]
    result = subprocess.run(command, capture_output=True, check=True)
    return hashlib.sha256(result.stdout).hexdigest(), result.stderr.decode().strip()


def outcome(folder):
    text = (folder / "large.txt").read_bytes()
    return hashlib.sha256(text).hexdigest(), manifest(folder)["large"]["summary"]


def half_written(folder):
    return list(folder.glob(".large.txt.*.partial"))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_batch_leaves_no_part_and_resumes(jobs, tmp_path, large, stop):
    path = jobs(f'{LARGE}job = [{{name = "small", n = 5}}, {{name = "large"}}]')
    out = tmp_path / "out"
    with started("fst_gen", "batch", path, "-o", out, "-j1", stderr=subprocess.PIPE) as batch:
        wait_for(lambda: half_written(out))
        batch.send_signal(stop)
        # The pipe closes only once the worker, which shares it, has ended too.
        assert b"Traceback" not in batch.communicate(timeout=60)[1]
    assert [path.name for path in out.glob("[!.]*")] == ["small.txt"]
    assert [r.status for r in fst_gen.run_batch(path, out, workers=2)] == ["kept", "written"]
    assert outcome(out) == large
    assert not half_written(out)


def test_a_killed_local_worker_loses_no_job(jobs, tmp_path, large):
    path, out = jobs(f'{LARGE}job = [{{name = "large"}}, {{name = "b", n = 5}}]'), tmp_path / "out"
    with started("fst_gen", "batch", path, "-o", out, "-j2") as batch:
        wait_for(lambda: half_written(out))
        os.kill(children(batch)[-1], signal.SIGKILL)
        assert batch.wait(120) == 0
    assert outcome(out) == large


def test_a_dask_cluster_gives_the_same_bytes_though_a_worker_is_killed(jobs, tmp_path, large):
    distributed = pytest.importorskip("distributed")
    path, out = jobs(f'{LARGE}[[job]]\nname = "large"'), tmp_path / "out"
    card = tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def dask(*arguments):
            return stack.enter_context(started("dask", *arguments, *local, cwd=tmp_path))

        dask("scheduler", "--port", 0, "--scheduler-file", card)
        wait_for(lambda: card.exists() and card.read_text().endswith("}"))
        address = json.loads(card.read_text())["address"]
        for _ in range(2):
            dask("worker", address, "--nthreads", 1, "--no-nanny")
        client = stack.enter_context(distributed.Client(address))
        client.wait_for_workers(2, timeout=120)
        pids = client.run(os.getpid)
        with started("fst_gen", "batch", path, "-o", out, "--scheduler", address) as batch:
            wait_for(lambda: half_written(out))
            busy = wait_for(lambda: [name for name, work in client.processing().items() if work])
            os.kill(pids[busy[0]], signal.SIGKILL)
            assert batch.wait(120) == 0
        assert len(client.nthreads()) == 1
    assert outcome(out) == large


def test_a_missing_extra_names_the_install_command(jobs, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(fst_gen.FstGenError, match=r"pip install '\.\[cluster\]'"):
        fst_gen.run_batch(jobs('[[job]]\nauthor = "terse.txt"'), tmp_path, scheduler="127.0.0.1:1")


def test_make_writes_every_pair_and_remakes_only_what_changed(jobs, tmp_path):
    def remade(*options):
        commands = make(tmp_path, "-j2", "pairs", "TEXTS=home", *options).stdout
        return commands.count(" compile "), commands.count(" generate ")

    assert remade("SEED=1") == (4, 4)
    expected = fst_gen.compose(fst_gen.compile_author(TERSE), fst_gen.compile_reviewer(FLOWING))
    written = (tmp_path / "out" / "pairs" / "terse" / "flowing.txt").read_text()
    assert written == f"{expected.sample(20, seed=1)}\n"
    assert remade("SEED=1") == (0, 0)
    assert remade("SEED=2") == (0, 4)
    (tmp_path / "home" / "terse.txt").touch()
    assert remade("SEED=2") == (2, 3)


@pytest.mark.parametrize("name", ["my book.txt", "$(shell touch hacked).txt", "a;touch hacked.txt"])
def test_make_refuses_a_name_that_it_would_misread(jobs, tmp_path, name):
    shutil.copy(TERSE, tmp_path / "home" / name)
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        make(tmp_path, "pairs", "TEXTS=home")
    assert name in refusal.value.stderr
    assert not list(tmp_path.glob("hacked*"))
