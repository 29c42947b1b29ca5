"""Rules files: whole words, leftmost and longest, with a first capital carried over."""

import math
import random
from collections import Counter

import pytest

import fst_gen
from fst_gen import FstGenError, Rewrite, compose


def rewritten(text, rules):
    author = fst_gen.compile_grammar(text="<text> = {x}", data={"x": text})
    model = compose(author, Rewrite(text=rules))
    return {text.text: math.exp(-text.cost) for text in model.shortest(model.count())}


def by_hand(words, rules):
    if not words:
        return {(): 1.0}
    old = max((old for old in rules if words[: len(old)] == old), key=len, default=words[:1])
    wordings, found = rules.get(old, {old: 1}), Counter()
    for new, weight in wordings.items():
        for rest, prob in by_hand(words[len(old) :], rules).items():
            found[new + rest] += prob * weight / sum(wordings.values())
    return found


@pytest.mark.parametrize("seed", range(60))
def test_leftmost_and_longest(seed):
    rng = random.Random(seed)

    def words(least, most):
        return tuple(rng.choices(["a", "ab", "b", "aé"], k=rng.randint(least, most)))

    rules = {words(1, 3): {words(0, 2): rng.randint(1, 3) for _ in range(2)} for _ in range(4)}
    source = "\n".join(
        f"{' '.join(old)} -> " + " | ".join(f"/{w}/ {' '.join(new)}" for new, w in options.items())
        for old, options in rules.items()
    )
    text = ("so", *words(3, 7))
    expected = {" ".join(new): prob for new, prob in by_hand(text, rules).items()}
    assert rewritten(" ".join(text), source) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("rules", "text", "expected"),
    [
        ("colour -> color", "Colour, colours, (colour).", "Color, colours, (color)."),
        ("can -> may", "I can, can't, can-do 'can' scan.", "I may, can't, can-do 'may' scan."),
        ("don't -> do not", "Don’t, I don't.", "Do not, I do not."),
        ("well, ->\nvery ->", "Well, it is very, very old.", "It is, old."),
        ("a [aeiou]* -> an *", "A egg, a Ox, a hen.", "An egg, an Ox, a hen."),
        ("de [a-e]* -> d'*", "de Caen, de Lyon", "d'Caen, de Lyon"),
        ("& -> and  # a comment\r\n\r\n# another\nc# -> C sharp", "c# & d", "C sharp and d"),
        ("5 -> five\n3.50 -> 4", "5, 5.50, 5:30, 1,5, 3.50.", "five, 5.50, 5:30, 1,5, 4."),
        ("x -> y", "x #x @x x@x.org http://x.org/x?x=x", "y #x @x x@x.org http://x.org/x?x=x"),
        ("猫 → 犬", "我的猫很好。", "我的犬很好。"),
        ("x -> [y] {z} <w>", "a x b", "a [y] {z} <w> b"),
    ],
)
def test_notation(rules, text, expected):
    assert list(rewritten(text, rules)) == [expected]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("a -> b\ncolour color", ":2: a rule is"),
        ("a -> b -> c", ":1: a rule is"),
        ("a -> /0/ b", "no weight"),
        ("a | b -> c", "one phrase"),
        ("a* -> b", "so must each wording"),
        ("a -> b\na -> c", "line 1 has a rule for 'a'"),
        ("# nothing", "0 rules"),
    ],
)
def test_mistakes_are_named(rules, message):
    with pytest.raises(FstGenError, match=message):
        Rewrite(text=rules)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "A.RULES").write_bytes("café -> thé\r\ndéjà -> encore\r\n".encode(encoding))
    author = fst_gen.compile_author(text="Un café, déjà.")
    assert compose(author, Rewrite(tmp_path / "A.RULES")).best().lines == ["Un thé, encore."]


@pytest.mark.parametrize("tokenizer", ["natural", "lines", "paper"])
def test_each_tokenizer(tokenizer):
    author = fst_gen.compile_author(text="I don't know.\n\nLol.", tokenizer=tokenizer)
    model = compose(author, Rewrite(text="don't -> do not\nlol ->"))
    assert set(model.sample(20, seed=1).lines) == {"I do not know."}
