"""The built-in helpers for what an application's users wrote: `markdown` and `clean_html`."""

import re
from copy import copy
from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

from renderers.errors import TemplateLimitError
from renderers.limits import Budget, Limits
from renderers.markup.entities import unescape
from renderers.runtime.run import CURRENT_RUN
from renderers.skeleton import well_formed

if TYPE_CHECKING:
    from nh3 import Cleaner

_TAGS = (
    "a abbr b blockquote br code del div em h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre s "
    "small strike strong sub sup table tbody td tfoot th thead tr u ul"
)
_WITH_THEIR_CONTENT = "script style title textarea template svg math iframe noscript select"
_ATTRIBUTES = {
    "a": {"href", "title"},
    "abbr": {"title"},
    "img": {"src", "alt"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
#: Neither can then make the email wider.
_STYLES = {"img": {"style": "max-width:100%"}, "pre": {"style": "white-space:pre-wrap"}}
_URLS = {
    "src": re.compile(r"https?://[^\s/]", re.I),
    "href": re.compile(r"https?://[^\s/]|(?:mailto|tel):\S", re.I),
}
_NO_PICTURE = re.compile(r'<img(?![^>]* src=")(?: [\w-]+="[^"]*")*>')
_TAG = re.compile(r"<[^<>]*+>")


def markdown(text: object) -> Markup:
    """Markdown as HTML that is safe in an email. HTML in it stays text."""
    from renderers.markdown.parser import parse, to_html

    source = _text(text)
    try:
        tokens = parse(source, _budget(), by_user=True)
    except TemplateLimitError as error:
        return _as_plain_text(source, error)
    return clean_html(to_html(tokens, by_user=True).rstrip())


def clean_html(html: object) -> Markup:
    """HTML without anything that could restyle, hide or break the email around it."""
    from selectolax.lexbor import LexborHTMLParser

    from renderers.finishing.nesting import check_nesting

    source = _text(html)
    budget = copy(_budget())
    budget.limits = _shallower(budget.limits)
    try:
        check_nesting(source, budget)
    except TemplateLimitError as error:
        return _as_plain_text(unescape(_TAG.sub(" ", source)), error)
    clean = _cleaner(_TAGS).clean(source)
    # An item outside any list would end an item of the email's own.
    if "<li>" in clean and LexborHTMLParser(clean).css_first(":not(ul, ol) > li"):
        clean = _cleaner(_TAGS.replace(" li ", " ")).clean(clean.replace("</li>", "</li><br>"))
    return Markup(_NO_PICTURE.sub("", clean) if "<img" in clean else clean)


HELPERS = {"markdown": markdown, "clean_html": clean_html}


def _text(value: object) -> str:
    return "" if value is None else well_formed(str(value))


def _budget() -> Budget:
    run = CURRENT_RUN.get(None)
    return run.budget if run else Budget(Limits())


@lru_cache(8)
def _shallower(limits: Limits) -> Limits:
    """Most of `markup_depth` is left for the email around a user's HTML."""
    return replace(limits, markup_depth=limits.markup_depth // 4 or 1)


def _as_plain_text(text: str, error: TemplateLimitError) -> Markup:
    """One user's deep nesting must not keep the email from being sent."""
    if error.limit != "markup_depth":
        raise error
    return escape(text)


@cache
def _cleaner(tags: str) -> "Cleaner":
    from nh3 import Cleaner

    return Cleaner(
        tags=set(tags.split()),
        clean_content_tags=set(_WITH_THEIR_CONTENT.split()),
        attributes={"*": set(), **_ATTRIBUTES},
        attribute_filter=_only_remote_urls,
        set_tag_attribute_values=_STYLES,
        link_rel=None,
    )


def _only_remote_urls(element: str, attribute: str, value: str) -> str | None:
    return value if attribute not in _URLS or _URLS[attribute].match(value) else None
