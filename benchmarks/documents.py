"""Grammars with records: BLEU on held-out records, and speed beside Tracery.

The rows on the E2E NLG Challenge's development set (Novikova, Dušek & Rieser, 2017) need a folder
`e2e` beside the corpora, with records.csv and examples.csv.
"""

import csv
import random
import statistics

import tracery

import fst_gen
from benchmarks import folds, peers
from benchmarks.harness import FST_GEN, Row, command, timed
from fst_gen.reviewers.length import LengthHistogram

RESTAURANT = fst_gen.example_grammars() / "restaurant.grammar"
VALUES = {
    "kind": ["coffee shop", "pub", "restaurant"],
    "food": ["Chinese", "English", "Fast food", "French", "Indian", "Italian", "Japanese"],
    "price": ["cheap", "moderate", "high", "less than £20", "£20-25", "more than £30"],
    "rating": ["low", "average", "high", "1 out of 5", "3 out of 5", "5 out of 5"],
    "area": ["city centre", "riverside"],
    "family_friendly": ["yes", "no"],
    "near": ["Mill Bridge", "the Corn Exchange", "Westgate"],
}
BAND = range(6, 17)
# Tracery has no guards, so the two are compared on plain rules that both can read.
PLAIN_RULES = {
    "origin": ["{name} is a {kind}<join> <food><join> <price><join> <rating><join> <where>."],
    "join": [". It", " and it"],
    "food": ["serves {food} dishes", "has a menu of {food} dishes"],
    "price": ["has a price range of {price}", "is in the {price} price range"],
    "rating": ["is rated {rating}", "has a customer rating of {rating}"],
    "where": ["is in the {area} near {near}", "is located near {near} in the {area}"],
}


def invented_records(count, share_empty):
    """Each has a name of its own, and any combination of the other fields."""
    rng = random.Random(0)
    return [
        {"name": f"{rng.choice(['', 'The ', 'The Old '])}Inn{number}"}
        | {k: "" if rng.random() < share_empty else rng.choice(v) for k, v in VALUES.items()}
        for number in range(count)
    ]


