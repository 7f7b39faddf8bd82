"""A context made up from what an email uses, for one that has no fixture.

The outlines give a first shape. The email is then rendered on probes, which follow each value
through includes, macros and loops. A value that the render refuses is tried as each other type.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from renderers import MissingVariableError, Renderer, TemplateError, TemplateRenderError
from renderers.inspection import EACH, Description, Variable
from studio.samples.shapes import DATETIME, Function, Session, Shape
from studio.samples.stubs import Stubs
from studio.samples.values import MOMENT, link_for

__all__ = ["Draft", "Function", "draft"]

_SCALARS = (MOMENT, 2, DATETIME)
_COLLECTIONS = (["First", "Second"], {"First": "One", "Second": "Two"})
_MOST_RENDERS = 40
_MOST_SUSPECTS = 4
_URL = re.compile(r"""\b(?:href|src|background)=["']([^"'?#]*)""")


@dataclass(frozen=True, slots=True)
class Draft:
    """A made-up context, and its text as a fixture file."""

    context: dict[str, Any]

    @property
    def suffix(self) -> str:
        return ".yaml" if DATETIME in _leaves(self.context) else ".json"

    @property
    def has_functions(self) -> bool:
        return any(map(callable, _leaves(self.context)))

    @property
    def text(self) -> str:
        """It leaves out the functions, which no file can hold."""
        data = _without_functions(self.context)
        if self.suffix == ".json":
            return json.dumps(data, indent=2, ensure_ascii=False) + "\n"
        import yaml

        dumper = type("Dumper", (yaml.SafeDumper,), {"ignore_aliases": lambda *_: True})
        return str(yaml.dump(data, None, dumper, allow_unicode=True, sort_keys=False))


def draft(renderer: Renderer, name: str, stubs: Stubs | None = None) -> Draft:
    """One context for all the email's variants. Raises only if none of them compiles."""
    by_files = {
        (variant.html, variant.text, variant.subjects[:1]): locale
        for locale, variant in reversed(renderer.variants(name).items())
        if variant
    }
    root, failures = Shape(), []
    locales = [*reversed(by_files.values())] or [renderer.config.default_locale]
    for locale in locales:
        try:
            _Drafter(
                (stubs or Stubs(renderer)).renderer_for(name, locale)[0], name, locale, root
            ).run()
        except TemplateError as error:
            failures.append(error)
    if len(failures) == len(locales):
        raise failures[0]
    return Draft({key: shape.build() for key, shape in root.fields.items()})


class _Drafter:
    """Adds to `root` what one variant needs."""

    def __init__(self, renderer: Renderer, name: str, locale: str | None, root: Shape) -> None:
        self._renderer, self._name, self._locale, self._root = renderer, name, locale, root
        self._description = description = renderer.describe(name, locale)
        texts = map(renderer.reader().text, description.outlines)
        self._words = {word for text in texts for word in re.findall(r"\w+\(?", text)}
        self._words |= {word.rstrip("(") for word in self._words}
        self._touched: list[Shape] = []
        self._renders_left = _MOST_RENDERS

    def run(self) -> None:
        known = set(self._root.fields)
        for _, variable in _variables(self._description):
            self._shape_of(variable)
        if self._settle(probes_leaves=True):
            self._drop_locals(known)
        self._settle(probes_leaves=False)
        self._make_links()

    def _shape_of(self, variable: Variable) -> Shape:
        shape = self._root
        for key in variable.path:
            if key.isdecimal() and len(key) == 1:
                shape.length, key = max(shape.length, int(key) + 1), EACH
            shape = shape.each() if key == EACH and shape.path else shape.at(key)
        shape.printed |= variable.printed
        shape.helper = shape.helper or variable.helper
        return shape

    def _settle(self, probes_leaves: bool) -> bool:
        """Render until nothing more is learnt. Returns whether it then renders."""
        while self._renders_left > 0:
            before = repr(self._root)
            error = self._render(probes_leaves)
            if repr(self._root) == before and not (error and self._repair(error, probes_leaves)):
                return error is None
        return False

    def _render(self, probes_leaves: bool) -> TemplateError | None:
        self._renders_left -= 1
        session = Session(self._words, probes_leaves)
        self._touched = session.touched
        context = {key: shape.build(session) for key, shape in self._root.fields.items()}
        try:
            self._renderer.render(self._name, context, self._locale)
        except TemplateError as error:
            return error
        return None

    def _repair(self, error: TemplateError, probes_leaves: bool) -> bool:
        """Change one value so that the render gets further."""
        if not isinstance(error, TemplateRenderError):
            return False
        if isinstance(error, MissingVariableError) and error.name:
            key = re.split(r"[.\[]", error.name)[0]
            if key not in self._root.fields and key == error.name:
                self._root.at(key).printed = True
                return True
        reached = len(self._touched)
        for shape in self._suspects(error):
            before = shape.value
            for value in (shape.sample(), *_SCALARS, *(() if shape.has_text else _COLLECTIONS)):
                shape.value = value
                after = self._render(probes_leaves)
                self._renders_left += 1
                if not after or len(self._touched) > reached or _is_later(after, error):
                    return bool(shape.value != before)
            shape.value = before
        return False

    def _suspects(self, error: TemplateError) -> list[Shape]:
        on_line = [
            shape
            for file, variable in _variables(self._description)
            if (file, variable.line) == (error.file, error.line)
            and (shape := self._root.fields.get(variable.path[0]))
        ]
        latest = self._touched[::-1]
        shapes = dict.fromkeys((*latest[:1], *on_line, *latest))
        return [shape for shape in shapes if shape.is_leaf][:_MOST_SUSPECTS]

    def _make_links(self) -> None:
        """A value that a link or an image starts with is a URL, whatever its name."""
        context = {key: shape.build() for key, shape in self._root.fields.items()}
        try:
            html = self._renderer.render(self._name, context, self._locale).html or ""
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
        own = {v.path[0] for file, v in _variables(self._description) if file in parts}
        used = {shape.path[0] for shape in self._touched}
        for key in self._root.fields.keys() - known - own - used:
            if self._root.fields[key].fields:
                del self._root.fields[key]


def _is_later(one: TemplateError, other: TemplateError) -> bool:
    return one.file != other.file or (one.line or 0) > (other.line or 0)


def _variables(description: Description) -> Iterator[tuple[str, Variable]]:
    outlines = description.outlines
    skipped = {EACH, *description.provided, *(n for o in outlines.values() for n in o.assigned)}
    for file, outline in outlines.items():
        yield from ((file, v) for v in outline.variables if v.path and v.path[0] not in skipped)


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in _leaves(item)]
    return [value]


def _without_functions(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_functions(item) for key, item in value.items() if not callable(item)}
    return [*map(_without_functions, value)] if isinstance(value, list) else value
