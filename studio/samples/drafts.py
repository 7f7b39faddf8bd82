"""A context made up from what an email uses, for one that has no fixture.

The outlines give a first shape. The email is then rendered on probes, which follow each value
through includes, macros and loops. A value that the render refuses is tried as each other type.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any

from renderers import MissingVariableError, Renderer, TemplateError, TemplateRenderError
from renderers.inspection import EACH, Fixture, Variable
from studio.samples.contexts import Path, leaves
from studio.samples.shapes import ProbeRun, Shape
from studio.samples.stand_ins import StandIn
from studio.samples.trial import Trial, is_misfit_in_link
from studio.samples.values import (
    COLLECTIONS,
    DATETIME,
    MOMENT,
    SCALARS,
    URL_PARTS,
    is_sample,
    link_for,
)

#: Where `adopt` writes the drafts that hold functions.
PREVIEWS_FILE = "mail_previews.py"

_MAX_RENDERS = 40
_MAX_SUSPECTS = 4
_URL = re.compile(r"""\b(?:href|src|background)=["']([^"'?#]*)""")


@dataclass(frozen=True, slots=True)
class Draft:
    """A made-up context, and its text as a fixture file."""

    context: dict[str, Any]
    #: The helpers and stylesheets that it was made without.
    stand_ins: tuple[StandIn, ...] = ()

    @property
    def suffix(self) -> str:
        needs_yaml = any(isinstance(value, date | Decimal) for _, value in leaves(self.context))
        return ".yaml" if needs_yaml else ".json"

    @property
    def has_functions(self) -> bool:
        return any(callable(value) for _, value in leaves(self.context))

    @property
    def text(self) -> str:
        """It leaves out the functions, which no file can hold."""
        data = _without_functions(self.context)
        if self.suffix == ".json":
            return json.dumps(data, indent=2, ensure_ascii=False) + "\n"
        return as_yaml(data)


def as_yaml(context: dict[str, Any]) -> str:
    import yaml

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

    Dumper.add_representer(Decimal, lambda dumper, n: dumper.represent_scalar("!decimal", str(n)))
    return yaml.dump(context, None, Dumper, allow_unicode=True, sort_keys=False)


def draft(renderer: Renderer, name: str) -> Draft:
    """One context for all the email's variants. Raises only if none of them compiles."""
    by_files = {
        (variant.html, variant.text, variant.subjects[:1]): locale
        for locale, variant in reversed(renderer.variants(name).items())
        if variant
    }
    root, failures = Shape(), []
    locales = [*reversed(by_files.values())] or [renderer.config.default_locale]
    trials = [Trial(renderer, name, locale) for locale in locales]
    for trial in trials:
        try:
            _Drafter(trial, root).run()
        except TemplateError as error:
            failures.append(error)
    if len(failures) == len(locales):
        raise failures[0]
    return Draft(root.build_fields(), tuple(each for trial in trials for each in trial.stand_ins))


def is_draft(
    renderer: Renderer, name: str, fixture: Fixture, context: dict[str, Any] | None = None
) -> bool:
    """Whether a fixture is a saved draft that nobody has edited.

    Nothing marks one, so that it stays plain data. It is known by its layout and its values, which
    also holds after the templates or the helpers have changed. Give `context` if it is at hand.
    """
    if fixture.is_embedded and not fixture.file.endswith(PREVIEWS_FILE):
        return False
    try:
        context = renderer.read_fixture(fixture) if context is None else context
        # Drafting is slow, and adds to its samples only the constants that conditions compare with.
        others = []
        for value in (value for path, value in leaves(context) if not is_sample(path, value)):
            if type(value) not in (str, int, bool) or "://" in str(value):
                return False
            others.append(value)
        if not fixture.is_python and renderer.reader().text(fixture.file) != Draft(context).text:
            return False
        if others:
            outlines = Trial(renderer, name, renderer.config.default_locale).describe().outlines
            source = "\n".join(map(renderer.reader().text, outlines)).lower()
            if not all(value and str(value).lower() in source for value in others):
                return False
        return agrees_with_draft(context, draft(renderer, name).context)
    except TemplateError:
        return False


def agrees_with_draft(given: Any, drafted: Any, path: Path = ()) -> bool:
    """Whether `given` has nothing less than a draft, and no value that a draft could not have."""
    if isinstance(given, Mapping) and isinstance(drafted, dict):
        needed = (key for key, value in drafted.items() if not callable(value))
        return all(key in given for key in needed) and all(
            agrees_with_draft(value, drafted.get(key), (*path, str(key)))
            for key, value in given.items()
        )
    if isinstance(given, list) and isinstance(drafted, list):
        return len(given) == len(drafted) and all(
            agrees_with_draft(item, drafted[0], (*path, EACH)) for item in given
        )
    if given in (None, [], {}):
        return False
    return given == drafted or all(is_sample(*leaf) for leaf in leaves(given, path))


class _Drafter:
    """Adds to `root` what one variant needs."""

    def __init__(self, trial: Trial, root: Shape) -> None:
        self._trial, self._root = trial, root
        self._description = trial.describe()
        self._uses = [use for use in self._description.context_uses() if use[1].path[0] != EACH]
        self._touched: list[Shape] = []
        self._has_learnt = False
        self._renders_left = _MAX_RENDERS
        self._probes_leaves = True

    def run(self) -> None:
        known = set(self._root.fields)
        for _, variable in self._uses:
            self._shape_of(variable)
        self._make_dates()
        if self._settle():
            self._drop_locals(known)
        self._make_dates()
        self._probes_leaves = False
        self._settle()
        self._make_links()

    @cached_property
    def _words(self) -> set[str]:
        source = "\n".join(map(self._trial.renderer.reader().text, self._description.outlines))
        return {word for form in (r"\w+", r"\w+\(", r"\.\w+") for word in re.findall(form, source)}

    def _shape_of(self, variable: Variable) -> Shape:
        shape = self._root
        for key in variable.path:
            if key.isdecimal() and len(key) == 1:
                shape.length, key = max(shape.length, int(key) + 1), EACH
            shape = shape.each() if key == EACH and shape.path else shape.at(key)
        shape.printed |= variable.printed
        shape.is_shown_whole |= variable.printed and not variable.helper
        shape.helper = shape.helper or variable.helper
        return shape

    def _settle(self) -> bool:
        """Render until nothing more is learnt. Returns whether it then renders."""
        while self._renders_left > 0:
            try:
                self._trial.run(self._render, self._repair, self._trial.replace_failing_helper)
            except TemplateError:
                return False
            if not self._has_learnt:
                return True
        return False

    def _render(self, renderer: Renderer) -> None:
        self._renders_left -= 1
        run, before = ProbeRun(self._words, self._probes_leaves), repr(self._root)
        self._touched = run.touched
        try:
            renderer.render(self._trial.name, self._root.build_fields(run), self._trial.locale)
        finally:
            self._has_learnt = repr(self._root) != before

    def _repair(self, error: TemplateError) -> bool:
        """Change one value so that the render gets further."""
        if self._renders_left <= 0 or self._has_learnt:
            return self._renders_left > 0
        if not isinstance(error, TemplateRenderError):
            return False
        key = error.name if isinstance(error, MissingVariableError) else None
        if key and key not in self._root.fields and not re.search(r"[.\[]", key):
            self._root.at(key).printed = True
            return True
        reached = len(self._touched)
        for shape in self._suspects(error):
            before = shape.value
            others = (*SCALARS, *(() if shape.has_text else COLLECTIONS))
            for value in (shape.sample(), *(URL_PARTS if is_misfit_in_link(error) else others)):
                shape.value = value
                if self._gets_past(error, reached):
                    return bool(shape.value != before)
            shape.value = before
        return False

    def _gets_past(self, error: TemplateError, reached: int) -> bool:
        self._renders_left += 1  # A guess does not count.
        try:
            self._render(self._trial.renderer)
        except TemplateError as after:
            place, before = ((each.line or 0, each.occurrence or 0) for each in (after, error))
            is_later = after.file != error.file or place > before
            return is_later or len(self._touched) > reached
        return True

    def _suspects(self, error: TemplateError) -> list[Shape]:
        uses = [use for file, use in self._uses if (file, use.line) == (error.file, error.line)]
        uses = [use for use in uses if use.path[0] in self._root.fields]
        on_line = (self._root.fields[use.path[0]] for use in uses)
        rows = filter(None, (self._shape_of(use).item for use in uses))
        latest = self._touched[::-1]
        shapes = dict.fromkeys((*latest[:1], *on_line, *latest, *rows))
        return [shape for shape in shapes if shape.may_be_scalar][:_MAX_SUSPECTS]

    def _make_dates(self) -> None:
        """Django's date filters print nothing for text, where those of other engines read it."""
        for shape in self._root.leaves() if self._description.engine == "django" else ():
            if shape.path and shape.value is None and shape.sample() == MOMENT:
                shape.value = DATETIME

    def _make_links(self) -> None:
        """A value that a link or an image starts with is a URL, whatever its name."""
        trial = self._trial
        try:
            html = (
                trial.renderer.render(trial.name, self._root.build_fields(), trial.locale).html
                or ""
            )
        except TemplateError:
            return
        urls = set(_URL.findall(html))
        for shape in self._root.leaves():
            if shape.path and shape.printed and shape.value is None:
                sample = str(shape.sample())
                starts_one = any(url.startswith(sample) and ":" not in url for url in urls)
                if starts_one and f"//{sample}" not in html:
                    shape.value = link_for(shape.path[-1])

    def _drop_locals(self, known: set[str]) -> None:
        """In the outline of an included file, its caller's loop variable looks like a key."""
        parts = self._description.parts.values()
        own = {v.path[0] for file, v in self._uses if file in parts}
        used = {shape.path[0] for shape in self._touched}
        for key in self._root.fields.keys() - known - own - used:
            if self._root.fields[key].fields:
                del self._root.fields[key]


def _without_functions(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_functions(item) for key, item in value.items() if not callable(item)}
    return [*map(_without_functions, value)] if isinstance(value, list) else value
