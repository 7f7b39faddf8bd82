"""Filters that take numbers, or any value at all."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

from jinja2 import Undefined
from jinja2 import filters as stock
from markupsafe import Markup

from renderers.engines.jinja.costs import (
    afford,
    afford_digits,
    allocate,
    bounded,
    clocked,
    measure,
    paid,
    within_digits,
)
from renderers.engines.jinja.sandbox import Sandbox
from renderers.engines.protocol import Helper
from renderers.runtime.access import is_list, settled
from renderers.runtime.object_copies import Unreadable
from renderers.runtime.plain import plain_data
from renderers.runtime.printing import printable
from renderers.skeleton import NONE, Unfilled, UrlEncoded


def _int(value: Any, default: Any = 0, base: int = 10) -> Any:
    return within_digits(stock.do_int(bounded(value), default, base))


def _round(value: Any, precision: int = 0, method: Any = "common") -> Any:
    afford_digits(abs(precision))
    if not hasattr(type(value), "__round__"):
        raise TypeError(f"round takes a number, not {type(value).__name__}")
    return stock.do_round(within_digits(value), precision, bounded(method))


def _pprint(value: Any) -> str:
    size, depth = measure(value)
    afford(size * (depth + 1) * 1e-6)
    return paid(stock.do_pprint(value))


def _as_json(value: Any) -> Any:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    if isinstance(value, Unreadable):
        return None
    if (plain := plain_data(settled(value))) is not value:
        return plain
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


def _tojson(sandbox: Sandbox, value: Any, indent: int | str | None = None) -> Markup:
    size, depth = measure(value)
    afford(size * (3e-7 if indent is None else depth * 5e-7))
    width = len(indent) if isinstance(indent, str) else indent or 0
    allocate(width * depth)
    # Flask's own writes dates and decimals.
    own = sandbox.policies["json.dumps_function"]
    dumps = own or partial(json.dumps, default=_as_json)
    # Compact JSON has at least as many of these as the indented kind has lines.
    if width:
        compact = dumps(value)
        allocate(width * depth * sum(map(compact.count, ",[]{}")) // 2)
    dump = stock.htmlsafe_json_dumps  # type: ignore[attr-defined]
    return paid(dump(value, dumps, indent=indent, **sandbox.policies["json.dumps_kwargs"]))


def _urlencode(value: Any) -> str:
    afford(measure(value)[0] * 5e-7)
    if not isinstance(value, Mapping) and not is_list(value):
        text = printable(value)
        return text and UrlEncoded(paid(stock.do_urlencode(text)))
    given = value.items() if isinstance(value, Mapping) else value
    pairs = [(printable(key), printable(item)) for key, item in clocked(given)]
    query = paid(stock.do_urlencode(pairs))
    return Unfilled(query) if any(item is NONE for _, item in pairs) else query


def value_filters(sandbox: Sandbox) -> dict[str, Helper]:
    return {
        "abs": abs,
        "attr": lambda obj, name: sandbox.getattr(obj, printable(name)),
        "d": stock.do_default,
        "default": stock.do_default,
        "filesizeformat": lambda value, binary=False: stock.do_filesizeformat(
            bounded(value), binary
        ),
        "float": lambda value, default=0.0: paid(stock.do_float(value, default)),
        "int": _int,
        "pprint": _pprint,
        "round": _round,
        "tojson": partial(_tojson, sandbox),
        "urlencode": _urlencode,
    }
