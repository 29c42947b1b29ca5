"""Any OpenFst machine as a sentence author."""

from dataclasses import replace

import numpy as np

from fst_gen.authors.base import SentenceAuthor
from fst_gen.errors import FstGenError, TooLargeError
from fst_gen.labels import BOUNDARY, EPSILON, RESERVED
from fst_gen.machine.fstfile import PlainFst
from fst_gen.machine.lattice import FINAL, START, Lattice
from fst_gen.machine.openfst import to_lattice, to_pynini, unfolded
from fst_gen.machine.semiring import COUNTING
from fst_gen.machine.sweep import totals
from fst_gen.text.corpus import Source, tokenize_sources
from fst_gen.text.tokens import TOKENIZERS, Tokenizer, clean
from fst_gen.text.vocabulary import Vocabulary

MAX_BYTE_STRINGS = 200_000


def import_fst(fst: PlainFst, name: str) -> SentenceAuthor:
    """Each symbol is a token, a final state ends the sentence, and weights are read as −ln p."""
    try:
        vocabulary, lattice = _of_bytes(fst) if fst.symbols is None else _of_symbols(fst)
        return SentenceAuthor.of(name, vocabulary, lattice)
    except FstGenError as error:
        raise FstGenError(f"{name}: {error}") from error


def _of_symbols(fst: PlainFst) -> tuple[Vocabulary, Lattice]:
    assert fst.symbols is not None
    keys, key_of_arc = np.unique(fst.label, return_inverse=True)
    if unknown := set(keys.tolist()) - {EPSILON, *fst.symbols}:
        raise FstGenError(f"Label {min(unknown)} is not in the symbol table. Attach the right one.")
    silent = {key for key, symbol in fst.symbols.items() if symbol in ("<s>", RESERVED[BOUNDARY])}
    # The whole table is kept, so that labels stay as they are wherever they can.
    spoken = sorted(fst.symbols.keys() - silent - {EPSILON})
    label_of = {key: label for label, key in enumerate(spoken, len(RESERVED))}
    labels = np.array([label_of.get(key, EPSILON) for key in keys.tolist()], int)[key_of_arc]

    recorded = [t for t in TOKENIZERS if fst.symbols_name == f"fst-gen:{t}"]
    tokenizer: Tokenizer = recorded[0] if recorded else "natural"
    tokens = [" ".join(clean(fst.symbols[key]).split()) for key in spoken]
    vocabulary = Vocabulary.of(tokens, tokenizer, atomic=False)
    return vocabulary, to_lattice(replace(fst, label=labels), vocabulary.steps, ending=BOUNDARY)


def _of_bytes(fst: PlainFst) -> tuple[Vocabulary, Lattice]:
    """A machine with no symbol table spells its strings in bytes, as `pynini.accep` makes them."""
    advice = "Attach a symbol table with one symbol for each word."
    if fst.label.max(initial=0) > 255:
        raise FstGenError(
            f"The machine has no symbol table, and its labels are not bytes. {advice}"
        )
    spelled = to_lattice(fst, np.ones(256, np.int32))
    counts = totals(spelled, COUNTING)
    if counts is None or counts[START] > MAX_BYTE_STRINGS:
        raise TooLargeError(f"The machine spells over {MAX_BYTE_STRINGS:,} byte strings. {advice}")
    lines, costs = [], []
    paths = to_pynini(unfolded(spelled), "log64").paths()
    while not paths.done():
        try:
            lines.append(" ".join(bytes(filter(None, paths.olabels())).decode().split()))
        except UnicodeDecodeError as error:
            raise FstGenError(f"The machine's labels do not spell UTF-8 text. {advice}") from error
        costs.append(float(paths.weight()))
        paths.next()

    passage = tokenize_sources([Source("its strings", "\n".join(lines))], "lines").passage
    if len(passage) != len(lines):
        raise FstGenError("One of the machine's strings has no words. Remove it.")
    target = np.arange(len(passage.labels)) + FINAL + 1
    source, cost = target - 1, np.zeros(len(target))
    source[passage.offsets[:-1]], cost[passage.offsets[:-1]] = START, costs
    target[passage.offsets[1:] - 1] = FINAL
    lattice = Lattice.from_arcs(source, passage.labels, target, cost, passage.vocabulary.steps)
    return passage.vocabulary, lattice
