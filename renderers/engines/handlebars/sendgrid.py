"""The helpers of SendGrid's dynamic templates."""

import re
from collections.abc import Callable, Sized
from datetime import UTC, date, datetime, time
from decimal import Decimal, InvalidOperation
from typing import Any

from renderers.engines.handlebars.values import show
from renderers.errors import TemplateRenderError
from renderers.runtime.kinds import by_value

_DATE_TOKEN = re.compile(r"YYYY|YY|M{1,4}|DD?|dddd?|hh?|HH?|mm?|ss?|A|ZZ?")
_DATE_CODES = {
    "YYYY": "%Y",
    "YY": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "DD": "%d",
    "dddd": "%A",
    "ddd": "%a",
    "hh": "%I",
    "HH": "%H",
    "mm": "%M",
    "ss": "%S",
    "ZZ": "%z",
}
# As seconds this is in the year 5138, and as milliseconds in 1973.
_MILLISECONDS_FROM = 10**11


def _number(value: Any) -> Decimal | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal):
        return None
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def equals(left: Any, right: Any) -> bool:
    """Values of different types are coerced: 3 equals "3", and true equals "true"."""
    left, right = by_value(left), by_value(right)
    if left == right:
        return True
    if left is None or right is None or (isinstance(left, str) and isinstance(right, str)):
        return False
    if (number := _number(left)) is not None:
        return number == _number(right)
    return (isinstance(left, str) or isinstance(right, str)) and show(left) == show(right)


def not_equals(left: Any, right: Any) -> bool:
    return not equals(left, right)


def greater_than(left: Any, right: Any) -> bool:
    if left is None or right is None:
        return False
    left, right = by_value(left), by_value(right)
    first, second = _number(left), _number(right)
    if first is not None and second is not None:
        return first > second
    try:
        return bool(left > right)
    except TypeError:
        return False


def less_than(left: Any, right: Any) -> bool:
    return greater_than(right, left)


def length(value: Any) -> int:
    return len(value) if isinstance(value, Sized) else 0


def insert(value: Any, default: Any = "") -> Any:
    if value is not None and value != "":
        return value
    return default.removeprefix("default=") if isinstance(default, str) else default


def format_date(value: Any, pattern: str, offset: str | None = None) -> str:
    if value is None:
        return ""
    try:
        moment = _moment(value)
        if offset:
            moment = moment.astimezone(datetime.strptime(offset, "%z").tzinfo)
    except (TypeError, ValueError, OverflowError, OSError):
        raise TemplateRenderError(
            'formatDate takes a date, ISO 8601 text or an epoch time, and an offset like "-0800"'
        ) from None
    written = {token: _date_part(moment, token) for token in set(_DATE_TOKEN.findall(pattern))}
    return _DATE_TOKEN.sub(lambda token: written[token[0]], pattern)


def _moment(value: Any) -> datetime:
    if (epoch := _number(value)) is not None:
        seconds = float(epoch)
        return datetime.fromtimestamp(seconds / (1000 if seconds > _MILLISECONDS_FROM else 1), UTC)
    if not isinstance(value, datetime):
        is_day = isinstance(value, date)
        value = datetime.combine(value, time()) if is_day else datetime.fromisoformat(value)
    moment: datetime = value
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _date_part(moment: datetime, token: str) -> str:
    if token == "A":
        return "AM" if moment.hour < 12 else "PM"
    if token == "Z":
        offset = moment.strftime("%z")
        return f"{offset[:3]}:{offset[3:]}"
    if len(token) == 1:
        return str(int(moment.strftime(_DATE_CODES[token * 2])))
    return moment.strftime(_DATE_CODES[token])


#: Each is both a block, `{{#equals a b}}`, and a value, `(equals a b)`.
TESTS: dict[str, Callable[..., bool]] = {
    "equals": equals,
    "notEquals": not_equals,
    "greaterThan": greater_than,
    "lessThan": less_than,
    "and": lambda *values: all(values),
    "or": lambda *values: any(values),
}

#: Their arguments may be missing, even in a strict render.
LENIENT: dict[str, Callable[..., Any]] = {**TESTS, "length": length, "insert": insert}
