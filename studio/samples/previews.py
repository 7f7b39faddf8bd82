"""Showing an email in spite of what it lacks, with a marked stand-in for each thing."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from renderers import (
    MissingVariableError,
    RenderedEmail,
    Renderer,
    TemplateError,
    TemplateRenderError,
)
from renderers.inspection import EACH
from studio.samples.contexts import Path, with_leaves
from studio.samples.drafts import agrees_with_draft, draft
from studio.samples.links import SAMPLE_LINKS
from studio.samples.partials import missing_partials
from studio.samples.shapes import Function
from studio.samples.stand_ins import StandIn, StandInHelper, marked
from studio.samples.trial import Trial, is_misfit_in_link


@dataclass(frozen=True, slots=True)
class StandInPreview:
    """An email, with the renderer and the context that gave it."""

    email: RenderedEmail
    stand_ins: tuple[StandIn, ...]
    renderer: Renderer
    context: Mapping[str, Any]
    #: Why a real render would refuse one of its links.
    refusal: TemplateError | None = None


def preview(
    renderer: Renderer,
    name: str,
    context: Mapping[str, Any],
    locale: str | None,
    allow_broken_links: bool = False,
) -> StandInPreview:
    """Raises what no stand-in can repair, such as a syntax error."""
    first = _Preview(Trial(renderer, name, locale), context, allow_broken_links, marks_all=True)
    try:
        return first.render()
    except TemplateRenderError:
        if first.context is context:
            raise
    # A helper or a comparison needs a real number or date, so now only text is marked.
    return _Preview(Trial(renderer, name, locale), context, allow_broken_links, False).render()


@dataclass
class _Preview:
    """A trial that also adds to the context what it lacks."""

    trial: Trial
    context: Mapping[str, Any]
    allows_broken_links: bool
    marks_all: bool
    refusal: TemplateError | None = None

    def render(self) -> StandInPreview:
        trial, self._given = self.trial, self.context
        email = trial.run(
            lambda renderer: renderer.render(trial.name, self.context, trial.locale),
            self._add_variable,
            self._allow_broken_link,
            self._replace_failing_helper,
        )
        description = trial.renderer.describe(trial.name, trial.locale)
        stand_ins = (*missing_partials(trial.renderer, description), *trial.stand_ins)
        return StandInPreview(email, stand_ins, trial.renderer, self.context, self.refusal)

    @cached_property
    def _drafted(self) -> dict[str, Any]:
        return draft(self.trial.original, self.trial.name).context

    def _add_variable(self, error: TemplateError) -> bool:
        if not isinstance(error, MissingVariableError):
            return False
        trial, keys = self.trial, re.findall(r"[\w-]+", error.name or "")
        filled = self._filled(self.context, self._drafted, (), keys, error)
        if filled != self.context:
            self.context = filled
            return True
        # It is missing from an object. If a helper's stand-in gave that, the helper is to blame.
        has_helpers = any(each.noun == "helper" for each in trial.stand_ins)
        if not has_helpers or any(key in self.context for key in keys[:1]):
            trial.add(StandIn("variable", error.name or "?", error))
        # Without `strict` no further error comes, so add now what is known to be missing too.
        for other in self._missing_for_certain():
            self._add_variable(other)
        return trial.relax("strict")

    def _missing_for_certain(self) -> Iterator[MissingVariableError]:
        description = self.trial.describe()
        missing = description.required & self._drafted.keys() - self.context.keys()
        for file, variable in description.context_uses():
            if (name := variable.path[0]) in missing:
                message = f"the context has no {name!r}"
                yield MissingVariableError(message, name=name, file=file, line=variable.line)

    def _filled(
        self, given: Any, drafted: Any, path: Path, keys: list[str], error: TemplateError
    ) -> Any:
        """A copy of `given` with those of `keys` that it lacks taken from `drafted`."""
        if isinstance(given, list) and isinstance(drafted, list):
            return [self._filled(item, drafted[0], path, keys, error) for item in given]
        if not isinstance(given, Mapping) or not isinstance(drafted, dict):
            return given
        filled = dict(given)
        for key, value in drafted.items():
            if key in given:
                filled[key] = self._filled(given[key], value, (*path, key), keys, error)
            elif key in keys:
                name = ".".join((*path, key))
                self.trial.add(
                    StandIn("function" if callable(value) else "variable", name, error, value)
                )
                filled[key] = with_leaves(value, self._marked, (*path, key))
        return filled

    def _marked(self, path: Path, value: Any) -> Any:
        if isinstance(value, Function):
            return Function(with_leaves(value.result, self._marked, path))
        is_text = isinstance(value, str) and not value[:1].isdigit() and not value.isupper()
        if path[-1] not in SAMPLE_LINKS and (is_text or self.marks_all):
            return marked(".".join(key for key in path if key != EACH))
        return value

    def _allow_broken_link(self, error: TemplateError) -> bool:
        if self.trial.stand_ins and is_misfit_in_link(error):  # A mark is no host and no path.
            return self.trial.relax("strict_urls")
        if self.allows_broken_links and error.phase == "escape" and not self.refusal:
            self.refusal = error
            return self.trial.relax("strict_urls")
        return False

    def _replace_failing_helper(self, error: TemplateError) -> bool:
        if not (self._is_data_to_blame(error) and self.trial.replace_failing_helper(error)):
            return False
        # An application's global function comes before any helper, and only the context before it.
        name = error.name or ""
        self.context = {name: StandInHelper(name), **self.context}
        return True

    def _is_data_to_blame(self, error: TemplateError) -> bool:
        """A helper has asked plain data for an object's attribute, or all values are made up."""
        cause, given = error.__cause__, self._given
        has_marks = self.marks_all and any(each.kind == "variable" for each in self.trial.stand_ins)
        if cause is None or has_marks:
            return False
        if isinstance(cause, AttributeError) and type(cause.obj) in (str, int, dict, list):
            return True
        return bool(given) and agrees_with_draft(given, self._drafted)
