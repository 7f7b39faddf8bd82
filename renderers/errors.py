"""Every way in which a render can fail."""

from collections.abc import Sequence
from typing import Literal, Self

Phase = Literal["load", "compile", "render", "mjml", "escape", "inline"]


class TemplateError(Exception):
    """What went wrong, and where.

    `line` counts from the top of `file`, front matter included. `column` counts from 1, and is
    known where the engine's parser has one.
    """

    def __init__(
        self,
        message: str,
        *,
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
        engine: str | None = None,
        phase: Phase | None = None,
        snippet: str | None = None,
        occurrence: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.file = file
        self.line = line
        self.column = column
        self.engine = engine
        self.phase = phase
        #: Markup at fault. Steps that see only output set it, and the renderer finds its line.
        self.snippet = snippet
        #: How many identical snippets come before it in the output.
        self.occurrence = occurrence
        #: The variable or helper at fault, as the template spells it: "order.total", "url_for".
        self.name = name

    def at(
        self,
        file: str | None = None,
        line: int | None = None,
        *,
        column: int | None = None,
        engine: str | None = None,
        phase: Phase | None = None,
    ) -> Self:
        """Fill in what is not known yet, so that the innermost location wins."""
        if self.file is None:
            self.file = file
        if self.line is None and self.file == file:
            self.line, self.column = line, column
        self.engine = self.engine or engine
        self.phase = self.phase or phase
        return self

    def __str__(self) -> str:
        if self.file is None:
            return self.message
        where = f"{self.file}:{self.line}" if self.line else self.file
        return f"{where}: {self.message}"


class TemplateNotFoundError(TemplateError):
    """No file answers to the name of an email, include, layout or stylesheet."""

    tried: Sequence[str] = ()


class TemplateSyntaxError(TemplateError):
    """A template, its front matter, a catalogue, a fixture or the config cannot be parsed."""


class TemplateRenderError(TemplateError):
    """The template cannot be rendered with this context."""


class MissingVariableError(TemplateRenderError):
    """A variable that the context lacks was used. `name` is its path, unless that is computed."""


class UnknownHelperError(TemplateRenderError):
    """A helper or filter that is not registered was used. `name` is its name."""


class TemplateLimitError(TemplateError):
    """One of the `Limits` was passed."""

    #: The field of `Limits`, such as "timeout".
    limit: str = ""


class TemplateLoadError(TemplateError):
    """The loader failed. Trying again may work."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""
