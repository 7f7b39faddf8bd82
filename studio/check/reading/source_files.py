"""The text of the folder's files, and places in them."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from renderers import Renderer, TemplateError
from renderers.cache import Cache
from renderers.location import line_at


@dataclass(frozen=True, eq=False)
class SourceFile:
    """A file's name and its text."""

    name: str
    text: str

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""

    def line_at(self, offset: int) -> int:
        return line_at(self.text, offset)

    def line_of(self, pattern: str) -> int | None:
        """The line of the first match of a regular expression."""
        found = re.search(pattern, self.text)
        return self.line_at(found.start()) if found else None

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")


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
                source = SourceFile(file, self._renderer.reader().text(file))
                known = self._known.put(file, (version, source), len(source.text) + 200)
        except (TemplateError, OSError, ValueError):
            return SourceFile(file, "")
        return known[1]
