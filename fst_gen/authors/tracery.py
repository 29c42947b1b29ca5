"""A Tracery grammar, as it is: another notation for the same tree."""

import json
import logging
import re
from dataclasses import replace
from typing import Any

from fst_gen.authors.grammar.analysis import Fold
from fst_gen.authors.grammar.author import GrammarAuthor
from fst_gen.authors.grammar.checks import used_rules
from fst_gen.authors.grammar.code import CONTROL, MAX_NESTING
from fst_gen.authors.grammar.loading import Files
from fst_gen.authors.grammar.modifiers import MODIFIERS
from fst_gen.authors.grammar.syntax import (
    Call,
    Choice,
    Grammar,
    Item,
    Literal,
    Modified,
    Modifier,
    Place,
    Pop,
    Recall,
    Rule,
    Save,
    Wording,
    changed_rules,
    rebuilt,
    wordings,
)
from fst_gen.authors.grammar.unrolling import MAX_DEPTH, is_recursive, unrolled
from fst_gen.errors import FstGenError, TooLargeError, did_you_mean
from fst_gen.text.files import unix_lines

log = logging.getLogger("fst_gen")

MAX_CHARACTERS = 10_000_000
START = "origin"
_DEPTHS = (3, 5, 8, 12, 18, 27, 40, 60, MAX_DEPTH)
_NEGLIGIBLE = 1e-3  # of a text's mean size: the gain from a greater depth, at which it is the last
_LARGEST_MEAN = 2_000  # parts of a text, for a grammar whose texts grow without end
_SIGN = re.compile(r"\\.|[#\[\],:]", re.DOTALL)
_MODIFIER = re.compile(r"\.([^.(]*)(?:\(([^)]*)\))?")


class TraceryAuthor(GrammarAuthor):
    @staticmethod
    def read(text: str, source: str, files: Files) -> Grammar:
        symbols = _symbols(text, source)
        places = _places(text, source)
        rules = {
            name: _rule(name, options, places.get(name, Place(source, 1, 1)))
            for name, options in sorted(symbols.items(), key=lambda pair: pair[0] != START)
        }
        grammar = _linked(Grammar(source, text, rules))
        return _bounded(grammar) if is_recursive(grammar) else grammar


def is_tracery(text: str) -> bool:
    """Whether JSON is an object of symbols, one of them the start or called by another."""
    if not re.match(r'\s*\{\s*"', text):
        return False
    names = set(re.findall(r'"([^"\\\n]+)"\s*:\s*[\["]', text))
    is_nested = re.search(r'[\[:]\s*\{\s*"', text) or re.search(r"\}\s*\n\s*\{", text)
    called = set(re.findall(r"[#\]](\w+)(?:\.[\w.(), ]+)?#", text))
    return not is_nested and (START in names or not names.isdisjoint(called))


def _symbols(text: str, source: str) -> dict[str, Any]:
    if len(text) > MAX_CHARACTERS:
        raise FstGenError(f"{source}: the limit is {MAX_CHARACTERS:,} characters. Shorten it.")
    try:
        symbols = json.loads(text, parse_int=str, parse_float=str, strict=False)
    except json.JSONDecodeError as error:
        raise Place(source, error.lineno, error.colno).error(
            f"this is not JSON ({error.msg}). Look for a stray or missing comma or quotation mark."
        ) from None
    except RecursionError:
        symbols = None
    if not isinstance(symbols, dict) or START not in symbols:
        hint = did_you_mean(START, symbols) if isinstance(symbols, dict) else ""
        raise FstGenError(
            f'{source}: a Tracery grammar starts at "{START}", and this has none.{hint} '
            f'Add one, as in "{START}": ["#story#"].'
        )
    return symbols


def _places(text: str, source: str) -> dict[str, Place]:
    places, line, counted = {}, 1, 0
    for key in re.finditer(r'"((?:[^"\\]|\\.)*+)"(\s*:)?', text):
        if key[2]:
            line, counted = line + text.count("\n", counted, key.start()), key.start()
            places[key[1]] = Place(source, line, counted - text.rfind("\n", 0, counted))
    return places


def _rule(name: str, options: Any, place: Place) -> Rule:
    options = [options] if isinstance(options, str) else options or [""]
    if not (isinstance(options, list) and all(isinstance(option, str) for option in options)):
        raise place.error(f'"{name}" must be a list of texts, as in ["tea", "jam"].')
    options = list(map(unix_lines, options))
    joined = "".join(options)
    if control := CONTROL.search(joined) or re.search("[\ud800-\udfff]", joined):
        raise place.error(f'"{name}" holds {control[0]!r}, which cannot be printed. Remove it.')
    parsed = tuple(_wording(option, place, 0) for option in options)
    return Rule(name, Choice(parsed, (1.0,) * len(parsed)), place)


def _signs(text: str) -> list[re.Match[str]]:
    """But for the brackets that have no partner."""
    signs, unclosed, stray = list(_SIGN.finditer(text)), list[int](), set[int]()
    for number, sign in enumerate(signs):
        if sign[0] == "[":
            unclosed.append(number)
        elif sign[0] == "]" and unclosed:
            unclosed.pop()
        elif sign[0] == "]":
            stray.add(number)
    stray.update(unclosed)
    return [sign for number, sign in enumerate(signs) if number not in stray]


