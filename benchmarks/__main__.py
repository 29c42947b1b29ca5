"""python -m benchmarks CORPORA [SECTION...]"""

import multiprocessing
import sys
import tempfile
from importlib import import_module
from pathlib import Path

SECTIONS = (
    "sentences",
    "reviewers",
    "constraints",
    "documents",
    "grammars",
    "machines",
    "commands",
    "scale",
    "batch",
    "language_models",
)


def run_section(name, corpora):
    print(f"\n{name}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        for row in import_module(f"benchmarks.{name}").rows(corpora, Path(scratch)):
            print(row, flush=True)


def main(folder, *sections):
    corpora = Path(folder).resolve()
    for book in ("twain", "lamb", "shakespeare"):
        if not (corpora / f"{book}.txt").exists():
            sys.exit(f"{folder} has no {book}.txt. Run `make corpora`, or give CORPORA=DIR.")
    for name in sections or SECTIONS:
        # A process for each section, so that one's memory is not charged to the next.
        process = multiprocessing.Process(target=run_section, args=(name, corpora))
        process.start()
        process.join()
        if process.exitcode:
            sys.exit(process.exitcode)


if __name__ == "__main__":
    main(*sys.argv[1:])
