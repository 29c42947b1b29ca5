"""Bans that cannot lapse unnoticed, and word lists as people save them."""

import itertools
import random
import re

import pytest
from conftest import FLOWING, TERSE

import fst_gen
from fst_gen import Ban, FstGenError, compose
from fst_gen.text.word_lists import read_word_list


def is_banned(phrase, text):
    lines = fst_gen.compile_author(text=text, order=5, tokenizer="lines")
    value = fst_gen.compile_grammar(text="<text> = {x}", data={"x": text})
    (count,) = {compose(author, Ban(phrase)).count() for author in (lines, value)}
    return count == 0


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        *[
            ("Red Tom", "Red Tom's boat sank."),
            ("tom", "It is Tom’s."),
            ("boys", "The boys' hats."),
        ],
        *[("darn", "You darn-fool."), ("darn fool", "You darn‑fool."), ("fool", "A darn_fool.")],
        *[("homme", "L'homme dort."), ("l'homme", "Pour L’homme-ci."), ("cat", "See #cat now.")],
        *[("bob", "Ask @bob now."), ("tom's", "Near-Tom's boat."), ("1,000", "Just 1,000 men.")],
        *[
            ("flash*", "It flashed."),
            ("flash*", "A flash."),
            ("*e*", "Not here."),
            ("f**k", "A f**k."),
        ],
        *[("*ing fast", "Go running fast."), ("the * of", "The end of it."), ("*", "A * here.")],
        *[("*É*", "Un été."), ("*ass", "A first-class seat.")],
    ],
)
def test_what_a_ban_covers(phrase, text):
    assert is_banned(phrase, text)


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        *[("ass", "A class."), ("tom", "Tomorrow's atom."), ("50", "Pay 3.50 now.")],
        *[("flash*", "A newsflash."), ("a*b", "A cab."), ("*e*", "Not a dot."), ("*", "No star.")],
        *[("tom's", "Tom sank."), ("red tom", "Red hat's Tom.")],
    ],
)
def test_what_it_leaves(phrase, text):
    assert not is_banned(phrase, text)


def test_a_lipogram():
    author = fst_gen.compile_author(TERSE, FLOWING, order=2)
    assert "e" not in str(compose(author, Ban("*e*")).sample(100, seed=1)).lower()


@pytest.mark.parametrize("seed", range(20))
def test_letters_are_banned_by_the_whole_word(seed):
    rng = random.Random(seed)
    bans = ["".join(rng.choices("ab*", [3, 3, 1], k=rng.randint(2, 3))) for _ in range(3)]
    author = fst_gen.compile_author(text="aab\nbba\nab", order=2, tokenizer="letters")
    names = ("".join(name) for n in range(1, 6) for name in itertools.product("ab", repeat=n))
    left = [n for n in names if not any(re.fullmatch(ban.replace("*", ".*"), n) for ban in bans)]
    assert compose(author, Ban(bans), fst_gen.Length(1, 5)).count() == len(left)


def test_each_word_of_a_name_is_banned():
    author = fst_gen.compile_author(text="Jo Ann\nAnn-Li\nJoanne", order=5, tokenizer="letters")
    assert set(compose(author, Ban("ANN")).sample(20, seed=1).lines) == {"Joanne"}


@pytest.mark.parametrize(
    "text",
    [
        "delve\nrich tapestry\nfoo",
        "# mine\ndelve  # the worst\n\nrich tapestry,\nfoo;",
        "- delve\n* rich tapestry\n3. foo",
        '"delve",0.1\n"rich tapestry",12,3%\n,,\nfoo,1e-5',
        "delve\t4\nrich tapestry\t2\nfoo\t1",
        "delve 40\nrich tapestry 2\nfoo 1",
        '["delve", "rich tapestry", "foo"]',
        '[["delve", 0.1], ["rich tapestry", 0.5], ["foo", 1]]',
        '{"delve": 0.1, "rich tapestry": 2, "foo": 1}',
        '{"words": [{"word": "delve", "n": 1}, "rich tapestry"], "more": ["foo"]}',
    ],
)
def test_a_list_as_people_save_it(tmp_path, text):
    (tmp_path / "list").write_text(text)
    assert read_word_list(tmp_path / "list") == ["delve", "rich tapestry", "foo"]


@pytest.mark.parametrize(
    "text",
    [
        *["tom,huck", "tom, huck\nbecky", "tom;huck", "tom\ta name", '"tom", "huck"', "a | b"],
        *["a b c d e f g h", '[["tom", "huck"]]', '["tom",', '{"a": "b"}', "[null]"],
    ],
)
def test_a_list_that_is_unclear_is_refused(tmp_path, text):
    (tmp_path / "list").write_text(text)
    with pytest.raises(FstGenError, match="a line"):
        read_word_list(tmp_path / "list")


def test_a_value_that_may_mean_two_things(cli, tmp_path):
    assert "of its own" in cli("generate", TERSE, "--ban", "tom,huck", status=2).stderr
    (tmp_path / "ferry").write_text("the")
    assert "./ferry" in cli("generate", TERSE, "--ban", "ferry", status=2).stderr
    assert "ferry" not in cli("generate", TERSE, "--ban", "ferry ", "-n", 200).stdout
    assert " the " not in cli("generate", TERSE, "--ban", "./ferry", "-n", 200).stdout
    piped = cli("generate", TERSE, "--ban", "/dev/stdin", "-n", 200, input="the\n")
    assert " the " not in piped.stdout


@pytest.mark.parametrize("ban", ["O’Neil", "o'neil"])
def test_letters_with_either_apostrophe(ban):
    author = fst_gen.compile_author(text="O’Neil\nO'Neil\nMara", tokenizer="letters")
    assert compose(author, Ban(ban)).count() == 1


def test_a_vocabulary_of_letters():
    author = fst_gen.compile_author(text="Mara\nTarin", tokenizer="letters")
    assert compose(author, fst_gen.OnlyWords(list("mar"))).count() == 1
    with pytest.raises(FstGenError, match="one letter a line"):
        compose(author, fst_gen.OnlyWords(["Mara", "Tarin"])).count()


@pytest.mark.parametrize("fox", ["🦊", "❤️", "🇳🇴"])
def test_an_emoji_is_found_where_it_touches_another(fox):
    grid = fst_gen.compile_grammar({"origin": "#e##e#!", "e": ["🌲", fox]})
    text = fst_gen.compile_author(text=f"Hi 🌲🌲\nHi 🌲{fox}", tokenizer="lines")
    assert fst_gen.compose(grid, fst_gen.Ban(fox)).all().lines == ["🌲🌲!"]
    assert fst_gen.compose(grid, fst_gen.Contains(fox)).count() == 3
    assert fst_gen.compose(text, fst_gen.Ban(fox.rstrip("\ufe0f"))).count() == 1
