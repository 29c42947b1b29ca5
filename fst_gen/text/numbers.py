"""Numbers as people write them: with either decimal mark, grouped digits, and a currency or %."""

from collections.abc import Iterable
from decimal import Decimal

import regex

_UNIT = r"[\p{Sc}%]"
_AMOUNT = regex.compile(
    rf"([-+]?)(?:({_UNIT})\s?)?([-+]?[\d.,]+(?:[eE][-+]?\d{{1,4}})?)(?:\s?({_UNIT}))?"
)
_WITH_POINT = regex.compile(
    r"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d{1,4})?|[1-9]\d{0,2}(,\d{3})+(\.\d+)?)"
)
_SPACED_GROUPS = regex.compile(r"\D{0,3}[1-9]\d{0,2}(?:\p{Zs}\d{3})+(?:[.,]\d+)?\D{0,2}")
_SWAP_MARKS = str.maketrans(".,", ",.")


def readings(text: str) -> dict[str, Decimal]:
    """The number that `text` is under each decimal mark that fits it: "2.500" has two."""
    if _SPACED_GROUPS.fullmatch(text):
        text = regex.sub(r"(?<=\d)\s(?=\d)", "", text)
    if not (match := _AMOUNT.fullmatch(text.replace("\u2212", "-"))):
        return {}
    number = match[1] + match[3]
    return {
        mark: Decimal(form.replace(",", ""))
        for mark, form in ((".", number), (",", number.translate(_SWAP_MARKS)))
        if _WITH_POINT.fullmatch(form)
    }


def unit_of(text: str) -> str:
    """The currency sign or % in a number, or ""."""
    return text.unit if isinstance(text, Reckoned) else "".join(regex.findall(_UNIT, text))


def marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks of those numbers that can be read in only one way."""
    return {mark for found in map(readings, set(texts)) if len(found) == 1 for mark in found}


def as_number(text: str) -> Decimal | None:
    """A number in a notation whose decimal mark is the point. "1,234" is too doubtful to be one."""
    found = readings(text)
    if "," in text and len(found) > 1:
        return None
    return next(iter(found.values()), None)


class Reckoned(str):
    """A number that was worked out, or given as one: the text to print, and what it is exactly."""

    number: Decimal
    unit: str  # as `unit_of` gives it, though the text may not show it

    @classmethod
    def of(cls, number: Decimal, text: str, unit: str = "") -> "Reckoned":
        made = cls(text)
        made.number, made.unit = number, unit
        return made
