"""Filters on lists. The library's get their items one at a time, so that the limits hold."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from renderers.engines.liquid.access import read, special
from renderers.engines.liquid.filters.numbers import result_of, to_number
from renderers.engines.liquid.library import FilterArgumentError, array
from renderers.engines.liquid.values import Missing, flatten, is_true, lenient
from renderers.errors import MissingVariableError
from renderers.runtime.access import ABSENT, is_list, settled
from renderers.runtime.kinds import by_value
from renderers.runtime.printing import weigh
from renderers.runtime.run import CURRENT_RUN, is_strict

_NATIVE = (str, int, float, type(None))


@dataclass(frozen=True, slots=True)
class _Record:
    """Lets the library read an item's fields, by the rules that paths follow."""

    item: Any

    def __getitem__(self, key: Any) -> Any:
        if (value := read(self.item, key)) is ABSENT:
            raise KeyError(key)
        return _comparable(value)


def _comparable(value: Any) -> Any:
    value = by_value(settled(value))
    return Decimal(str(value)) if type(value) is float else value


def _unwrap(value: Any) -> Any:
    if type(value) is list:
        return [item.item if type(item) is _Record else item for item in value]
    return value.item if type(value) is _Record else value


def _search(function: Callable[..., Any]) -> Callable[..., Any]:
    def search(value: Any, key: Any, *sought: Any) -> Any:
        items = list(flatten(value))
        if any(map(is_true, sought)):  # The field is compared, and not only tested.
            _require_field(items, key)
        clocked = CURRENT_RUN.get().budget.clocked(items)
        records = (item if isinstance(item, _NATIVE) else _Record(item) for item in clocked)
        return _unwrap(function(records, key, *map(_comparable, sought)))

    return search


def _require_field(items: list[Any], key: Any) -> None:
    """A field that no item has is a misspelling, which would quietly give 0 or nothing."""
    records = [item for item in items if item is not None]
    if records and is_strict() and all(read(item, key) is ABSENT for item in records):
        raise MissingVariableError(f"no item of the list has {key!r}", name=str(key))


def _field(item: Any, key: Any) -> Any:
    """The item itself when there is no key."""
    if lenient(key) is None:
        return item
    if isinstance(item, int | float):
        raise FilterArgumentError("a number has no properties", token=None)
    value = read(item, key)
    return None if value is ABSENT else settled(value)


def _with_fields(value: Any, key: Any) -> Iterator[tuple[Any, Any]]:
    """Each item, with its field `key`."""
    items = list(flatten(value))
    if lenient(key) is not None:
        _require_field(items, key)
    return ((item, _field(item, key)) for item in CURRENT_RUN.get().budget.clocked(items))


def _sort(order: Callable[[Any], Any]) -> Callable[..., list[Any]]:
    def sort(value: Any, key: Any = None) -> list[Any]:
        pairs = list(_with_fields(value, key))
        items, fields = [item for item, _ in pairs], [by_value(field) for _, field in pairs]
        _pay_to_compare(fields)
        ranks = [(True, 0) if field is None else (False, order(field)) for field in fields]
        return [items[index] for index in sorted(range(len(items)), key=ranks.__getitem__)]

    return sort


def _pay_to_compare(fields: list[Any]) -> None:
    budget = CURRENT_RUN.get().budget
    budget.allocate(weigh(fields, budget))


def uniq(value: Any, key: Any = None) -> list[Any]:
    hashed: set[Any] = set()
    others: list[Any] = []
    kept = []
    for item, field in _with_fields(value, key):
        # Numbers can be chosen to collide, but the clock is read at every item.
        if isinstance(field, Hashable):
            if field in hashed:
                continue
            hashed.add(field)
        elif field in others:
            continue
        else:
            others.append(field)
        kept.append(item)
    return kept


def concat(value: Any, more: Any) -> list[Any]:
    if not is_list(more):
        raise FilterArgumentError(f"expected a list, found {type(more).__name__}", token=None)
    return list(flatten([list(flatten(value)), list(flatten(more))]))


def sum_(value: Any, key: Any = None) -> int | float:
    return result_of(sum(to_number(field) for _, field in _with_fields(value, key)))


def _end(key: str) -> Callable[[Any], Any]:
    def end(value: Any) -> Any:
        found = ABSENT if type(value) is Missing else special(value, key)
        return None if found is ABSENT else found

    return end


FILTERS: dict[str, Callable[..., Any]] = {
    "compact": lambda value, key=None: [i for i in flatten(value) if _field(i, key) is not None],
    "concat": concat,
    "find": _search(array.find),
    "find_index": _search(array.find_index),
    "first": _end("first"),
    "has": _search(array.has),
    "last": _end("last"),
    "map": lambda value, key: [field for _, field in _with_fields(value, lenient(key) or "")],
    "reject": _search(array.reject),
    "reverse": lambda value: list(flatten(value))[::-1],
    "sort": _sort(lambda field: field),
    "sort_natural": _sort(lambda field: str(field).lower()),
    "sum": sum_,
    "uniq": uniq,
    "where": _search(array.where),
}
