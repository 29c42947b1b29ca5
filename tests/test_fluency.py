"""The ranker's n-gram models, against a textbook Kneser-Ney and an independent ARPA reader."""

import math
import random
from collections import Counter

import arpa
import numpy as np
import pytest
from document_oracles import VALUES, WORDS, random_case, shared_file

import fst_gen
from fst_gen.api.documents import compile_grammar, compile_ranker
from fst_gen.errors import FstGenError

ARPA = """\\data\\
ngram 1=5
ngram 2=4
ngram 3=1

\\1-grams:
-99 <s> -0.3
-0.7 </s>
-0.5 big -0.2
-0.6 red -0.1
-0.9 bus 0.05

\\2-grams:
-0.2 <s> big -0.4
-0.1 big red -0.25
-0.3 red bus
-0.1 bus </s>

\\3-grams:
-0.05 big red bus

\\end\\
"""


def textbook_prob(sentences, order, history, word):
    """Interpolated Kneser-Ney (Chen & Goodman, 1998), by recursion on the history."""
    padded = [("<s>", *sentence, "</s>") for sentence in sentences]

    def counts(size):
        grams = Counter(s[i : i + size] for s in padded for i in range(len(s) - size + 1))
        if size < order:
            continued = Counter(gram[1:] for gram in counts(size + 1))
            grams = {g: n if g[0] == "<s>" else continued[g] for g, n in grams.items()}
        return {gram: n for gram, n in grams.items() if gram != ("<s>",)}

    def prob(history):
        grams = counts(len(history) + 1)
        lower = prob(history[1:]) if history else 1 / (len(grams) + 1)
        n = Counter(grams.values())
        discount = n[1] / (n[1] + 2 * n[2]) if n[1] and n[2] else 0.75
        seen = {gram[-1]: count for gram, count in grams.items() if gram[:-1] == history}
        if not seen:
            return lower
        kept = max(seen.get(word, 0) - discount, 0)
        return (kept + discount * len(seen) * lower) / sum(seen.values())

    return prob(history[max(len(history) - order + 1, 0) :])


@pytest.mark.parametrize("seed", range(20))
def test_kneser_ney_matches_the_textbook(seed):
    rng, order = random.Random(seed), seed % 5 + 1
    sentences = [rng.choices("abcd", k=rng.randint(1, 6)) for _ in range(rng.choice([1, 2, 25]))]
    text = "\n".join(map(" ".join, sentences))
    ranker = compile_ranker(text=text, order=order, tokenizer="lines")
    for words in (sentences[0], rng.choices("abcdz", k=7)):
        full = ("<s>", *words, "</s>")
        probs = [textbook_prob(sentences, order, full[:i], full[i]) for i in range(1, len(full))]
        assert ranker.cost(words) == pytest.approx(-sum(map(math.log, probs)))


def assert_agrees_with_the_arpa_package(path, sentences):
    (theirs,), ours = arpa.loadf(path), compile_ranker(path)
    for words in sentences:
        assert -ours.cost(words) / math.log(10) == pytest.approx(theirs.log_s(words), abs=1e-4)


def test_arpa_back_off_is_exact(tmp_path):
    lines = [line.split(" ") for line in ARPA.splitlines()]
    for fields in lines:  # that reader insists on tabs around the words
        if fields[0].startswith("-"):
            backoff = [fields.pop()] if fields[-1][-1].isdigit() else []
            fields[:] = ["\t".join([fields[0], " ".join(fields[1:]), *backoff])]
    (tmp_path / "a.arpa").write_text("\n".join(map(" ".join, lines)) + "\n")
    rng = random.Random(0)
    sentences = [tuple(rng.choices(["big", "red", "bus"], k=n % 5 + 1)) for n in range(60)]
    assert_agrees_with_the_arpa_package(tmp_path / "a.arpa", sentences)


def test_scores_of_an_opengrm_model():
    path = shared_file("inputs/opengrm-trigram.arpa")
    entries = [line.split("\t")[1] for line in path.read_text().splitlines() if "\t" in line]
    grams = [entry.split() for entry in entries if "s>" not in entry]
    rng = random.Random(0)
    sentences = [tuple(w for gram in rng.choices(grams, k=4) for w in gram) for _ in range(500)]
    assert_agrees_with_the_arpa_package(path, sentences)


