"""BLEU of the restaurant grammar on records that differ from all of its ranker's examples.

No name is ever both described and among the examples. The harder folds also keep from the ranker
whole values of a field, the combination of fields, or all the longest records.
"""

import itertools
import re
from collections import Counter, defaultdict

import sacrebleu

import fst_gen

NAME_FOLDS = 4
LONG = 7  # fields
# The records have one kind of place and two cuisines. So those that are described are given
# others, and their references are reworded to match.
NEW_VALUES = {"kind": ["pub", "restaurant"], "food": ["French", "Italian", "Japanese"]}


def filled(record):
    return tuple(field for field, value in record.items() if value and field != "text")


def dealt(records, trait, hands):
    """The trait's values in sets of much the same size. An empty value is in none."""
    values = [value for value, _ in Counter(map(trait, records)).most_common() if value]
    return [set(values[hand::hands]) for hand in range(hands)]


def by_value(trait):
    return lambda records: [
        lambda record, values=values: trait(record) in values for values in dealt(records, trait, 2)
    ]


def by_field(field):
    return by_value(lambda record: record[field])


# Each gives, for all the records, the tests of which are held out together.
HARDER = {
    "cuisines": by_field("food"),
    "landmarks": by_field("near"),
    "areas": by_field("area"),
    "prices": by_field("price"),
    "ratings": by_field("rating"),
    "combinations of fields": by_value(filled),
    "longest records": lambda _: [lambda record: len(filled(record)) >= LONG],
}


def with_references(examples):
    """Each distinct record, with all the texts that were written for it."""
    texts = defaultdict(list)
    for example in examples:
        texts[tuple((k, v) for k, v in example.items() if k != "text")].append(example["text"])
    return [(dict(record), references) for record, references in texts.items()]


def with_new(field, cases):
    for (record, references), new in zip(cases, itertools.cycle(NEW_VALUES[field])):
        if old := record[field]:
            article = "an" if new[0] in "AEIOU" else "a"
            references = [re.sub(rf"(?i)\ban? (?={old})", f"{article} ", t) for t in references]
            references = [re.sub(f"(?i){old}", new, text) for text in references]
        yield record | {field: old and new}, references


def described(grammar, examples, cases, tests):
    """The best text for each case that some test holds out, with its references."""
    records = [record for record, _ in cases]
    for names in dealt(records, lambda record: record["name"], NAME_FOLDS):
        for is_held_out in tests or [None]:
            chosen = [
                (record, references)
                for record, references in cases
                if record["name"] in names and (not tests or is_held_out(record))
            ]
            if chosen:
                seen = [
                    example
                    for example in examples
                    if example["name"] not in names and not (tests and is_held_out(example))
                ]
                author = fst_gen.compile_grammar(grammar, data=[record for record, _ in chosen])
                texts = fst_gen.compose(author, fst_gen.compile_ranker(data=seen)).best(1).lines
                yield from zip(texts, (references for _, references in chosen), strict=True)


def bleu(pairs):
    texts, references = zip(*pairs, strict=True)
    streams = list(itertools.zip_longest(*references))
    return sacrebleu.corpus_bleu(texts, streams, lowercase=True)


def held_out(grammar, examples):
    """The texts and references for each way of holding out. All but the first are harder."""

    def under(cases, folds=None):
        tests = folds([record for record, _ in cases]) if folds else ()
        return list(described(grammar, examples, cases, tests))

    cases = with_references(examples)
    yield "names alone", under(cases)
    cases = list(with_new("kind", cases))
    yield "new kinds of place", under(cases)
    for name, folds in HARDER.items():
        yield name, under(cases, folds)
    cases = list(with_new("food", cases))
    yield "new cuisines", under(cases)
    yield "new cuisines in the longest records", under(cases, HARDER["longest records"])
