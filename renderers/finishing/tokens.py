"""Stand-ins that carry holes through MJML, the inliner and the text writer."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import itemgetter
from types import TracebackType

from renderers.cache import shared, size_of
from renderers.errors import TemplateError
from renderers.limits import Budget
from renderers.skeleton import HOLE, interleave

#: A value is in the HTML, in the text, and in the label or URL of a link.
_USUAL_USES = 3

#: Holes that are filled unusually often, and how often.
Copies = tuple[tuple[int, int], ...]


class Pattern:
    """A finished text, and which value goes into each of its gaps."""

    __slots__ = ("_own_bytes", "_parts", "_pick", "order")

    def __init__(self, texts: Sequence[str], order: Sequence[int]) -> None:
        self.order = order
        self._parts = [HOLE] * (2 * len(texts) - 1)
        self._parts[::2] = shared(texts)
        self._pick = picker(order)
        self._own_bytes: tuple[int, int] | None = None

    def fill(self, values: list[str]) -> str:
        parts = self._parts.copy()
        parts[1::2] = self._pick(values)
        return "".join(parts)

    def is_over(self, limit: int, filled: str) -> bool:
        """Whether what `fill` gave has more bytes than `limit`. Few need encoding to tell."""
        if 4 * len(filled) <= limit:
            return False
        if self._own_bytes is None:
            self._own_bytes = len(self.text.encode()), len(self.text)
        size, length = self._own_bytes
        most = size + 4 * (len(filled) - length + len(self.order))
        return most > limit and len(filled.encode()) > limit

    @property
    def size(self) -> int:
        return 350 + size_of(self._parts) + 50 * len(self.order)

    @property
    def text(self) -> str:
        """With a hole in each gap."""
        return "".join(self._parts)


def picker(order: Sequence[int]) -> Callable[[list[str]], Sequence[str]]:
    """A fast `[values[i] for i in order]`."""
    if len(order) > 1:
        return itemgetter(*order)
    return itemgetter(slice(order[0], order[0] + 1) if order else slice(0))


def copies_in(patterns: Iterable[Pattern]) -> Copies:
    """MJML copies a default to every element, and a parser a tag left open to every block."""
    uses = Counter(hole for pattern in patterns for hole in pattern.order)
    return tuple((hole, times) for hole, times in uses.items() if times > _USUAL_USES)


def pay_for(copies: Copies, values: list[str], budget: Budget) -> None:
    budget.allocate(sum(times * len(values[hole]) for hole, times in copies))


class Tokens:
    """Letters and digits, which every step leaves alone. They are random, so none is forged.

    As a context manager, it keeps them out of error messages.
    """

    def __init__(self) -> None:
        self.mark = f"z{os.urandom(5).hex()}q"

    def token(self, index: int) -> str:
        return f"{self.mark}{index}{self.mark}"

    def write(self, text: str, literals: Mapping[int, str]) -> str:
        """`text` with each hole's token, or its literal, in which a hole stands for the token."""
        texts = text.split(HOLE)
        fillings = list(map(self.token, range(len(texts) - 1)))
        for hole, literal in literals.items():
            fillings[hole] = literal.replace(HOLE, fillings[hole])
        return interleave(texts, fillings)

    def size_without(self, text: str) -> int:
        """The length of `text`, not counting its tokens, which are longer than most values."""
        return sum(map(len, text.split(self.mark)[::2]))

    def read(self, text: str) -> Pattern:
        pieces = text.split(self.mark)
        return Pattern(pieces[::2], list(map(int, pieces[1::2])))

    def __enter__(self) -> "Tokens":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if isinstance(error, TemplateError):
            error.message = "{{ … }}".join(error.message.split(self.mark)[::2])
            error.args = (error.message,)
            error.snippet = error.snippet and HOLE.join(error.snippet.split(self.mark)[::2])
