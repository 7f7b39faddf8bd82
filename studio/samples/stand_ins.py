"""What takes the place of a helper, a value or a file that an email lacks."""

import json
import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from markupsafe import Markup

from renderers import Loader, TemplateError, TemplateNotFoundError, UnknownHelperError
from renderers.inspection import FORMAT_HELPERS

Kind = Literal["helper", "object", "function", "variable", "stylesheet", "partial"]

_LINK = "https://stand-in.invalid/"
#: For each kind, what to do about it and a line to copy.
_REMEDIES: dict[Kind, tuple[str, str]] = {
    "helper": ("Add it to your helpers.", '"{name}": lambda *arguments, **keywords: "…"'),
    "object": (
        "It failed on sample data. Give it your real objects, in a Python fixture.",
        'fixtures = "mail_previews:FIXTURES"',
    ),
    "function": ("Give it in a Python fixture, or among the helpers.", '"{key}": {value}'),
    "variable": ("Add it to the context.", '"{key}": {value}'),
    "stylesheet": ("Put this file in the folder.", "{name}"),
    "partial": ("Add the file, or name it under [aliases] in the config.", '"{name}" = "…"'),
}


@dataclass(frozen=True, slots=True)
class StandIn:
    """One thing that an email was rendered without."""

    #: "object" is a helper that exists, but needs an object that the context does not have.
    kind: Kind
    name: str
    #: What a real render raises for it.
    error: TemplateError = field(compare=False)
    #: For a variable or a function, its drafted value.
    value: Any = field(default="…", compare=False)

    @property
    def file(self) -> str | None:
        return self.error.file

    @property
    def line(self) -> int | None:
        return self.error.line

    @property
    def noun(self) -> str:
        return "helper" if self.kind == "object" else self.kind

    @property
    def advice(self) -> str:
        return _REMEDIES[self.kind][0]

    @property
    def sample(self) -> str:
        """What to supply, as text to copy."""
        value = self.value
        if not callable(value):
            value = json.dumps(value, ensure_ascii=False, default=str)
        key = self.name.rpartition(".")[2]
        return _REMEDIES[self.kind][1].format(name=self.name, key=key, value=value)

    def __str__(self) -> str:
        place = ":".join(map(str, filter(None, (self.file, self.line))))
        return f"the {self.noun} {self.name} ({place})"


def stand_in_for(error: TemplateError) -> StandIn | None:
    """The helper or the stylesheet whose absence caused an error, if that is the cause."""
    # A TypeError shows that the application has its own helper by a built-in one's name.
    is_redefined = error.name in FORMAT_HELPERS and isinstance(error.__cause__, TypeError)
    if error.name and (isinstance(error, UnknownHelperError) or is_redefined):
        return StandIn("helper", error.name, error)
    # No route has that name, or a drafted value does not fit it. Django is not imported for this.
    if type(error.__cause__).__name__ == "NoReverseMatch" and error.name in (None, "url"):
        return StandIn("helper", "url", error)
    if isinstance(error, TemplateNotFoundError):
        if error.tried and error.tried[0].lower().endswith(".css"):
            return StandIn("stylesheet", error.tried[0], error)
        if error.snippet and _is_link_tag(error.snippet):
            return StandIn("stylesheet", error.snippet, error)
    return None


def marked(name: str, *details: object) -> str:
    """What shows in place of something that is missing. A link stays one, and leads nowhere."""
    words = name.lower().replace(".", "_").split("_")
    if name.lower().endswith(("url", "uri", "link", "href")) or words[0] in ("url", "static"):
        return _LINK + name
    return f"⟦{' '.join(map(str, (name, *details)))}⟧"


def has_stand_in(text: str) -> bool:
    return "⟦" in text or _LINK in text


class StandInHelper:
    """Shows its name with its arguments, or before the content that it is given."""

    is_stand_in = True

    def __init__(self, name: str) -> None:
        self._name = name

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        name = self._name
        if callable(caller := keywords.get("caller")):  # Jinja's `{% call %}`.
            arguments = (caller(),)
        match arguments:
            case (this, {"fn": block}, *_) if callable(block):
                return [f"⟦{name}⟧", *block(this)]
            case (str() as message,) if keywords and "%(" in message:  # A gettext by another name.
                filled = re.sub(r"%\((\w+)\)[sd]", lambda m: str(keywords.get(m[1])), message)
                return marked(name, filled)
            case (str() as content, *_) if _is_content(content):
                labelled = f"⟦{name}⟧" + content
                return Markup(labelled) if hasattr(content, "__html__") else labelled
        shown = (value for value in arguments if not isinstance(value, Mapping | list))
        return _NotIterable(marked(name, *shown))


def _is_content(text: str) -> bool:
    """A block of the email, as `{% filter %}` passes it, and not a name or a short value."""
    return isinstance(text, Markup) or len(text.split(maxsplit=1)) > 1 or "</" in text


class _NotIterable(str):
    """A loop over what a stand-in gives finds nothing, and not each of its characters."""

    __slots__ = ()

    def __iter__(self) -> Iterator[str]:
        return iter(())


@dataclass(frozen=True, slots=True)
class LoaderWithoutStylesheets:
    """Serves each missing stylesheet as an empty file, or takes its `<link>` tag out."""

    loader: Loader
    #: File names, and the tags of those that no file in the folder could answer.
    missing: Collection[str]

    def files(self, folder: str) -> Iterable[str]:
        empty = [name for name in self.missing if not _is_link_tag(name)]
        try:
            return [*self.loader.files(folder), *empty]
        except FileNotFoundError:
            return empty

    def read(self, file: str) -> str | bytes:
        content = "" if file in self.missing else self.loader.read(file)
        data = content.encode() if isinstance(content, str) else content
        for tag in filter(_is_link_tag, self.missing):
            data = data.replace(tag.encode(), b"\n" * tag.count("\n"))
        return data

    def version(self, path: str) -> Hashable:
        return self.loader.version(path)


def _is_link_tag(text: str) -> bool:
    return text.lower().startswith("<link")
