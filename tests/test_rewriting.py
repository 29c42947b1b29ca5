"""Transducers as a stage of the pipeline, against pynini's own composition."""

import json
import logging
import math
import random
from collections import Counter

import pynini
import pytest
from conftest import FLOWING, TERSE
from oracles import fst_sentences, normalised
from pynini.lib import byte, pynutil

import fst_gen
from fst_gen import FstGenError, Rewrite, compose

BYTES = pynini.closure(byte.BYTE)
CATS = "The cat sat. The dog sat down. The cat ran."
DOGS = ["The dog ran.", "The dog sat down.", "The dog sat."]
WORDS = ["ant", "bee", "antbee", "café", "cow"]


def everywhere(old, new, left="", right="", **options):
    return pynini.cdrewrite(pynini.cross(old, new), left, right, BYTES, **options)


def texts_of(model):
    """Every text of a finite model, with its probability."""
    sentences = fst_sentences(model.to_fst(), 100)
    return {
        " ".join(tokens).replace(" .", ".").replace(" ,", ","): p for tokens, p in sentences.items()
    }


def as_json(text):
    return list(map(json.loads, text.formatted("jsonl").splitlines()))


def by_pynini(texts, rule, token_type):
    """Each text's probability, shared among its outputs by their weights."""
    found = Counter()
    for text, prob in texts.items():
        outputs = Counter()
        paths = (pynini.accep(text, token_type=token_type) @ rule).paths(
            output_token_type=token_type
        )
        for _, output, cost in paths.items():
            outputs[" ".join(output.split())] += math.exp(-float(cost))
        found.update({output: prob * share for output, share in normalised(outputs).items()})
    return normalised(found)


def random_author(rng):
    lines = [" ".join(["cow", *rng.choices(WORDS, k=rng.randint(1, 4))]) for _ in range(4)]
    if rng.random() < 0.5:
        return fst_gen.compile_author(text="\n".join(lines), order=5, tokenizer="lines")
    grammar = f"<text> = ({' | '.join(lines[:2])}) [{{x}}] ({' | '.join(lines[2:])})"
    return fst_gen.compile_grammar(text=grammar, data={"x": "bee ant"}, tokenizer="lines")


# They join, split, insert, delete and replace.
CHANGES = [
    *[("ant bee", "antbee"), ("antbee", "ant bee"), ("ant", "ant cow"), ("bee ant", "")],
    *[("café", "bee"), ("bee", "café ant"), ("ant", "")],
]


@pytest.mark.parametrize("seed", range(60))
def test_rules_on_bytes_do_what_pynini_does(seed):
    rng = random.Random(seed)
    author, rules = random_author(rng), []
    expected = texts_of(compose(author))
    for old, new in rng.sample(
        [*CHANGES, ("é", "e"), ("t b", "t-b"), ("e", "e e"), (" a", "a")], 2
    ):
        change = pynutil.add_weight(pynini.cross(old, new), rng.choice([0, 0, 1]))
        mode, left = rng.choice(["obl", "obl", "opt"]), rng.choice(["", "", " "])
        rules.append(pynini.cdrewrite(change, left, "", BYTES, mode=mode))
        expected = by_pynini(expected, rules[-1], "byte")
    model = compose(author, *(Rewrite(rule, "byte") for rule in rules))
    assert texts_of(model) == pytest.approx(expected, rel=1e-4)


def symbol_table(words):
    table = pynini.SymbolTable()
    for word in ["<eps>", *words]:
        table.add_symbol(word)
    return table


def on_symbols(old, new, table, **options):
    words = [word for key, word in table if key]
    with pynini.default_token_type(table):
        rule = pynini.cdrewrite(
            pynini.cross(old, new), "", "", pynini.union(*words).closure(), **options
        )
    return rule.set_input_symbols(table).set_output_symbols(table)


@pytest.mark.parametrize("seed", range(40))
def test_rules_on_symbols_do_what_pynini_does(seed):
    rng = random.Random(seed)
    author, table = random_author(rng), symbol_table(rng.sample(WORDS, len(WORDS)))
    rule = on_symbols(*rng.choice(CHANGES), table, mode=rng.choice(["obl", "opt"]))
    bare = rule.copy().set_input_symbols(None).set_output_symbols(None)
    expected = by_pynini(texts_of(compose(author)), bare, table)
    for rewrite in (rule, Rewrite(bare, table)):
        assert texts_of(compose(author, rewrite)) == pytest.approx(expected, rel=1e-4)


