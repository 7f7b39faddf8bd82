"""Compiling values and conditions."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from renderers.engines.liquid import library, values
from renderers.engines.liquid.calls import Filter, Stage, compile_call, compile_chain
from renderers.engines.liquid.failures import Locator
from renderers.engines.liquid.frame import Evaluator, Frame, Statement
from renderers.engines.liquid.markup import authored
from renderers.engines.liquid.paths import compile_path
from renderers.engines.liquid.values import Missing, is_true, lenient
from renderers.limits import Budget

_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    library.logical.EqExpression: values.equals,
    library.logical.NeExpression: lambda left, right: not values.equals(left, right),
    library.logical.LtExpression: values.less,
    library.logical.GtExpression: lambda left, right: values.less(right, left),
    library.logical.LeExpression: values.at_most,
    library.logical.GeExpression: lambda left, right: values.at_most(right, left),
    library.logical.ContainsExpression: values.contains,
}
_KEYWORDS: dict[type, Any] = {
    library.primitive.Nil: None,
    library.primitive.Blank: values.BLANK,
    library.primitive.Empty: values.EMPTY,
}

#: In a text part, only a URL needs to know which of its characters the author wrote.
_OF_A_URL = re.compile(r"[^\s<>;]++")


class TagCompiler(ABC):
    """What a tag is compiled with: `value` for its expressions and `block` for its body."""

    def __init__(
        self, locator: Locator, filters: Mapping[str, Filter], strict: bool, budget: Budget
    ) -> None:
        self.locator = locator
        self.html = locator.source.html
        self.strict = strict
        #: Where the tag being compiled starts.
        self.offset = 0
        self._filters = filters
        self._budget = budget
        self._depth = 0

    @abstractmethod
    def block(self, nodes: Iterable[Any], blank: bool = False) -> Statement: ...

    def value(self, expression: library.Expression) -> Evaluator:
        self._budget.check_time()
        if self._depth > self._budget.limits.expression_depth:
            raise self._budget.limits.exceeded("expression_depth", "an expression nests too deeply")
        self._depth += 1
        evaluator = self._value(expression)
        self._depth -= 1
        return evaluator

    def _value(self, expression: Any) -> Evaluator:
        match expression:
            case library.Path():
                segments = [
                    self.value(s) if isinstance(s, library.Path) else s for s in expression.path
                ]
                return compile_path(str(expression), segments)
            case library.FilteredExpression():
                return self._filtered(expression)
            case library.primitive.StringLiteral() if self.html or _OF_A_URL.fullmatch(
                expression.value
            ):
                return _constant(authored(expression.value))
            case library.primitive.Literal():
                return _constant(expression.value)
            case library.primitive.RangeLiteral():
                return _range(
                    self.value(expression.start), self.value(expression.stop), self.strict
                )
            case library.logical.BooleanExpression():
                return self._value(expression.expression)
            # A long run of `and` and `or` is flat to its author, so it adds no depth.
            case library.logical.LogicalAndExpression():
                left, right = self.value(expression.left), self._value(expression.right)
                return lambda frame: is_true(left(frame)) and right(frame)
            case library.logical.LogicalOrExpression():
                left, right = self.value(expression.left), self._value(expression.right)
                return lambda frame: is_true(left(frame)) or right(frame)
        if compare := _COMPARISONS.get(type(expression)):
            return _comparison(compare, self.value(expression.left), self.value(expression.right))
        return _constant(_KEYWORDS[type(expression)])

    def _filtered(self, expression: library.FilteredExpression) -> Evaluator:
        if not expression.filters:
            return self._value(expression.left)
        left = self._operand(expression.left, expression.filters[0])
        return compile_chain(left, [self._call(call) for call in expression.filters])

    def _call(self, call: library.FilterCall) -> Stage:
        self._budget.check_time()
        arguments = [
            (getattr(argument, "name", None), self._operand(argument.value, call))
            for argument in call.args
        ]
        return compile_call(call.name, self._filters, arguments, self.strict)

    def _operand(self, expression: library.Expression, call: library.FilterCall) -> Evaluator:
        # `t` treats the author's messages differently from data in a text part too.
        if call.name == "t" and isinstance(expression, library.primitive.StringLiteral):
            return _constant(authored(expression.value))
        return self.value(expression)


def _constant(value: Any) -> Evaluator:
    return lambda _: value


def _comparison(
    compare: Callable[[Any, Any], bool], left: Evaluator, right: Evaluator
) -> Evaluator:
    def comparison(frame: Frame) -> bool:
        frame.budget.check_time()
        return compare(left(frame), right(frame))

    return comparison


def _range(start: Evaluator, stop: Evaluator, strict: bool) -> Evaluator:
    def bound(value: Any) -> int:
        try:
            return int(lenient(value))
        except (TypeError, ValueError):
            return 0

    def numbers(frame: Frame) -> range | Missing:
        frame.budget.check_time()
        ends = start(frame), stop(frame)
        for end in ends:
            if strict and type(end) is Missing:
                return Missing(end.name)
        first, last = map(bound, ends)
        return range(first, last + 1) if first <= last else range(0)

    return numbers
