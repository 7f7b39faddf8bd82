"""What two releases of an email need, found by rendering, since no outline follows a macro."""

from contextlib import suppress
from typing import Any

from renderers import MissingVariableError, Renderer, TemplateError
from renderers.bundle import TriedNeeds
from renderers.inspection import EACH
from studio.samples.contexts import Path, leaves
from studio.samples.drafts import draft


def try_needs(old: Renderer, new: Renderer, name: str, locale: str) -> TriedNeeds:
    """Both are given what the old one reads, and then that with each value left out in turn."""
    needs = TriedNeeds(set(), set())
    with suppress(TemplateError):  # Then there are only the outlines to go by.
        context = draft(old, name).context
        old.render(name, context, locale)
        paths = {path[:end] for path, _ in leaves(context) for end in range(len(path) + 1)}
        for path in paths:
            job = _without(context, path)
            if _error(old, name, job, locale):
                needs.held.add(path)
            elif isinstance(error := _error(new, name, job, locale), MissingVariableError):
                needs.lacking.add(f"{error.name} at {error.file}:{error.line}")
    return needs


def _error(renderer: Renderer, name: str, context: Any, locale: str) -> TemplateError | None:
    try:
        renderer.render(name, context, locale)
    except TemplateError as error:
        return error
    return None


def _without(value: Any, path: Path) -> Any:
    if isinstance(value, list) and path[:1] == (EACH,):
        return [_without(item, path[1:]) for item in value if path[1:]]
    if isinstance(value, dict) and path and path[0] in value:
        rest = {key: item for key, item in value.items() if key != path[0]}
        return rest | {path[0]: _without(value[path[0]], path[1:])} if path[1:] else rest
    return value
