"""Saying why a sentence author can make nothing that its constraints allow."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from fst_gen.authors.base import SentenceAuthor
from fst_gen.decoding.composition import Composition
from fst_gen.errors import FstGenError
from fst_gen.machine.lattice import START, Lattice
from fst_gen.machine.semiring import COUNTING, TROPICAL
from fst_gen.machine.sweep import totals
from fst_gen.reviewers.base import FiniteStateReviewer
from fst_gen.reviewers.length import Length, list_lengths
from fst_gen.reviewers.limits import MaxChars, MaxCopy


def why_impossible(
    author: SentenceAuthor, constraints: Sequence[FiniteStateReviewer], length: Length | None
) -> FstGenError:
    """The error that names the fewest constraints that together leave nothing."""
    for constraint in constraints:
        if obstacle := constraint.obstacle(author.vocabulary):
            return FstGenError(f"{author.name} cannot meet {constraint}: {obstacle}")
    # A group, and whether --length is a part of it; smallest first, and all of them last.
    groups = [
        (group, with_length)
        for size in (1, 2)
        for with_length in ([True, False] if length else [False])
        for group in combinations(constraints, size - with_length)
    ]
    for group, with_length in [*groups, (tuple(constraints), bool(length))]:
        composition = Composition.of(author, group)
        if not composition.may_finish():
            return _no_sentence(author, group)
        wanted = length if with_length else None
        if wanted and not composition.own_lengths(wanted.limit)[wanted.shortest : -1].any():
            return _no_such_length(composition, group, wanted)
    return _no_sentence(author, constraints)


def _no_sentence(author: SentenceAuthor, group: Sequence[FiniteStateReviewer]) -> FstGenError:
    named = " together with ".join(map(str, group))
    cause = f"No sentence of {author.name} meets {named}"
    counts = totals(author.lattice, COUNTING)
    match group:
        case [MaxCopy()] if counts is not None:
            return FstGenError(
                f"{cause}: only {counts[START]:,} sentences are possible, and all of them copy "
                "more than that. Lower --order, raise --max-copy, or add text."
            )
        case [*others, MaxChars() as limit] if (
            rest := Composition.of(author, others).lattice
        ).arcs:
            fewest = limit.fewest(author.vocabulary, rest)
            return FstGenError(f"{cause}: the shortest has {fewest} characters. Raise the limit.")
        case [_]:
            return FstGenError(f"{cause}. Change it, lower --order, or add text.")
    alone = ", though each can be met alone" if len(group) == 2 else ""
    return FstGenError(f"{cause}{alone}. Drop or change one of them, or lower --order.")


def _no_such_length(
    composition: Composition, group: Sequence[FiniteStateReviewer], length: Length
) -> FstGenError:
    author, unit = composition.author, composition.author.vocabulary.unit
    shortest = _shortest(composition.lattice)
    meeting = f" that meets {' and '.join(map(str, group))}" if group else ""
    wanted = str(length).removeprefix("--length ").replace("-", " to ")
    cause = f"No sentence of {author.name}{meeting} has {wanted} {unit}"
    if shortest > length.limit:
        return FstGenError(f"{cause}; the shortest has {shortest}. Raise --length.")
    possible = list_lengths(composition.own_lengths(length.limit + 20)[:-1])
    return FstGenError(f"{cause}; possible lengths are {possible}. Change --length.")


def _shortest(lattice: Lattice) -> int:
    fewest = totals(lattice.with_cost(lattice.step.astype(np.float64)), TROPICAL)
    assert fewest is not None, "steps are never negative"
    return int(fewest[START])
