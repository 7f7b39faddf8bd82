"""The Markdown stage. No value is ever read as Markdown."""

import re
from collections.abc import Iterable

from markdown_it.token import Token

from renderers.finishing.markup_stage import Literals, MarkupSource
from renderers.limits import Budget
from renderers.markdown.compiler import compile_markdown
from renderers.markdown.marks import HOLDS_BLOCKS
from renderers.skeleton import HOLE

#: Keeps `<{{ address }}>` from being read as a tag. It is not a character.
_NO_TAG = "\ufde1"
_BLOCK = re.compile(r"<(?:p|div|h[1-6]|[uod]l|table|pre|blockquote|hr)[\s/>]", re.I)


class MarkdownSource(MarkupSource):
    """Markdown with holes."""

    def __init__(self, text: str, budget: Budget, color: str, direction: str) -> None:
        self.text = text.replace(f"<{HOLE}", f"<{_NO_TAG}{HOLE}")
        self._options = (color, direction)

    def split(self, values: list[str], budget: Budget) -> tuple[Literals, list[str]]:
        """It sees only which values are HTML with blocks."""
        blocks = [i for i, v in enumerate(values) if type(v) is not str and _BLOCK.search(v)]
        return tuple((hole, HOLDS_BLOCKS + HOLE) for hole in blocks), values

    def to_html(self, source: str, budget: Budget) -> str:
        return compile_markdown(source, *self._options, budget, self.annotate).replace(_NO_TAG, "")

    def annotate(self, source: str, tokens: list[Token]) -> Iterable[Token]:
        """The source map adds its marks here."""
        return tokens
