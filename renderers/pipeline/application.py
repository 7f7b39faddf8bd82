"""What a web framework lends a renderer. `studio.contrib` has one for Django and one for Flask."""

from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol


class Application(Protocol):
    """A framework's template settings, languages and request-independent variables."""

    @property
    def environment(self) -> Any:
        """Its `jinja2.Environment` or Django `Engine`, which the engine of that name builds on."""

    @property
    def locales(self) -> Collection[str]:
        """Those that count as translated for every email, since its own code writes some words."""

    def rendering(self, locale: str) -> AbstractContextManager[Mapping[str, Any]]:
        """Entered around each render. It gives variables, which the context's own win over."""
