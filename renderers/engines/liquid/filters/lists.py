"""Filters on lists. The library's get their items one at a time, so that the limits hold."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from renderers.engines.liquid.access import read
from renderers.engines.liquid.library import FilterArgumentError, array, num_arg
from renderers.engines.liquid.values import Missing, flatten, lenient
from renderers.engines.runtime.access import ABSENT, is_list
from renderers.engines.runtime.printing import weigh
from renderers.engines.runtime.run import CURRENT_RUN

_NATIVE = (str, int, float, type(None))


@dataclass(frozen=True, slots=True)
class _Record:
    """Lets the library read an object's fields, by the rules that paths follow."""

    item: Any

    def __getitem__(self, key: Any) -> Any:
        if (value := read(self.item, key)) is ABSENT:
            raise KeyError(key)
        return value


def _records(items: Iterable[Any]) -> Iterator[Any]:
    return (i if type(i) is dict or isinstance(i, _NATIVE) else _Record(i) for i in items)


def _unwrap(value: Any) -> Any:
    if type(value) is list:
        return [item.item if type(item) is _Record else item for item in value]
    return value.item if type(value) is _Record else value


def _search(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda value, *arguments: _unwrap(function(_records(flatten(value)), *arguments))


def _field(item: Any, key: Any) -> Any:
    """The item itself when there is no key."""
    if lenient(key) is None:
        return item
    if isinstance(item, int | float):
        raise FilterArgumentError("a number has no properties", token=None)
    value = read(item, key)
    return None if value is ABSENT else value


def _sort(order: Callable[[Any], Any]) -> Callable[..., list[Any]]:
    def sort(value: Any, key: Any = None) -> list[Any]:
        items = list(flatten(value))
        fields = [_field(item, key) for item in items]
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
    for item in flatten(value):
        field = _field(item, key)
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
    total: int | Decimal = 0
    for item in flatten(value):
        field = _field(item, key)
        number = field if isinstance(field, Decimal) else num_arg(field, 0)
        total += Decimal(str(number)) if isinstance(number, float) else number
    return float(total) if isinstance(total, Decimal) else total


def _end(key: str) -> Callable[[Any], Any]:
    def end(value: Any) -> Any:
        found = ABSENT if type(value) is Missing else read(value, key)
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
    "map": lambda value, key: [_field(item, lenient(key) or "") for item in flatten(value)],
    "reject": _search(array.reject),
    "reverse": lambda value: list(flatten(value))[::-1],
    "sort": _sort(lambda field: field),
    "sort_natural": _sort(lambda field: str(field).lower()),
    "sum": sum_,
    "uniq": uniq,
    "where": _search(array.where),
}
