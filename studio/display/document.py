"""An email as a document for a browser, with its images reachable and its colour scheme set."""

import re
from dataclasses import dataclass
from html import escape

from renderers import RenderedEmail
from renderers.inspection import number_elements
from renderers.markup.tokens import Token, replace_spans, tokenise
from studio.clients import Client, simulate
from studio.display.images import (
    ImageAddress,
    LocalImages,
    data_url,
    with_attached_images,
)

# Before this, an added tag would put the document in quirks mode.
_PROLOGUE = re.compile(r"(?:\s++|<!--.*?-->|<\?[^>]*+>)*+(?:<!doctype[^>]*+>)?", re.I | re.S)
_SCHEME_TEST = re.compile(r"\(\s*+prefers-color-scheme\s*+:\s*+(light|dark)\s*+\)", re.I)
_BOTH_SCHEMES = re.compile(r"""(?<=[\s:="'])(?:light[\s,]++dark|dark[\s,]++light)\b""", re.I)
_ALWAYS, _NEVER = "(min-width:0px)", "(min-width:999999px)"
_DEVICE_SIZE = re.compile(r"(?<![\w-])(min-|max-)?device-(width|height)(?=\s*+[:<>=)])", re.I)
_PICTURE_RULE = re.compile(r"(?<=[{}>])([^{}@]++)\{[^{}]*?background[^{};]*?url\(", re.I)

_NO_IMAGES = """<meta http-equiv="Content-Security-Policy" content="img-src 'none'">"""
_LIGHT_ONLY = "<style>:root{color-scheme:only light!important}</style>"
_PICTURES = 'img,video,[background],[style*="background" i][style*="url(" i]'
INVERSION = "invert(1) hue-rotate(180deg)"
#: The same filter for pixels: a row of red, green and blue weights and an offset for each channel.
INVERSION_MATRIX = (
    *(0.574, -1.43, -0.144, 255),
    *(-0.426, -0.43, -0.144, 255),
    *(-0.426, -1.43, 0.856, 255),
)
_TEXT_ONLY = (
    '<!doctype html><meta name="color-scheme" content="light dark"><pre dir="auto" style="margin:'
    '16px;white-space:pre-wrap;overflow-wrap:anywhere">'
)


@dataclass(frozen=True, slots=True)
class Display:
    """One way of showing emails."""

    #: None leaves it to the browser. For `inverted`, the caller applies `INVERSION` to the result.
    scheme: str | None = "light"
    images: str = "on"
    local_images: LocalImages | None = None
    address: ImageAddress = data_url
    #: The default makes a relative link as dead as in an inbox. A relative `address` needs None.
    base: str | None = "about:blank"
    #: What it drops is taken out.
    client: Client | None = None
    #: Gives each element the number by which the source map knows it.
    numbered: bool = False

    @property
    def shown_scheme(self) -> str | None:
        """A client that does not read an email's dark rules shows it light."""
        is_ignored = self.scheme == "dark" and self.client and not self.client.reads_dark_mode
        return "light" if is_ignored else self.scheme

    def document(self, email: RenderedEmail) -> str:
        scheme = self.shown_scheme
        if email.html is None:
            html = _TEXT_ONLY + escape(email.text)
        elif self.client:
            html = simulate(email.html, self.client, email.images, self.numbered).html
        else:
            html = number_elements(email.html) if self.numbered else email.html
        if self.local_images:
            html = self.local_images.put_into(html, self.address)
        html = with_attached_images(html, email, self.address)
        if scheme:
            html = _with_settled_media(html, "dark" if scheme == "dark" else "light")
        added = [
            f'<base href="{self.base}" target="_blank">' if self.base else '<base target="_blank">',
            _NO_IMAGES if self.images == "off" else "",
            _LIGHT_ONLY if scheme in ("light", "inverted") else "",
            _keeping_pictures(html) if scheme == "inverted" else "",
        ]
        return with_head(html, "".join(added))


def with_head(html: str, tags: str) -> str:
    start = prologue.end() if (prologue := _PROLOGUE.match(html)) else 0
    return html[:start] + tags + html[start:]


def _with_settled_media(html: str, scheme: str) -> str:
    """A browser would answer these media queries from the system's theme and the monitor."""

    def settled(token: Token) -> tuple[int, int, str]:
        css = html[token.start : token.end]
        css = _SCHEME_TEST.sub(lambda test: _ALWAYS if test[1].lower() == scheme else _NEVER, css)
        return token.start, token.end, _DEVICE_SIZE.sub(r"\1\2", _BOTH_SCHEMES.sub(scheme, css))

    tokens = tokenise.named(html, "style", "link", "source", "meta", "html", "body")
    return replace_spans(html, map(settled, tokens))


def _keeping_pictures(html: str) -> str:
    """CSS that inverts pictures a second time, since clients that invert leave them alone."""
    sheets = (f">{style.content}" for style in tokenise.named(html, "style"))
    styled = (rule for css in sheets for rule in _PICTURE_RULE.findall(css))
    pictures = f":is({','.join((_PICTURES, *styled))})"
    # The body's background is painted on the canvas, which only the root's filter reaches.
    inverted = f":is({pictures},html:has(>body{pictures}))"
    return f"<style>{inverted}{{filter:{INVERSION}}}{inverted} {inverted}{{filter:none}}</style>"
