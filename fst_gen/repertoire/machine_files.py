"""Opening the machines that users bring: OpenFst files, members of archives, and ARPA files."""

import os
import re
from pathlib import Path

from fst_gen.errors import FstGenError, did_you_mean
from fst_gen.machine.fstfile import FAR_MAGICS, PlainFst, far_members, unpack
from fst_gen.machine.openfst import from_pynini, is_fst
from fst_gen.text.files import FST_MAGIC, PathLike, peek, peek_text, read_bytes, suffix_of

_ARPA_PREAMBLE = 10_000  # the most characters before the data


def file_and_member(name: PathLike) -> tuple[str, str | None]:
    """The two parts of FILE.far:NAME. Any other name is all file."""
    file, colon, member = os.fspath(name).partition(".far:")
    return (
        (f"{file}.far", member) if colon and not os.path.lexists(name) else (os.fspath(name), None)
    )


def is_machine_file(name: PathLike) -> bool:
    file = file_and_member(name)[0]
    return peek(file).startswith((FST_MAGIC, *FAR_MAGICS)) or file.lower().endswith(
        (".fst", ".far")
    )


def is_arpa(text: str) -> bool:
    return re.search(r"(?m)^[ \t]*\\data\\[ \t]*$", text[:_ARPA_PREAMBLE]) is not None


def is_arpa_file(path: PathLike) -> bool:
    """By its name, or by how it begins, plain or gzipped."""
    return suffix_of(path) == ".arpa" or is_arpa(peek_text(path, _ARPA_PREAMBLE))


def open_machine(source: object) -> tuple[str, PlainFst]:
    """What messages call a `pynini.Fst` or a file, and the machine itself."""
    if is_fst(source):
        return "the FST", from_pynini(source)  # type: ignore[arg-type]
    if not isinstance(source, str | os.PathLike):
        raise FstGenError(
            f"Give a pynini.Fst or the name of a file, not a {type(source).__name__}."
        )
    name, (file, member) = os.fspath(source), file_and_member(source)
    data = read_bytes(file)
    if data.startswith(FAR_MAGICS):
        members = far_members(data, file)
        if member not in members and (member is not None or len(members) != 1):
            listed = ", ".join(list(members)[:20]) + ", ..." * (len(members) > 20) or "nothing"
            problem = (
                f"it has no member {member!r}.{did_you_mean(member, members)}"
                if member
                else "this is an archive."
            )
            raise FstGenError(
                f"{file}: {problem} It holds {listed}. Name one as {Path(file).name}:NAME."
            )
        data = members[member] if member is not None else members.popitem()[1]
    return name, unpack(data, name)
