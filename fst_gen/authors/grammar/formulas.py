"""Derived fields. To the rest of a grammar, an expression is one more field of the record."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Self

from fst_gen.text.records import FieldPath

if TYPE_CHECKING:
    from fst_gen.authors.grammar.expressions.expression import Expression

Scope = tuple[tuple[str, FieldPath], ...]
"""The list items that the variables of `{each ...}` stand for, innermost first."""


class Formula(str):
    """The key of a derived field: an expression, and the value that each of its names stands for.

    Only a `let` has a name.
    """

    expression: "Expression"
    inputs: tuple[FieldPath, ...]
    name: str

    @classmethod
    def of(cls, expression: "Expression", inputs: tuple[FieldPath, ...], name: str = "") -> Self:
        formula = cls(f"= {name or (expression.source, inputs)}")
        formula.expression, formula.inputs, formula.name = expression, inputs, name
        return formula

    @property
    def shown(self) -> FieldPath | None:
        """The one value that it only puts into another form, as `{= mass | round}` does."""
        inner = self.expression.shows
        return None if self.name or inner is None else self.inputs[0] + inner


def resolved(path: FieldPath, scope: Scope, lets: Mapping[str, Formula]) -> FieldPath:
    """A path as it is written, with what its variable or its `let` stands for."""
    head = path[0]
    if isinstance(head, Formula):
        inputs = tuple(resolved((name,), scope, lets) for name in head.expression.names)
        return (Formula.of(head.expression, inputs), *path[1:])
    for variable, item in scope:
        if variable == head:
            return item + path[1:]
    return (lets[head], *path[1:]) if isinstance(head, str) and head in lets else path


def fact_of(path: FieldPath) -> FieldPath:
    """What a text states by printing the value at this path."""
    return (isinstance(path[0], Formula) and path[0].shown) or path


def lineage(path: FieldPath) -> Iterator[FieldPath]:
    """The path, and each that its value is worked out from."""
    seen, unseen = {path}, [path]
    while unseen:
        yield (path := unseen.pop())
        inputs = path[0].inputs if isinstance(path[0], Formula) else ()
        unseen += [source for source in reversed(inputs) if source not in seen]
        seen.update(inputs)


def written(path: FieldPath) -> str:
    """A path as messages and JSON show it: people[0].name."""
    head, *steps = fact_of(path)
    if isinstance(head, Formula):
        head = head.name or head.expression.source
    return f"{head}" + "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps)
