"""The grammar notation: what each construct says, and how each mistake is reported."""

import random
import re

import numpy as np
import pytest
from document_oracles import GRAMMARS, listed, random_case, wordings

from fst_gen.api.documents import check_grammar, compile_grammar
from fst_gen.api.model import compose
from fst_gen.api.settings import open_author
from fst_gen.authors.grammar.articles import takes_an
from fst_gen.errors import FstGenError
from fst_gen.options import Settings


@pytest.mark.parametrize("seed", range(60))
def test_shared_lattice_matches_a_plain_interpreter(seed):
    grammar, records, truths = random_case(seed)
    found = listed(compile_grammar(text=grammar, data=records), stand_ins=seed % 3 > 0)
    for texts, truth in zip(found, truths, strict=True):
        assert dict(texts) == pytest.approx(truth)


@pytest.mark.parametrize(
    ("body", "record", "texts"),
    [
        ("[very] cold [today].", {}, "cold./very cold./cold today./very cold today."),
        ("cat[s] (un|)done", {}, "cat done/cats done/cat undone/cats undone"),
        ("tea[, hot,] now", {}, "tea now/tea, hot, now"),
        ("tea[ bag]", {}, "tea/tea bag"),
        ('say "(yes | no)"', {}, 'say "yes"/say "no"'),
        (r"\[a\|b\] \{x\} \(1\) \^ \\ no #2", {}, r"[a|b] {x} (1) ^ \ no #2"),
        ("one # a remark\n# a line\n  | two", {}, "one/two"),
        ("^(he | {x}) ran", {"x": "élan"}, "He ran/Élan ran"),
        ("A/an (egg | ^pear)", {}, "An egg/A Pear"),
        ('^a/an [big] "{x}"', {"x": "owl"}, 'An "owl"/A big "owl"'),
        ("{x}'s £{y}", {"x": "Old Sue", "y": "5"}, "Old Sue's £5"),
        ("{any order: a | b}", {}, "a b/b a"),
        ("{any order, or: a | b | {if x} c}", {"x": "1"}, None),
        ("{x: and}", {"x": ["a"]}, "a"),
        ("{x: and also}", {"x": "a; b;c"}, "a, b and also c"),
        ("{each p in x} {p.name} has {p.pets: and}.", {"x": [
            {"name": "Al", "pets": ["a cat", "a dog"]}, {"name": "Bo", "pets": ["a hen"]}
        ]}, "Al has a cat and a dog. Bo has a hen."),
        ("({each p in x: or} a/an {p})?", {"x": ["egg", "pear"]}, "an egg or a pear?"),
        ("{x} {x: knot | knots}", {"x": 1}, "1 knot"),
        ("{x} knot{x: | s}", {"x": "1.0"}, "1.0 knots"),
        ("{x} knot{x: | s}", {"x": "about 4"}, "about 4 knots"),
        ("{if x == 2} {x: and} | {if x > 2} all", {"x": "Al; Bo"}, "Al and Bo"),
        ("{x: and} {x: is | are}", {"x": "Al; Bo"}, "Al and Bo are"),
        ("{if x > 9} big | {if x <= 9} small", {"x": "10"}, "big"),
        ("{if x > {y}} up | {if x < {y}} down", {"x": "-2,5", "y": "1"}, "down"),
        ("{if x == calm} still | {if x > 0} windy", {"x": "Calm"}, "still"),
        ("{if x == a b | c} in | {if x != a b | c} out", {"x": "A  b"}, "in"),
        ("{if x contains £} a | {if x lacks £} b", {"x": "£5"}, "a"),
        ("{if x >= 2} many | {if no x} none", {"x": ["a", "b"]}, "many"),
        ("hi [{x}] | {if x != 1} no", {"x": ""}, "hi"),
        ("{customer_rating}", {"Customer Rating": "5"}, "5"),
        ("see {phrase: the [old] dog}.", {}, "see the dog./see the old dog."),
    ],
)  # fmt: skip
def test_notation(body, record, texts):
    expected = texts or "a, b or c/a, c or b/b, a or c/b, c or a/c, a or b/c, b or a"
    assert set(wordings(f"<text> = {body}", **record)) == set(expected.split("/"))


