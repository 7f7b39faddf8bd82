"""Describing an email without running it, by following the outlines of its files."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache

from renderers.engines import ENGINES
from renderers.engines.outline import Outline
from renderers.engines.protocol import Source
from renderers.errors import (
    TemplateError,
    TemplateLoadError,
    TemplateNotFoundError,
    UnknownHelperError,
)
from renderers.files.catalogues import CATALOGUE_SUFFIXES
from renderers.limits import Budget
from renderers.location import line_at
from renderers.pipeline.prepared import PreparedEmail, is_markdown
from renderers.pipeline.records import Description
from renderers.pipeline.templates import CompiledFile, EmailTemplates
from renderers.skeleton import HOLE
from renderers.suggestions import did_you_mean

#: What a layout is given, besides the context.
_LAYOUT_NAMES = frozenset({"content", "subject", "preheader"})


def describe(
    name: str, email: PreparedEmail, helpers: Collection[str], strict: bool
) -> Description:
    walk = _Walk(email, email.templates, email.html)
    # What only a comment prints is not required.
    has_comments = email.templates.has_commented_tags()
    required = (_Walk(email, *email.uncommented) if has_comments else walk).required

    known = {*helpers, *email.provided()}
    assigned = {name for outline in walk.outlines.values() for name in outline.assigned}
    body = (email.html or email.text)[0]
    callable_names = known | assigned if ENGINES[body.source.engine].calls_variables else known
    for file, outline in walk.outlines.items():
        for helper in outline.helpers:
            if helper.name not in callable_names:
                message = f"unknown helper {helper.name!r}.{did_you_mean(helper.name, helpers)}"
                walk.problems.append(
                    UnknownHelperError(message, name=helper.name, file=file, line=helper.line)
                )

    variant, templates = email.variant, email.templates
    subject = [email.subject] if email.subject else []
    parts = {"html": email.html, "text": email.text, "subject": subject}
    files = templates.reader.files_read
    return Description(
        name=name,
        locale=variant.locale,
        fallback=variant.fallback,
        engine=body.source.engine,
        parts={part: compiled[0].source.file for part, compiled in parts.items() if compiled},
        front_matter=body.front_matter,
        outlines=walk.outlines,
        files=files,
        catalogues=tuple(file for file in files if file.lower().endswith(CATALOGUE_SUFFIXES)),
        required=frozenset(required - assigned - known if strict else ()),
        provided=frozenset(known),
        problems=tuple(walk.problems),
        packed=dict.fromkeys(templates.modules) | templates.linker.packed(templates.reader.text),
    )


@lru_cache(maxsize=32)
def _with_holes_for_tags(source: Source) -> str:
    return ENGINES[source.engine].syntax.without_tags(source.text, HOLE)


class _Walk:
    """Follows includes from file to file, gathering their outlines and faults."""

    def __init__(
        self, email: PreparedEmail, templates: EmailTemplates, html: list[CompiledFile]
    ) -> None:
        self.templates = templates
        self.assets = email.assets
        self._markdown = email.markdown
        self.outlines: dict[str, Outline] = {}
        self.required: set[str] = set()
        self.problems: list[TemplateError] = []
        self._visited: set[object] = set()
        for compiled in filter(None, (email.subject, email.preheader, *html[:1], *email.text[:1])):
            self.visit(compiled, always=True, given=frozenset())
        for layout in (*html[1:], *email.text[1:]):
            self.visit(layout, always=True, given=_LAYOUT_NAMES)

    def visit(self, first: CompiledFile, always: bool, given: frozenset[str]) -> None:
        pending = [(first, always)]
        while pending:
            compiled, always = pending.pop()
            if (compiled.source, always) in self._visited:
                continue
            is_new = (compiled.source, not always) not in self._visited
            self._visited.add((compiled.source, always))
            outline = self.templates.outline(compiled)
            used = tuple(v for v in outline.variables if v.path and v.path[0] not in given)
            if always:
                self.required.update(variable.path[0] for variable in used if variable.required)
            if is_new:
                self._record(compiled.source.file, replace(outline, variables=used))
                self._find_assets(compiled.source)
            for include in outline.includes:
                try:
                    if include.name is not None:
                        included = self.templates.included(include.name, compiled.source)
                        pending.append((included, always and include.always))
                except TemplateLoadError:
                    raise
                except TemplateError as error:
                    inline = any(include.name in each.partials for each in self.outlines.values())
                    excused = (include.optional or inline) and type(error) is TemplateNotFoundError
                    if is_new and not excused:
                        located = error.at(compiled.source.file, include.line, phase="compile")
                        self.problems.append(self.templates.locate(located))

    def _find_assets(self, source: Source) -> None:
        try:
            if source.html:
                text = _with_holes_for_tags(source)
                if self._markdown and is_markdown(source):
                    text += self._markdown.image_tags(text)
                self.assets.resolve(text, Budget(self.templates.reader.limits))
        except TemplateLoadError:
            raise
        except TemplateError as error:
            if error.snippet and (at := source.text.find(error.snippet)) >= 0 and not error.file:
                error.at(source.file, line_at(source.text, at, source.first_line), phase="load")
            self.problems.append(self.templates.locate(error))

    def _record(self, file: str, outline: Outline) -> None:
        """File each entry under the file that it is written in, which `mj-include` can hide."""
        self._add(file, "assigned", outline.assigned)
        self._add(file, "partials", outline.partials)
        for field in ("variables", "includes", "helpers", "messages"):
            by_file: dict[str, list[object]] = {}
            for entry in getattr(outline, field):
                home, line = self.templates.origin(file, entry.line)
                by_file.setdefault(home, []).append(
                    entry if line == entry.line else replace(entry, line=line)
                )
            for home, entries in by_file.items():
                self._add(home, field, entries)

    def _add(self, file: str, field: str, entries: Collection[object]) -> None:
        outline = self.outlines.setdefault(file, Outline())
        if entries:
            known = getattr(outline, field)
            self.outlines[file] = replace(outline, **{field: type(known)((*known, *entries))})