def _cut(text: str, separators: str) -> list[str]:
    """The text between those separators that stand outside of all tags and actions."""
    parts, start, depth, in_tag = [], 0, 0, False
    for sign in _signs(text):
        depth += (sign[0] == "[") - (sign[0] == "]")
        in_tag ^= sign[0] == "#" and not depth
        if sign[0] in separators and not depth and not in_tag:
            parts.append(text[start : sign.start()])
            start = sign.end()
    return [*parts, text[start:]]


def _wording(text: str, place: Place, nesting: int) -> Wording:
    """A # or a bracket that has no partner is printed, as in "We are #1"."""
    if nesting > MAX_NESTING:
        raise place.error(f"brackets may be nested {MAX_NESTING} deep. Use more symbols.")
    items, start, opened, depth, in_tag = list[Item](), 0, 0, 0, False
    for sign in _signs(text):
        is_outside = not (depth or in_tag)
        depth += (sign[0] == "[") - (sign[0] == "]")
        in_tag ^= sign[0] == "#" and not depth
        if is_outside and (depth or in_tag):
            opened = sign.start()
        elif not (is_outside or depth or in_tag):
            read = _tag if sign[0] == "#" else _action
            items += [
                *_literal(text[start:opened]),
                *read(text[opened + 1 : sign.start()], place, nesting + 1),
            ]
            start = sign.end()
    return (*items, *_literal(text[start:]))


def _literal(text: str) -> Wording:
    return (Literal(re.sub(r"(?s)\\(.)", r"\1", text) if "\\" in text else text),) * bool(text)


def _tag(text: str, place: Place, nesting: int) -> Wording:
    """`#[hero:#name#]story.capitalize#`. As in pytracery, what it saves is kept after it."""
    parts = _wording(text, place, nesting)
    actions = tuple(item for item in parts if not isinstance(item, Literal))
    name, stop, rest = "".join(i.text for i in parts if isinstance(i, Literal)).partition(".")
    if not name:
        return actions
    modifiers = tuple(
        Modifier(modifier, tuple(arguments.split(",")) if arguments else ())
        for modifier, arguments in _MODIFIER.findall(stop + rest)
    )
    call = Call(name, False, place)
    return (*actions, Modified((call,), modifiers) if modifiers else call)


def _action(text: str, place: Place, nesting: int) -> Wording:
    """`[name:a,b]` saves, `[name:POP]` brings back, and `[#setup#]` is run for what it saves."""
    name, *rest = _cut(text, ":")
    if not rest:
        return (Save("", (_wording(text, place, nesting),)),)
    if (value := ":".join(rest)) == "POP":
        return (Pop(name),)
    return (Save(name, tuple(_wording(option, place, nesting) for option in _cut(value, ","))),)


def _linked(grammar: Grammar) -> Grammar:
    """Only the rules that are used, with each call of a symbol that is ever saved as a Recall."""
    saved = {item.name for item in grammar.items() if isinstance(item, Save)}

    def changed(wording: Wording) -> Wording:
        return tuple(
            Recall(
                item.name, (item if item.name in grammar.rules else Literal(f"(({item.name}))"),)
            )
            if isinstance(item, Call) and item.name in saved
            else rebuilt(item, changed)
            for item in wording
        )

    linked = replace(grammar, rules=changed_rules(grammar.rules, changed))
    used = used_rules(linked)
    for rule, item in ((each, item) for each in used for item in each.items):
        if isinstance(item, Call) and item.name not in grammar.rules:
            hint = did_you_mean(item.name, [*grammar.rules, *saved])
            raise rule.place.error(
                f'"{rule.name}" calls #{item.name}#, and there is no such symbol.{hint} '
                "Define it, or write a # that is to be printed as \\\\#."
            )
        for modifier in item.modifiers if isinstance(item, Modified) else ():
            _check_modifier(modifier, rule)
    return replace(linked, rules={rule.name: rule for rule in used})


def _check_modifier(modifier: Modifier, rule: Rule) -> None:
    if modifier.name not in MODIFIERS:
        hint = did_you_mean(modifier.name, MODIFIERS) or f" Use one of {', '.join(MODIFIERS)}."
        raise rule.place.error(f'in "{rule.name}", there is no modifier .{modifier.name}.{hint}')
    if len(modifier.arguments) != 2 * (modifier.name == "replace"):
        raise rule.place.error(
            f'in "{rule.name}", .{modifier.name} has the wrong arguments. Only .replace(old,new) '
            "takes any."
        )


def _bounded(grammar: Grammar) -> Grammar:
    """At a depth beyond which next to nothing lies; or, failing that, while texts stay short."""
    best, depth, size = None, 0, 0.0
    for deeper in _DEPTHS:
        try:
            trial = replace(unrolled(grammar, deeper), is_cut_short=True)
        except FstGenError as error:
            if deeper == MAX_DEPTH and best is None:
                raise
            if isinstance(error, TooLargeError) and best:
                break
            continue
        larger = Fold(trial, _mean_size, 0.0).rules[START]
        if best and larger - size < _NEGLIGIBLE * size:
            return trial
        if best and larger > _LARGEST_MEAN:
            break
        best, depth, size = trial, deeper, larger
    log.warning("%s often calls itself very deep. Its texts go %d deep.", grammar.source, depth)
    assert best is not None
    return best


def _mean_size(item: Item, size: Fold[float]) -> float:
    if isinstance(item, Call):
        return size.called(item)
    sizes = [sum(map(size, wording)) for wording in wordings(item)]
    return 1 + sum(sizes) / (len(sizes) if isinstance(item, Choice) else 1)
