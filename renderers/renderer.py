"""`Renderer`: opens a folder, bundle or loader, settles its config and renders its emails."""

import os
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from renderers.cache import Cache
from renderers.config import CONFIG_FILE, Config, own_config, read_setting
from renderers.email import RenderedEmail
from renderers.engines.compiler import check_runs_no_code
from renderers.engines.outline import Outline
from renderers.errors import (
    TemplateError,
    TemplateNotFoundError,
    TemplateRenderError,
    UnknownHelperError,
)
from renderers.files.loaders import FolderLoader, Loader, MemoryLoader
from renderers.files.lookup import find_catalogues, find_variants
from renderers.files.names import folder_of
from renderers.files.reader import Listing, Reader
from renderers.files.variants import SelectedVariant, choose
from renderers.helpers import (
    Imported,
    import_helpers,
    import_table,
    is_global,
    raised_by_application,
)
from renderers.limits import Limits
from renderers.pipeline.application import Application
from renderers.pipeline.core import PipelineOptions
from renderers.pipeline.records import Description, EmailEntry, Trace
from renderers.runtime.plain import fields_of
from renderers.tracing.pipeline import TracingPipeline

if TYPE_CHECKING:
    from renderers.inspection.fixtures import Fixture
    from renderers.inspection.guessing import OtherEngine
    from renderers.isolation.parent import IsolatedPipeline
    from renderers.tracing.source_map import SourceMap

#: A mapping, a dataclass or a pydantic model.
Context = object


