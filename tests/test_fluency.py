"""The ranker's n-gram models, against a textbook Kneser-Ney and an independent ARPA reader."""

import math
import random
from collections import Counter

import arpa
import pytest
from document_oracles import shared_file

from fst_gen.api.documents import compile_ranker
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
