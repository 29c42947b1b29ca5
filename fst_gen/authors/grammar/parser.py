"""From the text of a grammar's rules to their trees."""

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import lark

from fst_gen.authors.grammar.code import Code
from fst_gen.authors.grammar.syntax import (
    AnyOrder,
    Call,
    Choice,
    Each,
    Edge,
    Guard,
    Item,
    Literal,
    Place,
    Quoted,
    Rule,
    Sign,
    Slot,
    Wording,
    only,
)
from fst_gen.text.records import field_key

WordLists = Callable[[str, Place], Sequence[str]]

# Spaces are part of a wording, so they are a terminal; signs swallow the spaces around them.
_NOTATION = r"""
    start: _BLANK? (rule | once)*
    rule: HEAD options
    once: _ONCE fact (_COMMA fact)* _BLANK?
    fact: NAME

    options: (PLAIN_OPTIONS | option _BAR)* option
    option: _item*
    _item: text | call | group | optional | _braces
    text: WORD | SPACE | ESCAPED | CAPITAL | ARTICLE | WEIGHT
    call: CALL
    group: "(" options ")"
    optional: "[" options "]"

    _braces: slot | forms | guard | otherwise | each | any_order | phrase | label | word_list
    slot: _OPEN field _CLOSE | FORMULA
    forms: _OPEN field _COLON options "}"
    guard: (IF | SAYS) [NO] field [TEST _operands] _CLOSE
    _operands: _operand (_OR _operand)*
    _operand: QUOTED | VALUE | other
    other: _OPEN field _CLOSE | FORMULA
    otherwise: ELSE
    each: _EACH field _IN field [_COLON VALUE] _CLOSE
    any_order: _ANY_ORDER [_COMMA NAME] _COLON options "}"
    phrase: _PHRASE options "}"
    label: LABEL options "}"
    word_list: WORD_LIST
    field: NAME | FORMULA

    HEAD.3: /^[^\S\n]*<[^<>\n]+>[^\S\n]*=/m
    _ONCE.3: /^[^\S\n]*once[^\S\n]*:\s*/m
    IF.2: /\{\s*if\s+/
    SAYS.2: /\{\s*says\s+/
    _EACH.2: /\{\s*each\s+/
    _ANY_ORDER.2: /\{\s*any\s+order\b/
    _PHRASE.2: /\{\s*phrase\s*:/
    ELSE.2: /\{\s*else\s*\}/
    LABEL.2: /\{\s*label\s+[^\s{}:][^{}:\n]*:/
    WORD_LIST.2: /\{\s*from\s+[^\s{}:][^{}\n]*\}/
    FORMULA.2: /\{=[_\n]*\}/
    QUOTED.2: /("[^"\n{}]*"|'[^'\n{}]*'|“[^”\n{}]*”)(?=\s*[|}])/
    PLAIN_OPTIONS.4: /(?:\s*+(?:\/\d*\.?\d+\/ +)?+PLAIN_WORD(?: ++PLAIN_WORD)*+\s*+\|){LONG,}+/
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
# A long run of plain alternatives is one terminal, and is cut up many times as quickly.
_PLAIN_WORD = r"[^\s<>\[\](){}|\\^\/,.;:!?”][^\s<>\[\](){}|\\^\/]*+"
_LONG_LIST = 16
_ESCAPE = re.compile(r"\\(.)")
_LIKE_A_FORMAT = re.compile(r".*(%\w|\d|\.\w).*|%|[dfgnsx]")
_LIKE_A_FILTER = frozenset(
    "abs capitalize compact count currency date int join length lower lowercase number ordinal "
    "percent plural round time title upper uppercase words".split()
)


def parse(code: Code, word_lists: WordLists) -> list[Rule | list[Slot]]:
    """The rules of one file, and its lists of `once:` facts."""
    try:
        return _Builder(code, word_lists).transform(_parser().parse(code.rules))
    except lark.UnexpectedInput as error:
        raise code.unexpected(error.pos_in_stream or 0) from None
    except lark.exceptions.VisitError as error:
        raise error.orig_exc from None


@functools.cache
def _parser() -> lark.Lark:
    notation = _NOTATION.replace("PLAIN_WORD", _PLAIN_WORD).replace("LONG", str(_LONG_LIST))
    return lark.Lark(notation, parser="lalr")


def _rule_name(written: str) -> str:
    return " ".join(written.strip().removesuffix("=").strip()[1:-1].split())


def _trimmed(items: list[Any]) -> list[Any]:
    """Without the spaces that only set the words off from a bar, a weight or a guard."""
    printed = [
        index
        for index, item in enumerate(items)
        if item not in (Sign.SPACE, Sign.ELSE) and not isinstance(item, Guard | lark.Token)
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


def _filter_for(format: str) -> str:
    """The filter that does what a format of Python's would, or the nearest guess."""
    if number := re.fullmatch(r"(,)?(?:\.(\d+))?([df%])", format):
        name = "percent" if number[3] == "%" else "number" if number[1] else "round"
        return f"{name}({number[2] or 0})"
    if "%" in format:
        return f"date({format!r})"
    return format.removesuffix("case") if format in _LIKE_A_FILTER else "round(1)"


