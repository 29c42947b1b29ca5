"""A repertoire composed with a transducer by pynini, keeping the output side."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fst_gen.arrays import Ints, Ragged, number_distinct, owners
from fst_gen.errors import FstGenError, TooLargeError
from fst_gen.labels import EPSILON
from fst_gen.machine.acceptor import Scaled
from fst_gen.machine.counter import with_a_word
from fst_gen.machine.fstfile import PlainFst
from fst_gen.machine.lattice import Lattice, backward_layers
from fst_gen.machine.openfst import from_pynini, to_pynini, unfolded
from fst_gen.machine.product import traced
from fst_gen.machine.semiring import LOG
from fst_gen.machine.sweep import totals
from fst_gen.repertoire import Repertoire
from fst_gen.repertoire.printed import Alphabet, Spacing, reader
from fst_gen.repertoire.relabelling import Relabeller, Written
from fst_gen.repertoire.words import CHANGED, UNCHANGED, WHITE_SPACE, Piece, in_words
from fst_gen.text.tokens import SPACE_BEFORE, SPACED, is_word, usual_spacing

log = logging.getLogger("fst_gen")

MAX_SPELLED = 20_000_000
_MOST_IN_A_BLOCK = 2_000_000
_ENTRANCE = 2**31 - 2


def transduced(
    repertoire: Repertoire, fst: PlainFst, alphabets: Sequence[Alphabet], name: str
) -> Repertoire:
    """Each text's probability is shared among its outputs, in proportion to their weights."""
    _check_size(repertoire)
    inputs = _inputs(fst)
    reading = reader(inputs, alphabets[0], repertoire)
    # Dividing by the weight of all of a text's outputs also drops the texts that have none.
    accepted = repertoire.product(Scaled(reading, -1))
    _check_size(replace(repertoire, lattice=accepted.lattice))
    own_cost = repertoire.lattice.cost[accepted.origin]
    _report_rejected(repertoire, accepted.lattice.with_cost(own_cost), reading.rows, inputs, name)

    runs = accepted.lattice.runs()
    typed = traced(reading.spacing, accepted.memory % Spacing.STATES, runs)
    rows, which = number_distinct(2 * runs.values + reading.spacing.spaced(typed, runs.values))
    # A unit is one label of the transducer's alphabet, at one place in one of these rows. The
    # author's machine reads units and writes those labels, so the result tells what became of each.
    spelled = reading.rows.take(rows)
    sizes = np.maximum(spelled.sizes, 1)  # an unprinted label has a unit too, which writes nothing
    keys = np.insert(spelled.values, spelled.offsets[:-1][spelled.sizes == 0], EPSILON)
    units = Ragged(np.arange(len(keys)) + 1, np.append(0, np.cumsum(sizes)))
    lattice = accepted.lattice.with_runs(Ragged(which, runs.offsets).respelled(units))
    result, starts = _composed(lattice, np.pad(keys, (1, 0)), fst)

    pairs, label = number_distinct(np.append(0, result.input_side().label << 32 | result.label))
    pieces = _Pieces(repertoire, alphabets, rows[owners(units.offsets)], keys, units.offsets)
    relabeller = Relabeller(repertoire.vocabulary, repertoire.spans)
    made = [pieces.of(*divmod(pair, 2**32)) for pair in pairs[1:].tolist()]
    lattice = in_words(replace(result, label=label[1:]), made, relabeller, starts)
    vocabulary = relabeller.vocabulary()
    if not repertoire.holds_documents:
        lattice = with_a_word(lattice, vocabulary.steps)
        if not lattice.arcs:
            raise FstGenError(
                f"It leaves no word in any sentence of {repertoire.name}. Delete less."
            )
    return repertoire.reworded(vocabulary, lattice, relabeller.spans)


def _check_size(repertoire: Repertoire) -> None:
    """Before OpenFst runs out of memory, which aborts the process."""
    size = int((repertoire.vocabulary.sizes + 1)[repertoire.lattice.runs().values].sum())
    if size > (MAX_SPELLED if len(repertoire) == 1 else _MOST_IN_A_BLOCK):
        raise TooLargeError(
            f"{repertoire.name} would be spelled out in {size:,} characters, and the limit is "
            f"{MAX_SPELLED:,}. Use fewer rules, less text or a pruned model."
        )


def _inputs(fst: PlainFst) -> PlainFst:
    inputs = fst.input_side()
    inserts = inputs.label == EPSILON
    if backward_layers(fst.source[inserts], fst.target[inserts], len(fst.final_cost)) is None:
        raise FstGenError("It can go on writing for ever while it reads nothing. Bound that loop.")
    return inputs


