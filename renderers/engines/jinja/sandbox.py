"""What a template may read from the values that it is given."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from jinja2 import Undefined
from jinja2.sandbox import ImmutableSandboxedEnvironment, is_internal_attribute

from renderers.engines.jinja.costs import bounded, current_budget
from renderers.engines.jinja.i18n import TransTag
from renderers.engines.jinja.methods import find_method, is_costly
from renderers.engines.jinja.strings import BraceFormatter
from renderers.engines.jinja.undefined import (
    ComputedKey,
    Missing,
    MissingDefault,
    StrictMissing,
    refuse,
)
from renderers.runtime import access
from renderers.runtime.access import ABSENT, DICT_METHODS, read, settled
from renderers.runtime.methods import Method

_MAPPINGS = (dict, Mapping)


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


class _PlainMethod(Method):
    """A method of a plain value, which pays for its own work and changes nothing of the context."""

    __slots__ = ()

    def refusal(self) -> None:
        return None


class _CostlyMethod(Method):
    """A method of a plain value, or of the engine's own objects, that the limits cannot cover."""

    __slots__ = ()

    def refusal(self) -> str:
        return super().refusal() or "whose cost cannot be limited. Use a helper"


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
        return self._checked(owner, name, value, path)

    def item(self, owner: Any, key: Any, path: str) -> Any:
        """`owner[key]`."""
        if isinstance(owner, Undefined):
            return owner
        if isinstance(key, Undefined):
            return key
        is_mapping = isinstance(owner, _MAPPINGS)
        value = (read if is_mapping else access.item)(owner, bounded(key))
        if value is ABSENT and type(key) is str and not is_mapping:
            return self.attribute(owner, key, path)
        return self._checked(owner, key, value, path)

    def method(self, owner: Any, name: str, path: str) -> Any:
        """`owner.name`, about to be called: `order.items()` works beside a key `items`."""
        if isinstance(owner, _MAPPINGS) and name in owner and callable(value := owner[name]):
            return value
        if isinstance(owner, Missing):
            owner.fail()
        if bound := self._bind(owner, name):
            return bound
        if isinstance(owner, Mapping) and name in DICT_METHODS and name not in owner:
            return self._checked(owner, name, access.attribute(owner, name), path)
        return self.attribute(owner, name, path)

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.attribute(obj, attribute, ComputedKey(attribute))

    def getitem(self, obj: Any, argument: Any) -> Any:
        current_budget().check_time()
        if type(obj) is dict and type(argument) is str and argument in obj:
            return settled(obj[argument])
        return settled(self.item(obj, argument, ComputedKey(bounded(argument))))

    def _checked(self, owner: Any, key: Any, value: Any, path: str) -> Any:
        """What `read` gave, as a template may have it."""
        if value is ABSENT:
            return self._absent(owner, key, path)
        if type(value) is not Method or value.owner is not owner:
            return value
        if bound := self._bind(owner, key):
            return _PlainMethod(owner, key, bound)
        return _CostlyMethod(owner, key, value.function) if is_costly(value) else value

    def _absent(self, owner: Any, key: Any, path: str) -> Any:
        if type(owner) is not dict and isinstance(key, str):
            private = "__" if isinstance(owner, Mapping) else "_"
            if key.startswith(private) or is_internal_attribute(owner, key):
                refuse("read an internal attribute, such as one that starts with an underscore")
        if not isinstance(owner, Mapping) or not hasattr(owner.__class__, "__missing__"):
            return self.undefined(name=path)
        if self.strict:
            return MissingDefault(name=path)
        # Reading a defaultdict would add to it.
        factory = owner.default_factory if isinstance(owner, defaultdict) else None
        value = factory() if factory else access.item(owner, key)
        return self.undefined(name=path) if value is ABSENT else value

    def _bind(self, owner: Any, name: str) -> Callable[..., Any] | None:
        if isinstance(owner, str) and name in ("format", "format_map"):
            fill = BraceFormatter(self.getitem).fill
            if name == "format":
                return lambda *args, **named: fill(owner, args, named)
            return lambda named: fill(owner, (), named)
        method = find_method(owner, name)
        return method and partial(method, owner)
