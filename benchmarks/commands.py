"""Every command, and the make targets, on a small text, a novel and a large corpus."""

from functools import partial
from pathlib import Path

from benchmarks.harness import FST_GEN, Row, command, in_turns

_MAKEFILE = Path(__file__).parent.parent / "Makefile"


def rows(corpora, scratch):
    small, lamb = scratch / "small.txt", corpora / "lamb.txt"
    small.write_text(" ".join(lamb.read_text("utf-8").split()[5000:7000]), "utf-8")
    texts = [small, *filter(Path.exists, (corpora / "twain.txt", corpora / "addresses.txt"))]
    author, model, out = scratch / "a.model", scratch / "m.model", scratch / "out"
    for option in ("--help", "demo"):
        yield Row(option, command(FST_GEN, option)[0], "s")

    def commands(text):
        make = "make", "-f", _MAKEFILE, f"AUTHOR={text}", f"LIKE={lamb}", f"OUT={scratch}"
        return {
            "compile author": (FST_GEN, "compile", "author", text, "--keep-source", "-o", author),
            "compile reviewer": (FST_GEN, "compile", "reviewer", text, "-o", out),
            "compose": (FST_GEN, "compose", author, "--like", lamb, "--keep-source", "-o", model),
            "generate, composed": (FST_GEN, "generate", model),
            "generate --words 100000": (FST_GEN, "generate", model, "--words", 100_000),
            "generate --decode best": (FST_GEN, "generate", model, "--decode", "best", "-n", 10),
            "generate --max-chars 140": (FST_GEN, "generate", author, "--max-chars", 140),
            "generate --max-copy 6": (FST_GEN, "generate", author, "--max-copy", 6),
            "generate --ttr 0.9": (FST_GEN, "generate", author, "--ttr", 0.9),
            "count --length 12": (FST_GEN, "count", author, "--length", 12),
            "info": (FST_GEN, "info", model),
            "stats": (FST_GEN, "stats", text),
            "report": (FST_GEN, "report", text, "--like", lamb, "-o", out),
            "make generate": (*make, "generate"),
            "make compose": (*make, "compose"),
        }

    seconds = [
        {name: command(*arguments, repeats=1)[0] for name, arguments in commands(text).items()}
        for text in texts
    ]
    ratio = seconds[-1]["stats"] / seconds[-1]["compile author"]
    yield Row(f"{texts[-1].stem}: stats / compile author", ratio, "x", at_most=1)
    if (large := corpora / "addresses.txt").exists():
        yield _copying(corpora / "twain.txt", large)
    paper = "make", "-f", _MAKEFILE, "paper", f"CORPORA={corpora}", f"OUT={scratch}"
    yield Row("make paper", command(*paper, repeats=1)[0], "s", at_most=60)
    for name in seconds[0]:
        others = (
            f"{text.stem} {times[name]:.2f} s" for text, times in zip(texts, seconds, strict=True)
        )
        yield Row(name, seconds[1][name], "s", detail=", ".join(others))


def _copying(novel, large):
    stats = partial(command, FST_GEN, "stats", repeats=1)
    both, alone = in_turns(partial(stats, novel, "--source", large), partial(stats, large))
    name = f"stats {novel.stem} --source {large.stem} / stats {large.stem}"
    return Row(name, both / alone, "x", None, 2, f"{both:.2f} s, {alone:.2f} s")
