"""What only Outlook for Windows reads: conditional comments and VML."""

import operator
import re
from collections.abc import Mapping
from html import escape

from renderers.markup.css import read_declarations

#: Marks the box that stands for a VML shape.
VML_ATTRIBUTE = "data-vml"
#: The VML elements that take up room. The others describe these.
SHAPES = frozenset({"v:rect", "v:roundrect", "v:oval", "v:shape", "v:image", "v:group"})

#: Every Outlook since 2016 gives 16 as its version.
_VERSIONS = {"mso": 16, "vml": 1, "true": 1}
_COMPARISONS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
_TEST = re.compile(r"(?:([lg]te?)\s++)?([a-z]++)\s*+([0-9]{1,4}(?:\.[0-9]++)?)?")
_LONGEST_CONDITION = 200


def holds(condition: str) -> bool:
    """Whether Outlook shows what follows a token such as `<!--[if (gte mso 9)|(IE)]>`."""

    def answer(test: re.Match[str]) -> str:
        version = _VERSIONS.get(test[2], 0)
        compare = _COMPARISONS.get(test[1], operator.eq)
        return "1" if version and (not test[3] or compare(version, float(test[3]))) else "0"

    text = condition.lower().partition("[if")[2].partition("]")[0][:_LONGEST_CONDITION]
    text = f"({''.join(_TEST.sub(answer, text).split())})"
    while innermost := re.search(r"\(([^()]*+)\)", text):
        choices = (each.split("&") for each in innermost[1].split("|"))
        is_true = any(all(term in ("1", "!0") for term in terms) for terms in choices)
        text = text.replace(innermost[0], str(int(is_true)))
    return text == "1"


def placeholder(shape: Mapping[str, str], fill: Mapping[str, str]) -> str:
    """The start tag of a marked box, with the size and paint of a shape and of its `<v:fill>`."""
    own = {each.key: each.value for each in read_declarations(shape.get("style", ""))}
    picture = fill.get("src") or shape.get("src")
    style = {
        "outline": "1px dashed #c026d3",
        "outline-offset": "-1px",
        "display": "inline-block" if "width" in own and "height" in own else "block",
        "align-content": "center" if own.get("v-text-anchor") == "middle" else "",
        "background-color": fill.get("color") or shape.get("fillcolor"),
        "background-image": picture and f"url('{picture}')",
        "background-size": "cover",
        **{name: own.get(name) for name in ("width", "height", "position", "z-index")},
    }
    css = ";".join(f"{name}:{value}" for name, value in style.items() if value)
    return f'<div {VML_ATTRIBUTE} title="VML, which only Outlook can draw" style="{escape(css)}">'
