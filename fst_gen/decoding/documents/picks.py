"""Picking texts from a block of composed drafts: drawn, distinct or best; and counting them."""

import functools
import itertools

import numpy as np

from fst_gen.arrays import Array, Ints, offsets_of
from fst_gen.authors.document import CLOSE_PHRASE, OPEN_PHRASE, DocumentAuthor
from fst_gen.decoding.documents.blocks import Block
from fst_gen.decoding.documents.table import DocumentTable, Layered
from fst_gen.decoding.documents.text import Documents, passage_of
from fst_gen.decoding.draw import Paths
from fst_gen.decoding.search import search
from fst_gen.machine.lattice import Lattice
from fst_gen.machine.openfst import determinised
from fst_gen.machine.semiring import COUNTING, PROBABILITY, TROPICAL, Semiring
from fst_gen.machine.strings import string_costs
from fst_gen.machine.sweep import Table, totals
from fst_gen.text.tokens import split_tokens


def documents_of(author: DocumentAuthor, block: Block, who: Ints, paths: Paths) -> Documents:
    """Paths through a block as text; path i describes its record `who[i]`."""
    drafts = block.drafts
    labels, offsets, _ = paths.spell(block.lattice)
    # A grammar may reach one wording in several ways, and its probability is that of them all.
    printed = (labels != OPEN_PHRASE) & (labels != CLOSE_PHRASE)
    starts, unmarked = drafts.starts(drafts.lattice)[who], drafts.unmarked(drafts.lattice)
    costs = string_costs(unmarked, starts, labels[printed], offsets_of(printed)[offsets])
    passage = passage_of(drafts, who, labels, offsets)
    return Documents(passage, costs, author.records, drafts.rows[who], drafts.spans)


def normalised(lattice: Lattice) -> Lattice:
    """The same distribution with each state's weights summing to 1, however long the paths."""
    share = DocumentTable(Layered(lattice, counting=False)).share
    return lattice.with_cost(-np.log(np.maximum(share, np.finfo(float).tiny)))


def distinct_paths(block: Block, n: int, rng: np.random.Generator | None) -> list[list[list[int]]]:
    """For each record, up to n paths whose tokens differ: best first, or drawn if `rng` is given.

    The block must be unambiguous. Even so, a value may happen to read like another wording.
    """
    lattice, drafts = block.lattice, block.drafts
    if rng is None:
        table = Table.of_totals(lattice, TROPICAL, _totals(lattice, TROPICAL))
    else:
        table = Table.of_totals(normalised(lattice), PROBABILITY, np.ones(lattice.states))

    @functools.cache
    def tokens(label: int) -> list[str]:
        return split_tokens(drafts.vocabulary.tokens[label], drafts.vocabulary.tokenizer)

    found = []
    for record, start in enumerate(block.starts.tolist()):
        by_tokens: dict[tuple[str, ...], list[int]] = {}
        for path in search(table, {0: 0.0}, rng, start=start):
            labels = lattice.labels_of(np.array(path))
            own = drafts.filled(labels, np.full(len(labels), record)).tolist()
            by_tokens.setdefault(tuple(itertools.chain.from_iterable(map(tokens, own))), path)
            if len(by_tokens) == n:
                break
        found.append(list(by_tokens.values()))
    return found


def count_paths(block: Block) -> list[int]:
    """For each record, its number of paths."""
    counts = np.append(_totals(block.lattice, COUNTING), 0)  # a start of -1 has none
    return list(counts[block.starts])


def count_texts(block: Block) -> list[int]:
    """For each record, its number of distinct sequences of tokens. Needs its own values."""
    lattice, vocabulary = block.drafts.in_tokens(block.lattice, to_compare=True)
    return count_paths(Block(block.drafts, determinised(lattice, vocabulary.steps, weighted=False)))


def _totals(lattice: Lattice, semiring: Semiring) -> Array:
    total = totals(lattice, semiring)
    assert total is not None, "documents have no cycles"
    return total
