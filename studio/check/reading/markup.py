"""HTML or MJML as a list of tags, just as it is written.

A parser would mend what the rules look for, skip Outlook's comments, and forget positions.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, lru_cache
from typing import NamedTuple

from renderers.inspection import unescape

_TOKEN = re.compile(
    r"""<(?:(?P<slash>/?)(?P<name>[a-z][^\s/<>]*+)
            (?P<attributes>(?:[^<>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?+)*+)>
    | (?P<condition>!(?:--)?\[if\s[^\]<>]*+\]>(?P<revealed><!-*>|\s*+<!--\s*+-->|\s*+-->)?)
    | (?P<endif>(?:!--\s*+<)?!(?:--)?\[endif\]\s*+(?:--)?>)
    | (?P<comment>!--(?:-?>|.*?(?:--!?>|\Z))))""",
    re.I | re.S | re.X,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_ENTITY = re.compile(r"&#?\w++;")
_RAW_TEXT_END = {
    name: re.compile(rf"</{name}[\s>]|\Z", re.I)
    for name in ("style", "mj-style", "script", "textarea")
}


class Audience(Enum):
    """Who is shown a tag, as Outlook's conditional comments decide."""

    ALL = "every client"
    OUTLOOK = "Outlook for Windows"
    OTHERS = "every client but Outlook for Windows"


class Tag(NamedTuple):
    name: str
    #: In lower case, with entities read.
    attributes: Mapping[str, str]
    closes: bool
    text: str
    start: int
    audience: Audience
    #: The text of a `<style>` or a `<script>`.
    content: str = ""


class Comment(NamedTuple):
    #: "condition" and "endif" are the two ends of a conditional comment.
    kind: str
    text: str
    start: int


@dataclass(frozen=True)
class Markup:
    text: str
    #: Start and end tags, in order.
    tags: tuple[Tag, ...]
    comments: tuple[Comment, ...]

    @cached_property
    def elements(self) -> list[Tag]:
        """The start tags."""
        return [tag for tag in self.tags if not tag.closes]

    def named(self, *names: str) -> Iterator[Tag]:
        return (tag for tag in self.elements if tag.name in names)


def read_markup(text: str) -> Markup:
    tags, comments = [], []
    audience, position = Audience.ALL, 0
    while token := _TOKEN.search(text, position):
        position = token.end()
        written, slash, name, inside = token.group(0, "slash", "name", "attributes")
        if name:
            name, closes, content = name.lower(), slash == "/", ""
            if name in _RAW_TEXT_END and not closes and not written.endswith("/>"):
                end = _RAW_TEXT_END[name].search(text, position)
                content = text[position : end.start() if end else None]
                position += len(content)
            attributes = _attributes(inside)
            tags.append(Tag(name, attributes, closes, written, token.start(), audience, content))
            continue
        comments.append(Comment(token.lastgroup or "", written, token.start()))
        if token["condition"]:
            hidden = written.startswith("<!--") and not token["revealed"]
            others = "!" in written.partition("[")[2].partition("]")[0]
            audience = Audience.OUTLOOK if hidden else Audience.OTHERS if others else Audience.ALL
        elif token["endif"]:
            audience = Audience.ALL
    return Markup(text, tuple(tags), tuple(comments))


@lru_cache(maxsize=2048)
def _attributes(text: str) -> Mapping[str, str]:
    found: dict[str, str] = {}
    for name, *spellings in _ATTRIBUTE.findall(text.removesuffix(" /")):
        # In an attribute, `?a=1&copy=2` holds no entity.
        value = _ENTITY.sub(lambda entity: unescape(entity[0]), "".join(spellings))
        found.setdefault(name.lower(), value)
    return found
