"""What tools can learn about an email besides its output."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from renderers.email import RenderedEmail
from renderers.engines.outline import Outline, Variable
from renderers.errors import TemplateError
from renderers.files.front_matter import FrontMatter
from renderers.finishing.places import Landing


@dataclass(frozen=True, slots=True)
class EmailEntry:
    """An email as `Renderer.emails()` lists it, without compiling it."""

    name: str
    engine: str
    #: Those that have a file of their own. A file with no locale counts as the default one.
    locales: tuple[str, ...]
    files: tuple[str, ...]
    #: "mjml" or "markdown", where the body is seen to be written in one.
    markup: str | None = None


@dataclass(frozen=True, slots=True)
class Description:
    """An email in one locale, compiled but not run: `Renderer.describe()`."""

    name: str
    #: The effective locale.
    locale: str
    #: The language asked for has neither a variant nor a catalogue.
    fallback: bool
    engine: str
    #: The file chosen for each of "html", "text" and "subject", where there is one.
    parts: Mapping[str, str]
    front_matter: FrontMatter
    #: By file: the parts, with subject and preheader, their layouts and all that they include.
    outlines: Mapping[str, Outline]
    #: Every file that it is known to read: templates, stylesheets, images and catalogues.
    files: tuple[str, ...]
    catalogues: tuple[str, ...]
    #: Top-level variables without which every render fails.
    required: frozenset[str]
    #: The names that every render has: globals, helpers, `locale` and `dir`.
    provided: frozenset[str]
    #: Faults that a render meets only if it gets that far: missing files, unknown helpers.
    problems: tuple[TemplateError, ...]
    #: By file, what a bundle holds in place of a component. None for a file compiled into others.
    packed: Mapping[str, str | None] = field(default_factory=dict)

    def context_uses(self) -> list[tuple[str, Variable]]:
        """Each use of a value that only the context can give, with its file."""
        given = self.provided.union(*(outline.assigned for outline in self.outlines.values()))
        uses = ((file, use) for file, outline in self.outlines.items() for use in outline.variables)
        return [(file, use) for file, use in uses if use.path and use.path[0] not in given]


@dataclass(frozen=True, slots=True)
class Trace:
    """A render, with its workings: `Renderer.trace()`."""

    email: RenderedEmail
    #: The engine's output with its values and stylesheets in, before MJML and inlining.
    authored: str | None
    mjml: bool
    #: The text part comes from the HTML, not from a template.
    derived_text: bool
    landings: tuple[Landing, ...]
    #: Every file that the email has read so far: templates, stylesheets, images, catalogues.
    files: tuple[str, ...]
