"""Adds `link_parameters` to the web links in a template's own text."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote, unquote, urlencode

from renderers.finishing.places import parameter_names
from renderers.inlining import MARK
from renderers.markup.patterns import IN_TAG
from renderers.skeleton import HOLE, splice

_LINK = re.compile(rf"<(?:a|area|v:\w++)\s{IN_TAG}", re.I)
_HREF = re.compile(
    r"""(\shref\s*+=\s*+(["']?)\s*+)(https?://.*?)(?=\s*+\2(?:\s|/?\Z))""", re.I | re.S
)
_IN_TEXT = re.compile(r"""https?://[^\s<>"]*[^\s<>"'.,;:!?)\]*_]""", re.I)
#: A provider fills these in, so they are values too.
_PROVIDER_TAG = re.compile(r"\{[{%]|\*\||<%|%%|\[\[|\$\{")
_ANCHOR = re.compile(r"(?<!&)#|\Z")


def structural_holes(values: list[str]) -> tuple[int, ...]:
    """Those whose values could bring a query or an anchor into a link."""
    return tuple(hole for hole, value in enumerate(values) if "?" in value or "#" in value)


def tag_links(
    text: str, parameters: Mapping[str, str], structural: Iterable[int], html: bool
) -> str:
    """`text` has holes. A link is left alone if a value could hold its start or a whole query."""

    def in_tag(link: re.Match[str]) -> str:
        return _HREF.sub(lambda href: href[1] + _tagged(href[3], parameters, "&amp;"), link[0], 1)

    text = splice(text, ((hole, MARK + HOLE) for hole in structural))
    if html:
        text = _LINK.sub(in_tag, text)
    else:
        text = _IN_TEXT.sub(lambda url: _tagged(url[0], parameters, "&"), text)
    return text.replace(MARK, "")


def _tagged(url: str, parameters: Mapping[str, str], separator: str) -> str:
    end = _ANCHOR.search(url).start()  # type: ignore[union-attr]
    address, anchor = url[:end], url[end:]
    texts = address.split(HOLE)
    in_query = False
    for before, name in zip(texts, parameter_names(texts), strict=False):
        in_query = in_query or "?" in before
        if name is None and (in_query or before.endswith(MARK)):
            return url
    query = address.partition("?")[2].replace("&amp;", "&")
    present = {unquote(pair.partition("=")[0]).lower() for pair in query.split("&")}
    added = {name: value for name, value in parameters.items() if name.lower() not in present}
    if not added or _PROVIDER_TAG.search(url):
        return url
    lead = "?" if "?" not in address else separator * (query[-1:] not in "&")
    return address + lead + urlencode(added, quote_via=quote).replace("&", separator) + anchor
