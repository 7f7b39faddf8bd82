"""What the templates read in a real render, as plain data."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from inspect import isclass, isroutine
from itertools import islice
from typing import Any
from uuid import UUID

from renderers.inspection import TEXT_KEY
from studio.compare.reads import Path, Reads, is_iterator

_SCALARS = (type(None), bool, int, float, str, Decimal, date, datetime)
_MOST_ITEMS = 1000


class Snapshot:
    """The application's values as plain data. An object has the members that were read."""

    def __init__(self, parts: list[Reads]) -> None:
        self._parts = parts

    def context(self) -> dict[str, Any]:
        values, members = {}, defaultdict[str, dict[Path, list[Any]]](dict)
        for part in self._parts:
            for name, value in part.variables.items():
                is_function = isroutine(value) or isclass(value)
                if is_function and () not in part.members.get(id(value), {}):
                    continue  # No file can hold a function, and most are the application's globals.
                # Each part may have been given an object of its own.
                values[name] = value
                members[name] |= part.members.get(id(value), {})
        return {name: self._plain(values[name], members[name], frozenset()) for name in values}

    def _plain(self, value: Any, known: Mapping[Path, list[Any]], within: frozenset[int]) -> Any:
        if type(value) in _SCALARS or id(value) in within:
            return value if type(value) in _SCALARS else None
        within |= {id(value)}
        members = {**known}
        for part in self._parts:
            members |= part.members.get(id(value), {})
        if () in members:  # Django has called it.
            return self._plain(members.pop(())[0], members, within)
        if is_iterator(value):
            value = max((part.taken_from(value) for part in self._parts), key=len)
        if isinstance(value, Mapping):
            return self._mapping(value, members, within)
        is_text = isinstance(value, UUID) or hasattr(value, "splitlines")
        if is_text and all(hasattr(str, str(path[0])) for path in members):
            return str.__str__(str(value))
        if issubclass(value.__class__, Iterable) and (not members or type(value) in (list, tuple)):
            # To read a Django queryset that nothing has read yet would fix its rows for good.
            if getattr(value, "_result_cache", ()) is None:
                return []
            return [self._plain(item, {}, within) for item in islice(value, _MOST_ITEMS)]
        fields = self._fields(members, within)
        with suppress(Exception):  # No template may have asked for it.
            fields[TEXT_KEY] = str.__str__(str(value))
        return fields

    def _mapping(
        self, value: Mapping[Any, Any], members: Mapping[Path, list[Any]], within: frozenset[int]
    ) -> dict[Any, Any]:
        by_key = {p: v for p, v in members.items() if p[0] in value or not hasattr(dict, str(p[0]))}
        if by_key and len(by_key) == len(members):
            return self._fields(by_key, within)
        # A loop, a method or a filter had all of it, and `prune` finds out what they read.
        return {self._plain(k, {}, within): self._plain(v, {}, within) for k, v in value.items()}

    def _fields(self, members: Mapping[Path, list[Any]], within: frozenset[int]) -> dict[Any, Any]:
        """Django reads `order.user.name` in one step, so `order.user` has only paths."""
        below: defaultdict[Hashable, dict[Path, list[Any]]] = defaultdict(dict)
        for path, values in members.items():
            below[path[0]][path[1:]] = values
        return {
            key: self._plain(paths.pop(())[0], paths, within)
            if () in paths
            else self._fields(paths, within)
            for key, paths in below.items()
        }


def prune(
    values: list[Any], is_faithful: Callable[[], bool], tested: set[str], dot: str = ""
) -> None:
    """Take out of these sibling values what makes no difference to the email.

    What a condition names stays. `tested` has those names, and a member's comes after a dot.
    """
    if items := [item for value in values if type(value) is list for item in value]:
        prune(items, is_faithful, tested, ".")
    holders = [value for value in values if type(value) is dict]
    for key in dict.fromkeys(key for holder in holders for key in holder):
        before = [holder.copy() for holder in holders]
        below = [holder[key] for holder in holders if key in holder]
        is_scalar = all(type(value) in _SCALARS for value in below)
        if is_scalar and f"{dot}{key}" in tested:
            continue
        for holder in holders:
            holder.pop(key, None)
        if is_faithful():
            continue
        for holder, whole in zip(holders, before, strict=True):
            holder.clear()
            # True stands for an object of which the template asks only whether it is there.
            holder |= whole | ({key: True} if key in whole and not is_scalar else {})
        if not (is_scalar or is_faithful()):
            for holder, whole in zip(holders, before, strict=True):
                holder |= whole
            prune(below, is_faithful, tested, ".")
