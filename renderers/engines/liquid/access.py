"""What Liquid adds to the shared rule for reading: `size`, `first` and `last`."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any

from renderers.runtime import access
from renderers.runtime.access import ABSENT, is_list, settled
from renderers.runtime.kinds import in_order
from renderers.runtime.methods import Method
from renderers.runtime.run import CURRENT_RUN, is_strict

SPECIAL_KEYS = ("size", "first", "last")


def read(value: Any, key: Any) -> Any:
    if type(value) is list and key in SPECIAL_KEYS:
        return special(value, key)
    if type(key) is int:
        value = settled(value)
        if isinstance(value, str):
            return ABSENT
        if key < 0 and is_list(value):
            value = _sequence(value)
    found = access.read(value, key)
    if found is not ABSENT and type(found) is not Method:
        return found
    if key in SPECIAL_KEYS and (own := special(settled(value), key)) is not ABSENT:
        return own
    if found is not ABSENT and not found.is_built_in and is_strict():
        found.not_called(advice="Liquid has no calls, so make it a property or pass its result")
    return ABSENT


def special(value: Any, key: str) -> Any:
    if key == "size":
        return len(value) if isinstance(value, Sized) else ABSENT
    if isinstance(value, Mapping):
        return next(iter(value.items()), ABSENT) if key == "first" else ABSENT
    if not is_list(value):
        return ABSENT
    items = _sequence(value)
    return items[0 if key == "first" else -1] if items else None


def _sequence(items: Any) -> Sequence[Any]:
    if isinstance(items, Sequence):
        return items
    return list(CURRENT_RUN.get().budget.each(in_order(items)))
