"""What a page shows, as its URL holds it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, Self
from urllib.parse import quote, urlencode

from renderers import TemplateError
from renderers.locales import normalize
from studio.clients import MENU, Client, find_client

PHONE, TABLET, DESKTOP = 375, 600, 800
#: For clients side by side: just above where most emails change to their phone layout.
CLIENT_WIDTH = 660
MIN_WIDTH, MAX_WIDTH = 240, 1600
SCHEMES = ("light", "dark", "inverted")

_CHOICES = {
    "tab": ("preview", "text", "html", "source", "raw"),
    "compare": ("locales", "devices", "clients"),
    "scheme": SCHEMES,
    "images": ("on", "off"),
    "panel": ("context", "findings", "inspect", "removed", "none"),
}


@dataclass(frozen=True)
class View:
    """The email, and the way of looking at it, that a URL names."""

    name: str
    locale: str | None = None
    fixture: str | None = None
    tab: str = "preview"
    #: In the source tab.
    file: str | None = None
    line: int | None = None
    compare: str | None = None
    #: A name that `find_client` takes.
    client: str | None = None
    #: None fills the window.
    width: int | None = None
    scheme: str = "light"
    images: str = "on"
    #: None shows the context or what a client drops, and no panel in a narrow window.
    panel: str | None = None

    @classmethod
    def from_query(cls, name: str, query: Mapping[str, str]) -> Self:
        """A value that makes no sense gives way to the default, so a mangled link still opens."""
        known: dict[str, Any] = {k: query.get(k) or None for k in ("fixture", "file")}
        known |= {key: query[key] for key, valid in _CHOICES.items() if query.get(key) in valid}
        for key, parse in (("locale", normalize), ("client", find_client)):
            with suppress(KeyError, TemplateError, ValueError):
                known[key] = parse(query[key]) and query[key]
        width = _number(query.get("width", ""))
        return cls(
            name,
            width=width and min(max(width, MIN_WIDTH), MAX_WIDTH),
            line=_number(query.get("line", "")),
            **known,
        )

    @property
    def clients(self) -> tuple[Client, ...]:
        """Those that the email is shown as."""
        if self.compare == "clients":
            return MENU
        return (find_client(self.client),) if self.client else ()

    def url(self, **changes: Any) -> str:
        """A link to this view with some fields changed. Defaults are left out."""
        values = vars(self) | changes
        if values["panel"] == "removed" and not values["client"] and values["compare"] != "clients":
            values["panel"] = None
        if values["tab"] != "source":
            values |= {"file": None, "line": None}
        query = urlencode({k: values[k] for k, usual in _DEFAULTS.items() if values[k] != usual})
        return f"/preview/{quote(self.name)}{query and '?'}{query}"


_DEFAULTS = {field.name: field.default for field in fields(View)[1:]}


def _number(text: str) -> int | None:
    return int(text) or None if text.isdecimal() and len(text) < 10 else None
