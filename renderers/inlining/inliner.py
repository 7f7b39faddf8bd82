"""Runs css-inline, and shields from it what its HTML5 parser would rewrite or drop."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from renderers.cache import RepeatCache
from renderers.inlining.cost import Work, check_cost, check_length, work_of
from renderers.inlining.stylesheet import MARK, read_stylesheet, undisguise
from renderers.limits import Budget
from renderers.markup.patterns import BROWSER_COMMENT, IN_TAG

if TYPE_CHECKING:
    from css_inline import CSSInliner

#: Passes over text and ordinary tags, and stops at the next thing that needs care.
_LANDMARK = re.compile(
    rf"(?:[^<]++|<(?![a-z!])|<(?!(?:style|script|title|textarea)[\s/>]|[a-z]:|!){IN_TAG}>)*+(?:"
    rf"(?P<comment>{BROWSER_COMMENT})"
    r"|(?P<declaration><![^>]*+>)"
    rf"|(?P<element><(?P<name>style|script|title|textarea)(?P<attributes>{IN_TAG})>"
    r"(?P<content>(?:[^<]++|<(?!/(?P=name)[\s/>]))*+)(?:<[^>]*+>)?)"
    rf"|(?P<vml><(?P<vml_name>[a-z]:[^\s/>]*+){IN_TAG}>)|.*)",
    re.I | re.S | re.A,
)
#: The opt-outs of juice, premailer and css-inline.
_OPT_OUT = re.compile(
    r"""\sdata-(?:embed(?:=(?:"[^"]*"|'[^']*'|[^\s>]*))?|(?:premailer|css-inline)=["']?ignore["']?)"""
    r"(?![\w-])",
    re.I,
)
_OTHER_LANGUAGE = re.compile(r"""\stype=["']?+(?!text/css|["'])""", re.I)
_DOCTYPE = re.compile(r"<!DOCTYPE [^>]*>")
_STAND_IN = re.compile(rf"<!--{MARK}([0-9]+)-->|<script {MARK}([0-9]+)[^>]*></script>")
_STYLED_IN_HEAD = re.compile(r'(<(?:head|meta|title|link|style|base)\b[^<>]*?) style="[^"]*"')


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(slots=True)
class _Survey:
    """What a document holds that needs care."""

    doctype: str = ""
    #: The insides of the `<style>` elements to inline.
    sheets: list[_Edit] = field(default_factory=list)
    #: Markup that the parser must not see, as it is to be output.
    aside: list[_Edit] = field(default_factory=list)
    repairs: list[_Edit] = field(default_factory=list)


def inline_css(html: str, budget: Budget, cache: RepeatCache[Any] | None = None) -> str:
    """Inline what can be, and leave the other rules in their `<style>`. Nothing is read or fetched.

    A document with nothing to inline is not parsed, and so keeps its spelling. `cache` keeps
    stylesheets that come again. They may hold a recipient's values, so nothing else keeps them.
    """
    survey = _survey(html, budget)
    if not survey.sheets:
        return _edited(html, survey.aside)
    sheets = tuple(sheet.text for sheet in survey.sheets)
    check_length(sheets, budget.limits)
    readied, work = _readied(sheets, cache or RepeatCache(0))
    check_cost(work, html, budget)

    edits = [sheet._replace(text=css) for sheet, css in zip(survey.sheets, readied, strict=True)]
    for index, (start, end, text) in enumerate(survey.aside):
        # The parser puts a script wherever it would put a style.
        form = "<!--{}{}-->" if text.startswith("<!") else "<script {}{}></script>"
        edits.append(_Edit(start, end, form.format(MARK, index)))
    html = _inliner().inline(_edited(html, sorted(edits + survey.repairs)))

    # A rule for `*` also matches the elements of the head.
    head, end_tag, body = html.partition("</head>")
    if ' style="' in head:
        html = _STYLED_IN_HEAD.sub(r"\1", head) + end_tag + body
    if survey.doctype:
        html = _DOCTYPE.sub(lambda _: survey.doctype, html, count=1)
    if survey.aside:
        html = _STAND_IN.sub(lambda found: survey.aside[int(found[1] or found[2])].text, html)
    return undisguise(html)


def keep_styles(html: str) -> str:
    """Mark each `<style>` so that `inline_css` leaves it alone. The mark is then removed."""
    ends = (each.end("name") for each in _landmarks(html) if _is_style(each))
    return _edited(html, (_Edit(end, end, " data-embed") for end in ends))


def _readied(sheets: tuple[str, ...], cache: RepeatCache[Any]) -> tuple[list[str], Work]:
    key = (Work, sheets)
    known: tuple[list[str], Work] | None = cache.get(key)
    if known is None:
        read = list(map(read_stylesheet, sheets))
        known = [sheet.css for sheet in read], work_of(read)
        cache.offer(key, known, 8 * sum(map(len, sheets)) + 200 * len(known[1].searches))
    return known


def _survey(html: str, budget: Budget) -> _Survey:
    survey = _Survey()
    # Between the halves of `<!--[if !mso]><!-->`, styles are for some clients only.
    conditional = False
    for found in _landmarks(html):
        budget.check_time()
        if _is_style(found):
            attributes, opted_out = _OPT_OUT.subn("", found["attributes"])
            if opted_out or conditional or _OTHER_LANGUAGE.search(attributes):
                text = f"<{found['name']}{attributes}{html[found.end('attributes') : found.end()]}"
                survey.aside.append(_Edit(*found.span("element"), text))
            else:
                survey.sheets.append(_Edit(*found.span("content"), found["content"]))
        elif text := found["vml"]:
            if text.endswith("/>"):
                # HTML has no self-closing tags: what follows would end up inside this one.
                end = found.end()
                survey.repairs.append(_Edit(end - 2, end, f"></{found['vml_name']}>"))
        elif text := found["comment"] or found["declaration"]:
            if text.endswith(("endif]-->", "endif]>")):
                conditional = False
            elif text.startswith(("<!--[if", "<![if")):
                conditional = True
            if text.startswith("<!["):
                survey.aside.append(_Edit(*found.span("declaration"), text))
            elif text[:9].lower() == "<!doctype":
                survey.doctype = survey.doctype or text
    return survey


def _is_style(landmark: re.Match[str]) -> bool:
    return (landmark["name"] or "").lower() == "style"


def _landmarks(html: str) -> Iterator[re.Match[str]]:
    return (found for found in _LANDMARK.finditer(html) if found.lastgroup)


def _edited(html: str, edits: Iterable[_Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, text in edits:
        pieces += (html[position:start], text)
        position = end
    return "".join(pieces) + html[position:]


@cache
def _inliner() -> "CSSInliner":
    from css_inline import CSSInliner

    # Outlook ignores inline declarations that are !important, and media queries cannot beat them.
    return CSSInliner(link_tags="keep", keep_uninlined_css="all", keep_important=False)
