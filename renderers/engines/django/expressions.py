"""Django's expressions, which in a strict render tell a missing value from an empty one."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Self

from django.template import Context, Variable, VariableDoesNotExist, defaultfilters
from django.template.base import FilterExpression, Parser
from django.utils.safestring import SafeString

from renderers.engines.django.lookups import Lookup
from renderers.errors import MissingVariableError
from renderers.runtime.iterators import replayable
from renderers.runtime.joining import joined
from renderers.runtime.printing import keeping_none, printable
from renderers.skeleton import UrlEncoded, Written

_DEFAULTS = (defaultfilters.default, defaultfilters.default_if_none, defaultfilters.yesno)


class Constant(SafeString):
    """Text in quotes. It is the template's own, wherever it is passed and printed."""

    __slots__ = ()


class _SafeSum(SafeString):
    """What `add` makes of two safe strings. Its `text` knows its parts, for the next `add`."""

    text: str


class Missing(str):
    """Empty, as in Django, so it can be tested and passed on. Printing it is an error."""

    name: str

    def __new__(cls, name: str) -> Self:
        self = super().__new__(cls)
        self.name = name
        return self

    def error(self) -> MissingVariableError:
        return MissingVariableError(
            f"{self.name!r} is not in the context. Pass it, test it with {{% if %}}, or give it "
            "a |default",
            name=self.name,
        )


class Expression(FilterExpression):
    """A variable or a constant with its filters, and where it is written."""

    def __init__(self, text: str, parser: Parser, line: int, strict: bool) -> None:
        super().__init__(text, parser)
        self.origin: Any = parser.origin
        self.line = line
        self.strict = strict
        self.var = _adapted(self.var, strict)
        for _, arguments in self.filters:
            arguments[:] = [
                (is_variable, _adapted(value, strict)) for is_variable, value in arguments
            ]
        if strict:
            self.filters = [(_add if f is defaultfilters.add else f, a) for f, a in self.filters]
        self.has_default = any(function in _DEFAULTS for function, _ in self.filters)
        #: A missing value is an error here, and not only if it is printed later.
        self.required = bool(self.filters)
        first = getattr(self.filters[0][0], "__code__", None) if self.filters else None
        self._takes_text = first is not None and first.co_qualname.startswith("stringfilter.")
        self.raw = bool(self.filters) and self.filters[-1][0] is defaultfilters.safe
        #: The name of its first filter that is the application's.
        self.helper: str | None = None
        for index, (function, arguments) in enumerate(self.filters):
            if function.__module__.partition(".")[0] not in ("django", "renderers"):
                names = (name for name, known in parser.filters.items() if known is function)
                self.helper = self.helper or next(names, None)
                self.filters[index] = _replaying(function), arguments

    @property
    def path(self) -> tuple[str, ...]:
        """Empty for a constant."""
        return getattr(self.var, "lookups", None) or ()

    def resolve(self, context: Context, ignore_failures: bool = False) -> Any:
        if not self.strict or not self.is_var or (ignore_failures and self.filters):
            return super().resolve(context, ignore_failures)
        try:
            value = self.var.resolve(context)
        except VariableDoesNotExist:
            value = None if ignore_failures else Missing(self.var.var)
        if type(value) is Missing and self.required and not (self.has_default or ignore_failures):
            raise value.error()
        if not self.filters:
            return value
        if self._takes_text and not isinstance(value, SafeString):
            # Django would spell out None, a dict or an enum's name.
            value = printable(value, safe_str=True)
            value = SafeString(value) if hasattr(value, "__html__") else value
        rest: Any = FilterExpression.__new__(FilterExpression)
        rest.var, rest.is_var, rest.filters = value, False, self.filters
        result = keeping_none(value, rest.resolve(context))
        is_encoded = type(result) is str and self.filters[-1][0] is defaultfilters.urlencode
        return UrlEncoded(result) if is_encoded else result


def _replaying(function: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(function)(lambda *args, **named: function(*map(replayable, args), **named))


@wraps(defaultfilters.add)
def _add(value: Any, other: Any) -> Any:
    result = defaultfilters.add(value, other)
    if not all(isinstance(each, str) for each in (value, other, result)):
        return result
    text = joined((_as_part(value), _as_part(other)))
    if not isinstance(result, SafeString) or text != result:
        return text
    safe = _SafeSum(text)
    safe.text = text
    return safe


def _as_part(text: str) -> str:
    if type(text) is _SafeSum:
        return text.text
    return Written(text) if type(text) is Constant else text


def _adapted(value: Any, strict: bool) -> Any:
    if type(value) is Variable and value.lookups and strict:
        return Lookup(value.var)
    return Constant(value) if type(value) is SafeString else value
