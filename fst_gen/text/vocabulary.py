"""The meaning of each integer label."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fst_gen.arrays import Bools, Ints, Ragged
from fst_gen.labels import BOUNDARY, RESERVED
from fst_gen.storable import Storable
from fst_gen.text import tokens as rules
from fst_gen.text.tokens import Tokenizer
from fst_gen.text.typecase import Typecase


@dataclass(frozen=True, eq=False)
class Vocabulary(Storable):
    """Labels 0 and 1 are reserved. Two labels share a token if they are spaced differently.

    Unless `atomic`, a label may stand for several tokens, as the slot value "Burger King" does.
    """

    tokens: list[str]  # as written; "" for the reserved labels
    steps: Ints  # how much each label adds to the length of its sentence
    spacing: Ints  # bits defined in `text.tokens`
    tokenizer: Tokenizer
    atomic: bool = True

    @classmethod
    def of(
        cls,
        tokens: Sequence[str],
        tokenizer: Tokenizer = "natural",
        *,
        spacing: Sequence[int] | None = None,
        atomic: bool = True,
    ) -> "Vocabulary":
        """The vocabulary in which `tokens[i]` has label i + 2."""
        steps = [
            (token.isalnum() or rules.step_of(token, tokenizer))
            if atomic
            else sum(rules.step_of(t, tokenizer) for t in rules.split_tokens(token, tokenizer))
            for token in tokens
        ]
        if spacing is None:
            spacing = [0 if tokenizer == "letters" else rules.usual_spacing(t) for t in tokens]
        return cls(
            tokens=["", "", *tokens],
            steps=np.array([0, 0, *steps], np.int32),
            spacing=np.array([0, rules.SPACE_AFTER, *spacing], np.int8),
            tokenizer=tokenizer,
            atomic=atomic,
        )

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def unit(self) -> str:
        """What lengths are counted in."""
        return rules.unit_of_length(self.tokenizer)

    @property
    def symbols(self) -> list[str]:
        """The name of each label in an OpenFst symbol table."""
        return [*RESERVED, *self.tokens[len(RESERVED) :]]

    @property
    def symbols_name(self) -> str:
        """The name of that symbol table, which lets an exported machine keep its tokenizer."""
        return f"fst-gen:{self.tokenizer}"

    @cached_property
    def pieces(self) -> list[tuple[str, ...]]:
        """The folded tokens that each label stands for; none for the reserved labels."""
        if self.atomic:
            return [rules.folded_pieces(token) if token else () for token in self.tokens]
        return [rules.folded_tokens(token, self.tokenizer) for token in self.tokens]

    @cached_property
    def labels_with(self) -> dict[str, list[int]]:
        """For each folded token, the labels that hold it."""
        return labels_holding(self.pieces)

    @cached_property
    def in_tokens(self) -> tuple[Ragged, "Vocabulary"]:
        """Each label as labels of single tokens, however they are spaced; and their vocabulary."""
        numbers: dict[str, int] = {}
        runs = [
            [numbers.setdefault(token, len(numbers) + len(RESERVED)) for token in tokens]
            for tokens in (rules.split_tokens(value, self.tokenizer) for value in self.tokens)
        ]
        runs[BOUNDARY] = [BOUNDARY]
        return Ragged.of(runs), Vocabulary.of(list(numbers), self.tokenizer)

    @cached_property
    def fold_index(self) -> dict[str, int]:
        """A number for each folded form, in order of first appearance."""
        forms = dict.fromkeys(map(" ".join, self.pieces))
        return {form: number for number, form in enumerate(forms)}

    @cached_property
    def fold_ids(self) -> Ints:
        """For each label, the number of its folded form."""
        return np.array([self.fold_index[" ".join(piece)] for piece in self.pieces], np.int32)

    @cached_property
    def is_word(self) -> Bools:
        if self.tokenizer != "paper":
            return self.steps > 0
        return np.fromiter(map(rules.is_word, self.tokens), bool, len(self))

    @cached_property
    def in_bins(self) -> Bools:
        """The labels that diversity counts: words, or every token under `paper`."""
        return np.arange(len(self)) > BOUNDARY if self.tokenizer == "paper" else self.is_word

    @cached_property
    def sizes(self) -> Ints:
        """The characters of each token."""
        return np.fromiter(map(len, self.tokens), np.int32, len(self))

    @cached_property
    def has_sideless_quotes(self) -> bool:
        return rules.QUOTE in self.spacing

    @cached_property
    def typecase(self) -> Typecase:
        return Typecase(self.tokens)


def labels_holding(pieces: Sequence[Sequence[str]]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for label, tokens in enumerate(pieces):
        for token in tokens:
            found.setdefault(token, []).append(label)
    return found
