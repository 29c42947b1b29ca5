"""The notation for structure: else, line breaks, repeats, files, recursion, labels and lists."""

import itertools
import json
import random
import re
from collections import Counter

import pytest
from document_oracles import listed, wordings

import fst_gen
from fst_gen.authors.grammar.articles import takes_an
from fst_gen.errors import FstGenError


def model(text, *reviewers, **record):
    return fst_gen.compose(fst_gen.compile_grammar(text=text, data=record or None), *reviewers)


@pytest.mark.parametrize(
    ("body", "record", "texts"),
    [
        ("{if x > 2} big | {if x < 0} less | {else} small", {"x": 1}, "small"),
        ("{if x > 2} big | {else} small | {else} little", {"x": 1}, "small/little"),
        ("{if x > 2} big | {else} small | {else} little", {"x": 3}, "big"),
        ("{if x > 2} a | {else} {if x > 1} b | {else} c", {"x": 2}, "b"),
        ("{x} | {else} {y} | {else} none", {"x": "", "y": "Y"}, "Y"),
        ("<b> | {else} none\n<b> = {if x == 1} one | {if x == 2} two", {"x": 2}, "two"),
        ("<b> | {else} none\n<b> = {if x == 1} one | {if x == 2} two", {"x": 3}, "none"),
        ("{each p in x: and} ({if p > 1} big | {else} small)", {"x": [1, 2]}, "small and big"),
        ("a \\n b\\n\\n[c] \\n\\ \\ d\\te", {}, "a\nb\n\nc\n  d\te/a\nb\n\n\n  d\te"),
        ("<p> woke. <same p> ate.\n<p> = A (big|red) cat | {x}", {"x": "Rex"},
         "A big cat woke. A big cat ate./A red cat woke. A red cat ate./Rex woke. Rex ate."),
        ("^<p>, a/an <same p>\n<p> = owl | {x}", {"x": "elk"}, "Owl, an owl/Elk, an elk"),
        ("<p> <another p> <same p>\n<p> = a | b", {}, "a b b/b a a"),
        ("<same p> <same p>\n<p> = a | b", {}, "a a/b b"),
        ("<same p>\n<same p> = a rule of that name", {}, "a rule of that name"),
        ("x | x <a>\ndepth: 3", {}, "x/x x/x x x"),
        ("x | \\(<b>\\)\n<b> = <a> | <b>!\ndepth: 2", {}, "x/(x)"),
        ("{if x} yes | {if no x} no", {"x": "FALSE"}, "no"),
        ("{if x} yes | {if no x} no", {"x": False}, "no"),
        ("{if x} yes | {if no x} no", {"x": 0}, "yes"),
        ('{if x == "Mexico"} yes | {else} no', {"x": "Mexico"}, "yes"),
        ("{if x == 'a | b' | c} yes | {else} no", {"x": "a | b"}, "yes"),
        ("{if x contains red} yes | {else} no", {"x": ["bored", "blue"]}, "no"),
        ("{if x contains red} yes | {else} no", {"x": "bored; blue"}, "no"),
        ("{if x contains red} yes | {else} no", {"x": ["Red", "blue"]}, "yes"),
        ("{if x contains red} yes | {else} no", {"x": "bored"}, "yes"),
        ("{if won == home} yes | {else} no", {"won": "away", "home": "Peru"}, "no"),
        ("{x: is | are}", {"x": []}, "are"),
        ("{each p in x: and} ({if p > 1} {p} | {else})", {"x": [1, 2, 0, 3, 1]}, "2 and 3"),
        ("a ({each p in x: and} ({if p > 1} {p} | {else})).", {"x": [1]}, "a."),
    ],
)  # fmt: skip
def test_notation(body, record, texts):
    assert set(wordings(f"<a> = {body}", **record)) == set(texts.split("/"))


@pytest.mark.parametrize("guard", ["x > 0", "{= x > 0}", "y > {x}"])
def test_else_says_nothing_of_a_missing_value_that_was_compared(guard):
    with pytest.raises(FstGenError, match="x is empty"):
        wordings(f"<a> = {{if {guard}}} Up. | {{else}} Down.", x="", y=1)
    assert [*wordings(f"<a> = It is ({{if {guard}}} up | {{else}}).", x="", y=1)] == ["It is."]
    assert [*wordings(f"<a> = {{if {guard}}} Up | {{if no x}} ? | {{else}} Down", x="", y=1)] == [
        "?"
    ]


