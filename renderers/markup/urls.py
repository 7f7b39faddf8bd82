"""Writing values into a URL.

The rule: whatever the values are, the template's own text stays in the part of the URL where its
author wrote it. A value is percent-encoded where that keeps it in its part, and refused where
nothing would. One that ends the URL may bring the rest of it.
"""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from markupsafe import Markup

from renderers.errors import TemplateRenderError
from renderers.markup.entities import unescape_attribute
from renderers.skeleton import HOLE, Raw, Unfilled, UrlEncoded, well_formed

#: These mean nothing special in a query, so an address or a path stays readable.
_SAFE = ":/@,"
NEEDS_NO_ENCODING = re.compile(rf"[\w.~{_SAFE}-]*+", re.A)
_ENCODED = re.compile(r"(?=[^%]*+%)(?:[\w.~+/*!'()-]++|%[0-9A-Fa-f]{2})++", re.A)
#: A lone `&` is not enough, since "R&D=" is no URL.
_OPEN_PARAMETER = re.compile(r"(?:\?|(?:\A|[?=][^\s&]*+)&(?:amp;)?)[\w.\[\]-]++=\Z")
_FURTHER_PARAMETERS = re.compile(r"(?:&[\w.\[\]-]++=[^&#\s]*+)++|#[\w/-]++")
#: What ends a parameter's value. A name and `=` may follow, which start the next one.
_PARAMETER = re.compile(r"[?&#](?:amp;)?(?:([^?&#=\s]*+)=)?")

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*+:", re.I)
#: Schemes that have a recipient where others have a host and a path.
_RECIPIENT = re.compile(r"(?:mailto|tel|sms):", re.I)
_IN_HOST = re.compile(r"(?:[\w+.-]++:)?//([^/?#]*+)")
_WHOLE_HOST = re.compile(r"(?!www\.[^.]++\Z).+\.[a-z]{2,}|localhost|.+:\d++", re.I)
_FILE = r"\.(?:html?|php|aspx?|pdf|png|jpe?g|gif|svg|webp|css|json|csv|ics|txt|xml)(?![\w.-])"
#: The template's text goes on with more of the host, or with a user's name.
_MORE_HOST = re.compile(rf"(?![^/?#]*{_FILE})\0*+(?:[.:-]|[\w-]++\.)", re.I)
_MORE_USER = re.compile(r"[^/?#@]*+@")
#: The template's text goes on as if the values had started a query, or it starts the anchor.
_MORE_QUERY = re.compile(r"\0*+(?:&?[\w.\[\]\0-]*+=|&\0*+(?:[&#]|\Z)|#)")
_NEXT_PARAMETER = re.compile(r"\0*+(?:[\w.\[\]-]++=|[&#]|\Z)")
#: A path that stands in an anchor or a query, as in `/#/orders` and `/login?next=/orders`.
_INNER_PATH = re.compile(r"(?:#!?|[?=])(?:(?:/|https?:)[^?&#]*+)?\Z")
_PARENT_FOLDER = re.compile(r"(?:\A|[/\\])(?:\.|%2e){2}(?:[/\\]|\Z)", re.I)
_LACKS_ITS_START = re.compile(r"/(?!/)|\?|://|\w++[/?]")
_SEGMENT = re.compile(r"[^/?#]*+")
_PATH = re.compile(r"[^?#]*+")
_MORE_PATH = re.compile(r"[\w.-]*+[/?#]")
_OPEN_SEGMENT = re.compile(r"(?:\A/\w[^\s?#]*/|://[^\s/]*+/[^\s?#]*+)\Z")
_OPEN_MAIL_FIELD = re.compile(r"[?&](?:subject|body)=[^&]*+\Z")

#: Parsers drop or end at white space, and a mail client's search for links ends at these too.
_ENDS_A_URL = r"""\s\0-\x1f\x7f"<>#"""
_LEAVES_QUERY = re.compile(f"[{_ENDS_A_URL}]")
_LEAVES_PATH = re.compile(rf"[{_ENDS_A_URL}?\\]")
_LEAVES_RECIPIENT = re.compile(r"[?#\r\n]")
_BLANK = re.compile(r"""[\s"<>]""")
_DROPPED = str.maketrans("", "", "\t\r\n")
#: No decision reads more of a URL's text than this.
_REACH = 300


