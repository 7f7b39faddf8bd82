"""The browser's part in a check."""

from collections.abc import Iterator
from dataclasses import dataclass

from renderers.inspection import DEFAULT
from studio.check.browser.chromium import EmailBrowser
from studio.check.browser.screen import Screen
from studio.check.browser.snapshots import Snapshots
from studio.check.scopes import View


@dataclass(frozen=True, slots=True)
class BrowserViewer:
    browser: EmailBrowser
    #: Run the rules about overflow and contrast.
    layout: bool = True
    snapshots: Snapshots | None = None

    def __call__(self, view: View, fixture: str | None) -> Iterator[object]:
        email, variant = view.trace.email, view.variant
        if self.snapshots and not view.drafted:
            name = variant.description.name
            yield self.snapshots.compare(
                self.browser, email, name, variant.locale, fixture or DEFAULT
            )
        if self.layout and email.html is not None:
            yield Screen(view, self.browser)
