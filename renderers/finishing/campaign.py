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
    r"""(\shref\s*+=\s*+(["'])?\s*+)(https?://.*?)(?=(?(2)\s*+\2|(?:\s|\Z)))""", re.I | re.S
)
_IN_TEXT = re.compile(r"""https?://[^\s<>"]*[^\s<>"'.,;:!?)\]*_]""", re.I)
#: A provider fills these in, so they are values too.
_PROVIDER_TAG = re.compile(r"\{[{%]|\*\||<%|%%|\[\[|\$\{")
_ANCHOR = re.compile(r"(?<!&)#")
#: Put before a hole whose value has a query or an anchor, and one whose value starts a web link.
_QUERY, _SITE = f"{MARK}q", f"https://{MARK}s"
_SITE_WITHOUT_PATH = re.compile(f"{_SITE}(?!{HOLE}/)")


def structural_holes(values: list[str]) -> tuple[tuple[int, str], ...]:
    """The holes whose values bear on a link's parameters, each with what is to stand in for it."""
    return tuple(
        (hole, (_QUERY if has_query else _SITE) + HOLE)
        for hole, value in enumerate(values)
        if (has_query := "?" in value or "#" in value) or value.startswith(("https://", "http://"))
    )


def tag_links(
    text: str, parameters: Mapping[str, str], structural: Iterable[tuple[int, str]], html: bool
) -> str:
    """`text` has holes. A link is left alone if it is a value, or if a value holds its query."""

    def in_tag(link: re.Match[str]) -> str:
        return _HREF.sub(lambda href: href[1] + _tagged(href[3], parameters, "&amp;"), link[0], 1)

    # The template's own text makes `{{ site }}/orders` a link, but `{{ url }}` may be signed.
    text = _SITE_WITHOUT_PATH.sub("", splice(text, structural))
    if html:
        text = _LINK.sub(in_tag, text)
    else:
        text = _IN_TEXT.sub(lambda url: _tagged(url[0], parameters, "&"), text)
    return text.replace(_QUERY, "").replace(_SITE, "")


def _tagged(url: str, parameters: Mapping[str, str], separator: str) -> str:
    address = _ANCHOR.split(url, 1)[0]
    anchor = url[len(address) :]
    texts = address.split(HOLE)
    in_query = False
    for before, name in zip(texts, parameter_names(texts), strict=False):
        in_query = in_query or "?" in before
        if name is None and (in_query or before.endswith(_QUERY)):
            return url
    query = address.partition("?")[2].replace("&amp;", "&")
    present = {unquote(pair.partition("=")[0]).lower() for pair in query.split("&")}
    added = {name: value for name, value in parameters.items() if name.lower() not in present}
    if not added or _PROVIDER_TAG.search(url):
        return url
    lead = "?" if "?" not in address else separator * (query[-1:] not in "&")
    return address + lead + urlencode(added, quote_via=quote).replace("&", separator) + anchor
