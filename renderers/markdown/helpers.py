"""The built-in helpers for what an application's users wrote: `markdown` and `clean_html`."""

import re
from copy import copy
from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

from renderers.errors import TemplateLimitError
from renderers.finishing.nesting import check_nesting
from renderers.limits import Budget, Limits
from renderers.markup.entities import unescape
from renderers.markup.tokens import Audience, Kind, Tokeniser, is_self_closed
from renderers.runtime.run import CURRENT_RUN
from renderers.skeleton import well_formed

if TYPE_CHECKING:
    from nh3 import Cleaner

_TAGS = (
    "a abbr b blockquote br code del div em h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre s "
    "small strike strong sub sup table tbody td tfoot th thead tr u ul"
)
_ALLOWED = frozenset(_TAGS.split())
_WITH_THEIR_CONTENT = {"script", "style", "title", "textarea", "template", "svg", "math", "iframe"}
_WITH_THEIR_CONTENT |= {"noscript", "select"}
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
_ITEM_IN_LIST = re.compile(r"<(?:[uo]l|/li)>\s*+<li>")
_TAG = re.compile(r"<[^<>]*+>")
#: A row of dashes, and the rows up to the next empty line.
_TABLE = re.compile(r"^((?=.*\|)(?=.*-)[ \t>|:-]++)\r?$((?:\n.*\S.*+)*+)", re.M)
#: Markdown is several times slower to read than HTML, so it gets a part of `source_size`.
_MARKDOWN_SHARE = 4
#: Tags times characters. Below this, no shape of HTML is costly to parse.
_HARMLESS_WORK = 1_000_000
#: Nor is any of this length that has too few tags to nest deeply.
_HARMLESS_LENGTH = 5000
#: For each of these, nh3 searches the rest of its text, and cannot be interrupted.
_SLOW_TO_WRITE = re.compile("[&\x80-\xbf]")
#: Those times characters, for about a third of a second.
_MOST_SEARCHING = 10**10
#: What each of these costs in Markdown, with the later steps: a line, a bracket that may open a
#: link or an image, the marker of an item or a quotation, emphasis, and any other sign.
_SECONDS = (
    (re.compile(r"[^\r\n][\r\n]|\[|!(?=\[)"), 4e-5),
    (re.compile(r">|(?<![^\s>])(?:[-+*]|\d{1,9}+[.)])\s"), 2e-5),
    (re.compile("[*_~]"), 1e-5),
    (re.compile(r"[]!#$%&+:<=@\\^`{}-]"), 4e-6),
)
_SECONDS_PER_ELEMENT = 2e-5
#: The lines of Markdown that keep their breaks when it is shown as plain text.
_MOST_BREAKS = 2000


def markdown(text: object) -> Markup:
    """Markdown as HTML that is safe in an email. HTML in it stays text."""
    from renderers.markdown.parser import parse, to_html

    budget = _budget()
    source = _text(text, budget.limits, _MARKDOWN_SHARE)
    cells = _table_cells(source)
    seconds = sum(len(sign.findall(source)) * each for sign, each in _SECONDS)
    if cells > _most_growth(source) // 10 or not _afford(seconds + cells * _SECONDS_PER_ELEMENT):
        return _as_typed(source)
    try:
        tokens = parse(source, budget, by_user=True)
    except TemplateLimitError as error:
        if error.limit != "markup_depth":
            raise
        return _as_typed(source)
    # A reference's URL is written once, and copied to every use.
    links = (link.attrs.values() for token in tokens for link in token.children or ())
    if sum(len(str(value)) for values in links for value in values) > _most_growth(source):
        return _as_typed(source)
    return _cleaned(to_html(tokens, by_user=True).rstrip(), budget)