def test_weights_hold_whatever_guards_remove():
    grammar = "<a> = /9/ x (p | {if n} q | {if n} r) | /1/ y | /5/ z {n}"
    assert wordings(grammar, n="") == pytest.approx({"x p": 0.9, "y": 0.1})


def test_picks_that_must_differ():
    grammar = "<pair> = <treat> and <another treat>\n<treat> = tea | jam"
    assert wordings(grammar) == pytest.approx({"tea and jam": 0.5, "jam and tea": 0.5})


def test_a_rule_may_call_itself_while_facts_remain():
    grammar = "once: a, b, c\n<more> = [({a} | {b} | {says c} yes) <more>]"
    assert set(wordings(grammar, a="A", b="", c="1")) == {"A yes", "yes A"}


@pytest.mark.parametrize(
    "value",
    [
        "Mug [size:large]",
        "Cable #2",
        "Paris, Texas",
        "a|b",
        "{x}",
        "007",
        "J. R. Smith Jr.",
        "<eps>",
    ],
)
def test_values_are_printed_exactly(value):
    assert set(wordings("<a> = We sent {x} today.", x=value)) == {f"We sent {value} today."}


def test_articles():
    an = "hour,8-inch pan,11.7 degree low,uninvited guest,SUV,honest man,FBI file,18th,£80 fee"
    an += ",umbrella,x-ray,éclair,11000,unidentified one,onerous job,MP3,OPEC vote,1850s hat,usher"
    a = "user,one-off,European,university,house,NASA probe,110,UFO,-8,U-turn,1,cat,unanimous vote"
    assert [word for word in an.split(",") if not takes_an(word)] == []
    assert [word for word in a.split(",") if takes_an(word)] == []


def chain(rules, body):
    return "".join(f"<r{n}> = {body.format(f'<r{n + 1}>')}\n" for n in range(rules))


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        ("<a> = <wind>\n<wind> = x <wnd>", "grammar:2:12: no rule <wnd>; did you mean <wind>?"),
        ("<a> = in {citty}", "grammar:1:11: data has no field 'citty'. Did you mean 'city'?"),
        ("<a> = x (y\n<b> = z", "grammar:1:9: this ( is never closed"),
        ("<a> = x]", "grammar:1:8: this ] closes nothing"),
        ("<a> = 3 > 2", "grammar:1:9: '>' is not expected"),
        ("<a> = {two words}", "Write spaces in a name as _"),
        ("hello", "grammar:1:1: 'h' is not expected here. A rule is written"),
        ("<a> = x \x1b", "grammar:1:9: '\\x1b' is a control character"),
        ("# nothing", "there are no rules"),
        ("<a> = x\n<a> = y", "grammar:2:1: <a> is already defined on line 1"),
        ("<a> = /0/ x", "grammar:1:7: /0/ is no weight"),
        ("<a> = x /2/ | y", "grammar:1:9: a weight goes first"),
        ("<a> = {if wind > lots} x", "> needs a number"),
        ("once: city, wnd\n<a> = {city} {wind}", "grammar:1:13: no wording states wnd"),
        ("<a> = x [<b>]\n<b> = y <a>", "<a> calls itself without end (a → b → a)"),
        ("<a> = {wind}", "record 1: grammar has no wording for this record, because wind is empty"),
        ("once: wind, city\n<a> = {wind} [{city}]", "because wind is empty"),
        ("<a> = {if city == Rome} x", "because city is 'Oslo'"),
        ("<a> = {if city > 3} x", "record 1: city is 'Oslo', but > needs a number"),
        ("<a> = <b> <another b>\n<b> = x", "<b> ran out"),
        ("<a> = " + "(" * 99 + ")" * 99, "nested 30 deep"),
        ("<a> = {any order: " + "|".join("abcdefghijk") + "}", "<a> puts 11 parts"),
        (chain(2000, "x {0}") + "<r2000> = x", "over 100 rules and brackets deep"),
        (chain(60, "{0} {0}") + "<r60> = x", "the expanded grammar passes the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_mistakes_are_named(grammar, message):
    with pytest.raises(FstGenError, match=re.escape(message)):
        wordings(grammar, city="Oslo", wind="")


@pytest.mark.parametrize(
    ("value", "message"),
    [(["a"] * 501, "limit is 500"), ("x" * 10_001, "10,000 characters"), ("\x1b[2J", "control")],
    ids=["long list", "long value", "escape code"],
)
def test_a_record_past_a_limit_is_named(value, message):
    with pytest.raises(FstGenError, match=f"record 2: x.*{message}"):
        listed(compile_grammar(text="<a> = {x: and}", data=[{"x": "fine"}, {"x": value}]))


def test_check_reports_unused_rules_and_unsaid_fields():
    grammar = "<a> = {name} [{if town} of {town}] {says age > 60} senior\n<spare> = x"
    data = [{"name": "Al", "town": town, "age": 70, "id": 1} for town in ("", "Ely", "Rye")]
    assert check_grammar(text=grammar, data=data).warnings == [
        "record 2 (and 1 more): town is left unsaid by some wording.",
        "grammar:2:1: <spare> is never used.",
        "These fields are never used: id.",
    ]


def test_damaged_grammars_give_a_message_or_work():
    rng, whole = random.Random(1), (GRAMMARS / "weather.grammar").read_text()
    refused = 0
    for _ in range(150):
        text = whole
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(text))
            insert = rng.choice([*"<>[](){}|\\^/:=#.\n ", "", "{each x in city}", "a/an", "\0"])
            text = text[:at] + insert + text[at + rng.choice([0, 1, 9]) :]
        try:
            check_grammar(text=text, data=GRAMMARS / "weather.csv")
        except FstGenError:
            refused += 1
    assert 30 < refused < 150


