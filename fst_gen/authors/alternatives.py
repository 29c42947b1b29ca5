"""A file of alternatives: one JSON object a line, of which exactly one option is printed."""

import math
from typing import Any

from fst_gen.authors.grammar.author import GrammarAuthor
from fst_gen.authors.grammar.code import CONTROL
from fst_gen.authors.grammar.loading import Files
from fst_gen.authors.grammar.syntax import Choice, Grammar, Item, Literal, Place, Rule, Sign
from fst_gen.errors import FstGenError, did_you_mean
from fst_gen.text.numbers import as_number
from fst_gen.text.records import as_record, json_objects

MAX_CHOICES = 2_000
_EXAMPLE = '{"options": ["One wording.", "Another."], "weights": [2, 1]}'


class AlternativesAuthor(GrammarAuthor):
    """The file is a grammar of one rule, in another notation."""

    @staticmethod
    def read(text: str, source: str, files: Files) -> Grammar:
        """The choices in a row, with a space between one and the next."""
        wording: list[Item] = []
        for count, (place, line) in enumerate(json_objects(text, source), 1):
            if count > MAX_CHOICES:
                raise FstGenError(
                    f"{place}: the limit is {MAX_CHOICES:,} choices. Divide the file."
                )
            wording += [Sign.SPACE, _choice(line, place)]
        if not wording:
            raise FstGenError(f"{source}: there are no choices. Write them like {_EXAMPLE}.")
        rule = Rule("document", Choice((tuple(wording),), (1.0,)), Place(source, 1, 1))
        return Grammar(source, text, {rule.name: rule}, keeps_lines=False)


def _choice(line: Any, place: str) -> Choice:
    fields = {name.casefold(): value for name, value in as_record(line, place).items()}
    options = fields.get("options")
    if not (isinstance(options, list) and options and all(isinstance(o, str) for o in options)):
        raise FstGenError(
            f'{place}: "options" must be a list of wordings, as in {_EXAMPLE}. '
            "If this file holds records, give it to a grammar with --data."
        )
    for name in fields.keys() - {"options", "weights"}:
        if hint := did_you_mean(name, ["weights"]):
            raise FstGenError(f"{place}: there is no key {name!r}.{hint}")
    if control := CONTROL.search("".join(map(str, options))):
        raise FstGenError(
            f"{place}: an option holds the control character {control[0]!r}. Remove it."
        )

    given = fields.get("weights") or ["1"] * len(options)
    numbers = [as_number(str(weight)) for weight in given] if isinstance(given, list) else []
    weights = [float(n) for n in numbers if n is not None and 0 <= float(n) < math.inf]
    if not (len(weights) == len(numbers) == len(options) and any(weights)):
        raise FstGenError(
            f'{place}: "weights" must be {len(options)} numbers, one for each option, none '
            "below 0 and not all 0. Correct them, or leave them out."
        )
    possible = [(str(o), w / max(weights)) for o, w in zip(options, weights, strict=True) if w]
    return Choice(
        tuple((Literal(option),) if option else () for option, _ in possible),
        tuple(weight for _, weight in possible),
    )
