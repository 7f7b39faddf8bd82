"""The scan that tells where each hole of a skeleton stands."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from renderers.markup.entities import unescape
from renderers.markup.patterns import CSS_COMMENT
from renderers.markup.spelt_urls import find_urls, may_have_url_with_hole
from renderers.markup.tokens import ATTRIBUTE, SPACE, Audience, Token, Tokeniser, replace_spans
from renderers.skeleton import HOLE


class Kind(Enum):
    """The kinds of place that a value can be printed in. Each has its own escaping."""

    TEXT = "text"
    ATTRIBUTE = "an attribute"
    URL = "a URL"
    CSS = "CSS"
    CSS_STRING = "a CSS string"
    CSS_URL = "a CSS url()"
    JSON = "JSON"
    JSON_STRING = "a JSON string"
    COMMENT = "a comment"
    TAG_NAME = "the name of an element"
    TAG = "a tag, outside any attribute's value"
    SCRIPT = "a script or an event handler"


class Place(NamedTuple):
    kind: Kind
    element: str = ""
    attribute: str = ""
    #: Inside an Outlook conditional comment.
    conditional: bool = False
    #: After the `?` of a URL.
    in_query: bool = False


@dataclass(frozen=True, slots=True)
class Landing:
    """Where one printed value stands in the HTML."""

    value: str
    place: Place
    raw: bool


class Url(NamedTuple):
    """A URL with values in it."""

    first_hole: int
    #: The template's text around its holes.
    texts: list[str]
    #: It may hold several URLs, as `srcset` does.
    several: bool = False

    @property
    def has_open_scheme(self) -> bool:
        """Whether the values can decide its scheme."""
        return self.several or not _SETTLED_SCHEME.match(self.texts[0])


@dataclass(frozen=True, slots=True)
class Scan:
    #: The skeleton's text, with quotes put around unquoted attributes that have a hole.
    text: str
    places: tuple[Place, ...]
    urls: tuple[Url, ...]


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("␣", SPACE), re.S | re.I | re.A)


#: Plain tags without holes, which are nearly all of a document.
_PLAIN_TAG = r"""</?[a-z][^>"'\0]*+(?:(?<==)"[^"<\0]*+"[^>"'\0]*+)*+>"""
# In an `<svg>`, what a `<title>` holds is markup. Escaping for that is safe in any other too.
_tokenise = Tokeniser(raw_text=("style", "script"), skip=_PLAIN_TAG)

_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_CSS_TOKEN = _compile(
    rf"(?:url\([␣]*+|@import[␣]*+(?=[\"']))(?P<url>{_STRING}|[^)]*+)"
    rf"|(?P<string>{_STRING}|{CSS_COMMENT})|\\[^\0]|\0"
)
_JSON_TOKEN = _compile(r'"(?:[^"\\]|\\.)*+"?|\0')
_JSON_TYPE = _compile(r"""[␣]type[␣]*+=[␣"']*+application/(?:[\w.-]++\+)?json""")

_URL_ATTRIBUTE = _compile(
    r"(?:.*[:-])?(?:href|src|url)|action|formaction|background|poster|cite|data|longdesc|usemap"
    r"|manifest|codebase|dynsrc|lowsrc"
)
_URL_LISTS = {"srcset", "imagesrcset", "ping"}
_SETTLED_SCHEME = _compile(r"https?:|mailto:|tel:|cid:|[/#?]")


def scan(text: str, check_time: Callable[[], None]) -> Scan:
    scanner = _Scanner(check_time)
    text = scanner.markup(text) if HOLE in text else text
    return Scan(text, tuple(scanner.places), tuple(scanner.urls))


def is_url(attribute: str) -> bool:
    return bool(_URL_ATTRIBUTE.fullmatch(attribute))


def urls_in_text(text: str, first: int = 0) -> Iterator[Url]:
    """The URLs with values in a stretch of text, whose holes are counted from `first`."""
    position = 0
    for start, end in find_urls(text):
        first += text.count(HOLE, position, start)
        position = start
        if len(texts := text[start:end].split(HOLE)) > 1:
            yield Url(first, texts)


class _Scanner:
    def __init__(self, check_time: Callable[[], None]) -> None:
        self.check_time = check_time
        self.places: list[Place] = []
        self.urls: list[Url] = []
        self.conditional = False

    def add(self, text: str, kind: Kind, element: str = "", attribute: str = "") -> None:
        self.check_time()
        if count := text.count(HOLE):
            self.places += [Place(kind, element, attribute, self.conditional)] * count

    def text(self, text: str) -> None:
        """A link that is spelt out for the reader to copy needs the same care as its `href`."""
        if not self.conditional and may_have_url_with_hole(text):
            self.urls += urls_in_text(text, len(self.places))
        self.add(text, Kind.TEXT)

    def markup(self, html: str) -> str:
        edits = []
        position, last_hole = 0, html.rfind(HOLE)
        for token in _tokenise(html):
            self.text(html[position : token.start])
            if token.name and HOLE in token.text:
                edits.append((token.start, token.end, self.tag(token)))
            elif not token.name:
                self.add(token.text, Kind.COMMENT if token.text.startswith("<!--") else Kind.TAG)
            if token.end_tag or token.content:
                self.raw_text(token)
                self.add(token.end_tag, Kind.TAG, token.name)
            position, self.conditional = token.end, token.audience is Audience.OUTLOOK
            if position > last_hole:
                break
        else:
            self.text(html[position:])
        return replace_spans(html, edits)

    def raw_text(self, tag: Token) -> None:
        if HOLE not in tag.content:
            return
        if tag.name == "style":
            self.css(tag.content, "style", "")
        elif _JSON_TYPE.search(tag.text):
            for token in _JSON_TOKEN.findall(tag.content):
                if token.startswith(('"https://', '"http://', f'"{HOLE}/')):
                    self.urls += urls_in_text(token, len(self.places))
                self.add(token, Kind.JSON if token == HOLE else Kind.JSON_STRING, "script")
        else:
            self.add(tag.content, Kind.SCRIPT, "script")

    def tag(self, tag: Token) -> str:
        self.add(tag.name, Kind.TAG_NAME, tag.name)
        element = tag.name.replace(HOLE, "")
        redirects = element == "meta" and "refresh" in tag.text.lower()

        def attribute(found: re.Match[str]) -> str:
            if HOLE not in found[0]:
                return found[0]
            self.add(found[1], Kind.TAG, element)
            value = found[2] or ""
            if HOLE not in value:
                return found[0]
            name = found[1].lower().replace(HOLE, "")
            if value[0] in "\"'":
                self.value(value[1:].removesuffix(value[0]), element, name, redirects)
                return found[0]
            # Without quotes, even an empty value would take the next attribute for its own.
            closer = "/" if element.startswith("mj-") and value.endswith("/") else ""
            value = value.removesuffix(closer).replace('"', "&quot;")
            self.value(value, element, name, redirects)
            return f'{found[1]}="{value}"{closer}'

        return tag.rewritten(ATTRIBUTE.sub(attribute, tag.attributes))

    def value(self, text: str, element: str, name: str, redirects: bool) -> None:
        several = name in _URL_LISTS or redirects or element in ("animate", "set")
        if name.startswith("on") or name == "srcdoc" or (element == "script" and is_url(name)):
            self.add(text, Kind.SCRIPT, element, name)
        elif name == "style":
            self.css(unescape(text), element, name)
        elif several or is_url(name):
            self.url(text, Place(Kind.URL, element, name, self.conditional), several)
        else:
            self.add(text, Kind.ATTRIBUTE, element, name)

    def url(self, text: str, place: Place, several: bool = False) -> None:
        self.check_time()
        self.urls.append(Url(len(self.places), text.split(HOLE), several))
        address, _, query = text.partition("?")
        self.places += [place] * address.count(HOLE)
        self.places += [place._replace(in_query=True)] * query.count(HOLE)

    def css(self, text: str, element: str, attribute: str) -> None:
        for token in _CSS_TOKEN.finditer(text):
            if HOLE not in token[0]:
                continue
            if token["url"]:
                place = Place(Kind.CSS_URL, element, attribute, self.conditional)
                self.url(token["url"].strip("\"'"), place)
            else:
                kind = Kind.CSS_STRING if token["string"] else Kind.CSS
                self.add(token[0], kind, element, attribute)
