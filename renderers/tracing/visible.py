"""A text without its white space, which an engine may trim, and offsets between the two."""

import re
from bisect import bisect
from itertools import accumulate


def squeezed(text: str) -> str:
    return "".join(text.split())


class VisibleText:
    """The characters of a text that are not white space."""

    def __init__(self, original: str) -> None:
        words = original.split()
        self.text = "".join(words)
        #: Of each word: its offset in the original, and in `text`. The latter has the end too.
        self._offsets = [word.start() for word in re.finditer(r"\S+", original)]
        self._indexes = list(accumulate(map(len, words), initial=0))

    def count_before(self, offset: int) -> int:
        """How many come before an offset of the original."""
        if (word := bisect(self._offsets, offset) - 1) < 0:
            return 0
        return min(self._indexes[word] + offset - self._offsets[word], self._indexes[word + 1])

    def offset_of(self, index: int) -> int:
        """Where `self.text[index]` is in the original."""
        word = bisect(self._indexes, index) - 1
        return self._offsets[word] + index - self._indexes[word]
