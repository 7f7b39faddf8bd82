"""An application's values as plain data: what a template would see of them."""

import re
from collections.abc import Iterator, Mapping, MappingView, Sequence, Set
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cached_property, lru_cache
from numbers import Number
from typing import Any
from uuid import UUID

from markupsafe import Markup

#: The key under which the dict that stands for an object keeps the object's own text.
TEXT_KEY = "__str__"
SCALARS = frozenset({str, int, float, bool, type(None), Decimal, date, datetime, time, timedelta})

_MARKUP = re.compile(r"<|&#?\w+;")
#: These define a `__str__` that shows a model's fields, or only its class.
_MODEL_BASES = (
    *("pydantic.main", "pydantic.utils", "pydantic.v1.utils"),
    *("django.db.models.base", "django.db.models.manager"),
)
#: Values that are nothing but their text come from these packages.
_TEXT_PACKAGES = ("pathlib", "ipaddress", "pydantic", "pydantic_core")


def by_value(value: Any) -> Any:
    """An enum stands for its value."""
    return value.value if isinstance(value, Enum) else value


def in_order(items: Any) -> Any:
    """A set's items are sorted, since their own order differs from one process to the next."""
    if isinstance(items, set | frozenset):
        with suppress(TypeError):
            return sorted(items, key=by_value)
    return items


def lazy_text(value: Any) -> str | None:
    """The text of a string that is worked out when it is used, as `gettext_lazy` makes."""
    with suppress(Exception):  # An object may answer a name that it lacks in any way.
        if isinstance(value, Mapping) or not callable(value.casefold):
            return None
        text = str.__str__(str(value))
        # Flask-Babel calls all its strings markup, which matters only if one has any.
        return Markup(value) if hasattr(type(value), "__html__") and _MARKUP.search(text) else text
    return None


@lru_cache(maxsize=512)
def has_own_text(kind: type) -> bool:
    """Whether `str()` gives something for people to read, and not Python's description."""
    if issubclass(kind, Number | bytes | bytearray):
        return issubclass(kind, Number)
    method: object = kind.__str__
    return method is not object.__str__ and getattr(method, "__module__", "") not in _MODEL_BASES


def is_model(kind: type) -> bool:
    """Whether it is a pydantic model."""
    return hasattr(kind, "__pydantic_fields_set__") or hasattr(kind, "__fields_set__")


def is_named_tuple(value: Any) -> bool:
    """SQLAlchemy's rows count too. Django's query sets have `_fields`, but are no `Sequence`."""
    return isinstance(value, Sequence) and hasattr(value, "_fields")


def read_once(item: Any) -> Any:
    """An iterator's item, with any iterator in it read now: `groupby` empties each as it goes."""
    if type(item) is tuple:
        return tuple(list(part) if isinstance(part, Iterator) else part for part in item)
    return item


def plain_data(value: Any) -> Any:
    """Dicts, lists, text, numbers and dates that render as `value` does.

    An enum gives its value and a lazy string its text. A set or a generator gives a list. A
    dataclass, a named tuple or a pydantic model gives a dict of its public fields and properties.
    Any other object is left as it is. Data that holds itself raises `RecursionError`.
    """
    return _plain(value, frozenset())


def _plain(value: Any, computing: frozenset[type]) -> Any:
    """`computing` has the classes whose properties led here, which must not lead on for ever."""
    if type(value) in SCALARS or isinstance(value, UUID | bytes | Markup | type):
        return value
    if isinstance(value, Enum):
        return _plain(value.value, computing)
    if isinstance(value, Mapping):
        return {_key(key): _plain(item, computing) for key, item in value.items()}
    if (text := lazy_text(value)) is not None:
        return text
    kind = value.__class__
    if hasattr(kind, "__html__"):
        return Markup(value)
    if (stored := fields_of(value, properties=False)) is not None:
        return _record(value, stored, computing)
    if issubclass(kind, Iterator):
        return [_plain(read_once(item), computing) for item in value]
    if issubclass(kind, Sequence | Set | MappingView) or hasattr(kind, "values_list"):
        items = [_plain(item, computing) for item in in_order(value)]
        return tuple(items) if kind is tuple else items
    return str(value) if has_own_text(kind) and _is_only_text(value) else value


def _key(key: Any) -> Any:
    return key if type(key) in SCALARS else lazy_text(by_value(key)) or by_value(key)


def _is_only_text(value: Any) -> bool:
    is_known = value.__class__.__module__.partition(".")[0] in _TEXT_PACKAGES
    return is_known or all(name.startswith("_") for name in dir(value))


def fields_of(value: Any, properties: bool = True) -> dict[str, Any] | None:
    """The public fields of a dataclass, a named tuple or a pydantic model, or else None."""
    kind = value.__class__
    if is_dataclass(kind):
        names = [field.name for field in fields(kind) if hasattr(value, field.name)]
    elif is_model(kind):
        names = [name for name, _ in value]
    elif is_named_tuple(value):
        names = list(value._fields)
    else:
        return None
    found = {name: getattr(value, name) for name in names if name[0] != "_"}
    for name in _properties(kind) if properties else ():
        with suppress(Exception):  # One that fails may well be one that no template reads.
            found[name] = getattr(value, name)
    return found


def _record(value: Any, stored: dict[str, Any], computing: frozenset[type]) -> dict[str, Any]:
    kind = value.__class__
    record = {name: _plain(item, computing) for name, item in stored.items()}
    for name in () if kind in computing else _properties(kind):
        with suppress(Exception):
            if _is_plain(computed := _plain(getattr(value, name), computing | {kind})):
                record[name] = computed
    if has_own_text(kind):
        record[TEXT_KEY] = str(value)
    return record


def _properties(kind: type) -> list[str]:
    return [
        name
        for base in kind.__mro__
        if not base.__module__.startswith(("pydantic.", "sqlalchemy."))
        for name, member in vars(base).items()
        if isinstance(member, property | cached_property) and name[0] != "_"
    ]


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return type(value) in SCALARS or isinstance(value, UUID | Markup)