def place_values(texts: Sequence[str], values: Sequence[str]) -> list[str]:
    """The `values` as they go between the `texts` of one URL.

    An error's `occurrence` is the index of the value at fault.
    """
    placed, url, template = [], texts[0], HOLE.join(texts).rstrip(HOLE)
    offset = 0
    for index, (value, name) in enumerate(zip(values, parameter_names(texts), strict=True)):
        offset += len(texts[index]) + 1
        later = template[offset : offset + _REACH]
        try:
            placed.append(_placed(url, texts[index], value, later, name is not None))
        except TemplateRenderError as error:
            error.occurrence = index
            raise
        url = _abridged(url + _characters(placed[-1]) + texts[index + 1])
    if values and not texts[0] and not values[0].strip() and _LACKS_ITS_START.match(url):
        raise TemplateRenderError("a value is empty", occurrence=0)
    return placed


def parameter_names(texts: Sequence[str]) -> list[str | None]:
    """For each hole between the `texts` of a URL, the parameter whose value it is in, if any."""
    url = HOLE.join(texts)
    names: list[str | None] = []
    name, position = None, 0
    for found in _PARAMETER.finditer(url) if "=" in url else ():
        names += [name] * url.count(HOLE, position, found.start()) + [None] * found[0].count(HOLE)
        # A `?` in a value, as in `next=/find?{{ query }}`, does not end it.
        name = name if found[0] == "?" else found[1]
        position = found.end()
    return names + [name] * url.count(HOLE, position)


def _as_parameter(value: str) -> str:
    """`value` percent-encoded, unless it is so already or its author marked it raw."""
    if isinstance(value, Raw | UrlEncoded | Unfilled):
        return value
    text = _characters(value)
    if _ENCODED.fullmatch(text) and "\ufffd" not in unquote(text):
        return value
    return UrlEncoded(quote(well_formed(text), _SAFE))


def _opens_parameter(text: str) -> bool:
    """Whether it ends as `/reset?token=` does."""
    return text.endswith("=") and bool(_OPEN_PARAMETER.search(text[-200:]))


def is_in_url(before: str, after: str) -> bool:
    """Whether a value that a template joins to these strings is inside a URL."""
    before = before[-_REACH:]
    if _opens_parameter(before) or _RECIPIENT.fullmatch(before) or _OPEN_MAIL_FIELD.search(before):
        return True
    if before.endswith("://"):
        return bool(after)
    return bool(_MORE_PATH.match(after) and _OPEN_SEGMENT.search(before))


def joined_value(before: str, value: str, after: str) -> str:
    """A value for which `is_in_url` holds. Once joined, it could not be told from the text."""
    before = _abridged(before)
    if _OPEN_MAIL_FIELD.search(before):
        return _as_parameter(value)
    try:
        return _placed(before.split()[-1], before, value, after, _opens_parameter(before))
    except TemplateRenderError as error:
        raise misplaced(error.message, "a joined string") from None


def misplaced(problem: str, where: str) -> TemplateRenderError:
    advice = "Pass a value, or put what needs it in a condition"
    if not problem.endswith(("empty", "None")):
        advice = "Pass a value that fits there, or build the whole URL in your code"
    message = f"{problem}, so the URL in {where} would lead nowhere, or to the wrong place"
    return TemplateRenderError(f"{message}. {advice}")


def _placed(url: str, own: str, value: str, later: str, is_parameter: bool) -> str:
    """`url` is all that comes before the value, and `own` the template's text at the end of it."""
    if isinstance(value, Raw):
        return value
    text = _characters(value)
    if (is_parameter and not url.endswith("&")) or _opens_parameter(url):
        return value if _adds_parameters(url, own, text, later) else _as_parameter(value)
    starts_parameter = url.endswith(("?", "&"))
    if later.startswith("=") and starts_parameter:
        return _as_parameter(value)
    if _RECIPIENT.match(url) and "?" in url and own and not starts_parameter:
        # A subject such as "Order #" or "Q&A: " goes on, whatever a URL's grammar says.
        return _as_parameter(value)
    if _RECIPIENT.match(url) and "?" not in url:
        is_query = text.startswith("?") and url[-1].isalnum() and not later
        fitted = text if is_query else _encoded(_LEAVES_RECIPIENT, text)
    elif host := _IN_HOST.fullmatch(url):
        fitted = _in_host(host[1], own, text, later)
    elif not url or later.startswith("://"):
        fitted = _as_start(text, later)
    else:
        fitted = _in_path_or_query(url, text, later)
    return value if fitted == text else fitted


