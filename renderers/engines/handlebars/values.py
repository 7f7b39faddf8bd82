"""How a template sees Python values: what it can read, loop over and print."""

from collections.abc import Iterator, Mapping, Sized
from dataclasses import dataclass
from types import BuiltinMethodType
from typing import Any

from renderers.errors import TemplateError
from renderers.runtime import access
from renderers.runtime.access import ABSENT
from renderers.runtime.failures import raised_by
from renderers.runtime.kinds import by_value, has_own_text, in_order, is_named_tuple
from renderers.runtime.methods import Method, accepts
from renderers.runtime.printing import printable, weigh
from renderers.runtime.run import CURRENT_RUN, is_strict

_OBVIOUS = frozenset({int, float, bool, type(None), type(ABSENT), list, dict, str})


@dataclass(frozen=True, slots=True)
class Overlay:
    """A context that is not a dict, with a partial's named arguments on top."""

    named: dict[str, Any]
    base: Any

    def __str__(self) -> str:
        return show(self.base)


def overlay(base: Any, named: dict[str, Any]) -> Any:
    if type(base) is not dict:
        return Overlay(named, base)
    merged = base | named
    for key, value in named.items():
        if value is ABSENT:
            del merged[key]
    return merged


def read(owner: Any, key: str, methods: bool = True) -> Any:
    """The shared rule for reading, with an index written as a name, `length`, and methods."""
    if type(owner) is dict and not key.isdecimal():
        return owner.get(key, ABSENT)
    if type(owner) is Overlay:
        return owner.named[key] if key in owner.named else read(owner.base, key)
    value = access.read(owner, key)
    if type(value) is Method:
        return _result(value) if methods and not value.is_built_in else ABSENT
    if value is not ABSENT or (key != "length" and not key.isdecimal()):
        return value
    owner = access.settled(owner)
    if key != "length":
        return access.read(owner, int(key)) if len(key) < 19 else ABSENT
    return len(owner) if isinstance(owner, Sized) and not isinstance(owner, Mapping) else ABSENT


def _result(method: Method) -> Any:
    """Naming a method calls it."""
    # The methods of dates are written in C, and do not say what they take.
    is_simple = isinstance(method.function, BuiltinMethodType) or accepts(method.function, 0)
    if not is_strict() and (not is_simple or method.refusal()):
        return ABSENT
    if not is_simple:
        method.not_called(advice="It takes arguments, so call it from a helper")
    try:
        return method()
    except (TemplateError, RecursionError, MemoryError):
        raise
    except Exception as error:
        raise raised_by(f"the method {method.label}", error) from error


def is_list(value: Any) -> bool:
    """Whether a section repeats for it. A named tuple is a record."""
    if type(value) in _OBVIOUS:
        return type(value) is list
    return (
        access.is_list(value) and isinstance(value, Sized | Iterator) and not is_named_tuple(value)
    )


def show(value: Any) -> str:
    """The value as Handlebars prints it: `true`, `false`, and lists with commas."""
    if type(value) is str:
        return value
    if (value := by_value(value)) is True or value is False:
        return "true" if value else "false"
    if is_list(value) and not has_own_text(value.__class__):
        budget = CURRENT_RUN.get().budget
        budget.allocate(weigh(value, budget))
        return ",".join(map(show, budget.each(in_order(value))))
    return printable(value)
