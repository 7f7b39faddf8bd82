"""Reading and changing a tag's attributes. The others stay as they are written."""

import re
from collections.abc import Mapping

from renderers.markup.entities import unescape_attribute
from renderers.markup.tokens import ATTRIBUTE

_STARTS_ENTITY = re.compile(r"&(?=[#\w])")


def read_attributes(text: str) -> dict[str, str]:
    """By name in lower case. Of two with the same name, the first counts."""
    return {
        name.lower(): unescape_attribute(value[1:-1] if value[:1] in ('"', "'") else value)
        for name, value in reversed(ATTRIBUTE.findall(text))
    }


def with_attributes(text: str, changes: Mapping[str, str | None]) -> str:
    """A tag's attributes, with some of them set, or removed by None."""
    pending = dict(changes)

    def change(found: re.Match[str]) -> str:
        name = found[1].lower()
        return _written(name, pending.pop(name))[1:] if name in pending else found[0]

    if any(map(text.lower().__contains__, changes)):
        text = ATTRIBUTE.sub(change, text)
    added = "".join(map(_written, pending, pending.values()))
    # After anything but a quote, the end may be inside a value or a provider's tag.
    ended = text.rstrip("/ \t\r\n")
    return ended + added + text[len(ended) :] if ended[-1:] in "\"'" else added + text


def _written(name: str, value: str | None) -> str:
    if value is None:
        return ""
    if "&" in value or '"' in value or ">" in value:
        value = _STARTS_ENTITY.sub("&amp;", value).replace('"', "&quot;")
        # The tag may be in a conditional comment.
        value = value.replace("-->", "--&gt;").replace("--!>", "--!&gt;")
    return f' {name}="{value}"'
