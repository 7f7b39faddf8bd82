"""Strings that remember which of their characters the template's author wrote.

In `"<b>" | append: name` the tag is the author's and the name is data. The result is the string
that Liquid defines, with nothing escaped, so comparisons and filters see real values. Printing it
puts the author's part into the skeleton's text and the data into holes. An operation that does not
know these types gives a plain `str`, which is data: forgetting is always safe.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from markupsafe import Markup

from renderers.runtime.joining import joined
from renderers.runtime.run import CURRENT_RUN
from renderers.skeleton import HOLE, TEXT_TYPES, Captured, Skeleton, Written, well_formed

#: What one item of a list or one piece of a string is charged, in bytes.
ITEM_SIZE = 16

_SYNTAX = re.compile(r"""[<>&"';:=(){}\\/?#]|\A\.[a-z]""")
#: Escaped data has none of these.
_DELIMITER = re.compile(r"""[<>"']""")
_TAG_OR_ENTITY = re.compile(r"<[a-zA-Z/!]|&#?\w+;")


class Authored(str):
    """A string literal, or a string made of nothing else."""

    __slots__ = ()


class Wording(Authored):
    """Authored, but with no HTML, CSS or URL syntax, so next to data it can simply be data."""

    __slots__ = ()


class Spliced(str):
    """The author's text with data in it."""

    skeleton: Skeleton


#: The types that hold text of the author's.
AUTHORS = frozenset({Authored, Wording, Spliced})
#: Joined to a plain string, these give a plain string.
PLAIN = frozenset({str, Wording})
_JOINABLE = PLAIN | TEXT_TYPES


def authored(text: str) -> Authored:
    return Authored(text) if _SYNTAX.search(text) else Wording(text)


def from_skeleton(skeleton: Skeleton) -> str:
    budget = CURRENT_RUN.get().budget
    budget.allocate(max(skeleton.size, ITEM_SIZE * len(skeleton.chunks)))
    if not skeleton.values:
        return authored(skeleton.plain())
    text = Spliced(skeleton.plain())
    text.skeleton = skeleton
    return text


def emit(pieces: Iterable[str], chunks: list[str], values: list[str]) -> None:
    """Add the author's text to `chunks`, and a hole and a value for each piece of data."""
    for piece in pieces:
        if isinstance(piece, Authored):
            chunks.append(piece)
        elif type(piece) is Spliced:
            chunks += piece.skeleton.chunks
            values += piece.skeleton.values
        else:
            chunks.append(HOLE)
            values.append(piece)


def concatenate(pieces: Sequence[str]) -> str:
    kinds = set(map(type, pieces))
    if kinds <= _JOINABLE and kinds != {Wording}:
        CURRENT_RUN.get().budget.allocate(sum(map(len, pieces)))
        return joined(pieces)
    text = _splice(pieces)
    if isinstance(text, Spliced) and any(map(_ends_inside_a_tag, text.skeleton.values)):
        return _mend(text)
    return text


def _ends_inside_a_tag(value: str) -> bool:
    return isinstance(value, Markup) and value.rfind("<") > value.rfind(">")


def _mend(text: Spliced) -> Markup:
    """Make one value again of HTML that was cut open, as `html | safe | replace: "URL", url` does.

    Printed piece by piece, the half that closes the tag would be escaped as an attribute's text.
    """
    pieces = [
        Authored(well_formed(piece))
        if isinstance(piece, Markup) and _DELIMITER.search(piece)
        else piece
        for piece in Pieces(text).pieces
    ]
    chunks: list[str] = []
    values: list[str] = []
    emit(pieces, chunks, values)
    return Markup(str(CURRENT_RUN.get().capture(Skeleton(tuple(chunks), values), html=True)))


def _splice(pieces: Sequence[str]) -> str:
    count = sum(len(piece.skeleton.chunks) if type(piece) is Spliced else 1 for piece in pieces)
    CURRENT_RUN.get().budget.allocate(ITEM_SIZE * count)
    chunks: list[str] = []
    values: list[str] = []
    emit(pieces, chunks, values)
    return from_skeleton(Skeleton(tuple(chunks), values))


def as_python(text: Authored | Spliced) -> str:
    """For code that knows only `str` and `Markup`: a helper, or a translated message."""
    if type(text) is Wording:
        return str(text)
    skeleton = text.skeleton if isinstance(text, Spliced) else Skeleton((str(text),), [])
    if any(map(_TAG_OR_ENTITY.search, skeleton.chunks)) or any(
        isinstance(value, Markup) for value in skeleton.values
    ):
        return CURRENT_RUN.get().capture(skeleton, html=True)
    return joined([Written(p) if isinstance(p, Authored) else p for p in Pieces(text).pieces])


class Pieces:
    """A string taken apart, so that what is cut from it is trusted as far as it was before."""

    def __init__(self, value: str) -> None:
        self._budget = CURRENT_RUN.get().budget
        self._spliced = isinstance(value, Spliced | Captured)
        self.pieces = list(self._take_apart(value))
        self.text = "".join(self.pieces)
        self._ends = list(accumulate(map(len, self.pieces)))

    def _take_apart(self, value: str) -> Iterator[str]:
        if not isinstance(value, Spliced | Captured):
            yield value
            return
        self._budget.allocate(ITEM_SIZE * len(value.skeleton.values))
        first, *texts = "".join(value.skeleton.chunks).split(HOLE)
        yield Authored(first)
        for inner, text in zip(value.skeleton.values, texts, strict=True):
            yield from self._take_apart(inner)
            if text:
                yield Authored(text)

    def cut(self, start: int, stop: int) -> str:
        cut = []
        for index in range(bisect_left(self._ends, start + 1), len(self.pieces)):
            piece, end = self.pieces[index], self._ends[index]
            if end - len(piece) >= stop:
                break
            cut.append(type(piece)(self.text[max(start, end - len(piece)) : min(stop, end)]))
        # Nothing at all is still a value: an unquoted attribute needs its hole.
        return self.rejoin(cut) if start < stop and cut else ""

    def rejoin(self, pieces: list[str]) -> str:
        if self._spliced or len(pieces) != 1:
            return _splice(pieces)
        return pieces[0]
