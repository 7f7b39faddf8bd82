"""One email in one locale, compiled and ready to render."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

from renderers.config import Config
from renderers.email import Image, RenderedEmail
from renderers.engines import ENGINES
from renderers.engines.compiler import TemplateCompiler
from renderers.engines.runtime.run import CURRENT_RUN, Run
from renderers.errors import TemplateError, TemplateRenderError, TemplateSyntaxError
from renderers.files.catalogues import Language
from renderers.files.front_matter import split_front_matter
from renderers.files.names import FileName, parse_file_name
from renderers.files.variants import SelectedVariant, is_subject
from renderers.finishing.assets import Assets
from renderers.finishing.escaping import STANDARD_ENTITIES, html_escaper
from renderers.finishing.finisher import Finisher, Recipe
from renderers.limits import Budget
from renderers.locales import direction
from renderers.pipeline.records import Trace
from renderers.pipeline.templates import CompiledFile, EmailTemplates
from renderers.skeleton import Skeleton, well_formed


@dataclass(frozen=True, slots=True)
class SharedServices:
    """What all the emails of one renderer share."""

    config: Config
    compiler: TemplateCompiler
    finisher: Finisher
    inline_css: bool
    untrusted: bool


class PreparedEmail:
    """Runs the subject, the bodies and their layouts, and has the HTML finished."""

    def __init__(
        self,
        choice: SelectedVariant,
        sources: EmailTemplates,
        language: Language,
        tools: SharedServices,
    ) -> None:
        self.choice = choice
        self.sources = sources
        self._language = language
        self._tools = tools
        config = tools.config
        self.injected = {"locale": choice.locale, "dir": direction(choice.locale), **config.globals}

        self.html = sources.with_layouts(choice.html, html=True) if choice.html else []
        self.text = sources.with_layouts(choice.text, html=False) if choice.text else []

        for inner, layout in (*pairwise(self.html), *pairwise(self.text)):
            _check_prints_content(layout, inner, sources)

        # A part's own front matter wins over its layout's.
        layouts = [parse_file_name(unit.source.file) for unit in (*self.html[1:], *self.text[1:])]
        self.subject = self._first_line("subject", (*choice.subjects, *layouts))
        bodies = (choice.html, choice.text, *layouts) if choice.html else ()
        self.preheader = self._first_line("preheader", filter(None, bodies))
        matters = [unit.front_matter for unit in (*self.html, *self.text)]
        # Senders and headers have no language, so a variant keeps those of the file it stands for.
        others = (name.file for name in choice.subjects if name not in (choice.html, choice.text))
        matters += [split_front_matter(file, sources.reader.text(file))[0] for file in others]
        self._sender = next((m.sender for m in matters if m.sender), config.sender)
        self._reply_to = next((m.reply_to for m in matters if m.reply_to), config.reply_to)
        headers = {k.lower(): (k, v) for m in reversed(matters) for k, v in m.headers.items()}
        self._headers = dict(headers.values())

        # Without the inliner, the HTML is exactly what the engine's language would give.
        engine = tools.compiler.engine((self.html or self.text)[0].source.engine)
        self._markdown = config.text == "markdown" and not self.text
        self.assets = Assets(sources.reader, sources.find_asset, config.asset_base_url)
        self._recipe = Recipe(
            key=object(),
            assets=self.assets,
            escape=html_escaper(STANDARD_ENTITIES if tools.inline_css else engine.entities),
            suffixes=frozenset().union(
                *(parse_file_name(u.source.file).suffixes for u in self.html)
            ),
            inline=tools.inline_css,
            derive_text=not self.text and not self._markdown,
        )
        self._capture = partial(tools.finisher.capture, self._recipe.escape)

    def render(self, context: Mapping[str, Any], budget: Budget) -> RenderedEmail:
        return self._render(context, budget)[0]

    def trace(self, context: Mapping[str, Any], budget: Budget) -> Trace:
        email, skeleton = self._render(context, budget)
        authored, stage, landings = (
            self._tools.finisher.explain(skeleton, self._recipe, budget)
            if skeleton
            else (None, None, ())
        )
        files = self.sources.reader.files_read
        return Trace(email, authored, stage == "mjml", not self.text, landings, files)

    def _render(
        self, context: Mapping[str, Any], budget: Budget
    ) -> tuple[RenderedEmail, Skeleton | None]:
        tools = self._tools
        try:
            variables = {**self.injected, **context}
        except Exception as error:  # A mapping of the application's own may load lazily.
            message = f"reading the context raised {type(error).__name__}"
            raise TemplateRenderError(message, phase="render") from error
        run = Run(budget, self._language, self.sources.include, self._capture, tools.untrusted)
        outer = CURRENT_RUN.set(run)
        try:
            subject = _one_line(self.subject, variables, run) if self.subject else ""
            preheader = _one_line(self.preheader, variables, run) if self.preheader else None
            heading = {"subject": subject, "preheader": preheader}
            skeleton, html, text = None, None, ""
            images: tuple[Image, ...] = ()
            if self.html:
                skeleton = _in_layouts(self.html, variables, heading, run)
                html, text, images = tools.finisher.finish(
                    skeleton, preheader, self._recipe, budget
                )
                budget.allocate(len(html))
                if self._markdown:
                    from renderers.text.markdown import derive_markdown

                    text = derive_markdown(html)
            if self.text:
                text = well_formed(_in_layouts(self.text, variables, heading, run).plain())
        except TemplateError as error:
            self.sources.locate(error).at(phase="render")
            raise
        finally:
            CURRENT_RUN.reset(outer)
        email = RenderedEmail(
            subject,
            html,
            text,
            self.choice.locale,
            preheader,
            self._sender,
            self._reply_to,
            self._headers.copy(),
            images,
        )
        return email, skeleton

    def _first_line(self, key: str, names: Iterable[FileName]) -> CompiledFile | None:
        for name in names:
            if is_subject(name):
                return self.sources.load(name, html=False)
            if unit := self.sources.line_of(name, key):
                return unit
        return None


def _check_prints_content(
    layout: CompiledFile, inner: CompiledFile, sources: EmailTemplates
) -> None:
    """A layout made for `extends` has blocks instead, and would leave the message out."""
    source = layout.source
    # Most are known by sight, which spares parsing them for an outline.
    syntax = ENGINES[source.engine].syntax
    tags = (found[0] for found in re.finditer(syntax.tag, source.text, re.S))
    if any(re.search(r"\bcontent\b", tag) and not re.match(syntax.control, tag) for tag in tags):
        return
    outline = sources.outline(layout)
    uses_it = any(variable.path[:1] == ("content",) for variable in outline.variables)
    if not uses_it and not outline.includes and inner.source.text.strip():
        raise TemplateSyntaxError(
            f"the layout {source.file} never prints {{{{ content }}}}, so this file would be "
            "left out. Add that to the layout, or extend the layout if it has blocks",
            file=inner.source.file,
            line=inner.front_matter.lines["layout"],
            phase="load",
        )


def _output(unit: CompiledFile, variables: dict[str, Any], run: Run) -> Skeleton:
    skeleton = unit.template.render(variables, run)
    # Measured before it is joined: a loop can print one long value a million times.
    run.budget.allocate(skeleton.size)
    return skeleton


def _one_line(unit: CompiledFile, variables: dict[str, Any], run: Run) -> str:
    line = _output(unit, variables, run).plain()
    if not line.isprintable():
        line = well_formed(" ".join(filter(None, map(str.strip, line.splitlines()))))
    return line.strip()


def _in_layouts(
    units: list[CompiledFile], variables: dict[str, Any], heading: dict[str, Any], run: Run
) -> Skeleton:
    skeleton = _output(units[0], variables, run)
    for layout in units[1:]:
        content = run.capture(skeleton, layout.source.html)
        skeleton = _output(layout, {**heading, **variables, "content": content}, run)
    return skeleton
