"""One lattice for many records: the product of a template with the records that pass its guards.

A state of the product is a state of the template and a record. But two records that the rest of
the template cannot tell apart have the same paths from there on, so the first of them stands for
both. Ten thousand restaurants then cost little more than the few hundred kinds among them.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from fst_gen.arrays import Array, Bools, Floats, Ints, number_distinct, row_sums
from fst_gen.authors.grammar.conditions import AnyCondition
from fst_gen.authors.grammar.filling import Filling
from fst_gen.authors.grammar.guards import Judge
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


def shared(template: Template, judge: Judge, filling: Filling, *, stand_ins: bool) -> Product:
    """The records' lattice, given a template with a start for each. Some may have no path."""
    graph, batch = template.lattice, judge.batch
    answers = {guard: judge.answers(guard) for guard in dict.fromkeys(template.all_guards())}
    passes, guards_of_arc = _passing(template, answers, len(batch))
    shown = _stand_ins(filling) if stand_ins else filling.values

    seen: dict[Subject, list[Array]] = defaultdict(list)  # all that can be learnt of each record
    for guard, answer in answers.items():
        seen[guard.paths].append(answer)
    for subject, labels in zip(filling.paths, shown, strict=True):
        seen[subject].append(labels)
    views, view_of = np.unique(_subjects_ahead(template, filling, [*seen]), return_inverse=True)
    standing_for = _lookalikes(views.tolist(), [*seen.values()], len(batch))

    def moves(arcs: Ints, records: Ints) -> tuple[Ints, Floats]:
        onward = standing_for[view_of[graph.target[arcs]], records]
        return onward, np.where(passes[guards_of_arc[arcs], records], 0, np.inf)

    entering = standing_for[view_of[graph.starts], np.arange(len(batch))]
    filled = _filled(product(graph, moves, entering, _MAX_ARCS), filling, shown)
    return _without_wrong_guesses(filled, template) if template.is_guess.any() else filled


def _passing(
    template: Template, answers: dict[AnyCondition, Bools], records: int
) -> tuple[Bools, Ints]:
    """Which records pass each distinct list of guards, and which list each arc has."""
    numbers: dict[tuple[AnyCondition, ...], int] = {}
    of_arc = np.array([numbers.setdefault(guards, len(numbers)) for guards in template.guards], int)
    check_block_size(len(numbers) * records)
    passes = np.ones((len(numbers), records), bool)
    for guards, number in numbers.items():
        for guard in guards:
            passes[number] &= answers[guard]
    return passes, of_arc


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
    lattice, kept = guessing.lattice, np.flatnonzero(~template.is_void[guessing.origin])
    lattice = lattice.with_cost(np.where(template.is_guess[guessing.origin], 0, lattice.cost))
    lattice = lattice.rewired(kept, lattice.source[kept], lattice.target[kept], lattice.states)
    useful = lattice.useful_arcs()
    lattice, kept = pushed(lattice.trimmed(useful)), kept[useful]
    lattice = replace(lattice, author_cost=lattice.cost)
    return Product(lattice, guessing.origin[kept], guessing.memory[kept])
