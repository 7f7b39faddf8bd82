"""What the config says about the look of Markdown emails."""

import re
from dataclasses import dataclass

#: WCAG's least contrast for ordinary text.
_READABLE = 4.5


@dataclass(frozen=True, slots=True)
class Theme:
    """The `[markdown]` table of `mailstudio.toml`."""

    #: The sender's name. It describes the logo, or stands in its place.
    name: str = ""
    #: An image's file or URL.
    logo: str = ""
    #: Of buttons and links.
    color: str = "#2563eb"
    #: Markdown.
    footer: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"#(?:[0-9a-fA-F]{3}){1,2}", self.color):
            raise ValueError(f'color must be hexadecimal, such as "#2563eb", not {self.color!r}')


def readable(color: str, background: str) -> str:
    """`color`, made as much darker or lighter as it takes to be read on `background`."""
    behind = _channels(background)
    goal = max((0, 255), key=lambda grey: _contrast([grey] * 3, behind))
    for step in range(21):
        mixed = [round(own + (goal - own) * step / 20) for own in _channels(color)]
        if _contrast(mixed, behind) >= _READABLE:
            break
    return "#" + bytes(mixed).hex()


def label_color(background: str) -> str:
    """White where that can be read, and else black."""
    return "#ffffff" if _contrast([255] * 3, _channels(background)) >= _READABLE else "#000000"


def _channels(color: str) -> list[int]:
    digits = color[1:] if len(color) == 7 else "".join(digit * 2 for digit in color[1:])
    return list(bytes.fromhex(digits))


def _contrast(one: list[int], other: list[int]) -> float:
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(channels: list[int]) -> float:
    shares = (channel / 255 for channel in channels)
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