def test_examples_are_learnt_with_slots_for_their_values():
    record = {"name": "Raja Indian Cuisine", "food": "Indian", "stars": "5"}
    examples = [{**record, "text": "RAJA Indian Cuisine serves Indian food, not Indiana's."}]
    ranker = compile_ranker(data=examples)
    assert ranker.slots == {"name", "food"}
    assert "indiana's" in ranker.model.words and "indian" not in ranker.model.words


def with_slots(text, record):
    for field in "xy":
        text = text.replace(record[field] or "?", f"ǂ{field}")
    return ("<s>", *text.replace(".", " .").split(), "</s>")


def uses(words, order):
    sizes = range(1, order + 1)
    return Counter(words[i : i + n] for n in sizes for i in range(len(words) - n + 1))


def plain_record_weights(examples, order):
    """What record weights add to a text's cost, by a least-squares fit for each n-gram."""

    def traits(record):
        return {t for f in VALUES if record[f] for t in (f, (f, record[f]))}

    had = [traits(example) for example in examples]
    used = [uses(with_slots(example["text"], example), order) for example in examples]
    known = [t for t in set().union(*had) if sum(t in row for row in had) >= 3]
    rows = [[1, *(t in row for t in known)] for row in had]
    solver = np.linalg.pinv(np.vstack([rows, math.sqrt(30) * np.eye(len(known) + 1)[1:]]))
    rarity_cost = 2 * (1 - len({tuple(e[f] for f in VALUES) for e in examples}) / len(examples))
    users = Counter(gram for grams in used for gram in grams)
    rarities = [(1 - users[g] / len(used) * (users[g] >= 3)) ** 4 for grams in used for g in grams]
    of_word = rarity_cost * order * (1 - np.mean(rarities) / 3)  # if nobody uses its n-grams

    def cost(words, record):
        total, row = of_word * (len(words) - 1), [1, *(t in traits(record) for t in known)]
        for field in VALUES:
            if record[field] and (field, record[field]) not in known:  # as the field's mean value
                having = [row for row, e in zip(rows, examples, strict=True) if e[field]]
                row = np.where([0, *(t[0] == field for t in known)], np.mean(having, axis=0), row)
        for gram, times in uses(words, order).items():
            seen = np.array([gram in grams for grams in used])
            if seen.sum() >= 3:
                share = np.clip(row @ solver[:, : len(seen)] @ seen, 0, 1)
                total += times * math.log((seen.mean() + 0.02) / (share + 0.02)) / 2
                total -= times * rarity_cost * (1 - (1 - share) ** 4)
        return total

    return cost


@pytest.mark.parametrize("seed", range(12))
def test_record_weights_rank_as_a_plain_regression_does(seed):
    grammar, records, truths = random_case(seed, most_texts=40)
    rng, order, examples = random.Random(seed), seed % 3 + 2, []
    for _ in range(150):
        record = {field: rng.choice(values[:3]) for field, values in VALUES.items()}
        favourite = WORDS[len(record["x"] + record["z"]) % 4]
        words = rng.choices([*WORDS, *[favourite] * 6, record["x"], record["y"]], k=4)
        examples.append({**record, "text": " ".join(["ant", *filter(None, words), "dog."])})
    ranker, of_record = (
        compile_ranker(data=examples, order=order),
        plain_record_weights(examples, order),
    )

    def cost(text, record, truth):
        words = with_slots(text, record)
        fluency = ranker.cost(words[1:-1]) - ranker.word_bonus * len(words)
        return fluency + of_record(words, record) - math.log(truth[text])

    n = min(map(len, truths))
    best = fst_gen.compose(compile_grammar(text=grammar, data=records), ranker).best(n).lines
    for index, (record, truth) in enumerate(zip(records, truths, strict=True)):
        costs = {text: cost(text, record, truth) for text in truth}
        found = [costs[text] for text in best[index * n : (index + 1) * n]]
        assert found == pytest.approx(sorted(costs.values())[:n], abs=1e-4)


