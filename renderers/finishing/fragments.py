"""Raw markup as a skeleton of its own: its tags join the document, and its words stay values.

So comments by different people, with the same tags around other words and links, share one plan.
"""

import re
from collections.abc import Mapping, Sequence
from sys import getsizeof
from typing import Any, NamedTuple

from markupsafe import Markup

from renderers.cache import RepeatCache
from renderers.finishing.document import Document
from renderers.finishing.escaping import TEXT, keeps_tags
from renderers.finishing.places import Place
from renderers.markup.entities import unescape, unescape_attribute
from renderers.skeleton import HOLE, well_formed
from renderers.text import BLANKS

#: Text and ordinary tags, with nothing that a parser reads in a special way.
_ORDINARY = re.compile(
    r"(?:[^<]++|</?(?!style|script|title|textarea|xmp|svg|math|meta|animate|set|no|iframe|plain)"
    r"""[a-z][a-z0-9]*+(?:\s++[\w-]++(?:="[^"<>]*+"|='[^'"<>]*+'|=\w++)?)*+\s*+/?>)*+""",
    re.I | re.A,
)
#: White space at the edge of a text decides the layout, and a character reference may be some.
_EDGE = rf"(?:[{BLANKS}]++|&#?\w*+;?)"
_WORDS = re.compile(
    rf"(?:\A|(?<=>))({_EDGE}*+)([^<&{BLANKS}]++(?:{_EDGE}++[^<&{BLANKS}]++)*+)"
    rf'|(?<=")(?:(?<= href=")|(?<= src="))(https?://[^"{BLANKS}]++)(?=")'
    rf'|(?<=")(?:(?<= alt=")|(?<= title="))(\w[^"]*+)(?<![;{BLANKS}])(?=")'
)
#: A longer one's tags will hardly recur, and each hole takes memory.
_LONGEST = 50_000


class Fragment(NamedTuple):
    """A markup value, split into its tags and its words."""

    #: With a hole for each value.
    text: str
    #: The characters that each stands for, and each as it was written.
    values: list[str]
    written: list[str]


class Spliced:
    """A document with fragments in place of some of its holes, and the values that then fill it."""

    __slots__ = ("_fragments", "document", "values")

    def __init__(
        self, document: Document, values: list[str], fragments: Mapping[int, Fragment]
    ) -> None:
        self.document = document
        self.values: list[str] = []
        self._fragments: list[tuple[int, Fragment]] = []
        start = 0
        for hole, fragment in fragments.items():
            self.values += values[start:hole]
            self._fragments.append((len(self.values), fragment))
            self.values += fragment.values
            start = hole + 1
        self.values += values[start:]

    def restore(self, written: list[str]) -> None:
        """Put the fragments' values among the escaped ones, just as they were written."""
        for first, fragment in self._fragments:
            written[first : first + len(fragment.written)] = fragment.written

    def origin(self, hole: int) -> int:
        """The index that a hole had before the fragments went in."""
        before = (fragment for first, fragment in self._fragments if first <= hole)
        return hole - sum(len(fragment.values) - 1 for fragment in before)


def fragments_in(
    values: list[str], places: Sequence[Place], cache: RepeatCache[Any]
) -> dict[int, Fragment]:
    """By hole, the markup values that have tags."""
    tagged = {
        hole: well_formed(str(value))
        for hole, value in enumerate(values)
        if isinstance(value, Markup) and "<" in value and keeps_tags(places[hole], value)
    }
    fragments = {}
    for hole, markup in tagged.items():
        fragment: Fragment | None = cache.get((Fragment, markup))
        if fragment is None and (fragment := _with_holes(markup)):
            size = 4 * getsizeof(markup) + 150 * len(fragment.values) + 600
            cache.offer((Fragment, markup), fragment, size)
        # One that is not ordinary may open a comment, say, which changes where the others stand.
        if not fragment or places[hole].kind is not TEXT:
            return {hole: Fragment(markup, [], []) for hole, markup in tagged.items()}
        fragments[hole] = fragment
    return fragments


def _with_holes(markup: str) -> Fragment | None:
    """None if `markup` is not all ordinary."""
    if len(markup) > _LONGEST or not _ORDINARY.fullmatch(markup):
        return None
    parts = _WORDS.split(markup)
    found = zip(parts[2::5], parts[3::5], parts[4::5], strict=True)
    written = [words or url or label for words, url, label in found]
    values = written
    if "&" in markup:
        values = [
            unescape(words) if words else unescape_attribute(each)
            for words, each in zip(parts[2::5], written, strict=True)
        ]
    texts = [text + (edge or "") for text, edge in zip(parts[::5], parts[1::5], strict=False)]
    return Fragment(HOLE.join([*texts, parts[-1]]), values, written)
