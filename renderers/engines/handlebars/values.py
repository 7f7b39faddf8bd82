"""How a template sees Python values: what it can read, loop over and print."""

from collections.abc import Iterator, Mapping, Sized
from dataclasses import dataclass
from typing import Any

from renderers.engines.runtime import access
from renderers.engines.runtime.access import ABSENT
from renderers.engines.runtime.printing import printable, weigh
from renderers.engines.runtime.run import CURRENT_RUN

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


def read(owner: Any, key: str) -> Any:
    """The shared rule for reading, with an index written as a name, and `length`."""
    if type(owner) is Overlay:
        return owner.named[key] if key in owner.named else read(owner.base, key)
    value = access.read(owner, key)
    if value is ABSENT and key.isdecimal() and len(key) < 19:
        return access.read(owner, int(key))
    if value is ABSENT and key == "length" and isinstance(owner, Sized):
        return ABSENT if isinstance(owner, Mapping) else len(owner)
    return ABSENT if type(value) is access.Method else value


def is_list(value: Any) -> bool:
    """Whether a section repeats for it. A named tuple is a record."""
    if type(value) in _OBVIOUS:
        return type(value) is list
    return (
        access.is_list(value)
        and isinstance(value, Sized | Iterator)
        and not hasattr(value, "_fields")
    )


def show(value: Any) -> str:
    """The value as Handlebars prints it: `true`, `false`, and lists with commas."""
    if value is True or value is False:
        return "true" if value else "false"
    if type(value) is list or type(value) is tuple:
        budget = CURRENT_RUN.get().budget
        budget.allocate(weigh(value, budget))
        return ",".join(map(show, budget.each(value)))
    return printable(value)
