"""Reading a value from the context: the one rule that every engine follows."""

import types
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from enum import EnumType
from typing import Any, Final

#: Python's own objects, whose public attributes lead to frames, globals and the environment.
INTERNAL_TYPES = (
    *(types.AsyncGeneratorType, types.CoroutineType, types.GeneratorType, types.ModuleType),
    *(types.BuiltinFunctionType, types.FunctionType, types.MethodType),
    *(types.CodeType, types.FrameType, types.TracebackType),
)
_DICT_METHODS = frozenset(dir(dict))


class _Absent:
    __slots__ = ()

    def __bool__(self) -> bool:
        return False


#: What reading gives where there is nothing to read.
ABSENT: Final[Any] = _Absent()


@dataclass(frozen=True, slots=True)
class Method:
    """A method that a template has named. Each engine decides whether to call it."""

    function: Any


def read(owner: Any, key: Any) -> Any:
    """A mapping's key, or else a public attribute, or else an item. `ABSENT` if there is none."""
    # `isinstance` sees through lazy proxies, such as Django's for a user.
    if type(owner) is dict or isinstance(owner, Mapping):
        # Asking first keeps a defaultdict from growing.
        if (type(key) is str or isinstance(key, Hashable)) and key in owner:
            return owner[key]
        is_name = type(owner) is not dict and isinstance(key, str) and key not in _DICT_METHODS
        return attribute(owner, key) if is_name else ABSENT
    value = attribute(owner, key) if isinstance(key, str) else ABSENT
    return item(owner, key) if value is ABSENT else value


def attribute(owner: Any, name: str) -> Any:
    if name[:1] == "_" or isinstance(owner, INTERNAL_TYPES):
        return ABSENT
    value = getattr(owner, name, ABSENT)
    is_bound = isinstance(value, types.MethodType | types.BuiltinMethodType)
    return Method(value) if is_bound and not _is_stored(owner, name) else value


def item(owner: Any, key: Any) -> Any:
    if isinstance(owner, type) and not isinstance(owner, EnumType):
        return ABSENT
    try:
        return owner[key]
    except (TypeError, LookupError):
        return ABSENT


def _is_stored(owner: Any, name: str) -> bool:
    """Whether the application put a function there, as opposed to its class having a method."""
    fields = getattr(owner, "_fields", None) or getattr(owner, "__slots__", ())
    return name in getattr(owner, "__dict__", fields) and not isinstance(owner, type)


def is_list(value: Any) -> bool:
    """Whether a loop can take its items. Sets, generators and query sets count too."""
    kind = value.__class__  # A lazy proxy has `__iter__` whatever it stands for.
    return issubclass(kind, Iterable) and not issubclass(kind, str | bytes | Mapping)
