"""Tracery's modifiers, which give the same words as its own do, right or wrong."""

from collections.abc import Callable, Iterable

from fst_gen.authors.grammar.syntax import Modifier
from fst_gen.errors import TooLargeError

_LONGEST_RESULT = 1_000_000


def _article(text: str) -> str:
    is_like_unit = text[:1] in "uU" and text[2:3] in ("i", "I")
    return ("an " if text[:1] in tuple("aeiouAEIOU") and not is_like_unit else "a ") + text


def _has_y_after_consonant(text: str) -> bool:
    return text.endswith("y") and text[-2:-1] not in tuple("aeiou")


def _plural(text: str) -> str:
    if _has_y_after_consonant(text):
        return text[:-1] + "ies"
    return text + ("es" if text.endswith(("s", "h", "x")) else "s")


def _past(text: str) -> str:
    return text[:-1] + "ied" if _has_y_after_consonant(text) else text.removesuffix("e") + "ed"


def _first_plural(text: str) -> str:
    first, space, rest = text.partition(" ")
    return _plural(first) + space + rest


def _replaced(text: str, old: str, new: str) -> str:
    if len(text) + text.count(old) * len(new) > _LONGEST_RESULT:
        raise TooLargeError(f".replace makes over {_LONGEST_RESULT:,} characters. Use it less.")
    return text.replace(old, new)


MODIFIERS: dict[str, Callable[..., str]] = {
    "a": _article,
    "capitalize": lambda text: text[:1].upper() + text[1:],
    "capitalizeAll": str.title,
    "comma": lambda text: text if text.endswith((",", ".", "?", "!")) else text + ",",
    "ed": _past,
    "firstS": _first_plural,
    "inQuotes": '"{}"'.format,
    "lowercase": str.lower,
    "replace": _replaced,
    "s": _plural,
    "uppercase": str.upper,
}


def modified(text: str, modifiers: Iterable[Modifier]) -> str:
    for modifier in modifiers:
        text = MODIFIERS[modifier.name](text, *modifier.arguments)
    return text