class Renderer:
    """Renders the emails of a folder, a bundle file or a `Loader`.

    Make one and keep it: it holds the caches, and is safe to share between threads and across
    `fork`. An argument that is given wins over the source's `mailstudio.toml`.
    """

    def __init__(
        self,
        source: str | os.PathLike[str] | Loader,
        *,
        engine: str | None = None,
        helpers: Mapping[str, Any] | None = None,
        globals: Mapping[str, Any] | None = None,
        strict: bool | None = None,
        inline_css: bool = True,
        limits: Limits | None = None,
        untrusted: bool = False,
        allow_unescaped: bool = False,
        allow_code: bool | None = None,
        config: Config | None = None,
        application: Application | None = None,
    ) -> None:
        #: The content hash of the bundle, if the source is one.
        self.bundle_id: str | None = None
        folder = home = None
        loader: Loader
        if not isinstance(limits, Limits | None):
            raise TypeError(
                f"limits must be a Limits, such as Limits(timeout=5), not a {type(limits).__name__}"
            )
        if not isinstance(source, str | os.PathLike):
            _check_loader(loader := source)
        elif Path(source).is_dir():
            loader = FolderLoader(folder := Path(source))
        elif Path(source).exists():
            from renderers.bundle import read_bundle

            loader = bundle = read_bundle(source)
            self.bundle_id = bundle.manifest.id
            config = config or bundle.manifest.config
            _check_helpers(str(source), bundle.manifest.helpers, helpers or {})
            if untrusted or not allow_code:
                try:
                    for used in bundle.manifest.engines:
                        check_runs_no_code(used)
                except TemplateError as error:
                    raise error.at(str(source), phase="load") from None
            home = Path(source).absolute().parent
        else:
            raise TemplateNotFoundError(f"there is no folder or bundle at {source}", phase="load")

        config = config or own_config(loader)
        if untrusted:
            config = replace(config, helpers=None, fixtures=None, limits=Limits())
        self.config = replace(
            config,
            engine=read_setting("engine", engine) if engine else config.engine,
            globals={**config.globals, **(globals or {})},
            strict=config.strict if strict is None else strict,
            limits=limits or config.limits,
        )
        self.loader = FolderLoader(folder, self.config.limits) if folder else loader
        if not self.bundle_id:
            _check_folders(self.loader, self.config)
        with self._at_setting("helpers"):
            own_helpers = import_helpers(config.helpers, folder) if config.helpers else {}
        #: Functions, and values that every template sees.
        self.helpers = {**own_helpers, **(helpers or {})}

        if allow_code is None:
            allow_code = isinstance(loader, FolderLoader | MemoryLoader)
        if isinstance(loader, FolderLoader):
            home = loader.root
        options = PipelineOptions(
            inline_css,
            (allow_unescaped or config.allow_unescaped) and not untrusted,
            allow_code and not untrusted,
            untrusted,
            str(home) if home else None,
        )
        self._options, self.application, self._folder = options, application, folder
        self._start()

    def _start(self) -> None:
        """Make what depends on the loader, the config and the helpers."""
        self._listings: Cache[tuple[Hashable, Listing]] = Cache(400_000)
        self._python_fixtures: Imported | None = None
        functions = {name: value for name, value in self.helpers.items() if callable(value)}
        values = {name: value for name, value in self.helpers.items() if is_global(value)}
        config = replace(self.config, globals={**values, **self.config.globals})
        self._pipeline: TracingPipeline | IsolatedPipeline
        if self._options.untrusted:
            from renderers.isolation import parent

            self._pipeline = parent.IsolatedPipeline(self.loader, config, functions, self._options)
        else:
            self._pipeline = TracingPipeline(
                self.loader, config, functions, self._options, self.application
            )

    def copy(
        self,
        *,
        loader: Loader | None = None,
        helpers: Mapping[str, Any] | None = None,
        config: Config | None = None,
    ) -> Self:
        """A renderer like this one, with caches of its own. `helpers` are added to these."""
        other = copy(self)
        other.loader, other.config = loader or self.loader, config or self.config
        other.helpers = {**self.helpers, **(helpers or {})}
        other._start()
        return other

    def render(
        self, name: str, context: Context = None, locale: str | None = None
    ) -> RenderedEmail:
        """Render the email `name`, such as `orders/shipped`. Any failure is a `TemplateError`."""
        variables = context if type(context) is dict else _as_context(context)
        return self._pipeline.render(name, variables, locale)

    def trace(self, name: str, context: Context = None, locale: str | None = None) -> Trace:
        """Render, and also tell which files were read and where each value landed."""
        return self._pipeline.trace(name, _as_context(context), locale)

    def source_map(
        self, name: str, context: Context = None, locale: str | None = None
    ) -> "SourceMap":
        """Render, and also tell which file and line wrote each part of the email."""
        return self._pipeline.source_map(name, _as_context(context), locale)

    def describe(self, name: str, locale: str | None = None) -> Description:
        """Compile an email with all that it includes, and tell what it needs."""
        description = self._pipeline.describe(name, locale)
        problems = (one for one in description.problems if not self._is_in_context(name, one))
        return replace(description, problems=tuple(problems))

    def _is_in_context(self, name: str, problem: TemplateError) -> bool:
        """A function that the context brings is no unknown helper. A Python fixture shows that."""
        if isinstance(problem, UnknownHelperError) and self.config.fixtures:
            with suppress(TemplateError):  # Whoever uses the fixture reports that.
                contexts = (self.read_fixture(f) for f in self.fixtures(name) if f.is_python)
                return any(callable(context.get(problem.name or "")) for context in contexts)
        return False

    def outline(self, file: str, engine: str) -> Outline:
        """What one file needs by itself, when `engine` reads it."""
        return self._pipeline.outline(file, engine)

    def emails(self) -> list[EmailEntry]:
        """Every email, by name. Partials and layouts are left out."""
        from renderers.inspection.emails import list_emails

        return list_emails(self.reader(), self.config)

    def fixtures(self, name: str, locale: str | None = None) -> list["Fixture"]:
        """An email's sample contexts, the default one first. `render` never reads them.

        `locale` matters only where variants have a fixture in their source, as React's can.
        """
        from renderers.inspection.fixtures import find_fixtures

        return find_fixtures(self.reader(), name, self.python_fixtures(), locale)

    def python_fixtures(self) -> Imported | None:
        """What the config's `fixtures` names. It is imported when it is first asked for."""
        if self.config.fixtures and not self._python_fixtures:
            with self._at_setting("fixtures"):
                self._python_fixtures = import_table("fixtures", self.config.fixtures, self._folder)
        return self._python_fixtures

    def read_fixture(self, fixture: "Fixture") -> dict[str, Any]:
        """The context that a fixture holds. One that is a function is called each time."""
        from renderers.inspection.fixtures import parse_context

        if fixture.key and (imported := self.python_fixtures()):
            sample = imported.table[fixture.key]
            try:
                return dict(_as_context(sample() if callable(sample) else sample))
            except Exception as error:
                failure = raised_by_application(f"the fixture {fixture.key!r} failed", error)
                raise failure.at(fixture.file, fixture.line) from error
        if fixture.is_embedded:
            return self._pipeline.sample(fixture.file)
        return parse_context(fixture.file, self.reader().text(fixture.file))

    def other_engine(self) -> "OtherEngine | None":
        """The engine that the files were written for, if it is not the one that reads them."""
        from renderers.inspection.guessing import other_engine

        return other_engine(
            self.reader(), self.config, lambda f: self.outline(f, self.config.engine)
        )

    def catalogues(self) -> dict[str, list[str]]:
        """The catalogue files of each locale."""
        return find_catalogues(self.reader(), self.config.translations)

    def locales(self) -> list[str]:
        """The default locale, those in the config, and those that have a catalogue."""
        config = self.config
        return list(
            dict.fromkeys((config.default_locale, *config.locales, *sorted(self.catalogues())))
        )

    def variants(self, name: str, *also: str) -> dict[str, SelectedVariant | None]:
        """What an email is made of in each locale, from file names alone. None if no body fits.

        The locales are `locales()`, those that the email has files for, and `also`. Only
        `describe` knows whether a catalogue has this email's words.
        """
        files, catalogues = find_variants(self.reader(), name), self.catalogues()
        translated = {*catalogues, *(self.application.locales if self.application else ())}
        own = sorted(locale for locale, _ in files if locale)
        return {
            locale: choose(files, translated, locale, self.config.default_locale)
            for locale in (*self.locales(), *own, *also)
        }

    def reader(self) -> Reader:
        """The source's files as they are now, read as the renderer reads them."""
        return self.config.reader(self.loader, self._listings)

    @contextmanager
    def _at_setting(self, key: str) -> Iterator[None]:
        """An error that has no place in the application's code is the setting's."""
        try:
            yield
        except TemplateError as error:
            error.name = key
            raise error.at(CONFIG_FILE, self.config.lines.get(key)) from error.__cause__


