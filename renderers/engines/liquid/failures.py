"""Turning whatever goes wrong in a template into a `TemplateError` with its file and line."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

from liquid.exceptions import BlockNestingError, LiquidError

from renderers.engines.protocol import Source
from renderers.errors import Phase, TemplateError, TemplateRenderError, TemplateSyntaxError
from renderers.limits import Limits


@dataclass(frozen=True)
class Locator:
    source: Source
    limits: Limits

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.source.text)]

    def line(self, offset: int) -> int:
        return self.source.first_line + bisect_left(self._line_ends, offset)

    def place(self, error: TemplateError, offset: int, phase: Phase = "render") -> TemplateError:
        source, column = self.source, offset - self.source.text.rfind("\n", 0, offset)
        return error.at(
            source.file, self.line(offset), column=column, engine=source.engine, phase=phase
        )

    def fail(self, error: Exception, offset: int, phase: Phase = "render") -> NoReturn:
        if isinstance(error, TemplateError):
            raise self.place(error, offset, phase)
        raise self.place(self._explain(error, phase), offset, phase) from error

    def _explain(self, error: Exception, phase: Phase) -> TemplateError:
        if isinstance(error, MemoryError):
            return self.limits.out_of_memory()
        if isinstance(error, RecursionError | BlockNestingError):
            limit = "expression_depth" if phase == "compile" else "include_depth"
            return self.limits.exceeded(limit, "the template nests too deeply")
        kind = TemplateSyntaxError if phase == "compile" else TemplateRenderError
        return kind(describe(error))


def describe(error: Exception) -> str:
    """Python's own messages may quote a recipient's data, so they stay in the cause."""
    if isinstance(error, LiquidError):
        return str(error.message)
    return f"{type(error).__name__} was raised"
