"""The lines of the config that the built-in Markdown layout shows: the logo, name and footer."""

import re

from selectolax.lexbor import LexborNode

from renderers.config import config_file
from renderers.files.reader import Reader
from renderers.tracing.origins import Origin, origin_at

_CELLS = (("td", "masthead"), ("td", "footer"))


def origin_in_config(node: LexborNode, reader: Reader) -> Origin | None:
    cell: LexborNode | None = node
    while cell and (cell.tag, cell.attributes.get("class")) not in _CELLS:
        cell = cell.parent
    if not cell or not (file := config_file(reader)):
        return None
    text = reader.text(file)
    is_footer = cell.attributes["class"] == "footer"
    key = "footer" if is_footer else "logo" if cell.css_first("img") else "name"
    setting = rf"^[ \t\[]*markdown\b.*?(?:^[ \t]*|[.{{,] *)({key}) *="
    if not (found := re.search(setting, text, re.M | re.S)):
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
                    return origin_at(file, text, at)
    return origin_at(file, text, at)
