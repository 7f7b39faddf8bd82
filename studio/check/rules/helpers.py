"""Helpers that return HTML as plain text, which is then escaped a second time."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache, update_wrapper
from inspect import isclass
from typing import Any

from renderers import Renderer, TemplateError
from renderers.inspection import Origin, SourceMap
from renderers.location import Location
from studio.check.rules.rule import Fault, rule, shortened
from studio.check.scopes import View
from studio.samples.stand_ins import StandInHelper

_HTML = re.compile(
    r"&(?:#\d+|#x[0-9a-f]+|[a-z]{2,8});|</[a-z]\w*>|<(?:br|hr)\s*/?>|<[a-z]\w*\s+[\w-]+=", re.I
)
#: Of the render in progress: each helper's name, a text that it returned, and the HTML in that.
_RETURNED: ContextVar[list[tuple[str, str, str]]] = ContextVar("_RETURNED")


@rule(
    "double-escaped",
    "error",
    View,
    "Have it return plain text unescaped, or HTML as markupsafe.Markup with its values escaped.",
)
def double_escaped(view: View) -> Iterator[Fault]:
    if view.trace.email.html is not None:
        named = list(_by_helpers(view))
        yield from named or _by_other_filters(view)


def _by_helpers(view: View) -> Iterator[Fault]:
    """The registered helpers can be watched, which tells which one of a chain is at fault."""
    variant = view.variant
    used = (h.name for outline in variant.description.outlines.values() for h in outline.helpers)
    if variant.renderer.helpers.keys().isdisjoint(used):
        return
    returned: list[tuple[str, str, str]] = []
    _RETURNED.set(returned)
    with suppress(TemplateError):  # A helper may keep state, and fail the second time.
        watching = _watching(variant.renderer)
        again = watching.source_map(variant.description.name, view.context, variant.locale)
        for name, text, html in dict.fromkeys(returned):
            # A later filter may have changed the text, but some of its words are still there.
            words = re.findall(r"\w+", text)[:5] or [text]
            origins = _escaped(again, words)
            calls = (at for o in origins if o for at in (o, *o.calls))
            call = next((at for at in calls if re.search(rf"\b{re.escape(name)}\b", at.code)), None)
            if call or _escaped(again, [text]):
                message = f"the helper {name} returns HTML as plain text, so readers see {html}"
                yield Fault(message, Location.of(call), key=name, once=True)


def _by_other_filters(view: View) -> Iterator[Fault]:
    """An engine's or a framework's own filters show only in HTML that nobody gave them."""
    printed = "\0".join(each.value for each in view.trace.landings if not each.raw)
    for html in dict.fromkeys(_HTML.findall(printed)):
        if not any(html.lower() in text.lower() for _, text in view.strings):
            for origin in _escaped(view.source_map, [html]):
                if origin and "|" in origin.code and html not in origin.code.partition("|")[0]:
                    message = (
                        f"{shortened(origin.code)} gives HTML as plain text, so readers see {html}"
                    )
                    yield Fault(message, Location.of(origin), key="")


def _escaped(source_map: SourceMap, pieces: list[str]) -> list[Origin | None]:
    """Where values with any of these in them are printed, unless the template marks them raw."""
    html = source_map.html
    pattern = re.compile("|".join(map(re.escape, pieces)), re.I)
    holes = [
        n for n, value in enumerate(html.values) if type(value) is str and pattern.search(value)
    ]
    return [html.value(hole).origin for hole in holes[:100]]


@lru_cache(maxsize=1)
def _watching(renderer: Renderer) -> Renderer:
    helpers = renderer.helpers.items()
    watched = {
        name: _Watched(name, h)
        for name, h in helpers
        if callable(h) and not isclass(h) and not isinstance(h, StandInHelper)
    }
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