def greetings():
    """Customers are greeted by their tier, which no text prints."""
    habits = [("gold", "Dear"), ("basic", "Hi"), ("basic", "Hi")] * 20
    examples = [
        {"who": f"N{n}", "Tier": t, "text": f"{w} N{n}."} for n, (t, w) in enumerate(habits)
    ]
    data = [{"who": "Al", "tier": tier} for tier in ("GOLD", "basic", "unheard of")]
    return compile_grammar(text="<a> = (Dear | Hi) {who}.", data=data), compile_ranker(
        data=examples
    )


def test_wording_follows_the_record_and_a_saved_model_keeps_that(tmp_path):
    fst_gen.compose(*greetings()).save(tmp_path / "a.model")
    assert fst_gen.load(tmp_path / "a.model").best(1).lines == ["Dear Al.", "Hi Al.", "Hi Al."]


def test_a_value_never_seen_leaves_the_odds_as_they_were():
    lines = fst_gen.compose(*greetings()).sample(3000, seed=1).lines
    assert lines[6000:].count("Dear Al.") / 3000 == pytest.approx(1 / 3, abs=0.1)


def test_rarity_is_charged_only_where_records_have_several_texts_and_is_saved(tmp_path):
    def times_dear(names):
        texts = ["Dear {}.", "Hi {}.", "Hi {}."] * 20
        examples = [
            {"who": name, "tier": "a", "text": text.format(name)}
            for name, text in zip(names, texts, strict=True)
        ]
        fst_gen.compose(greetings()[0], compile_ranker(data=examples)).save(tmp_path / "a.model")
        return fst_gen.load(tmp_path / "a.model").sample(1000, seed=1).lines.count("Dear Al.")

    assert times_dear([f"N{n}" for n in range(60)]) == pytest.approx(1000, rel=0.1)
    assert 0 < times_dear(["Bo"] * 60) < 200


def test_the_record_weights_of_two_rankers_add_up():
    author, ranker = greetings()
    once, twice = (fst_gen.compose(author, *[ranker] * n).sample(4000, seed=1) for n in (1, 2))
    dear = [text.lines[:4000].count("Dear Al.") / 4000 for text in (once, twice)]
    odds = dear[0] / (1 - dear[0])
    assert dear[0] > 0.6 and dear[1] == pytest.approx(odds**2 / (1 + odds**2), abs=0.02)


def test_record_weights_in_small_blocks(monkeypatch):
    monkeypatch.setattr("fst_gen.errors.MAX_BLOCK_CELLS", 40)
    assert fst_gen.compose(*greetings()).best(1).lines == ["Dear Al.", "Hi Al.", "Hi Al."]
    with pytest.raises(FstGenError, match="record 1: no text meets"):
        fst_gen.compose(*greetings(), fst_gen.Ban("Al")).best(1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARPA[:-40], "stops before"),
        (ARPA.replace("2=4", "2=999999999999"), "the limit is 5,000,000"),
        (ARPA.replace("2=4", "2=5"), "5 2-grams were promised"),
        (ARPA.replace("-0.3 red", "nan red"), ":16: not a whole ARPA file: 'nan'"),
        (ARPA.replace("big red bus", "red big bus"), "'red big' is in a longer n-gram"),
    ],
    ids=["cut short", "too large", "wrong count", "not a number", "missing prefix"],
)
def test_damaged_arpa_files_are_named(text, message):
    with pytest.raises(FstGenError, match=message):
        compile_ranker(text=text)


def test_fuzzed_arpa_files_give_a_message_or_finite_scores():
    rng, refused = random.Random(3), 0
    for _ in range(400):
        at = rng.randrange(8, len(ARPA))
        text = ARPA[:at] + rng.choice([*"-.9e \n\\=x", "", "inf"]) + ARPA[at + rng.randint(0, 5) :]
        try:
            assert math.isfinite(compile_ranker(text=text).cost(["red", "big", "yak", "bus"]))
        except FstGenError:
            refused += 1
    assert 100 < refused < 400
