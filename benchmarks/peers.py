"""The other generators, each used the way its own documentation recommends for speed."""

import re
import shutil
import subprocess
from collections import defaultdict
from itertools import count

import markovify

from benchmarks.harness import timed

SMOOTHING = {
    "Kneser-Ney": "ngrammake --method=kneser_ney c.cnt",
    "Witten-Bell": "ngrammake --method=witten_bell c.cnt",
    "Katz": "ngrammake --method=katz c.cnt",
    "pruned": "ngrammake c.cnt | ngramshrink --method=relative_entropy --theta=0.00002",
}


def markovify_model(path):
    return markovify.Text(path.read_text("utf-8")).compile(inplace=True)


def markovify_rate(model, sentences=30_000):
    """Words a second of the compiled walk, as text, with no control and no overlap test."""

    def walk():
        walks = [model.chain.walk() for _ in range(sentences)]
        return sum(map(len, walks)), [" ".join(words) for words in walks]

    seconds, (words, _) = timed(walk)
    return words / seconds


def markovify_calls(model, calls):
    """So many sentences, one a call, with no overlap test."""
    return [model.make_sentence(test_output=False) for _ in range(calls)]


def tokengrams_index(path):
    """Its suffix array, from raw text by way of a plain pattern: no sentences, and no layout."""
    from tokengrams import InMemoryIndex  # here, since it takes seconds to import

    numbers = defaultdict(count().__next__)
    tokens = [*map(numbers.__getitem__, re.findall(r"\w+|[^\w\s]", path.read_text("utf-8")))]
    return InMemoryIndex(tokens, vocab=len(numbers))


def has_opengrm():
    return shutil.which("ngramcount") is not None


def _shell(script, folder):
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)


def opengrm_training_seconds(passage, folder):
    """OpenGrm is given ready tokens, so its time leaves out the reading that ours includes."""
    lines = (" ".join(passage.tokens(index)) for index in range(len(passage)))
    (folder / "c.txt").write_text("\n".join(lines) + "\n", "utf-8")
    script = """
        ngramsymbols c.txt c.syms
        farcompilestrings --fst_type=compact --symbols=c.syms --keep_symbols c.txt c.far
        ngramcount --order=3 c.far c.cnt
        ngrammake --method=unsmoothed c.cnt c.mod
    """
    return timed(lambda: _shell(script, folder), repeats=2)[0]


def opengrm_smooth(folder, method):
    """Replace the model in the folder with one of those in SMOOTHING."""
    _shell(f"{SMOOTHING[method]} > c.mod", folder)


def opengrm_rate(folder, sentences=50_000):
    """Words a second from the model that `opengrm_training_seconds` left in the folder."""
    script = f"""
        ngramrandgen --max_sents={sentences} --seed=1 --remove_epsilon c.mod s.far
        farprintstrings s.far > s.txt
    """
    seconds = timed(lambda: _shell(script, folder), repeats=1)[0]
    return sum(token[0].isalnum() for token in (folder / "s.txt").read_text().split()) / seconds
