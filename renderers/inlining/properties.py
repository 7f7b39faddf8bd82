"""Which properties set the same thing, which values are safe, and Outlook's attributes."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

_SIDES = "top right bottom left"
#: Each shorthand's longhands. A dash at the start stands for the shorthand's own name.
_SHORTHANDS = {
    "margin": "-top -right -bottom -left",
    "padding": "-top -right -bottom -left",
    "inset": _SIDES,
    "background": "-color -image -position -size -repeat -origin -clip -attachment",
    "font": "-style -variant -weight -stretch -size -family line-height",
    "list-style": "-type -position -image",
    "text-decoration": "-line -style -color -thickness",
    "outline": "-width -style -color",
    "overflow": "-x -y",
    "gap": "row-gap column-gap",
    "flex": "-grow -shrink -basis",
    "flex-flow": "flex-direction flex-wrap",
    "columns": "column-width column-count",
    "transition": "-property -duration -timing-function -delay",
    "animation": "-name -duration -timing-function -delay -iteration-count -direction -fill-mode",
    "word-wrap": "overflow-wrap",
    "border-radius": "border-top-left-radius border-top-right-radius border-bottom-left-radius "
    "border-bottom-right-radius",
}
_BORDER = re.compile(r"border(?:-(top|right|bottom|left))?(?:-(width|style|color))?")
_LOGICAL_SIDE = re.compile(r"-(?:inline|block)(?:-start|-end)?")

#: A value that every client reads: the usual lengths, colours and keywords of CSS 2.
_SAFE_VALUE = re.compile(
    r"""(?:[\s,/]++|(?:-?[\d.]++(?:px|pt|em|%)|0|\#(?:[0-9a-f]{3}){1,2}|rgb\([\d\s]++,[\d\s]++,[\d\s]++\)
    |none|auto|inherit|unset|normal|bold|italic|left|right|center|justify|top|middle|bottom|baseline
    |block|inline|inline-block|hidden|visible|solid|dashed|dotted|underline|uppercase|nowrap
    |collapse|separate|transparent|black|white|gray|red|green|blue)(?![^\s,/]))*+""",
    re.I | re.X,
)
_TAKES_ANY_VALUE = re.compile(r"font-family|mso-.*|--.*")
_TAKES_A_NUMBER = ("line-height", "font-weight", "opacity")

_CELLS = ("td", "th")
_SIZED = ("table", *_CELLS, "img")
_COLORED = ("body", "table", "thead", "tbody", "tfoot", "tr", *_CELLS)
HAVE_ATTRIBUTES = frozenset(_SIZED + _COLORED)
_LENGTH = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?)(px|%)")
_RGB = re.compile(r"rgb\(\s*(\d{1,3})\s*,\s*(\d{1,3})\s*,\s*(\d{1,3})\s*\)")
_NO_COLORS = ("none", "transparent", "currentcolor", "inherit", "initial", "unset", "revert")
_ALIGNMENTS = {
    "text-align": ("align", ("left", "center", "right")),
    "vertical-align": ("valign", ("top", "middle", "bottom")),
}


@lru_cache(1024)
def longhands(name: str) -> frozenset[str]:
    """All that a property sets. A logical one counts as setting every side."""
    name = _LOGICAL_SIDE.sub("", name)
    if border := _BORDER.fullmatch(name):
        sides, aspects = border[1] or _SIDES, border[2] or "width style color"
        return frozenset(f"border-{a}-{b}" for a in sides.split() for b in aspects.split())
    parts = _SHORTHANDS[name].split() if name in _SHORTHANDS else None
    return frozenset([name + p if p[0] == "-" else p for p in parts] if parts else [name])


def is_safe(name: str, value: str) -> bool:
    """Whether no client would drop the declaration, and fall back on a weaker one."""
    is_number = name in _TAKES_A_NUMBER and value.replace(".", "", 1).isdigit()
    is_plain = is_number or _SAFE_VALUE.fullmatch(value)
    return bool(is_plain or (_TAKES_ANY_VALUE.fullmatch(name) and "(" not in value))


def outlook_attributes(element: str, style: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The attributes that say the same as `style`, whose strongest declaration is its last."""
    for name in ("width", "height") if element in _SIZED else ():
        length = _LENGTH.fullmatch(style.get(name, "").lower())
        # Outlook takes an image's percentage to be of the file's own size.
        if length and length[2] == "%" and element != "img":
            yield name, length[0]
        elif length and length[2] == "px":
            yield name, str(round(float(length[1])))
    backgrounds = [style[name] for name in style if name in ("background", "background-color")]
    if element in _COLORED and backgrounds and (color := _plain_color(backgrounds[-1].lower())):
        yield "bgcolor", color
    for name, (attribute, known) in _ALIGNMENTS.items() if element in _CELLS else ():
        if (value := style.get(name, "").lower()) in known:
            yield attribute, value


def _plain_color(value: str) -> str | None:
    """An opaque colour as an attribute can hold it."""
    if re.fullmatch("#[0-9a-f]{3}", value):
        return "#" + "".join(digit * 2 for digit in value[1:])
    if rgb := _RGB.fullmatch(value):
        return "#" + "".join(f"{min(int(part), 255):02x}" for part in rgb.groups())
    return value if re.fullmatch("#[0-9a-f]{6}|[a-z]+", value) and value not in _NO_COLORS else None
