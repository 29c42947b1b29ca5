"""Model files: a JSON tree and its arrays, checked against a checksum and mapped from disk.

    magic (8 bytes), version (u32), CRC-32 of the rest (u32), file size (u64), tree size (u64),
    the tree, then the arrays, each starting at a multiple of 64 bytes.

Only `Storable` classes can come out of a file, so opening one runs no code from it. Their names
and fields are part of the format: a change to either needs a new version and a migration.
"""

import dataclasses
import json
import mmap
import os
import struct
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fst_gen.arrays import Array
from fst_gen.errors import FstGenError
from fst_gen.storable import KINDS, Storable, class_of_kind
from fst_gen.text.files import FST_MAGIC, MODEL_MAGIC, PathLike, explaining, peek
from fst_gen.text.writing import refuse_to_replace_source, write_atomically

if TYPE_CHECKING:
    import pynini

VERSION = 2
_PREAMBLE = struct.Struct("<8sIIQQ")
_ALIGNMENT = 64

_RENAMED_SINCE_VERSION_1 = {"Leanings": "RecordWeights", "leanings": "record_weights"}


def save(
    thing: Storable, path: PathLike, to_fst: "Callable[..., pynini.Fst]", arc_type: str | None
) -> None:
    """Write a model file or, if the name ends in .fst, a plain OpenFst acceptor."""
    if not (Path(path).is_file() and peek(path).startswith((MODEL_MAGIC, FST_MAGIC))):
        refuse_to_replace_source(path, thing.made_from())
    if Path(path).suffix.lower() == ".fst":
        parts: list[bytes | Array] = [to_fst(arc_type=arc_type or "log").write_to_string()]
    elif arc_type:
        raise FstGenError(f"{path}: --arc-type is for OpenFst files. End the name in .fst.")
    else:
        parts = _model_parts(thing)
    with write_atomically(path) as file:
        for part in parts:
            file.write(part)  # type: ignore[arg-type]


def _model_parts(thing: object) -> list[bytes | Array]:
    packer = _Packer()
    tree = json.dumps(packer.pack(thing), separators=(",", ":")).encode()
    tree += b" " * (-(_PREAMBLE.size + len(tree)) % _ALIGNMENT)
    checksum = zlib.crc32(tree)
    for part in packer.parts:
        checksum = zlib.crc32(part if isinstance(part, bytes) else part.data, checksum)
    size = _PREAMBLE.size + len(tree) + packer.size
    return [_PREAMBLE.pack(MODEL_MAGIC, VERSION, checksum, size, len(tree)), tree, *packer.parts]


class _Packer:
    def __init__(self) -> None:
        self.parts: list[bytes | Array] = []
        self.size = 0
        self._offsets: dict[int, tuple[int, Array]] = {}  # holds each array, so its id stays unique

    def pack(self, value: Any) -> Any:
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            return {"array": [value.dtype.str, value.shape, self._place(value)]}
        if isinstance(value, list | tuple):
            return [self.pack(item) for item in value]
        if isinstance(value, frozenset):
            return {"set": sorted(value)}
        if isinstance(value, Mapping):
            return {"map": [[key, self.pack(item)] for key, item in value.items()]}
        cls: Any = type(value)
        is_ours = KINDS.get(cls.__name__) is cls
        if not (is_ours and (dataclasses.is_dataclass(cls) or hasattr(cls, "to_stored"))):
            raise FstGenError(
                f"{value} is Python code, which a model file cannot hold. "
                "Save the model without it, and compose it again after loading."
            )
        if hasattr(value, "to_stored"):
            fields = value.to_stored()
        else:
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(cls)}
        fields |= {
            name: _without_folders(fields[name]) for name in cls.names_of_files & fields.keys()
        }
        return {
            "kind": cls.__name__,
            "fields": {name: self.pack(item) for name, item in fields.items()},
        }

    def _place(self, array: Array) -> int:
        if id(array) not in self._offsets:
            self._offsets[id(array)] = (self.size, array)
            padding = bytes(-array.nbytes % _ALIGNMENT)
            self.parts += [np.ascontiguousarray(array).reshape(-1).view(np.uint8), padding]
            self.size += array.nbytes + len(padding)
        return self._offsets[id(array)][0]


def _without_folders(names: str | Sequence[str]) -> str | list[Any]:
    if not isinstance(names, str):
        return list(map(_without_folders, names))
    return ", ".join(part.rstrip(os.sep).rpartition(os.sep)[2] for part in names.split(", "))


def open_model(path: PathLike) -> object:
    """What `save` wrote. Its arrays stay on disk, and are read as they are needed."""
    with explaining(path, "read"), Path(path).open("rb") as file:
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    damaged = f"{path}: the model file is {{}}. Copy or compile it again."
    if len(data) < _PREAMBLE.size:
        raise FstGenError(damaged.replace("{}", "cut short"))
    _, version, checksum, size, tree_size = _PREAMBLE.unpack_from(data)
    if version > VERSION:
        raise FstGenError(
            f"{path}: version {version} of the model format is newer than this fst-gen, "
            f"which reads version {VERSION}. Upgrade fst-gen."
        )
    if len(data) < size:
        raise FstGenError(damaged.replace("{}", "cut short"))
    body = data[_PREAMBLE.size :]
    try:
        if version < 1 or len(data) != size or zlib.crc32(body) != checksum:
            raise ValueError("the checksum differs")
        if (_PREAMBLE.size + tree_size) % _ALIGNMENT:
            raise ValueError("the tree has the wrong size")
        migrate = _from_version_1 if version == 1 else None
        return _unpack(json.loads(bytes(body[:tree_size]), object_hook=migrate), body[tree_size:])
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise FstGenError(damaged.replace("{}", "damaged")) from error


def _from_version_1(node: dict[str, Any]) -> dict[str, Any]:
    """A model's fitted work is left out, since it follows from the author and the reviewers."""
    if "kind" in node:
        node["kind"] = _RENAMED_SINCE_VERSION_1.get(node["kind"], node["kind"])
    node.pop("stored", None)
    return {_RENAMED_SINCE_VERSION_1.get(key, key): value for key, value in node.items()}


def _unpack(tree: Any, arrays: memoryview) -> Any:
    match tree:
        case list():
            return [item if isinstance(item, str) else _unpack(item, arrays) for item in tree]
        case {"array": [dtype, shape, offset]}:
            return np.frombuffer(arrays, dtype, int(np.prod(shape)), offset).reshape(shape)
        case {"set": items}:
            return frozenset(items)
        case {"map": items}:
            return {key: _unpack(item, arrays) for key, item in items}
        case {"kind": kind, "fields": fields}:
            made = class_of_kind(kind)
            values = {name: _unpack(item, arrays) for name, item in fields.items()}
            return getattr(made, "from_stored", made)(**values)
    return tree
