"""A tour of the idea, on the two bundled texts."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import fst_gen

if TYPE_CHECKING:
    from fst_gen.arrays import Floats

_TEXTS = Path(__file__).parent.parent / "data" / "texts"
_SENTENCES = 2_000
_BAND, _BANDS, _BAR = 5, 10, 24


def demo(seed: Annotated[int, typer.Option(metavar="S", help="For other sentences.")] = 1) -> None:
    """Show one author alone and under each of two norms, with their sentence lengths."""
    texts = {name: _TEXTS / f"{name}.txt" for name in ("terse", "flowing")}
    author = fst_gen.compile_author(*texts.values())
    print("The author is a trigram model of two model-written texts, one terse and one flowing.")
    _show("The author alone", fst_gen.compose(author), seed, shown=3)
    for name, shown in (("terse", 6), ("flowing", 2)):
        model = fst_gen.compose(author, fst_gen.compile_reviewer(texts[name]))
        _show(f"Under the {name} text's norm", model, seed, shown)
    _show_shortest_paths(model)
    _show_record(seed)
    _show_rewrite()
    print("\nTry your own texts: fst-gen generate AUTHOR.txt --like NORM.txt -n 20")


def _show_record(seed: int) -> None:
    grammars = fst_gen.example_grammars()
    author = fst_gen.compile_grammar(
        grammars / "restaurant.grammar", data=grammars / "restaurant.csv"
    )
    typer.secho("\nOne record under each norm, with a grammar as the author\n", bold=True)
    for name, mean in (("terse", 6.5), ("flowing", 18)):
        first = fst_gen.compose(author, fst_gen.MeanLength(mean)).sample(seed=seed)[0]
        _labelled(name, first.text)


def _show_shortest_paths(model: "fst_gen.Model") -> None:
    typer.secho("\nShortest paths under the same norm: of all, and of its mean length\n", bold=True)
    _labelled("shortest", model.shortest()[0].text)
    _labelled("best", model.best()[0].text)


def _show_rewrite() -> None:
    grammars = fst_gen.example_grammars()
    author = fst_gen.compile_grammar(grammars / "trains.grammar", data=grammars / "trains.csv")
    typer.secho("\nA transducer rewrites the author's text: French elision\n", bold=True)
    for name, rules in (("before", []), ("after", [fst_gen.Rewrite(grammars / "elision.rules")])):
        _labelled(name, fst_gen.compose(author, *rules).best()[0].text)
    print(f"\n  These grammars and rules, and others, are in {grammars}")


def _labelled(name: str, text: str) -> None:
    print(textwrap.fill(text, 80, initial_indent=f"  {name:<9}", subsequent_indent=" " * 11))


def _show(title: str, model: "fst_gen.Model", seed: int, shown: int) -> None:
    text, tally = model.sample(_SENTENCES, seed=seed), model.tally()
    tally.add(text.passage)
    typer.secho(f"\n{title}\n", bold=True)
    print(textwrap.indent(str(text[:shown]), "  "), end="\n\n")
    columns = {"generated": tally.lengths}
    if tally.target_lengths is not None:
        columns["norm"] = tally.target_lengths
    print(f"  {'words':>7}  " + "".join(f"{name:<{_BAR + 6}}" for name in columns).rstrip())
    for band in range(_BANDS):
        low, high = band * _BAND + 1, (band + 1) * _BAND if band < _BANDS - 1 else None
        bars = "".join(_bar(lengths, low, high) for lengths in columns.values())
        print(f"  {f'{low}-{high}' if high else f'{low}+':>7}  {bars}".rstrip())
    print(f"\n  {tally}")


def _bar(lengths: "Floats", low: int, high: int | None) -> str:
    share = lengths[low : high and high + 1].sum() / lengths.sum()
    return f"{share:4.0%} {'█' * min(round(share * 2 * _BAR), _BAR):<{_BAR + 1}}"
