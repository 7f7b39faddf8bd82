"""One render in a browser, for the rules that need layout."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from renderers import RenderedEmail
from studio.check.browser.chromium import EmailBrowser, Scheme
from studio.check.scopes import View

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


@dataclass(frozen=True, slots=True)
class Lettering:
    """Text in one colour on one background."""

    text: str
    colour: str
    background: str
    contrast: float
    #: At least 24 px, or 18.66 px and bold.
    is_large: bool


@dataclass(frozen=True)
class Screen:
    view: View
    browser: EmailBrowser

    @cached_property
    def overflow(self) -> Overflow | None:
        return self.overflow_of(self.view.trace.email)

    def overflow_of(self, email: RenderedEmail) -> Overflow | None:
        found = self._measure(email, NARROW, "light", "overflow")
        return Overflow(**found) if found else None

    def lettering(self, scheme: Scheme) -> list[Lettering]:
        found = self._measure(self.view.trace.email, WIDE, scheme, "lettering")
        return [Lettering(**each) for each in found]

    def _measure(self, email: RenderedEmail, width: int, scheme: Scheme, script: str) -> Any:
        return self.browser.measure(email, width, scheme, _script(script))


@cache
def _script(name: str) -> str:
    return Path(__file__).with_name(f"{name}.js").read_text("utf-8")
