"""The lines of the config that the built-in Markdown layout shows: the logo, name and footer."""

import re
from typing import TYPE_CHECKING

from renderers.files.names import CONFIG_FILE
from renderers.files.reader import Reader
from renderers.tracing.origins import Origin

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode


def origin_in_config(node: "LexborNode", reader: Reader) -> Origin | None:
    cell: LexborNode | None = node
    while cell and (cell.tag, cell.attributes.get("class")) not in (
        ("td", "masthead"),
        ("td", "footer"),
    ):
        cell = cell.parent
    file = next((n.file for n in reader.listing("").files if n.file.lower() == CONFIG_FILE), None)
    if not cell or not file:
        return None
    text = reader.text(file)
    is_footer = cell.attributes["class"] == "footer"
    key = "footer" if is_footer else "logo" if cell.css_first("img") else "name"
    if not (
        found := re.search(
            rf"""^[ \t\[]*markdown\b.*?(?:^[ \t]*|[.{{,] *)({key}) *=""", text, re.M | re.S
        )
    ):
        return None
    at = cursor = found.start(1)
    # A footer may have several lines, in which its words keep their order.
    is_reached = False
    for each in cell.traverse(include_text=True) if is_footer else ():
        is_reached |= each.mem_id == node.mem_id
        words = each.attributes.get("alt") if each.tag == "img" else each.text_content
        for word in re.findall(r"\w+", words or ""):
            if (place := text.find(word, max(cursor, found.end()))) >= 0:
                at, cursor = place, place + len(word)
                if is_reached:
                    return _origin(file, text, at)
    return _origin(file, text, at)


def _origin(file: str, text: str, at: int) -> Origin:
    return Origin(file, text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at))
