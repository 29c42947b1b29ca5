"""Saying why an author has nothing that its constraints allow."""

from collections.abc import Sequence
from itertools import combinations

from fst_gen.decoding.composition import Composition, in_composing_order
from fst_gen.errors import FstGenError
from fst_gen.repertoire import Repertoire
from fst_gen.reviewers.kinds.base import FiniteStateReviewer, LengthConstraint, length_costs


def _composed(offer: Repertoire, group: Sequence[FiniteStateReviewer], lazily: bool) -> Composition:
    composition = Composition(offer)
    for constraint in in_composing_order(group, offer):
        composition = composition.under(constraint, lazily=lazily)
    return composition


def leaves_nothing(
    offer: Repertoire, group: Sequence[FiniteStateReviewer], *, lazily: bool
) -> bool:
    costs = length_costs([rule for rule in group if isinstance(rule, LengthConstraint)])
    others = [rule for rule in group if not isinstance(rule, LengthConstraint)]
    return not _composed(offer, others, lazily).has_text(costs)[0]


def why_impossible(
    offer: Repertoire, constraints: Sequence[FiniteStateReviewer], *, lazily: bool
) -> FstGenError:
    """The error that names the constraint, or else the pair, that leaves one start no text."""
    few = (group for size in (1, 2) for group in combinations(constraints, size))
    cause = next((g for g in few if leaves_nothing(offer, g, lazily=lazily)), tuple(constraints))
    message = f"{offer.nothing()} meets {' together with '.join(map(str, cause))}"
    for rule in reversed(cause):
        others = [other for other in cause if other is not rule]
        # A lattice that counts words may be huge, so a length is always the one to explain.
        if any(isinstance(other, LengthConstraint) for other in others):
            continue
        rest = _composed(offer, others, lazily).repertoire
        if rest.lattice.has_path[0] and (detail := rule.explain(rest)):
            given = f"with {' and '.join(map(str, others))}, " if others else ""
            return FstGenError(f"{message}: {given}{detail}")
    alone = ", though each can be met alone" if len(cause) == 2 else ""
    which = "it" if len(cause) == 1 else "one of them"
    widening = f", or {offer.widening}" if offer.widening else ""
    return FstGenError(f"{message}{alone}. Drop or change {which}{widening}.")
