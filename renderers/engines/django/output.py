"""What one render prints.

Django's nodes return text. Between the built-in nodes that only pass it on, such as `if` and `for`,
that text has a hole for each value. Any other node may read or change it, so it is given real HTML.
"""

import re
from collections.abc import Callable
from contextvars import ContextVar
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any

from django.conf import settings
from django.template import Context
from django.utils.formats import localize
from django.utils.functional import Promise, cached_property
from django.utils.html import conditional_escape
from django.utils.safestring import SafeString
from django.utils.timezone import template_localtime  # type: ignore[attr-defined]
from markupsafe import Markup

from renderers.engines.django.expressions import Constant, Missing
from renderers.errors import TemplateNotFoundError
from renderers.runtime.printing import as_text, printable
from renderers.runtime.run import Run
from renderers.runtime.source import Source
from renderers.skeleton import HOLE, Skeleton

_LOCALIZED = (int, float, Decimal, date, time)
_MARKUP = re.compile("[<>&\"']")
_CSS_OR_ATTRIBUTES = re.compile(r'[^<]*?(?::[^<;]*+;|\{|=")[^<]*+\Z')


class Rendered(SafeString):
    """Real HTML that gets its holes back if it is printed unchanged."""

    skeleton: Skeleton


class Output:
    """The values of one render, in the order of their holes."""

    def __init__(self, source: Source, run: Run) -> None:
        self.source = source
        self.html = source.html
        self.run = run
        #: None inside a node that must be given real HTML.
        self.values: list[str] | None = []
        #: Errors that Django drops on their way out: of an include, and of a condition.
        self.not_found: TemplateNotFoundError | None = None
        self.swallowed: Exception | None = None

    @cached_property
    def groups_digits(self) -> bool:
        return bool(settings.USE_THOUSAND_SEPARATOR)

    def without_holes(self, render: Callable[..., Any], *args: Any) -> Any:
        values, self.values = self.values, None
        try:
            return render(*args)
        finally:
            self.values = values

    def capture(self, render: Callable[..., str], *args: Any) -> Rendered:
        """Render with holes, and fill each as its place demands."""
        outer, self.values = self.values, []
        try:
            skeleton = Skeleton((str.__str__(render(*args)),), self.values)
        finally:
            self.values = outer
        rendered = Rendered(self.run.capture(skeleton, self.html))
        rendered.skeleton = skeleton
        return rendered

    def localized(self, value: Any, context: Context) -> Any:
        """A number, date or time as the language and the time zone have it."""
        if type(value) is int and not self.groups_digits:
            return str(value)
        if isinstance(value, _LOCALIZED) and not isinstance(value, Enum):
            return localize(template_localtime(value, context.use_tz), context.use_l10n)
        return value

    def print(
        self, value: Any, raw: bool = False, by_django: bool = False, is_variable: bool = True
    ) -> str:
        """What stands for `value` in the text. `by_django`: it is safe only by being escaped."""
        if isinstance(value, Promise):
            value = str(value)
        kind = type(value)
        if kind is SafeString and by_django and not _MARKUP.search(value):
            value, kind = str.__str__(value), str
        if kind is Missing:
            raise value.error()
        if kind is Constant:
            return str(value)
        if kind is Rendered and self.values is not None:
            self.values += value.skeleton.values
            return str(value.skeleton.chunks[0])
        # Django trusts a `__str__` that gives safe text in a variable, but not in a tag's result.
        is_checked = self.run.strict or hasattr(value, "__html__")
        text = printable(value, is_variable) if is_checked else as_text(value, is_variable)
        if self.html and raw:
            text = self.run.raw(text)
        elif self.html and type(text) is Markup:
            # `mark_safe` is how an application's code hands over styles and attributes too.
            if kind is not Markup and not by_django and _CSS_OR_ATTRIBUTES.match(text):
                text = self.run.raw(text)
            elif not _MARKUP.search(text):
                text = str(text)
        if self.values is None:
            return str(conditional_escape(text) if self.html else text)
        self.values.append(text)
        return HOLE


OUTPUT: ContextVar[Output] = ContextVar("OUTPUT")
