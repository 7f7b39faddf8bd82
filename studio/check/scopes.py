"""What a rule can look at: the folder, an email, that email in one locale, or one render of it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Literal
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from renderers import Renderer, TemplateError
from renderers.inspection import (
    ENGINES,
    Description,
    FileName,
    FrontMatter,
    Outline,
    SourceMap,
    Trace,
    Variable,
    find_variants,
    is_subject,
    parse_file_name,
    split_front_matter,
)
from renderers.locales import language_of
from renderers.location import Location
from studio.check.reading.catalogues import Catalogue
from studio.check.reading.locating import Locator
from studio.check.reading.markup import Markup, Tag, read_markup
from studio.check.reading.references import Reference, find_references
from studio.check.reading.source_files import SourceFile
from studio.check.settings import CheckSettings
from studio.samples.contexts import Path, leaves, with_leaves
from studio.samples.stand_ins import has_stand_in

_PLAIN_MODULES = ("builtins", "datetime", "decimal")
_PER_PATH = 20
_SAMPLES = 2000


@dataclass(frozen=True, slots=True)
class CaughtError:
    """An error, and what was being read when it came."""

    error: TemplateError
    reading: Literal["template", "fixture", "config"] = "template"
    #: Nothing came out, so no rule about the output could run.
    stops: bool = False


@dataclass(frozen=True, slots=True)
class Folder:
    """The template folder as a whole."""

    emails: Collection[str]
    #: The templates that are there only to be included.
    partials: Sequence[FileName]
    #: Every file that an email or a web page reads. None if that cannot be known.
    used: Collection[str] | None


@dataclass(frozen=True, slots=True)
class Heading:
    """The addresses and headers that one file gives: a template, or the config."""

    file: str
    matter: FrontMatter


@dataclass(frozen=True)
class Variant:
    """An email in one locale, compiled."""

    renderer: Renderer
    settings: CheckSettings
    source: Callable[[str], SourceFile]
    #: The locale that was asked for.
    locale: str
    description: Description
    #: The catalogues of its own language.
    catalogues: Sequence[Catalogue] = ()

    @property
    def body(self) -> str:
        parts = self.description.parts
        return parts.get("html") or parts["text"]

    @property
    def body_outline(self) -> Outline:
        return self.description.outlines.get(self.body, Outline())

    @property
    def is_foreign(self) -> bool:
        """It is wanted in another language than the default one."""
        return language_of(self.locale) != language_of(self.renderer.config.default_locale)

    @cached_property
    def is_opaque(self) -> bool:
        """Some of it is a program, so its outlines may leave out what it uses."""
        engines = {self.name_of(file).engine for file in self.description.files}
        return any(ENGINES[e].runs_code for e in engines | {self.description.engine} if e)

    @cached_property
    def html_variables(self) -> list[tuple[Location, Variable]]:
        """The variables of the HTML part, with its layouts and includes, front matter aside."""
        description = self.description
        first_line = {self.body: description.front_matter.body_line}
        return [
            (Location(file, variable.line), variable)
            for file, outline in description.outlines.items()
            if "html" in description.parts and self.is_html(file)
            for variable in outline.variables
            if variable.line >= first_line.get(file, 0)
        ]

    @cached_property
    def subject_spot(self) -> Location:
        file = self.description.parts.get("subject")
        if file is None or is_subject(self.name_of(file)):
            return Location(file)
        return Location(file, self.front_matters.get(file, FrontMatter()).lines.get("subject"))

    @cached_property
    def subject_source(self) -> str:
        file, line = self.subject_spot.file, self.subject_spot.line
        if file and line:
            return self.front_matters[file].subject or ""
        return self.source(file).text if file else ""

    @cached_property
    def front_matters(self) -> dict[str, FrontMatter]:
        """The front matter of each template that it reads."""
        matters = {}
        for file in self.description.files:
            if self.name_of(file).is_template:
                with suppress(TemplateError):  # Compiling reports it.
                    matters[file] = split_front_matter(file, self.source(file).text)[0]
        return matters

    def name_of(self, file: str) -> FileName:
        if file not in self._names:
            self._names[file] = parse_file_name(file, self.renderer.config.locales)
        return self._names[file]

    @cached_property
    def _names(self) -> dict[str, FileName]:
        """An own file's part and engine may come from the config or a word, and not its suffix."""
        files = find_variants(self.renderer.reader(), self.description.name).values()
        return {name.file: name for name in files}

    def is_html(self, file: str) -> bool:
        name = self.name_of(file)
        return bool(name.suffixes) and name.part == "html" and not is_subject(name)

    def is_in_its_language(self, file: str) -> bool:
        return language_of(self.name_of(file).locale or "") == language_of(self.locale)