def test_else_never_stands_in_for_a_wording_whose_guard_holds():
    with pytest.raises(FstGenError, match="y is empty"):
        wordings("<a> = {if x == 0} A draw at {y}. | {else} A win.", x=0, y="")


@pytest.mark.parametrize("seed", range(25))
def test_empty_parts_take_no_comma_and_bias_no_choice(seed):
    rng = random.Random(seed)
    parts = [
        (word, rng.choice([0, 1, 1, 3]), rng.random() < 0.3) for word in "abcd"[: 2 + seed % 3]
    ]
    written = [
        f"(/{odds}/ {'{if x} ' * guarded}{word} | )" if odds else word
        for word, odds, guarded in parts
    ]
    truth, orders = Counter(), list(itertools.permutations(parts))
    for order, said in itertools.product(orders, itertools.product([0, 1], repeat=len(parts))):
        prob = 1 / len(orders)
        for (_, odds, guarded), is_said in zip(order, said, strict=True):
            chance = 0 if odds and guarded else odds / (odds + 1) if odds else 1
            prob *= chance if is_said else 1 - chance
        words = [part[0] for part, is_said in zip(order, said, strict=True) if is_said]
        items = " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
        truth[f"So {items}.".replace(" .", ".")] += prob
    found = wordings(f"<a> = So {{any order, or: {' | '.join(written)}}}.", x="")
    assert found == pytest.approx(+truth)


def test_a_part_that_is_left_out_of_a_list():
    texts = wordings("<a> = It has {any order, and: wifi | [parking] | a pool}.")
    assert {text for text in texts if "parking" not in text} == {
        "It has wifi and a pool.",
        "It has a pool and wifi.",
    }


def test_lists_within_lists():
    grammar = "<a> = {any order, or: {any order, and: [a] | [b]} | c}"
    assert set(wordings(grammar)) == {
        *("c", "a or c", "b or c", "c or a", "c or b"),
        *("a and b or c", "b and a or c", "c or a and b", "c or b and a"),
    }


def test_paragraphs_and_list_items_are_sentences_and_verse_is_not():
    grammar = "<a> = \\# A title\\n\\nOne line,\\nand two."
    grammar += "\\n\\n- an item\\n- more\\n\\n---\\n\\nEnd! [🎉]"
    text = model(grammar).best(2)
    assert text.passage.sentence_lengths.tolist() == [2, 4, 2, 1, 1] * 2
    assert str(text) == "\n\n".join(text.lines) and "\n- more\n" in text.formatted("text")
    assert len(text.formatted("lines").splitlines()) == 2


def labelled(document):
    spans = document.extras["slots"]
    return [(s.get("label") or s["field"], document.text[s["start"] : s["end"]]) for s in spans]


def test_labels_are_reported_with_the_values():
    grammar = (
        "<a> = To {label city: (New York | {x} [town])}'s {label a: big {label b: [old]} port}."
    )
    assert {text.text: labelled(text) for text in model(grammar, x="Oslo").all()} == {
        f"To {city}'s big {old}port.": [
            ("city", city),
            *[("x", "Oslo")] * ("Oslo" in city),
            ("a", f"big {old}port"),
            *[("b", "old")] * bool(old),
        ]
        for city in ("New York", "Oslo town")
        for old in ("", "old ")
    } | {
        f"To Oslo 's big {old}port.": [
            *[("city", "Oslo"), ("x", "Oslo"), ("a", f"big {old}port")],
            *[("b", "old")] * bool(old),
        ]
        for old in ("", "old ")
    }


def test_labels_need_no_record_and_survive_a_rewrite():
    rules = fst_gen.Rewrite(text="colour -> hue\nnice -> very fine")
    text = model("<a> = A {label thing: nice colour} {label thing: red}.", rules).sample()
    assert labelled(text[0]) == [("thing", "very fine hue"), ("thing", "red")]
    assert json.loads(text.formatted("jsonl"))["slots"][1] == {
        "label": "thing",
        "start": 16,
        "end": 19,
    }


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "parts").mkdir()
    files = {
        "main.grammar": "include: parts/a.grammar\n<top> = <pair> de {town} \\({twice}\\)",
        "parts/a.grammar": "include: ../main.grammar\nrewrite: e.rules\nlet twice = n * 2\n"
        "<pair> = <name> et <another name>\n<name> = {from names.txt}\n<spare> = x",
        "parts/names.txt": "\ufeffAl\r\n\r\n{Bo} | <x>\r\n".replace(" | ", " "),
        "parts/e.rules": "de [aeiou]* -> d'*",
    }
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode())
    return tmp_path


