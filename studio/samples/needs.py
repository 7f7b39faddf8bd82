"""What two releases of an email need, found by rendering, since no outline follows a macro."""

from contextlib import suppress
from typing import Any

from renderers import MissingVariableError, Renderer, TemplateError
from renderers.bundle import TriedNeeds
from renderers.inspection import EACH
from studio.samples.contexts import Path, leaves
from studio.samples.drafts import draft


def try_needs(old: Renderer, new: Renderer, name: str, locale: str) -> TriedNeeds:
    """Both are given what the old one reads, and then that with each value left out in turn.

    A job need not take the draft's branches, so the same is done with them turned off, and then
    with the lists empty too.
    """

    def turned_off(context: Any, paths: set[Path], nothing: Any) -> Any:
        """With `nothing` at each of the paths where the old release can do with that."""
        for path in sorted(paths):
            if not _error(old, name, job := _changed(context, path, nothing), locale):
                context = job
        return context

    needs = TriedNeeds(set(), set())
    with suppress(TemplateError):  # Then there are only the outlines to go by.
        drafted = draft(old, name).context
        old.render(name, drafted, locale)
        paths = {path[:end] for path, _ in leaves(drafted) for end in range(len(path) + 1)}
        lists = {path[:-1] for path in paths if path[-1:] == (EACH,)}
        needs.held.update(paths)
        no_branches = turned_off(drafted, paths - lists, False)
        # Each context, with the paths that it can show to be optional. An empty list has no items.
        trials = [(drafted, paths), (no_branches, paths)]
        if (no_items := turned_off(no_branches, lists, [])) is not no_branches:
            trials.append((no_items, {path for path in paths if EACH not in path}))
        for context, judged in trials:
            for path in paths:
                if _error(old, name, job := _changed(context, path), locale):
                    continue
                if path in judged:
                    needs.held.discard(path)
                if isinstance(error := _error(new, name, job, locale), MissingVariableError):
                    needs.lacking.add(f"{error.name} at {error.file}:{error.line}")
    return needs


def _error(renderer: Renderer, name: str, context: Any, locale: str) -> TemplateError | None:
    try:
        renderer.render(name, context, locale)
    except TemplateError as error:
        return error
    return None


def _changed(value: Any, path: Path, new: Any = None) -> Any:
    """A copy with `new` at the path, or else with nothing there."""
    if isinstance(value, list) and path[:1] == (EACH,):
        return [_changed(item, path[1:], new) for item in value if path[1:] or new is not None]
    if isinstance(value, dict) and path and path[0] in value:
        rest = {key: item for key, item in value.items() if key != path[0]}
        inner = _changed(value[path[0]], path[1:], new) if path[1:] else new
        return rest if inner is None else rest | {path[0]: inner}
    return value
