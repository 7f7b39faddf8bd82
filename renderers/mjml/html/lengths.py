"""Reading and writing lengths. What is no number counts as 0, where npm's mjml writes NaN."""

import re
from functools import lru_cache
from math import floor
from typing import NamedTuple

_NUMBER = re.compile(r"\s*+([-+]?(?:[0-9]{1,9}(?:\.[0-9]{0,20})?|\.[0-9]{1,20}))[0-9.,]*+(.*)")
_BORDER_WIDTH = re.compile(r"(?:^| )([0-9]{1,9})")


class Length(NamedTuple):
    """A number and its unit."""

    size: float
    unit: str = "px"

    def __str__(self) -> str:
        return number(self.size) + self.unit

    def pixels(self, whole: float) -> float:
        return whole * self.size / 100 if self.unit == "%" else self.size


def length(text: str) -> Length:
    """Only a percentage keeps its fraction."""
    found = _NUMBER.match(text)
    unit = (found and found[2]) or "px"
    return Length(decimal(text) if unit == "%" else integer(text), unit)


def decimal(text: str) -> float:
    """The number that `text` starts with."""
    return _leading_number(text[:40])


def integer(text: str) -> int:
    return int(_leading_number(text[:40]))


@lru_cache(512)
def _leading_number(text: str) -> float:
    return float(found[1]) if (found := _NUMBER.match(text)) else 0


def border_width(border: str) -> int:
    return int(found[1]) if (found := _BORDER_WIDTH.search(border)) else 0


def rounded(size: float) -> int:
    """A half goes up, and not to the even number."""
    return floor(size + 0.5)


def percentage(part: float, whole: float) -> float:
    return part / whole * 100 if whole else 0


def number(size: float) -> str:
    return str(size or 0).removesuffix(".0")


def px(size: float) -> str:
    return number(size) + "px"
