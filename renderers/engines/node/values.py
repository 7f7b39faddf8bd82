"""Values as they cross between the languages. js/values.cjs is the other half."""

import math
from collections.abc import Mapping, Sized
from dataclasses import fields, is_dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from markupsafe import Markup

from renderers.errors import TemplateRenderError
from renderers.limits import Budget
from renderers.runtime.access import is_list, settled
from renderers.runtime.kinds import by_value, in_order, is_named_tuple
from renderers.runtime.methods import Method, is_function
from renderers.runtime.object_copies import ObjectCopy

Path = tuple[str | int, ...]

#: JavaScript's numbers hold every integer below this.
_EXACT = 2**53
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_AS_TEXT = (UUID, PurePath, time, timedelta)


class ValueCodec:
    """Converts one request's values. JavaScript refers by a handle to what stays in Python."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._kept: list[Any] = []
        self._extras: list[tuple[Path, str, int, Any]] = []

    def __getitem__(self, handle: int) -> Any:
        return self._kept[handle]

    def encode(self, value: Any) -> tuple[Any, Any]:
        """JSON, and by path what JSON cannot hold."""
        self._extras = []
        try:
            return self._plain(value, (0,)), self._extras
        except RecursionError:
            raise TemplateRenderError("the data nests too deeply, or holds itself") from None

    def decode(self, value: Any) -> Any:
        match value:
            case ["list", items]:
                return list(map(self.decode, items))
            case ["dict", entries]:
                return {key: self.decode(item) for key, item in entries}
            case ["handle", handle]:
                return self._kept[handle]
            case ["markup", html]:
                return Markup(html)
            case ["integer", digits]:
                return int(digits)
            case ["number", name]:
                return float(name)
            case ["date", milliseconds]:
                return None if milliseconds is None else _EPOCH + milliseconds * _MILLISECOND
        return value

    def _plain(self, value: Any, path: Path) -> Any:
        kind = type(value)
        if kind is dict:
            self._budget.step()
            return {
                (name := key if type(key) is str else _key(key)): (
                    item if type(item) is str else self._plain(item, (*path, name))
                )
                for key, item in value.items()
            }
        if kind is int and -_EXACT < value < _EXACT:
            return value
        if kind is list:
            self._budget.step(len(value))
            return [self._plain(item, (*path, index)) for index, item in enumerate(value)]
        if kind is str or kind is bool or value is None or (kind is float and math.isfinite(value)):
            return value
        return self._unusual(value, path)

    def _unusual(self, value: Any, path: Path) -> Any:
        if (ready := settled(value)) is not value:
            return self._plain(ready, path)
        if hasattr(type(value), "__html__"):
            markup = value if isinstance(value, Markup) else Markup(value)
            # An object is true even when it is empty, so "" and 0 cross as themselves.
            return self._extra(path, "markup", markup, markup) if markup else ""
        match value:
            case Enum():
                return self._plain(value.value, path)
            case str():
                return str.__str__(value)
            case int() if abs(value) >= _EXACT:
                return self._extra(path, "integer", value, str(Decimal(value)))
            case int():
                return int(value)
            case float() if math.isfinite(value):
                return float(value)
            case float():
                return self._extra(path, "number", value, str(Decimal(value)))
            case Decimal():
                return 0 if value.is_zero() else self._extra(path, "decimal", value, str(value))
            case date():
                return self._extra(path, "date", value, _milliseconds(value))
            case ObjectCopy() if isinstance(value, dict):
                return self._extra(path, "object", value, list(value))
            case Mapping():
                return self._plain(dict(value), path)
            case _ if is_named_tuple(value):
                return self._plain(dict(zip(value._fields, value, strict=True)), path)
            case Method():
                return self._extra(path, "function", value, None)
        if isinstance(value, _AS_TEXT):
            return str(value)
        if isinstance(value, Sized) and is_list(value):
            return self._plain(list(self._budget.each(in_order(value))), path)
        if is_function(value):
            return self._extra(path, "function", value, None)
        return self._extra(path, "object", value, _public_names(value))

    def _extra(self, path: Path, kind: str, value: Any, detail: Any) -> None:
        self._extras.append((path, kind, len(self._kept), detail))
        self._kept.append(value)


def _key(key: Any) -> str:
    return str(by_value(key))


def _milliseconds(value: date) -> int:
    """The child's clock is on UTC, so a date or a time without a zone reads as it was given."""
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MILLISECOND


def _public_names(value: Any) -> list[str]:
    names = (
        [f.name for f in fields(value)] if is_dataclass(value) else getattr(value, "__dict__", ())
    )
    return [name for name in names if not name.startswith("_")]
