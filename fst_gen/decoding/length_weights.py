"""The weight of each sentence length, once the constraints have had their say."""

import logging

import numpy as np

from fst_gen.arrays import Floats
from fst_gen.decoding.base import Panel
from fst_gen.decoding.composition import Composition
from fst_gen.decoding.diagnose import why_impossible
from fst_gen.errors import FstGenError
from fst_gen.machine.sweep import Table
from fst_gen.measures.lengths import MAX_LENGTH, moments
from fst_gen.reviewers.base import FiniteStateReviewer
from fst_gen.reviewers.length import LengthNorm, MeanLength, list_lengths, own_lengths

log = logging.getLogger("fst_gen")

_ROOM = 0.05  # the share of a length's sentences that must fit a limit on characters
_WORTH_A_NOTICE = 0.005
_USUAL_TAIL = 0.002  # the share of the author's own sentences that may lie beyond the table


def length_weights(composition: Composition, panel: Panel) -> tuple[Floats, Floats]:
    """A(n) and w(n), with the sum of A·w being 1. If no sentence is possible, says why.

    The last entry of each stands for all greater lengths. With nothing that looks at length,
    it is the only entry, and no table is made.
    """
    table, norm, length = composition.by_length, panel.length_norm, panel.length
    if not composition.may_finish():
        raise why_impossible(composition.author, panel.all(FiniteStateReviewer), length)
    if length:
        natural = composition.own_lengths(length.limit)
        allowed = length.allows(len(natural))
    else:
        if norm:
            needs_own = panel.lam > 0 and len(usual_lengths(table)) - 2
            natural = composition.own_lengths(max(norm.longest, needs_own))
        else:  # feature reviewers choose among candidates of one length
            natural = usual_lengths(table) if panel.feature_reviewers else np.ones(1)
        allowed = np.ones(len(natural))
    if (room := composition.room(natural * allowed) * (natural * allowed > 0)).max() >= _ROOM:
        # Only freaks reach a length with less room, so it does not count as possible.
        natural = natural * np.where(room >= _ROOM, room, 0)
    if not (share := natural @ allowed):
        raise why_impossible(composition.author, panel.all(FiniteStateReviewer), length)
    if norm is None:
        return natural, allowed / share
    remaining = natural * allowed / share
    if panel.lam < 1:
        _report_lost_share(composition, norm, remaining[:-1], constrained=len(panel.reviewers) > 1)
    return natural, norm.weights(remaining, panel.lam, panel.blend) * allowed / share


def usual_lengths(table: Table) -> Floats:
    """A(n) for nearly all the author's sentences, followed by the share of the rest."""
    longest = 32
    while (natural := own_lengths(table, longest))[-1] > _USUAL_TAIL and longest < MAX_LENGTH:
        longest = min(longest + longest // 4, MAX_LENGTH)
    return natural


def _report_lost_share(
    composition: Composition, norm: LengthNorm, natural: Floats, *, constrained: bool
) -> None:
    lost = norm.lost_share(natural)
    author = composition.author
    if lost > 0.5:
        own = Table(author.lattice).by_length(norm.longest) if constrained else natural
        if (lost_alone := norm.lost_share(own)) > 0.5:
            can_make = list_lengths(usual_lengths(Table(author.lattice))[:-1])
            raise FstGenError(
                f"{author.name} cannot make the lengths of {lost_alone:.0%} of the sentences that "
                f"{norm} wants. It can make these lengths: {can_make}. "
                "Use a longer text, a lower --order or another norm."
            )
    if lost > _WORTH_A_NOTICE:
        log.warning(
            "%.1f%% of the norm's sentences have lengths that are not possible here; "
            "the norm holds over the lengths that are.",
            100 * lost,
        )


def report_unreached(composition: Composition, panel: Panel, reached: Floats, moved: float) -> None:
    """Search found nothing of some lengths, so a share of the slots `moved` to those `reached`.

    A stated mean that this defeats is refused.
    """
    norm, under = panel.length_norm, " and ".join(map(str, composition.wide))
    if isinstance(norm, MeanLength) and not panel.lam and reached.any():
        mean = moments(reached)[0]
        if abs(mean - norm.mean) > 0.05 * norm.mean:
            raise FstGenError(
                f"{norm} is out of reach under {under}, where the lengths that were found "
                f"average {mean:.1f}. Change one of them, or lower --order."
            )
    if norm and moved > _WORTH_A_NOTICE:
        log.warning(
            "%.0f%% of the norm's sentences have lengths that ran out under %s; "
            "the norm holds over the lengths that remain.",
            100 * moved,
            under,
        )
