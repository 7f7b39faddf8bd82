"""MJML to HTML, with the results that users of npm's mjml expect."""

import re
from collections import defaultdict

from renderers.inlining import keep_styles
from renderers.limits import Budget
from renderers.mjml.defaults import Defaults
from renderers.mjml.html import WRITERS, head
from renderers.mjml.html.form import MSO_END, MSO_START
from renderers.mjml.html.node import Node, Page
from renderers.mjml.html_attributes import set_html_attributes
from renderers.mjml.parser import Element, parse
from renderers.mjml.validation import refuse_dropped

#: The children of every `mj-head`, by name.
Settings = defaultdict[str, list[Element]]

_PREVIEW = (
    '<div style="display:none;font-size:1px;color:#ffffff;line-height:1px;max-height:0px;'
    'max-width:0px;opacity:0;overflow:hidden;">{}</div>'
)
#: Between two comments for Outlook. After `<!--`, the first ends what is hidden from Outlook.
_SEAM = re.compile(rf"{re.escape(MSO_END)}(?<!<!--{re.escape(MSO_END)}){re.escape(MSO_START)}")


def compile_mjml(source: str, budget: Budget) -> str:
    """The HTML. Every `<style>` but those from `<mj-style inline>` is marked to stay as it is."""
    root = parse(source, budget)
    refuse_dropped(root)
    settings: Settings = defaultdict(list)
    for setting in _children([child for child in root.children if child.name == "mj-head"]):
        settings[setting.name].append(setting)
    defaults = Defaults(_children(settings["mj-attributes"]), budget)
    widths = [each.attributes.get("width") for each in settings["mj-breakpoint"]]
    page = Page(WRITERS, defaults, budget, (widths and widths[-1]) or "480px")
    lang, direction = root.attributes.get("lang") or "und", root.attributes.get("dir") or "auto"
    title, preview = _last(settings["mj-title"]), _last(settings["mj-preview"])

    element = next(child for child in root.children if child.name == "mj-body")
    attributes = defaults.attributes_of(element, {}, "")
    attributes |= {"lang": lang, "dir": direction, "preview": preview and _PREVIEW.format(preview)}
    attributes |= {"label": title.replace('"', "&quot;")} if title else {}
    node = Node(page, element, attributes, "", classes=attributes.get("mj-class", ""))
    body = _SEAM.sub("", node.html())

    inline = "".join(f"<style>{css}</style>" for css in _styles(settings, inline=True))
    fonts = {
        f.attributes.get("name", ""): f.attributes.get("href", "") for f in settings["mj-font"]
    }
    top = [
        *(f"{each.content}\n" for each in root.children if each.name == "mj-raw"),
        head.start(lang, direction, title),
        head.font_links(fonts, body + inline, budget),
        head.desktop_styles(page, root.attributes.get("owa") == "desktop"),
        head.style([*page.own_styles, *page.styles]),
        head.style(_styles(settings, inline=False)),
        *(each.content for each in settings["mj-raw"]),
    ]
    if selectors := _children(settings["mj-html-attributes"]):
        body = set_html_attributes(body, selectors, budget)
    if "<style" in body.lower():
        body = keep_styles(body)
    html = f"{keep_styles(''.join(top))}{inline}</head>{body}</html>"
    page.check_size(len(html))
    return html


def _children(elements: list[Element]) -> list[Element]:
    return [child for each in elements for child in each.children]


def _last(elements: list[Element]) -> str:
    return elements[-1].content if elements else ""


def _styles(settings: Settings, *, inline: bool) -> list[str]:
    """A file included in a loop brings its styles each time. Only the last copy has any effect."""
    sheets = [
        each.content
        for each in reversed(settings["mj-style"])
        if each.content and (each.attributes.get("inline") == "inline") == inline
    ]
    return list(dict.fromkeys(sheets))[::-1]