def _operand(operand: Slot | lark.Token) -> Slot | str:
    if isinstance(operand, Slot):
        return operand
    text = _ESCAPE.sub(r"\1", operand)
    return Quoted(text[1:-1]) if operand.type == "QUOTED" else text


@lark.v_args(inline=True)
class _Builder(lark.Transformer[lark.Token, list[Rule | list[Slot]]]):
    """One method for each production of the notation."""

    def __init__(self, code: Code, word_lists: WordLists) -> None:
        super().__init__()
        self._code, self._word_lists = code, word_lists

    def _at(self, token: lark.Token) -> Place:
        return Place(self._code.source, token.line or 1, token.column or 1)

    def _choice(self, options: list[list[Any]], *, padded: bool = False) -> Choice:
        """`padded` keeps a space just inside either bracket, for every option: `[very ]cold`."""
        before = [Sign.SPACE] if padded and options[0][:1] == [Sign.SPACE] else []
        after = [Sign.SPACE] if padded and options[-1][-1:] == [Sign.SPACE] else []
        weights, wordings = list[float](), list[Wording]()
        for items in options:
            if len(items) == 1 and type(items[0]) is Literal:  # as most in a long list are
                weights.append(1.0)
                wordings.append((*before, items[0], *after))
                continue
            items = _trimmed(items)
            weighted = bool(items) and isinstance(items[0], lark.Token)
            weights.append(self._weight(items.pop(0)) if weighted else 1.0)
            for stray in (item for item in items if isinstance(item, lark.Token)):
                raise self._at(stray).error(
                    f"a weight goes first in its alternative. Move it, or print it by \\{stray}."
                )
            if Sign.ELSE in items[1:]:
                raise self._else.error("{else} goes first in its alternative. Put a | before it.")
            wordings.append((*before, *_with_bodies(items), *after))
        if Sign.ELSE in wordings[0]:
            raise self._else.error("{else} follows no alternative. Write {if ...} ... | {else} ...")
        return Choice(tuple(wordings), tuple(weights))

    def _weight(self, token: lark.Token) -> float:
        weight = float(token[1:-1]) if re.fullmatch(r"/\d*\.?\d+/", token) else 0.0
        if not 1e-30 < weight < 1e30:
            raise self._at(token).error(f"{token} is no weight. Use a number above 0, as /0.5/.")
        return weight

    def start(self, *statements: Rule | list[Slot]) -> list[Rule | list[Slot]]:
        return list(statements)

    def rule(self, head: lark.Token, options: list[list[Any]]) -> Rule:
        body = self._choice(options)
        match body.options:
            case [
                [Choice(is_list=True) as listed]
            ]:  # its entries are what <another ...> tells apart
                body = listed if "{" in self._code.rules[head.end_pos :].lstrip()[:1] else body
        return Rule(_rule_name(head), body, self._at(head))

    def once(self, *parts: Any) -> list[Any]:
        return list(parts)

    option = once

    def options(self, *parts: list[Any] | lark.Token) -> list[list[Any]]:
        found: list[list[Any]] = []
        for part in parts:
            if not isinstance(part, lark.Token):
                found.append(part)
                continue
            for words in map(str.split, part.split("|")[:-1]):
                weight = [part.update(value=words.pop(0))] if words[0][0] == "/" else []
                found.append([*weight, Literal(" ".join(words))])
            if part is parts[0] and part[0].isspace():
                found[0].insert(0, Sign.SPACE)
        return found

    def text(self, token: lark.Token) -> Item | lark.Token:
        if token.type == "WEIGHT":
            return token
        if token.type == "ESCAPED":
            text = "\t" if token[1] == "t" else token[1]
            return Sign.NEW_LINE if text == "n" else Literal(text, escaped=True)
        if token.type == "ARTICLE" and token[0] == "A":
            return only(Sign.CAPITAL, Sign.ARTICLE)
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
        if name.type == "FORMULA":
            return Slot((self._code.formulas[name.start_pos or 0],), self._at(name))
        # The stop in {No.} leads to no inner field.
        path = tuple(filter(None, map(field_key, _ESCAPE.sub(r"\1", name).split("."))))
        if not path:
            raise self._at(name).error(f"{name} names no field. Give the column a name in words.")
        return Slot(path, self._at(name))

    def slot(self, inner: Slot | lark.Token) -> Slot:
        return inner if isinstance(inner, Slot) else self.field(inner)

    fact, other = field, slot  # productions of their own, since other terminals may follow them

    def forms(self, slot: Slot, options: list[list[Any]]) -> Each | Choice:
        forms = self._choice(options).options
        if len(forms) > 1:
            guards = (
                Guard(slot, "takes form", (f"{n}", f"{len(forms)}")) for n in range(len(forms))
            )
            guarded = tuple((guard, *form) for guard, form in zip(guards, forms, strict=True))
            return Choice(guarded, (1.0,) * len(forms))
        words = [item for item in forms[0] if item is not Sign.SPACE]
        texts = [word.text for word in words if isinstance(word, Literal)]
        conjunction = " ".join(texts)
        is_format = _LIKE_A_FORMAT.fullmatch(conjunction) or conjunction in _LIKE_A_FILTER
        if is_format or not texts or len(texts) < len(words):
            name = ".".join(map(str, slot.path))
            raise slot.place.error(
                "after the colon comes a conjunction, as in {people: and}, or a singular and a "
                "plural, as in {wind: knot | knots}. To format a value, write an expression: "
                f"{{= {name} | {_filter_for(conjunction)}}}."
            )
        return Each("", slot, conjunction, (Slot(("",), slot.place),))

    def guard(self, kind: lark.Token, no: str | None, subject: Slot, *rest: Any) -> Guard:
        test = rest[0].strip() if rest[0] else "holds"
        operands = tuple(_operand(operand) for operand in rest[1:] if operand is not None)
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
        return only(Sign.OPEN_PHRASE, self._choice(options), Sign.CLOSE_PHRASE)

    def label(self, head: lark.Token, options: list[list[Any]]) -> Choice:
        name = head[1:-1].strip().removeprefix("label").strip()
        return only(Edge(name, opens=True), self._choice(options), Edge(name, opens=False))

    def word_list(self, token: lark.Token) -> Choice:
        name = token[1:-1].strip().removeprefix("from").strip()
        entries = self._word_lists(name, self._at(token))
        return Choice(tuple((Literal(entry),) for entry in entries), (1.0,) * len(entries))

    def otherwise(self, token: lark.Token) -> Sign:
        self._else = self._at(token)
        return Sign.ELSE
