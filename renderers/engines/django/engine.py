"""The engine: Django's own, set up as the project's is, and finding templates through the run."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from copy import copy
from functools import cache, lru_cache
from threading import Lock
from typing import Any

import django
from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.template import Engine, Origin, TemplateDoesNotExist
from django.template.backends.django import get_installed_libraries

from renderers.engines.django.output import OUTPUT
from renderers.engines.django.template import DjangoTemplate
from renderers.engines.protocol import EngineOptions
from renderers.errors import TemplateNotFoundError
from renderers.plugins import configure_django
from renderers.runtime.source import OVERRIDDEN, Source

_setting_up = Lock()


class DjangoEngine:
    """Compiles Django templates with the project's tag libraries, or Django's if there is none."""

    entities: Mapping[str, str] = {"'": "&#x27;"}

    def __init__(self, options: EngineOptions) -> None:
        self._options = options
        self._project = _project_engine()
        self._engine: Any = copy(self._project or _bare_engine())
        self._engine.debug = False
        self._engine.find_template = self._find  # type: ignore[method-assign, assignment]
        self._compile_once = lru_cache(256)(self.compile)

    def compile(self, source: Source) -> DjangoTemplate:
        return DjangoTemplate(source, self._engine, self._options, self._project is not None)

    def _find(self, name: str, skip: Collection[Origin] | None = None) -> tuple[Any, Origin]:
        """`skip` are the templates that extend this one, which may bear its name."""
        out = OUTPUT.get()
        try:
            file = str.__str__(name)
            template: Any = out.run.include(file, out.source)
            while skip and template.django.origin in skip:
                template = out.run.include(file := OVERRIDDEN + file, out.source)
        except TemplateNotFoundError as error:
            out.not_found = error
            if not self._project or file != name:
                raise TemplateDoesNotExist(name) from None
            # The project's loaders know more: any suffix, or a table in the database.
            text = self._project.find_template(name)[0].source
            template = self._compile_once(Source(file, text, "django", out.source.html))
        return template.django, template.django.origin


def _project_engine() -> Engine | None:
    configure_django()
    with _setting_up:
        if not apps.loading:
            # Only a project's settings are worth what `setup` does to the process's logging.
            django.setup() if settings.SETTINGS_MODULE else apps.populate(settings.INSTALLED_APPS)
    with suppress(ImproperlyConfigured):
        return Engine.get_default()
    return None


@cache
def _bare_engine() -> Engine:
    return Engine(libraries=get_installed_libraries())