def _adds_parameters(url: str, own: str, text: str, later: str) -> bool:
    """As the value is meant to in `?id=7{{ tracking }}` and `?id=7{{ separator }}page=2`."""
    if _RECIPIENT.match(url) or (own and not own[-1].isalnum()):
        return False
    if text == "&":
        return bool(_NEXT_PARAMETER.match(later))
    is_further = _FURTHER_PARAMETERS.fullmatch(text) and not url.endswith("=")
    return bool(is_further) and (not later or text[0] == "&")


def _as_start(text: str, later: str) -> str:
    if later.startswith("://") and not re.fullmatch(r"[a-zA-Z0-9+.-]*+", text):
        raise TemplateRenderError("a value before :// is not a scheme")
    if later.startswith("/") and later[1:2] != "/" and re.fullmatch(r"\s*+\w*+:?/++\s*+", text):
        raise TemplateRenderError("a value has no host")
    if re.match(r"&[\w-]++=", later) and _SCHEME.match(text) and not re.search("[?#]", text):
        raise TemplateRenderError("a value has no query for the & after it to add to")
    return _with_path(text, later)


def _in_host(host: str, own: str, text: str, later: str) -> str:
    if _MORE_USER.match(later):
        return quote(well_formed(text), "%")
    if _MORE_HOST.match(later):
        if not re.fullmatch(r"[\w.-]*+|\[[0-9a-fA-F:]++\]", text):
            raise TemplateRenderError("a value in the host name has more than a name in it")
        if not text and host[-1:] in "." and later[0] in ".:":
            raise TemplateRenderError("a value is empty")
        return text
    added = _SEGMENT.match(text)[0]  # type: ignore[index]
    is_complete = own and _WHOLE_HOST.fullmatch(host)
    if (is_complete and not re.fullmatch(r"(?::\d++)?", added)) or (host and "@" in added):
        raise TemplateRenderError("a value would change the host name")
    if not host and later and not added.strip("\\ \t\r\n") and (text or later[0] != HOLE):
        raise TemplateRenderError("a value has no host")
    return _with_path(text, later)


def _with_path(text: str, later: str) -> str:
    """For a value that may be a whole URL or path. Encoding that would give a dead link."""
    if not later:
        return text
    text = text.strip()
    if not _INNER_PATH.search(text[-_REACH:]) and "#/" not in text:
        if "#" in text:
            raise TemplateRenderError("a value has an anchor, which would take in what follows it")
        if "?" in text and not _MORE_QUERY.match(later):
            raise TemplateRenderError("a value has a query, which would take in what follows it")
    return _encoded(_BLANK, text)


def _in_path_or_query(url: str, text: str, later: str) -> str:
    if later:
        may_have_query = "?" in url or _MORE_QUERY.match(later)
        text = _encoded(_LEAVES_QUERY if may_have_query else _LEAVES_PATH, text)
    if url == "/" and text.startswith(("/", "\\")):
        raise TemplateRenderError("a value would change the host name")
    if "?" not in url and "#" not in url and text:
        around = url.rpartition("/")[2] + text + _SEGMENT.match(later)[0]  # type: ignore[index]
        path = _PATH.match(around.translate(_DROPPED))[0].rstrip()  # type: ignore[index]
        if _PARENT_FOLDER.search(path) or path.lower() in (".", "%2e"):
            raise TemplateRenderError("a value in the path is . or .., which a browser takes out")
    return text


def _encoded(unsafe: re.Pattern[str], text: str) -> str:
    return unsafe.sub(lambda found: quote(found[0], ""), text)


def _characters(value: str) -> str:
    return unescape_attribute(str(value)) if isinstance(value, Markup) else value


def _abridged(url: str) -> str:
    """Without the middle of a long URL, so that a loop which writes one takes linear time."""
    if len(url) <= 3 * _REACH:
        return url
    middle = url[_REACH:-_REACH]
    return url[:_REACH] + "".join(mark for mark in "/?#" if mark in middle) + url[-_REACH:]
