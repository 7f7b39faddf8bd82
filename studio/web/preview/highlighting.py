"""Code as coloured lines."""

import re
import sys
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from itertools import count, groupby
from typing import Any

from markupsafe import Markup, escape

from renderers import TemplateError
from renderers.inspection import ENGINES, Branch, parse_file_name
from studio.web.reloading.workspace import Workspace

#: Longer code is shown plain: colouring it would take seconds.
_MAX_COLOURED = 300_000
_MARKDOWN = "markdown+"
_MARKS = {
    "text": (r"(https?://[^\s<>()]++)", Markup('<span class="na">{}</span>')),
    "message": (r"(^[A-Z][\w-]++:(?= )|^--=_\S++|^….*)", Markup('<span class="nt">{}</span>')),
}


def lexer_for(file: str, workspace: Workspace) -> str:
    name, suffixes = parse_file_name(file), file.lower().split(".")[1:]
    if not name.is_template:
        return "pot" if suffixes[-1:] == ["po"] else "".join(suffixes[-1:])
    engine = name.engine
    with suppress(TemplateError):
        engine = engine or workspace.renderer().config.engine
    lexer = ENGINES[engine].syntax.lexer if engine else "html"
    return lexer.replace("html+", _MARKDOWN) if "md" in suffixes else lexer


@lru_cache(maxsize=8)
def highlight(code: str, language: str) -> list[Markup]:
    """`language` is "text", "message", or the name of one of Pygments' lexers."""
    code = code.replace("\r\n", "\n").removesuffix("\n")
    if language in _MARKS:
        return [_marked(line, *_MARKS[language]) for line in code.split("\n")]

    from pygments import highlight as colour
    from pygments.formatters.html import HtmlFormatter
    from pygments.util import ClassNotFound

    if len(code) <= _MAX_COLOURED:
        with suppress(ClassNotFound):
            coloured = colour(code + "\n", _lexer(language), HtmlFormatter(nowrap=True))
            return [Markup(line) for line in coloured.removesuffix("\n").split("\n")]
    return [escape(line) for line in code.split("\n")]


def _lexer(name: str) -> Any:
    from pygments.lexer import DelegatingLexer
    from pygments.lexers import get_lexer_by_name

    if not name.startswith(_MARKDOWN):
        return get_lexer_by_name(name, stripnl=False)
    outer, inner = (type(get_lexer_by_name(part)) for part in name.split("+"))
    return DelegatingLexer(outer, inner, stripnl=False)


def shade(lines: list[Markup], branches: list[Branch]) -> list[Markup]:
    """Highlighted lines, with the text of each branch in a `<mark>`."""
    spans: dict[int, list[range]] = defaultdict(list)
    for branch in branches:
        for number in range(branch.line, branch.end_line + 1):
            start = branch.column if number == branch.line else 1
            end = branch.end_column if number == branch.end_line else sys.maxsize
            spans[number].append(range(start, end))
    return [_shaded(line, spans[n]) if n in spans else line for n, line in enumerate(lines, 1)]


def _shaded(line: Markup, spans: list[range]) -> Markup:
    columns = count(1)

    def is_inside(piece: str) -> bool:
        column = 0 if piece.startswith("<") else next(columns)
        return any(column in span for span in spans)

    runs = groupby(re.findall(r"<[^>]*+>|&[^;]++;|.", line), is_inside)
    return Markup("".join(f"<mark>{''.join(r)}</mark>" if on else "".join(r) for on, r in runs))


def with_code(message: str) -> Markup:
    """A message whose `quoted` words are set as code."""
    return _marked(message, "`([^`]++)`", Markup("<code>{}</code>"))


def _marked(text: str, pattern: str, wrapper: Markup) -> Markup:
    pieces = re.split(pattern, text)
    return Markup().join(wrapper.format(p) if n % 2 else p for n, p in enumerate(pieces))
