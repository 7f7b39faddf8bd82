"""An engine's output: the template's own text, with a hole for each printed value.

Engines never escape. The type of a value says how far it is trusted:

- `str`: text. It is escaped for the place where it lands.
- `Markup`: HTML, from a helper or a filter. Its tags are kept; anywhere but between tags it is
  guarded like text.
- `Raw`: marked raw by the template's author (`|safe`, `{{{ }}}`), and so trusted as CSS too.
- `Captured`: the template's own output (a macro, `capture`). Printing it brings its holes back.
- `Unfilled`: text like any `str`, but `None` went into it, so it is no use in a URL.
- `Joined`: text like any `str`, which knows what the template joined it from, in case it is a URL.
"""

import re
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple, Self

from markupsafe import Markup

#: Marks where a value goes. Templates and catalogues have it replaced when they are loaded.
HOLE = "\0"

_SURROGATE = re.compile(r"[\ud800-\udfff]")

#: Text with holes, and one value for each of them.
Piece = tuple[str, tuple[str, ...]]


class Skeleton(NamedTuple):
    #: Joined, they are the text. They stay apart because a tuple of the compiled template's own
    #: strings is hashed and compared much faster than one new long string.
    chunks: tuple[str, ...]
    values: list[str]

    @classmethod
    def of(cls, pieces: Iterable[Piece]) -> "Skeleton":
        chunks, groups = tuple(zip(*pieces, strict=False)) or ((), ())
        return cls(chunks, list(chain.from_iterable(groups)))

    @property
    def size(self) -> int:
        return sum(map(len, [*self.chunks, *self.values]))

    def plain(self) -> str:
        """The output with every value as it is, for a subject or a text part."""
        text = "".join(self.chunks)
        return interleave(text.split(HOLE), self.values) if self.values else text


def interleave(texts: list[str], values: list[str]) -> str:
    """Join `texts` with one of `values` between each two."""
    parts = [""] * (2 * len(texts) - 1)
    parts[::2] = texts
    parts[1::2] = values
    return "".join(parts)


def splice(text: str, inserts: Iterable[tuple[int, str]]) -> str:
    """Replace some of the holes in `text`, given by their index, and leave the others."""
    texts = text.split(HOLE)
    fillings = [HOLE] * (len(texts) - 1)
    for index, insert in inserts:
        fillings[index] = insert
    return interleave(texts, fillings)


def well_formed(text: str) -> str:
    """Without NUL, which is a hole, and lone surrogates, which cannot be encoded."""
    try:
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError:
        text = _SURROGATE.sub("\ufffd", text)
    return text.replace(HOLE, "\ufffd")


class Unfilled(str):
    """In a strict render, what `None` prints as, or a URL that a template built around `None`."""

    __slots__ = ()


NONE = Unfilled()


class UrlEncoded(str):
    """Text from a filter that encodes for URLs, which must not be encoded again."""

    __slots__ = ()


class Written(str):
    """A string in the template's own quotes, on its way into a `Joined`."""

    __slots__ = ()


class Joined(str):
    #: What is `Written`, and the values. A changed copy has none.
    parts: tuple[str, ...] = ()


# As errors name them, such as that of `1 + "a"`.
Written.__name__ = Joined.__name__ = "str"


def parts_of(text: str) -> tuple[str, ...]:
    return text.parts if type(text) is Joined and text.parts else (text,)


#: The types of the values that are not markup.
TEXT_TYPES = frozenset({str, Unfilled, UrlEncoded, Written, Joined})


class Raw(Markup):
    """A value that the template's author marked raw. Get one from `Run.raw`."""

    __slots__ = ()


class Captured(Markup):
    """Output that a template kept for later. Get one from `Run.capture`.

    As a string it is the real, escaped HTML, so filters and comparisons see no hole. What they
    derive from it is plain `Markup`.
    """

    skeleton: Skeleton

    def __new__(cls, html: object = "", skeleton: Skeleton | None = None) -> Self:
        # Markup's methods build their results by calling the class with a string alone.
        if skeleton is None:
            return Markup(html)  # type: ignore[return-value]
        self = str.__new__(cls, html)
        self.skeleton = skeleton
        return self

    def strip(self, chars: str | None = None, /) -> Markup:  # type: ignore[override]
        """Trimming is so common that it keeps the holes, unless it cuts into a value."""
        html, text = str.strip(self, chars), "".join(self.skeleton.chunks)
        trimmed = text.strip(chars)
        if len(self) - len(html) != len(text) - len(trimmed) or HOLE in (chars or ""):
            return Markup(html)
        return Captured(html, Skeleton((trimmed,), self.skeleton.values))