def test_a_grammar_names_other_files_and_a_model_keeps_them(folder, tmp_path_factory):
    author = fst_gen.compile_grammar(folder / "main.grammar", data={"town": "Arles", "n": 2})
    texts = {"Al et {Bo} <x> d'Arles (4)", "{Bo} <x> et Al d'Arles (4)"}
    assert set(fst_gen.compose(author).all().lines) == texts
    assert fst_gen.check_grammar(folder / "main.grammar").warnings == []
    saved = tmp_path_factory.mktemp("elsewhere")
    author.save(saved / "a.model")
    fst_gen.compose(author).save(saved / "m.model")
    for path in (folder / "parts").iterdir():
        path.unlink()
    for name in ("a.model", "m.model"):
        assert set(fst_gen.compose(fst_gen.load(saved / name)).all().lines) == texts
        assert str(folder).encode() not in (saved / name).read_bytes()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("<b> = {from ../main.grammar}", r"b.grammar:2:7: .* is outside the grammar's folder"),
        ("<b> = {from /etc/hostname}", "is outside the grammar's folder"),
        ("<b> = {from none.txt}", r"b.grammar:2:7: .*none.txt"),
        ("include: none.grammar", r"b.grammar:2:1: .*none.grammar"),
        ("<name> = x\ninclude: a.grammar", r"a.grammar:5:1: <name> is already defined at .*b.gr"),
        ("depth: 101", "give a depth from 1 to 100"),
        ("depth: 3\n<b> = {else} x", "{else} follows no alternative"),
        ("<b> = x | y {else} z", "{else} goes first"),
    ],
)
def test_mistakes_are_named(folder, line, message):
    (path := folder / "parts/b.grammar").write_text(f"<first> = x\n{line}")
    with pytest.raises(FstGenError, match=message):
        fst_gen.compile_grammar(path)


def test_lines_of_a_wording_are_not_taken_for_statements():
    grammar = "<a> = So\nlet us go,\ndepth: {x} m,\ninclude: towels"
    assert set(wordings(grammar, x=3)) == {"So let us go, depth: 3 m, include: towels"}


def test_a_long_list_is_read_like_a_short_one():
    options = [f"/{n}/ it's no. {n}" if n % 7 else f"w{n}  x" for n in range(1, 60)]
    plain = wordings(f"<a> = so( {' | '.join(options)} | a/an egg )!")
    bracketed = wordings(f"<a> = so( {' | '.join(f'{o}()' for o in options)} | a/an egg )!")
    assert plain == pytest.approx(bracketed) and len(plain) == 60


def test_a_word_that_is_also_a_column_is_not_compared_in_silence():
    with pytest.raises(FstGenError, match=re.escape("Write {as} for the field")):
        wordings("<a> = {if hs == as} draw | {else} won", **{"hs": 0, "as": 0})


def test_a_mistyped_inner_field_is_found():
    data = [{"address": {"city": "Oslo"}, "pets": [{"name": "Rex"}]}]
    for body in ("x[ in {address.cty}]", "{each p in pets} [{p.nmae}]", "x [{= address.cty}]"):
        with pytest.raises(FstGenError, match=r"grammar:1:\d+: .*Did you mean '(city|name)'"):
            fst_gen.check_grammar(text=f"<a> = {body}", data=data)
    assert set(listed(fst_gen.compile_grammar(text="<a> = x [{address.zip}]", data=data))[0]) == {
        "x"
    }


def test_picks_that_run_out_are_blamed_and_not_a_value():
    grammar = "<a> = {each p in x} {p} <another v>.\n<v> = ran | sat | hid"
    with pytest.raises(FstGenError, match="record 1: <v> ran out"):
        wordings(grammar, x=list("abcd"))


def test_articles_before_borrowed_words():
    assert all(map(takes_an, ["Uber", "Euler", "yttrium", "Yves"]))
    assert not any(map(takes_an, ["euro", "yacht", "ubiquitous", "Yemeni"]))


def test_check_puts_the_unsaid_fact_before_the_helper_columns():
    record = {"home": "A", "hs": 1, "venue": "V", "is_cup": "true"} | {
        f"h{n}": 1 for n in range(12)
    }
    grammar = "<a> = {home} ({if is_cup} won the cup | {else} won) {= hs + 1} [at {venue}]"
    warnings = fst_gen.check_grammar(text=grammar, data=record).warnings
    assert warnings[0] == "record 1: venue is left unsaid by some wording." and len(warnings) == 2
