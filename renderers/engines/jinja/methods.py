"""The methods of plain values that a template may call, each with its cost."""

import codecs
from collections.abc import Callable, Mapping, Sequence, Set
from datetime import date, time, timedelta, tzinfo
from functools import partial
from numbers import Number
from types import BuiltinMethodType
from typing import Any

from jinja2.runtime import LoopContext
from jinja2.utils import Cycler
from markupsafe import Markup

from renderers.engines.jinja import strings
from renderers.engines.jinja.costs import (
    SLOT,
    OwnDict,
    OwnList,
    afford,
    afford_hashing,
    allocate,
    bounded,
    clocked,
    own_dict,
    own_list,
    paid,
)
from renderers.engines.jinja.undefined import refuse
from renderers.limits import STRFTIME_GROWTH
from renderers.runtime.kinds import by_value
from renderers.runtime.methods import Method

#: Takes the object, then the method's own arguments.
Guarded = Callable[..., Any]


def _table(names: str, check: Callable[..., object] | None = None) -> dict[str, Guarded]:
    """Python's own methods. `check` gets the arguments first, to pay for them or refuse them."""

    def method(name: str, owner: Any, /, *args: Any, **named: Any) -> Any:
        if check:
            check(owner, *args, *named.values())
        result = getattr(owner, name)(*map(bounded, args), **named)
        return own_list(result) if type(result) is list else paid(result)

    return {name: partial(method, name) for name in names.split()}


def _search(text: str, sought: Any = None, *_: Any) -> None:
    if isinstance(sought, str):
        strings.afford_search(text, sought)


def _split(text: str, *given: Any) -> None:
    for separator in given:
        _search(text, separator)
    if isinstance(text, Markup):
        afford(len(text) * 5e-7)


def _usual_encoding(_: Any, *given: str) -> None:
    # Other codecs are imported by name, and some are quadratic.
    handlers = {"strict", "ignore", "replace", "xmlcharrefreplace"}
    for name in set(given) - handlers:
        if codecs.lookup(name).name not in ("utf-8", "ascii", "iso8859-1"):
            refuse("use an encoding other than UTF-8, ASCII or Latin-1")


def _translate(text: str, table: Mapping[int, Any]) -> str:
    allocate(len(text) * max((len(to) for to in table.values() if isinstance(to, str)), default=1))
    return str.translate(text, table)


def _sort(items: OwnList, key: Any = None, reverse: bool = False) -> None:
    afford(len(items) * 2e-6)
    keys = bounded(list(map(key, clocked(items))) if key else items)
    order = sorted(range(len(items)), key=keys.__getitem__, reverse=reverse)
    items[:] = [items[index] for index in order]


def _remove(items: OwnList, item: Any) -> None:
    del items[_index(items, item)]


def _insert(items: OwnList, index: int, item: Any) -> None:
    allocate(SLOT)
    items.insert(index, item)


def _index(items: Sequence[Any], sought: Any, start: int = 0, stop: int | None = None) -> int:
    bounded(sought)
    for index in clocked(range(len(items))[start:stop]):
        if items[index] == sought:
            return index
    raise ValueError


def _count(items: Sequence[Any], sought: Any) -> int:
    bounded(sought)
    return sum(item == sought for item in clocked(items))


def _get(mapping: Mapping[Any, Any], key: Any, default: Any = None) -> Any:
    return mapping.get(key if bounded(key) in mapping else by_value(key), default)


def _set_default(mapping: OwnDict, key: Any, value: Any = None) -> Any:
    return mapping.setdefault(bounded(key), value)


def _view(name: str) -> Guarded:
    # What a view holds cannot be weighed, and the template can put anything in its own dict.
    return lambda mapping: own_list(getattr(mapping, name)())


_TEXT: dict[str, Guarded] = {
    **_table(
        "capitalize casefold count endswith find index isalnum isalpha isascii isdecimal isdigit "
        "isidentifier islower isnumeric isprintable isspace istitle isupper lower maketrans "
        "partition removeprefix removesuffix startswith swapcase title unescape upper"
    ),
    **_table("center ljust rjust zfill", lambda _, width, *fill: allocate(width)),
    **_table("lstrip rstrip rfind rindex rpartition", _search),
    **_table("split rsplit splitlines", _split),
    **_table("expandtabs", lambda text, size=8: allocate(text.count("\t") * size)),
    **_table("encode", _usual_encoding),
    "join": strings.join_with,
    "replace": strings.replace,
    "strip": strings.strip,
    "striptags": strings.strip_tags,
    "translate": _translate,
}
_SEQUENCE: dict[str, Guarded] = {"copy": own_list, "count": _count, "index": _index}
_MAPPING: dict[str, Guarded] = {
    "copy": own_dict,
    "get": _get,
    **_table("items keys values getlist"),
}
_SET_METHODS = (
    "copy difference intersection isdisjoint issubset issuperset symmetric_difference union"
)
_MOMENT = {
    **_table(
        "astimezone combine ctime date dst fromisoformat fromordinal fromtimestamp isocalendar "
        "isoformat isoweekday now replace strptime time timestamp timetuple timetz today "
        "toordinal total_seconds tzname utcnow utcoffset weekday"
    ),
    **_table("strftime", lambda _, pattern: allocate(STRFTIME_GROWTH * len(pattern))),
}

#: The first type that matches decides.
_METHODS: tuple[tuple[Any, dict[str, Guarded]], ...] = (
    (str, _TEXT),
    (
        OwnList,
        {
            **_SEQUENCE,
            **_table("clear pop reverse"),
            "append": lambda items, item: _insert(items, len(items), item),
            "extend": lambda items, more: items.extend(own_list(more)),
            "insert": _insert,
            "remove": _remove,
            "sort": _sort,
        },
    ),
    (
        OwnDict,
        {
            **_MAPPING,
            **_table("clear popitem"),
            **{name: _view(name) for name in ("items", "keys", "values")},
            "pop": lambda mapping, key, *default: mapping.pop(bounded(key), *default),
            "setdefault": _set_default,
            "update": lambda mapping, /, *args, **named: mapping.update(own_dict(*args, **named)),
        },
    ),
    (Mapping, _MAPPING),
    (bytes, {**_table("hex"), **_table("decode", _usual_encoding)}),
    (Sequence, _SEQUENCE),
    (Set, _table(_SET_METHODS, afford_hashing)),
    ((date, time, timedelta, tzinfo), _MOMENT),
    (
        Number,
        _table(
            "adjusted as_tuple bit_length compare conjugate copy_abs copy_negate "
            "is_finite is_integer is_nan is_signed is_zero max min normalize quantize scaleb "
            "to_eng_string to_integral to_integral_exact to_integral_value"
        ),
    ),
    (LoopContext, {**_table("changed"), "cycle": LoopContext.cycle}),
    (Cycler, {"next": Cycler.next, "reset": Cycler.reset}),
)


def find_method(owner: Any, name: str) -> Guarded | None:
    if type(owner) is dict:
        return _MAPPING.get(name)
    kind = owner if isinstance(owner, type) and issubclass(owner, date) else owner.__class__
    for kinds, methods in _METHODS:
        if issubclass(kind, kinds):
            return methods.get(name) if hasattr(kind, name) else None
    return None


def is_costly(method: Method) -> bool:
    """Whether a method with no entry here is Python's or ours, and not the application's."""
    if isinstance(method.function, BuiltinMethodType):
        return any(isinstance(method.owner, kinds) for kinds, _ in _METHODS)
    module = getattr(method.function, "__module__", None) or ""
    return module.partition(".")[0] in ("renderers", "jinja2", "markupsafe")
