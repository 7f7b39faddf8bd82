"""A document's `<style>` elements, and which of them are for the inliner to read."""

import re
from typing import NamedTuple

from renderers.inlining.lowering import lower_media, may_need_lowering
from renderers.inlining.stylesheet import Sheet
from renderers.inlining.tags import Tags
from renderers.markup.attributes import read_attributes
from renderers.markup.css import MARK, split_list
from renderers.markup.tokens import Audience, Token, tokenise

#: The opt-outs of juice, premailer and css-inline.
_OPT_OUT = re.compile(
    r"""\sdata-(?:embed(?:=(?:"[^"]*"|'[^']*'|[^\s>]*))?|(?:premailer|css-inline)=["']?ignore["']?)"""
    r"(?![\w-])",
    re.I,
)
#: Stands for "not in Outlook", which reads no `@media`.
_MOST_CLIENTS = "@media all"


class StyleElement(NamedTuple):
    """One `<style>`. Its start tag has lost the attributes that speak to an inliner."""

    start_tag: str
    sheet: Sheet
    end_tag: str
    is_left_alone: bool

    def holding(self, css: str) -> str:
        return self.start_tag + css + self.end_tag


def style_elements(tags: Tags) -> dict[int, StyleElement]:
    """Those that browsers see, by their indexes."""
    return {
        index: read_style_element(tag)
        for index, tag in enumerate(tags.tokens)
        if tag.name == "style"
        and tag.audience is not Audience.OUTLOOK
        and (tag.content or tag.end_tag)
    }


def keep_styles(html: str) -> str:
    """Mark each `<style>` so that `inline` leaves it in place, and only lowers modern CSS."""
    tags = Tags(html)
    changed = {}
    for index, element in style_elements(tags).items():
        mark = MARK if may_need_lowering(element.sheet.css) else "data-embed"
        changed[index] = tags.tokens[index].rewritten(f" {mark}{tags.tokens[index].attributes}")
    return tags.joined(changed)


def with_style(html: str, css: str) -> str:
    """With one more `<style>`, just before the body or the end of the head."""
    body = min(tokenise.named(html, "body"), key=lambda tag: tag.audience is Audience.OUTLOOK)
    ends = (tag for tag in tokenise(html[: body.start]) if tag.text == "</head>")
    at = next((tag for tag in ends if tag.audience is not Audience.OUTLOOK), body).start
    return f"{html[:at]}<style>{css}</style>{html[at:]}"


def read_style_element(tag: Token) -> StyleElement:
    written, opted_out = _OPT_OUT.subn("", tag.attributes)
    attributes = read_attributes(written)
    media = attributes.get("media", "")
    condition = _MOST_CLIENTS if tag.audience is Audience.OTHERS else ""
    if media and not {"", "all", "screen"} & set(split_list(media.lower())):
        condition = lower_media(f"@media {media}").replace("<", "")
    is_css = attributes.get("type", "").lower() in ("", "text/css")
    start_tag = f"{tag.opening}{written.replace(f' {MARK}', '')}>"
    sheet = Sheet(tag.content, condition, stays=MARK in written)
    return StyleElement(start_tag, sheet, tag.end_tag, bool(opted_out) or not is_css)
