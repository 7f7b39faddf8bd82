"""`mj-html-attributes`: sets attributes on the HTML elements that a selector finds."""

import re

from renderers.inlining import MARK, inline_css, keep_styles
from renderers.limits import Budget
from renderers.mjml.parser import Element

_NAME = re.compile(r"[a-zA-Z_][\w:.-]*")
_ATTRIBUTE = re.compile(r' ([^\s="]++)="([^"]*+)"')
_START_TAG = re.compile(r'(<[a-z][^\s<>]*+)((?: [^\s="<]++="[^"]*+")++)')
_FOUND = re.compile(rf"{MARK}s([0-9]+): 1;?")


def set_html_attributes(body: str, selectors: list[Element], budget: Budget) -> str:
    """The inliner does the matching, as its cost is bounded and it spares Outlook's markup.

    Each selector becomes a rule with a made-up property, which is then traded for the attributes.
    """
    rules = "".join(f"{_path(each)}{{{MARK}s{i}:1}}" for i, each in enumerate(selectors))
    settings = [dict(map(_setting, each.children)) for each in selectors]

    def trade(tag: re.Match[str]) -> str:
        found = sorted(map(int, _FOUND.findall(tag[2])))
        if not found:
            return tag[0]
        attributes = dict(_ATTRIBUTE.findall(_FOUND.sub("", tag[2])))
        if not attributes.get("style"):
            attributes.pop("style", None)
        for index in found:
            attributes |= settings[index]
        text = "".join(f' {name}="{value}"' for name, value in attributes.items())
        budget.allocate(len(text))
        return tag[1] + text

    html = inline_css(f"<head><style>{rules}</style></head>{keep_styles(body)}", budget)
    return _START_TAG.sub(trade, html.partition("</head>")[2].removesuffix("</html>"))


def _path(selector: Element) -> str:
    path = selector.attributes.get("path", "")
    if not path.strip() or re.search("[{}<@;]", path):
        raise selector.spot.error('<mj-selector> needs a CSS selector, such as path=".card td"')
    return path


def _setting(attribute: Element) -> tuple[str, str]:
    name = attribute.attributes.get("name", "")
    if not _NAME.fullmatch(name):
        raise attribute.spot.error('<mj-html-attribute> needs a name, such as name="data-id"')
    return name.lower(), attribute.content.replace('"', "&quot;")
