"""Reading a value from the context: the one rule that every engine follows."""

import types
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sized
from enum import EnumType
from functools import lru_cache, partial
from typing import Any, Final

from renderers.errors import TemplateRenderError
from renderers.runtime.failures import raised_by
from renderers.runtime.iterators import items_of
from renderers.runtime.kinds import SCALARS, by_value, is_model, lazy_text, proxy_reader, unproxied
from renderers.runtime.methods import Method
from renderers.runtime.object_copies import Unreadable
from renderers.runtime.run import is_strict

#: Values of these types need no `settled`.
SETTLED = SCALARS | {dict, list, tuple}

_FUNCTIONS = (types.BuiltinFunctionType, types.FunctionType, types.MethodType, partial)
#: Python's own objects, whose public attributes lead to frames, globals and the environment.
_INTERNALS = (
    *(types.AsyncGeneratorType, types.CoroutineType, types.GeneratorType, types.ModuleType),
    *(types.CodeType, types.FrameType, types.TracebackType, *_FUNCTIONS, Method),
)
DICT_METHODS = frozenset(dir(dict))


class _Absent:
    __slots__ = ()

    def __bool__(self) -> bool:
        return False


#: What reading gives where there is nothing to read.
ABSENT: Final[Any] = _Absent()


def read(owner: Any, key: Any) -> Any:
    """A mapping's key, or else a public attribute, or else an item. `ABSENT` if there is none."""
    if type(owner) is dict and type(key) is str:
        return owner.get(key, ABSENT)
    is_plain = type(owner) in SETTLED
    if type(owner) is dict or (not is_plain and isinstance(owner := unproxied(owner), Mapping)):
        # Asking first keeps a defaultdict from growing.
        if isinstance(key, Hashable) and key in owner:
            return owner[key]
        if type(key) is not str and by_value(key) is not key:
            return read(owner, key.value)
        is_name = type(owner) is not dict and isinstance(key, str) and key not in DICT_METHODS
        return attribute(owner, key) if is_name else ABSENT
    value = attribute(owner, key) if isinstance(key, str) else ABSENT
    return item(owner, key) if value is ABSENT else value


def attribute(owner: Any, name: str) -> Any:
    """A public attribute or `ABSENT`. A method comes as a `Method`, for the engine to decide on."""
    if name[:1] == "_" or (name == "mro" and isinstance(owner, type)):
        return ABSENT
    if type(owner) in SETTLED and not hasattr(owner, name):  # They have no properties to fail.
        return ABSENT
    if isinstance(owner, _INTERNALS):
        if isinstance(owner, types.ModuleType) and is_strict():
            raise TemplateRenderError(
                "a template cannot read from a Python module. Pass the values that it needs"
            )
        return ABSENT
    try:
        value = getattr(owner, name)
    except (AttributeError, KeyError) as error:
        if _is_lacking(owner, name, error) or not is_strict():
            return ABSENT
        raise raised_by(f"the property {owner.__class__.__name__}.{name}", error) from error
    if callable(value) and isinstance(value, _FUNCTIONS) and not _is_stored(owner, name):
        return Method(owner, name, value)
    return value


def _is_lacking(owner: Any, name: str, error: Exception) -> bool:
    """Whether `error` says that there is no such attribute, and not that the code for it failed."""
    # As Django marks a related row that does not exist.
    if getattr(error, "silent_variable_failure", False):
        return True
    for base in owner.__class__.__mro__:
        if name in vars(base):
            return isinstance(vars(base)[name], types.MemberDescriptorType)  # An unset slot.
    return getattr(error, "name", None) in (name, None)


def _is_stored(owner: Any, name: str) -> bool:
    """Whether the application put a function there, as opposed to its class having a method."""
    fields = getattr(type(owner), "_fields", None) or getattr(type(owner), "__slots__", ())
    return name in getattr(owner, "__dict__", fields) and not isinstance(owner, type)


def item(owner: Any, key: Any) -> Any:
    if isinstance(owner, type) and not isinstance(owner, EnumType):
        return ABSENT
    try:
        return owner[key]
    except (TypeError, LookupError):
        return ABSENT


def settled(value: Any) -> Any:
    """The value as it can be used again and again: an iterator's items, or a proxy's target."""
    if type(value) in SETTLED or not _may_be_lazy(type(value)):  # type: ignore[arg-type]
        return value
    if (target := unproxied(value)) is not value:
        return settled(target)
    if type(value) is Unreadable:
        value._refuse()
        return None
    if issubclass(value.__class__, Iterator):
        return items_of(value)
    text = lazy_text(value)
    return value if text is None else text


@lru_cache(maxsize=512)
def _may_be_lazy(kind: type) -> bool:
    if kind is Unreadable or proxy_reader(kind):
        return True
    if not issubclass(kind, Sized):
        return issubclass(kind, Iterator)
    return hasattr(kind, "__add__") and not issubclass(kind, str | bytes | list | tuple | Mapping)


def is_list(value: Any) -> bool:
    """Whether a loop can take its items. Sets, generators and query sets count too."""
    return _is_list(value.__class__)  # A lazy proxy has `__iter__` whatever it stands for.


@lru_cache(maxsize=512)
def _is_list(kind: type) -> bool:
    is_whole = issubclass(kind, str | bytes | Mapping) or is_model(kind)
    return issubclass(kind, Iterable) and not is_whole


def no_items(value: Any) -> list[Any]:
    """What a loop finds in a value that is no list. An object there is a mistake."""
    if value and type(value) not in SCALARS and not isinstance(value, str) and is_strict():
        raise TemplateRenderError(f"a {value.__class__.__name__} is not a list to loop over")
    return []
