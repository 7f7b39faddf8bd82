"""Following each start tag that a template wrote through MJML and inlining."""

import re
from bisect import bisect_left
from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING

from markupsafe import Markup

from renderers.markup.patterns import BROWSER_COMMENT, IN_TAG
from renderers.skeleton import HOLE, Skeleton
from renderers.tracing.output import Output

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

NUMBER_ATTRIBUTE = "data-mailstudio"

_TAG = re.compile(
    rf"{BROWSER_COMMENT}|<(?P<raw>style|script|title|textarea)\b.*?(?:</(?P=raw)|\Z)"
    rf"|<(?P<end>/?)(?P<name>[a-z][\w:.\0-]*+)(?<!:)(?=[\s/>])(?P<attributes>{IN_TAG})>",
    re.S | re.I,
)
_CSS_CLASS = re.compile(r"""\scss-class\s*+=\s*+(?:(["'])(.*?)\1|([^\s>]*+))""", re.S)
_LABEL_IN_CLASS = re.compile(r"(?<!\S)mailstudio-([0-9]+)(?!\S)")
_VOID = re.compile(r"area|base|br|col|hr|img|input|link|meta|source|wbr", re.I)


def number_elements(html: str) -> str:
    """`html` with a number in each start tag, by which `SourceMap.element` knows the element."""
    numbers = count()

    def numbered(tag: re.Match[str]) -> str:
        if not tag["name"] or tag["end"]:
            return tag[0]
        return f'<{tag["name"]} {NUMBER_ATTRIBUTE}="{next(numbers)}"{tag["attributes"]}>'

    return _TAG.sub(numbered, html)


def labelled(output: Output) -> Skeleton:
    """The skeleton, with each start tag labelled by its offset in `output.text`."""
    skeleton = HOLE.join(output.texts)
    holes = [found.start() for found in re.finditer(HOLE, skeleton)]

    def offset_of(at: int) -> int:
        before = bisect_left(holes, at)
        return output.text_starts[before] + at - (holes[before - 1] + 1 if before else 0)

    values = [
        type(value)(_with_labels(value, start.__add__)) if isinstance(value, Markup) else value
        for value, start in zip(output.values, output.value_starts, strict=True)
    ]
    return Skeleton((_with_labels(skeleton, offset_of),), values)


def _with_labels(text: str, offset_of: Callable[[int], int]) -> str:
    def with_label(tag: re.Match[str]) -> str:
        name, attributes = tag["name"], tag["attributes"]
        if not name or tag["end"] or name.lower() == "mjml":
            return tag[0]
        label = offset_of(tag.start())
        if not name.lower().startswith("mj-"):
            return f'<{name} {NUMBER_ATTRIBUTE}="{label}"{attributes}>'
        # MJML passes on no attribute of a component but its class.
        own = _CSS_CLASS.search(attributes)
        classes = f"mailstudio-{label} {own[2] or own[3] or ''}" if own else f"mailstudio-{label}"
        return f'<{name} css-class="{classes}"{_CSS_CLASS.sub("", attributes)}>'

    return _TAG.sub(with_label, text)


def label_of(node: "LexborNode", inherit: bool) -> int | None:
    """`inherit` gives what an MJML component made the label of that component."""
    attributes = node.attributes
    if own := attributes.get(NUMBER_ATTRIBUTE):
        return int(own)
    if component := _LABEL_IN_CLASS.search(attributes.get("class") or ""):
        return int(component[1])
    return label_of(node.parent, inherit) if inherit and node.parent else None


def start_tag_at(text: str, offset: int) -> str:
    tag = _TAG.match(text, offset)
    return tag[0] if tag else ""


def own_stretches(text: str) -> dict[int, list[range]]:
    """By the offset of a start tag: that tag, and its element's text outside any child."""
    stretches: dict[int, list[range]] = {}
    nest: list[tuple[str, int]] = []
    done = 0
    for tag in _TAG.finditer(text):
        if nest:
            stretches[nest[-1][1]].append(range(done, tag.start() + 1))
        done, name = tag.end(), (tag["name"] or "").lower()
        stretches[tag.start()] = [range(tag.start() + 1, tag.end())]
        if tag["end"]:
            opened = (depth for depth in reversed(range(len(nest))) if nest[depth][0] == name)
            del nest[next(opened, len(nest)) :]
        elif name and not _VOID.fullmatch(name) and not tag[0].endswith("/>"):
            nest.append((name, tag.start()))
    return stretches
