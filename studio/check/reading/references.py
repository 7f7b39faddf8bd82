"""The links and images of a rendered email."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from studio.check.reading.markup import Markup, Tag

_LINKS = frozenset({"a", "area", "v:roundrect", "v:rect"})
_IMAGES = frozenset({"img", "source", "v:fill", "v:image", "v:imagedata"})
_IMAGE_ATTRIBUTES = ("background", "background-url", "poster")
_CSS_URL = re.compile(
    r"""/\*.*?(?:\*/|\Z)|@import[^;]*+|@font-face[^}]*+|behavior\s*+:[^;}]*+"""
    r"""|\burl\(\s*+["']?([^"')]*+)""",
    re.I | re.S,
)
_SRCSET_URL = re.compile(r"(?:\A|,\s|[wx],)\s*+([^\s,]\S*?)(?=,?\s|\Z)")


class Reference(NamedTuple):
    """A URL in the markup."""

    url: str
    #: "link", "image" or "background image"
    kind: str
    tag: Tag
    #: The attribute that holds it, if it holds nothing else.
    attribute: str = ""


def find_references(markup: Markup) -> Iterator[Reference]:
    for tag in markup.elements:
        attributes = tag.attributes
        is_component = tag.name.startswith("mj-") and tag.name != "mj-font"
        if "href" in attributes and (is_component or tag.name in _LINKS):
            url = attributes["href"].strip()
            # MJML makes no link of an image whose href is empty.
            if url or tag.name not in ("mj-image", "mj-carousel-image"):
                yield Reference(url, "link", tag, "href")
        if "src" in attributes and (is_component or tag.name in _IMAGES):
            if (url := attributes["src"].strip()) or not tag.name.startswith("v:"):
                yield Reference(url, "image", tag, "src")
        elif tag.name == "img" and "srcset" not in attributes:
            yield Reference("", "image", tag, "src")
        if "srcset" in attributes:
            for url in _SRCSET_URL.findall(attributes["srcset"]):
                yield Reference(url, "image", tag)
        backgrounds = [attributes[name] for name in _IMAGE_ATTRIBUTES if name in attributes]
        css = tag.content if tag.name.endswith("style") else attributes.get("style", "")
        if "(" in css and "url(" in css.lower():
            backgrounds += _CSS_URL.findall(css)
        for url in filter(None, map(str.strip, backgrounds)):
            if url[0] != "#":
                yield Reference(url, "background image", tag)