def write_records(scratch, count):
    with (path := scratch / "records.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["name", *VALUES])
        writer.writeheader()
        writer.writerows(invented_records(count, share_empty=0.3))
    return path


def e2e_rows(folder, scratch):
    records, examples = folder / "records.csv", folder / "examples.csv"
    with examples.open(encoding="utf-8", newline="") as file:
        written = folds.held_out(RESTAURANT, list(csv.DictReader(file)))
    bleu = {name: folds.bleu(pairs).score for name, pairs in written}
    easy = bleu.pop("names alone")
    yield Row("E2E development set, names held out from the ranker", easy, "BLEU", 66.2)
    each = "; ".join(f"{name} {score:.1f}" for name, score in bleu.items())
    mean = statistics.mean(bleu.values())
    yield Row("with values or the longest records held out too", mean, "BLEU", 66.2, detail=each)

    ranked = ("--rank-with", examples, "--decode", "best", "--format", "jsonl")
    seconds, _ = command(FST_GEN, "generate", RESTAURANT, "--data", records, *ranked)
    yield Row("its 547 records, ranked, whole command", seconds, "s", at_most=10)

    many = write_records(scratch, 10_000)
    seconds, memory = command(FST_GEN, "generate", RESTAURANT, "--data", many, *ranked, repeats=1)
    name = "10,000 invented records, ranked, whole command"
    yield Row(name, 10_000 / seconds, "a sec.", 1_000, detail=f"{seconds:.1f} s, {memory:.0f} MB")

    author = fst_gen.compile_grammar(RESTAURANT, data=records)
    for target in (8, 18):
        model = fst_gen.compose(author, fst_gen.MeanLength(target))
        means = [model.sample(seed=seed).passage.sentence_lengths.mean() for seed in range(20)]
        worst = 100 * max(abs(mean / target - 1) for mean in means)
        yield Row(f"--mean-length {target}: worst error in 20 seeds", worst, "%", at_most=5)


def in_band(text):
    return all(len(sentence.split()) in BAND for sentence in text.split(".")[:-1])


def with_tracery(records):
    """One grammar, with each record's values pushed onto it, flattened until the lengths fit."""
    symbols = str.maketrans({"<": "#", ">": "#", "{": "#value_", "}": "#"})
    rules = {name: [o.translate(symbols) for o in options] for name, options in PLAIN_RULES.items()}
    grammar, tries = tracery.Grammar(rules), 0
    random.seed(0)
    for record in records:
        for field, value in record.items():
            grammar.push_rules(f"value_{field}", [value])
        while (tries := tries + 1) and not in_band(grammar.flatten("#origin#")):
            pass
        grammar.clear_state()
    return tries


def with_fst_gen(records):
    text = "\n".join(f"<{name}> = {' | '.join(options)}" for name, options in PLAIN_RULES.items())
    # Here an alternative cannot start with a space, but a full stop closes one up.
    author = fst_gen.compile_grammar(text=text.replace("<join> <", " <join> <"), data=records)
    norm = LengthHistogram([length in BAND for length in range(BAND.stop)])
    return fst_gen.compose(author, norm).sample(seed=0).lines


def one_record_a_call(novel):
    """Nearly every invented record is of a new kind, so the second pass is the quick one."""
    records, chain = invented_records(1_300, share_empty=0.3), peers.markovify_model(novel)
    author = fst_gen.compile_grammar(RESTAURANT, data=records[:300])
    model = fst_gen.compose(author, fst_gen.MeanLength(10))
    model.sample(data=records[0])
    sentence = timed(lambda: peers.markovify_calls(chain, 10_000))[0] / 10_000
    for kind, suffix in (("of a new kind", ""), ("of a kind already seen", "s")):
        arriving = [record | {"name": record["name"] + suffix} for record in records[300:]]
        total, _ = timed(lambda new=arriving: [str(model.sample(data=r)) for r in new], repeats=1)
        name, each = f"one record a call, {kind}: in markovify sentences", total / len(arriving)
        yield Row(name, each / sentence, "", at_most=60, detail=f"{1_000 * each:.2f} ms")


def rows(corpora, scratch):
    yield from one_record_a_call(corpora / "twain.txt")
    if (folder := corpora.parent / "e2e").is_dir():
        yield from e2e_rows(folder, scratch)
    else:
        print(f"  There is no {folder}, so the rows on the E2E data are left out.")

    for count in (10_000, 100_000):
        options = ("--data", write_records(scratch, count), "--mean-length", 8)
        seconds, memory = command(FST_GEN, "generate", RESTAURANT, *options, repeats=1)
        name = f"{count:,} records under a length norm, whole command"
        yield Row(
            name, count / seconds, "a sec.", 1_000, detail=f"{seconds:.1f} s, {memory:.0f} MB"
        )

    records = invented_records(10_000, share_empty=0)
    ours, texts = timed(lambda: with_fst_gen(records))
    theirs, tries = timed(lambda: with_tracery(records), repeats=1)
    assert all(map(in_band, texts))
    detail = f"{ours:.2f} s against {theirs:.1f} s, at {tries / len(records):.1f} tries a record"
    name = f"10,000 records, sentences of {BAND[0]} to {BAND[-1]} words: against Tracery"
    yield Row(name, theirs / ours, "×", at_least=2, detail=detail)

    (scratch / "huge.grammar").write_text(f"<a> ={' <b>' * 20}\n<b> = {' | '.join('abcdefghij')}")
    for verb in ("count", "generate"):
        seconds, _ = command(FST_GEN, verb, scratch / "huge.grammar")
        yield Row(f"a grammar of 10^20 paths: {verb}, whole command", seconds, "s", at_most=1)
