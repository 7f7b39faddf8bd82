"""Previews that show an email in spite of what it lacks, with a marked stand-in for each thing.

Nothing here is on the way of `Renderer.render`, a bundle or the worker.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from renderers import (
    MissingVariableError,
    RenderedEmail,
    Renderer,
    TemplateError,
    TemplateRenderError,
)
from studio.samples.drafts import Function, draft
from studio.samples.links import SAMPLE_LINKS
from studio.samples.stubs import Stubs, marked, stub_for

_MOST_STAND_INS = 200


@dataclass(frozen=True, slots=True)
class StandIn:
    """One thing that a preview went without."""

    kind: Literal["helper", "function", "variable", "stylesheet"]
    name: str
    file: str | None
    line: int | None
    #: What to supply, as text to copy.
    sample: str

    def __str__(self) -> str:
        place = ":".join(map(str, filter(None, (self.file, self.line))))
        return f"the {self.kind} {self.name} ({place})"


@dataclass(frozen=True, slots=True)
class StandInPreview:
    """An email, with the renderer and the context that gave it."""

    email: RenderedEmail
    stand_ins: tuple[StandIn, ...]
    renderer: Renderer
    context: Mapping[str, Any]


class Previewer:
    """Keep one for each renderer."""

    def __init__(self, renderer: Renderer) -> None:
        self.stubs = Stubs(renderer)
        self._renderer = renderer

    def preview(self, name: str, context: Mapping[str, Any], locale: str | None) -> StandInPreview:
        """Raises what no stand-in can mend, such as a syntax error."""
        try:
            email = self._renderer.render(name, context, locale)
        except TemplateError as error:
            if not stub_for(error) and not isinstance(error, MissingVariableError):
                raise
        else:
            return StandInPreview(email, (), self._renderer, context)
        try:
            return self._with_stand_ins(name, context, locale, all_marked=True)
        except TemplateRenderError:  # A helper or a comparison needs a real number or date.
            return self._with_stand_ins(name, context, locale, all_marked=False)

    def _with_stand_ins(
        self, name: str, context: Mapping[str, Any], locale: str | None, all_marked: bool
    ) -> StandInPreview:
        met: list[TemplateError] = []
        values: dict[str, StandIn] = {}
        drafted, strict = None, True
        renderer, spared = self.stubs.renderer_for(name, locale)
        for _ in range(_MOST_STAND_INS):
            try:
                email = renderer.render(name, context, locale)
            except TemplateError as error:
                if stub_for(error) not in (None, *map(stub_for, spared)):
                    met.append(error)
                elif isinstance(error, MissingVariableError) and strict:
                    drafted = drafted or draft(self._renderer, name, self.stubs).context
                    filler = _Filler(error, all_marked)
                    context = filler.fill(context, drafted, ())
                    # What a helper's stand-in lacks is for that helper to supply.
                    if filler.added or not spared or filler.variable in context:
                        values |= {one.name: one for one in filler.stand_ins()}
                    if filler.added:
                        continue
                    strict = False  # It is lacking from an object, or from what a helper gave.
                else:
                    raise
                renderer, spared = self.stubs.renderer_for(name, locale, met, strict)
            else:
                stand_ins = (*map(_stubbed, spared), *values.values())
                return StandInPreview(email, stand_ins, renderer, context)
        raise TemplateRenderError(f"{name} lacks more than {_MOST_STAND_INS} things")


class _Filler:
    """Copies into a context the drafted values that an error names, marked as stand-ins."""

    def __init__(self, error: MissingVariableError, all_marked: bool) -> None:
        self.added: dict[str, Any] = {}
        self._error = error
        self._keys = re.findall(r"[\w-]+", error.name or "")
        self._all_marked = all_marked

    @property
    def variable(self) -> str | None:
        """The top-level name."""
        return next(iter(self._keys), None)

    def fill(self, given: Any, drafted: Any, path: tuple[str, ...]) -> Any:
        if isinstance(given, list) and isinstance(drafted, list):
            return [self.fill(item, drafted[0], path) for item in given]
        if not isinstance(given, Mapping) or not isinstance(drafted, dict):
            return given
        filled = dict(given)
        for key, value in drafted.items():
            if key in given:
                filled[key] = self.fill(given[key], value, (*path, key))
            elif key in self._keys:
                self.added[".".join((*path, key))] = value
                filled[key] = self._mark(value, (*path, key))
        return filled

    def stand_ins(self) -> Iterator[StandIn]:
        error = self._error
        for name, value in (self.added or {error.name or "?": "…"}).items():
            key = json.dumps(name.rpartition(".")[2])
            if callable(value):
                yield StandIn("function", name, error.file, error.line, f"{key}: {value!r}")
            else:
                sample = json.dumps(value, ensure_ascii=False, default=str)
                yield StandIn("variable", name, error.file, error.line, f"{key}: {sample}")

    def _mark(self, value: Any, path: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            return {key: self._mark(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self._mark(item, path) for item in value]
        if isinstance(value, Function):
            return Function(self._mark(value.result, path))
        if path[-1] in SAMPLE_LINKS:
            return value
        is_text = isinstance(value, str) and not value[:1].isdigit() and not value.isupper()
        return marked(".".join(path)) if is_text or self._all_marked else value


def _stubbed(error: TemplateError) -> StandIn:
    kind, name = stub_for(error) or ("", "")
    if kind == "helper":
        sample = f'"{name}": lambda *arguments, **keywords: "…"'
        return StandIn("helper", name, error.file, error.line, sample)
    return StandIn("stylesheet", name, error.file, error.line, name)
