"""Operators whose cost depends on their operands."""

from collections.abc import Set
from enum import Enum
from math import log10
from numbers import Rational
from typing import Any

from jinja2 import Undefined

from renderers.engines.jinja.costs import (
    SHORT,
    SLOT,
    OwnList,
    afford_digits,
    afford_hashing,
    allocate,
    bounded,
    clocked,
    current_budget,
    own_list,
    paid,
    paid_for_items,
    within_digits,
)
from renderers.engines.jinja.strings import join_markup, percent_format
from renderers.engines.jinja.undefined import refuse
from renderers.runtime.kinds import by_value

_SEQUENCES = (str, bytes, bytearray, list, tuple)
_COLLECTIONS = frozenset({list, OwnList, tuple, set, frozenset, dict})


def _size(sequence: Any) -> int:
    return len(sequence) * (SLOT if isinstance(sequence, list | tuple) else 1)


def _owned(value: Any) -> Any:
    return OwnList(value) if type(value) is list else value


def _digits(number: Any) -> float:
    return log10(max(abs(number.numerator), number.denominator))


def add(left: Any, right: Any) -> Any:
    if not (isinstance(left, _SEQUENCES) and isinstance(right, _SEQUENCES)):
        return within_digits(left + right)
    if isinstance(left, str) and isinstance(right, str):
        return join_markup((by_value(left), by_value(right)))
    allocate(_size(left) + _size(right))
    return _owned(left + right)  # type: ignore[operator]


def subtract(left: Any, right: Any) -> Any:
    if type(left) is not int and (isinstance(left, Set) or isinstance(right, Set)):
        afford_hashing(left, right)
    return within_digits(left - right)


def multiply(left: Any, right: Any) -> Any:
    if type(left) is int and type(right) is int:
        afford_digits((left.bit_length() + right.bit_length()) * 0.3)
    elif type(left) is not float and type(right) is not float:
        for sequence, times in (left, right), (right, left):
            if isinstance(sequence, _SEQUENCES) and isinstance(times, int):
                allocate(_size(sequence) * times)
                return _owned(sequence * times)
        if isinstance(left, Rational) and isinstance(right, Rational):
            afford_digits(_digits(left) + _digits(right))
    return left * right


def power(base: Any, exponent: Any) -> Any:
    if isinstance(base, Rational) and isinstance(exponent, Rational):
        afford_digits(_digits(base) * min(abs(int(exponent.numerator)), 10**9))
    return paid(base**exponent)


def modulo(left: Any, right: Any) -> Any:
    if isinstance(left, str):
        return percent_format(left, right)
    if isinstance(left, bytes | bytearray):
        refuse("format bytes: decode them first")
    return left % right


def compared(value: Any) -> Any:
    """An operand of `==` or `<`."""
    if type(value) is int or (type(value) is str and len(value) <= SHORT):
        return value
    return bounded(by_value(value))


def contains(item: Any, container: Any) -> bool:
    current_budget().check_time()
    if isinstance(container, str) and isinstance(item, Undefined):
        return False
    if isinstance(item, Enum) or _holds_enums(container):
        members = container if isinstance(container, str) else map(by_value, clocked(container))
        return by_value(item) in members
    cheap = type(item) is int or (type(item) is str and len(item) <= SHORT)
    if not cheap:
        bounded(item)
        if isinstance(container, list | tuple | range):
            return any(each is item or each == item for each in clocked(container))
    return item in container


def _holds_enums(container: Any) -> bool:
    return type(container) in _COLLECTIONS and isinstance(next(iter(container), None), Enum)


def sliced(value: Any, start: Any, stop: Any, step: Any) -> Any:
    if isinstance(value, Undefined):
        return value
    part = value[bounded(start) : bounded(stop) : bounded(step)]
    if type(part) is list:
        return own_list(part)
    return paid_for_items(part) if isinstance(part, tuple) else paid(part)
