"""The filters that mean one thing in HTML and another in a subject or a text part."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from markupsafe import Markup

from renderers.engines.liquid.filters.strings import replace
from renderers.engines.liquid.markup import (
    ITEM_SIZE,
    Authored,
    Pieces,
    Spliced,
    as_python,
    from_skeleton,
)
from renderers.engines.liquid.values import lenient, to_text
from renderers.markup.entities import standard_escape, unescape
from renderers.markup.patterns import COMMENT
from renderers.runtime.run import CURRENT_RUN
from renderers.runtime.translate import translate

_LINE_BREAK = Authored("<br />\n")
# A script, style or comment that is never closed runs to the end, which keeps this linear.
_TAGS = re.compile(
    rf"<(script|style)\b.*?(?:</\1\s*>|\Z)|{COMMENT}|<[a-z/!?][^<>]*>",
    re.DOTALL | re.IGNORECASE,
)


def _escape(text: str) -> str:
    return standard_escape(str(text))


def _unescape(text: str) -> str:
    CURRENT_RUN.get().budget.allocate(ITEM_SIZE * text.count("&"))
    return unescape(str(text))


def escape(value: Any) -> Markup:
    """`Markup` is HTML already, so it is not escaped a second time."""
    pieces = [value] if type(value) is str else Pieces(to_text(value)).pieces
    return Markup("".join([p if type(p) is Markup else _escape(p) for p in pieces]))


def escape_once(value: Any) -> str:
    return _escape(_unescape(to_text(value)))


def strip_html(value: Any) -> str:
    return _TAGS.sub("", str(to_text(value)))


def newline_to_br(value: Any, line_break: str) -> str:
    return replace(replace(value, "\r\n", Authored("\n")), "\n", line_break)


def safe(value: Any) -> str:
    """Data that the template has already set among its own markup stays guarded."""
    text = to_text(value)
    return text if isinstance(text, Authored | Spliced) else CURRENT_RUN.get().raw(text)


def _translate(in_html: bool, message: Any, /, **values: Any) -> str:
    plural, context = (lenient(values.pop(name, None)) for name in ("plural", "context"))
    texts = {name: to_text(value) for name, value in values.items()}
    for name, text in texts.items():
        if isinstance(text, Authored | Spliced):
            texts[name] = as_python(text) if in_html else str(text)
    skeleton = translate(
        str(to_text(message)),
        texts,
        authored=isinstance(message, Authored) and isinstance(plural, Authored | None),
        plural=None if plural is None else str(to_text(plural)),
        count=values.get("count"),
        context=None if context is None else str(to_text(context)),
    )
    return from_skeleton(skeleton) if in_html else CURRENT_RUN.get().capture(skeleton, html=False)


IN_HTML: dict[str, Callable[..., Any]] = {
    "escape": escape,
    "escape_once": lambda value: Markup(escape_once(value)),
    "newline_to_br": lambda value: newline_to_br(value, _LINE_BREAK),
    "raw": safe,
    "safe": safe,
    # The result is text and will be escaped, so its entities become characters first.
    "strip_html": lambda value: _unescape(strip_html(value)),
    "t": partial(_translate, True),
}
IN_TEXT: dict[str, Callable[..., Any]] = {
    "escape": lambda value: _escape(to_text(value)),
    "escape_once": escape_once,
    "newline_to_br": lambda value: str(newline_to_br(value, str(_LINE_BREAK))),
    "raw": to_text,
    "safe": to_text,
    "strip_html": strip_html,
    "t": partial(_translate, False),
}
