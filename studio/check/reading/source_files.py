"""The text of the folder's files, and places in them."""

import re
from dataclasses import dataclass
from functools import cached_property

from renderers import TemplateError
from renderers.inspection import Reader
from renderers.location import line_at


@dataclass(frozen=True)
class SourceFile:
    """A file's name and its text."""

    name: str
    text: str

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""

    def line_of(self, pattern: str) -> int | None:
        """The line of the first match of a regular expression."""
        found = re.search(pattern, self.text)
        return line_at(self.text, found.start()) if found else None

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")


def read_source(reader: Reader, file: str) -> SourceFile:
    """A file that cannot be read counts as empty: rendering reports it."""
    try:
        return SourceFile(file, reader.text(file))
    except TemplateError:
        return SourceFile(file, "")
