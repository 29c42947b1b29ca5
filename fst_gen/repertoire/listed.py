"""Repertoires that are written out: a list of sentences, or one sentence of each length."""

from collections.abc import Sequence

import numpy as np

from fst_gen.arrays import Floats, row_sums
from fst_gen.labels import BOUNDARY, RESERVED
from fst_gen.machine.lattice import FINAL, START, Lattice
from fst_gen.repertoire.base import Repertoire
from fst_gen.text.story import passage_of
from fst_gen.text.vocabulary import Vocabulary


def of_sentences(
    name: str, lines: Sequence[str], cost: Floats, author_cost: Floats | None = None
) -> Repertoire:
    """Arc i spells `lines[i]`."""
    passage, arcs = passage_of(lines), len(lines)
    lattice = Lattice(
        first_arc=np.array([0, arcs, arcs]),
        target=np.full(arcs, FINAL),
        cost=cost,
        author_cost=cost if author_cost is None else author_cost,
        step=row_sums(passage.vocabulary.steps[passage.labels], passage.offsets),
        run_start=passage.offsets[:-1],
        run_size=np.diff(passage.offsets),
        labels=passage.labels,
    )
    return Repertoire(name, passage.vocabulary, lattice)


def of_lengths(name: str, log_weights: Floats) -> Repertoire:
    """One sentence for each length, with these weights: all that a length norm asks about."""
    vocabulary, longest = Vocabulary.of(["word"]), len(log_weights) - 1
    after = np.append(START, FINAL + 1 + np.arange(longest))  # the state after so many words
    ends = np.flatnonzero(log_weights > -np.inf)
    source, target = np.append(after[:-1], after[ends]), np.append(after[1:], [FINAL] * len(ends))
    label = np.repeat([len(RESERVED), BOUNDARY], [longest, len(ends)])
    cost = np.append(np.zeros(longest), -log_weights[ends])
    lattice = Lattice.from_arcs(source, label, target, cost, vocabulary.steps)
    return Repertoire(name, vocabulary, lattice.trimmed())


class _AnyWords(Repertoire):
    widening = ""  # it has all that there is to say


def of_words(name: str, tokens: Sequence[str]) -> Repertoire:
    """One or more of the tokens, in any order, and then a full stop."""
    vocabulary = Vocabulary.of([".", *dict.fromkeys(tokens)])
    stop, *labels = range(len(RESERVED), len(vocabulary))
    going, stopped = FINAL + 1, FINAL + 2
    arcs = [(state, label, going) for state in (START, going) for label in labels]
    arcs += [(going, stop, stopped), (stopped, BOUNDARY, FINAL)]
    source, label, target = np.array(arcs).T
    cost = np.full(len(arcs), np.log(len(vocabulary)))
    lattice = Lattice.from_arcs(source, label, target, cost, vocabulary.steps)
    return _AnyWords(name, vocabulary, lattice)
