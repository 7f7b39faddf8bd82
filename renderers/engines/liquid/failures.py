"""Turning whatever goes wrong in a template into a `TemplateError` with its file and line."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

from renderers.engines.liquid.library import BlockNestingError, LiquidError
from renderers.engines.protocol import Source
from renderers.errors import Phase, TemplateError, TemplateRenderError, TemplateSyntaxError
from renderers.limits import Limits
from renderers.runtime.failures import raise_located


@dataclass(frozen=True)
class Locator:
    """Turns offsets in a template's text into lines, and raises errors at them."""

    source: Source
    limits: Limits

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.source.text)]

    def line(self, offset: int) -> int:
        return self.source.first_line + bisect_left(self._line_ends, offset)

    def fail(self, error: Exception, offset: int, phase: Phase = "render") -> NoReturn:
        failure: TemplateError | None = None
        if isinstance(error, BlockNestingError):
            failure = self.limits.exceeded("expression_depth", "the template nests too deeply")
        elif phase == "compile":
            failure = TemplateSyntaxError(describe(error))
        elif isinstance(error, LiquidError):
            failure = TemplateRenderError(describe(error))
        line, column = self.line(offset), offset - self.source.text.rfind("\n", 0, offset)
        raise_located(
            error, self.source, line, self.limits, phase, column=column, described=failure
        )


def describe(error: Exception) -> str:
    """Python's own messages may quote a recipient's data, so they stay in the cause."""
    if isinstance(error, LiquidError):
        return str(error.message)
    return f"{type(error).__name__} was raised"
