"""What a template may read from the values that it is given."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from types import ModuleType
from typing import Any

from jinja2 import Undefined
from jinja2.sandbox import ImmutableSandboxedEnvironment, is_internal_attribute

from renderers.engines.jinja.costs import bounded, current_budget
from renderers.engines.jinja.i18n import TransTag
from renderers.engines.jinja.methods import find_method
from renderers.engines.jinja.strings import BraceFormatter
from renderers.engines.jinja.undefined import ComputedKey, Missing, StrictMissing, refuse
from renderers.engines.runtime import access
from renderers.engines.runtime.access import ABSENT, read

_MAPPINGS = (dict, Mapping)
_DICT_METHODS = frozenset(dir(dict))


class Namespace:
    """What `namespace()` makes: the one thing whose attributes a template can set."""

    __slots__ = ("_attributes",)

    def __init__(self, attributes: dict[str, Any]) -> None:
        self._attributes = attributes

    @staticmethod
    def attributes(value: Any) -> dict[str, Any]:
        if type(value) is not Namespace:
            refuse("set an attribute of anything but a namespace()")
        return value._attributes


class _Method(partial[Any]):
    """A method with its object. Printing it is a mistake."""

    def __repr__(self) -> str:
        refuse("print a method: add () to call it")


class _Forbidden(partial[Any]):
    """A method that a template may test for, but neither call nor print."""

    def __call__(self, /, *args: Any, **named: Any) -> Any:
        return super().__call__()

    __repr__ = __call__


class Sandbox(ImmutableSandboxedEnvironment):
    """The rules of access, shared by compiled templates and by Jinja's own filters.

    `path` is how the template wrote the expression, for the error if it is missing.
    """

    def __init__(self, *, html: bool, strict: bool) -> None:
        super().__init__(
            autoescape=html,
            undefined=StrictMissing if strict else Missing,
            extensions=["jinja2.ext.do", TransTag, "jinja2.ext.loopcontrols"],
            cache_size=0,
        )
        self.newstyle_gettext = True
        self.html = html
        self.strict = strict

    def attribute(self, owner: Any, name: str, path: str) -> Any:
        """`owner.name`. A mapping's keys come first."""
        if isinstance(owner, Undefined):
            return owner
        value = read(owner._attributes if type(owner) is Namespace else owner, name)
        if value is ABSENT and isinstance(owner, Mapping) and name not in _DICT_METHODS:
            value = _item(owner, name)
        return self._checked(owner, name, value, path)

    def item(self, owner: Any, key: Any, path: str) -> Any:
        """`owner[key]`."""
        if isinstance(owner, Undefined):
            return owner
        if isinstance(key, Undefined):
            return key
        value = _item(owner, bounded(key))
        if value is not ABSENT:
            return value
        return self.attribute(owner, key, path) if type(key) is str else self.undefined(name=path)

    def method(self, owner: Any, name: str, path: str) -> Any:
        """`owner.name`, about to be called: `order.items()` works beside a key `items`."""
        if isinstance(owner, Missing):
            owner.fail()
        if isinstance(owner, _MAPPINGS) and callable(value := owner.get(name)):
            return value
        if bound := self._bind(owner, name):
            return bound
        if isinstance(owner, Mapping) and name in _DICT_METHODS and name not in owner:
            return self._checked(owner, name, access.attribute(owner, name), path)
        return self.attribute(owner, name, path)

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.attribute(obj, attribute, ComputedKey(attribute))

    def getitem(self, obj: Any, argument: Any) -> Any:
        current_budget().check_time()
        if type(obj) is dict and type(argument) is str and argument in obj:
            return obj[argument]
        return self.item(obj, argument, ComputedKey(bounded(argument)))

    def _checked(self, owner: Any, name: str, value: Any, path: str) -> Any:
        """What `read` gave, as a template may have it."""
        if value is ABSENT:
            private = "__" if isinstance(owner, Mapping) else "_"
            if type(owner) is not dict and (
                name.startswith(private) or is_internal_attribute(owner, name)
            ):
                refuse("read an internal attribute, such as one that starts with an underscore")
            return self.undefined(name=path)
        if isinstance(value, ModuleType):
            refuse("reach a Python module through an attribute")
        if type(value) is access.Method:
            bound = self._bind(owner, name)
            return _Method(bound) if bound else _Forbidden(refuse, _why_not(owner, name))
        return value

    def _bind(self, owner: Any, name: str) -> Callable[..., Any] | None:
        if isinstance(owner, str) and name in ("format", "format_map"):
            fill = BraceFormatter(self.getitem).fill
            if name == "format":
                return lambda *args, **named: fill(owner, args, named)
            return lambda named: fill(owner, (), named)
        if method := find_method(owner, name):
            return _Method(method, owner)
        return None


def _why_not(owner: Any, name: str) -> str:
    if isinstance(owner, list | dict | set):
        advice = "Work on a copy, made with |list or dict()"
    else:
        advice = "Use a property or a helper, or put the bound method itself in the context"
    return f"call {type(owner).__name__}.{name}(), which might change the context. {advice}"


def _item(owner: Any, key: Any) -> Any:
    # Reading a defaultdict would add to it.
    if isinstance(owner, defaultdict) and owner.default_factory and key not in owner:
        return owner.default_factory()
    return access.item(owner, key)
