"""What both frameworks' integrations are made of."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from renderers import Renderer
from renderers.config import CONFIG_FILE, Config, parse_config
from renderers.inspection import EmailEntry, Fixture, decode
from renderers.locales import catalogue_locale
from studio.contrib.folders import ApplicationLoader, is_own
from studio.contrib.pages import is_email
from studio.contrib.settings import ApplicationSettings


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

    def config(self) -> Config:
        """The framework's settings, under a `mailstudio.toml`, under our own settings."""
        path, config = self.loader.path(CONFIG_FILE), Config()
        if path.is_file():
            config = parse_config(CONFIG_FILE, decode(CONFIG_FILE, path.read_bytes()))
        written = {"sender" if key == "from" else key for key in config.lines}
        defaults = {key: value for key, value in self.defaults.items() if key not in written}
        return replace(config, **{**defaults, **self.settings.config})

    def renderer(self, **options: Any) -> "ApplicationRenderer":
        options["config"] = options.get("config") or self.config()
        return ApplicationRenderer(
            self.loader, **{**options, "application": self, "allow_code": True}
        )


class ApplicationRenderer(Renderer):
    """Lists the application's emails and its own languages, out of all that its folders hold."""

    application: FrameworkApplication

    def emails(self) -> list[EmailEntry]:
        patterns = self.application.settings.emails
        return [entry for entry in super().emails() if is_email(self, entry, patterns)]

    def locales(self) -> list[str]:
        # Installed packages bring dozens of languages that the application may never send in.
        own = {
            locale
            for locale, files in self.catalogues().items()
            if any(is_own(self.application.loader.path(file)) for file in files)
        }
        return list(dict.fromkeys((self.config.default_locale, *self.config.locales, *sorted(own))))

    def fixtures(self, name: str) -> list[Fixture]:
        with self.application.rendering(self.config.default_locale):
            return super().fixtures(name)

    def read_fixture(self, fixture: Fixture) -> dict[str, Any]:
        with self.application.rendering(self.config.default_locale):
            return super().read_fixture(fixture)


def translated_locales(catalogues: Collection[Path]) -> set[str]:
    """The locales of files such as `de/LC_MESSAGES/django.mo`."""
    folders = {file.parent.parent.name for file in catalogues}
    return {locale for folder in folders if (locale := catalogue_locale(folder, ()))}
