"""An email as a document for a browser, with its images reachable and its colour scheme set."""

import re
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from urllib.parse import unquote

from renderers import RenderedEmail, Renderer, TemplateError
from studio.display.images import (
    ImageAddress,
    data_url,
    image_type,
    is_visible,
    with_attached_images,
)

# Before this, an added tag would put the document in quirks mode.
_PROLOGUE = re.compile(r"(?:\s++|<!--.*?-->|<\?[^>]*+>)*+(?:<!doctype[^>]*+>)?", re.I | re.S)
_STYLING = re.compile(
    r"<style\b.*?(?:</style|\Z)|<(?:link|source|meta|html|body)\b[^<>]*+", re.I | re.S
)
_SCHEME_TEST = re.compile(r"\(\s*+prefers-color-scheme\s*+:\s*+(light|dark)\s*+\)", re.I)
_BOTH_SCHEMES = re.compile(r"""(?<=[\s:="'])(?:light[\s,]++dark|dark[\s,]++light)\b""", re.I)
_ALWAYS, _NEVER = "(min-width:0px)", "(min-width:999999px)"
_DEVICE_SIZE = re.compile(r"(?<![\w-])(min-|max-)?device-(width|height)(?=\s*+[:<>=)])", re.I)
_PICTURE_RULE = re.compile(r"(?<=[{}>])([^{}@]++)\{[^{}]*?background[^{};]*?url\(", re.I)
_IMAGE_PLACE = r"""(?:(?<=src=")|(?<=url\()|(?<=url\(['"])|(?<=background=")|(?<=&quot;))"""

_NO_IMAGES = """<meta http-equiv="Content-Security-Policy" content="img-src 'none'">"""
_LIGHT_ONLY = "<style>:root{color-scheme:only light!important}</style>"
_PICTURES = 'img,video,[background],[style*="background" i][style*="url(" i]'
INVERSION = "invert(1) hue-rotate(180deg)"
#: The same filter for pixels: a row of red, green and blue weights and an offset for each channel.
INVERSION_MATRIX = (
    0.574,
    -1.43,
    -0.144,
    255,
    -0.426,
    -0.43,
    -0.144,
    255,
    -0.426,
    -1.43,
    0.856,
    255,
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
    #: Where local copies of uploaded images are found.
    renderer: Renderer | None = None
    address: ImageAddress = data_url
    #: The default makes a relative link as dead as in an inbox. A relative `address` needs None.
    base: str | None = "about:blank"

    def document(self, email: RenderedEmail) -> str:
        html = _TEXT_ONLY + escape(email.text) if email.html is None else email.html
        if self.renderer:
            html = _with_local_images(html, self.renderer, self.address)
        html = with_attached_images(html, email, self.address)
        if self.scheme:
            html = _with_settled_media(html, "dark" if self.scheme == "dark" else "light")
        added = [
            f'<base href="{self.base}" target="_blank">' if self.base else '<base target="_blank">',
            _NO_IMAGES if self.images == "off" else "",
            _LIGHT_ONLY if self.scheme in ("light", "inverted") else "",
            _keeping_pictures(html) if self.scheme == "inverted" else "",
        ]
        return with_head(html, "".join(added))


def with_head(html: str, tags: str) -> str:
    start = prologue.end() if (prologue := _PROLOGUE.match(html)) else 0
    return html[:start] + tags + html[start:]


def _with_settled_media(html: str, scheme: str) -> str:
    """A browser would answer these media queries from the system's theme and the monitor."""

    def settle(found: re.Match[str]) -> str:
        css = _SCHEME_TEST.sub(lambda t: _ALWAYS if t[1].lower() == scheme else _NEVER, found[0])
        return _DEVICE_SIZE.sub(r"\1\2", _BOTH_SCHEMES.sub(scheme, css))

    return _STYLING.sub(settle, html)


def _keeping_pictures(html: str) -> str:
    """CSS that inverts pictures a second time, since clients that invert leave them alone."""
    styled = (rule for css in _STYLING.findall(html) for rule in _PICTURE_RULE.findall(css))
    pictures = f":is({','.join((_PICTURES, *styled))})"
    # The body's background is painted on the canvas, which only the root's filter reaches.
    inverted = f":is({pictures},html:has(>body{pictures}))"
    return f"<style>{inverted}{{filter:{INVERSION}}}{inverted} {inverted}{{filter:none}}</style>"


def _with_local_images(html: str, renderer: Renderer, address: ImageAddress) -> str:
    """Show the folder's images in place of uploaded ones, and for paths such as /static/a.png."""
    reader, uploads = renderer.reader(), (renderer.config.asset_base_url or "").rstrip("/")

    def local(found: re.Match[str]) -> str:
        file = unquote(found[1])
        with suppress(TemplateError):
            if image_type(file) and is_visible(reader, file):
                return address(file, reader.data(file))
        return found[0]

    return re.sub(rf"{_IMAGE_PLACE}(?:{re.escape(uploads)})?/([\w./%~-]++)", local, html)
