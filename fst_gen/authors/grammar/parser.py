"""From the text of a grammar to its tree, with errors that give the line and column."""

import functools
import re
from dataclasses import replace
from typing import Any

import lark

from fst_gen.authors.grammar.guards import CONTROL
from fst_gen.authors.grammar.syntax import (
    AnyOrder,
    Call,
    Choice,
    Each,
    Grammar,
    Guard,
    Item,
    Literal,
    Place,
    Rule,
    Sign,
    Slot,
    Wording,
)
from fst_gen.errors import FstGenError
from fst_gen.text.records import field_key

MAX_CHARACTERS = 1_000_000
MAX_NESTING = 30

# Spaces are part of a wording, so they are a terminal; signs swallow the spaces around them.
_NOTATION = r"""
    start: _BLANK? (rule | once)*
    rule: HEAD options
    once: _ONCE fact (_COMMA fact)* _BLANK?
    fact: NAME

    options: option (_BAR option)*
    option: _item*
    _item: text | call | group | optional | _braces
    text: WORD | SPACE | ESCAPED | CAPITAL | ARTICLE | WEIGHT
    call: CALL
    group: "(" options ")"
    optional: "[" options "]"

    _braces: slot | forms | guard | each | any_order | phrase
    slot: _OPEN field _CLOSE
    forms: _OPEN field _COLON options "}"
    guard: (IF | SAYS) [NO] field [TEST _operands] _CLOSE
    _operands: _operand (_OR _operand)*
    _operand: VALUE | other
    other: _OPEN field _CLOSE
    each: _EACH field _IN field [_COLON VALUE] _CLOSE
    any_order: _ANY_ORDER [_COMMA NAME] _COLON options "}"
    phrase: _PHRASE options "}"
    field: NAME

    HEAD.3: /^[^\S\n]*<[^<>\n]+>[^\S\n]*=/m
    _ONCE.3: /^[^\S\n]*once[^\S\n]*:\s*/m
    IF.2: /\{\s*if\s+/
    SAYS.2: /\{\s*says\s+/
    _EACH.2: /\{\s*each\s+/
    _ANY_ORDER.2: /\{\s*any\s+order\b/
    _PHRASE.2: /\{\s*phrase\s*:/
    NO.2: /no\s+(?=[^\s}=!<>])/
    ARTICLE.2: /[Aa]\/[Aa]n\b/
    WEIGHT.2: /\/-?[\d.,]+\/(?![\w\/])/
    TEST: /\s*(==?|!=|<=?|>=?)\s*|\s+(contains|lacks)\s+/
    CALL: /<[^<>\n]+>/
    NAME: /(\\.|[^\s{}\[\]<>=!|^\\,:])+/
    VALUE: /(\\.|[^\s{}|\\])((\\.|[^\n{}|\\])*(\\.|[^\s{}|\\]))?/
    WORD: /[^\s<>\[\](){}|\\^]+/
    ESCAPED: /\\./
    CAPITAL: "^"
    SPACE: /[^\S\n]+|\n/
    _BLANK: /\s*\n|\s+\Z/
    _BAR: "|"
    _OR: /\s*\|\s*/
    _OPEN: /\{\s*/
    _CLOSE: /\s*\}/
    _COLON: /\s*:\s*/
    _COMMA: /\s*,\s*/
    _IN: /\s+in\s+/
"""
_COMMENT = re.compile(r"^[^\S\n]*#.*|(?<=\s)#(?=\s|$).*", re.MULTILINE)
_BRACKET = re.compile(r"\\.|[()\[\]{}]|^[^\S\n]*<[^<>\n]+>[^\S\n]*=|\Z", re.MULTILINE)
_ESCAPE = re.compile(r"\\(.)")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def parse(text: str, source: str) -> Grammar:
    """The tree of a grammar. `source` names it in messages."""
    if len(text) > MAX_CHARACTERS:
        raise FstGenError(
            f"{source}: a grammar may have {MAX_CHARACTERS:,} characters, and this has "
            f"{len(text):,}. Move long lists of values into the data."
        )
    code = _COMMENT.sub("", text)
    if control := CONTROL.search(code):
        raise _place(code, control.start(), source).error(
            f"{control[0]!r} is a control character. Remove it."
        )
    for escape in _ESCAPE.finditer(code):
        if escape[1].isalnum():
            raise _place(code, escape.start(), source).error(
                f"{escape[0]} means nothing here: a backslash only goes before a sign or a "
                "space, and a grammar prints no line breaks or tabs. Remove it, or print the "
                "backslash by \\\\."
            )
    _check_brackets(code, source)
    try:
        statements = _Builder(source).transform(_parser().parse(code))
    except lark.UnexpectedInput as error:
        raise _explain(error, code, source) from None
    except lark.exceptions.VisitError as error:
        raise error.orig_exc from None

    rules: dict[str, Rule] = {}
    once: list[Slot] = []
    for statement in statements:
        if not isinstance(statement, Rule):
            once += statement
        elif (first := rules.setdefault(statement.name, statement)) is not statement:
            raise statement.place.error(
                f"<{first.name}> is already defined on line {first.place.line}. Join them with |."
            )
    if not rules:
        raise FstGenError(f"{source}: there are no rules. Write one, as in: <hello> = Hello.")
    return Grammar(source, text, rules, tuple(dict.fromkeys(once)))


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_NOTATION, parser="lalr")


