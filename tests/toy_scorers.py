"""Scorers of the next token that need no model: small enough for brute force."""

import itertools
import math
import re
from collections import Counter, defaultdict
from functools import cache

import numpy as np

import fst_gen


class Toy:
    """`follow(before)` gives the weight of each piece, after up to `memory` pieces."""

    def __init__(self, pieces, follow, memory=99):
        self.pieces = [b"", *(p.encode() if isinstance(p, str) else p for p in pieces)]
        self._number = {piece: number for number, piece in enumerate(self.pieces)}
        self._follow, self._memory, self._row = follow, memory, cache(self._row)

    def encode(self, text):
        rest, tokens = text.encode(), []
        while rest:
            if not (piece := max(filter(rest.startswith, self.pieces), key=len)):
                return []
            tokens.append(self._number[piece])
            rest = rest[len(piece) :]
        return tokens

    def score(self, written, branches):
        return np.array([self._row((written + branch)[-self._memory :]) for branch in branches])

    def _row(self, before):
        logits = np.full(len(self.pieces), -np.inf)
        for piece, weight in self._follow([self.pieces[token] for token in before]).items():
            logits[self._number[piece.encode() if isinstance(piece, str) else piece]] = math.log(
                weight
            )
        return logits


def author_of(scorer):
    return fst_gen.LanguageModel(scorer, name="the toy", temperature=1)


def in_pieces(text):
    """Sub-word tokens: words in threes of bytes, so that a character may be split between two."""
    runs = re.findall(r" ?[^\W_]+| ?[^\w\s]+|\s|_", text)
    return [run.encode()[at : at + 3] for run in runs for at in range(0, len(run.encode()), 3)]


def trained_on(text, *, ending=0.0):
    """A trigram of sub-word tokens that backs off, so that any token may follow any other."""
    pieces, counts = in_pieces(text), defaultdict(Counter)
    for place, piece in enumerate(pieces):
        for order in range(3):
            counts[tuple(pieces[max(place - order, 0) : place]), order][piece] += 1
    known = sorted({*pieces, *(bytes([byte]) for byte in range(32, 127))})

    def follow(before):
        weights = Counter(dict.fromkeys(known, 1e-9))
        for order, share in enumerate((0.001, 0.3, 0.7)):
            seen = counts[tuple(before[-order:] if order else ()), order]
            total = seen.total()
            weights.update({piece: share * n / total for piece, n in seen.items()})
        if ending and before[-1:] == [b"."]:
            weights[b""] = ending
        return weights

    return Toy(known, follow, memory=2)


def saying(texts):
    """One of some texts, by its probability, and then no more."""
    following = defaultdict(Counter)
    for text, prob in texts.items():
        for place, piece in enumerate(pieces := [*in_pieces(text), b""]):
            following[tuple(pieces[:place])][piece] += prob
    known = sorted({piece for seen in following.values() for piece in seen} - {b""})
    return Toy(known, lambda before: following.get(tuple(before), {b"": 1}))


ANIMALS = {" ant": 3, " bee": 2, " co": 1}


def few_sentences(before):
    """ "Go" and up to three animals, of which " cow" is two tokens. No token comes twice."""
    sentence = list(itertools.takewhile(b".".__ne__, reversed(before)))
    if not sentence:
        return {" Go": 1}
    if sentence[0] == b" co":
        return {"w": 1}
    left = {piece: n for piece, n in ANIMALS.items() if piece.encode() not in sentence}
    return left | {".": 1 + len(sentence)}


def all_of_few_sentences(before=()):
    """Each of those sentences, with its probability."""
    weights, found = few_sentences(list(before)), {}
    for piece, weight in weights.items():
        grown, share = (*before, piece.encode()), weight / sum(weights.values())
        whole = {b"".join(grown).decode().strip(): 1} if piece == "." else None
        for text, prob in (whole or all_of_few_sentences(grown)).items():
            found[text] = share * prob
    return found


FEW_SENTENCES = Toy([" Go", *ANIMALS, "w", "."], few_sentences)
