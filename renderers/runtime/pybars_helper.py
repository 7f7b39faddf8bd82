"""The mark for helpers that were written for pybars3."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any


class PybarsHelper:
    """A helper whose first parameter is the current context, `this`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self.function = function

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.function(*arguments, **named)


def pybars_helper(function: Callable[..., Any]) -> PybarsHelper:
    """Have Handlebars call `function` as pybars3 does: `function(this, *arguments, **hash)`.

    Block helpers need no mark: they always get `this` and `options` first.
    """
    return PybarsHelper(function)
