"""OpenFst's binary format to and from arrays.

Packing the format with numpy is fifty times quicker than `add_arc`. Users' files are parsed here
and never by OpenFst, which aborts the process or allocates gigabytes on a damaged one.
"""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from fst_gen.arrays import Array, Floats, Ints, distinct, offsets_of, ranges
from fst_gen.errors import FstGenError
from fst_gen.storable import Storable

_FST_MAGIC, _SYMBOLS_MAGIC = 2125659606, 2125658996
FAR_MAGICS = tuple(struct.pack("<i", magic) for magic in (2125656924, 5656924))  # table, list
_HAS_INPUT_SYMBOLS, _HAS_OUTPUT_SYMBOLS, _ALIGNED = 1, 2, 4
_EXPANDED = 1  # the only property that is safe to claim: OpenFst trusts the others blindly
_WEIGHT_TYPES = {"standard": "<f4", "log": "<f4", "log64": "<f8"}


@dataclass(frozen=True)
class PlainFst(Storable):
    """A machine as OpenFst holds it: one label an arc, any start, any final states.

    A transducer's `label` and `symbols` are those of its output side.
    """

    start: int  # −1 if there are no states
    final_cost: Floats  # [states]; infinite where the state is not final
    source: Ints  # [arcs], sorted
    label: Ints
    target: Ints
    cost: Floats
    symbols: dict[int, str] | None = None
    symbols_name: str = ""
    input_label: Ints | None = None  # None for an acceptor
    input_symbols: dict[int, str] | None = None
    arc_type: str = "log"

    @property
    def has_weights(self) -> bool:
        return bool(self.cost.any() or self.final_cost[self.final_cost < np.inf].any())

    @property
    def is_transducer(self) -> bool:
        return self.input_label is not None

    def input_side(self) -> "PlainFst":
        """The acceptor of what it reads."""
        if self.input_label is None:
            return self
        return replace(self, label=self.input_label, symbols=self.input_symbols, input_label=None)


def _arc_dtype(weight: str) -> np.dtype[Any]:
    fields = [("input", "<i4"), ("output", "<i4"), ("cost", weight), ("target", "<i4")]
    return np.dtype(fields, align=True)


def _state_dtype(weight: str) -> np.dtype[Any]:
    counts = [(name, "<u4") for name in ("first", "arcs", "input_epsilons", "output_epsilons")]
    return np.dtype([("final_cost", weight), *counts], align=True)


def pack(fst: PlainFst, arc_type: str = "log") -> bytes:
    """The bytes of a "const" FST."""
    if arc_type not in _WEIGHT_TYPES:
        raise FstGenError(f"There is no --arc-type {arc_type}. Choose log or standard.")
    states = np.zeros(len(fst.final_cost), _state_dtype(_WEIGHT_TYPES[arc_type]))
    states["final_cost"] = fst.final_cost
    states["arcs"] = np.bincount(fst.source, minlength=len(states))
    states["first"] = offsets_of(states["arcs"])[:-1]
    arcs = np.zeros(len(fst.label), _arc_dtype(_WEIGHT_TYPES[arc_type]))
    for side, label in (("input", fst.input_side().label), ("output", fst.label)):
        arcs[side] = label
        states[f"{side}_epsilons"] = np.bincount(fst.source[label == 0], minlength=len(states))
    arcs["cost"], arcs["target"] = fst.cost, fst.target

    symbols, flags = b"", 0
    if fst.symbols is not None:
        flags = _HAS_INPUT_SYMBOLS | _HAS_OUTPUT_SYMBOLS
        symbols = struct.pack("<i", _SYMBOLS_MAGIC) + _string(fst.symbols_name)
        symbols += struct.pack("<qq", max(fst.symbols) + 1, len(fst.symbols))
        symbols += b"".join(_string(s) + struct.pack("<q", key) for key, s in fst.symbols.items())
    header = struct.pack("<i", _FST_MAGIC) + _string("const") + _string(arc_type)
    header += struct.pack("<iiQqqq", 2, flags, _EXPANDED, fst.start, len(states), len(arcs))
    return b"".join([header, symbols, symbols, states.tobytes(), arcs.tobytes()])


def _string(text: str) -> bytes:
    data = text.encode()
    return struct.pack("<i", len(data)) + data


def unpack(data: bytes, name: str) -> PlainFst:
    """A "vector" or "const" FST, with every size and index checked."""
    with _whole(name):
        return _Reader(data, name).fst()


def far_members(data: bytes, name: str) -> dict[str, bytes]:
    """The bytes of each FST in an archive, by its key."""
    if not data.startswith(FAR_MAGICS[0]):
        raise FstGenError(f"{name}: this FAR is an stlist. Convert it to the usual sttable.")
    with _whole(name):
        reader, (count,) = _Reader(data, name), struct.unpack_from("<q", data, len(data) - 8)
        reader.position = index = len(data) - 8 * (count + 1)
        _require(8 < index < len(data), "it is cut short")
        members = {}
        for start, end in pairwise([*reader.array(np.dtype("<i8"), count).tolist(), index - 8]):
            _require(0 < start < end, "its index is damaged")
            reader.position = start
            key = reader.string()
            members[key] = data[reader.position : end]
        return members


