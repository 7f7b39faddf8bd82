"""What `value.key` and `value[key]` may read."""

from collections.abc import Callable, Hashable, Mapping, Sequence, Sized
from functools import lru_cache
from types import NoneType
from typing import Any

from renderers.engines.runtime.internals import INTERNAL_TYPES

ABSENT: Any = object()

_CLOSED = (*INTERNAL_TYPES, NoneType, int, float)


def read(value: Any, key: Any) -> Any:
    """The item or the public attribute, or `ABSENT`."""
    return _reader(type(value))(value, key)  # type: ignore[arg-type]


@lru_cache(maxsize=512)
def _reader(kind: type) -> Callable[[Any, Any], Any]:
    if issubclass(kind, Mapping):
        return _read_mapping
    if issubclass(kind, str):
        return lambda text, key: len(text) if key == "size" else ABSENT
    if issubclass(kind, Sequence):
        return _read_sequence
    return (lambda _, __: ABSENT) if issubclass(kind, _CLOSED) else _read_object


def _read_mapping(mapping: Mapping[Any, Any], key: Any) -> Any:
    # Asking first keeps a defaultdict from growing.
    if (type(key) is str or isinstance(key, Hashable)) and key in mapping:
        return mapping[key]
    if key == "first":
        return next(iter(mapping.items()), ABSENT)
    return len(mapping) if key == "size" else ABSENT


def _read_sequence(items: Sequence[Any], key: Any) -> Any:
    if type(key) is int:
        return items[key] if -len(items) <= key < len(items) else ABSENT
    if key in ("first", "last") and key not in getattr(items, "_fields", ()):
        return items[0 if key == "first" else -1] if items else None
    return _read_object(items, key)


def _read_object(value: Any, key: Any) -> Any:
    if not isinstance(key, str) or key[:1] == "_":
        return ABSENT
    found = getattr(value, key, ABSENT)
    # Methods are out of reach: `{{ order.delete }}` must do nothing.
    if found is ABSENT or callable(found):
        return len(value) if key == "size" and isinstance(value, Sized) else ABSENT
    return found
