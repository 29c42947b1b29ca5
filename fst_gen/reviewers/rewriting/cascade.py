"""Joining transducers that follow each other, which is far quicker than applying each in turn."""

from fst_gen.machine.fstfile import PlainFst
from fst_gen.machine.openfst import from_pynini, to_pynini
from fst_gen.repertoire.printed import characters_of

_MOST_ARCS = 500_000


def cascade(first: PlainFst, second: PlainFst) -> PlainFst | None:
    """Their composition, if it means the same: each gives a text one output, in the same labels."""
    both = first, second
    if any(fst.symbols or fst.input_symbols or len(fst.label) > _MOST_ARCS for fst in both):
        return None
    if characters_of(first) != characters_of(second) or not _is_unambiguous(second):
        return None
    if not _is_unambiguous(first):
        return None
    return from_pynini(to_pynini(first) @ to_pynini(second))


def _is_unambiguous(fst: PlainFst) -> bool:
    """Two paths for one input would add up their weights, or meet in the machine's own square."""
    inputs = to_pynini(fst.input_side()).rmepsilon()
    plain = from_pynini(inputs)
    return not plain.has_weights and len(from_pynini(inputs @ inputs).label) == len(plain.label)
