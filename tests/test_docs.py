"""Every command and every piece of code in the docs runs, and every link leads somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import FLOWING, ROOT, TERSE

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)

NEEDS_A_MODEL = re.compile(r"hf:|load_language_model|fst-gen demo-lm")


@pytest.fixture
def run(tmp_path):
    """Runs a program in a folder with what the docs assume, and gives its standard output."""
    for text in (TERSE, FLOWING):
        shutil.copy(text, tmp_path)
    shutil.copytree(ROOT / "grammars", tmp_path / "grammars")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(*command):
        options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "encoding": "utf-8"}
        result = subprocess.run(command, capture_output=True, timeout=300, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_print_what_is_shown(page, run):
    if page.name == "openfst.md" and not (shutil.which("fstcompose") and shutil.which("dot")):
        pytest.skip("needs OpenFst's programs and Graphviz")
    program = []
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if NEEDS_A_MODEL.search(code):
            continue
        if language == "python":
            program.append(code)
        elif language == "console":
            for example in code.split("$ ")[1:]:
                command, _, shown = example.partition("\n")
                assert run("bash", "-ec", command).split() == shown.split()
        elif not code.startswith("make "):  # CI runs those itself, and one of them is this test
            run("bash", "-ec", code)
    run(sys.executable, "-c", "\n".join(program))


@pytest.mark.real_model
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_with_a_real_model_run(page, run):
    """What it writes depends on the processor, so it is not compared with what is shown."""
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if NEEDS_A_MODEL.search(code):
            if language == "console":
                code = "\n".join(re.findall(r"^\$ ((?:.*\\\n)*.*)", code, re.MULTILINE))
            shell = (sys.executable, "-c") if language == "python" else ("bash", "-ec")
            assert run(*shell, code).strip()


def test_ci_runs_the_readmes_make_commands():
    blocks = BLOCK.findall((ROOT / "README.md").read_text("utf-8"))
    shown = {command for _, code in blocks for command in re.findall(r"^make \w+", code, re.M)}
    assert shown == {"make demo", "make test"}
    assert all(command in (ROOT / ".ci" / "run").read_text() for command in shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