def _report_rejected(
    repertoire: Repertoire, accepted: Lattice, spelling: Ragged, inputs: PlainFst, name: str
) -> None:
    lost = -np.expm1(np.asarray(totals(accepted, LOG))[accepted.starts])
    if lost.max() < 1e-7:
        return
    said = np.isin(np.arange(len(spelling)) // 2, repertoire.lattice.runs().values)
    unread = owners(spelling.offsets)[~np.isin(spelling.values, inputs.label)]
    examples = dict.fromkeys(repertoire.vocabulary.tokens[row // 2] for row in unread[said[unread]])
    cause = f" It cannot read {', '.join(map(repr, list(examples)[:3]))}." if examples else ""
    advice = (
        "A rule must pass on all that it does not change, as cdrewrite does over its sigma_star."
    )
    for who in np.flatnonzero(~accepted.has_path):
        raise FstGenError(f"It rejects every text of {repertoire.place(int(who))}.{cause} {advice}")
    share = f"{100 * lost.mean():.2g}% of the {repertoire.noun}s of {repertoire.name}"
    log.warning("%s rejects %s, which are left out.%s %s", name, share, cause, advice)


def _composed(lattice: Lattice, keys: Ints, fst: PlainFst) -> tuple[PlainFst, list[int]]:
    """pynini's composition, and its state for each start of the lattice."""
    import pynini

    plain, entrances = unfolded(lattice), len(keys) + np.arange(len(lattice.starts))
    left = PlainFst(  # OpenFst has a single start, so a unit of its own leads to each of ours
        start=len(plain.final_cost),
        final_cost=np.append(plain.final_cost, np.inf),
        source=np.append(plain.source, np.full(len(entrances), len(plain.final_cost))),
        label=np.pad(keys[plain.label], (0, len(entrances))),
        target=np.append(plain.target, lattice.starts),
        cost=np.pad(plain.cost, (0, len(entrances))),
        input_label=np.append(plain.label, entrances),
    )
    # The transducer must not write before an entrance, and should before any other silent unit.
    enter = len(fst.final_cost)
    right = PlainFst(
        start=enter,
        final_cost=np.append(fst.final_cost, np.inf),
        source=np.append(fst.source, enter),
        label=np.append(fst.label, EPSILON),
        target=np.append(fst.target, fst.start),
        cost=np.append(fst.cost, 0),
        input_label=np.append(fst.input_side().label, _ENTRANCE),
    )
    left.label[-len(entrances) :] = _ENTRANCE
    machines = to_pynini(left, "log64"), to_pynini(right, "log64").arcsort("ilabel")
    result = from_pynini(pynini.compose(*machines, compose_filter="alt_sequence", connect=False))
    units, is_entrance = result.input_side().label, result.source == result.start
    starts = result.target[is_entrance][np.argsort(units[is_entrance])].tolist()
    cost = np.where(is_entrance, np.inf, result.cost)
    return replace(result, cost=cost, input_label=units * ~is_entrance), starts


class _Pieces:
    """What each pair of a unit and an output label means as text."""

    def __init__(
        self,
        repertoire: Repertoire,
        alphabets: Sequence[Alphabet],
        rows: Ints,
        keys: Ints,
        firsts: Ints,
    ) -> None:
        self._tokens, (self._input, self._output) = repertoire.vocabulary.tokens, alphabets
        self._rows, self._keys, self._firsts = rows.tolist(), keys.tolist(), firsts

    def of(self, unit: int, output: int) -> Piece:
        begins: tuple[Written, ...] = ()
        text, was, spaced = self._output.piece(output), b"", False
        if unit:
            written, was = (
                Written(*divmod(self._rows[unit - 1], 2)),
                self._input.piece(self._keys[unit - 1]),
            )
            is_first = unit == 1 or self._rows[unit - 2] != self._rows[unit - 1]
            begins = (written,) * is_first
            spaced = (
                written.spaced
                if is_first
                else self._input.symbols is not None and self._is_spaced(unit)
            )
        may_touch = self._output.symbols is None or not text
        if (
            not may_touch
        ):  # symbols say nothing of spaces: a like token keeps that of the one it was
            token = text.decode()
            is_like = text == was or (is_word(token) and is_word(was.decode()))
            text = b" " * (spaced if is_like else usual_spacing(token) & SPACE_BEFORE) + text
            was = b" " * spaced + was
        place = WHITE_SPACE * text[:1].isspace() + UNCHANGED * bool(begins and text and text == was)
        place = place or CHANGED * bool(begins and was)
        apart = (
            not (may_touch or text[:1].isspace())
            and is_word(token)
            and usual_spacing(token) == SPACED
        )
        return Piece(text, begins, place, apart)

    def _is_spaced(self, unit: int) -> bool:
        """Whether a symbol other than the first of its label has a space before it there."""
        first = self._firsts[np.searchsorted(self._firsts, unit - 1, side="right") - 1]
        text, end = self._tokens[self._rows[unit - 1] // 2], 0
        for key in self._keys[first:unit]:
            token = self._input.piece(key).decode()
            start = max(text.find(token, end), end)
            is_spaced, end = start > end, start + len(token)
        return is_spaced
