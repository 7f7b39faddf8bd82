"""Iterators in the context. Each is read once, and the template and its helpers share the items."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from functools import lru_cache
from itertools import count, cycle, repeat
from types import GeneratorType, MappingProxyType, MemberDescriptorType
from typing import Any

from renderers.errors import TemplateRenderError
from renderers.runtime.kinds import SCALARS, is_named_tuple, read_once
from renderers.runtime.run import CURRENT_RUN
from renderers.skeleton import Joined

#: How deep an argument is searched. An object counts as three levels, since its attributes can
#: lead on to the whole application.
_LEVELS = 8
#: So few items are quicker to look at again than to remember.
_FEW = 20
_BY_KEY = (dict, MappingProxyType)
_DICT_VALUES: type = type({}.values())
_BY_INDEX: tuple[type, ...] = (list, tuple, deque, _DICT_VALUES)


def items_of(iterator: Iterator[Any]) -> list[Any]:
    run = CURRENT_RUN.get()
    if id(iterator) not in run.replays:
        if run.strict and getattr(iterator, "gi_frame", True) is None:
            raise TemplateRenderError(
                "a generator was used up before the template read it. Make it a list"
            )
        run.replays[id(iterator)] = iterator, list(map(read_once, run.budget.each(iterator)))
    items: list[Any] = run.replays[id(iterator)][1]
    return items


def replayable(value: Any, levels: int = _LEVELS) -> Any:
    """An argument for the application's code: itself, or a copy with lists for its iterators."""
    kind = type(value)
    if kind in SCALARS or levels <= 0 or isinstance(value, str) or callable(value):
        return str(value) if kind is Joined else value
    if (
        issubclass(kind, dict)
        and len(value) < _FEW
        and SCALARS.issuperset(map(type, value.values()))
    ):
        return value
    if _is_only_items(kind):  # type: ignore[arg-type]
        return replayable(items_of(value), levels)
    replays, key = CURRENT_RUN.get().replays, (id(value), levels)
    # A template can change a list of its own, which is of a subclass, between two calls.
    if key not in replays or (kind is not list and issubclass(kind, list)):
        replays[key] = value, _with_lists(value, levels)
    return replays[key][1]


def _with_lists(value: Any, levels: int) -> Any:
    kind: Any = type(value)
    members: dict[Any, Any]
    if issubclass(kind, _BY_KEY + _BY_INDEX):
        members, levels = value if issubclass(kind, _BY_KEY) else dict(enumerate(value)), levels - 1
    else:
        members, levels = _attributes(value), levels - 3
    if SCALARS.issuperset(map(type, members.values())):
        return value
    pairs = CURRENT_RUN.get().budget.timed(members.items())
    changed = {key: new for key, old in pairs if (new := replayable(old, levels)) is not old}
    if not changed:
        return value
    if issubclass(kind, tuple):
        return (value._make if is_named_tuple(value) else tuple)((members | changed).values())
    if kind is MappingProxyType:
        return kind({**members, **changed})
    if issubclass(kind, _DICT_VALUES):
        return (members | changed).values()
    duplicate = copy(value)
    put = kind.__setitem__ if issubclass(kind, dict | list | deque) else object.__setattr__
    for key, new in changed.items():
        put(duplicate, key, new)
    return duplicate


def _attributes(value: Any) -> dict[str, Any]:
    """The stored, public ones. A property may do anything, and may yet read a private one."""
    kind: Any = type(value)
    stored = dict(vars(value)) if kind.__dictoffset__ else {}
    for name in _slots(kind):
        with suppress(AttributeError):
            stored[name] = object.__getattribute__(value, name)
    return {name: each for name, each in stored.items() if name[:1] != "_"}


@lru_cache(maxsize=512)
def _slots(kind: type) -> list[str]:
    members = (vars(base).items() for base in kind.__mro__ if "__slots__" in vars(base))
    return [name for pairs in members for name, each in pairs if type(each) is MemberDescriptorType]


@lru_cache(maxsize=512)
def _is_only_items(kind: type) -> bool:
    """Whether a list can take its place. A file or a cursor has methods, and `count` no end."""
    if not issubclass(kind, Iterator) or kind in (count, cycle, repeat):
        return False
    methods = (name for name in dir(kind) if name[0] != "_" and callable(getattr(kind, name)))
    return kind is GeneratorType or not set(methods) - {"from_iterable"}