@dataclass(frozen=True, slots=True)
class Email:
    """One email, in all its locales."""

    name: str
    #: By the locale asked for. One that does not compile is left out.
    variants: Mapping[str, Variant]
    #: The locales in which there is nothing to send, not even a fallback.
    absent: Sequence[str]
    default_locale: str
    #: The locales that the config lists.
    configured: Sequence[str]
    has_fixture: bool
    #: Its fixtures are all drafts that nobody has edited, with at least one value in them.
    has_only_drafts: bool
    #: It was rendered at least once, if only with made-up values.
    rendered: bool


@dataclass(frozen=True)
class View:
    """A variant, rendered with one context."""

    variant: Variant
    context: Mapping[str, Any]
    source_map: SourceMap
    #: The context is made up, so nothing can be told from its values.
    drafted: bool = False
    #: The real render failed, and this one goes without what it lacked or refused.
    is_lenient: bool = False

    @property
    def trace(self) -> Trace:
        return self.source_map.trace

    @cached_property
    def markup(self) -> Markup:
        """What the author wrote, with its values in: MJML has added nothing to it yet."""
        return read_markup(self.trace.authored or "")

    @cached_property
    def document(self) -> LexborHTMLParser:
        """The HTML that is sent."""
        return LexborHTMLParser(self.trace.email.html or "")

    @cached_property
    def references(self) -> list[Reference]:
        return list(find_references(self.markup))

    @cached_property
    def html_size(self) -> int:
        return len((self.trace.email.html or "").encode())

    @cached_property
    def strings(self) -> list[tuple[Path, str]]:
        return [(path, value) for path, value in leaves(self.context) if type(value) is str]

    @cached_property
    def printed_data(self) -> list[str]:
        """The context's strings. Those of live objects are known only as they are printed."""
        values = [value for _, value in leaves(self.context)]
        texts = [value for value in values if isinstance(value, str)]
        if any(type(value).__module__ not in _PLAIN_MODULES for value in values):
            texts += (landing.value for landing in self.trace.landings)
        return texts

    @cached_property
    def samples(self) -> list[tuple[Path, str]]:
        """The first few strings at each path, for searches that would be slow over a long list."""
        found: dict[Path, list[str]] = {}
        for path, text in dict.fromkeys(self.strings):
            found.setdefault(path, []).append(text)
        some = ((path, text) for path, texts in found.items() for text in texts[:_PER_PATH])
        return list(islice(some, _SAMPLES))

    @cached_property
    def locator(self) -> Locator:
        return Locator(self.source_map, self.markup)

    @cached_property
    def local_images(self) -> dict[str, str]:
        """From the URL that each was given to its file."""
        if base := self.variant.renderer.config.asset_base_url:
            urls = (each.url for each in self.references if each.url.startswith(base))
            return {url: unquote(url[len(base) :].partition("?")[0]).lstrip("/") for url in urls}
        return {f"cid:{image.content_id}": image.file for image in self.trace.email.images}

    def is_made_up(self, tag: Tag, attribute: str | None) -> bool:
        """Whether an attribute's value is not the author's, or a fixture's."""
        value = tag.attributes.get(attribute or "", "")
        drafted = (
            self.drafted and self.locator.url(Reference(value, "", tag, attribute or "")).value
        )
        return has_stand_in(value) or bool(drafted)

    def spot_of(self, tag: Tag) -> Location:
        return Location.of(self.locator.tag(tag))

    def retraced(self, suffixes: Mapping[Path, str]) -> SourceMap | None:
        """The render with some strings made longer. None if the template cannot take that."""
        context = with_leaves(
            self.context,
            lambda path, value: value + suffixes.get(path, "") if type(value) is str else value,
        )
        variant = self.variant
        try:
            return variant.renderer.source_map(variant.description.name, context, variant.locale)
        except TemplateError:
            return None
