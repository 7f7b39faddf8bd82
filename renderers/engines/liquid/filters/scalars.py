"""Arithmetic, `date`, `default` and `size`."""

import operator
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from markupsafe import Markup

from renderers.engines.liquid.library import DEFAULT_ENVIRONMENT, math, misc
from renderers.engines.liquid.markup import Authored, as_python
from renderers.engines.liquid.values import EMPTY, Missing, equals, to_text
from renderers.engines.runtime.run import CURRENT_RUN
from renderers.limits import MOST_DIGITS, STRFTIME_GROWTH, too_many_digits

_MOST_BITS = int(MOST_DIGITS * 3.32)
#: A longer text is no date, and the parser of dates would be slow to find that out.
_LONGEST_DATE = 200


def _arithmetic(
    function: Callable[..., Any], on_integers: Callable[[int, int], int] | None = None
) -> Callable[..., Any]:
    def calculate(*operands: Any) -> Any:
        if on_integers and len(operands) == 2 and type(operands[0]) is type(operands[1]) is int:
            result = on_integers(*operands)
        else:
            # The library would take a Decimal for zero.
            result = function(*[float(n) if isinstance(n, Decimal) else n for n in operands])
        if type(result) is int and result.bit_length() > _MOST_BITS:
            raise too_many_digits()
        return result

    return calculate


def format_date(value: Any, pattern: Any) -> str:
    if value is None or type(value) is Missing or type(pattern) is Missing:
        return to_text(value)
    pattern = to_text(pattern)
    CURRENT_RUN.get().budget.allocate(STRFTIME_GROWTH * len(pattern))
    if isinstance(value, str):
        if len(value) > _LONGEST_DATE:
            return value
        if value[4:5] == "-":
            with suppress(ValueError):
                value = datetime.fromisoformat(value)
    if isinstance(value, date):
        # The library caches by equality, and so can answer in another time zone.
        moment = value if isinstance(value, datetime) else datetime.combine(value, time.min)
        text = moment.strftime(pattern)
    else:
        text = misc.date(value, str(pattern), environment=DEFAULT_ENVIRONMENT)
        if text == str(value):  # It is no date, and comes back as it was.
            return to_text(value)
    is_markup = type(pattern) is Authored and isinstance(as_python(pattern), Markup)
    return Markup(text) if is_markup else text


def default(value: Any, fallback: Any = "", *, allow_false: Any = False) -> Any:
    if type(value) is str:
        return value or fallback
    if value is False:
        return value if allow_false is True else fallback
    return fallback if value is None or type(value) is Missing or equals(value, EMPTY) else value


FILTERS: dict[str, Callable[..., Any]] = {
    "abs": _arithmetic(math.abs_),
    "at_least": _arithmetic(math.at_least),
    "at_most": _arithmetic(math.at_most),
    "ceil": _arithmetic(math.ceil),
    "date": format_date,
    "default": default,
    "divided_by": _arithmetic(math.divided_by),
    "floor": _arithmetic(math.floor),
    "minus": _arithmetic(math.minus, operator.sub),
    "modulo": _arithmetic(math.modulo),
    "plus": _arithmetic(math.plus, operator.add),
    "round": _arithmetic(math.round_),
    "size": misc.size,
    "times": _arithmetic(math.times, operator.mul),
}
