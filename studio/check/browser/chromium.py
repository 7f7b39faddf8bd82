"""Showing an email in an installed Chrome or Chromium, with no scripts and no network.

with open_browser() as browser:
    png = browser.screenshot(email, width=375, scheme="dark")
"""

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from renderers import RenderedEmail
from renderers.plugins import import_extra
from studio.display.document import INVERSION_MATRIX, Display, with_head

if TYPE_CHECKING:
    from playwright.sync_api import Page, Route

Scheme = Literal["light", "dark"]
SCHEMES: tuple[Scheme, ...] = ("light", "dark")

#: The environment variable that names the browser's program.
BROWSER_SETTING = "MAILSTUDIO_BROWSER"

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_ON_MACOS = (
    "Google Chrome.app/Contents/MacOS/Google Chrome",
    "Chromium.app/Contents/MacOS/Chromium",
)
_ON_WINDOWS = ("Google/Chrome/Application/chrome.exe", "Chromium/Application/chrome.exe")
_WINDOWS_HOMES = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
#: A short email's picture is this tall. A longer one's is as tall as the email.
_HEIGHT = 400
#: Emails are shown at an address, since the canvas of about:blank turns dark whatever they declare.
_ADDRESS = "http://email.invalid/"
#: A remote image is not fetched, and would otherwise take only the room of its alt text.
_IMAGES_KEEP_THEIR_SIZE = "<style>:where(img[width]:not([hidden])){display:inline-block}</style>"


class BrowserError(Exception):
    """There is no browser, or it failed. The message says what to do."""


def find_browser() -> str | None:
    """The program of an installed Chrome or Chromium. Playwright is not imported.

    Raises `BrowserError` if MAILSTUDIO_BROWSER names something that cannot be run.
    """
    if chosen := os.environ.get(BROWSER_SETTING):
        if program := shutil.which(chosen):
            return program
        raise BrowserError(f"{BROWSER_SETTING} is {chosen!r}, which is not a program. Correct it")
    applications = (Path("/Applications"), Path("~/Applications").expanduser())
    homes = filter(None, map(os.environ.get, _WINDOWS_HOMES))
    places = (
        *_PROGRAMS,
        *(str(home / app) for home in applications for app in _ON_MACOS),
        *(str(Path(home, program)) for home in homes for program in _ON_WINDOWS),
    )
    return next(filter(None, map(shutil.which, places)), None)


class EmailBrowser:
    """One tab, which shows one email at a time. Use it only in the thread that opened it."""

    def __init__(self, page: "Page") -> None:
        self._page = page
        self._shown: str | None = None

    def screenshot(
        self,
        email: RenderedEmail,
        width: int = 700,
        scheme: str = "light",
        display: Display | None = None,
    ) -> bytes:
        """The whole email as a PNG. A text-only email is shown as plain text."""
        display = replace(display or Display(), scheme=scheme)
        system: Scheme = "dark" if display.shown_scheme == "dark" else "light"
        with self._showing(display.document(email), width, system) as page:
            png = page.screenshot(full_page=True, animations="disabled")
        return _inverted(png) if scheme == "inverted" else png

    def measure(self, email: RenderedEmail, width: int, scheme: Scheme, script: str) -> Any:
        """What `script`, a JavaScript function, returns when it is run on the email."""
        document = with_head(Display(scheme=None).document(email), _IMAGES_KEEP_THEIR_SIZE)
        with self._showing(document, width, scheme) as page:
            return page.evaluate(script)

    @contextmanager
    def _showing(self, document: str, width: int, scheme: Scheme) -> Iterator["Page"]:
        page = self._page
        with _explained("the browser could not show the email"):
            if page.viewport_size != {"width": width, "height": _HEIGHT}:
                page.set_viewport_size({"width": width, "height": _HEIGHT})
            page.emulate_media(color_scheme=scheme)
            if document != self._shown:
                self._shown = None
                page.set_content(document)
                self._shown = document
            yield page


@contextmanager
def open_browser() -> Iterator[EmailBrowser]:
    """Start a headless browser. Raises `BrowserError`, or `MissingExtraError` for Playwright."""
    api = import_extra("playwright.sync_api", "browser")
    with api.sync_playwright() as playwright:
        program = find_browser() or playwright.chromium.executable_path
        if not Path(program).exists():
            raise BrowserError(
                f"found no Chrome or Chromium. Install one, or set {BROWSER_SETTING} to its "
                "program, or run: playwright install chromium"
            )
        with _explained(f"{program} did not start"):
            # A route sees requests, but not the look-ups that `<link rel=preconnect>` causes.
            browser = playwright.chromium.launch(
                executable_path=program, args=["--host-resolver-rules=MAP * ~NOTFOUND"]
            )
        try:
            with _explained(f"{program} opened no tab"):
                page = browser.new_page(java_script_enabled=False, offline=True)
                page.route("**/*", _refuse)
                page.route(_ADDRESS, lambda route: route.fulfill(content_type="text/html"), times=1)
                page.goto(_ADDRESS)
            yield EmailBrowser(page)
        finally:
            browser.close()


def _inverted(png: bytes) -> bytes:
    image, inverted = import_extra("PIL.Image", "browser").open(io.BytesIO(png)), io.BytesIO()
    image.convert("RGB").convert("RGB", INVERSION_MATRIX).save(inverted, "PNG")
    return inverted.getvalue()


def _refuse(route: "Route") -> None:
    if route.request.is_navigation_request():
        route.fulfill(status=204)  # Aborted, a redirect would replace the email with an error page.
    else:
        route.abort()


@contextmanager
def _explained(problem: str) -> Iterator[None]:
    from playwright.sync_api import Error

    try:
        yield
    except Error as error:
        raise BrowserError(f"{problem}: {error.message.splitlines()[0]}") from error
