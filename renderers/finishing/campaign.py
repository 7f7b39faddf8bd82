"""Adds `link_parameters` to the web links in a template's own text."""

import re
from collections.abc import Iterable
from urllib.parse import quote, unquote, urlencode

from renderers.inlining import MARK
from renderers.markup.spelt_urls import find_urls
from renderers.markup.tokens import Token, replace_spans, tokenise
from renderers.markup.urls import parameter_names
from renderers.skeleton import HOLE, splice
from renderers.text import link_note

#: Names and values.
LinkParameters = tuple[tuple[str, str], ...]

_HREF = re.compile(
    r"""(\shref\s*+=\s*+(["'])?\s*+)(https?://.*?)(?=(?(2)\s*+\2|(?:\s|\Z)))""", re.I | re.S
)
_WEB = re.compile(r"https?://", re.I)
#: A provider fills these in, so they are values too.
_PROVIDER_TAG = re.compile(r"\{[{%]|\*\||<%|%%|\[\[|\$\{")
#: After a URL in a sentence, what may as well be more of it, as in `/wiki/東京の歴史`, `/☃/a` and
#: `/a|b`. Parameters in the middle would break the link.
_MAY_GO_ON = re.compile(r"(?<![a-zA-Z0-9\0À-ɏ])\w|\|\w|[^\s!-~]{1,99}+[\w-]{0,99}+/")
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
    text: str, parameters: LinkParameters, structural: Iterable[tuple[int, str]], html: bool
) -> str:
    """`text` has holes. A link is left alone if it is a value, or if a value holds its query."""

    # The template's own text makes `{{ site }}/orders` a link, but `{{ url }}` may be signed.
    text = _SITE_WITHOUT_PATH.sub("", splice(text, structural))
    text = _tag_anchors(text, parameters) if html else _tag_spelt_urls(text, parameters)
    return text.replace(_QUERY, "").replace(_SITE, "")


def tagged_link_note(parameters: LinkParameters, label: str, url: str) -> str:
    """What the text says after a label. One that spells out its URL only gains the parameters."""
    address, mark, anchor = url.partition("#")
    for pair in reversed(urlencode(parameters, quote_via=quote).split("&")):
        if address.endswith((f"?{pair}", f"&{pair}")):
            address = address[: -len(pair) - 1]
    if label == address and not mark:
        return url.removeprefix(label)
    return link_note(label, address + mark + anchor) and link_note(label, url)


def _tag_anchors(html: str, parameters: LinkParameters) -> str:
    def tagged(href: re.Match[str]) -> str:
        return href[1] + _tagged(href[3], parameters, "&amp;")

    def rewritten(link: Token) -> str:
        return link.rewritten(_HREF.sub(tagged, link.attributes, 1))

    links = (t for t in tokenise(html) if t.name in ("a", "area") or t.name.startswith("v:"))
    return replace_spans(html, ((link.start, link.end, rewritten(link)) for link in links))


def _tag_spelt_urls(text: str, parameters: LinkParameters) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in find_urls(text):
        # A provider's tag has characters that end a URL, so it shows only in what follows.
        in_doubt = _PROVIDER_TAG.search(text, start, end + 3) or _MAY_GO_ON.match(text, end)
        if _WEB.match(text, start) and not in_doubt:
            pieces += text[position:start], _tagged(text[start:end], parameters, "&")
            position = end
    return "".join(pieces) + text[position:]


def _tagged(url: str, parameters: LinkParameters, separator: str) -> str:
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
    added = {name: value for name, value in parameters if name.lower() not in present}
    if not added or _PROVIDER_TAG.search(url):
        return url
    lead = "?" if "?" not in address else separator * (query[-1:] not in "&")
    return address + lead + urlencode(added, quote_via=quote).replace("&", separator) + anchor
