"""From a lattice of pieces of text, such as a transducer's bytes, back to a lattice of words.

Pieces are gathered until a place where no word can go on, and then spelled as labels. Where the
pieces are what a rewrite made of an author's labels, the two are gathered side by side: text that
has not changed keeps its labels, and in text that has, each value is found again.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from fst_gen.arrays import Ints, Ragged, number_distinct
from fst_gen.errors import TooLargeError
from fst_gen.labels import BOUNDARY
from fst_gen.machine.acceptor import Acceptor, Numbered
from fst_gen.machine.fstfile import PlainFst
from fst_gen.machine.lattice import FINAL, Lattice
from fst_gen.machine.openfst import to_lattice, unfolded
from fst_gen.machine.product import composed, traced
from fst_gen.repertoire.relabelling import Relabeller, Written

# What a piece tells of the place before it. A word surely ends at white space. It also ends where
# one of the author's tokens begins unchanged, if the text up to there is unchanged too.
# Where one begins changed, the text up to there has to show that no word goes on.
WHITE_SPACE, UNCHANGED, CHANGED = 1, 2, 4
_PLACES, _END = 5, 5
_SPARE_MOVES = 200_000  # as a rule there are fewer distinct moves than pieces
_MOST_JOINED = 4  # tokens in a new word, which in a loop might otherwise grow for ever


class Piece(NamedTuple):
    text: bytes = b""
    begins: tuple[Written, ...] = ()  # the author's label, if this is the first piece made from it
    place: int = 0
    is_word: bool = False  # a whole one, which must not run into a word before it


_Gathered = tuple[tuple[Written, ...], bytes, bool]  # and whether it opens the text


def in_words(
    fst: PlainFst,
    pieces: Sequence[Piece],
    relabeller: Relabeller,
    starts: Sequence[int] | None = None,
) -> Lattice:
    """The trimmed lattice of an acceptor whose label n stands for `pieces[n − 1]`."""
    marks = [Piece(place=place) for place in range(_PLACES + 1)]
    pieces, first_mark = [Piece(), *pieces, *marks], len(pieces) + 1
    no_steps = np.zeros(len(pieces), np.int32)
    entered = None if starts is None else np.array(starts)
    lattice = to_lattice(fst, no_steps, ending=first_mark + _END, starts=entered).folded()
    if not lattice.arcs:
        return lattice
    lattice = _looking_ahead(lattice, np.array([piece.place for piece in pieces]), first_mark)

    gatherer = _Gatherer(pieces, relabeller, _SPARE_MOVES + int(lattice.run_size.sum()))
    numbered = Numbered(gatherer)
    product = composed(lattice, numbered)
    runs = product.lattice.runs()
    moves, which = number_distinct(
        traced(numbered, product.memory, runs) * len(pieces) + runs.values
    )
    asked = (divmod(move, len(pieces)) for move in moves.tolist())
    written = Ragged.of([gatherer.move(numbered.memories[m], piece)[1] for m, piece in asked])
    lattice = product.lattice.with_runs(Ragged(which, runs.offsets).respelled(written)).folded()
    # One label an arc and back again: that gives each arc its step, and ends runs at a BOUNDARY.
    steps = relabeller.vocabulary().steps
    return to_lattice(unfolded(lattice), steps, starts=lattice.starts).folded()


def _looking_ahead(lattice: Lattice, place_of: Ints, first_mark: int) -> Lattice:
    """The same paths, each run followed by a mark that tells what kind of place comes next.

    So a word is let go before the choice of the next, and does not multiply that choice's states.
    """
    states, places = lattice.states, np.arange(_PLACES)
    spoken, silent = np.flatnonzero(lattice.run_size), np.flatnonzero(lattice.run_size == 0)
    knowing = states + np.arange(states)[:, None] * len(places) + places  # [states, places]
    place = place_of[lattice.labels[lattice.run_start[spoken]]] % _PLACES
    plain = np.delete(np.arange(states), FINAL)
    source = [knowing[lattice.source[spoken], place], knowing[lattice.source[silent]].ravel()]
    target = [lattice.target[spoken], knowing[lattice.target[silent]].ravel()]
    source, target = [*source, plain.repeat(len(places))], [*target, knowing[plain].ravel()]
    runs = Ragged.join([lattice.runs(), Ragged.of([[first_mark + p] for p in places.tolist()])])
    rows = np.concatenate(
        [spoken, silent.repeat(len(places)), np.tile(lattice.arcs + places, len(plain))]
    )
    order = np.argsort(np.concatenate(source), kind="stable")
    rows, cost = rows[order], np.append(lattice.cost, np.zeros(len(places)))
    widened = lattice.rewired(
        np.zeros_like(rows),
        np.concatenate(source)[order],
        np.concatenate(target)[order],
        knowing.max() + 1,
    )
    return replace(widened.with_runs(runs.take(rows)), cost=cost[rows]).trimmed()


class _Gatherer(Acceptor[_Gathered]):
    start = ((), b"", True)

    def __init__(self, pieces: Sequence[Piece], relabeller: Relabeller, most_moves: int) -> None:
        self._pieces, self._relabeller, self._moves_left = pieces, relabeller, most_moves
        self.move = cache(self._move)

    def step(self, memory: _Gathered, label: int) -> tuple[_Gathered, float]:
        return self.move(memory, label)[0], 0.0

    def _move(self, memory: _Gathered, label: int) -> tuple[_Gathered, list[int]]:
        """What is gathered after a piece, and the labels that it lets go."""
        self._moves_left -= 1
        if self._moves_left < 0:
            raise TooLargeError(
                f"It spells over {_SPARE_MOVES:,} beginnings of new words, or endlessly many. "
                "Keep a space in each of its loops, or give it a symbol table."
            )
        (before, text, is_first), piece, written = memory, self._pieces[label], []
        if piece.place == _END:
            written = self._relabeller.labels(before, text, is_first=is_first, is_last=True)
            return self.start, [*written, BOUNDARY]
        if piece.place and self._may_cut(before, text, piece.place):
            written = self._relabeller.labels(before, text, is_first=is_first)
            before, text, is_first = (), b"", is_first and not written
        apart = b" " * (piece.is_word and text.decode(errors="ignore")[-1:].isalnum())
        return (before + piece.begins, text + apart + piece.text, is_first), written

    def _may_cut(self, before: tuple[Written, ...], text: bytes, place: int) -> bool:
        original = self._relabeller.printed(before).encode()
        if (text == original and place != CHANGED) or place == WHITE_SPACE | UNCHANGED:
            return True
        if self._relabeller.has_places(before):
            return False
        if place == WHITE_SPACE:
            return not (len(before) == 1 and original.startswith(text))  # inside a token
        shown = text.decode(errors="replace")
        is_whole = bool(shown[-1:].strip()) and "\ufffd" not in shown
        return is_whole and (len(before) >= _MOST_JOINED or self._relabeller.ends_word(shown))