@contextmanager
def _whole(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, struct.error, OverflowError) as error:
        raise FstGenError(
            f"{name}: not a whole OpenFst file ({error}). Write or copy it again."
        ) from error


class _Reader:
    def __init__(self, data: bytes, name: str) -> None:
        self.data, self.name, self.position = data, name, 0

    def numbers(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(layout, self.data, self.position)
        self.position += struct.calcsize(layout)
        return values

    def array(self, dtype: np.dtype[Any], count: int) -> Array:
        _require(0 <= count * dtype.itemsize <= len(self.data) - self.position, "it is cut short")
        values = np.frombuffer(self.data, dtype, count, self.position)
        self.position += values.nbytes
        return values

    def string(self) -> str:
        return self.array(np.dtype("u1"), *self.numbers("<i")).tobytes().decode()

    def symbol_table(self) -> tuple[str, dict[int, str]]:
        _require(self.numbers("<i") == (_SYMBOLS_MAGIC,), "a symbol table is damaged")
        name, (_, count) = self.string(), self.numbers("<qq")
        entries = ((self.string(), self.numbers("<q")[0]) for _ in range(count))
        return name, {key: symbol for symbol, key in entries}

    def fst(self) -> PlainFst:
        _require(self.numbers("<i") == (_FST_MAGIC,), "it does not begin like one")
        fst_type, arc_type = self.string(), self.string()
        version, flags, _, start, state_count, arc_count = self.numbers("<iiQqqq")
        if fst_type not in {"vector", "const"} or arc_type not in _WEIGHT_TYPES or version > 2:
            raise FstGenError(
                f"{self.name}: cannot read version {version} of a {fst_type[:20]!r} FST with "
                f"{arc_type[:20]!r} arcs. Convert it to a vector FST with standard or log arcs."
            )
        sides = (_HAS_INPUT_SYMBOLS, _HAS_OUTPUT_SYMBOLS)
        tables = [self.symbol_table() if flags & side else ("", None) for side in sides]
        weight = _WEIGHT_TYPES[arc_type]
        if fst_type == "const":
            aligned = bool(flags & _ALIGNED) or version == 1
            final_cost, degree, arcs = self.const_body(weight, state_count, arc_count, aligned)
        else:
            final_cost, degree, arcs = self.vector_body(weight, state_count)

        label, target = arcs["output"].astype(np.int64), arcs["target"].astype(np.int64)
        _require(self.position == len(self.data), "its size does not match its header")
        _require(-1 <= start < len(degree), "its start state does not exist")
        _require(((target >= 0) & (target < len(degree))).all(), "an arc leads nowhere")
        _require((label >= 0).all() and (arcs["input"] >= 0).all(), "a label is negative")
        for costs in (final_cost, arcs["cost"]):
            _require((costs > -np.inf).all(), "a weight is not a number")
        (input_name, input_symbols), (name, symbols) = tables
        source = np.repeat(np.arange(len(degree)), degree)
        parts = start, final_cost.astype(float), source, label, target, arcs["cost"].astype(float)
        used = distinct(label).tolist()
        is_renamed = (
            symbols
            and input_symbols
            and any(symbols.get(n) != input_symbols.get(n) for n in used if n)
        )
        if (arcs["input"] == label).all() and not is_renamed:
            return PlainFst(*parts, symbols or input_symbols, name or input_name, arc_type=arc_type)
        return PlainFst(
            *parts, symbols, name, arcs["input"].astype(np.int64), input_symbols, arc_type
        )

    def const_body(
        self, weight: str, state_count: int, arc_count: int, aligned: bool
    ) -> tuple[Floats, Ints, Array]:
        self.position += -self.position % 16 * aligned
        states = self.array(_state_dtype(weight), state_count)
        self.position += -self.position % 16 * aligned
        arcs = self.array(_arc_dtype(weight), arc_count)
        degree = states["arcs"].astype(np.int64)
        _require(degree.sum() == arc_count, "its arcs do not add up")
        return states["final_cost"], degree, arcs

    def vector_body(self, weight: str, state_count: int) -> tuple[Floats, Ints, Array]:
        arc_dtype = np.dtype([field for field in _arc_dtype(weight).descr if field[0]])  # packed
        layout = "<dq" if weight == "<f8" else "<fq"
        final_costs, degrees, starts = [], [], []
        while self.position < len(self.data):
            final_cost, degree = self.numbers(layout)
            final_costs.append(final_cost)
            degrees.append(degree)
            starts.append(self.position)
            self.position += degree * arc_dtype.itemsize
            _require(degree >= 0 and self.position <= len(self.data), "it is cut short")
        _require(state_count in {-1, len(degrees)}, "it is cut short")
        degree = np.array(degrees, np.int64)
        words = ranges(np.array(starts, np.int64) // 4, degree * arc_dtype.itemsize // 4)
        shift = starts[0] % 4 if starts else 0
        body = np.frombuffer(self.data, "<u4", (len(self.data) - shift) // 4, shift)
        return np.array(final_costs), degree, body[words].view(arc_dtype)


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
