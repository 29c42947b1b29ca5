"""One expression: which fields it reads, and its value for a record."""

import decimal
import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from jinja2 import TemplateError, TemplateSyntaxError, UndefinedError, nodes
from jinja2.environment import TemplateExpression
from jinja2.parser import Parser
from jinja2.visitor import NodeTransformer

from fst_gen.authors.grammar.expressions.sandbox import (
    ARITHMETIC,
    FORMS,
    TooCostlyError,
    budget,
    sandbox,
    size_of,
)
from fst_gen.authors.grammar.expressions.values import as_value
from fst_gen.errors import FstGenError, did_you_mean
from fst_gen.text.dates import as_date
from fst_gen.text.records import FieldPath, Value, field_key

if TYPE_CHECKING:
    from fst_gen.authors.grammar.syntax import Place

MAX_CHARACTERS = 1_000
_BUDGET, _PASSES = 200_000, 50  # characters and items read: so many, and so many times its inputs
_LARGEST_RESULT = 20_000  # or twice its inputs
_METHODS = {"strip": "trim"} | {
    name: name for name in "capitalize endswith lower replace split startswith title upper".split()
}


class NoValueError(Exception):
    """The record's values do not suit the expression."""


class Expression:
    def __init__(self, source: str, place: "Place") -> None:
        self.source, self.place = " ".join(source.strip().split("\n")), place
        if len(source) > MAX_CHARACTERS:
            raise place.error(
                f"an expression may have {MAX_CHARACTERS:,} characters. Name its parts with let."
            )
        reading = _Reading()
        try:
            parser = Parser(sandbox(None), source, state="variable")
            tree = parser.parse_expression()
            if not parser.stream.eos:
                raise TemplateSyntaxError(f"{parser.stream.current.value!r} is not expected", 1)
            self.shows = _shown(tree)
            result = nodes.Assign(nodes.Name("result", "store"), reading.visit(tree))
            self._tree = nodes.Template([result]).set_lineno(1)
            self._compiled = cache(self._compile)
            self._compiled(None)
        except TemplateSyntaxError as error:
            cause = str(error.message).replace("end of template", "end").rstrip(".")
            raise place.error(
                f"in {self.source!r:.80}: {cause}. Write an expression as in Jinja."
            ) from None
        except (RecursionError, SyntaxError):
            raise place.error("this is nested too deep. Name its parts with let.") from None
        except FstGenError as error:
            raise place.error(str(error)) from None
        self.names, self.mentions = tuple(reading.names), reading.mentions
        self.attributes, self.counted = reading.attributes, reading.counted

    def __reduce__(self) -> tuple[Any, ...]:
        return Expression, (self.source, self.place)

    def _compile(self, locale: str | None) -> TemplateExpression:
        environment = sandbox(locale)
        tree = self._tree.set_environment(environment)
        return TemplateExpression(environment.from_string(tree), False)  # type: ignore[arg-type]

    def value(self, inputs: Sequence[Any], raw: Sequence[Value], locale: str | None) -> Value:
        """Given each name's typed value. It is empty where it needs a value that is."""
        budget.set(10**9)
        read = size_of(list(raw))
        budget.set(_BUDGET + _PASSES * read)
        try:
            with decimal.localcontext(ARITHMETIC):
                result = self._compiled(locale)({f"v{n}": each for n, each in enumerate(inputs)})
                if size_of(result) > max(_LARGEST_RESULT, min(2 * read, read + _LARGEST_RESULT)):
                    raise TooCostlyError
                return as_value(result, sandbox(locale).decimal_mark)
        except UndefinedError:
            return ""
        except (TooCostlyError, decimal.Overflow, OverflowError):
            raise NoValueError("it would take too long, or grow too large") from None
        except decimal.DecimalException:
            raise NoValueError("its result is no number, or has too many digits") from None
        except (TypeError, ValueError, LookupError, AssertionError, TemplateError) as error:
            raise NoValueError(_in_plain_words(error)) from None


