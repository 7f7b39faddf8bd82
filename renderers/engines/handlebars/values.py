"""How a template sees Python values: what it can read, loop over and print."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Final

from renderers.engines.runtime.internals import INTERNAL_TYPES
from renderers.engines.runtime.printing import printable, weigh
from renderers.engines.runtime.run import CURRENT_RUN


class _Missing:
    def __bool__(self) -> bool:
        return False


#: What a name that the context lacks evaluates to. Helpers get None instead.
MISSING: Final = _Missing()

_SCALARS = frozenset({int, float, bool, type(None), _Missing})
_OBVIOUS = _SCALARS | {list, dict, str}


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
        if value is MISSING:
            del merged[key]
    return merged


def read(owner: Any, key: str) -> Any:
    """A mapping's key, a list's index or length, or an object's public attribute.

    Never a method: naming one would call it, and `{{user.delete}}` must not.
    """
    if type(owner) is dict and not key.isdecimal():
        return owner.get(key, MISSING)
    # Asking `__class__` sees through lazy proxies, such as Django's for a user.
    return _reader_for(owner.__class__)(owner, key)


@lru_cache(maxsize=512)
def _reader_for(kind: type) -> Callable[[Any, str], Any]:
    if kind in _SCALARS or issubclass(kind, INTERNAL_TYPES):
        return lambda owner, key: MISSING
    if kind is Overlay:
        return lambda owner, key: owner.named[key] if key in owner.named else read(owner.base, key)
    if issubclass(kind, Mapping):
        return _read_key
    return _read_item if issubclass(kind, Sequence) else _read_attribute


def _read_key(owner: Mapping[Any, Any], key: str) -> Any:
    value = owner.get(key, MISSING)
    return owner.get(int(key), MISSING) if value is MISSING and _is_index(key) else value


def _read_item(owner: Sequence[Any], key: str) -> Any:
    if _is_index(key):
        return owner[int(key)] if int(key) < len(owner) else MISSING
    return _read_attribute(owner, key)


def _read_attribute(owner: Any, key: str) -> Any:
    value = MISSING if key[:1] == "_" else getattr(owner, key, MISSING)
    if callable(value) and _is_method(owner, key):
        return MISSING
    if value is MISSING and key == "length" and isinstance(owner, Collection):
        return len(owner)
    return value


def _is_index(key: str) -> bool:
    return key.isdecimal() and len(key) < 19


def _is_method(owner: Any, key: str) -> bool:
    """Whether something callable comes with the object, and was not stored in it as data."""
    fields = getattr(owner, "__dataclass_fields__", None) or getattr(owner, "_fields", ())
    return key not in fields and key not in getattr(owner, "__dict__", ())


def is_list(value: Any) -> bool:
    """Whether a section repeats for it. A named tuple is a record."""
    if type(value) in _OBVIOUS:
        return type(value) is list
    return (
        isinstance(value, Collection | Iterator)
        and not isinstance(value, str | bytes | Mapping)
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
