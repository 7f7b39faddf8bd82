"""Turning what a template prints into a value for a hole."""

from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

from markupsafe import Markup

from renderers.limits import Budget
from renderers.runtime.failures import no_text
from renderers.runtime.kinds import SCALARS, has_own_text, is_description, unproxied
from renderers.runtime.run import CURRENT_RUN, is_strict
from renderers.skeleton import NONE, TEXT_TYPES

#: The key under which a dict that stands for an object, as in a fixture, has its text.
TEXT_KEY = "__str__"
_CONTAINERS = (list, tuple, set, frozenset, dict)


def printable(value: Any, safe_str: bool = False) -> str:
    """`None` prints nothing, an enum its value, and what has `__html__` is markup.

    With `safe_str`, so is what a `__str__` gives as markup, as in Django.
    """
    if type(value) in TEXT_TYPES or issubclass(type(value), Markup):
        return value  # type: ignore[no-any-return]
    if value is None:
        return NONE if is_strict() else ""
    if type(value) in SCALARS:
        return str(value)
    if (target := unproxied(value)) is not value:
        return printable(target, safe_str)
    if isinstance(value, Enum):
        return printable(value.value)
    kind = value.__class__
    if hasattr(kind, "__html__"):
        return Markup(value)
    if kind is dict and TEXT_KEY in value:
        return printable(value[TEXT_KEY])
    run = CURRENT_RUN.get()
    run.budget.allocate(weigh(value, run.budget))
    if run.strict and not has_own_text(kind):
        raise no_text(kind.__name__)
    text = as_text(value, safe_str)
    if run.strict and not isinstance(value, str) and is_description(text, kind):
        raise no_text(kind.__name__)
    return text


def as_text(value: Any, safe_str: bool) -> str:
    text = str(value)
    return Markup(text) if safe_str and hasattr(text, "__html__") else str.__str__(text)


def keeping_none(given: Any, result: Any) -> Any:
    """A filter's empty `result` still counts as `None` if that is what it was `given`."""
    return printable(None) if (given is None or given is NONE) and result == "" else result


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
