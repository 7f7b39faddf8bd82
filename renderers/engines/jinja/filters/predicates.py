"""What can follow `is`, which Jinja calls tests."""

from typing import Any

from jinja2.tests import TESTS

from renderers.engines.jinja import operators
from renderers.engines.jinja.filters.text import on_text
from renderers.engines.jinja.sandbox import Sandbox
from renderers.engines.protocol import Helper
from renderers.runtime.methods import Method
from renderers.runtime.run import is_strict


def _is_uncalled(value: Any) -> bool:
    return isinstance(value, Method) and is_strict()


def builtin_tests(sandbox: Sandbox) -> dict[str, Helper]:
    def comparing(test: Helper) -> Helper:
        return lambda value, other: test(operators.compared(value), operators.compared(other))

    def identifying(test: Helper) -> Helper:
        return lambda value: value.not_called() if _is_uncalled(value) else test(value)

    comparisons = "== eq equalto != ne > gt greaterthan >= ge < lt lessthan <= le"
    tests: dict[str, Any] = dict(TESTS)
    return {
        **tests,
        **{name: comparing(tests[name]) for name in comparisons.split()},
        **{name: identifying(tests[name]) for name in ("true", "false", "none")},
        "divisibleby": lambda value, num: operators.modulo(value, num) == 0,
        "even": lambda value: operators.modulo(value, 2) == 0,
        "filter": lambda name: isinstance(name, str) and name in sandbox.filters,
        "in": lambda value, seq: operators.contains(value, seq),
        "lower": on_text(str.islower),
        "odd": lambda value: operators.modulo(value, 2) == 1,
        "test": lambda name: isinstance(name, str) and name in sandbox.tests,
        "upper": on_text(str.isupper),
    }