def _in_plain_words(error: Exception) -> str:
    if "not supported between" in str(error):
        return "it compares unlike values, such as a word and a number"
    return re.sub(r"^Sandbox\.\S+", "a filter", str(error)).removeprefix("Formats.").rstrip(".")


def _shown(node: nodes.Node) -> FieldPath | None:
    """The way into its only name, if the expression only puts that value into another form."""
    while isinstance(node, nodes.Filter) and node.name in FORMS and node.node:
        arguments = [*node.args, *node.kwargs]
        if any(isinstance(n, nodes.Name) or n.find(nodes.Name) for n in arguments):
            break
        node = node.node
    steps: FieldPath = ()
    while isinstance(node, nodes.Getattr):
        steps = (field_key(node.attr), *steps)
        node = node.node
    return steps if isinstance(node, nodes.Name) else None


def _filter(name: str, value: nodes.Expr, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(value, name, list(arguments), [], None, None)


class _Reading(NodeTransformer):
    """Notes what a tree reads, and turns all that could escape the budget into filters."""

    def __init__(self) -> None:
        self.names: dict[str, int] = {}
        self.mentions: set[str] | None = set()  # keys of inner fields; None if it may read any
        self.attributes: set[str] = set()  # those that it surely takes for inner fields
        self.counted: set[str] = set()  # the fields whose items it counts, and so takes for lists

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        match node:
            case nodes.Name(name=name):
                return self._field(name)
            case nodes.Call(node=nodes.Name(name="field"), args=[nodes.Const(value=str(name))]):
                return self._field(name)
            case nodes.Call(node=nodes.Getattr(attr=name) as method) if name in _METHODS:
                return self.visit(_filter(_METHODS[name], method.node, *node.args))
            case nodes.Call():
                raise FstGenError("an expression calls nothing. Use a filter: name | upper.")
            case nodes.Const(value=float(number)):
                return _filter("_number", nodes.Const(repr(number)))
            case nodes.Const(value=str(text)):
                self._mention(*text.split("."))
                return _filter("_date", node) if as_date(text) else node
            case nodes.Concat():
                return _filter("_concat", *map(self.visit, node.nodes))
            case nodes.Getattr(attr=name):
                if name.startswith("__"):
                    raise FstGenError(f"{name} is no field. An expression reads only the record.")
                self._mention(name)
                self.attributes.add(field_key(name))
            case nodes.Getitem(arg=key) if not isinstance(key, nodes.Const | nodes.Slice):
                self.mentions = None
            case nodes.Filter() | nodes.Test():
                self._check_known(node)
                if node.name == "count" and isinstance(node.node, nodes.Name):
                    self.counted.add(field_key(node.node.name))
        return self.generic_visit(node)

    def _field(self, name: str) -> nodes.Name:
        return nodes.Name(f"v{self.names.setdefault(field_key(name), len(self.names))}", "load")

    def _mention(self, *names: str) -> None:
        if self.mentions is not None:
            self.mentions.update(map(field_key, names))

    def _check_known(self, node: nodes.Filter | nodes.Test) -> None:
        kind = type(node).__name__.lower()
        known = sorted(n for n in getattr(sandbox(None), f"{kind}s") if n[0].isalpha())
        if node.name not in known:
            hint = did_you_mean(node.name, known) or f" The {kind}s are {', '.join(known)}."
            raise FstGenError(f"there is no {kind} {node.name!r}.{hint}")
        given = [(str(keyword.key), keyword.value) for keyword in node.kwargs]
        if node.name.endswith("attr"):
            given += [("attribute", first) for first in node.args[:1]]
        for key, value in given:
            if key == "attribute" and isinstance(value, nodes.Const):
                self.attributes.update(map(field_key, _steps(str(value.value))))


def _steps(names: str) -> list[str]:
    return [name for name in names.replace(",", ".").split(".") if not name.isdigit()]
