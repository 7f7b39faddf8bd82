"""Handlebars and Mustache: two parsers, one syntax tree, one evaluator."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from renderers.engines.handlebars.compiler import StepCompiler
from renderers.engines.handlebars.parsing.cursor import Cursor
from renderers.engines.handlebars.state import Output, Scope, Site, Step
from renderers.engines.handlebars.syntax import Body
from renderers.engines.outline import Outline
from renderers.engines.protocol import EngineOptions, Source
from renderers.errors import TemplateError
from renderers.runtime.run import Run, compile_budget
from renderers.skeleton import Skeleton

_NOTHING: Mapping[str, Any] = {}


@dataclass(frozen=True, slots=True)
class CompiledTemplate:
    tree: Body
    step: Step
    site: Site

    def render(self, context: Any, run: Run) -> Skeleton:
        out = Output(run)
        try:
            self.step(Scope(context, None, context, None, _NOTHING, _NOTHING), out)
            return out.skeleton()
        except Exception as error:
            self.site.fail(error)

    def outline(self) -> Outline:
        from renderers.engines.handlebars.outlining import outline

        return outline(self.tree, self.site)


class _Engine:
    _mustache: bool

    def __init__(self, options: EngineOptions) -> None:
        self._options = options

    def compile(self, source: Source) -> CompiledTemplate:
        budget = compile_budget(self._options.limits)
        site = Site(source, self._options, self._mustache, source.first_line)
        cursor = Cursor(source, budget)
        try:
            tree = self._parse(cursor)
            return CompiledTemplate(tree, StepCompiler(budget).body(tree, site), site)
        except (TemplateError, RecursionError, MemoryError) as error:
            site.on(cursor.line).fail(error, "compile")

    def _parse(self, cursor: Cursor) -> Body:
        if self._mustache:
            from renderers.engines.handlebars.parsing.mustache import MustacheParser

            return MustacheParser(cursor).parse()
        from renderers.engines.handlebars.parsing.handlebars import HandlebarsParser

        return HandlebarsParser(cursor).parse()


class HandlebarsEngine(_Engine):
    # handlebars.js escapes = too, for unquoted attributes, which escaping by position covers.
    entities: Mapping[str, str] = {"'": "&#x27;", "`": "&#x60;"}
    _mustache = False


class MustacheEngine(_Engine):
    entities: Mapping[str, str] = {}
    _mustache = True
