"""Arithmetic as in Ruby's Liquid: in decimal, and with a half rounded away from zero."""

import math
import operator
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal, localcontext
from numbers import Real
from typing import Any

from renderers.limits import MOST_DIGITS, too_many_digits
from renderers.runtime.kinds import by_value

_MOST_BITS = int(MOST_DIGITS * 3.32)
#: Enough for every digit of any float, whatever context the application has set.
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)
_MOST_PLACES = 340
#: A decimal, or else the whole number that a text starts with.
_NUMBER = re.compile(r"\s*+(?:(-?\d++\.\d++)\s*+\Z|([-+]?\d++))", re.ASCII)


def to_number(value: Any) -> Any:
    """An `int` or a `Decimal`. What is no number counts as zero."""
    value = by_value(value)
    if isinstance(value, str) and (found := _NUMBER.match(value)):
        if len(found[0]) > MOST_DIGITS:
            raise too_many_digits()
        return Decimal(found[1]) if found[1] else int(found[2])
    if isinstance(value, int | Decimal):
        return 0 if isinstance(value, bool) else value
    return Decimal(str(float(value))) if isinstance(value, Real) else 0


def result_of(number: Any) -> int | float:
    if not isinstance(number, int):
        return float(number)
    if number.bit_length() > _MOST_BITS:
        raise too_many_digits()
    return number


def _unary(function: Callable[[Any], Any]) -> Callable[[Any], int | float]:
    return lambda value: result_of(function(to_number(value)))


def _binary(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], int | float]:
    def calculate(left: Any, right: Any) -> int | float:
        if type(left) is type(right) is int:
            return result_of(function(left, right))
        with localcontext(_EXACT):
            return result_of(function(to_number(left), to_number(right)))

    return calculate


def _divide(left: Any, right: Any) -> Any:
    return left // right if isinstance(left, int) and isinstance(right, int) else left / right


def _modulo(left: Any, right: Any) -> Any:
    """The result has the sign of `right`, which a `Decimal`'s own would not."""
    rest = left % right
    return rest + right if rest and (rest < 0) != (right < 0) else rest or abs(rest)


def _round(value: Any, places: Any = 0) -> int | float:
    number, places = to_number(value), int(to_number(places))
    if isinstance(number, int) and places >= 0:
        return number
    unit = Decimal(1).scaleb(-max(min(places, _MOST_PLACES), -_MOST_PLACES))
    rounded = _EXACT.quantize(Decimal(number), unit)
    return float(rounded) if places > 0 else int(rounded)


FILTERS: dict[str, Callable[..., Any]] = {
    "abs": _unary(abs),
    "at_least": _binary(max),
    "at_most": _binary(min),
    "ceil": _unary(math.ceil),
    "divided_by": _binary(_divide),
    "floor": _unary(math.floor),
    "minus": _binary(operator.sub),
    "modulo": _binary(_modulo),
    "plus": _binary(operator.add),
    "round": _round,
    "times": _binary(operator.mul),
}
