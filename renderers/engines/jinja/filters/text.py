"""Filters that take text."""

import re
from collections.abc import Mapping
from typing import Any

from jinja2 import Undefined
from jinja2 import filters as stock
from jinja2.nodes import EvalContext
from markupsafe import Markup, escape

from renderers.engines.jinja import strings
from renderers.engines.jinja.costs import (
    afford,
    allocate,
    clocked,
    measure,
    paid,
)
from renderers.engines.jinja.sandbox import Sandbox
from renderers.engines.jinja.undefined import refuse
from renderers.engines.protocol import Helper
from renderers.runtime.printing import keeping_none, printable
from renderers.runtime.run import CURRENT_RUN
from renderers.skeleton import HOLE, Captured, Skeleton, interleave, well_formed

_ATTRIBUTE_NAME = re.compile(r"[\w:.@-]+")
_WORD = re.compile(r"\S+")
_LONG_WORD = re.compile(r"(?<!\S)\S{200,}|(?<!\s)\s{200,}")
#: Browsers take no longer URL, and Jinja's search for one is quadratic in the word.
_LONGEST_URL = 2100


def on_text(function: Helper, seconds_a_character: float = 0) -> Helper:
    def guarded(value: Any, *args: Any, **named: Any) -> Any:
        text = value if type(value) is str else printable(value)
        if seconds_a_character:
            afford(len(text) * seconds_a_character)
        result = paid(function(text, *args, **named))
        return result if text else keeping_none(value, result)

    return guarded


def _center(text: str, width: int = 80) -> str:
    allocate(width)
    return text.center(width)


def _indent(text: str, width: int | str = 4, first: bool = False, blank: bool = False) -> str:
    lines = len(str.splitlines(text)) + 1
    afford(lines * 3e-6)
    allocate(lines * (len(width) if isinstance(width, str) else width))
    if isinstance(text, Markup) and isinstance(width, str) and width.strip():
        text, width = strings.not_raw(text), escape(width)
    elif isinstance(text, Captured):
        return _indent_captured(
            text, width if isinstance(width, str) else " " * width, first, blank
        )
    return stock.do_indent(text, width, first, blank)


def _indent_captured(text: Captured, margin: str, first: bool, blank: bool) -> str:
    """Indenting a macro's output keeps its holes, and so its MJML and its images."""
    chunks, values = text.skeleton
    fenced = [f"{HOLE}{well_formed(str(value))}{HOLE}" for value in values]
    top, *others = (interleave("".join(chunks).split(HOLE), fenced) + "\n").splitlines()
    lines = [margin + line if blank or line.strip(HOLE) else line for line in others]
    parts = "\n".join([margin + top if first else top, *lines]).split(HOLE)
    values = [type(value)(part) for value, part in zip(values, parts[1::2], strict=True)]
    return CURRENT_RUN.get().capture(Skeleton((HOLE.join(parts[::2]),), values), True)


def _format(text: str, *args: Any, **named: Any) -> str:
    if args and named:
        raise TypeError("format takes values by position or by name, not both")
    return strings.percent_format(text, named or args)


def _escape(value: Any) -> str:
    if isinstance(value, Captured):
        return value
    escaped: str = keeping_none(value, paid(escape(printable(value))))
    return escaped


def mark_raw(value: Any) -> str:
    return CURRENT_RUN.get().raw(paid(printable(value)))


def text_filters(sandbox: Sandbox) -> dict[str, Helper]:
    html = sandbox.html
    evaluation = EvalContext(sandbox)

    def replace(text: str, old: Any, new: Any, count: int | None = None) -> str:
        old, new = printable(old), printable(new)
        if not html:
            text = str(text)
        elif isinstance(old, Markup) or isinstance(new, Markup):
            text = _escape(text)
        return strings.replace(text, old, new, -1 if count is None else count)

    def truncate(text: str, *args: Any, **named: Any) -> str:
        return stock.do_truncate(sandbox, strings.not_raw(text), *args, **named)

    def wordwrap(
        text: str,
        width: int = 79,
        break_long_words: bool = True,
        wrapstring: str | None = None,
        break_on_hyphens: bool = True,
    ) -> str:
        # textwrap copies the rest of a long word for each line that it cuts off.
        afford(sum(len(word) ** 2 for word in _LONG_WORD.findall(text)) * 1e-9)
        afford(len(text) / max(width, 1) * 3e-6)
        allocate((2 * len(text) // max(int(width), 1) + text.count("\n")) * len(wrapstring or ""))
        return stock.do_wordwrap(
            sandbox, text, width, break_long_words, wrapstring, break_on_hyphens
        )

    def urlize(text: str, *args: Any, **named: Any) -> str:
        afford(measure([args, named])[0] * 1e-6)
        size = 0

        def link(match: re.Match[str]) -> str:
            nonlocal size
            word = match[0]
            if len(word) <= _LONGEST_URL and ("." in word or ":" in word):
                word = stock.do_urlize(evaluation, Markup(word), *args, **named)
            size += len(paid(word))
            if size > CURRENT_RUN.get().budget.limits.output_size:
                allocate(size)
            return word

        linked = _WORD.sub(link, str(escape(text)))
        return Markup(linked) if html else linked

    def xmlattr(value: Mapping[str, Any], autospace: bool = True) -> str:
        chunks: list[str] = []
        values = []
        for name, item in clocked(value.items()):
            if item is not None and not isinstance(item, Undefined):
                if not _ATTRIBUTE_NAME.fullmatch(name):
                    refuse("give xmlattr a key that is not an attribute's name")
                chunks.append(f'{" " if chunks or autospace else ""}{name}="{HOLE}"')
                values.append(printable(item) if html else _escape(item))
        return CURRENT_RUN.get().capture(Skeleton(tuple(chunks), values), html)

    return {
        "capitalize": on_text(stock.do_capitalize),
        "center": on_text(_center),
        "e": _escape,
        "escape": _escape,
        "forceescape": on_text(stock.do_forceescape),
        "format": on_text(_format),
        "indent": on_text(_indent),
        "lower": on_text(stock.do_lower),
        "replace": on_text(replace),
        "safe": mark_raw if html else printable,
        "string": printable,
        "striptags": on_text(strings.strip_tags),
        "title": on_text(stock.do_title, 5e-7),
        "trim": on_text(strings.strip),
        "truncate": on_text(truncate),
        "upper": on_text(stock.do_upper),
        "urlize": on_text(urlize),
        "wordcount": on_text(stock.do_wordcount, 1e-7),
        "wordwrap": on_text(wordwrap, 1e-6),
        "xmlattr": xmlattr,
    }
