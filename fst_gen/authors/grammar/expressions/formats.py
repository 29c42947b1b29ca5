"""The filters that write numbers and dates out, as the grammar's locale would."""

import datetime
import re
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fst_gen.authors.grammar.expressions.values import (
    Day,
    Figure,
    as_number,
    described,
    reckoned,
    shortened,
    unit,
)
from fst_gen.authors.grammar.locales import decimal_mark, locale_of, plural_form

if TYPE_CHECKING:
    from babel import Locale

_ROUNDINGS = {"common": ROUND_HALF_UP, "ceil": ROUND_CEILING, "floor": ROUND_FLOOR}
_MOST_PLACES = 20
_CURRENCIES = {"$": "USD", "£": "GBP", "€": "EUR", "¥": "JPY", "₹": "INR", "₩": "KRW", "₽": "RUB"}
# By CLDR's ordinal category. Babel has the categories, but not these endings.
_ORDINALS = {
    "en": {"one": "{}st", "two": "{}nd", "few": "{}rd", "other": "{}th"},
    "fr": {"one": "{}er", "other": "{}e"},
    "sv": {"one": "{}:a", "other": "{}:e"},
    **{
        name: {"other": "{}."} for name in "cs da de et fi hr hu is lv nb no pl sk sl sr tr".split()
    },
    **{name: {"other": "{}º"} for name in ("it", "pt")},
    **{name: {"other": "第{}"} for name in ("ja", "zh")},
    "es": {"other": "{}.º"},
    "nl": {"other": "{}e"},
    "ru": {"other": "{}-й"},
}
_STRFTIME = dict(
    zip(
        "a A b B d -d e H -H I -I m -m M p S y Y F T %".split(),
        "EEE EEEE MMM MMMM dd d d HH H hh h MM M mm a ss yy y y-MM-dd HH:mm:ss %".split(),
        strict=True,
    )
)


class Formats:
    """Each public method is a filter."""

    def __init__(self, locale: str | None) -> None:
        self._name = locale

    @cached_property
    def _locale(self) -> "Locale":
        return locale_of(self._name or "en")

    def round(self, value: Any, precision: Any = 0, method: str = "common") -> Figure:
        """Halves go up, as they do on paper. No zeros are added."""
        number = as_number(value)
        if number.as_tuple().exponent < -int(precision):  # type: ignore[operator]
            number = _rounded(number, precision, method)
        return reckoned(number, decimal_mark(self._name))

    def number(self, value: Any, places: Any = None) -> Figure:
        from babel.numbers import format_decimal

        number = shortened(as_number(value)) if places is None else _rounded(value, places)
        pattern = _with_places(self._locale.decimal_formats[None].pattern, number)
        return Figure.of(number, format_decimal(number, pattern, self._locale))

    def percent(self, value: Any, places: Any = 0) -> Figure:
        """0.25 is 25%, and so is a value that is written 25%."""
        from babel.numbers import format_percent

        hundredths = _rounded(as_number(value) * (1 if unit(value) == "%" else 100), places)
        pattern = _with_places(self._locale.percent_formats[None].pattern, hundredths)
        return Figure.of(hundredths, format_percent(hundredths / 100, pattern, self._locale))

    def currency(self, value: Any, code: str = "", places: Any = None) -> Figure:
        from babel import numbers

        sign = code or unit(value)
        local = "".join(numbers.get_territory_currencies(self._locale.territory or "")[:1])
        is_local = sign in ("", numbers.get_currency_symbol(local, self._locale))  # $ in Canada
        code = local if is_local else _CURRENCIES.get(sign, sign.upper())
        if not numbers.is_currency(code):
            raise ValueError("currency needs the code of one, as in currency('EUR')")
        places = numbers.get_currency_precision(code) if places is None else places
        number = _rounded(value, places)
        pattern = _with_places(self._locale.currency_formats["standard"].pattern, number)
        text = numbers.format_currency(number, code, pattern, self._locale, currency_digits=False)
        return Figure.of(number, text)

    def compact(self, value: Any, places: Any = 1) -> Figure:
        """1.2 million."""
        from babel.numbers import format_compact_decimal

        number, digits = as_number(value), _places(places)
        text = format_compact_decimal(
            number, format_type="long", locale=self._locale, fraction_digits=digits
        )
        return Figure.of(number, text)

    def ordinal(self, value: Any) -> Figure:
        """Of a date, that of its day."""
        number = _whole(value.day if isinstance(value, Day) else value)
        if (endings := _ORDINALS.get(self._locale.language)) is None:
            raise ValueError(f"ordinal has no endings for {self._name}; ordinal_words may do")
        ending = endings.get(self._locale.ordinal_form(number), endings["other"])
        return Figure.of(Decimal(number), ending.format(number))

    def words(self, value: Any) -> Figure:
        return self._spelled(_whole(value), "CARDINAL")

    def ordinal_words(self, value: Any) -> Figure:
        return self._spelled(_whole(value.day if isinstance(value, Day) else value), "ORDINAL")

    def _spelled(self, number: int, purpose: str) -> Figure:
        import unicode_rbnf

        if abs(number) >= 10**15:
            raise ValueError(f"{number} is too large to put into words")
        try:
            spelled = self._speller.format_number(number, unicode_rbnf.FormatPurpose[purpose])
        except (ValueError, unicode_rbnf.engine.RbnfError) as error:
            raise ValueError(f"{self._locale} has no such words for {number}") from error
        return Figure.of(Decimal(number), spelled.text.replace("\xad", ""))

    @cached_property
    def _speller(self) -> Any:
        from unicode_rbnf import RbnfEngine

        return RbnfEngine.for_language(self._locale.language)

    def plural(self, value: Any, count: Any = 2) -> str:
        """The plural of an English noun, unless the count is one."""
        if self._name and self._locale.language != "en":
            raise ValueError("plural knows only English. Write the forms: {count: this | these}")
        count = len(count) if isinstance(count, list) else count
        if plural_form(self._name, str(count), as_number(count), 2) == 0:
            return str(value)
        return str(self._inflector.plural_noun(str(value)))

    @cached_property
    def _inflector(self) -> Any:
        import inflect  # takes most of a second

        engine = inflect.engine()
        engine.classical(names=False)  # or "Berry" would be a surname, and give "Berrys"
        return engine

    def date(self, value: Any, format: str = "long") -> Day:
        """`format` is short, medium, long or full, or a pattern of CLDR's or of strftime's."""
        from babel import dates

        moment = _moment(value)
        if format in ("short", "medium", "long", "full"):
            return Day.of(moment, dates.format_date(moment.date(), format, self._locale))
        return Day.of(moment, self._by_pattern(moment, format))

    def time(self, value: Any, format: str = "short") -> str:
        from babel import dates

        if isinstance(value, str) and re.fullmatch(r"\d\d?:\d\d(:\d\d)?", value):
            clock = datetime.time.fromisoformat(re.sub(r"^\d:", r"0\g<0>", value))
            value = Day.of(datetime.datetime.combine(datetime.date.min, clock))
        if format in ("short", "medium"):
            return dates.format_time(_moment(value).time(), format, locale=self._locale)
        return self._by_pattern(_moment(value), format)

    def _by_pattern(self, moment: datetime.datetime, pattern: str) -> str:
        from babel import dates

        def written(pattern: str) -> str:
            try:
                return dates.format_datetime(moment, pattern, locale=self._locale)
            except (KeyError, NotImplementedError) as error:
                raise ValueError(f"{pattern!r} is no pattern; try 'd MMMM y'") from error

        if "%" not in pattern:
            _refuse_false_friends(pattern)
            return written(pattern)
        for code in set(re.findall(r"%(-?.?)", pattern)) - _STRFTIME.keys():
            raise ValueError(f"%{code} is none of %{', %'.join(_STRFTIME)}")
        return re.sub(r"%(-?.)", lambda code: written(_STRFTIME[code[1]]), pattern)

    def as_date(self, value: Any, pattern: str) -> Day:
        """For dates whose order only the user knows: `as_date('%d/%m/%Y')`."""
        if isinstance(value, Day):
            return value
        return Day.of(datetime.datetime.strptime(str(value), pattern))


