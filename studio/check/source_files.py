"""The text of the folder's files, and the line in them that a bit of output came from."""

import re
from bisect import bisect
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from os.path import commonprefix
from typing import NamedTuple

from renderers import Renderer, TemplateError
from renderers.cache import Cache
from renderers.inspection import ENGINES, parse_file_name
from studio.check.markup import Tag

_SOURCE_TAG = re.compile(r"</?[a-zA-Z][\w:.-]*+")
#: How much of the text on each side tells look-alike tags apart.
_NEIGHBOURHOOD = 120
#: Tags of one name, in one file, that are searched. It bounds the cost of finding a line.
_MAX_ALIKE = 1000


class Spot(NamedTuple):
    file: str | None = None
    line: int | None = None
    column: int | None = None


@dataclass(frozen=True, slots=True)
class _WrittenTag:
    spot: Spot
    surroundings: tuple[str, str]
    #: The text between its template tags.
    pieces: tuple[str, ...]
    #: It has a condition in it, so some pieces may not be printed.
    branches: bool

    def likeness(self, printed: str) -> int:
        """How many characters of `printed` it accounts for. 0 if it cannot have printed that."""
        if len(self.pieces) == 1:
            return len(printed) if printed == self.pieces[0] else 0
        position = found = 0
        for piece in self.pieces:
            if (at := printed.find(piece, position)) >= 0:
                position, found = at + len(piece), found + len(piece)
            elif not self.branches:
                return 0
        return found if printed.startswith(self.pieces[0]) else 0


@dataclass(frozen=True, eq=False)
class SourceFile:
    name: str
    text: str
    engine: str = "jinja"

    @cached_property
    def template_tag(self) -> re.Pattern[str]:
        syntax = ENGINES[self.engine].syntax
        return re.compile(f"{syntax.comment}|{syntax.tag}", re.S)

    def blanked(self, value: str = " ") -> str:
        """The text with `value` for each template tag that prints one, and without the others."""
        control = re.compile(ENGINES[self.engine].syntax.control)
        return self.template_tag.sub(lambda tag: " " if control.match(tag[0]) else value, self.text)

    def spot_at(self, offset: int) -> Spot:
        line = bisect(self._line_starts, offset)
        return Spot(self.name, line, offset - self._line_starts[line - 1] + 1)

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    @cached_property
    def tags(self) -> dict[str, list[_WrittenTag]]:
        """By how they start: `<a` or `</td`."""
        tags: dict[str, list[_WrittenTag]] = {}
        rest_of_tag = re.compile(rf"""(?s:{self.template_tag.pattern}|"[^"<>{{]*+"|[^<>])*+>""")
        for opening in _SOURCE_TAG.finditer(self.text):
            alike = tags.setdefault(opening[0].lower(), [])
            rest = rest_of_tag.match(self.text, opening.end(), opening.end() + 4000)
            if rest and len(alike) < _MAX_ALIKE:
                start, text = opening.start(), opening[0] + rest[0]
                around = _surroundings(self.text, start, rest.end())
                pieces = tuple(map(_squeezed, self.template_tag.split(text)))
                branches = bool(re.search(ENGINES[self.engine].syntax.control, text))
                alike.append(_WrittenTag(self.spot_at(start), around, pieces, branches))
        return tags


class SourceFiles:
    """Reads each file once, and again when it has changed."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self._known: Cache[tuple[Hashable, SourceFile]] = Cache(16 * 2**20)

    def get(self, file: str) -> SourceFile:
        """A file that cannot be read counts as empty: rendering reports it."""
        try:
            version = self._renderer.loader.version(file)
            known = self._known.get(file)
            if known is None or known[0] != version:
                engine = parse_file_name(file).engine or self._renderer.config.engine
                source = SourceFile(file, self._renderer.reader().text(file), engine)
                known = self._known.put(file, (version, source), len(source.text) + 200)
        except (TemplateError, OSError, ValueError):
            return SourceFile(file, "")
        return known[1]


def find_text(sources: Iterable[SourceFile], pattern: str) -> Spot | None:
    """The first match of a regular expression: the line of its group, if it has one."""
    for source in sources:
        if found := re.search(pattern, source.text):
            return source.spot_at(found.start(found.lastindex or 0))
    return None


def find_tag(
    sources: tuple[SourceFile, ...], tag: Tag, output: str, images: Mapping[str, str]
) -> Spot | None:
    """The tag in the templates that most likely printed `tag`, which stands in `output`.

    `images` leads from the URL that the renderer gave each local image to its file.
    """
    printed = [tag.text]
    for url, file in images.items():
        if url in tag.text:
            names = _spellings(sources, file.rpartition("/")[2]) or (url,)
            printed = [text.replace(url, name) for text in printed for name in names][:16]
    opening = f"</{tag.name}" if tag.closes else f"<{tag.name}"
    around = _surroundings(output, tag.start, tag.start + len(tag.text))
    return _likeliest(sources, opening, tuple(map(_squeezed, printed)), around)


@lru_cache(maxsize=256)
def _spellings(sources: tuple[SourceFile, ...], name: str) -> tuple[str, ...]:
    """Each way in which the templates refer to a file of this name."""
    pattern = re.compile(rf"""(?<=["'(=])[\w./-]{{0,200}}{re.escape(name)}(?:\?[\w=.-]*)?""")
    return tuple(dict.fromkeys(found for s in sources for found in pattern.findall(s.text)))


@lru_cache(maxsize=1024)
def _likeliest(
    sources: tuple[SourceFile, ...], opening: str, printed: tuple[str, ...], around: tuple[str, str]
) -> Spot | None:
    best, spot = (0, 0), None
    for source in sources:
        for written in source.tags.get(opening, ()):
            if (likeness := max(map(written.likeness, printed))) and likeness >= best[0]:
                sides = zip(around, written.surroundings, strict=True)
                score = (likeness, sum(len(commonprefix(side)) for side in sides))  # noqa: RUF071
                if score > best:
                    best, spot = score, written.spot
    return spot


def _surroundings(text: str, start: int, end: int) -> tuple[str, str]:
    """What comes before, backwards, and what comes after."""
    before = text[max(0, start - _NEIGHBOURHOOD) : start]
    return _squeezed(before)[::-1], _squeezed(text[end : end + _NEIGHBOURHOOD])


def _squeezed(text: str) -> str:
    # Engines trim and indent, and the renderer puts quotes around attributes.
    return "".join(text.split()).replace('"', "")