def test_a_missing_column_is_not_called_empty():
    author = compile_grammar(text="once: city\n<a> = {city} is {sky}.", data={"sky": "grey"})
    with pytest.raises(FstGenError, match="no record has a field city"):
        author.to_fst()


def texts_of(body, data):
    return [min(texts) for texts in listed(compile_grammar(text=f"<a> = {body}", data=data))]


def amounts(tmp_path, cells):
    (tmp_path / "a.csv").write_text("id;x\n" + "".join(f"1;{cell}\n" for cell in cells))
    return tmp_path / "a.csv"


OVER_1000 = "{if x > 1000} big {x} | {if x <= 1000} small {x}"


@pytest.mark.parametrize(
    "texts",
    [
        ["big 2.500", "small 12,50"],
        ["small 2.500", "small 12.50", "big 1,200"],
        ["small 1,200", "big 1.200,50 €"],
        ["big $1200", "small 12%", "big 1,200.50", "small -£2000", "small 0.500"],
        ["small -2.500"],
    ],
)
def test_numbers_are_read_as_their_column_writes_them(tmp_path, texts):
    assert texts_of(OVER_1000, amounts(tmp_path, [t.split(" ", 1)[1] for t in texts])) == texts


@pytest.mark.parametrize("cells", [["2.500", "7"], ["1,200"], ["2.500", "1,5", "1.5"]])
def test_an_ambiguous_number_is_not_guessed(tmp_path, cells):
    with pytest.raises(FstGenError, match=f"a.csv:2: x is '{cells[0]}', which may mean.*Write"):
        texts_of(OVER_1000, amounts(tmp_path, cells))


def test_a_column_is_settled_by_rows_outside_the_batch(tmp_path):
    author = compile_grammar(text="<a> = {if x > 9} y", data=amounts(tmp_path, ["2.500", "1,5"]))
    assert "y" in author.offer(np.array([0]), stand_ins=False).vocabulary.tokens


def test_floats_and_units():
    assert texts_of(OVER_1000, {"x": 2.125}) == ["small 2.125"]
    assert texts_of("{if x == £5} same | {if x != £5} other", {"x": "$5"}) == ["other"]
    with pytest.raises(FstGenError, match="Use one unit"):
        texts_of("{if x > £3} more", {"x": "$5"})


