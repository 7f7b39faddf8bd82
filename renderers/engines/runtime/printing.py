"""Turning what a template prints into a value for a hole."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from markupsafe import Markup

from renderers.engines.runtime.run import CURRENT_RUN
from renderers.limits import Budget

_SCALARS = frozenset({int, float, bool, Decimal, date, datetime})
_CONTAINERS = (list, tuple, set, frozenset, dict)


def printable(value: Any) -> str:
    """`None` prints nothing, what has `__html__` is markup, and the rest is exactly a `str`."""
    if type(value) is str or isinstance(value, Markup):
        return value
    if value is None:
        return ""
    if type(value) in _SCALARS:
        return str(value)
    if hasattr(type(value), "__html__"):
        return Markup(value)
    budget = CURRENT_RUN.get().budget
    budget.allocate(weigh(value, budget))
    return str.__str__(str(value))


def weigh(value: Any, budget: Budget) -> int:
    """About how many characters `value` would print as.

    A list that holds another twice, forty times over, is small in memory and endless in print, so
    counting stops at the output limit.
    """
    most = budget.limits.output_size
    size = 0
    pending: list[Iterable[Any]] = [(value,)]
    while pending and size <= most:
        budget.check_time()
        for item in pending.pop():
            if isinstance(item, str | bytes):
                size += len(item) + 2
            elif isinstance(item, _CONTAINERS):
                size += 2 * len(item) + 2
                pending.append(item)
                if isinstance(item, Mapping):
                    pending.append(item.values())
            elif isinstance(item, int):
                size += item.bit_length() // 3
    return size
