"""An email as a frame's document: its images reachable, and seen as a given client would."""

import re
from dataclasses import dataclass
from html import escape
from urllib.parse import quote, unquote

from renderers import RenderedEmail, Renderer
from studio.web.files import image_version, is_visible
from studio.web.view import View

# Before this, an added tag would put the document in quirks mode.
_PROLOGUE = re.compile(r"(?:\s++|<!--.*?-->|<\?[^>]*+>)*+(?:<!doctype[^>]*+>)?", re.I | re.S)
_STYLING = re.compile(r"<style\b.*?(?:</style|\Z)|<(?:link|source)\b[^<>]*+", re.I | re.S)
_SCHEME_TEST = re.compile(r"\(\s*+prefers-color-scheme\s*+:\s*+(light|dark)\s*+\)", re.I)
_ALWAYS, _NEVER = "(min-width:0px)", "(min-width:999999px)"

# An inbox gives an email no base URL, so a relative link must be as dead here.
_BASE = '<base href="about:blank" target="_blank">'
_NO_IMAGES = """<meta http-equiv="Content-Security-Policy" content="img-src 'none'">"""
_LIGHT_ONLY = "<style>:root{color-scheme:only light!important}</style>"
# The page inverts the whole frame. This turns pictures back, as the clients leave them alone.
_KEEP_PICTURES = (
    "<style>img,video,[background]{filter:invert(1) hue-rotate(180deg)}"
    "[background] img{filter:none}</style>"
)
_TEXT_ONLY = (
    '<!doctype html><meta name="color-scheme" content="light dark"><pre dir="auto" style="margin:'
    '24px;font:14px/1.6 ui-monospace,monospace;white-space:pre-wrap;overflow-wrap:anywhere">'
)


@dataclass(frozen=True, slots=True)
class Frame:
    """One iframe of the preview tab."""

    #: Tells the frames of one page apart.
    label: str
    document: str
    width: int | None
    note: str = ""
    fallback: bool = False
    error: str | None = None


def frame_document(renderer: Renderer | None, email: RenderedEmail, view: View, site: str) -> str:
    """`site` is the studio's own address, with a slash at its end."""
    html = _TEXT_ONLY + escape(email.text) if email.html is None else email.html
    for image in email.images:
        address = f"{site}images/{quote(image.file)}?{image.content_id}"
        html = html.replace(f"cid:{image.content_id}", address)
    if renderer and renderer.config.asset_base_url:
        html = _with_local_assets(html, renderer, renderer.config.asset_base_url, site)
    html = _with_scheme(html, "dark" if view.scheme == "dark" else "light")
    added = [
        _BASE,
        _NO_IMAGES if view.images == "off" else "",
        _LIGHT_ONLY if view.scheme != "dark" else "",
        _KEEP_PICTURES if view.scheme == "inverted" else "",
    ]
    start = prologue.end() if (prologue := _PROLOGUE.match(html)) else 0
    return html[:start] + "".join(added) + html[start:]


def _with_scheme(html: str, scheme: str) -> str:
    """Settle the email's media queries, which a browser would answer from the system's theme."""

    def settle(css: re.Match[str]) -> str:
        return _SCHEME_TEST.sub(lambda t: _ALWAYS if t[1].lower() == scheme else _NEVER, css[0])

    return _STYLING.sub(settle, html) if _SCHEME_TEST.search(html) else html


def _with_local_assets(html: str, renderer: Renderer, base_url: str, site: str) -> str:
    """Show the folder's images, which may be newer than the ones that were uploaded."""
    reader = renderer.reader()

    def local(found: re.Match[str]) -> str:
        file = unquote(found[1])
        if not is_visible(reader, file):
            return found[0]
        return f"{site}images/{found[1]}?{image_version(reader, file)}"

    source = r"""(?:(?<=src=")|(?<=url\()|(?<=url\(['"])|(?<=background=")|(?<=&quot;))"""
    return re.sub(rf"{source}{re.escape(base_url.rstrip('/'))}/([\w./%~-]++)", local, html)
