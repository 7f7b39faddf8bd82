"""One email in one locale, compiled and ready to render."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any

from renderers.config import Config
from renderers.email import Image, RenderedEmail
from renderers.engines.compiler import TemplateCompiler
from renderers.engines.protocol import Source
from renderers.errors import TemplateError, TemplateRenderError
from renderers.files.front_matter import split_front_matter
from renderers.files.names import parse_file_name
from renderers.files.variants import SelectedVariant
from renderers.finishing.assets import Assets
from renderers.finishing.finisher import Finisher, Recipe, TemplateText
from renderers.finishing.plan import Steps
from renderers.limits import LARGE, Budget
from renderers.locales import direction
from renderers.markdown.theme import Theme
from renderers.markup.entities import STANDARD_ENTITIES, html_escaper
from renderers.pipeline.application import Application
from renderers.pipeline.parts import load_parts
from renderers.pipeline.records import Trace
from renderers.pipeline.templates import CompiledFile, EmailTemplates
from renderers.runtime.language import Language
from renderers.runtime.run import CURRENT_RUN, Run
from renderers.skeleton import Skeleton, well_formed

if TYPE_CHECKING:
    from renderers.markdown.layout import MarkdownLayout

#: An email, with the skeleton and the template text of its HTML.
Outcome = tuple[RenderedEmail, Skeleton | None, TemplateText | None]


@dataclass(frozen=True, slots=True)
class SharedServices:
    """What all the emails of one renderer share."""

    config: Config
    compiler: TemplateCompiler
    finisher: Finisher
    inline_css: bool
    untrusted: bool
    application: Application | None
    #: For the source map, which has each file marked before it is compiled.
    rewrite: Callable[[Source], Source] | None = None


class PreparedEmail:
    """Runs the subject, the bodies and their layouts, and has the HTML finished."""

    def __init__(
        self,
        name: str,
        variant: SelectedVariant,
        templates: EmailTemplates,
        language: Language,
        services: SharedServices,
    ) -> None:
        self.name = name
        self.variant = variant
        self.templates = templates
        self.language = language
        self._services = services
        config = services.config
        self.injected = {
            "locale": variant.locale,
            "dir": direction(variant.locale),
            **config.globals,
        }

        self.parts = parts = load_parts(variant, templates, config.layout)
        self.html, self.text = parts.html, parts.text
        self.subject, self.preheader = parts.subject, parts.preheader
        matters = [file.front_matter for file in (*self.html, *self.text)]
        # Senders and headers have no language, so a variant keeps those of the file it stands for.
        others = (
            name.file for name in variant.subjects if name not in (variant.html, variant.text)
        )
        matters += [split_front_matter(file, templates.reader.text(file))[0] for file in others]
        sender = next((m.sender for m in matters if m.sender), config.sender)
        reply_to = next((m.reply_to for m in matters if m.reply_to), config.reply_to)
        self._blank = vars(
            RenderedEmail("", None, "", variant.locale, None, sender, reply_to, name=name)
        )
        headers = {k.lower(): (k, v) for m in reversed(matters) for k, v in m.headers.items()}
        self._headers = dict(headers.values())
        link_parameters = dict(config.link_parameters)
        for matter in reversed(matters):
            link_parameters.update(matter.link_parameters)

        # Without the inliner, the HTML is exactly what the engine's language would give.
        engine = services.compiler.engine((self.html or self.text)[0].source.engine)
        self._text_as_markdown = config.text == "markdown" and not self.text
        self.markdown: MarkdownLayout | None = None
        if any(is_markdown(file.source) for file in self.html):
            from renderers.markdown import layout

            self.markdown = layout.MarkdownLayout(
                Theme(**config.markdown), variant.locale, direction(variant.locale)
            )
        self.assets = Assets(
            templates.reader,
            templates.find_asset,
            config.asset_base_url,
            inlines=services.inline_css,
        )
        self.recipe = Recipe(
            key=object(),
            assets=self.assets,
            escape=html_escaper(STANDARD_ENTITIES if services.inline_css else engine.entities),
            is_mjml=any("mjml" in parse_file_name(f.source.file).suffixes for f in self.html),
            steps=Steps(
                inline=services.inline_css,
                text=not self.text and not self._text_as_markdown,
                preheader=self.preheader is not None,
                minify=config.minify,
                link_parameters=tuple(link_parameters.items()),
            ),
            strict=config.strict and config.strict_urls,
        )
        self._capture = partial(services.finisher.capture, self.recipe)

    def trace(self, context: Mapping[str, Any], budget: Budget) -> tuple[Trace, Skeleton | None]:
        email, skeleton, own = self.run(context, budget)
        authored, landings = (
            self._services.finisher.explain(skeleton, own, self.recipe, budget)
            if skeleton and own
            else (None, ())
        )
        is_mjml = own is not None and own.mjml is not None
        files = self.templates.reader.files_read
        return Trace(email, authored, is_mjml, not self.text, landings, files), skeleton

    def provided(self) -> set[str]:
        """The variables that every render has, whatever its context."""
        if not self._services.application:
            return set(self.injected)
        with self._services.application.rendering(self.language.formats) as given:
            return {*self.injected, *given}

    def run(self, context: Mapping[str, Any], budget: Budget) -> Outcome:
        if not self._services.application:
            return self._run(context, budget)
        with self._services.application.rendering(self.language.formats) as given:
            return self._run({**given, **context}, budget)

    def _run(self, context: Mapping[str, Any], budget: Budget) -> Outcome:
        services = self._services
        try:
            variables = {**self.injected, **context}
        except Exception as error:  # A mapping of the application's own may load lazily.
            message = f"reading the context raised {type(error).__name__}"
            raise TemplateRenderError(message, phase="render") from error
        run = Run(
            budget,
            self.language,
            self.templates.include,
            self._capture,
            services.untrusted,
            services.config.strict,
        )
        outer = CURRENT_RUN.set(run)
        try:
            subject = _one_line(self.subject, variables, run) if self.subject else ""
            preheader = _one_line(self.preheader, variables, run) if self.preheader else None
            heading = {"subject": subject, "preheader": preheader}
            skeleton, own, html, text = None, None, None, ""
            images: tuple[Image, ...] = ()
            if self.html:
                skeleton = self._html_skeleton(variables, heading, run)
                # A base that has a block for each part leaves the unused one empty.
                if self.text and self.html[0].source.block and not skeleton.plain().strip():
                    skeleton = None
            if skeleton:
                html, text, images, own = services.finisher.finish(
                    skeleton, preheader, self.recipe, budget
                )
                budget.allocate(len(html))
                if self._text_as_markdown:
                    from renderers.text.markdown import derive_markdown

                    text = derive_markdown(html)
            if self.text:
                written = self._in_layouts(self.text, variables, heading, run)
                text = services.finisher.finish_text(written, self.recipe, budget)
        except TemplateError as error:
            self.templates.locate(error).at(phase="render")
            raise
        finally:
            CURRENT_RUN.reset(outer)
            if run.tear_down:
                run.tear_down()
        # As `dataclasses.replace`. A frozen class's `__init__` takes a tenth of a short render.
        email, fields = object.__new__(RenderedEmail), self._blank.copy()
        fields["subject"], fields["preheader"], fields["images"] = subject, preheader, images
        fields["html"], fields["text"], fields["headers"] = html, text, self._headers.copy()
        object.__setattr__(email, "__dict__", fields)
        return email, skeleton, own

    def _html_skeleton(
        self, variables: dict[str, Any], heading: dict[str, Any], run: Run
    ) -> Skeleton:
        """If a tag fails, try without those in HTML comments, which no reader sees."""
        try:
            return self._in_layouts(self.html, variables, heading, run)
        except TemplateRenderError:
            if not self.templates.has_commented_tags():
                raise
        templates, html = self.uncommented
        run.include = templates.include
        try:
            return self._in_layouts(html, variables, heading, run)
        finally:
            run.include = self.templates.include

    @cached_property
    def uncommented(self) -> tuple[EmailTemplates, list[CompiledFile]]:
        templates = self.templates.uncommented()
        return templates, load_parts(self.variant, templates, self._services.config.layout).html

    def _in_layouts(
        self,
        files: list[CompiledFile],
        variables: dict[str, Any],
        heading: dict[str, Any],
        run: Run,
    ) -> Skeleton:
        inner, skeleton = files[0], _output(files[0], variables, run)
        for layout in files[1:]:
            if self.markdown and is_markdown(inner.source) and not is_markdown(layout.source):
                skeleton = self._services.finisher.convert(
                    skeleton, self.markdown.stage, run.budget
                )
            if layout.source.html:
                content = run.capture(skeleton, html=True)
            else:
                parameters = self.recipe.steps.link_parameters
                content = self._services.finisher.plain_text(
                    skeleton, self.recipe, run.budget, parameters
                )
            inner, skeleton = (
                layout,
                _output(layout, {**heading, **variables, "content": content}, run),
            )
        if self.markdown and is_markdown(inner.source):
            skeleton = self._services.finisher.convert(skeleton, self.markdown.stage, run.budget)
            return self.markdown.around(skeleton, heading["subject"])
        return skeleton


@lru_cache(maxsize=1024)
def _has_markdown_suffix(file: str) -> bool:
    return "markdown" in parse_file_name(file).suffixes


def is_markdown(source: Source) -> bool:
    return source.html and _has_markdown_suffix(source.file)


def _output(file: CompiledFile, variables: dict[str, Any], run: Run) -> Skeleton:
    skeleton = file.template.render(variables, run)
    # Measured before it is joined: a loop can print one long value a million times.
    run.budget.allocate(size := skeleton.size)
    if size > LARGE:
        run.budget.make_room()
    return skeleton


def _one_line(file: CompiledFile, variables: dict[str, Any], run: Run) -> str:
    line = _output(file, variables, run).plain()
    if not line.isprintable():
        line = well_formed(" ".join(filter(None, map(str.strip, line.splitlines()))))
    return line.strip()
