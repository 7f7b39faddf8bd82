"""A Django project as a renderer sees it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django.conf
from django.apps import apps
from django.conf import settings
from django.core.exceptions import SuspiciousFileOperation
from django.core.signals import setting_changed
from django.dispatch import receiver
from django.http import HttpRequest
from django.template import Engine
from django.urls import get_resolver
from django.utils import translation

from renderers import Renderer
from renderers.locales import normalize
from studio.contrib.application import FrameworkApplication, translated_locales
from studio.contrib.django.conf import mail_settings
from studio.contrib.folders import ApplicationLoader, is_own

#: The request that `render_email` was given.
REQUEST: ContextVar[HttpRequest | None] = ContextVar("REQUEST", default=None)


class DjangoApplication(FrameworkApplication):
    """Its template folders and catalogues, in the order in which Django looks."""

    def __init__(self, live: bool) -> None:
        self.settings = mail_settings()
        self.environment = engine = Engine.get_default()
        loaders = [one for one in engine.template_loaders if hasattr(one, "get_dirs")]
        folders = [Path(folder).absolute() for one in loaders for folder in one.get_dirs()]
        # Fixtures need a place, and keep it when the project gains templates of its own.
        spare = Path(getattr(settings, "BASE_DIR", ""), "templates").absolute()
        if spare.is_dir() or not any(map(is_own, folders)):
            folders.append(spare)

        homes = [
            *settings.LOCALE_PATHS,
            *(Path(app.path, "locale") for app in apps.get_app_configs()),
        ]
        homes.append(Path(django.conf.__file__).with_name("locale"))
        domains = [(Path(home).absolute(), "django") for home in homes if settings.USE_I18N]
        self.loader = ApplicationLoader(folders, domains, live)

        # By default LANGUAGES is every language that Django knows.
        chosen = settings.LANGUAGES if settings.is_overridden("LANGUAGES") else ()
        own = tuple(normalize(code) for code, _ in chosen)
        default = normalize(settings.LANGUAGE_CODE)
        self.locales = {*own, *translated_locales(self.loader.catalogues.values())}
        self.defaults = {
            "engine": "django",
            "default_locale": default,
            "locales": tuple(tag for tag in own if not default.startswith(f"{tag}-")),
            "sender": str(settings.DEFAULT_FROM_EMAIL),
        }

    def leave_out_unused(self) -> None:
        """The admin brings a password reset email, whose link only some projects route."""
        file = "registration/password_reset_email.html"
        routes = get_resolver().reverse_dict if getattr(settings, "ROOT_URLCONF", None) else ()
        if "password_reset_confirm" not in routes and not is_own(self.loader.path(file)):
            self.defaults = {**self.defaults, "exclude": (f"/{file}",)}

    def static_file(self, path: str) -> Path | None:
        from django.contrib.staticfiles import finders

        prefix = urlsplit(settings.STATIC_URL or "").path
        if not prefix or not path.startswith(prefix):
            return None
        name = path.removeprefix(prefix)
        with suppress(SuspiciousFileOperation):
            # `ManifestStaticFilesStorage` puts a hash into the name.
            found = finders.find(name) or finders.find(re.sub(r"\.[0-9a-f]{12}\.", ".", name))
            return Path(found) if found else None
        return None

    @contextmanager
    def rendering(self, locale: str) -> Iterator[Mapping[str, Any]]:
        variables: dict[str, Any] = {}
        with translation.override(locale.lower()):
            if request := REQUEST.get():
                for processor in self.environment.template_context_processors:
                    variables.update(processor(request))
            yield variables


@cache
def project_renderer() -> Renderer:
    return DjangoApplication(live=settings.DEBUG).renderer()


@receiver(setting_changed)
def _forget(**_: Any) -> None:
    project_renderer.cache_clear()
