"""`mj-html-attributes`: sets attributes on the HTML elements that a selector finds."""

import re

from renderers.inlining.matching import select
from renderers.inlining.tags import Tags
from renderers.limits import Budget
from renderers.markup.attributes import with_attributes
from renderers.markup.entities import unescape_attribute
from renderers.mjml.parser import Element

_NAME = re.compile(r"[a-zA-Z_][\w:.-]*")


def set_html_attributes(body: str, selectors: list[Element], budget: Budget) -> str:
    """The inliner does the matching, as its cost is bounded and it spares Outlook's markup."""
    paths = list(map(_path, selectors))
    settings = [dict(map(_setting, each.children)) for each in selectors]
    tags = Tags(body)
    changed = {}
    for tag, found in select(tags, paths, budget).items():
        changes = {name: value for index in found for name, value in settings[index].items()}
        token = tags.tokens[tag]
        changed[tag] = token.rewritten(with_attributes(token.attributes, changes))
        budget.allocate(len(changed[tag]))
    return tags.joined(changed)


def _path(selector: Element) -> str:
    path = selector.attributes.get("path", "")
    if not path.strip() or re.search("[{}<@;]", path):
        raise selector.spot.error('<mj-selector> needs a CSS selector, such as path=".card td"')
    return path


def _setting(attribute: Element) -> tuple[str, str]:
    name = attribute.attributes.get("name", "")
    if not _NAME.fullmatch(name):
        raise attribute.spot.error('<mj-html-attribute> needs a name, such as name="data-id"')
    return name.lower(), unescape_attribute(attribute.content)
