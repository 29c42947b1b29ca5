"""One lattice for many records: the product of a template with the records that pass its guards.

A state of the product is a state of the template and a record. But two records that the rest of
the template cannot tell apart have the same paths from there on, so the first of them stands for
both. Ten thousand restaurants then cost little more than the few hundred kinds among them.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from fst_gen.arrays import Array, Bools, Floats, Ints, Ragged, number_distinct, row_sums
from fst_gen.authors.grammar.filling import Filling
from fst_gen.authors.grammar.template import Template
from fst_gen.errors import check_block_size
from fst_gen.machine.product import Product, product
from fst_gen.machine.semiring import Semiring
from fst_gen.machine.sweep import pushed, sweep
from fst_gen.text.records import FieldPath

_MAX_ARCS = 1_500_000
_UNION = Semiring(0, 0, np.bitwise_or, np.bitwise_or, np.asarray)  # of sets, held as bits

Subject = tuple[FieldPath, ...]
"""The values that one guard or one slot reads."""


class Sharing:
    """What can be worked out once of a template, for all the batches that use it."""

    def __init__(self, template: Template) -> None:
        self.template, self.guards = template, list(dict.fromkeys(template.all_guards()))
        number = {guard: index for index, guard in enumerate(self.guards)}
        lists = {guards: index for index, guards in enumerate(dict.fromkeys(template.guards))}
        self._list_of_arc = np.array([lists[guards] for guards in template.guards], int)
        self._lists = Ragged.of([[number[guard] for guard in guards] for guards in lists])
        self._views: tuple[list[int], Ints] | None = None

    def lattice(
        self, starts: Ints, answers: Bools, filling: Filling, *, stand_ins: bool
    ) -> Product:
        """Given each record's start, and its `answers` to the guards. Some may have no path."""
        graph, records = replace(self.template.lattice, starts=starts), len(starts)
        passes = self._passing(answers)
        shown = _stand_ins(filling) if stand_ins and records > 1 else filling.values
        if records == 1:  # it shares with nobody, so the product is just the arcs that it passes
            passed = np.flatnonzero(passes[self._list_of_arc, 0])
            blank = _only(Product(graph, np.arange(graph.arcs), np.zeros(graph.arcs, int)), passed)
        else:
            view_of, standing_for = self._standing_for(answers, filling, shown)

            def moves(arcs: Ints, records: Ints) -> tuple[Ints, Floats]:
                onward = standing_for[view_of[graph.target[arcs]], records]
                return onward, np.where(passes[self._list_of_arc[arcs], records], 0, np.inf)

            entering = standing_for[view_of[starts], np.arange(records)]
            blank = product(graph, moves, entering, _MAX_ARCS)
        filled, template = _filled(blank, filling, shown), self.template
        return _without_wrong_guesses(filled, template) if template.is_guess.any() else filled

    def _passing(self, answers: Bools) -> Bools:
        """Which records pass each distinct list of guards."""
        lists = self._lists
        check_block_size((len(lists) + len(lists.values)) * answers.shape[1])
        passes = np.ones((len(lists), answers.shape[1]), bool)
        if len(asking := np.flatnonzero(lists.sizes)):
            passes[asking] = np.logical_and.reduceat(answers[lists.values], lists.offsets[asking])
        return passes

    def _standing_for(self, answers: Bools, filling: Filling, shown: Ints) -> tuple[Ints, Ints]:
        """The number of each state's view; and for each view and record, its first lookalike."""
        seen: dict[Subject, list[Array]] = defaultdict(list)  # all that can be learnt of a record
        for guard, answer in zip(self.guards, answers, strict=True):
            seen[guard.paths].append(answer)
        for subject, labels in zip(filling.paths, shown, strict=True):
            seen[subject].append(labels)
        if self._views is None:
            ahead = _subjects_ahead(self.template, filling, [*seen])
            views, view_of = np.unique(ahead, return_inverse=True)
            self._views = views.tolist(), view_of
        return self._views[1], _lookalikes(self._views[0], [*seen.values()], answers.shape[1])


