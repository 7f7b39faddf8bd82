"""Filters that take numbers, or any value at all."""

import json
from collections.abc import Iterator
from typing import Any

from jinja2 import Undefined
from jinja2 import filters as stock
from markupsafe import Markup

from renderers.engines.jinja.costs import (
    afford,
    afford_digits,
    allocate,
    bounded,
    measure,
    own_list,
    paid,
    within_digits,
)
from renderers.engines.jinja.sandbox import Sandbox
from renderers.engines.protocol import Helper
from renderers.engines.runtime.printing import printable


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


def _not_json(value: Any) -> None:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


def _tojson(value: Any, indent: int | str | None = None) -> Markup:
    size, depth = measure(value)
    afford(size * (3e-7 if indent is None else depth * 5e-7))
    width = len(indent) if isinstance(indent, str) else indent or 0
    allocate(width * depth)
    # Compact JSON has at least as many of these as the indented kind has lines.
    if width:
        compact = json.dumps(value, default=_not_json)
        allocate(width * depth * sum(map(compact.count, ",[]{}")) // 2)
    dump = stock.htmlsafe_json_dumps  # type: ignore[attr-defined]
    return paid(dump(value, sort_keys=True, indent=indent, default=_not_json))


def _urlencode(value: Any) -> str:
    if isinstance(value, Iterator):
        value = own_list(value)
    afford(measure(value)[0] * 5e-7)
    return paid(stock.do_urlencode("" if value is None else value))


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
        "tojson": _tojson,
        "urlencode": _urlencode,
    }
