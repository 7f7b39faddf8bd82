"""The values that each attribute takes, as npm's validator has them."""

import re
from typing import NamedTuple


class _Values(NamedTuple):
    """A pattern for an attribute's whole value, and the same in words."""

    pattern: str
    description: str


def _one_of(words: str) -> _Values:
    return _Values("|".join(words.split()), " or ".join(words.split()))


def _lengths(units: str, description: str, most: int = 1, also: str = "0") -> _Values:
    return _Values(rf"(?:(?:[0-9.,]++(?:{units})|{also}) ?){{1,{most}}}", description)


_PIXELS = _lengths("px", "a length in px, such as 10px")
_LENGTH = _lengths("px|%", "a length in px or %, such as 10px")
_PADDING = _lengths("px|%", "one to four lengths in px or %, such as 10px 20px", most=4)
_COLOUR = _Values(
    r"(?i:#(?:[0-9a-f]{3}){1,2}|.*rgb(?:\((?:\d{1,3}, ?){2}\d{1,3}"
    r"|a\((?:\d{1,3}, ?){3}\d(?:\.\d{1,3})?)\).*)|inherit|rebeccapurple",
    "a colour, such as #1a73e8, rgb(26, 115, 232) or teal",
)
_VERTICAL = _one_of("top middle bottom")
_HORIZONTAL = _one_of("left center right")
_NUMBER = _Values(r"\D*+\d.*", "a whole number")

#: The first pattern that matches "element attribute" counts. Other attributes take any text.
_RULES = {
    r".*color": _COLOUR,
    r".* full-width": _Values("full-width|false|", "full-width or false"),
    r".*\bpadding": _PADDING,
    r"mj-text align": _one_of("left center right justify"),
    r".* (vertical|icon)-align": _VERTICAL,
    r".*align": _HORIZONTAL,
    r".*line-height": _lengths("px|%|", "a number, or a length in px or %"),
    r"mj-image height": _lengths("px", "auto or a length in px", also="0|auto"),
    r"mj-table width": _lengths("px|%", "auto or a length in px or %", also="0|auto"),
    r"mj-(body|breakpoint|image) width|.* (font-size|gap|border-width)": _PIXELS,
    r".*(width|height|(font|icon)-size|gutter|padding-\w+)": _LENGTH,
    r".* letter-spacing": _Values(r"(?:[0-9.,-]++(?:px|em)|0) ?", "a length in px or em"),
    r".* cell(padding|spacing)": _NUMBER,
    r".* background-repeat": _one_of("repeat no-repeat"),
    r".* direction": _one_of("ltr rtl"),
    r".* fluid-on-mobile": _one_of("true false"),
    r".* icon-position": _one_of("left right"),
    r".* position": _one_of("file-start"),
    r".* role": _one_of("none presentation"),
    r".* thumbnails": _one_of("visible hidden supported"),
    r"mj-social mode": _one_of("horizontal vertical"),
    r"mj-social table-layout": _one_of("auto fixed"),
    r"mj-table table-layout": _one_of("auto fixed initial inherit"),
}


def expected_instead(element: str, attribute: str, value: str) -> str | None:
    """What the attribute takes, if it does not take `value`."""
    from tinycss2.color3 import parse_color

    key = f"{element} {attribute}"
    values = next((values for rule, values in _RULES.items() if re.fullmatch(rule, key)), None)
    if values is None or re.fullmatch(values.pattern, value):
        return None
    is_named_colour = values is _COLOUR and re.fullmatch("[a-z]+", value) and parse_color(value)
    return None if is_named_colour else values.description
