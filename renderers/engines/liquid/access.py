"""What Liquid adds to the shared rule for reading: `size`, `first` and `last`."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any

from renderers.engines.runtime import access
from renderers.engines.runtime.access import ABSENT, Method


def read(value: Any, key: Any) -> Any:
    is_index = type(key) is int
    found = ABSENT if is_index and isinstance(value, str) else access.read(value, key)
    if found is not ABSENT and type(found) is not Method:
        return found
    if key == "size" and isinstance(value, Sized):
        return len(value)
    if key == "first" and isinstance(value, Mapping):
        return next(iter(value.items()), ABSENT)
    if key in ("first", "last") and isinstance(value, Sequence) and not isinstance(value, str):
        return value[0 if key == "first" else -1] if value else None
    return ABSENT
