"""Numbers, dates and messages in the email's language. Babel is imported when first needed."""

import re
from contextlib import suppress
from copy import copy
from datetime import UTC, date, datetime
from decimal import ROUND_HALF_UP, Context, Decimal, InvalidOperation, localcontext
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from renderers.errors import TemplateRenderError
from renderers.locales import babel_locale
from renderers.runtime.kinds import by_value
from renderers.runtime.language import Language
from renderers.runtime.run import CURRENT_RUN

if TYPE_CHECKING:
    from babel import Locale
    from babel.numbers import NumberPattern

#: Babel's work grows with both, and no real amount or pattern comes near.
_MAX_DIGITS = 100
_MAX_PATTERN = 200
_STRFTIME = re.compile(r"%-?[A-Za-z]")
#: Receipts round a half up, where Python would round it to the even digit.
_ARITHMETIC = Context(prec=_MAX_DIGITS + _MAX_PATTERN, rounding=ROUND_HALF_UP)


def format_currency(
    amount: Any, currency: str, format: str | None = None, locale: str | None = None
) -> str:
    from babel import numbers

    if _is_absent(amount):
        return ""
    if _is_absent(currency):
        raise TemplateRenderError("expected a currency such as EUR, but it is empty")
    code = str(by_value(currency)).upper()
    with localcontext(_ARITHMETIC):
        number = _number(amount)
        # What rounds to nothing is not "-$0.00".
        if format is None and not round(number, numbers.get_currency_precision(code)):
            number = abs(number)
        language = _locale(locale)
        pattern = _pattern(format) or _with_symbol(code, language)
        return numbers.format_currency(number, code, pattern, language)


def format_number(number: Any, format: str | None = None, locale: str | None = None) -> str:
    from babel import numbers

    if _is_absent(number):
        return ""
    with localcontext(_ARITHMETIC):
        return numbers.format_decimal(_number(number), _pattern(format), _locale(locale))


def format_date(
    value: Any, format: str = "medium", tzinfo: Any = None, locale: str | None = None
) -> str:
    from babel import dates

    if _is_absent(value):
        return ""
    return dates.format_date(_moment(value, tzinfo), _date_pattern(format), _locale(locale))


def format_datetime(
    value: Any, format: str = "medium", tzinfo: Any = None, locale: str | None = None
) -> str:
    from babel import dates

    if _is_absent(value):
        return ""
    moment = _moment(value, tzinfo)
    return dates.format_datetime(moment, _date_pattern(format), locale=_locale(locale))


FORMAT_HELPERS = {
    helper.__name__: helper
    for helper in (format_currency, format_number, format_date, format_datetime)
}


def gettext(message: str, context: str | None = None) -> str:
    """For helpers: `message` in the language of the email that is being rendered."""
    return _language("translate into").translate(message, context=context)


def ngettext(message: str, plural: str, count: float, context: str | None = None) -> str:
    return _language("translate into").translate(message, plural, count, context)


def _is_absent(value: Any) -> bool:
    """None, empty text, or Jinja's missing variable when it is not strict. Zero is a value."""
    return value is None or (not value and str(value) == "")


def _locale(locale: str | None) -> "Locale":
    return babel_locale(str(by_value(locale) or _language("format in: pass a locale").formats))


def _language(purpose: str) -> Language:
    if run := CURRENT_RUN.get(None):
        return run.language
    raise TemplateRenderError(
        "outside a render, or in a helper of yours under untrusted=True, there is no "
        f"language to {purpose}"
    )


def _pattern(pattern: str | None) -> str | None:
    if pattern is not None and len(pattern) > _MAX_PATTERN:
        raise TemplateRenderError(f"a format has at most {_MAX_PATTERN} characters")
    return pattern and str(pattern)


@lru_cache(maxsize=256)
def _with_symbol(code: str, locale: "Locale") -> "NumberPattern":
    """The locale's pattern for money. Left to Babel, the symbol is half the work of each call."""
    from babel import numbers

    pattern: NumberPattern = copy(locale.currency_formats["standard"])
    symbol = numbers.get_currency_symbol(code, locale)
    pattern.prefix, pattern.suffix = (
        (positive.replace("¤", symbol), negative.replace("¤", symbol))
        for positive, negative in (pattern.prefix, pattern.suffix)
    )
    return pattern


def _date_pattern(pattern: str | None) -> str:
    if _STRFTIME.search(pattern := _pattern(pattern) or "medium"):
        raise TemplateRenderError("expected a pattern such as dd.MM.yyyy, and not strftime's %d")
    return pattern


def _number(value: Any) -> Decimal:
    with suppress(InvalidOperation):
        number = Decimal(str(by_value(value)))
        if number.is_finite() and abs(number.adjusted()) < _MAX_DIGITS:
            return number
        raise TemplateRenderError(
            f"expected a number of at most {_MAX_DIGITS} digits to format, and not NaN or infinity"
        )
    raise TemplateRenderError(
        f"expected a number to format, or text such as 1234.5. Got a {type(value).__name__}"
    )


def _moment(value: Any, zone: Any) -> date:
    """JSON has no dates, so ISO 8601 text and Unix seconds count too."""
    with suppress(ValueError, OverflowError, OSError):
        # Python would take the text 1701011200 for a day in the year 1701.
        if isinstance(value, str) and not (value.isdigit() and len(value) > 8):
            value = (date if len(value) <= 10 else datetime).fromisoformat(value)
        elif isinstance(value, str | int | float) and not isinstance(value, bool):
            value = datetime.fromtimestamp(float(value), UTC)
    if not isinstance(value, date):
        raise TemplateRenderError(
            "expected a date to format: a date, ISO 8601 text such as 2030-01-31, or Unix "
            f"seconds (not milliseconds). Got a {type(value).__name__}"
        )
    if zone and isinstance(value, datetime):
        from zoneinfo import ZoneInfo

        try:
            # pytz's zones, which have their name in `zone`, know no summer time after 2037.
            zone = getattr(zone, "zone", None) or by_value(zone)
            zone = ZoneInfo(str(zone)) if isinstance(zone, str) else zone
        except (LookupError, ValueError, OSError):
            raise TemplateRenderError("expected a time zone such as Europe/Berlin") from None
        return value.replace(tzinfo=value.tzinfo or UTC).astimezone(zone)
    return value
