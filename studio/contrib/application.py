"""What both frameworks' integrations are made of."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from renderers import Renderer
from renderers.config import Config, own_config
from renderers.inspection import EmailEntry, Fixture
from renderers.locales import catalogue_locale, language_of
from studio.contrib.folders import ApplicationLoader, is_own
from studio.contrib.settings import ApplicationSettings
from studio.project.folder import with_modules_in
from studio.project.web_pages import is_email


class FrameworkApplication(ABC):
    """An application as a renderer sees it."""

    settings: ApplicationSettings
    loader: ApplicationLoader
    #: The framework's own template engine.
    environment: Any
    #: The fields of `Config` that the framework's own settings give.
    defaults: Mapping[str, Any]
    #: The languages that the application speaks.
    locales: Collection[str]

    @abstractmethod
    def rendering(self, locale: str) -> AbstractContextManager[Mapping[str, Any]]:
        """Make the application and the language current, and give what all its templates see."""

    @abstractmethod
    def static_file(self, path: str) -> Path | None:
        """The file that the application serves at a URL's path."""

    def use_folders(self, folders: Sequence[Path], homes: Sequence[tuple[Path, str]]) -> None:
        """Look for templates and catalogues afresh, for the renderers that are made from now on."""
        self.loader = ApplicationLoader(folders, homes, live=True)
        self.locales = {*self.locales, *translated_locales(self.loader.catalogues.values())}

    def config(self, written: Config) -> Config:
        """The framework's settings, under those `written` in a config file, under our own."""
        keys = {"sender" if key == "from" else key for key in written.lines}
        defaults = {key: value for key, value in self.defaults.items() if key not in keys}
        # The framework has settled these two, so that no tool guesses them.
        lines = {"engine": None, "search_paths": None, **written.lines}
        config = replace(written, **{**defaults, **self.settings.config}, lines=lines)
        return with_modules_in(self.loader.own_folder, config)

    def renderer(self, **options: Any) -> "ApplicationRenderer":
        options = {"allow_code": True, **options}
        options["config"] = options.get("config") or self.config(own_config(self.loader))
        return ApplicationRenderer(self.loader, application=self, **options)


class ApplicationRenderer(Renderer):
    """Lists the application's emails and its own languages, out of all that its folders hold."""

    application: FrameworkApplication

    def emails(self) -> list[EmailEntry]:
        patterns = self.application.settings.emails
        reader = self.reader()
        return [
            entry
            for entry in super().emails()
            if any(fnmatchcase(entry.name, one) for one in patterns) or is_email(reader, entry)
        ]

    def locales(self) -> list[str]:
        # Installed packages bring dozens of languages that the application may never send in.
        own = {
            locale
            for locale, files in super().catalogues().items()
            if any(is_own(self.application.loader.path(file)) for file in files)
        }
        return list(dict.fromkeys((self.config.default_locale, *self.config.locales, *sorted(own))))

    def catalogues(self) -> dict[str, list[str]]:
        languages = set(map(language_of, self.locales()))
        return {
            tag: files
            for tag, files in super().catalogues().items()
            if language_of(tag) in languages
        }

    def fixtures(self, name: str, locale: str | None = None) -> list[Fixture]:
        with self.application.rendering(self.config.default_locale):
            return super().fixtures(name, locale)

    def read_fixture(self, fixture: Fixture) -> dict[str, Any]:
        with self.application.rendering(self.config.default_locale):
            return super().read_fixture(fixture)


def translated_locales(catalogues: Collection[Path]) -> set[str]:
    """The locales of files such as `de/LC_MESSAGES/django.mo`."""
    folders = {file.parent.parent.name for file in catalogues}
    return {locale for folder in folders if (locale := catalogue_locale(folder, ()))}