@pytest.fixture(scope="module")
def cats():
    return fst_gen.compile_author(text=CATS, order=5)


def test_a_transducer_given_to_compose_is_a_rewrite(cats):
    table = cats.to_fst().input_symbols()
    on_labels = on_symbols("cat", "dog", table)
    bare = on_labels.copy().set_input_symbols(None).set_output_symbols(None)
    for rule in (on_labels, bare, everywhere("cat", "dog")):
        assert sorted(texts_of(compose(cats, rule))) == DOGS


def test_code_points():
    author = fst_gen.compile_author(text="Die Tür ist grün. Das “Haus” nicht.")
    with pynini.default_token_type("utf8"):
        letters = pynini.union(*set("Die Tür ist grün. Das “Haus” nicht.")).closure()
        rule = pynini.cdrewrite(pynini.cross("ü", "ue"), "", "", letters)
    for rewrite in (rule, Rewrite(rule), Rewrite(rule, "utf8")):
        assert sorted(compose(author, rewrite).best(2).lines) == [
            "Das “Haus” nicht.",
            "Die Tuer ist gruen.",
        ]


def test_a_byte_acceptor_is_read_as_bytes(cats):
    no_d = pynini.closure(pynini.difference(byte.BYTE, "d"))
    assert sorted(texts_of(compose(cats, no_d))) == ["The cat ran.", "The cat sat."]


def test_labels_that_make_sense_both_ways_are_not_guessed():
    author = fst_gen.compile_author(TERSE, FLOWING)
    with pytest.raises(FstGenError, match="token_type"):
        compose(author, everywhere("a", "o")).sample(1)
    assert "a" not in str(compose(author, Rewrite(everywhere("a", "o"))).sample(50, seed=1))


@pytest.mark.parametrize("lam", [0, 0.25, 1])
def test_lambda_scales_a_reviewers_costs(cats, lam):
    reviewer = pynini.union(
        pynini.accep("The cat sat.", weight=2), "The dog sat down.", "The cat ran."
    )
    model = compose(cats, reviewer, lam=lam)
    share = model.sample(20_000, seed=1).lines.count("The cat sat.") / 20_000
    weight = math.exp(-2 * (1 - lam))
    assert share == pytest.approx(weight / (weight + 2), abs=0.012)


def test_rejected_text_is_reported(cats, caplog):
    no_w = pynini.closure(pynini.difference(byte.BYTE, "w"))
    rule = pynini.cdrewrite(pynini.cross("cat", "dog"), "", "", no_w)
    with caplog.at_level(logging.WARNING):
        assert compose(cats, rule).count() == 2
    assert "rejects 33% of the sentences" in caplog.text
    assert "'down'" in caplog.text
    with pytest.raises(FstGenError, match="rejects every text"):
        compose(cats, Rewrite(pynini.cross("cat", "dog"))).sample(1)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (BYTES + pynutil.insert("ha").closure(), "writing for ever"),
        (everywhere("c", "[200]"), "not UTF-8"),
        (everywhere("a", "o").set_input_symbols(symbol_table("ao")), "one side only"),
    ],
)
def test_transducers_that_make_no_text_are_refused(cats, rule, message):
    with pytest.raises(FstGenError, match=message):
        compose(cats, Rewrite(rule, None if rule.input_symbols() else "byte")).sample(1)


@pytest.mark.parametrize(("old", "new"), [("ay", "ey"), ("--", "-"), ("o", "O")])
def test_a_loop_with_no_space_in_it(old, new):
    author = fst_gen.compile_author(text="Away--so--so--so--they go.", order=2)
    rewritten = compose(author, everywhere(old, new)).shortest(8).lines
    assert rewritten == [line.replace(old, new) for line in compose(author).shortest(8).lines]


def test_the_norm_holds_on_the_rewritten_text():
    author, norm = fst_gen.compile_author(TERSE, FLOWING), fst_gen.compile_reviewer(FLOWING)
    model = compose(author, norm, Rewrite(text="the -> the very same | the\nand ->"))
    text = str(model.sample(3000, seed=1))
    assert "very same" in text
    assert " and " not in text
    assert fst_gen.stats(text=text, like=norm)[0].distances["lengths"] < 0.02


def test_a_norm_chooses_among_optional_rewrites():
    author = fst_gen.compile_grammar(text="<text> = I do not know, and I cannot say that it is so.")
    rules = Rewrite(fst_gen.example_grammars() / "contractions.rules")
    short = compose(author, rules, fst_gen.Length(10), fst_gen.Ban("cannot"))
    assert list(texts_of(short)) == ["I don't know, and I can't say that it's so."]
    long = compose(author, rules, fst_gen.MeanLength(11.9)).sample(200, seed=1)
    assert sum(len(line.split()) for line in long.lines) / 200 == pytest.approx(11.9, abs=0.02)


