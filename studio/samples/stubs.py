"""A copy of a renderer that makes do without the helpers and stylesheets that an email lacks."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from markupsafe import Markup

from renderers import Loader, Renderer, TemplateError, TemplateNotFoundError, UnknownHelperError
from renderers.inspection import FORMAT_HELPERS


def marked(name: str, *details: object) -> str:
    """What shows in place of something that is missing. A link stays one, and leads nowhere."""
    words = name.lower().replace(".", "_").split("_")
    if name.lower().endswith(("url", "uri", "link", "href")) or words[0] in ("url", "static"):
        return f"https://stand-in.invalid/{name}"
    return f"⟦{' '.join(map(str, (name, *details)))}⟧"


class Stubs:
    """Keep one for each renderer: it keeps the copies."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self._copy = lru_cache(maxsize=32)(self._make)

    def renderer_for(
        self, name: str, locale: str | None, met: Sequence[TemplateError] = (), strict: bool = True
    ) -> tuple[Renderer, list[TemplateError]]:
        """The copy for an email, and the errors that it spares. `met` are more, from a render."""
        spared = {key: error for error in met if (key := stub_for(error))}
        while True:
            renderer = self._copy(frozenset(spared), strict)
            try:
                problems = renderer.describe(name, locale).problems
            except TemplateError as error:
                if stub_for(error) in (None, *spared):
                    raise
                problems = (error,)
            found = {key: error for error in reversed(problems) if (key := stub_for(error))}
            if found.keys() <= spared.keys():
                return renderer, sorted(spared.values(), key=lambda e: (e.file or "", e.line or 0))
            spared = found | spared

    def _make(self, stubs: frozenset[tuple[str, str]], strict: bool) -> Renderer:
        renderer = self._renderer
        if strict and not stubs:
            return renderer
        helpers, files, links = ([n for k, n in stubs if k == kind] for kind in _KINDS)
        return renderer.copy(
            loader=_Patched(renderer.loader, files, links) if files or links else None,
            helpers={name: partial(_helper, name) for name in helpers},
            config=replace(renderer.config, strict=strict and renderer.config.strict),
        )


_KINDS = ("helper", "file", "link")


def stub_for(error: TemplateError) -> tuple[str, str] | None:
    """The kind and the name of the stub that would spare this error, if there is one."""
    if isinstance(error, UnknownHelperError) and error.name:
        return "helper", error.name
    # The application has a helper of its own by that name, which takes other arguments.
    if error.name in FORMAT_HELPERS and isinstance(error.__cause__, TypeError):
        return "helper", error.name
    # No route has that name, or a drafted value does not fit it. Django is not imported for this.
    if type(error.__cause__).__name__ == "NoReverseMatch":
        return "helper", "url"
    if isinstance(error, TemplateNotFoundError):
        if error.tried and error.tried[0].lower().endswith(".css"):
            return "file", error.tried[0]
        if error.snippet and error.snippet.lower().startswith("<link"):
            return "link", error.snippet
    return None


def _helper(name: str, /, *arguments: Any, **keywords: Any) -> Any:
    match arguments:
        case (this, {"fn": block}, *_) if callable(block):
            return [marked(name), *block(this)]
        case (Markup() as content, *_):
            return marked(name) + content
        case (str() as message,) if keywords and "%(" in message:  # A gettext by another name.
            return marked(
                name, re.sub(r"%\((\w+)\)[sd]", lambda m: str(keywords.get(m[1])), message)
            )
    shown = (value for value in arguments if not isinstance(value, Mapping | list))
    return _Result(marked(name, *shown))


class _Result(str):
    """A loop over what a stub gives finds nothing, and not each of its characters."""

    __slots__ = ()

    def __iter__(self) -> Iterator[str]:
        return iter(())


@dataclass(frozen=True, slots=True)
class _Patched:
    """A loader with some empty files added, and some `<link>` tags taken out."""

    loader: Loader
    empty: Sequence[str]
    links: Sequence[str]

    def files(self, folder: str) -> Iterable[str]:
        try:
            return [*self.loader.files(folder), *self.empty]
        except FileNotFoundError:
            return self.empty

    def read(self, file: str) -> str | bytes:
        content = "" if file in self.empty else self.loader.read(file)
        for link in self.links:
            lines = "\n" * link.count("\n")
            if isinstance(content, str):
                content = content.replace(link, lines)
            else:
                content = content.replace(link.encode(), lines.encode())
        return content

    def version(self, path: str) -> Hashable:
        return self.loader.version(path)
