"""The built-in filters: those of Ruby's Liquid, held to the limits and keeping data as data."""

from collections import ChainMap
from collections.abc import Mapping, Sized
from typing import Any

from renderers.engines.liquid.calls import Filter
from renderers.engines.liquid.filters import dates, html, lists, numbers, strings
from renderers.engines.liquid.values import EMPTY, Missing, equals
from renderers.engines.protocol import Helper
from renderers.runtime.kinds import by_value


def _default(value: Any, fallback: Any = "", *, allow_false: Any = False) -> Any:
    if type(value) is str:
        return value or fallback
    if value is False:
        return value if allow_false is True else fallback
    return fallback if value is None or type(value) is Missing or equals(value, EMPTY) else value


def _size(value: Any) -> int:
    return len(value) if isinstance(value := by_value(value), Sized) else 0


_SHARED = {**lists.FILTERS, **numbers.FILTERS, **strings.FILTERS}
_SHARED |= {"date": dates.format_date, "default": _default, "size": _size}
_IN_HTML = {name: Filter(function) for name, function in {**_SHARED, **html.IN_HTML}.items()}
_IN_TEXT = {name: Filter(function) for name, function in {**_SHARED, **html.IN_TEXT}.items()}

BUILT_IN = frozenset(_IN_HTML)


def filter_table(helpers: Mapping[str, Helper], in_html: bool) -> Mapping[str, Filter]:
    registered = {name: Filter(helper, helper=True) for name, helper in helpers.items()}
    return ChainMap(registered, _IN_HTML if in_html else _IN_TEXT)
