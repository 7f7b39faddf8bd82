"""The rules of an email's stylesheets, each with the place where it is written."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import tinycss2

from renderers.errors import TemplateError
from renderers.markup.patterns import COMMENT, IN_TAG
from renderers.pipeline.templates import EmailTemplates
from renderers.tracing.origins import Origin, StyleRule
from renderers.tracing.output import Output

#: From a line and a column of a stylesheet to where that is written.
_Locate = Callable[[int, int], Origin | None]

_SHEET = re.compile(
    rf"{COMMENT}|<(style|mj-style)\b({IN_TAG})>(.*?)(?:</\1|\Z)|<link\b({IN_TAG})>", re.S | re.I
)
_NOT_INLINED = re.compile(r"""data-embed|=["']?ignore|media=["']?+(?!all|screen["'])""", re.I)
_LOCAL_SHEET = re.compile(r"""(?:\A|["'(=])/?([\w.][^\s"'():=]*\.css)\b""", re.I)


def inlined_rules(output: Output, templates: EmailTemplates) -> Iterator[StyleRule]:
    """In the order of the document. What `@media` and its like hold is not inlined."""
    for found in _SHEET.finditer(output.text):
        name, attributes, css, link = found.groups("")
        if _NOT_INLINED.search(attributes + link):
            continue
        if link:
            yield from _of_file(link, templates, ())
        elif name.lower() == "style" or "inline" in attributes:
            locate = partial(_in_output, output, found.start(3), css.split("\n"))
            yield from _of_sheet(css, locate, templates, ())


def _in_output(output: Output, start: int, lines: list[str], line: int, at: int) -> Origin | None:
    return output.origin(start + sum(map(len, lines[: line - 1])) + line + at - 2)


def _of_file(
    reference: str, templates: EmailTemplates, importers: tuple[str, ...]
) -> Iterator[StyleRule]:
    with suppress(TemplateError):
        if name := _LOCAL_SHEET.search(reference):
            file = templates.find_asset(name[1], importers[-1] if importers else None)
            if file not in importers:
                css = templates.reader.text(file)
                yield from _of_sheet(css, partial(Origin, file), templates, (*importers, file))


def _of_sheet(
    css: Any, locate: _Locate, templates: EmailTemplates, importers: tuple[str, ...]
) -> Iterator[StyleRule]:
    for rule in tinycss2.parse_stylesheet(css, skip_comments=True, skip_whitespace=True):
        if rule.type == "qualified-rule":
            properties = {
                each.lower_name: locate(each.source_line, each.source_column)
                for each in tinycss2.parse_blocks_contents(rule.content)
                if each.type == "declaration"
            }
            origin = locate(rule.source_line, rule.source_column)
            yield StyleRule(_text(rule.prelude), _text(rule.content), origin, properties)
        elif rule.type == "at-rule" and rule.lower_at_keyword == "layer":
            yield from _of_sheet(rule.content or "", locate, templates, importers)
        elif rule.type == "at-rule" and rule.lower_at_keyword == "import":
            yield from _of_file(_text(rule.prelude), templates, importers)


def _text(tokens: list[Any]) -> str:
    return " ".join(tinycss2.serialize(t for t in tokens if t.type != "error").split())
