"""What a grammar's locale decides. Babel is imported only for a grammar that states one."""

from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING

from fst_gen.errors import FstGenError

if TYPE_CHECKING:
    from babel import Locale

_ONE = ("1", "+1", "-1", "\u22121", "one")
_CATEGORIES = ("zero", "one", "two", "few", "many", "other")


@cache
def locale_of(name: str) -> "Locale":
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(name.replace("-", "_"))
    except (UnknownLocaleError, ValueError) as error:
        raise FstGenError(f"there is no locale {name!r}. Write one like fr or pt_BR.") from error


@cache
def decimal_mark(name: str | None) -> str:
    return "." if name is None else str(locale_of(name).number_symbols["latn"]["decimal"])


@cache
def plural_forms(name: str) -> list[int]:
    """The least count that takes each of the language's forms, in CLDR's order."""
    least = {locale_of(name).plural_form(count): count for count in (0, *range(200, 0, -1))}
    return [least[category] for category in _CATEGORIES if category in least]


def plural_form(name: str | None, text: str, number: Decimal | None, forms: int) -> int:
    """Which of so many forms goes with a count. The last serves for all that have none."""
    if name is None or number is None:
        return 0 if text.lower() in _ONE else forms - 1
    rule = locale_of(name).plural_form
    categories = [*map(rule, plural_forms(name)), rule(number)]
    return min(categories.index(categories[-1]), forms - 1)
