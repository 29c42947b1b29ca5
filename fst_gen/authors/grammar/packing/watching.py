"""Which of a grammar's literals may be hidden: those that no reviewer could tell from others."""

import re
from collections.abc import Collection

from fst_gen.authors.grammar.analysis import call_graph, postorder
from fst_gen.authors.grammar.modifiers import modified
from fst_gen.authors.grammar.syntax import (
    AnyOrder,
    Call,
    Choice,
    Each,
    Grammar,
    Item,
    Literal,
    Modified,
    Recall,
    Sign,
    Wording,
    wordings,
)
from fst_gen.text.tokens import ENDS, clean, fold

# The smallest parts that a phrase is matched by: runs of letters, and any other character.
_LETTERS = r"[^\W_\u2e80-\U0010ffff]"
_UNIT = re.compile(rf"{_LETTERS}+|\S")
_MAY_END_SENTENCE = re.compile(rf"[{ENDS}](?![a-z\d])|\n")


class Watch:
    def __init__(self, grammar: Grammar, phrases: Collection[str]) -> None:
        units = [_UNIT.findall(fold(clean(phrase))) for phrase in phrases]
        self._units = {unit for phrase in units for unit in phrase}
        self._all_units = "\0".join(self._units)
        self._modifiers = {i.modifiers for i in grammar.items() if isinstance(i, Modified)}
        # An article within a phrase is settled by the word after it, which is watched too.
        self.sees_articles = any(phrase[-1:] in (["a"], ["an"]) for phrase in units)
        if self._units:
            self._units -= set() if self.sees_articles else {"a", "an"}
        self._glued = _Glue(grammar).literals if self._units else set()

    def may_hide(self, text: str, literal: Literal) -> bool:
        """Whether some text may be hidden, which is all or a part of a literal."""
        return stays_in_sentence(text, literal) and not self.sees(text, literal)

    def sees(self, text: str, literal: Literal) -> bool:
        if not self._units:
            return False
        forms = {text, *(modified(text, modifiers) for modifiers in self._modifiers)}
        for units in (_UNIT.findall(fold(clean(form))) for form in forms):
            edges = units[:1] + units[-1:] if id(literal) in self._glued else ()
            if not self._units.isdisjoint(units) or any(edge in self._all_units for edge in edges):
                return True
        return False


def stays_in_sentence(text: str, literal: Literal) -> bool:
    return text.isalnum() or not (_MAY_END_SENTENCE.search(text) or literal.escaped)


class _Glue:
    """Finds the literals that may be only a part of a word."""

    def __init__(self, grammar: Grammar) -> None:
        self.literals, self._rules = set[int](), set[str]()
        while True:  # again, if a rule that has been looked at turns out to be glued
            known = len(self._rules)
            for name in reversed(postorder(call_graph(grammar), grammar.rules)):
                self._look((grammar.rules[name].body,), name in self._rules)
            if len(self._rules) == known:
                break

    def _look(self, wording: Wording, is_glued: bool) -> None:
        for index, item in enumerate(wording):
            sides = [
                is_glued if not 0 <= near < len(wording) else _may_join(wording[near], end)
                for near, end in ((index - 1, -1), (index + 1, 0))
            ]
            if isinstance(item, Literal):
                self.literals.update([id(item)] * any(sides))
            elif isinstance(item, Call | Recall) and any(sides):
                self._rules.add(item.name)
            if any(sides) or not (isinstance(item, Choice) and item.is_list):
                # What a Save holds may be recalled anywhere, and its name says whether it is glued.
                is_saved_glued = getattr(item, "name", None) in self._rules
                for inner in wordings(item):
                    self._look(inner, (any(sides) and _is_in_place(item)) or is_saved_glued)


def _is_in_place(item: Item) -> bool:
    return isinstance(item, Choice | AnyOrder | Each | Modified | Recall)


def _may_join(neighbour: Item, end: int) -> bool:
    if isinstance(neighbour, Literal):
        return neighbour.text[end].isalnum()
    return neighbour not in (Sign.SPACE, Sign.NEW_LINE)