def clean_html(html: object) -> Markup:
    """HTML without anything that could restyle, hide or break the email around it."""
    budget = _budget()
    source = _text(html, budget.limits)
    tags = source.count("<")
    if not _afford(max(tags - source.count("</"), tags // 2) * _SECONDS_PER_ELEMENT):
        return _as_plain_text(source)
    if tags * len(source) > _HARMLESS_WORK:
        source = _only_allowed_tags(source, budget)
    return _cleaned(source, budget)


def _cleaned(source: str, budget: Budget) -> Markup:
    if _is_costly(source, budget):
        return _as_plain_text(source)
    clean = _cleaner(_TAGS).clean(source)
    # An item outside any list would end an item of the email's own.
    if "<li>" in clean and _has_stray_item(clean):
        clean = _cleaner(_TAGS.replace(" li ", " ")).clean(clean.replace("</li>", "</li><br>"))
    return Markup(_NO_PICTURE.sub("", clean) if "<img" in clean else clean)


def _has_stray_item(clean: str) -> bool:
    if len(_ITEM_IN_LIST.findall(clean)) == clean.count("<li>"):
        return False
    from selectolax.lexbor import LexborHTMLParser

    return LexborHTMLParser(clean).css_first(":not(ul, ol) > li") is not None


def _is_costly(html: str, budget: Budget) -> bool:
    if len(html) < _HARMLESS_LENGTH and html.count("<") <= budget.limits.markup_depth // 4:
        return False
    try:
        check_nesting(html, _budget_for(html, budget))
    except TemplateLimitError:
        budget.check_time()
        return True
    return len(_SLOW_TO_WRITE.findall(html)) * len(html) > _MOST_SEARCHING


def _afford(seconds: float) -> bool:
    """Users' texts share half of a render's time. An estimate gives the same email every time."""
    run = CURRENT_RUN.get(None)
    if run is None:
        return seconds <= Limits().timeout / 2
    if run.spent_on_texts + seconds > run.budget.limits.timeout / 2:
        return False
    run.spent_on_texts += seconds
    return True


def _as_typed(text: str) -> Markup:
    return Markup(str(escape(text)).replace("\n", "<br>\n", _MOST_BREAKS))


def _as_plain_text(html: str) -> Markup:
    """One user's tangle of tags must not keep the email from being sent."""
    return escape(unescape(_TAG.sub(" ", html)))


HELPERS = {"markdown": markdown, "clean_html": clean_html}


def _text(value: object, limits: Limits, share: int = 1) -> str:
    text = "" if value is None else str(value)
    if len(text) * share > limits.source_size:
        part = "" if share == 1 else f", of which Markdown may take 1/{share}"
        raise limits.exceeded("source_size", f"a user's text is too long for the limit{part}")
    return well_formed(text)


def _most_growth(source: str) -> int:
    return 20 * len(source) + 10_000


def _table_cells(source: str) -> int:
    """A parser fills up short rows, so a table can have far more cells than characters."""
    return sum(table[1].count("|") * table[2].count("\n") for table in _TABLE.finditer(source))


def _only_allowed_tags(html: str, budget: Budget) -> str:
    """Without the comments and raw text in which tags could hide from `check_nesting`."""
    pieces, position, hidden_by = [], 0, ""
    for token in budget.clocked(Tokeniser()(html)):
        if not hidden_by:
            pieces.append(html[position : token.start].replace("<", "&lt;"))
        position, is_start = token.end, token.kind is Kind.START_TAG
        if token.audience is Audience.OUTLOOK:
            hidden_by = hidden_by or "!--"
        elif hidden_by:
            hidden_by = "" if hidden_by in ("!--", not is_start and token.name) else hidden_by
        elif token.name in _ALLOWED:
            attributes = token.attributes if token.name in _ATTRIBUTES and is_start else ""
            pieces.append(f"{token.opening}{attributes.replace('<', '&lt;')} >")
        elif is_start and token.name in _WITH_THEIR_CONTENT:
            hidden_by = "" if token.end_tag or is_self_closed(token) else token.name
        else:
            pieces.append(token.content.replace("<", "&lt;"))
    return "".join(pieces) + ("" if hidden_by else html[position:].replace("<", "&lt;"))


def _budget() -> Budget:
    run = CURRENT_RUN.get(None)
    return run.budget if run else Budget(Limits())


def _budget_for(html: str, budget: Budget) -> Budget:
    """A user's HTML may grow only in step with its length, and gets a part of the depth."""
    own = copy(budget)
    own.limits = _limits_for(len(html).bit_length(), budget.limits)
    return own


@lru_cache(64)
def _limits_for(length_in_bits: int, limits: Limits) -> Limits:
    size = 2**length_in_bits + 10_000
    depth = limits.markup_depth // 4 or 1
    return replace(limits, markup_depth=depth, output_size=size, memory=20 * size)


@cache
def _cleaner(tags: str) -> "Cleaner":
    from nh3 import Cleaner

    return Cleaner(
        tags=set(tags.split()),
        clean_content_tags=_WITH_THEIR_CONTENT,
        attributes={"*": set(), **_ATTRIBUTES},
        attribute_filter=_only_remote_urls,
        set_tag_attribute_values=_STYLES,
        link_rel=None,
    )


def _only_remote_urls(element: str, attribute: str, value: str) -> str | None:
    return value if attribute not in _URLS or _URLS[attribute].match(value) else None
