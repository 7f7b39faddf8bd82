"""Calling filters: their arguments, what a missing variable does to them, and their cost."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import DivisionByZero, InvalidOperation
from time import monotonic
from types import NoneType
from typing import Any, NoReturn

from renderers.engines.liquid.failures import describe
from renderers.engines.liquid.frame import Evaluator, Frame
from renderers.engines.liquid.library import LiquidError
from renderers.engines.liquid.markup import Authored, Spliced, as_python
from renderers.engines.liquid.values import Missing
from renderers.errors import TemplateError, TemplateRenderError
from renderers.runtime.failures import raise_unknown, raised_by
from renderers.runtime.iterators import replayable
from renderers.runtime.printing import keeping_none
from renderers.skeleton import Unfilled

Stage = Callable[[Any, Frame], Any]

#: Shorter results are not worth the time that it takes to account for them.
_SMALL = 1024
#: Helpers get `str`, `Markup` and `None` in place of these.
_OUR_TYPES = (Authored, Spliced, Missing)
_PLAIN_DATA = frozenset({str, int, float})
#: A filter's result has to remember that one of these went into it.
_NOTHING = frozenset({Missing, NoneType, Unfilled})
#: What Python's errors mean when a built-in filter lets them out.
_CAUSES: dict[type, str] = {
    ZeroDivisionError: "the divisor is zero",
    DivisionByZero: "the divisor is zero",
    InvalidOperation: "the result is no number (is the divisor zero?)",
    OverflowError: "a number is too large",
    TypeError: "its input is of the wrong type, or of mixed types",
    UnicodeDecodeError: "the result is not UTF-8 text",
}


@dataclass(frozen=True, slots=True)
class Filter:
    function: Callable[..., Any]
    #: The application's, as opposed to built in.
    helper: bool = False


def compile_chain(left: Evaluator, stages: Sequence[Stage]) -> Evaluator:
    def chain(frame: Frame) -> Any:
        value = left(frame)
        budget = frame.budget
        for stage in stages:
            value = stage(value, frame)
            if isinstance(value, str) and len(value) > _SMALL:
                budget.allocate(len(value))
            elif monotonic() > budget.deadline:
                budget.check_time()
        return value

    return chain


def compile_call(
    name: str,
    filters: Mapping[str, Filter],
    arguments: Sequence[tuple[str | None, Evaluator]],
    strict: bool,
) -> Stage:
    if name not in filters:
        return lambda _, __: raise_unknown("filter", name, filters)
    function, helper = filters[name].function, filters[name].helper
    positional = [evaluate for keyword, evaluate in arguments if keyword is None]
    named = {keyword: evaluate for keyword, evaluate in arguments if keyword is not None}
    passes_missing_on = strict and (helper or name != "default")

    def call(operands: list[Any], keywords: dict[str, Any]) -> Any:
        if passes_missing_on:
            for operand in (*operands, *keywords.values()):
                if type(operand) is Missing:
                    result = None if helper else _attempt(function, operands, keywords)
                    return Missing(operand.name, result)
        if helper:
            operands = list(map(_for_helper, operands))
            keywords = {keyword: _for_helper(value) for keyword, value in keywords.items()}
        try:
            result = function(*operands, **keywords)
        except Exception as error:
            _fail(name, error, helper)
        return result if helper or name == "default" else keeping_none(operands[0], result)

    def general(value: Any, frame: Frame) -> Any:
        keywords = {keyword: evaluate(frame) for keyword, evaluate in named.items()}
        return call([value, *[evaluate(frame) for evaluate in positional]], keywords)

    # The two usual shapes, with operands that need no attention, go straight to the function.
    def unary(value: Any, _: Frame) -> Any:
        if type(value) not in _PLAIN_DATA:
            return call([value], {})
        try:
            return function(value)
        except Exception as error:
            _fail(name, error, helper)

    def binary(value: Any, frame: Frame) -> Any:
        argument = positional[0](frame)
        if type(value) in _NOTHING or type(argument) is Missing:
            return call([value, argument], {})
        try:
            if helper:
                return function(_for_helper(value), _for_helper(argument))
            return function(value, argument)
        except Exception as error:
            _fail(name, error, helper)

    return general if named or len(positional) > 1 else binary if positional else unary


def _attempt(function: Callable[..., Any], operands: list[Any], keywords: dict[str, Any]) -> Any:
    """What a built-in filter gives in a lenient render."""

    def known(value: Any) -> Any:
        return value.lenient if type(value) is Missing and value.lenient is not None else value

    with suppress(LiquidError, TemplateRenderError, ArithmeticError, TypeError, ValueError):
        return function(*map(known, operands), **keywords)
    return None


def _for_helper(value: Any) -> Any:
    if isinstance(value, _OUR_TYPES):
        value = None if isinstance(value, Missing) else as_python(value)
    return replayable(value)


def _fail(name: str, error: Exception, helper: bool) -> NoReturn:
    if isinstance(error, TemplateError | MemoryError | RecursionError):
        raise error
    # Raised by the call itself, with no frame of the function's below it.
    if isinstance(error, TypeError) and error.__traceback__ and not error.__traceback__.tb_next:
        reason = "it does not take these arguments"
    elif helper and not isinstance(error, LiquidError):
        raise raised_by(f"the helper {name}", error, helper=name) from error
    else:
        reason = _CAUSES.get(type(error)) or describe(error)
    kind = "helper" if helper else "filter"
    raise TemplateRenderError(f"the {kind} {name} failed: {reason}") from error
