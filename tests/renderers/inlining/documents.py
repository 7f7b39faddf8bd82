"""Small documents to inline, and ways to read the result."""

import re

from selectolax.lexbor import LexborHTMLParser

from renderers import Limits
from renderers.inlining import MARK
from renderers.limits import Budget
from tests.support.inlining import inline_css


def inline(css, body="<p>x</p>", head=""):
    html = inline_css(
        f"<html><head><style>{css}</style>{head}</head><body>{body}", Budget(Limits())
    )
    assert MARK not in html
    return html


def style_of(html, selector="p"):
    style = LexborHTMLParser(html).css_first(selector).attributes.get("style") or ""
    return [each.replace(": ", ":").strip() for each in style.split(";") if each.strip()]


def head_of(html):
    """The CSS that is left in `<style>` elements, without white space."""
    return "".join("".join(re.findall("(?s)<style>(.*?)</style>", html)).split())
