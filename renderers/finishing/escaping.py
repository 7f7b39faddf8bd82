"""How a value is written in each kind of place, or why it is refused there."""

import json
import re
from collections.abc import Callable

from markupsafe import Markup

from renderers.errors import TemplateRenderError
from renderers.finishing.places import Kind, Place
from renderers.markup.entities import Escape, html_escaper, unescape, unescape_attribute
from renderers.skeleton import Raw

# Python 3.11 takes longer to look up an enum's member than to escape a value.
TEXT, _COMMENT = Kind.TEXT, Kind.COMMENT
_BY_ENTITIES = (TEXT, Kind.ATTRIBUTE, Kind.URL, _COMMENT)

_IGNORED_IN_URL = re.compile(r"[\0-\x20\x7f-\xa0\xad\s\u200b-\u200f\u2060\ufeff]++")
_RUNS_CODE = r"(javascript|vbscript|data(?!:image/)):"
# Opened as a page, and not shown as a picture, an SVG runs its scripts.
_RUNS_CODE_AS_PAGE = r"(javascript|vbscript|data(?!:image/(?!svg))):"
_PAGE_ELEMENTS = ("iframe", "frame", "embed", "object", "meta", "animate", "set")
#: What comes before each URL of a `srcset`, an animation's `values` or a refresh.
_IN_LIST = r"""(?:\A[\d.]*+|[,;])(?:url=)?["']?"""
#: By whether the URL is opened as a page, and whether there are several.
_UNSAFE_URL = {
    (page, several): re.compile((_IN_LIST if several else r"\A") + scheme)
    for page, scheme in ((False, _RUNS_CODE), (True, _RUNS_CODE_AS_PAGE))
    for several in (False, True)
}

