"""What an element's CSS means for the text part."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from renderers.markup.css import parse_blocks

_DECLARATION = re.compile(
    r";\s*(display|visibility|opacity|overflow|max-height|height|white-space|list-style(?:-type)?"
    r"|vertical-align(?=\s*:\s*su))\s*:\s*([^;!]*)(!?)"
)
_NO_DISPLAY = re.compile(r"display\s*+:\s*+none\s*+(?:!\s*+important)?", re.I)
_CLASS = re.compile(r"(?:^|[,/])\s*+\.([\w-]++)\s*+(?=,|$)")
#: Bounds the time spent on stylesheets. Gmail clips a whole email at about this size.
_MOST_CSS = 100_000
_ZERO = re.compile(r"0+(?:\.0*)?(?:[a-z]+|%)?")
_BLOCKS = frozenset({"block", "flex", "grid", "table", "table-row", "list-item"})
_BOXES = frozenset({"inline-block", "inline-flex", "inline-table", "table-cell"})
_PRESERVING = frozenset({"pre", "pre-wrap", "pre-line", "break-spaces"})


class ComputedStyle(NamedTuple):
    """The little of an element's CSS that changes its text."""

    hidden: bool = False
    #: It starts a line, whatever its tag.
    block: bool = False
    #: It stands in a line, but apart from its neighbours.
    box: bool = False
    #: Whether white space is kept. None inherits.
    preserves: bool | None = None
    #: A list or item without bullets.
    unmarked: bool = False
    #: It is raised or lowered.
    shifted: bool = False


PLAIN = ComputedStyle()


def hiding_classes(stylesheets: Iterable[str]) -> dict[str, str]:
    """The classes that CSS which was not inlined hides on every screen, with the declaration."""
    css = "".join(stylesheets)[:_MOST_CSS]
    if not _NO_DISPLAY.search(css):
        return {}
    return {
        name: hiding[0]
        for rule in parse_blocks(css)
        for declaration in rule.children or ()
        if (hiding := _NO_DISPLAY.match(declaration.head))
        for name in _CLASS.findall(rule.head)
    }


def is_hidden(attributes: Mapping[str, str | None], computed: ComputedStyle) -> bool:
    return computed.hidden or "hidden" in attributes or attributes.get("aria-hidden") == "true"


def computed_style(style: str) -> ComputedStyle:
    declarations = _DECLARATION.findall(";" + style.lower())
    if not declarations:
        return PLAIN
    found = {name: value.strip() for name, value, _ in declarations}
    if "!" in style:
        found |= {name: value.strip() for name, value, important in declarations if important}
    get = found.get
    display, spacing = get("display"), get("white-space")
    hidden = (
        display == "none"
        or get("visibility") in ("hidden", "collapse")
        or _ZERO.fullmatch(get("opacity", ""))
        or (
            get("overflow") == "hidden"
            and (_ZERO.fullmatch(get("max-height", "")) or _ZERO.fullmatch(get("height", "")))
        )
    )
    computed = ComputedStyle(
        bool(hidden),
        display in _BLOCKS,
        display in _BOXES,
        None if spacing in (None, "inherit") else spacing in _PRESERVING,
        "none" in (get("list-style"), get("list-style-type")),
        "vertical-align" in found,
    )
    return PLAIN if computed == PLAIN else computed