def _place(code: str, offset: int, source: str) -> Place:
    return Place(source, code.count("\n", 0, offset) + 1, offset - code.rfind("\n", 0, offset))


def _check_brackets(code: str, source: str) -> None:
    """Points at the bracket at fault, where the parser would point at the end of its rule."""
    unclosed: list[re.Match[str]] = []
    for match in _BRACKET.finditer(code):
        sign = match[0]
        if sign in _CLOSERS:
            unclosed.append(match)
            if len(unclosed) > MAX_NESTING:
                raise _place(code, match.start(), source).error(
                    f"brackets may be nested {MAX_NESTING} deep. Move the inner part to a rule."
                )
        elif unclosed and sign == _CLOSERS[unclosed[-1][0]]:
            unclosed.pop()
        elif unclosed and not sign.startswith("\\"):
            opener = unclosed[-1][0]
            raise _place(code, unclosed[-1].start(), source).error(
                f"this {opener} is never closed. Add {_CLOSERS[opener]}, or print it by \\{opener}."
            )
        elif sign in _CLOSERS.values():
            raise _place(code, match.start(), source).error(
                f"this {sign} closes nothing. Remove it, or print it by \\{sign}."
            )


def _explain(error: lark.UnexpectedInput, code: str, source: str) -> FstGenError:
    offset = error.pos_in_stream or 0
    offset = min(len(code) - len(code[offset:].lstrip()), len(code) - 1)
    before, found = code[:offset], code[offset]
    if before.rfind("{") > before.rfind("}") and found not in "<>\\":
        advice = (
            "Braces hold a {field}, {field: one | many}, {list: and}, {if ...}, {says ...}, "
            "{each ... in ...}, {any order: ...} or {phrase: ...}. Write spaces in a name as _."
        )
    elif found in "<>\\" and "=" in before:
        advice = f"A rule is called as <name>; print the sign itself by \\{found}."
    else:
        advice = "A rule is written <name> = wording, and a list of facts as once: this, that."
    return _place(code, offset, source).error(f"{found!r} is not expected here. {advice}")


def _rule_name(written: str) -> str:
    return " ".join(written.strip().removesuffix("=").strip()[1:-1].split())


def _trimmed(items: list[Any]) -> list[Any]:
    """Without the spaces that only set the words off from a bar, a weight or a guard."""
    printed = [
        index
        for index, item in enumerate(items)
        if item is not Sign.SPACE and not isinstance(item, Guard | lark.Token)
    ] or [0]
    return [
        item
        for index, item in enumerate(items)
        if item is not Sign.SPACE or printed[0] < index < printed[-1]
    ]


def _with_bodies(items: list[Item]) -> Wording:
    """Gives a bare `{each ...}` the rest of the wording as its body."""
    for index in reversed(range(len(items))):
        if isinstance(each := items[index], Each) and not each.body:
            items[index:] = [replace(each, body=tuple(_trimmed(items[index + 1 :])))]
    return tuple(items)