def test_french_elision_and_its_slots():
    folder = fst_gen.example_grammars()
    author = fst_gen.compile_grammar(folder / "trains.grammar", data=folder / "trains.csv")
    texts = compose(author, Rewrite(folder / "elision.rules")).sample(20, seed=1)
    said = " ".join(texts.lines)
    assert all(
        wanted in said for wanted in ("d'Amiens", "du Havre", "jusqu'aux Aubrais", "de La R")
    )
    assert not any(unwanted in said for unwanted in ("de A", "de Le", "à Le", "de É"))
    for text in as_json(texts):
        found = {s["field"]: text["text"][s["start"] : s["end"]] for s in text["slots"]}
        assert found == {
            field: value.removeprefix("Les ").removeprefix("Le ")
            for field, value in text["record"].items()
        }


def test_values_change_only_where_a_rule_matches():
    records = [{"name": name} for name in ("The  colour Room", "A.B.'s (colours)", "x--y")]
    author = fst_gen.compile_grammar(text='<text> = The colour of "{name}" is fine.', data=records)
    plain, changed = (
        compose(author, *more).sample() for more in ([], [Rewrite(text="colour -> hue")])
    )
    for old, new in zip(as_json(plain), as_json(changed), strict=True):
        assert new["text"] == old["text"].replace("colour ", "hue ")
        was, now = (t["text"][s["start"] : s["end"]] for t in (old, new) for s in t["slots"])
        assert now == was.replace("colour ", "hue ")


def test_files_and_archives(cli, tmp_path):
    (tmp_path / "cats.txt").write_text(CATS)
    everywhere("cat", "cow").write(tmp_path / "cow.fst")
    with pynini.Far(str(tmp_path / "rules.far"), "w") as far:
        far["DOG"], far["HEN"] = everywhere("cow", "dog"), everywhere("cow", "hen")
    both = ("--rewrite", "cow.fst", "--rewrite", "rules.far:DOG")
    best = ("--order", 5, "--decode", "best", "-n", 3, "--format", "lines")
    assert sorted(cli("generate", "cats.txt", *both, *best).stdout.splitlines()) == DOGS
    assert cli("count", "cats.txt", "--order", 5, *both).stdout == "3\n"
    for arguments in (("cats.txt", "--rewrite", "rules.far"), ("rules.far",)):
        assert "DOG, HEN" in cli("generate", *arguments, status=2).stderr
    assert "'DOG'" in cli("count", "cats.txt", "--rewrite", "rules.far:DOGS", status=2).stderr
    assert "--rewrite" in cli("count", "cats.txt", "--reviewer", "cow.fst", status=2).stderr
    cli("generate", "cats.txt", *both, "-o", "rules.far", status=2)

    (tmp_path / "jobs.toml").write_text(
        '[[job]]\nname = "a"\nauthor = "cats.txt"\nrewrite = ["cow.fst", "rules.far:HEN"]\nn = 50\n'
    )
    cli("batch", "jobs.toml", "-o", "out")
    assert "hen" in (tmp_path / "out" / "a.txt").read_text()


def test_fifty_rules_on_a_book(books):
    author, norm = fst_gen.compile_author(books["twain"]), fst_gen.compile_reviewer(books["lamb"])
    pairs = [(f" {a}{b}", f" {b} {a}") for a in "bcdfg" for b in "aeiourlhyw"]
    rules = [Rewrite(everywhere(old, new)) for old, new in pairs]
    text = str(compose(author, norm, *rules).sample(5000, seed=1))
    assert " a gve" in text
    assert " before" not in text
    assert fst_gen.stats(text=text, like=norm)[0].distances["lengths"] < 0.01


@pytest.mark.parametrize(("old", "new"), [("é", "e"), ("é", "è"), ("D", "Ð")])
def test_code_points_that_are_all_below_256(old, new):
    with pynini.default_token_type("utf8"):
        latin = pynini.union(*(pynini.escape(chr(code)) for code in range(32, 256))).closure()
        rule = pynini.cdrewrite(pynini.cross(old, new), "", "", latin)
    author = fst_gen.compile_author(text="Dogs like a café.")
    assert compose(author, rule).best().lines == ["Dogs like a café.".replace(old, new)]
