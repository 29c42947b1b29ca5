"""The text of a grammar file, made ready for the parser; and messages about where it is wrong."""

import re
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from fst_gen.authors.grammar.formulas import Formula
from fst_gen.authors.grammar.syntax import Place
from fst_gen.errors import FstGenError

MAX_CHARACTERS = 1_000_000
MAX_NESTING = 30
CONTROL = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")

_COMMENT = re.compile(r"^[^\S\n]*#.*|(?<=\s)#(?=\s|$).*", re.MULTILINE)
_HEAD = r"<[^<>\n]+>[^\S\n]*="
# Each is so strict that a line of a wording is not taken for one.
_STATEMENT = re.compile(
    rf"""^[^\S\n]*(?:
        (let) [^\S\n]+ (\w+) [^\S\n]* =(?!=)
            (.* (?: \n (?! [^\S\n]* (?: $ | {_HEAD} | let\s | \w+[^\S\n]*:\s? ) ) .* )* )
      | (locale) [^\S\n]*:[^\S\n]* ([A-Za-z]{{2,3}} (?:[-_]\w+)*) [^\S\n]*$
      | (depth) [^\S\n]*:[^\S\n]* ([0-9]{{1,9}}) [^\S\n]*$
      | (include) [^\S\n]*:[^\S\n]* ([^{{}}<>\n]+\.grammar) [^\S\n]*$
      | (rewrite) [^\S\n]*:[^\S\n]* ([^{{}}<>\n]+\.rules) [^\S\n]*$ )""",
    re.MULTILINE | re.VERBOSE,
)
_QUOTED = r""""(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'"""
_FORMULA = re.compile(rf"\\.|\{{=((?:{_QUOTED}|\{{(?:{_QUOTED}|[^{{}}])*+\}}|[^{{}}])*+)\}}")
_BRACKET = re.compile(rf"\\.|[()\[\]{{}}]|^[^\S\n]*{_HEAD}|\Z", re.MULTILINE)
_STRAY_ESCAPE = re.compile(r"\\[\\nt]|(\\[^\W_])")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Statement(NamedTuple):
    keyword: str
    values: list[str]
    place: Place


class Code:
    """In `rules`, statements and expressions are blanked out, and all else keeps its place."""

    def __init__(self, text: str, source: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise FstGenError(
                f"{source}: a grammar may have {MAX_CHARACTERS:,} characters, and this has "
                f"{len(text):,}. Move long lists into files, and read them by {{from FILE}}."
            )
        self.source, self.rules = source, _COMMENT.sub("", text)
        self.statements: list[Statement] = []
        self.formulas: dict[int, Formula] = {}  # by their offsets
        if control := CONTROL.search(self.rules):
            raise self.place(control.start()).error(
                f"{control[0]!r} is a control character. Remove it."
            )
        self.rules = _STATEMENT.sub(self._statement, self.rules)
        self.rules = _FORMULA.sub(self._formula, self.rules)
        for escape in filter(lambda match: match[1], _STRAY_ESCAPE.finditer(self.rules)):
            raise self.place(escape.start()).error(
                f"{escape[0]} means nothing here: a backslash goes before a sign or a space, or "
                "makes \\n or \\t. Remove it, or print the backslash by \\\\."
            )
        self._check_brackets()

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.rules))]

    def place(self, offset: int) -> Place:
        line = bisect_right(self._line_starts, offset)
        return Place(self.source, line, offset - self._line_starts[line - 1] + 1)

    def _statement(self, match: re.Match[str]) -> str:
        keyword, *values = (group for group in match.groups() if group is not None)
        place = self.place(match.start() + match[0].index(keyword))
        self.statements.append(Statement(keyword, values, place))
        return re.sub(".", " ", match[0])

    def _formula(self, match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        from fst_gen.authors.grammar.expressions.expression import Expression

        expression = Expression(match[1], self.place(match.start()))
        inputs = tuple((name,) for name in expression.names)
        self.formulas[match.start()] = Formula.of(expression, inputs)
        return "{=" + re.sub(".", "_", match[1]) + "}"

    def _check_brackets(self) -> None:
        """Points at the bracket at fault, where the parser would point at the end of its rule."""
        unclosed: list[re.Match[str]] = []
        for match in _BRACKET.finditer(self.rules):
            sign = match[0]
            if sign in _CLOSERS:
                unclosed.append(match)
                if len(unclosed) > MAX_NESTING:
                    raise self.place(match.start()).error(
                        f"brackets may be nested {MAX_NESTING} deep. Move the inner part to a rule."
                    )
            elif unclosed and sign == _CLOSERS[unclosed[-1][0]]:
                unclosed.pop()
            elif unclosed and not sign.startswith("\\"):
                opener = unclosed[-1][0]
                raise self.place(unclosed[-1].start()).error(
                    f"this {opener} is never closed. Add {_CLOSERS[opener]}, "
                    f"or print it by \\{opener}."
                )
            elif sign in _CLOSERS.values():
                raise self.place(match.start()).error(
                    f"this {sign} closes nothing. Remove it, or print it by \\{sign}."
                )

    def unexpected(self, offset: int) -> FstGenError:
        """The error for a place at which the parser stopped."""
        code = self.rules
        offset = min(len(code) - len(code[offset:].lstrip()), len(code) - 1)
        before, found = code[:offset], code[offset]
        if before.rfind("{") > before.rfind("}") and found not in "<>\\":
            advice = (
                "Braces hold a {field}, {= an expression | with filters}, {field: one | many}, "
                "{list: and}, {if ...}, {else}, {says ...}, {each ... in ...}, {any order: ...}, "
                "{from FILE}, {label name: ...} or {phrase: ...}. Write spaces in a name as _."
            )
        elif found in "<>\\" and "=" in before:
            advice = f"A rule is called as <name>; print the sign itself by \\{found}."
        else:
            advice = (
                "A rule is written <name> = wording. Other lines are like once: this, that; "
                "let name = expression; locale: fr; depth: 5; include: FILE.grammar; or "
                "rewrite: FILE.rules."
            )
        return self.place(offset).error(f"{found!r} is not expected here. {advice}")
