"""One render in a browser, for the rules that need layout."""

import json
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from renderers import RenderedEmail
from renderers.inspection import number_elements
from studio.check.browser.chromium import EmailBrowser, Scheme
from studio.check.scopes import View
from studio.clients import Client, simulate

#: The narrowest phones, and the width at which WCAG asks for no sideways scrolling.
NARROW = 320
WIDE = 700


@dataclass(frozen=True, slots=True)
class Overflow:
    width: int
    #: The element that sticks out, and its words if it is they that do.
    element: str
    text: str
    #: The width that it asks for, if it does.
    fixed_width: str
    #: That of `number_elements`, or -1 if the email has none.
    number: int


@dataclass(frozen=True, slots=True)
class Lettering:
    """A run of text, or an image with its description for a text."""

    text: str
    #: The number that `number_elements` gave its element, or -1.
    element: int
    is_image: bool
    is_shown: bool
    #: A checkbox may show and hide it, as in an accordion.
    is_toggled: bool
    #: At least 24 px, or 18.66 px and bold.
    is_large: bool
    #: Not measured for an image, or for text that is hidden or on a picture.
    colour: str = ""
    background: str = ""
    contrast: float | None = None

    @property
    def key(self) -> tuple[int, str]:
        return self.element, self.text


@dataclass(frozen=True)
class Screen:
    view: View
    browser: EmailBrowser
    _numbered_lettering: dict[int, list[Lettering]] = field(default_factory=dict)

    @cached_property
    def overflow(self) -> Overflow | None:
        return self.overflow_of(self.view.trace.email)

    @cached_property
    def numbered(self) -> RenderedEmail:
        email = self.view.trace.email
        return replace(email, html=number_elements(email.html or ""))

    def in_client(self, client: Client) -> RenderedEmail | None:
        """The numbered email as a client leaves it. None if that changes nothing."""
        email = self.view.trace.email
        html, removals = simulate(email.html or "", client, email.images, numbered=True)
        return replace(email, html=html) if removals or client.is_word else None

    def overflow_of(self, email: RenderedEmail, width: int = NARROW) -> Overflow | None:
        found = self._measure(email, width, "light", "overflow")
        return Overflow(**found) if found else None

    def lettering(self, scheme: Scheme) -> list[Lettering]:
        return self.lettering_of(self.view.trace.email, WIDE, scheme)

    def numbered_lettering(self, width: int) -> list[Lettering]:
        if width not in self._numbered_lettering:
            self._numbered_lettering[width] = self.lettering_of(self.numbered, width)
        return self._numbered_lettering[width]

    def lettering_of(
        self, email: RenderedEmail, width: int, scheme: Scheme = "light"
    ) -> list[Lettering]:
        found = json.loads(self._measure(email, width, scheme, "lettering"))
        return [Lettering(**each) for each in found]

    def _measure(self, email: RenderedEmail, width: int, scheme: Scheme, script: str) -> Any:
        return self.browser.measure(email, width, scheme, _script(script))


@cache
def _script(name: str) -> str:
    return Path(__file__).with_name(f"{name}.js").read_text("utf-8")
