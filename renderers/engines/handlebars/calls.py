"""Calling the application's functions, with the arguments that pybars3 would give them."""

from typing import Any

from markupsafe import Markup

from renderers.engines.handlebars.paths import read_data
from renderers.engines.handlebars.state import Scope
from renderers.engines.handlebars.values import read, show
from renderers.runtime import methods
from renderers.runtime.access import ABSENT, settled
from renderers.runtime.iterators import replayable
from renderers.runtime.methods import accepts, call_helper, permitted
from renderers.runtime.run import CURRENT_RUN


class This:
    """The `this` of a pybars3 helper: the current context, in which a missing key is None."""

    def __init__(self, scope: Scope, seen: list[Any]) -> None:
        self._scope = scope
        #: What the helper has read, to be guarded if it turns up in the helper's HTML.
        self._seen = seen

    @property
    def context(self) -> Any:
        return replayable(self._scope.this)

    @property
    def parent(self) -> "This":
        return This(self._scope.parent or self._scope, self._seen)

    @property
    def root(self) -> Any:
        return replayable(self._scope.root)

    def get(self, name: str, default: Any = None) -> Any:
        if name.startswith("@"):
            value = read_data(self._scope, name[1:])
        else:
            value = self._scope.this if name == "this" else read(self._scope.this, name)
        self._seen.append(value)
        return default if value is ABSENT else replayable(value)

    __getitem__ = get

    def __contains__(self, name: str) -> bool:
        return self.get(name, ABSENT) is not ABSENT

    def __iter__(self) -> Any:
        return iter(self.context)

    def __len__(self) -> int:
        return len(self.context)

    def __bool__(self) -> bool:
        return bool(self.context)

    def __str__(self) -> str:
        self._seen.append(text := show(self.context))
        return text


class Rendered(list[Any]):
    """What `options["fn"]` returns. It stands in for pybars3's `strlist`, and adds to strings."""

    def grow(self, more: Any) -> None:
        self.extend([more] if isinstance(more, str) else more)

    def __str__(self) -> str:
        return "".join(map(str, self))

    def __html__(self) -> Markup:
        return Markup(str(self))

    def __add__(self, other: Any) -> "Rendered":
        return Rendered([*self, other] if isinstance(other, str) else [*self, *other])

    def __radd__(self, other: Any) -> "Rendered":
        return Rendered([other, *self] if isinstance(other, str) else [*other, *self])


def is_function(value: Any) -> bool:
    return methods.is_function(value) and not CURRENT_RUN.get().untrusted


def resolved(name: str, value: Any, scope: Scope) -> Any:
    """The value, or its result if it is a function. As in pybars3, that may take `this`."""
    if value is ABSENT:
        return value
    if is_function(value):
        arguments = () if accepts(value, 0) else (This(scope, []),)
        value = call_helper(name, permitted(value), arguments, {})
    return settled(value)


def is_markup_list(value: Any) -> bool:
    """Whether it is a `strlist`, which is how a pybars3 helper returns HTML."""
    return type(value).__name__ == "strlist" or type(value) is Rendered
