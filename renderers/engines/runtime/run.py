"""One render in progress: everything that an engine may reach besides its context."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING

from markupsafe import Markup

from renderers.errors import TemplateRenderError
from renderers.limits import Budget, Limits
from renderers.skeleton import Captured, Raw, Skeleton

if TYPE_CHECKING:
    from renderers.engines.protocol import Source, Template
    from renderers.files.catalogues import Language


class Run:
    __slots__ = ("_capture", "_find", "budget", "language", "untrusted")

    def __init__(
        self,
        budget: Budget,
        language: "Language",
        find: Callable[[str, "Source"], "Template"],
        capture: Callable[[Skeleton, Budget], Captured],
        untrusted: bool,
    ) -> None:
        self.budget = budget
        self.language = language
        self.untrusted = untrusted
        self._find = find
        self._capture = capture

    def include(self, name: str, origin: "Source") -> "Template":
        """The template that `origin` means by `name`, compiled by the same engine.

        Raises `TemplateNotFoundError`, to which the engine adds the line. Render it inside
        `with run.budget:`.
        """
        return self._find(name, origin)

    def capture(self, skeleton: Skeleton, html: bool) -> str:
        """Output as a value that can be filtered, compared or printed later."""
        self.budget.allocate(skeleton.size)
        if not html:
            return skeleton.plain()
        return self._capture(skeleton, self.budget)

    def raw(self, value: str) -> str:
        """Mark a value raw, as `|safe` and `{{{ }}}` do in HTML."""
        if isinstance(value, Captured):
            return value
        if self.untrusted and not isinstance(value, Markup):
            raise TemplateRenderError("an untrusted template cannot print a value unescaped")
        self.budget.allocate(len(value))
        return value if self.untrusted else Raw(value)


#: The render in progress, for helpers and filters, which are called with their arguments alone.
CURRENT_RUN: ContextVar[Run] = ContextVar("CURRENT_RUN")


def compile_budget(limits: Limits) -> Budget:
    """An include is compiled during a render, which pays for it."""
    run = CURRENT_RUN.get(None)
    return run.budget if run else Budget(limits)
