"""An application's values as plain data: what a template would see of them."""

from collections.abc import Iterator, Mapping, MappingView, Sequence, Set
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import lru_cache
from typing import Any
from uuid import UUID

from markupsafe import Markup

from renderers.runtime.kinds import (
    SCALARS,
    has_own_text,
    in_order,
    is_description,
    is_model,
    is_named_tuple,
    lazy_text,
    read_once,
    unproxied,
)
from renderers.runtime.object_copies import ObjectCopy, Traits, Unreadable

#: Values that are nothing but their text come from these packages.
_TEXT_PACKAGES = ("bson", "ipaddress", "pathlib", "pydantic", "pydantic_core", "pytz", "zoneinfo")
#: What a class inherits from these packages is not the application's.
_BASE_PACKAGES = ("builtins", "collections", "enum", "pydantic", "sqlalchemy", "typing")


def plain_data(value: Any) -> Any:
    """Dicts, lists, text, numbers and dates that render as `value` does.

    A lazy string gives its text, and a set or a generator a list. An enum, a named tuple, a
    dataclass or a pydantic model gives a `ObjectCopy`: its value, its items or a dict of its fields
    and properties. Any other object is left as it is. Data that holds itself raises
    `RecursionError`.
    """
    return _plain(value, frozenset())


def fields_of(value: Any) -> dict[str, Any] | None:
    """The public fields and properties of a dataclass, a named tuple or a pydantic model."""
    if (names := _field_names(value)) is None:
        return None
    others = (name for name in _other_names(value) if name not in _methods(value.__class__))
    return {name: _member(value, name) for name in (*names, *others)}


def _plain(value: Any, computing: frozenset[type]) -> Any:
    """`computing` has the classes whose properties led here, which must not lead on for ever."""
    value = value if type(value) in SCALARS else unproxied(value)
    kind = value.__class__
    if kind in SCALARS or isinstance(value, UUID | bytes | Markup | type | ObjectCopy | Unreadable):
        return value
    if isinstance(value, Enum):
        return _enum(value, computing)
    if isinstance(value, Mapping):
        return {_key(key): _plain(item, computing) for key, item in value.items()}
    if (text := lazy_text(value)) is not None:
        return text
    if hasattr(kind, "__html__"):
        return Markup(value)
    if (names := _field_names(value)) is not None:
        return _record(value, names, computing)
    if issubclass(kind, Iterator):
        return [_plain(read_once(item), computing) for item in value]
    if issubclass(kind, Sequence | Set | MappingView) or hasattr(kind, "values_list"):
        items = [_plain(item, computing) for item in in_order(value)]
        return tuple(items) if kind is tuple else items
    return (_is_only_text(value) and _own_text(value)) or value


def _key(key: Any) -> Any:
    return key if isinstance(key, tuple) else plain_data(key)


def _is_only_text(value: Any) -> bool:
    is_known = value.__class__.__module__.partition(".")[0] in _TEXT_PACKAGES
    return is_known or all(name.startswith("_") for name in dir(value))


def _own_text(value: Any) -> str | None:
    kind = value.__class__
    return text if has_own_text(kind) and not is_description(text := str(value), kind) else None


def _enum(member: Enum, computing: frozenset[type]) -> Any:
    data = _plain(member.value, computing)
    if type(data) not in (str, int):
        return data
    attributes = {"name": member.name, "value": data, **_attributes(member, (), computing)}
    return ObjectCopy._make(data, Traits(attributes, is_true=bool(member)))


def _record(value: Any, names: list[str], computing: frozenset[type]) -> ObjectCopy:
    attributes = _attributes(value, names, computing)
    text, is_true = _own_text(value), bool(value)
    if is_named_tuple(value):
        items = [_plain(item, computing) for item in value]
        return ObjectCopy._make(items, Traits(attributes, list(value._fields), text, is_true))
    data = {name: _plain(getattr(value, name), computing) for name in names}
    # Properties are keys too, so that they are variables where the object is the whole context.
    methods = {name: attributes.pop(name) for name in _methods(value.__class__) & attributes.keys()}
    return ObjectCopy._make(data | attributes, Traits(methods, text=text, is_true=is_true))


def _attributes(value: Any, known: Sequence[str], computing: frozenset[type]) -> dict[str, Any]:
    """Properties, constants and methods. What cannot be kept is `Unreadable`, and not missing."""
    kind = value.__class__

    def kept(name: str) -> Any:
        if name in _methods(kind):
            return Unreadable(f"{kind.__name__}.{name} is a method, which a queue cannot carry")
        if kind not in computing:
            member = _plain(_member(value, name), computing | {kind})
            if _is_plain(member):
                return member
        return Unreadable(f"{kind.__name__}.{name} is no plain data, so a queue cannot carry it")

    return {name: kept(name) for name in _other_names(value) if name not in known}


def _member(value: Any, name: str) -> Any:
    try:
        return getattr(value, name)
    except Exception as error:  # It may well be one that no template reads.
        culprit = f"the property {value.__class__.__name__}.{name}"
        return Unreadable(f"{culprit} raised {type(error).__name__}")


def _field_names(value: Any) -> list[str] | None:
    kind = value.__class__
    if is_dataclass(kind):
        names = [field.name for field in fields(kind) if hasattr(value, field.name)]
    elif is_model(kind):
        names = [name for name, _ in value]
    elif is_named_tuple(value):
        names = list(value._fields)
    else:
        return None
    return [name for name in names if name[0] != "_"]


def _other_names(value: Any) -> list[str]:
    names = {**_declared(value.__class__), **getattr(value, "__dict__", {})}
    return [name for name in names if name[0] != "_"]


@lru_cache(maxsize=512)
def _declared(kind: type) -> dict[str, Any]:
    """What the application's own classes define, apart from an enum's members and a schema."""
    skipped = {"model_config", "Config", *getattr(kind, "__members__", ())}
    return {
        name: member
        for base in reversed(kind.__mro__)
        if base.__module__.partition(".")[0] not in _BASE_PACKAGES
        for name, member in vars(base).items()
        if name not in skipped
    }


@lru_cache(maxsize=512)
def _methods(kind: type) -> frozenset[str]:
    return frozenset(
        name
        for name, member in _declared(kind).items()
        if isinstance(member, classmethod) or (callable(member) and hasattr(member, "__get__"))
    )


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return type(value) in SCALARS or isinstance(value, UUID | ObjectCopy | Unreadable)
