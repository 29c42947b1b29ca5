"""Which form of an author goes through the pipeline.

A large grammar hides the words that no reviewer reads. Where that is still too large, it hides
those that constraints read, which are then kept by drawing again; and last of all its lengths.
"""

import logging
from contextlib import suppress
from dataclasses import replace

from fst_gen.decoding.pipeline import Pipeline
from fst_gen.errors import FstGenError, TooLargeError
from fst_gen.repertoire.sight import LETTERS, Sight
from fst_gen.reviewers.kinds.afterwards import Afterwards
from fst_gen.reviewers.kinds.base import Reviewer

log = logging.getLogger("fst_gen")

# The share of texts that must pass, for drawing again to be preferred to expanding more. A length
# norm is fitted without the constraints that wait, so under one they must remove next to nothing.
_ENOUGH_PASS, _ENOUGH_UNDER_A_NORM = 0.1, 0.99


def for_sampling(plain: Pipeline) -> Pipeline:
    author, panel, norm = plain.author, plain.panel, plain.panel.length_norm
    if author.is_small():
        return plain
    waiting = [reviewer for reviewer in panel.reviewers if reviewer.can_wait]
    share = None
    if waiting and author.rows == 1 and not panel.distinct:
        enough = _ENOUGH_UNDER_A_NORM if norm else _ENOUGH_PASS
        with suppress(TooLargeError):
            quick = _in_form(plain, waiting)
            if quick.author.hides_words and (share := quick.share_passing()) >= enough:
                return quick
    try:
        return _composed(_in_form(plain, []))
    except TooLargeError as error:
        refusal = error
    if norm and share == 0:
        raise FstGenError(
            f"{author.name}: hardly any text under {norm} meets {' and '.join(map(str, waiting))}, "
            "and the grammar is too large to search. Change one of them."
        )
    for unseen in filter(None, [waiting, [*waiting, norm] if norm else []]):
        with suppress(TooLargeError):
            last_resort = _composed(_in_form(plain, unseen, choosing=bool(norm)))
            if norm in unseen:
                log.warning(
                    "%s is too large to weigh exactly, so of %s only the mean and spread are kept.",
                    *(author.name, norm),
                )
            return last_resort
    raise refusal


def for_listing(plain: Pipeline) -> Pipeline:
    """For counting, listing and searching, where nothing may be hidden."""
    return _in_form(plain, [], LETTERS)


def _composed(pipeline: Pipeline) -> Pipeline:
    """So that a refusal comes now."""
    assert len(pipeline.specimen)
    return pipeline


def _in_form(
    plain: Pipeline, unseen: list[Reviewer], *sights: Sight, choosing: bool = False
) -> Pipeline:
    """With a lattice that shows all that is needed, but for the reviewers `unseen`."""
    panel, seeing = plain.panel, [r for r in plain.panel.reviewers if r not in unseen]
    try:
        author = plain.author.form_for(Sight.of_all([*sights, *(r.sight for r in seeing)]))
    except TooLargeError as error:
        if readers := " and ".join(str(r) for r in seeing if not r.sight.allows_hiding):
            raise TooLargeError(f"{error} Or drop {readers}, which must see it all.") from None
        raise
    if author is plain.author and not unseen:
        return plain
    waiting = [constraint for constraint in panel.constraints if constraint in unseen]
    checked = panel.constraints if author.hides_words else waiting
    reviewers = [reviewer for reviewer in panel.reviewers if reviewer not in waiting]
    reviewers += [Afterwards(each, is_composed_too=each not in waiting) for each in checked]
    return plain.with_author(author, replace(panel, reviewers=tuple(reviewers)), choosing=choosing)