def _refuse_false_friends(pattern: str) -> None:
    """Letters that mean the year, the day or the month to other programs, but not to CLDR."""
    letters = set(re.sub("'[^']*'", "", pattern))
    for letter, meaning, excuses, right in (
        ("Y", "the year that the week belongs to", "w", "y"),
        ("D", "the day of the year", "", "d"),
        ("m", "the minute", "HhKks", "M"),
    ):
        is_beside_others = letters & set("yYdM") - {letter}
        is_excused = letters & set(excuses) or (letter == "D" and "M" not in letters)
        if letter in letters and is_beside_others and not is_excused:
            raise ValueError(f"{letter} in {pattern!r} is {meaning}; write {right}")


def _places(places: Any) -> int:
    if not abs(count := _whole(places)) <= _MOST_PLACES:
        raise ValueError(f"a number may have up to {_MOST_PLACES} places, not {count}")
    return count


def _rounded(value: Any, places: Any, method: str = "common") -> Decimal:
    if method not in _ROUNDINGS:
        raise ValueError(f"round goes by 'common', 'ceil' or 'floor', not by {method!r}")
    number = as_number(value).quantize(Decimal(1).scaleb(-_places(places)), _ROUNDINGS[method])
    return number if number else abs(number)


def _with_places(pattern: str, number: Decimal) -> str:
    """A locale's pattern, with just the places that the number has."""
    places = -int(number.as_tuple().exponent)
    return re.sub(r"0(\.[0#]+)?", "0." + "0" * places if places > 0 else "0", pattern)


def _whole(value: Any) -> int:
    if (number := as_number(value)) % 1:
        raise ValueError(f"{described(value)} is not a whole number; round it first")
    return int(number)


def _moment(value: Any) -> datetime.datetime:
    if not isinstance(value, Day):
        raise ValueError(
            f"{described(value)} is no date like 2031-05-03. Say how to read it, "
            "as in as_date('%d/%m/%Y')"
        )
    return datetime.datetime.combine(value.date(), value.time())
