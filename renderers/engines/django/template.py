"""A compiled template."""

from typing import Any

from django.template import Context, Engine, Template
from django.template.base import TextNode

from renderers.engines.django.failures import fail_to_compile, fail_to_render
from renderers.engines.django.nodes import Nodes, OneBlock
from renderers.engines.django.output import OUTPUT, Output
from renderers.engines.django.parser import EmailParser
from renderers.engines.django.translating import Translations
from renderers.engines.outline import Outline
from renderers.engines.protocol import EngineOptions
from renderers.runtime.run import Run
from renderers.runtime.source import Source
from renderers.skeleton import Skeleton


class ParsedTemplate(Template):
    """What Django's nodes include and extend."""

    def __init__(self, source: Source, engine: Engine, parser: EmailParser) -> None:
        self._parser = parser
        self._block = source.block
        super().__init__(source.text, parser.origin, source.file, engine)
        self._steps: list[Any] = [
            n.s if type(n) is TextNode else n.render_annotated for n in self.nodelist
        ]

    def compile_nodelist(self) -> Any:
        # An include is parsed during a render, in which it has no part yet.
        outer = OUTPUT.set(None)  # type: ignore[arg-type]
        try:
            nodes = self.nodes = self._parser.parse()
            return nodes if self._block is None else Nodes([OneBlock(nodes, self._block)])
        finally:
            OUTPUT.reset(outer)
            self.extra_data = self._parser.extra_data

    def render(self, context: Any) -> Any:
        with OUTPUT.get().run.budget:
            return super().render(context)

    def chunks(self, context: Any) -> tuple[str, ...]:
        """Render on a new context. The template's own text, left unjoined, keeps its hash."""
        context.template = context.render_context.template = self
        context.template_name = self.name
        context.render_context.dicts.append({})
        plain = str.__str__
        return tuple([plain(step(context)) if callable(step) else step for step in self._steps])


class DjangoTemplate:
    """Renders Django's tree of nodes to a skeleton."""

    def __init__(
        self, source: Source, engine: Engine, options: EngineOptions, in_project: bool
    ) -> None:
        self._source = source
        self._autoescape = source.html and engine.autoescape
        self._parser = EmailParser(source, engine, options, in_project)
        try:
            self.django = ParsedTemplate(source, engine, self._parser)
        except Exception as error:
            fail_to_compile(error, source, options.limits)

    def render(self, context: dict[str, Any], run: Run) -> Skeleton:
        out = Output(self._source, run)
        scope: Any = Context(context.copy(), autoescape=self._autoescape)
        if "request" in context:
            scope.request = context["request"]
        outer = OUTPUT.set(out)
        try:
            # Switching Django's language is slow, so it stays for the email's other parts.
            run.tear_down = run.tear_down or Translations(run.language).deactivate
            chunks = self.django.chunks(scope)
        except Exception as error:
            fail_to_render(error, out)
        finally:
            OUTPUT.reset(outer)
        return Skeleton(chunks, out.values or [])

    def outline(self) -> Outline:
        from renderers.engines.django.outlining import outline

        return outline(self.django.nodes, self._parser, self._source)
