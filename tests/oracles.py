"""Slow, plain versions of what the library does quickly. They share no code with it."""

import math
from collections import Counter, defaultdict

from hypothesis import strategies as st

END = "</s>"

# Corpora for the `lines` tokenizer, so small that every sentence can be listed.
words = st.sampled_from(["a", "b", "c", "dd", "E"])
corpora = st.lists(st.lists(words, min_size=1, max_size=5).map(tuple), min_size=1, max_size=6)


def as_text(corpus):
    return "\n".join(" ".join(sentence) for sentence in corpus)


def ngram_sentences(corpus, order, longest):
    """{sentence: probability} for every sentence of up to `longest` words."""
    following = defaultdict(Counter)
    for sentence in corpus:
        for place, word in enumerate([*sentence, END]):
            following[sentence[max(place - order + 1, 0) : place]][word] += 1
    found, prefixes = {}, {(): 1.0}
    for _ in range(longest + 1):
        longer = {}
        for prefix, prob in prefixes.items():
            counts = Counter(following[prefix[max(len(prefix) - order + 1, 0) :]])
            if not prefix:
                del counts[END]  # a unigram model may not say the empty sentence
            for word, count in counts.items():
                share = prob * count / counts.total()
                if word == END:
                    found[prefix] = share
                else:
                    longer[(*prefix, word)] = share
        prefixes = longer
    return found


def normalised(weights):
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items() if weight}


def by_length(probs):
    lengths = Counter()
    for sentence, prob in probs.items():
        lengths[len(sentence)] += prob
    return lengths


def blended(probs, norm, lam=0.0, blend="exact"):
    """The composed distribution, given the author's and {length: weight}."""
    if blend == "product":
        return normalised({s: p * norm.get(len(s), 0) for s, p in probs.items()})
    own = by_length(probs)
    wanted = normalised({n: weight for n, weight in norm.items() if own[n]})
    mixed = {
        s: p * (lam + (1 - lam) * wanted.get(len(s), 0) / own[len(s)]) for s, p in probs.items()
    }
    return {sentence: prob for sentence, prob in mixed.items() if prob}


def has_run(sentence, phrase):
    sentence, phrase = [w.casefold() for w in sentence], [w.casefold() for w in phrase]
    return any(sentence[i : i + len(phrase)] == phrase for i in range(len(sentence)))


def copies(sentence, corpus, size):
    runs = (sentence[i : i + size] for i in range(len(sentence) - size + 1))
    return any(has_run(source, run) for run in runs for source in corpus)


def fst_sentences(fst, longest, counted=bool):
    """{sentence: weight} of an OpenFst acceptor, up to so many `counted` tokens, by its arcs."""
    symbols, found = fst.input_symbols(), Counter()
    stack = [(fst.start(), (), 0.0)] if fst.num_states() else []
    while stack:
        state, said, cost = stack.pop()
        if (final := float(fst.final(state))) < math.inf:
            found[said] += math.exp(-cost - final)
        for arc in fst.arcs(state):
            word = symbols.find(arc.olabel)
            longer = said if word in (END, "<eps>") else (*said, word)
            if sum(map(counted, longer)) <= longest:
                stack.append((arc.nextstate, longer, cost + float(arc.weight)))
    return dict(found)


def total_variation(one, other):
    one, other = normalised(one), normalised(other)
    return sum(abs(one.get(key, 0) - other.get(key, 0)) for key in one | other) / 2


def assert_follows(sample, probs):
    """Each outcome's count is within five standard deviations of what `probs` expects."""
    counts, n = Counter(sample), len(sample)
    for outcome in counts.keys() | probs.keys():
        prob = probs.get(outcome, 0)
        slack = 5 * math.sqrt(n * prob * max(1 - prob, 0)) + 3 if prob else 0
        assert abs(counts[outcome] - n * prob) <= slack, (outcome, counts[outcome], n * prob)


def said(text):
    return [tuple(sentence.tokens) for sentence in text]


def trigrams(sentences):
    padded = [("", "", *sentence, END) for sentence in sentences]
    return {sentence[i : i + 3] for sentence in padded for i in range(len(sentence) - 2)}


def bins_of(tokens, size=25):
    tokens = [token.casefold() for token in tokens]
    return [tokens[i : i + size] for i in range(0, len(tokens) - size + 1, size)]


def types_in(bins):
    return Counter(len(set(tokens)) for tokens in bins)


def gaps_in(bins):
    gaps = Counter()
    for tokens in bins:
        last = {}
        for place, token in enumerate(tokens):
            if token in last:
                gaps[place - last[token]] += 1
            last[token] = place
    return gaps


def ttr_of(bins):
    return sum(len(set(tokens)) for tokens in bins) / sum(map(len, bins))