@lark.v_args(inline=True)
class _Builder(lark.Transformer[lark.Token, list[Rule | list[Slot]]]):
    """One method for each production of the notation."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self._source = source

    def _at(self, token: lark.Token) -> Place:
        return Place(self._source, token.line or 1, token.column or 1)

    def _choice(self, options: list[list[Any]], *, padded: bool = False) -> Choice:
        """`padded` keeps a space just inside either bracket, for every option: `[very ]cold`."""
        before = [Sign.SPACE] if padded and options[0][:1] == [Sign.SPACE] else []
        after = [Sign.SPACE] if padded and options[-1][-1:] == [Sign.SPACE] else []
        weights, wordings = [], []
        for items in map(_trimmed, options):
            weighted = bool(items) and isinstance(items[0], lark.Token)
            weights.append(self._weight(items.pop(0)) if weighted else 1.0)
            for stray in (item for item in items if isinstance(item, lark.Token)):
                raise self._at(stray).error(
                    f"a weight goes first in its alternative. Move it, or print it by \\{stray}."
                )
            wordings.append((*before, *_with_bodies(items), *after))
        return Choice(tuple(wordings), tuple(weights))

    def _weight(self, token: lark.Token) -> float:
        weight = float(token[1:-1]) if re.fullmatch(r"/\d*\.?\d+/", token) else 0.0
        if not 1e-30 < weight < 1e30:
            raise self._at(token).error(f"{token} is no weight. Use a number above 0, as /0.5/.")
        return weight

    def start(self, *statements: Rule | list[Slot]) -> list[Rule | list[Slot]]:
        return list(statements)

    def rule(self, head: lark.Token, options: list[list[Any]]) -> Rule:
        return Rule(_rule_name(head), self._choice(options), self._at(head))

    def once(self, *parts: Any) -> list[Any]:
        return list(parts)

    options = option = once

    def text(self, token: lark.Token) -> Item | lark.Token:
        if token.type == "WEIGHT":
            return token
        if token.type == "ESCAPED":
            return Literal(token[1], escaped=True)
        if token.type == "ARTICLE" and token[0] == "A":
            return Choice(((Sign.CAPITAL, Sign.ARTICLE),), (1.0,))
        return Literal(str(token)) if token.type == "WORD" else Sign[token.type]

    def call(self, token: lark.Token) -> Call:
        name = _rule_name(token)
        return Call(name.removeprefix("another "), name.startswith("another "), self._at(token))

    def group(self, options: list[list[Any]]) -> Choice:
        return self._choice(options, padded=True)

    def optional(self, options: list[list[Any]]) -> Choice:
        said = self.group(options)
        # Leaving it out weighs 1 against the mean weight, so [a | b] is said half of the time.
        return Choice(((said,), ()), (sum(said.weights) / len(said.weights), 1.0))

    def field(self, name: lark.Token) -> Slot:
        # The stop in {No.} leads to no inner field.
        path = tuple(filter(None, map(field_key, _ESCAPE.sub(r"\1", name).split("."))))
        if not path:
            raise self._at(name).error(f"{name} names no field. Give the column a name in words.")
        return Slot(path, self._at(name))

    def slot(self, slot: Slot) -> Slot:
        return slot

    fact, other = field, slot  # productions of their own, since other terminals may follow them

    def forms(self, slot: Slot, options: list[list[Any]]) -> Each | Choice:
        forms = self._choice(options).options
        if len(forms) == 2:
            one = Guard(slot, "is one")
            return Choice(((one, *forms[0]), (replace(one, negated=True), *forms[1])), (1.0, 1.0))
        words = [item for item in forms[0] if item is not Sign.SPACE]
        texts = [word.text for word in words if isinstance(word, Literal)]
        if len(forms) > 2 or not texts or len(texts) < len(words):
            raise slot.place.error(
                "after the colon comes a conjunction, as in {people: and}, or a singular and a "
                "plural, as in {wind: knot | knots}."
            )
        return Each("", slot, " ".join(texts), (Slot(("",), slot.place),))

    def guard(self, kind: lark.Token, no: str | None, subject: Slot, *rest: Any) -> Guard:
        test = rest[0].strip() if rest[0] else "is given"
        operands = tuple(
            operand if isinstance(operand, Slot) else _ESCAPE.sub(r"\1", operand)
            for operand in rest[1:]
            if operand is not None
        )
        if no and operands:
            raise subject.place.error("`no` tests for an empty field. To compare, use != or lacks.")
        negated = bool(no) or test in ("!=", "lacks")
        test = {"=": "==", "!=": "==", "lacks": "contains"}.get(test, test)
        return Guard(subject, test, operands, negated, states=kind.type == "SAYS")

    def each(self, variable: Slot, items: Slot, conjunction: str | None) -> Each:
        return Each(str(variable.path[0]), items, conjunction and str(conjunction), ())

    def any_order(self, conjunction: str | None, options: list[list[Any]]) -> AnyOrder:
        return AnyOrder(self._choice(options).options, conjunction and str(conjunction))

    def phrase(self, options: list[list[Any]]) -> Choice:
        return Choice(((Sign.OPEN_PHRASE, self._choice(options), Sign.CLOSE_PHRASE),), (1.0,))
