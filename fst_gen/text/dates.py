"""Dates, in the forms that can be read in only one way."""

import re
from contextlib import suppress
from datetime import datetime

_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)([T ]\d\d:\d\d.*)?", re.ASCII)


def as_date(text: str) -> datetime | None:
    """2031-05-03, 2031/5/3 or 2031-05-03T14:30. The time is as the clock showed it, in any zone."""
    if match := _YEAR_FIRST.fullmatch(text):
        year, _, month, day, time = match.groups("")
        with suppress(ValueError):
            return datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}{time}").replace(
                tzinfo=None
            )
    return None
