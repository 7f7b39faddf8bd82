"""The functions, filters and tests that a template can call, and how they are called."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import wraps
from typing import Any

import jinja2
from jinja2 import Undefined
from jinja2.ext import InternationalizationExtension
from jinja2.filters import FILTERS as DEFAULT_FILTERS
from jinja2.nodes import EvalContext
from jinja2.runtime import Context
from jinja2.tests import TESTS as DEFAULT_TESTS
from jinja2.utils import Cycler, Joiner, generate_lorem_ipsum

from renderers.engines.jinja.costs import (
    OwnDict,
    OwnList,
    afford,
    allocate,
    bounded,
    current_budget,
    own_dict,
    paid,
)
from renderers.engines.jinja.failures import HELPER_NOTE
from renderers.engines.jinja.filters import builtin_filters
from renderers.engines.jinja.filters.predicates import builtin_tests
from renderers.engines.jinja.i18n import SIGNATURES, Gettext
from renderers.engines.jinja.runtime import Arguments, Names, Output, Writer
from renderers.engines.jinja.sandbox import Namespace, Sandbox
from renderers.engines.jinja.undefined import MissingDefault, StrictMissing
from renderers.engines.protocol import EngineOptions
from renderers.runtime.access import settled
from renderers.runtime.failures import raise_unknown
from renderers.runtime.iterators import replayable
from renderers.runtime.kinds import SCALARS
from renderers.runtime.methods import permitted
from renderers.runtime.printing import printable
from renderers.skeleton import HOLE

_NEED_A_LOOK = frozenset({StrictMissing, MissingDefault, OwnList, OwnDict, tuple, Decimal})
_HARMLESS = SCALARS - _NEED_A_LOOK
_APPLICATION_SETTINGS = (
    *(
        f"{kind}_{end}_string"
        for kind in ("block", "variable", "comment")
        for end in ("start", "end")
    ),
    *("line_statement_prefix", "line_comment_prefix", "trim_blocks", "lstrip_blocks"),
    *("keep_trailing_newline", "policies", "finalize"),
)


def _range(*args: int) -> range:
    numbers, limits = range(*args), current_budget().limits
    if numbers[int(limits.loop_steps) :]:
        raise limits.exceeded("loop_steps", "the range is too long")
    return numbers


def _lipsum(n: int = 5, html: bool = True, min: int = 20, max: int = 100) -> str:
    words = abs(n) * (abs(max) + 1)
    allocate(8 * words)
    afford(words * 4e-6)
    return generate_lorem_ipsum(n, html, min, max)


class Builtin:
    """A function of the language, which takes missing values as they are."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function


FUNCTIONS: dict[str, Any] = {
    "cycler": Builtin(Cycler),
    "dict": Builtin(own_dict),
    "joiner": Joiner,
    "lipsum": _lipsum,
    "namespace": Builtin(lambda *args, **named: Namespace(own_dict(*args, **named))),
    "range": _range,
    **{name: Gettext(name) for name in SIGNATURES},
}


def _admitted(argument: Any) -> Any:
    """Check what a template hands to code that knows nothing of its limits."""
    if type(argument) in _NEED_A_LOOK:
        if isinstance(argument, StrictMissing):
            argument.fail()
        bounded(argument)
    return replayable(argument)


def _call(function: Callable[..., Any], args: Arguments, named: Names) -> Any:
    if not _HARMLESS.issuperset(map(type, (*args, *named.values()) if named else args)):
        args = tuple(map(_admitted, args))
        named = {key: _admitted(value) for key, value in named.items()}
    result = paid(function(*args, **named))
    return result if type(result) is str else settled(result)


def _guarded(name: str, helper: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(helper)
    def guarded(*args: Any, **named: Any) -> Any:
        try:
            return _call(helper, args, named)
        except Exception as error:
            error.add_note(HELPER_NOTE + name)
            raise

    return guarded


def _added(table: Mapping[str, Any], stock: Mapping[str, Any]) -> dict[str, Callable[..., Any]]:
    return {name: _guarded(name, one) for name, one in table.items() if one is not stock.get(name)}


class Environment(Sandbox):
    """All that templates can call, for HTML or for plain text."""

    def __init__(self, options: EngineOptions, *, html: bool) -> None:
        super().__init__(html=html, strict=options.strict)
        self.options = options
        self.builtin_filters = builtin_filters(self)
        helpers = {name: _guarded(name, helper) for name, helper in options.helpers.items()}
        self.filters = {**self.builtin_filters, **helpers}
        self.tests = {**helpers, **builtin_tests(self)}
        self.functions = {**FUNCTIONS, **helpers}
        if isinstance(options.environment, jinja2.Environment):
            self._follow(options.environment)
        for name, value in options.settings.get("jinja", {}).items():
            setattr(self, name, value)

    def _follow(self, application: jinja2.Environment) -> None:
        """Take on the syntax, filters, tests and extensions of the application's own Jinja."""
        for name in _APPLICATION_SETTINGS:
            setattr(self, name, getattr(application, name))
        for name, extension in application.extensions.items():
            if not isinstance(extension, InternationalizationExtension):
                self.extensions.setdefault(name, extension)
        filters = _added(application.filters, DEFAULT_FILTERS)
        self.builtin_filters |= filters
        # A preview's stand-in also replaces a filter of the application's own.
        stand_ins = {name for name, f in self.options.helpers.items() if hasattr(f, "is_stand_in")}
        self.filters |= {name: f for name, f in filters.items() if name not in stand_ins}
        self.tests |= _added(application.tests, DEFAULT_TESTS)

    def leading_argument(self, function: Any, names: Names) -> Any:
        """What a function marked with `pass_context` or the like takes first."""
        wanted = function.jinja_pass_arg.name
        if wanted == "context":
            return Context(self, names, None, {})
        return EvalContext(self) if wanted == "eval_context" else self

    def invoke(
        self, out: Output, names: Names, function: Any, args: Arguments, named: Names
    ) -> Any:
        if isinstance(function, Undefined):
            name = function._undefined_name or ""
            if function._undefined_hint or not name.isidentifier():
                function._fail_with_undefined_error()
            function = self.functions.get(name) or raise_unknown("function", name, self.functions)
        if isinstance(function, Writer):
            return function.value(out, args, named)
        if type(function) is Builtin:
            return function._function(*args, **named)
        if hasattr(function, "jinja_pass_arg"):
            args = (self.leading_argument(function, names), *args)
        return _call(permitted(function), args, named)

    def print_call(
        self, out: Output, names: Names, function: Any, args: Arguments, named: Names
    ) -> None:
        if isinstance(function, Writer):
            function.write(out, args, named)
        else:
            value = self.invoke(out, names, function, args, named)
            out.values.append(value if type(value) is str else printable(value))
            out.chunks.append(HOLE)

    def call_filter(self, name: str, *args: Any, **named: Any) -> Any:
        if printable(name) not in self.filters:
            raise_unknown("filter", name, self.filters)
        return super().call_filter(name, *args, **named)

    def call_test(self, name: str, *args: Any, **named: Any) -> Any:
        if printable(name) not in self.tests:
            raise_unknown("test", name, self.tests)
        return super().call_test(name, *args, **named)


def choose(variable: Any, function: Any) -> Any:
    """What `price(price)` calls: a variable hides a function only if it can be called itself."""
    return function if isinstance(variable, Undefined) or not callable(variable) else variable