def _stand_ins(filling: Filling) -> Ints:
    """For each slot and record, the label of the first value that has as many words."""
    shown = filling.values.copy()
    for labels in shown:
        labels[:] = labels[_first_equal(filling.vocabulary.steps[labels].astype(np.int64))]
    return shown


def _subjects_ahead(template: Template, filling: Filling, subjects: list[Subject]) -> Array:
    """For each state, its view: a bit for each subject that is read on some path from it."""
    bit = {subject: 1 << index for index, subject in enumerate(subjects)}
    graph = template.lattice
    read = np.array([sum({bit[g.paths] for g in guards}) for guards in template.guards], object)
    of_slot = np.array([*(bit[subject] for subject in filling.paths), 0], object)
    of_label = of_slot[filling.slot_of[graph.runs().values]]
    np.bitwise_or.at(read, np.arange(graph.arcs).repeat(graph.run_size), of_label)
    return sweep(graph, _UNION, read)


def _lookalikes(views: list[int], seen: list[list[Array]], records: int) -> Ints:
    """[views, records]: the first record that agrees with each on every subject of the view."""
    check_block_size(len(views) * records)
    known: dict[int, Ints] = {0: np.zeros(records, np.int64)}
    by_subject = [_refined(known[0], *figures) for figures in seen]
    for view in views:
        # Drop subjects until the view is a known one, then put them back one by one.
        dropped = []
        while view not in known:
            dropped.append(view & -view)
            view -= dropped[-1]
        for bit in reversed(dropped):
            known[view + bit] = _refined(known[view], by_subject[bit.bit_length() - 1])
            view += bit
    return np.array([known[view] for view in views])


def _refined(lookalikes: Ints, *figures: Array) -> Ints:
    for figure in figures:
        lookalikes = _first_equal(lookalikes * (int(figure.max()) + 1) + figure)
    return lookalikes


def _first_equal(keys: Ints) -> Ints:
    distinct, which = number_distinct(keys)
    first = np.empty(len(distinct), np.int64)
    first[which[::-1]] = np.arange(len(keys))[::-1]
    return first[which]


def _filled(blank: Product, filling: Filling, shown: Ints) -> Product:
    """With each arc's record's values in its slots, and each state's weights summing to 1.

    A choice is thus among the alternatives that can finish, so 9:1 stays 9:1 under any guards.
    """
    lattice = blank.lattice
    runs = lattice.runs()
    labels = runs.values
    slots = np.flatnonzero(filling.slot_of[labels] >= 0)
    records = blank.memory.repeat(lattice.run_size)[slots]
    labels[slots] = shown[filling.slot_of[labels[slots]], records]
    cost = lattice.cost + np.log(np.bincount(lattice.source, np.exp(-lattice.cost))[lattice.source])
    step = row_sums(filling.vocabulary.steps[labels], runs.offsets)
    lattice = replace(lattice.with_runs(runs), cost=cost, author_cost=cost, step=step)
    return replace(blank, lattice=lattice)


def _without_wrong_guesses(guessing: Product, template: Template) -> Product:
    """Each text has one series of right guesses, so those cost nothing, and no choice is biased."""
    cost = np.where(template.is_guess[guessing.origin], 0, guessing.lattice.cost)
    free = replace(guessing, lattice=guessing.lattice.with_cost(cost))
    right = _only(free, np.flatnonzero(~template.is_void[guessing.origin]))
    lattice = pushed(right.lattice)
    return replace(right, lattice=replace(lattice, author_cost=lattice.cost))


def _only(whole: Product, arcs: Ints) -> Product:
    """The paths that keep to some arcs."""
    old = whole.lattice
    lattice = old.rewired(arcs, old.source[arcs], old.target[arcs], old.states)
    useful = lattice.useful_arcs()
    return Product(lattice.trimmed(useful), whole.origin[arcs[useful]], whole.memory[arcs[useful]])
