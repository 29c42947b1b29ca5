"""Grammars with no records: beside pytracery, and at sizes that need the packed form."""

import json
import random
from functools import partial

import tracery
from tracery.modifiers import base_english

import fst_gen
from benchmarks.harness import FST_GEN, Row, command, in_turns

TEXTS = 10_000
FLAT = {
    "origin": ["The #mood# #animal# #verb# near the #place#."],
    "mood": ["vexed", "idle", "wistful", "bold", "very small"],
    "animal": ["owl", "fox", "pony", "eel", "unicorn", "walrus"],
    "verb": ["waits", "sings", "digs", "naps"],
    "place": ["mill", "ford", "old quarry", "chapel"],
}
STORY = FLAT | {
    "origin": ["#[#cast#][hero:#name#][pet:#animal#]story#"],
    "cast": ["[they:she][them:her]", "[they:he][them:him]", "[they:they][them:them]"],
    "name": ["#onset.capitalize##vowel##onset##vowel#"],
    "onset": list("bdfklmnprstv"),
    "vowel": list("aeiou"),
    "story": ["#hero# kept #pet.a#. #event# #event# #they.capitalize# never liked #pet.s# again."],
    "event": [
        "#things.capitalize# followed #them#.",
        "[pet:#animal#]#pet.a.capitalize# came.[pet:POP]",
    ],
    "things": ["#mood.a# #animal#", "#animal.s#", "#things# and #things#"],
}
DIGITS = "\n<d> = " + " | ".join("0123456789")


def with_pytracery(symbols):
    grammar = tracery.Grammar(symbols)
    grammar.add_modifiers(base_english)
    return [grammar.flatten("#origin#") for _ in range(TEXTS)]


def with_fst_gen(symbols):
    author = fst_gen.compile_grammar(text=json.dumps(symbols))
    return fst_gen.compose(author).sample(TEXTS, seed=0).lines


def large_grammars():
    rng = random.Random(0)
    names = {"".join(rng.choices("abdeiklmnorstu", k=8)).title() for _ in range(20_100)}
    listed = "\n<n> = " + " | ".join(sorted(names)[:20_000])
    return {
        "a 16-digit serial": "<a> = Order " + "<d>" * 16 + " (left | is on its way)." + DIGITS,
        "3 picks of 20,000": "<a> = <n> met <another n> and <another n> [at the old mill]."
        + listed,
    }


def rows(corpora, scratch):
    for name, symbols in (("plain choices", FLAT), ("saved choices and recursion", STORY)):
        theirs, ours = in_turns(partial(with_pytracery, symbols), partial(with_fst_gen, symbols))
        detail = f"{ours:.2f} s for {theirs:.2f} s"
        yield Row(f"{TEXTS:,} texts, {name}", theirs / ours, "x", at_least=5, detail=detail)
    for name, text in large_grammars().items():
        (path := scratch / "large.grammar").write_text(text, "utf-8")
        for norm in ([], ["--mean-length", 6]):
            seconds, _ = command(FST_GEN, "generate", path, *norm)
            yield Row(f"{name}{', under a norm' * bool(norm)}", seconds, "s", at_most=1)
    seconds, _ = command(FST_GEN, "count", path, status=2)
    yield Row("refusing to count those", seconds, "s", at_most=1)
    facts = [f"f{number}" for number in range(24)]
    claims = " | ".join(f"has {{{fact}}}" for fact in facts)
    path.write_text(f"once: {', '.join(facts)}\n<a> = It <more>\n<more> = [({claims}). <more>]")
    (record := scratch / "record.json").write_text(json.dumps(dict.fromkeys(facts, "x")))
    seconds, _ = command(FST_GEN, "generate", path, "--data", record, status=2)
    yield Row("refusing 24 facts in any order", seconds, "s", at_most=1)
