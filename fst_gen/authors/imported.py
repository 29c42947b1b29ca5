"""Any OpenFst machine, or a back-off model, as a sentence author."""

from dataclasses import replace

import numpy as np

from fst_gen.arrays import number_distinct
from fst_gen.authors.base import SentenceAuthor
from fst_gen.errors import FstGenError, naming
from fst_gen.labels import BOUNDARY, EPSILON, RESERVED
from fst_gen.machine.backoff import END, SPECIAL_WORDS, BackoffModel
from fst_gen.machine.counter import with_a_word
from fst_gen.machine.failure import without_failure_arcs
from fst_gen.machine.fstfile import PlainFst
from fst_gen.machine.lattice import Lattice
from fst_gen.machine.openfst import to_lattice
from fst_gen.repertoire import Repertoire
from fst_gen.repertoire.printed import Alphabet, characters_of
from fst_gen.repertoire.relabelling import Relabeller
from fst_gen.repertoire.words import WHITE_SPACE, Piece, in_words
from fst_gen.text.tokens import TOKENIZERS, Tokenizer, clean
from fst_gen.text.vocabulary import Vocabulary


def import_fst(fst: PlainFst, name: str) -> SentenceAuthor:
    """Each output symbol is a token, a final state ends the sentence, and a weight is −ln p."""
    if model := BackoffModel.of_fst(fst, least_states=1):
        return import_backoff(model, name)
    with naming(name):
        if fst.symbols is None and fst.input_symbols is not None:
            raise FstGenError(
                "It has a symbol table for its input only. Attach one for its output."
            )
        vocabulary, lattice = _of_characters(fst) if fst.symbols is None else _of_symbols(fst)
        return SentenceAuthor.of(name, vocabulary, lattice)


def import_backoff(model: BackoffModel, name: str) -> SentenceAuthor:
    """The model's sentences with their exact odds, but for those with `<unk>` or with no word."""
    vocabulary = _vocabulary(model.words[len(SPECIAL_WORDS) :], "natural")
    labels = np.append([-1] * len(SPECIAL_WORDS), np.arange(len(RESERVED), len(vocabulary)))
    labels[END] = BOUNDARY
    lattice = with_a_word(without_failure_arcs(model, labels, vocabulary.steps), vocabulary.steps)
    with naming(name):
        if not lattice.arcs:
            raise FstGenError("The model has no sentence: it never gives </s> after a word.")
        offer = Repertoire(name, vocabulary, lattice).reworded(vocabulary, lattice, ambiguous=False)
    return SentenceAuthor(name, vocabulary, offer.lattice)


def _vocabulary(symbols: list[str], tokenizer: Tokenizer) -> Vocabulary:
    return Vocabulary.of(
        [" ".join(clean(s).split()) or " " for s in symbols], tokenizer, atomic=False
    )


def _of_symbols(fst: PlainFst) -> tuple[Vocabulary, Lattice]:
    alphabet, (keys, key_of_arc) = Alphabet("symbols", fst.symbols), number_distinct(fst.label)
    # The whole table is kept, so that labels stay as they are wherever they can.
    tokens = {
        key: alphabet.piece(key).decode() for key in sorted({*keys.tolist(), *(fst.symbols or ())})
    }
    spoken = {key: token for key, token in tokens.items() if token}
    label_of = {key: label for label, key in enumerate(spoken, len(RESERVED))}
    labels = np.array([label_of.get(key, EPSILON) for key in keys.tolist()], int)[key_of_arc]
    recorded = [t for t in TOKENIZERS if fst.symbols_name == f"fst-gen:{t}"]
    vocabulary = _vocabulary(list(spoken.values()), recorded[0] if recorded else "natural")
    return vocabulary, to_lattice(replace(fst, label=labels), vocabulary.steps, ending=BOUNDARY)


def _of_characters(fst: PlainFst) -> tuple[Vocabulary, Lattice]:
    """A machine with no symbol table spells its strings as `pynini.accep` does."""
    alphabet = characters_of(replace(fst, input_label=None))
    keys, label = number_distinct(np.append(EPSILON, fst.label))
    texts = [alphabet.piece(key) for key in keys[1:].tolist()]
    if any(text < b" " and not text.isspace() for text in texts):
        raise FstGenError(
            "The machine has no symbol table, and its labels are not those of text. "
            "Attach a symbol table with one symbol for each word."
        )
    relabeller = Relabeller(Vocabulary.of([], "lines"), {})
    pieces = [Piece(text, place=WHITE_SPACE * text.isspace()) for text in texts]
    lattice = in_words(replace(fst, label=label[1:]), pieces, relabeller)
    return relabeller.vocabulary(), with_a_word(lattice, relabeller.vocabulary().steps)
