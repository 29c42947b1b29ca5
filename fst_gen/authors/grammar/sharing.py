"""One lattice for many records, made from a template without visiting the records one by one.

A state of the lattice is a state of the template, together with what the rest of the template can
still find out about the record. Records that look alike from there on share the state, so ten
thousand restaurants cost little more than the few hundred kinds of restaurant among them.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from fst_gen.arrays import Array, Bools, Ints, number_distinct, offsets_of, row_sums
from fst_gen.authors.document import Drafts, check_block_size
from fst_gen.authors.grammar.filling import Filling
from fst_gen.authors.grammar.questions import Batch, Question
from fst_gen.authors.grammar.template import Template
from fst_gen.machine.lattice import FINAL, START, Lattice
from fst_gen.text.records import FieldPath

_MAX_ARCS = 1_500_000
_MAX_CELLS = 50_000_000

Subject = tuple[FieldPath, ...]
"""The values that one question or one slot reads."""


class Survey:
    """How a batch of records looks from each state of a template."""

    def __init__(self, template: Template, batch: Batch, filling: Filling, stand_ins: bool) -> None:
        self.arcs = sorted(template.arcs, key=lambda arc: arc.source)
        self.filling = filling
        self._records = len(batch)
        self._traits: dict[Subject, list[Array]] = defaultdict(list)

        conditions = {questions: 0 for *_, questions, _ in self.arcs}
        check_block_size(len(conditions) * len(batch), _MAX_CELLS, len(batch))
        self.answers: dict[Question, Bools] = {}
        self.holds = np.ones((len(conditions), len(batch)), bool)
        for number, questions in enumerate(conditions):
            conditions[questions] = number
            for question in questions:
                if question not in self.answers:
                    self.answers[question] = batch.answers(question)
                    self._traits[question.paths].append(self.answers[question])
                self.holds[number] &= self.answers[question]
        self.condition = np.array([conditions[arc.questions] for arc in self.arcs], np.int64)

        # Before decoding, all that matters about a value is its length: one stands in for all.
        self.shown = filling.values.copy()
        for slot, labels in enumerate(filling.values):
            trait = filling.vocabulary.steps[labels] if stand_ins else labels
            _, first, which = np.unique(trait, return_index=True, return_inverse=True)
            self.shown[slot] = labels[first[which]]
            self._traits[filling.paths[slot]].append(which)

        views, self._view = np.unique(self._subjects_ahead(template), return_inverse=True)
        check_block_size(len(views) * len(batch), _MAX_CELLS, len(batch))
        self._kind = self._kinds(views.tolist())
        self._first_key = offsets_of((self._kind.max(axis=1) + 1)[self._view])
        self.keys = int(self._first_key[-1])

    def key(self, states: Ints, records: Ints) -> Ints:
        """A number below `keys`, the same for records that look alike from the same state."""
        return self._first_key[states] + self._kind[self._view[states], records]

    def _subjects_ahead(self, template: Template) -> Array:
        """For each state, a bit for each subject that is read on some path from it."""
        bit = {subject: 1 << index for index, subject in enumerate(self._traits)}
        slot_of, paths = self.filling.slot_of.tolist(), self.filling.paths
        ahead = [0] * template.states
        for source, target, _, labels, questions, _ in template.arcs:
            ahead[source] |= ahead[target]
            for question in questions:
                ahead[source] |= bit[question.paths]
            for label in labels:
                if slot_of[label] >= 0:
                    ahead[source] |= bit[paths[slot_of[label]]]
        return np.array(ahead, object)

    def _kinds(self, views: list[int]) -> Ints:
        """[views, records]: equal numbers for records that agree on all subjects of the view."""
        alike = np.zeros(self._records, np.int64)
        by_subject = [_refined(alike, *traits) for traits in self._traits.values()]
        kinds: dict[int, Ints] = {0: alike}
        for view in views:
            missing = []
            while view not in kinds:
                missing.append(view)
                view &= view - 1
            for wider in reversed(missing):
                kinds[wider] = _refined(kinds[view], by_subject[(wider - view).bit_length() - 1])
                view = wider
        return np.array([kinds[view] for view in views])


def _refined(kinds: Ints, *traits: Array) -> Ints:
    for trait in traits:
        kinds = number_distinct(kinds * (int(trait.max()) + 1) + trait)[1]
    return kinds


def share(template: Template, survey: Survey, starts: Ints, rows: Ints) -> tuple[Drafts, Ints]:
    """The drafts of records with the given start states, and each arc's index in `survey.arcs`.

    An entrance has the index -1. A record that the template cannot describe has no entrance.
    """
    filling, graph = survey.filling, _as_lattice(template, survey)
    entrances = filling.first_entrance + np.arange(len(rows))
    entrance_keys = survey.key(starts, np.arange(len(rows)))
    arcs, records, source, target = _explore(graph, survey, starts)
    keys, numbers = number_distinct(np.concatenate([[START, FINAL], source, target, entrance_keys]))
    source, target, entered = np.split(numbers[2:], [len(arcs), 2 * len(arcs)])

    # The entrances come first, and every arc gets a run of its own with its record's values.
    order = np.argsort(source, kind="stable")
    arcs, records, source, target = arcs[order], records[order], source[order], target[order]
    labels = graph.labels_of(arcs)
    slots = np.flatnonzero(filling.slot_of[labels] >= 0)
    record_of_label = np.repeat(records, graph.run_size[arcs])
    labels[slots] = survey.shown[filling.slot_of[labels[slots]], record_of_label[slots]]
    labels = np.concatenate([entrances, labels])
    run_size = np.concatenate([np.ones(len(entered), np.int32), graph.run_size[arcs]])
    runs = offsets_of(run_size)
    cost = np.concatenate([np.zeros(len(entered)), graph.cost[arcs]])
    degree = np.bincount(source, minlength=len(keys))
    degree[START] = len(entered)
    lattice = Lattice(
        first_arc=offsets_of(degree),
        target=np.concatenate([entered, target]),
        cost=cost,
        author_cost=cost,
        step=row_sums(filling.vocabulary.steps[labels], runs),
        run_start=runs[:-1],
        run_size=run_size,
        labels=labels.astype(np.int32),
    )
    # Trimming copies `author_cost`, which here carries each arc's origin through it.
    origin = np.concatenate([np.full(len(entered), -1.0), arcs])
    lattice = replace(lattice, author_cost=origin).trimmed()
    drafts = Drafts(
        rows=rows,
        lattice=_renormalised(lattice),
        vocabulary=filling.vocabulary,
        entrances=entrances,
        slot_of=filling.slot_of,
        values=filling.values,
        spans=filling.spans,
    )
    return drafts, lattice.author_cost.astype(np.int64)


def _as_lattice(template: Template, survey: Survey) -> Lattice:
    arcs = survey.arcs
    run_size = np.array([len(arc.labels) for arc in arcs], np.int32)
    cost = -np.log([arc.weight for arc in arcs])
    sources = np.array([arc.source for arc in arcs], np.int64)
    return Lattice(
        first_arc=offsets_of(np.bincount(sources, minlength=template.states)),
        target=np.array([arc.target for arc in arcs], np.int64),
        cost=cost,
        author_cost=cost,
        step=np.zeros(len(arcs), np.int32),  # unknown until the blanks are filled
        run_start=offsets_of(run_size)[:-1],
        run_size=run_size,
        labels=np.array([label for arc in arcs for label in arc.labels], np.int32),
    )


def _explore(graph: Lattice, survey: Survey, states: Ints) -> tuple[Ints, ...]:
    """The arcs that records can take: template arc, one such record, source key, target key."""
    batch_size = len(states)
    check_block_size(survey.keys, _MAX_CELLS, batch_size)
    seen = np.zeros(survey.keys, bool)
    records: Ints = np.arange(batch_size)
    keys = survey.key(states, records)
    rounds, explored = [], 0
    while len(keys):
        unseen = np.flatnonzero(~seen[keys])
        keys, first = np.unique(keys[unseen], return_index=True)
        seen[keys] = True
        states, records = states[unseen[first]], records[unseen[first]]
        degree = graph.degree[states]
        explored += int(degree.sum())
        check_block_size(explored, _MAX_ARCS, batch_size)
        arcs, records = graph.arcs_from(states), np.repeat(records, degree)
        allowed = survey.holds[survey.condition[arcs], records]
        arcs, records, sources = arcs[allowed], records[allowed], np.repeat(keys, degree)[allowed]
        states = graph.target[arcs]
        keys = survey.key(states, records)
        rounds.append((arcs, records, sources, keys))
    return tuple(map(np.concatenate, zip(*rounds, strict=True)))


def _renormalised(lattice: Lattice) -> Lattice:
    """Each choice is among the alternatives that can finish, so 9:1 stays 9:1 under guards."""
    total = np.bincount(lattice.source, np.exp(-lattice.cost), lattice.states)
    total[START] = 1
    cost = lattice.cost + np.log(total[lattice.source])
    return replace(lattice, cost=cost, author_cost=cost)
