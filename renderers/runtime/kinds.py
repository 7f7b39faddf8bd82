"""What kind of thing an application's value is, whichever library made it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from numbers import Number
from types import MappingProxyType
from typing import Any

from markupsafe import Markup

SCALARS = frozenset({str, int, float, bool, type(None), Decimal, date, datetime, time, timedelta})

_MARKUP = re.compile(r"<|&#?\w+;")
#: These define a `__str__` that shows a model's fields, only its class, or a query's SQL.
_DESCRIBING_MODULES = (
    *("pydantic.main", "pydantic.utils", "pydantic.v1.utils"),
    *("django.db.models.base", "django.db.models.manager"),
    *("sqlalchemy.orm.query", "sqlalchemy.sql.elements"),
)
#: By a proxy's class, how to get what it stands for. No protocol says so.
_PROXIES: dict[str, Callable[[Any], Any]] = {
    "babel.support.LazyProxy": lambda proxy: proxy.value,
    "django.utils.functional.__proxy__": lambda proxy: proxy._proxy____cast(),
    "django.utils.functional.SimpleLazyObject": lambda proxy: proxy.__reduce__()[1][0],
    # Outside a request, it stands for nothing and admits to its own class.
    "werkzeug.local.LocalProxy": lambda proxy: (
        proxy if proxy.__class__ is type(proxy) else proxy._get_current_object()
    ),
}


def by_value(value: Any) -> Any:
    """An enum stands for its value."""
    return value if type(value) in SCALARS or not isinstance(value, Enum) else value.value


def in_order(items: Any) -> Any:
    """A set's items are sorted, since their own order differs from one process to the next."""
    if isinstance(items, set | frozenset):
        with suppress(TypeError):
            return sorted(items, key=by_value)
    return items


def unproxied(value: Any) -> Any:
    """What a proxy stands for, such as Flask's `current_user` or Django's `request.user`."""
    target_of = proxy_reader(type(value))  # type: ignore[arg-type]
    target = target_of(value) if target_of else value
    return value if target is value else unproxied(target)


@lru_cache(maxsize=512)
def proxy_reader(kind: type) -> Callable[[Any], Any] | None:
    names = (f"{base.__module__}.{base.__name__}" for base in kind.__mro__)
    return next(filter(None, map(_PROXIES.get, names)), None)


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
    if issubclass(kind, Number | bytes | bytearray | MappingProxyType):
        return issubclass(kind, Number)
    method: object = kind.__str__
    return (
        method is not object.__str__
        and getattr(method, "__module__", "") not in _DESCRIBING_MODULES
    )


def is_description(text: str, kind: type) -> bool:
    """Whether a class's `__str__` merely passed on a `repr`, such as `<User 7>`."""
    openings = (f"<{kind.__name__}", f"<{kind.__module__}.", f"{kind.__name__}(")
    return text.startswith(openings) and text.endswith((">", ")"))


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
