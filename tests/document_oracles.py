"""Slow, plain twins of the document authors, and random grammars to compare them on."""

import itertools
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from fst_gen.api.documents import compile_grammar
from fst_gen.machine.draw import Paths, spell
from fst_gen.machine.lattice import FINAL
from fst_gen.text.prose import render

GRAMMARS = Path(__file__).parents[1] / "grammars"
WORDS = ["ant", "bee", "cow", "dog"]
VALUES = {"x": ["", "Xi", "Old Xi"], "y": ["", "Yo", "Yu", "Big Bad Yo"], "z": ["", "1", "2"]}


def shared_file(name):
    path = Path(__file__).parents[2] / "shared" / name
    if not path.exists():
        pytest.skip(f"needs ../shared/{name}, which is not part of the repository")
    return path


def all_paths(lattice, state):
    if state == FINAL:
        return [[]]
    arcs = range(lattice.first_arc[state], lattice.first_arc[state + 1])
    return [[arc, *rest] for arc in arcs for rest in all_paths(lattice, lattice.target[arc])]


def listed(author, *, stand_ins=True):
    """For each record, the probability of each of its texts, by listing the lattice's paths."""
    drafts = author.offer(np.arange(author.rows), stand_ins=stand_ins)
    found = []
    for record, start in enumerate(drafts.lattice.starts):
        labels, costs = spell(drafts.lattice, Paths.of(all_paths(drafts.lattice, start)))
        passage = drafts.passage(labels, np.full(len(costs), record))
        found.append(Counter())
        for text, cost in zip(render(passage), costs, strict=True):
            found[-1][text] += np.exp(-cost)
    return found


def wordings(grammar, **record):
    """The probability of each text of a grammar."""
    return listed(compile_grammar(text=grammar, data=record or None))[0]


def random_items(rng, depth, slots):
    items = []
    for _ in range(rng.randint(1, 3)):
        kind = rng.choice(["word", "word"] + ["slot", "if"] * slots + ["or", "or", "any"] * depth)
        if kind == "word":
            items.append(("word", rng.choice(WORDS) + rng.choice(["", "", "."])))
        elif kind == "slot":
            items.append(("slot", rng.choice("xy")))
        elif kind == "if":
            items.append(("if", rng.choice("12")))
        elif kind == "any":
            items.append(("any", [random_items(rng, 0, slots) for _ in range(2)]))
        else:
            options = [random_items(rng, depth - 1, slots) for _ in range(2)]
            options += [[]] * rng.randint(0, 1)
            items.append(("or", [(rng.randint(1, 4), option) for option in options]))
    return items


def source_of(items):
    written = {
        "word": lambda word: word,
        "slot": lambda field: f"{{{field}}}",
        "if": lambda value: f"{{if z == {value}}}",
        "any": lambda parts: "{any order: " + " | ".join(map(source_of, parts)) + "}",
        "or": lambda options: "(" + "|".join(f"/{w}/ {source_of(o)}" for w, o in options) + ")",
    }
    return " ".join(written[kind](content) for kind, content in items)


def interpret(items, record, unsaid, once):
    """The probability of each tuple of words, shared out among the options that can finish."""
    if not items:
        return {} if unsaid else {(): 1.0}
    (kind, content), rest = items[0], items[1:]
    if kind == "if":
        return interpret(rest, record, unsaid, once) if record["z"] == content else {}
    if kind in ("word", "slot"):
        word = content if kind == "word" else record[content]
        if not word or (content in once and content not in unsaid):
            return {}
        onward = interpret(rest, record, unsaid - {content}, once)
        return {(word, *words): prob for words, prob in onward.items()}
    if kind == "any":
        content = [(1, first + second) for first, second in itertools.permutations(content)]
    ways = [(weight, interpret(option + rest, record, unsaid, once)) for weight, option in content]
    total = sum(weight for weight, texts in ways if texts)
    mixed = Counter()
    for weight, texts in ways:
        for words, prob in texts.items():
            mixed[words] += prob * weight / total
    return mixed


def random_case(seed, *, slots=True, most_texts=300):
    """A grammar, records that it can describe, and each record's texts with their probabilities."""
    rng = random.Random(seed)
    every = [dict(zip(VALUES, row, strict=True)) for row in itertools.product(*VALUES.values())]
    while True:
        items = [("word", "ant"), *random_items(rng, 2, slots), ("word", "dog.")]
        source = source_of(items)
        once = {field for field in "xy" if f"{{{field}}}" in source and rng.random() < 0.5}
        if len(source) > 250:
            continue
        records, truths = [], []
        for record in rng.sample(every, 8 if slots else 1):
            texts = interpret(items, record, {field for field in once if record[field]}, once)
            if texts:
                records.append(record)
                truths.append({" ".join(words): prob for words, prob in texts.items()})
        if truths and 3 <= max(map(len, truths)) <= most_texts:
            facts = f"once: {', '.join(sorted(once))}\n" if once else ""
            return f"{facts}<text> = {source}", records, truths


def sentence_lengths(text):
    return [len(sentence.split()) for sentence in text.split(".")[:-1]]


def assert_drawn_as(drawn, weights):
    """Nothing impossible is drawn, and the counts pass a chi-squared test with room to spare."""
    counts, total = Counter(drawn), sum(weights.values())
    assert not counts.keys() - weights.keys()
    cells, rare = [], [0, 0.0]
    for text, weight in weights.items():
        cell = counts[text], len(drawn) * weight / total
        if cell[1] >= 10:
            cells.append(cell)
        else:
            rare = [rare[0] + cell[0], rare[1] + cell[1]]
    cells += [rare] if rare[1] >= 5 else []
    misfit = sum((seen - expected) ** 2 / expected for seen, expected in cells)
    assert misfit < len(cells) + 5 * (2 * len(cells)) ** 0.5 + 5
