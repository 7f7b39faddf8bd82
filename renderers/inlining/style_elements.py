"""A document's `<style>` elements, and which of them are for the inliner to read."""

import re
from typing import NamedTuple

from renderers.inlining.lowering import lower_media, may_need_lowering
from renderers.inlining.stylesheet import Sheet
from renderers.inlining.syntax import MARK, split_list
from renderers.inlining.tags import STYLE_ELEMENT, Tags, read_attributes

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
    """Those that browsers see, by their index among the pieces."""
    elements = {}
    # Between the halves of `<!--[if !mso]><!-->`, styles are for some clients only.
    conditional = False
    for index, text in tags.others.items():
        if text[0] == "!":
            if text.endswith(("endif]-->", "endif]>")):
                conditional = False
            elif text.startswith(("!--[if", "![if")):
                conditional = True
        elif index not in tags.for_outlook and (found := STYLE_ELEMENT.match(text)):
            elements[index] = _read(found, conditional)
    return elements


def keep_styles(html: str) -> str:
    """Mark each `<style>` so that `inline` leaves it in place, and only lowers modern CSS."""
    tags = Tags(html)
    changed = {}
    for index, element in style_elements(tags).items():
        mark = MARK if may_need_lowering(element.sheet.css) else "data-embed"
        changed[index] = f"<style {mark}{tags.others[index].removeprefix(element.start_tag[1:6])}"
    return tags.joined(changed)


def with_style(html: str, css: str) -> str:
    """With one more `<style>`, just before the body or the end of the head."""
    tags = Tags(html)
    bodies = [n for n, name in enumerate(tags.names) if name and name.lower() == "body"]
    body = next((index for index in bodies if index not in tags.for_outlook), bodies[0])
    before, end_tag, after = tags.texts[body].partition("</head>")
    tags.texts[body] = f"{before}<style>{css}</style>{end_tag}{after}"
    return tags.joined({})


def _read(found: re.Match[str], conditional: bool) -> StyleElement:
    name, written, css, end_tag = found.groups()
    written, opted_out = _OPT_OUT.subn("", written)
    attributes = read_attributes(written)
    media = attributes.get("media", "")
    condition = _MOST_CLIENTS if conditional else ""
    if media and not {"", "all", "screen"} & set(split_list(media.lower())):
        condition = lower_media(f"@media {media}").replace("<", "")
    is_css = attributes.get("type", "").lower() in ("", "text/css")
    start_tag = f"<{name}{written.replace(f' {MARK}', '')}>"
    sheet = Sheet(css, condition, stays=MARK in written)
    return StyleElement(start_tag, sheet, end_tag, bool(opted_out) or not is_css)