_CSS_FUNCTIONS = (
    "rgba?|hsla?|hwb|(?:ok)?l(?:ab|ch)|color(?:-mix)?|light-dark|calc|min|max|clamp|var"
    "|(?:repeating-)?(?:linear|radial|conic)-gradient|rotate|scale|translate[xy]?|skew[xy]?"
    "|blur|brightness|contrast|drop-shadow|grayscale|invert|cubic-bezier|steps|repeat|minmax|env"
    "|format|local"
)
# After other text, as in `#url(`, an unquoted URL is read as ordinary CSS. So it has nothing that
# would then open a comment or a block.
_CSS_VALUE_TOKEN = re.compile(
    rf"""url\([ ]*+(?P<url>"[^"\\<>\n\r\f]*+" | '[^'\\<>\n\r\f]*+'
        | [^\s"'()\\<>*{{}}\[\]]*+)[ ]*+\)
    | (?P<open>(?:{_CSS_FUNCTIONS}|(?<=[\s(*/+]))\() | (?P<close>\))
    | "[^"\\<>;{{}}\n\r\f]*+" | '[^'\\<>;{{}}\n\r\f]*+'
    | [\w-]++ | [\s\#%.,:+!] | [^\0-\x7f] | /(?=[^*]) | (?<=[^/])\*(?=[^/])""",
    re.X | re.I,
)
#: No real value has more, and reading this many takes no time to speak of.
_MOST_CSS_TOKENS = 2000
_CONTROLS = "".join(map(chr, range(0x20)))
_SPECIAL_IN_CSS_STRING = {ord(c): f"\\{ord(c):06x} " for c in _CONTROLS + "\"'\\<>&*;{}"}
_SPECIAL_IN_CSS_URL = {ord(c): f"%{ord(c):02X}" for c in _CONTROLS + " \"'\\<>(){}"}
_SPECIAL_IN_JSON = str.maketrans({c: f"\\u{ord(c):04x}" for c in "<>&'\u2028\u2029"})
_JSON_SCALAR = re.compile(r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?|true|false|null")
# A dash at either end could join the template's own to make `-->`.
_CLOSING_DASH = re.compile(r"(?<![^-])-|-(?=!?\Z)")


_escape_but_ampersands = html_escaper({"&": "&"})


def text_of(value: str, place: Place) -> str:
    """The characters that a value stands for: markup has its entities read."""
    if not isinstance(value, Markup):
        return value
    return (unescape if place.kind is TEXT else unescape_attribute)(str(value))


def keeps_tags(place: Place, markup: str) -> bool:
    """Whether the tags in a markup value are tags in this place, or just characters."""
    return place.kind is TEXT or (isinstance(markup, Raw) and not place.attribute)


def escape_at(place: Place, value: str, escape: Escape) -> str:
    """`value` as it is written in `place`. URLs need `check_url` too."""
    kind = place.kind
    if kind in _BY_ENTITIES:
        if not isinstance(value, Markup):
            written = escape(value)
        else:
            written = str(value) if kind is TEXT else _unquoting(value)
    elif isinstance(value, Raw):
        written = _unquoting(value) if place.attribute else str(value)
    elif kind is Kind.JSON and isinstance(value, Markup) and _is_json(str(value)):
        written = str(value).translate(_SPECIAL_IN_JSON)
    else:
        written = _WRITERS[kind](text_of(value, place), place)
        if place.attribute:
            written = escape(written)
    if kind is _COMMENT or (place.conditional and kind in (Kind.TEXT, Kind.TAG)):
        written = _CLOSING_DASH.sub("&#45;", written).replace("[", "&#91;")
        return "&#33;" + written[1:] if written.startswith("!") else written
    return written


def check_url(url: str, place: Place, several: bool = False) -> None:
    """Refuse a URL that would run code, reading it as leniently as any client might."""
    url = _IGNORED_IN_URL.sub("", unescape(url)).lower()
    page = place.attribute.endswith(("href", "action")) or place.element in _PAGE_ELEMENTS
    if found := _UNSAFE_URL[page, several].search(url):
        raise TemplateRenderError(
            f"a value would make a {found[1]}: URL{_naming(place)}", phase="escape"
        )


def css_value(text: str, place: Place) -> str:
    """`text`, if it is made of what CSS values are made of, and closes all that it opens."""
    position = depth = 0
    for _ in range(_MOST_CSS_TOKENS):
        if depth < 0 or not (token := _CSS_VALUE_TOKEN.match(text, position)):
            break
        position = token.end()
        depth += bool(token["open"]) - bool(token["close"])
        if token["url"]:
            check_url(token["url"].strip("\"'"), place)
    if position < len(text) or depth:
        raise _refusal(
            f"a value{_naming(place)} is not one CSS value, and could end its declaration"
        )
    return text


def _unquoting(markup: str) -> str:
    return _escape_but_ampersands(str(markup))


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _css_string(text: str, place: Place) -> str:
    written = text.translate(_SPECIAL_IN_CSS_STRING)
    # In a comment, a slash could follow the template's own star.
    return "\\00002f " + written[1:] if written.startswith("/") else written


def _css_url(text: str, place: Place) -> str:
    return text.translate(_SPECIAL_IN_CSS_URL)


def _json_string(text: str, place: Place) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1].translate(_SPECIAL_IN_JSON)


def _json(text: str, place: Place) -> str:
    return text if _JSON_SCALAR.fullmatch(text) else f'"{_json_string(text, place)}"'


def _tag_name(text: str, place: Place) -> str:
    # Digits give `<h2>` or mere text, and no element has `<` in its name.
    harmless = text.isdigit() or (text.isalnum() and "<" in place.element)
    return text if harmless and text.isascii() else _nothing(text, place)


def _nothing(text: str, place: Place) -> str:
    if text:
        raise _refusal(f"a value is printed in {place.kind.value}, where no escaping is safe")
    return text


_WRITERS: dict[Kind, Callable[[str, Place], str]] = {
    Kind.CSS: css_value,
    Kind.CSS_STRING: _css_string,
    Kind.CSS_URL: _css_url,
    Kind.JSON: _json,
    Kind.JSON_STRING: _json_string,
    Kind.TAG_NAME: _tag_name,
    Kind.TAG: _nothing,
    Kind.SCRIPT: _nothing,
}


def _naming(place: Place) -> str:
    return f" in <{' '.join(filter(None, (place.element, place.attribute)))}>"


def _refusal(problem: str) -> TemplateRenderError:
    # A skeleton does not tell which engine printed a value, and a layout may have another.
    return TemplateRenderError(
        f"{problem}. If it is your own and never a recipient's, mark it raw: |safe in Jinja, "
        "Liquid and Nunjucks, {{{ }}} in Handlebars and Mustache, <%- in EJS, <%~ in Eta, "
        "!= in Pug",
        phase="escape",
    )
