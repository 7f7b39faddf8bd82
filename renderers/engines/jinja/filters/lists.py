"""Filters that take lists and mappings."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from jinja2 import Undefined, pass_context
from jinja2 import filters as stock
from jinja2.runtime import Context

from renderers.engines.jinja import operators, strings
from renderers.engines.jinja.costs import (
    SLOT,
    OwnList,
    afford,
    allocate,
    bounded,
    clocked,
    own_list,
    paid,
)
from renderers.engines.jinja.sandbox import Sandbox
from renderers.engines.jinja.undefined import MissingKeyError
from renderers.engines.protocol import Helper
from renderers.runtime.access import settled
from renderers.runtime.kinds import in_order
from renderers.runtime.printing import printable
from renderers.runtime.run import is_strict


def _on_items(function: Helper) -> Helper:
    """Lazy results are made into lists: a long chain of generators overflows the C stack."""

    def guarded(value: Any, *args: Any, **named: Any) -> Any:
        result = function(own_list(value), *args, **named)
        return own_list(result) if isinstance(result, Iterator | list) else result

    return guarded


def _picking(sandbox: Sandbox, function: Helper) -> Helper:
    """An item of a missing list is missing too, and so can be given a default."""

    def pick(items: Any) -> Any:
        return items if isinstance(items, Undefined) else function(sandbox, in_order(items))

    return pick


def _require_attribute(sandbox: Any, items: Sequence[Any], attribute: Any) -> None:
    """An attribute that no item has is a misspelling, which would quietly select nothing."""
    if attribute is not None and items and is_strict():
        values = map(stock.make_attrgetter(sandbox, attribute), items)
        if all(isinstance(value, Undefined) for value in values):
            raise MissingKeyError(attribute)


def _selecting(function: Helper, by_attribute: bool = False) -> Helper:
    @pass_context
    def guarded(context: Context, value: Any, *args: Any, **named: Any) -> OwnList:
        items = () if value is None else own_list(value)
        if by_attribute and len(args) > 2:  # It is compared with something, and not only tested.
            _require_attribute(context.environment, items, args[0])
        return OwnList(function(context, clocked(items), *args, **named))

    return guarded


def _comparing(sandbox: Sandbox, function: Helper, attribute_position: int) -> Helper:
    def guarded(items: OwnList, *args: Any, **named: Any) -> Any:
        afford(len(items) * 4e-6)
        given = args[attribute_position : attribute_position + 1]
        attribute = given[0] if given else named.get("attribute")
        if function is not stock.sync_do_groupby and "," not in str(attribute):
            _require_attribute(sandbox, items, attribute)
        bounded(list(map(stock.make_multi_attrgetter(sandbox, attribute), items)))
        bounded(named.get("default", args[1:]))
        return function(sandbox, clocked(items), *args, **named)

    return _on_items(guarded)


def _batch(items: OwnList, linecount: int, fill_with: Any = None) -> Iterator[OwnList]:
    if fill_with is not None:
        allocate(SLOT * linecount)
    return map(own_list, stock.do_batch(items, linecount, fill_with))


def _slice(items: OwnList, slices: int, fill_with: Any = None) -> Iterator[OwnList]:
    allocate(SLOT * slices)
    return map(own_list, stock.sync_do_slice(items, slices, fill_with))


def _dictsort(
    value: Any, case_sensitive: bool = False, by: Any = "key", reverse: bool = False
) -> OwnList:
    afford(len(value) * 4e-6)
    bounded(list(value.values() if by == "value" else value.keys()))
    return own_list(stock.do_dictsort(value, case_sensitive, by, reverse))


def _length(value: Any) -> int:
    return len(value if type(value) is list else settled(value))


def _items(value: Any) -> OwnList:
    return own_list(stock.do_items(value))


def _reverse(value: Any) -> Any:
    return paid(value[::-1]) if isinstance(value, str) else OwnList(reversed(own_list(value)))


def list_filters(sandbox: Sandbox) -> dict[str, Helper]:
    join_parts = strings.join_markup if sandbox.html else strings.join_plain

    def picked(items: Any, attribute: Any) -> Any:
        return items if attribute is None else map(stock.make_attrgetter(sandbox, attribute), items)

    def join(value: Any, d: Any = "", attribute: Any = None) -> str:
        return join_parts(strings.separated(printable(d), picked(value, attribute)))

    def total(value: Any, attribute: Any = None, start: Any = 0) -> Any:
        return reduce(operators.add, clocked(picked(own_list(value), attribute)), start)

    return {
        "batch": _on_items(_batch),
        "count": _length,
        "dictsort": _dictsort,
        "first": _picking(sandbox, stock.sync_do_first),
        "groupby": _comparing(sandbox, stock.sync_do_groupby, 0),
        "items": _items,
        "join": join,
        "last": _picking(sandbox, stock.do_last),
        "length": _length,
        "list": own_list,
        "map": _selecting(stock.sync_do_map),
        "max": _comparing(sandbox, stock.do_max, 1),
        "min": _comparing(sandbox, stock.do_min, 1),
        "random": stock.do_random,
        "reject": _selecting(stock.sync_do_reject),
        "rejectattr": _selecting(stock.sync_do_rejectattr, by_attribute=True),
        "reverse": _reverse,
        "select": _selecting(stock.sync_do_select),
        "selectattr": _selecting(stock.sync_do_selectattr, by_attribute=True),
        "slice": _on_items(_slice),
        "sort": _comparing(sandbox, stock.do_sort, 2),
        "sum": total,
        "unique": _comparing(sandbox, stock.sync_do_unique, 1),
    }
