"""Helpers that return HTML as plain text, which is then escaped a second time."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache, update_wrapper
from inspect import isclass
from typing import Any

from renderers import Renderer, TemplateError
from renderers.location import Location
from studio.check.rules.rule import Fault, rule, shortened
from studio.check.scopes import View

_HTML = re.compile(
    r"&(?:#\d+|#x[0-9a-f]+|[a-z]{2,8});|</[a-z]\w*>|<(?:br|hr)\s*/?>|<[a-z]\w*\s+[\w-]+=", re.I
)
#: Of the render in progress: each helper's name, a text that it returned, and the HTML in that.
_RETURNED: ContextVar[list[tuple[str, str, str]]] = ContextVar("_RETURNED")


@rule(
    "double-escaped",
    "warning",
    View,
    "Have it return plain text unescaped, or HTML as markupsafe.Markup with its values escaped.",
)
def double_escaped(view: View) -> Iterator[Fault]:
    variant = view.variant
    used = (h.name for outline in variant.description.outlines.values() for h in outline.helpers)
    if view.trace.email.html is None or variant.renderer.helpers.keys().isdisjoint(used):
        return
    returned: list[tuple[str, str, str]] = []
    _RETURNED.set(returned)
    with suppress(TemplateError):
        watching = _watching(variant.renderer)
        again = watching.source_map(variant.description.name, view.context, variant.locale)
        for name, text, html in dict.fromkeys(returned):
            # A template that marks the result raw has it come out as it is meant.
            escaped = ((n, v) for n, v in enumerate(again.html.values) if type(v) is str)
            holes = [hole for hole, value in escaped if text.lower() in value.lower()]
            origins = [again.html.value(hole).origin for hole in holes[:100]]
            calls = (at for o in origins if o for at in (o, *o.calls) if name in at.code)
            if holes:
                message = f"the helper {name} returns HTML as plain text, so readers see {html}"
                yield Fault(message, Location.of(next(calls, None)), key=name, once=True)


@lru_cache(maxsize=1)
def _watching(renderer: Renderer) -> Renderer:
    helpers = renderer.helpers.items()
    watched = {name: _Watched(name, h) for name, h in helpers if callable(h) and not isclass(h)}
    return renderer.copy(helpers=watched)


class _Watched:
    """Stands for a helper, and notes the HTML that it returns as plain text."""

    def __init__(self, name: str, helper: Callable[..., Any]) -> None:
        update_wrapper(self, helper, updated=())
        self._name, self._helper = name, helper

    def __getattr__(self, name: str) -> Any:
        return getattr(self._helper, name)

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        result = self._helper(*arguments, **named)
        if type(result) is str and result:
            html = _added_html(result, arguments)
            if not html and any(type(each) is str for each in arguments):
                # The fixture may have nothing that the helper would escape, as a real name does.
                harder = [f"{each}'&" if type(each) is str else each for each in arguments]
                with suppress(Exception):
                    html = _added_html(self._helper(*harder, **named), harder)
            if html:
                _RETURNED.get().append((self._name, result, html))
        return result


def _added_html(result: Any, arguments: Any) -> str | None:
    """A tag or an entity that the helper wrote, as opposed to one that it was given."""
    pieces = _HTML.findall(result) if type(result) is str else ()
    given = repr(arguments).lower() if pieces else ""
    return next((shortened(piece) for piece in pieces if piece.lower() not in given), None)
