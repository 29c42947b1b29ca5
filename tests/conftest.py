import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Tests run side by side, so threads within one would only fight for the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# The tests run make themselves, and must not inherit the flags of the make that started them.
os.environ.pop("MAKEFLAGS", None)

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
TERSE = ROOT / "fst_gen" / "data" / "texts" / "terse.txt"
FLOWING = TERSE.with_name("flowing.txt")
BOOKS = ("shakespeare", "twain", "lamb")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def books():
    """The paper's three texts, by name."""
    for folder in (SHARED / "corpora", ROOT / "corpora"):
        paths = {name: folder / f"{name}.txt" for name in BOOKS}
        if all(path.exists() for path in paths.values()):
            return paths
    pytest.skip("needs the paper's three books, which `make corpora` downloads")


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in an empty folder, and checks its exit status."""

    def run(*arguments, status=0, **options):
        result = subprocess.run(
            [sys.executable, "-m", "fst_gen", *map(str, arguments)],
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            **options,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run
