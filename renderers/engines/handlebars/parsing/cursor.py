"""A position in a template's text: what both parsers need to know about lines and limits."""

import re

from renderers.engines.protocol import Source
from renderers.errors import TemplateSyntaxError
from renderers.limits import Budget

_REST_OF_LINE = re.compile(r"[ \t]*+(?:\r?\n|\Z)")


class Cursor:
    def __init__(self, source: Source, budget: Budget) -> None:
        self.text = source.text
        self.budget = budget
        self.position = 0
        #: Where the current tag starts, and on which line.
        self.tag_start = 0
        self.line = source.first_line

    def start_tag(self, start: int) -> None:
        self.budget.check_time()
        self.line += self.text.count("\n", self.tag_start, start)
        self.tag_start = start

    def indent(self) -> str | None:
        """The blanks before the current tag, if nothing else precedes it on its line."""
        start = self.tag_start
        while start and self.text[start - 1] in " \t":
            start -= 1
        return None if start and self.text[start - 1] != "\n" else self.text[start : self.tag_start]

    def skip_line_end(self) -> bool:
        """Move to the next line, if only blanks are left on this one."""
        if rest := _REST_OF_LINE.match(self.text, self.position):
            self.position = rest.end()
        return rest is not None

    def standalone(self) -> str | None:
        """If the tag just read is alone on its line, skip the line's end and give its indent."""
        indent = self.indent()
        return indent if indent is not None and self.skip_line_end() else None

    def check_depth(self, depth: int) -> None:
        limits = self.budget.limits
        if depth > limits.expression_depth:
            raise limits.exceeded("expression_depth", "blocks or expressions nest too deeply")

    def error(self, problem: str, line: int | None = None) -> TemplateSyntaxError:
        if line is not None:
            self.line = line
        return TemplateSyntaxError(problem)

    def excerpt(self) -> str:
        """The start of the current tag, for an error message."""
        line = self.text[self.tag_start : self.tag_start + 60].partition("\n")[0]
        return "".join(line.partition("}}")[:2])
