"""What the pipeline asks of a template engine, and what it lends one for a render."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from renderers.engines.outline import Outline
from renderers.limits import Limits
from renderers.runtime.run import Run
from renderers.runtime.source import Source as Source
from renderers.skeleton import Skeleton

Helper = Callable[..., Any]


@dataclass(frozen=True, slots=True)
class EngineOptions:
    """A renderer's settings, as its engines see them."""

    #: The application's helpers, over the built-in `format_*` ones.
    helpers: Mapping[str, Helper]
    limits: Limits
    strict: bool = True
    allow_unescaped: bool = False
    #: The template folder, or the folder of the bundle. A program's packages are in or above it.
    home: str | None = None
    #: The config's tables of settings, by the name of their engine.
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: The application's own template environment, such as Flask's `jinja2.Environment`.
    environment: Any = None


class Template(Protocol):
    """A compiled template. Threads share it, so it keeps nothing of a render."""

    def render(self, context: dict[str, Any], run: Run) -> Skeleton:
        """Run it, leaving `context` unchanged. Every failure is a located `TemplateError`."""

    def outline(self) -> Outline: ...


class Files(Protocol):
    """The other files of one email in one locale. Reading one makes the email depend on it."""

    def source(self, name: str, origin: Source) -> Source:
        """What `origin` includes as `name`."""

    def module(self, name: str, origin: Source) -> Source:
        """What `origin` imports as `name`."""


class Program(Template, Protocol):
    """The template of an engine that `runs_code`. Such an engine reads other files by itself."""

    #: What a bundle holds in place of the source and all that it imports, if anything.
    packed: str | None

    def link(self, files: Files) -> "Program":
        """A copy for one email in one locale, compiled against its `files`."""

    def exported(self, key: str) -> Template | None:
        """What stands in for "subject" or "preheader" in front matter."""

    def sample(self) -> dict[str, Any]:
        """The fixture that is written in the source."""


class Engine(Protocol):
    """One renderer's instance of a template language."""

    #: Where the language's reference implementation departs from `STANDARD_ENTITIES`.
    entities: Mapping[str, str]

    def __init__(self, options: EngineOptions) -> None: ...

    def compile(self, source: Source) -> Template:
        """Parse `source` alone: includes are looked up at render time, with `Run.include`."""
