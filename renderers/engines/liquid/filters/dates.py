"""The `date` filter, which reads dates and writes patterns as Ruby does on every platform."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any

from markupsafe import Markup

from renderers.engines.liquid.library import FilterArgumentError, parse_date
from renderers.engines.liquid.markup import Authored, as_python
from renderers.engines.liquid.values import Missing, to_text
from renderers.runtime.run import CURRENT_RUN

#: A longer text is no date, and the parser of dates would be slow to find that out.
_LONGEST_DATE = 200
_NUMERIC_DATE = re.compile(r"\A\s*(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})(?!\d)")
_HOURS_WEST = {"EDT": 4, "EST": 5, "CDT": 5, "CST": 6, "MDT": 6, "MST": 7, "PDT": 7, "PST": 8}
_ZONES = {name: -3600 * hours for name, hours in {**_HOURS_WEST, "CET": -1, "CEST": -2}.items()}

#: What Shopify means by `date: format: "date"`.
_NAMED_FORMATS = {
    "abbreviated_date": "%b %-d, %Y",
    "basic": "%m/%d/%Y",
    "date": "%B %-d, %Y",
    "date_at_time": "%B %-d, %Y at %-l:%M %P",
    "default": "%a, %b %-d, %Y, %-l:%M %P %z",
    "long": "%B %d, %Y %H:%M",
    "month_day_year": "%B %d, %Y",
    "on_date": "on %b %-d, %Y",
    "short": "%d %b %H:%M",
}

_DIRECTIVE = re.compile(r"%([-0^#_]*+)(\d{0,3}+)(:{0,2}z|[a-zA-Z%])")
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_COMPOSITES = {
    "c": "%a %b %e %H:%M:%S %Y",
    "F": "%Y-%m-%d",
    "r": "%I:%M:%S %p",
    "R": "%H:%M",
    "v": "%e-%^b-%Y",
    **dict.fromkeys("Dx", "%m/%d/%y"),
    **dict.fromkeys("TX", "%H:%M:%S"),
}
_WORDS: dict[str, Callable[[datetime], str]] = {
    "A": lambda moment: _DAYS.split()[moment.weekday()],
    "a": lambda moment: _WORDS["A"](moment)[:3],
    "B": lambda moment: _MONTHS.split()[moment.month - 1],
    **dict.fromkeys("bh", lambda moment: _WORDS["B"](moment)[:3]),
    "p": lambda moment: "AM" if moment.hour < 12 else "PM",
    "P": lambda moment: "am" if moment.hour < 12 else "pm",
    "Z": lambda moment: re.sub(r"UTC[-+].*", "", _zoned(moment).tzname() or ""),
    "n": lambda _: "\n",
    "t": lambda _: "\t",
    "%": lambda _: "%",
}
#: Each with its usual width. `e`, `k` and `l` are padded with spaces, the rest with zeros.
_NUMBERS: dict[str, tuple[int, Callable[[datetime], int]]] = {
    "Y": (4, lambda moment: moment.year),
    "C": (2, lambda moment: moment.year // 100),
    "y": (2, lambda moment: moment.year % 100),
    "m": (2, lambda moment: moment.month),
    **dict.fromkeys("de", (2, lambda moment: moment.day)),
    "j": (3, lambda moment: moment.timetuple().tm_yday),
    **dict.fromkeys("Hk", (2, lambda moment: moment.hour)),
    **dict.fromkeys("Il", (2, lambda moment: moment.hour % 12 or 12)),
    "M": (2, lambda moment: moment.minute),
    "S": (2, lambda moment: moment.second),
    "s": (1, lambda moment: int(moment.replace(microsecond=0).timestamp())),
    "u": (1, datetime.isoweekday),
    "w": (1, lambda moment: moment.isoweekday() % 7),
    "G": (4, lambda moment: moment.isocalendar().year),
    "g": (2, lambda moment: moment.isocalendar().year % 100),
    "V": (2, lambda moment: moment.isocalendar().week),
    "U": (2, lambda moment: int(moment.strftime("%U"))),
    "W": (2, lambda moment: int(moment.strftime("%W"))),
}


def format_date(value: Any, pattern: Any = ..., *, format: Any = None) -> str:
    if pattern is ... and (pattern := _NAMED_FORMATS.get(to_text(format))) is None:
        names = ", ".join(_NAMED_FORMATS)
        raise FilterArgumentError(f"expected a pattern, or a format: {names}", token=None)
    pattern = to_text(pattern)
    # What is no date comes back as it was.
    if not pattern or type(value) is Missing or (moment := _moment(value)) is None:
        return to_text(value)
    text = _strftime(moment, pattern)
    is_markup = type(pattern) is Authored and isinstance(as_python(pattern), Markup)
    return Markup(text) if is_markup else text


def _moment(value: Any) -> datetime | None:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date | time):
        day, clock = (value, time()) if isinstance(value, date) else (date.today(), value)
        return datetime.combine(day, clock, clock.tzinfo or UTC)
    with suppress(ValueError, OverflowError, OSError):
        if type(value) is int or (isinstance(value, str) and value.isdecimal()):
            return datetime.fromtimestamp(int(value))
        if isinstance(value, str) and len(value) <= _LONGEST_DATE:
            return _parsed(value)
    return None


def _parsed(text: str) -> datetime:
    if text.lower() in ("now", "today"):
        return datetime.now()
    if found := _NUMERIC_DATE.match(text):
        year, _, month, day = found.groups()
        if len(day) > 2:  # 05/03/2024 is the fifth of March.
            year, day = day, year
        century = 0 if len(year) > 2 else 2000 if int(year) < 69 else 1900
        text = f"{date(century + int(year), int(month), int(day))}{text[found.end() :]}"
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    elif not any(letter.isalpha() or letter == ":" for letter in text):
        raise ValueError  # The parser would take -5 or 1.5 for a day of this month.
    # Without a day it is the first, unless there is no month either, as in 10:30.
    today = datetime.combine(date.today(), time())
    has_month = re.search("[a-z]{3}", text, re.IGNORECASE)
    moment: datetime = parse_date(
        text, default=today.replace(day=1) if has_month else today, tzinfos=_ZONES
    )
    return moment


def _zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.astimezone()


def _strftime(moment: datetime, pattern: str) -> str:
    budget = CURRENT_RUN.get().budget

    def directive(found: re.Match[str]) -> str:
        flags, width, code = found[1], int(found[2] or 0), found[3]
        budget.allocate(width)
        if code in ("L", "N"):
            digits = width or (3 if code == "L" else 9)
            return f"{moment.microsecond:06}".ljust(digits, "0")[:digits]
        if code.endswith("z"):
            offset = _zoned(moment).strftime("%z")
            return (
                ":".join([offset[:3], offset[3:5], offset[5:] or "00"][: len(code)])
                if ":" in code
                else offset[:5]
            )
        if code in _NUMBERS:
            usual, number = _NUMBERS[code]
            text, width, fill = str(number(moment)), width or usual, " " if code in "ekl" else "0"
        elif code in _WORDS or code in _COMPOSITES:
            text = _WORDS[code](moment) if code in _WORDS else _strftime(moment, _COMPOSITES[code])
            fill = " "
        else:
            return found[0]
        if "#" in flags and code in _WORDS:
            text = text.lower() if text.isupper() else text.upper()
        text = text.upper() if "^" in flags else text
        fill = " " if "_" in flags else "0" if "0" in flags else fill
        return text if "-" in flags else text.rjust(width, fill)

    return _DIRECTIVE.sub(directive, pattern)
