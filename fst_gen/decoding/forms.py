"""Which form of an author goes through the pipeline.

A large grammar can hide the words that no reviewer reads. Where even that is too large, it can
hide those that constraints read, and the constraints are kept by drawing again.
"""

from contextlib import suppress
from dataclasses import replace

from fst_gen.decoding.pipeline import Pipeline
from fst_gen.errors import TooLargeError
from fst_gen.repertoire.sight import LETTERS, Sight
from fst_gen.reviewers.kinds.afterwards import Afterwards
from fst_gen.reviewers.kinds.base import Reviewer

# The share of texts that must pass, for drawing again to be tried before a full expansion. A length
# norm is fitted without the constraints that wait, so under one they must remove next to nothing.
_ENOUGH_PASS, _ENOUGH_UNDER_A_NORM = 0.05, 0.98


def for_sampling(plain: Pipeline) -> Pipeline:
    author, panel = plain.author, plain.panel
    if author.is_small():
        return plain
    sight = Sight.of_all(reviewer.sight for reviewer in panel.reviewers)
    if panel.constraints and not sight.allows_hiding and author.rows == 1 and not panel.distinct:
        enough = _ENOUGH_UNDER_A_NORM if panel.length_norm else _ENOUGH_PASS
        with suppress(TooLargeError):
            if (waiting := _with_waiting(plain)).share_passing() >= enough:
                return waiting
    try:
        exact = _in_form(plain, sight, panel.reviewers)
        exact.compose()
    except TooLargeError:
        if not any(reviewer.can_wait for reviewer in panel.reviewers):
            raise
        return _with_waiting(plain)
    return exact


def for_listing(plain: Pipeline) -> Pipeline:
    """For counting, searching and exporting, where nothing may be hidden."""
    sight = Sight.of_all([LETTERS, *(reviewer.sight for reviewer in plain.panel.reviewers)])
    return _in_form(plain, sight, plain.panel.reviewers)


def _with_waiting(plain: Pipeline) -> Pipeline:
    panel = plain.panel
    others = [reviewer for reviewer in panel.reviewers if not reviewer.can_wait]
    sight = Sight.of_all(reviewer.sight for reviewer in others)
    waiting = [reviewer for reviewer in panel.constraints if reviewer.can_wait]
    return _in_form(plain, sight, tuple(r for r in panel.reviewers if r not in waiting))


def _in_form(plain: Pipeline, sight: Sight, composed: tuple[Reviewer, ...]) -> Pipeline:
    """The constraints that are not `composed` are checked afterwards."""
    panel = plain.panel
    try:
        author = plain.author.form_for(sight)
    except TooLargeError as error:
        readers = " and ".join(str(r) for r in composed if not r.sight.allows_hiding)
        if not readers:
            raise
        raise TooLargeError(f"{error} Or drop {readers}, for which all must be expanded.") from None
    if author is plain.author and composed == panel.reviewers:
        return plain
    checked = (c for c in panel.constraints if author.hides_words or c not in composed)
    reviewers = (*composed, *(Afterwards(each, each in composed) for each in checked))
    return plain.with_author(author, replace(panel, reviewers=reviewers))
