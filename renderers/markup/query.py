"""Writing a value as one parameter of a URL's query."""

import re
from urllib.parse import quote, unquote

from markupsafe import Markup

from renderers.markup.entities import unescape_attribute
from renderers.skeleton import Raw, Unfilled, UrlEncoded, well_formed

#: These mean nothing special in a query, so an address or a path stays readable.
_SAFE = ":/@,"
NEEDS_NO_ENCODING = re.compile(rf"[\w.~{_SAFE}-]*+", re.A)
_ENCODED = re.compile(r"(?=[^%]*+%)(?:[\w.~+/*!'()-]++|%[0-9A-Fa-f]{2})++", re.A)
#: A lone `&` is not enough, since "R&D=" is no URL.
_OPEN_PARAMETER = re.compile(r"(?:\?|(?:\A|[?=][^\s&]*+)&(?:amp;)?)[\w.\[\]-]++=\Z")


def as_parameter(value: str) -> str:
    """`value` percent-encoded, unless it is so already or its author marked it raw."""
    if isinstance(value, Raw | UrlEncoded | Unfilled):
        return value
    text = unescape_attribute(str(value)) if isinstance(value, Markup) else value
    if _ENCODED.fullmatch(text) and "\ufffd" not in unquote(text):
        return value
    return UrlEncoded(quote(well_formed(text), _SAFE))


def opens_parameter(text: str) -> bool:
    """Whether it ends as `/reset?token=` does."""
    return text.endswith("=") and bool(_OPEN_PARAMETER.search(text[-200:]))
