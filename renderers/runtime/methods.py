"""The methods of the application's objects, and which of them a template may call."""

from collections.abc import Callable, MutableMapping, MutableSequence, MutableSet, Sequence
from inspect import CO_VARARGS, signature
from pathlib import Path, PurePath
from types import CoroutineType, FunctionType, MethodType
from typing import Any, NoReturn

from renderers.errors import TemplateError, TemplateRenderError
from renderers.runtime.failures import raised_by
from renderers.runtime.iterators import replayable
from renderers.runtime.kinds import SCALARS, unproxied
from renderers.runtime.pybars_helper import PybarsHelper
from renderers.runtime.run import CURRENT_RUN, is_strict

_CONTAINERS = (str, bytes, bytearray, int, float, list, tuple, dict, set, frozenset, range)
_CHANGES = """
    add append appendleft appendlist clear difference_update discard extend extendleft insert
    intersection_update move_to_end pop popitem popitemlist popleft poplist remove reverse rotate
    setdefault setlist setlistdefault sort subtract symmetric_difference_update update
"""
_CHANGING = frozenset(_CHANGES.split())


class Method:
    """A method that a template has named. Testing or printing it without a call is a mistake."""

    __slots__ = ("function", "name", "owner")

    def __init__(self, owner: Any, name: str, function: Callable[..., Any]) -> None:
        self.owner = owner
        self.name = name
        self.function = function

    @property
    def label(self) -> str:
        kind = self.owner if isinstance(self.owner, type) else self.owner.__class__
        return f"{kind.__name__}.{self.name}"

    @property
    def is_built_in(self) -> bool:
        """Whether Python or pydantic put it there, as with `title`, `count` and `copy`."""
        if getattr(self.function, "__module__", None) == "pydantic.main":
            return True
        return any(isinstance(self.owner, k) and hasattr(k, self.name) for k in _CONTAINERS)

    def refusal(self) -> str | None:
        """Why no template may call it, if so."""
        changeable = isinstance(self.owner, MutableSequence | MutableMapping | MutableSet)
        if changeable and self.name in _CHANGING:
            return "which would change the context. Work on a copy"
        if isinstance(self.owner, Path) and not hasattr(PurePath, self.name):
            return "since it may not use files"
        if is_unsafe(self.function):
            return "which is marked as altering data"
        return "since it is untrusted" if CURRENT_RUN.get().untrusted else None

    def __call__(self, /, *args: Any, **named: Any) -> Any:
        if refusal := self.refusal():
            raise TemplateRenderError(f"a template cannot call {self.label}(), {refusal}")
        result = self.function(*args, **named)
        if type(result) is CoroutineType:
            result.close()
            raise TemplateRenderError(f"{self.label}() is async. Await it, and pass the result")
        return result

    def not_called(self, *_: object, advice: str = "Add () to call it") -> NoReturn:
        raise TemplateRenderError(f"{self.label} is a method, not a value. {advice}")

    __str__ = __repr__ = __iter__ = __len__ = not_called
    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        return not is_strict() or self.not_called()

    def __eq__(self, other: object) -> bool:
        return self.not_called() if is_strict() else self is other


def call_helper(
    name: str, function: Callable[..., Any], arguments: Sequence[Any], named: dict[str, Any]
) -> Any:
    """Call the application's function for a template, and pay for its result."""
    if not SCALARS.issuperset(map(type, (*arguments, *named.values()))):
        arguments = list(map(replayable, arguments))
        named = {key: replayable(value) for key, value in named.items()}
    try:
        result = function(*arguments, **named)
    except (TemplateError, RecursionError, MemoryError):
        raise
    except Exception as error:
        advice = _how_to_call(function) if isinstance(error, TypeError) else ""
        raise raised_by(f"the helper {name}", error, advice, helper=name) from error
    CURRENT_RUN.get().budget.allocate(len(result) if isinstance(result, str) else 0)
    return result


def _how_to_call(function: Callable[..., Any]) -> str:
    try:
        parameters = list(signature(function).parameters)
    except (TypeError, ValueError):
        return ""
    advice = f". It takes ({', '.join(parameters)})"
    if parameters[:1] == ["this"] and not isinstance(function, PybarsHelper):
        advice += ": outside a block, only helpers wrapped in pybars_helper get this"
    return advice


def is_unsafe(function: object) -> bool:
    """Django and Jinja each have a mark for what a template must not call."""
    return True in (getattr(function, "alters_data", 0), getattr(function, "unsafe_callable", 0))


def permitted(function: Any) -> Any:
    """A function from the context, as it is about to be called."""
    if is_unsafe(function):
        raise TemplateRenderError(
            "a template cannot call a function that is marked as altering data"
        )
    return function


def is_function(value: Any) -> bool:
    """Whether an engine without calls takes it for its result. Django's managers opt out."""
    # A proxy is callable whatever it stands for.
    if not callable(value) or not callable(value := unproxied(value)) or isinstance(value, type):
        return False
    return getattr(type(value), "do_not_call_in_templates", False) is not True


def accepts(function: Callable[..., Any], count: int) -> bool:
    """Whether it can be called with that many arguments."""
    if type(function) is MethodType:
        return accepts(function.__func__, count + 1)
    if type(function) is FunctionType and not function.__dict__:
        # inspect.signature takes longer than the rest of a render.
        code = function.__code__
        if code.co_kwonlyargcount > len(function.__kwdefaults__ or ()):
            return False
        least = code.co_argcount - len(function.__defaults__ or ())
        return least <= count and (count <= code.co_argcount or bool(code.co_flags & CO_VARARGS))
    try:
        signature(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:  # Some built-in functions do not say.
        return count == 1
    return True
