"""One render in progress: everything that an engine may reach besides its context."""

from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from renderers.errors import TemplateRenderError
from renderers.limits import Budget, Limits
from renderers.runtime.language import Language
from renderers.runtime.source import Source
from renderers.skeleton import NONE, Captured, Raw, Skeleton


@dataclass(slots=True, eq=False, repr=False)
class Run:
    """One render in progress. Helpers find it in `CURRENT_RUN`."""

    budget: Budget
    language: Language
    #: Gives the template that a source means by a name, compiled by the same engine, or raises
    #: `TemplateNotFoundError`. Render it inside `with run.budget:`.
    include: Callable[[str, Source], Any]
    _capture: Callable[[Skeleton, Budget, bool], str]
    untrusted: bool
    strict: bool = True
    #: By its id, each iterator that has been read or value that may hold one, and its replacement.
    replays: dict[Hashable, tuple[object, Any]] = field(default_factory=dict)
    #: The seconds that `markdown` and `clean_html` expect their texts to add to this render.
    spent_on_texts: float = 0
    #: Undoes what an engine has set up for all the parts of the email.
    tear_down: Callable[[], None] | None = None

    def capture(self, skeleton: Skeleton, html: bool) -> str:
        """Output as a value that can be filtered, compared or printed later."""
        self.budget.allocate(skeleton.size)
        return self._capture(skeleton, self.budget, html)

    def raw(self, value: str) -> str:
        """Mark a value raw, as `|safe` and `{{{ }}}` do in HTML."""
        if isinstance(value, Captured) or value is NONE:
            return value
        if self.untrusted and not isinstance(value, Markup):
            raise TemplateRenderError("an untrusted template cannot print a value unescaped")
        self.budget.allocate(len(value))
        return value if self.untrusted else str.__new__(Raw, value)


#: The render in progress, for helpers and filters, which are called with their arguments alone.
CURRENT_RUN: ContextVar[Run] = ContextVar("CURRENT_RUN")


def compile_budget(limits: Limits) -> Budget:
    """An include is compiled during a render, which pays for it."""
    run = CURRENT_RUN.get(None)
    return run.budget if run else Budget(limits)


def is_strict() -> bool:
    run = CURRENT_RUN.get(None)
    return run is not None and run.strict