def _check_loader(source: object) -> None:
    if not all(hasattr(source, method) for method in ("files", "read", "version")):
        hint = " For files in memory, pass MemoryLoader(...)" if isinstance(source, Mapping) else ""
        raise TypeError(
            "the source must be the path of a folder or a bundle, or a Loader with the methods "
            f"files, read and version. Got a {type(source).__name__}.{hint}"
        )


def _check_helpers(bundle: str, needed: tuple[str, ...], given: Mapping[str, Any]) -> None:
    if missing := [name for name in needed if name not in given]:
        raise UnknownHelperError(
            f"the bundle needs these helpers: {', '.join(missing)}. "
            "Pass them with helpers={...}, or --helpers MODULE:ATTR",
            file=bundle,
            phase="load",
        )


def _check_folders(loader: Loader, config: Config) -> None:
    """With a mistyped `translations`, every email would go out untranslated."""
    named = [("search_paths", path.folder) for path in config.search_paths]
    if config.translations not in ("", Config().translations):
        named.append(("translations", f"{config.translations}/"))
    reader = Reader(loader, config.limits)
    for key, folder in named:
        if folder and folder not in reader.listing(folder_of(folder[:-1])).folders:
            raise TemplateNotFoundError(
                f"{key} names {folder[:-1]!r}, but there is no such folder",
                name=key,
                file=CONFIG_FILE,
                line=config.lines.get(key),
                phase="load",
            )


def _as_context(context: Context) -> Mapping[str, Any]:
    if context is None or isinstance(context, Mapping):
        return context or {}
    if (fields := fields_of(context)) is None:
        raise TemplateRenderError(
            "the context must map names to values, as a dict, a dataclass or a pydantic model "
            f"does. Got a {type(context).__name__}"
        )
    return fields
