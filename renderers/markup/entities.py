"""Reading and writing HTML's character references."""

import html
import re
from collections.abc import Callable, Mapping

Escape = Callable[[str], str]

STANDARD_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"}


# Python refuses to read a very long number. Eight digits are past the last character already.
_LONG_NUMBER = re.compile(r"&#(?=[0-9]{9})0*([0-9]{1,8})[0-9]*+")
_WHOLE = re.compile(r"&(?:#\w++;?|\w++;)")


def unescape(text: str) -> str:
    """`html.unescape`, for any text at all."""
    return html.unescape(_LONG_NUMBER.sub(r"&#\1", text)) if "&" in text else text


def unescape_attribute(text: str) -> str:
    """The same for an attribute's value, in which `?a=1&copy=2` holds no reference."""
    return _WHOLE.sub(lambda found: unescape(found[0]), text) if "&" in text else text


def html_escaper(entities: Mapping[str, str]) -> Escape:
    pairs = tuple({**STANDARD_ENTITIES, **entities}.items())

    def escape(text: str) -> str:
        for character, entity in pairs:
            if character in text:
                text = text.replace(character, entity)
        return text

    return escape


standard_escape = html_escaper(STANDARD_ENTITIES)
