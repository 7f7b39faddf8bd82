"""An email as a frame's document: its images reachable, and seen as a given client would."""

import re
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from urllib.parse import quote, unquote

from renderers import RenderedEmail, Renderer, TemplateError
from studio.web.files import image_type, image_version, is_visible
from studio.web.view import View

#: From an image's file and content, the URL at which a document finds it.
ImageAddress = Callable[[str, bytes], str]

# Before this, an added tag would put the document in quirks mode.
_PROLOGUE = re.compile(r"(?:\s++|<!--.*?-->|<\?[^>]*+>)*+(?:<!doctype[^>]*+>)?", re.I | re.S)
_STYLING = re.compile(r"<style\b.*?(?:</style|\Z)|<(?:link|source)\b[^<>]*+", re.I | re.S)
_SCHEME_TEST = re.compile(r"\(\s*+prefers-color-scheme\s*+:\s*+(light|dark)\s*+\)", re.I)
_ALWAYS, _NEVER = "(min-width:0px)", "(min-width:999999px)"
_DEVICE_SIZE = re.compile(r"(?<![\w-])(min-|max-)?device-(width|height)(?=\s*+[:<>=)])", re.I)
_PICTURE_RULE = re.compile(r"(?<=[{}>])([^{}@]++)\{[^{}]*?background[^{};]*?url\(", re.I)
_IMAGE_PLACE = r"""(?:(?<=src=")|(?<=url\()|(?<=url\(['"])|(?<=background=")|(?<=&quot;))"""

_NO_IMAGES = """<meta http-equiv="Content-Security-Policy" content="img-src 'none'">"""
_LIGHT_ONLY = "<style>:root{color-scheme:only light!important}</style>"
_PICTURES = 'img,video,[background],[style*="background" i][style*="url(" i]'
INVERSION = "invert(1) hue-rotate(180deg)"
_TEXT_ONLY = (
    '<!doctype html><meta name="color-scheme" content="light dark"><pre dir="auto" style="margin:'
    '24px;font:14px/1.6 ui-monospace,monospace;white-space:pre-wrap;overflow-wrap:anywhere">'
)


@dataclass(frozen=True, slots=True)
class Frame:
    """One iframe of the preview tab."""

    #: Tells the frames of one page apart.
    label: str
    locale: str
    width: int | None
    document: str = ""
    note: str = ""
    fallback: bool = False
    error: str | None = None


def served_from(site: str) -> ImageAddress:
    """`site` is the studio's own address, with a slash at its end."""
    return lambda file, data: f"{site}images/{quote(file)}?{image_version(data)}"


def embedded(file: str, data: bytes) -> str:
    return f"data:{image_type(file)};base64,{b64encode(data).decode()}"


def frame_document(
    renderer: Renderer | None,
    email: RenderedEmail,
    view: View,
    address: ImageAddress,
    base: str | None = "about:blank",
) -> str:
    """With the scheme `inverted`, whoever shows the document applies `INVERSION` to all of it.

    The default `base` makes a relative link as dead as in an inbox. Relative addresses need None.
    """
    html = _TEXT_ONLY + escape(email.text) if email.html is None else email.html
    if renderer:
        html = _with_local_images(html, renderer, address)
    for image in email.images:
        html = html.replace(f"cid:{image.content_id}", address(image.file, image.data))
    html = _with_settled_media(html, "dark" if view.scheme == "dark" else "light")
    added = [
        f'<base href="{base}" target="_blank">' if base else '<base target="_blank">',
        _NO_IMAGES if view.images == "off" else "",
        _LIGHT_ONLY if view.scheme != "dark" else "",
        _keeping_pictures(html) if view.scheme == "inverted" else "",
    ]
    return with_head(html, "".join(added))


def with_head(html: str, tags: str) -> str:
    start = prologue.end() if (prologue := _PROLOGUE.match(html)) else 0
    return html[:start] + tags + html[start:]


def _with_settled_media(html: str, scheme: str) -> str:
    """A browser would answer these media queries from the system's theme and the monitor."""

    def settle(found: re.Match[str]) -> str:
        css = _SCHEME_TEST.sub(lambda t: _ALWAYS if t[1].lower() == scheme else _NEVER, found[0])
        return _DEVICE_SIZE.sub(r"\1\2", css)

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