@pytest.mark.parametrize(
    ("column", "name"),
    [
        ("Price (£)", "price_£"),
        ("Price (£)", "Price_(£)"),
        ("Growth %", "growth_%"),
        ("No.", "No."),
        ("#", "#"),
        ("Age >= 5", r"age_\>\=_5"),
        ("कीमत", "कीमत"),
    ],
)
def test_any_column_can_be_named(column, name):
    body = f"{{if {name}>1}} {{{name}}} | {{if no {name}}} none"
    assert texts_of(body, [{column: "5"}, {column: ""}]) == ["5", "none"]


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("At {x}. Yes.", "At Inc. Yes."),
        ("At {x} [{if no x} now].", "At Inc."),
        ('"At {phrase: {x}}." Yes', '"At Inc." Yes'),
        ("{y: and}.", "Al and Yahoo!"),
        ("{x}... {x}? {x}.{x} {x} is.", "Inc.... Inc.? Inc..Inc. Inc. is."),
        ("{x}. " * 30, " ".join(["Inc."] * 30)),
    ],
    ids=lambda text: text[:20],
)
def test_a_full_stop_is_not_doubled(body, text):
    assert set(wordings(f"<a> = {body}", x="Inc.", y="Al; Yahoo!")) == {text}


def test_only_the_grammar_ends_a_sentence():
    data = [{"x": "Yahoo!"}, {"x": "Acme"}]
    text = compose(compile_grammar(text="<a> = So {x} Won at {x}. Yes.", data=data)).best(1)
    assert text.lines == ["So Yahoo! Won at Yahoo! Yes.", "So Acme Won at Acme. Yes."]
    assert text.passage.sentence_lengths.tolist() == [5, 1, 5, 1]


def test_capitals_that_spell_a_word_are_no_initials():
    assert not any(map(takes_an, ["RED MUG", "NEW", "FLAT", "FREE", "SQUARE", "SKY", "USED"]))
    assert all(map(takes_an, ["SUV", "LED", "FAQ", "HOUR", "UGLY", "SME", "NHS"]))


def test_an_escaped_letter_is_refused():
    with pytest.raises(FstGenError, match=r"grammar:2:5: \\r means nothing"):
        wordings("<a> = \\\\n # \\t\n  a.\\r b")


def test_an_escaped_space_stays_before_a_mark():
    author = compile_grammar(text=r"<a> = Salut {x}\ ! Ça va\ ? Oui\ :\)", data={"x": "Al"})
    text = compose(author).best(1)
    assert text.lines == ["Salut Al ! Ça va ? Oui :)"]
    assert text.passage.sentence_lengths.tolist() == [2, 2, 1]


def test_a_text_takes_one_line_except_in_json():
    text = compose(compile_grammar(text="<a> = {x}", data=[{"x": "a\n\nb"}, {"x": "c"}])).best(1)
    assert text.formatted("lines") == text.formatted("text") == "a b\nc\n"
    assert '"text": "a\\n\\nb"' in text.formatted("jsonl")


def test_a_list_is_any_ordered_collection():
    lists = [np.array([1, 2]), range(1, 3), {1: 0, 2: 0}.keys()]
    assert texts_of("{x: and}", [{"x": items} for items in lists]) == ["1 and 2"] * 3
    for value in ({"a", "b"}, b"ab", iter("ab")):
        with pytest.raises(FstGenError, match=r"record 1: .* ordered collection"):
            texts_of("{x: and}", {"x": value})


def test_data_for_what_is_no_grammar(tmp_path):
    (tmp_path / "prose.txt").write_text("It rained.")
    settings = Settings(data=str(GRAMMARS / "weather.csv"))
    with pytest.raises(FstGenError, match="--data needs a grammar"):
        open_author(tmp_path / "prose.txt", settings)
    with pytest.raises(FstGenError, match="--data needs a grammar"):
        open_author(GRAMMARS / "announcement.jsonl", settings)
