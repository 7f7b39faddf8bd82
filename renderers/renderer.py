"""`Renderer`: opens a folder, bundle or loader, settles its config and renders its emails."""

import os
from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from renderers.cache import Cache
from renderers.config import CONFIG_FILE, Config, parse_config, read_setting
from renderers.email import RenderedEmail
from renderers.engines.compiler import check_runs_no_code
from renderers.engines.outline import Outline
from renderers.engines.protocol import Helper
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
from renderers.helpers import import_helpers
from renderers.limits import Limits
from renderers.pipeline.core import Pipeline, PipelineOptions
from renderers.pipeline.records import Description, EmailEntry, Trace

if TYPE_CHECKING:
    from renderers.inspection.fixtures import Fixture
    from renderers.isolation import IsolatedPipeline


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
        helpers: Mapping[str, Helper] | None = None,
        globals: Mapping[str, Any] | None = None,
        strict: bool | None = None,
        inline_css: bool = True,
        limits: Limits | None = None,
        untrusted: bool = False,
        allow_unescaped: bool = False,
        allow_code: bool | None = None,
        config: Config | None = None,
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

        config = config or _own_config(loader)
        if untrusted:
            config = replace(config, helpers=None, limits=Limits())
        self.config = replace(
            config,
            engine=read_setting("engine", engine) if engine else config.engine,
            globals={**config.globals, **(globals or {})},
            strict=config.strict if strict is None else strict,
            limits=limits or config.limits,
        )
        self.loader = FolderLoader(folder, self.config.limits) if folder else loader
        if not self.bundle_id:
            _check_translations(self.loader, self.config)
        own_helpers = import_helpers(config.helpers, folder) if config.helpers else {}
        self.helpers = {**own_helpers, **(helpers or {})}

        if allow_code is None:
            allow_code = isinstance(loader, FolderLoader | MemoryLoader)
        if isinstance(loader, FolderLoader):
            home = loader.root
        options = PipelineOptions(
            inline_css,
            allow_unescaped and not untrusted,
            allow_code and not untrusted,
            untrusted,
            str(home) if home else None,
        )
        self._listings: Cache[tuple[Hashable, Listing]] = Cache(400_000)
        self._pipeline = _pipeline_type(untrusted)(self.loader, self.config, self.helpers, options)

    def render(
        self, name: str, context: Mapping[str, Any] | None = None, locale: str | None = None
    ) -> RenderedEmail:
        """Render the email `name`, such as `orders/shipped`. Any failure is a `TemplateError`."""
        if type(context) is not dict:
            context = _as_context(context)
        return self._pipeline.render(name, context, locale)

    def trace(
        self, name: str, context: Mapping[str, Any] | None = None, locale: str | None = None
    ) -> Trace:
        """Render, and also tell which files were read and where each value landed."""
        return self._pipeline.trace(name, _as_context(context), locale)

    def describe(self, name: str, locale: str | None = None) -> Description:
        """Compile an email with all that it includes, and tell what it needs."""
        return self._pipeline.describe(name, locale)

    def outline(self, file: str, engine: str) -> Outline:
        """What one file needs by itself, when `engine` reads it."""
        return self._pipeline.outline(file, engine)

    def emails(self) -> list[EmailEntry]:
        """Every email, by name. Partials and layouts are left out."""
        from renderers.inspection.emails import list_emails

        return list_emails(self.reader(), self.config)

    def fixtures(self, name: str) -> list["Fixture"]:
        """An email's sample contexts, the default one first. `render` never reads them."""
        from renderers.inspection.fixtures import find_fixtures

        return find_fixtures(self.reader(), name)

    def read_fixture(self, fixture: "Fixture") -> dict[str, Any]:
        """The context that a fixture holds."""
        from renderers.inspection.fixtures import parse_context

        if fixture.is_embedded:
            return self._pipeline.sample(fixture.file)
        return parse_context(fixture.file, self.reader().text(fixture.file))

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

        The locales are `locales()`, those that the email has files for, and `also`.
        """
        files, catalogues = find_variants(self.reader(), name), self.catalogues()
        own = sorted(locale for locale, _ in files if locale)
        return {
            locale: choose(files, catalogues, locale, self.config.default_locale)
            for locale in (*self.locales(), *own, *also)
        }

    def reader(self) -> Reader:
        """The source's files as they are now, read as the renderer reads them."""
        return Reader(self.loader, self.config.limits, self.config.locales, self._listings)


def _pipeline_type(untrusted: bool) -> "type[Pipeline | IsolatedPipeline]":
    if not untrusted:
        return Pipeline
    from renderers.isolation import IsolatedPipeline

    return IsolatedPipeline


def _check_loader(source: object) -> None:
    if not all(hasattr(source, method) for method in ("files", "read", "version")):
        hint = " For files in memory, pass MemoryLoader(...)" if isinstance(source, Mapping) else ""
        raise TypeError(
            "the source must be the path of a folder or a bundle, or a Loader with the methods "
            f"files, read and version. Got a {type(source).__name__}.{hint}"
        )


def _check_helpers(bundle: str, needed: tuple[str, ...], given: Mapping[str, Helper]) -> None:
    if missing := [name for name in needed if name not in given]:
        raise UnknownHelperError(
            f"the bundle needs these helpers: {', '.join(missing)}. "
            "Pass them with helpers={...}, or --helpers MODULE:ATTR",
            file=bundle,
            phase="load",
        )


def _check_translations(loader: Loader, config: Config) -> None:
    """A mistyped folder would send every email out untranslated."""
    folder = config.translations
    if folder == Config().translations:
        return
    if f"{folder}/" not in Reader(loader, config.limits).listing(folder_of(folder)).folders:
        raise TemplateNotFoundError(
            f"translations names {folder!r}, but there is no such folder",
            file=CONFIG_FILE,
            phase="load",
        )


def _own_config(loader: Loader) -> Config:
    reader = Reader(loader, Limits())
    for name in reader.listing("").files:
        if name.file.lower() == CONFIG_FILE:
            return parse_config(name.file, reader.text(name.file))
    return Config()


def _as_context(context: object) -> Mapping[str, Any]:
    if context is not None and not isinstance(context, Mapping):
        raise TemplateRenderError(
            f"the context must map names to values, as a dict does. Got a {type(context).__name__}"
        )
    return context or {}
