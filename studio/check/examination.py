"""Taking one email through its locales and fixtures."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from renderers import (
    MissingVariableError,
    Renderer,
    TemplateError,
    TemplateLimitError,
    TemplateNotFoundError,
    TemplateRenderError,
)
from renderers.inspection import Reader, find_variants
from renderers.locales import fallbacks
from studio.check.blanking import RULES_FOR_SOURCE, blanked_view
from studio.check.catalogues import Catalogue, message_id
from studio.check.finding import Finding, merge
from studio.check.judge import Judge
from studio.check.rules.failures import named_by
from studio.check.scopes import Email, Failure, Heading, Refusal, Variant, View
from studio.check.source_files import SourceFiles
from studio.drafts import draft_context

Context = Mapping[str, Any]
#: From a view and its fixture's name to the further scopes that a browser can show of it.
Viewer = Callable[[View, str | None], Iterator[object]]


@dataclass(frozen=True, slots=True)
class Bench:
    """What the emails of one run share."""

    renderer: Renderer
    reader: Reader
    files: SourceFiles
    judge: Judge
    #: The folder's. An email adds those of its own files.
    locales: Sequence[str]
    #: By locale. One that cannot be read is left out: rendering reports it.
    catalogues: Callable[[str], Sequence[Catalogue]]
    refusal: Refusal | None
    viewer: Viewer | None


@dataclass(frozen=True, slots=True)
class Result:
    """Of one email."""

    findings: list[Finding]
    #: How many renders were tried.
    combinations: int
    #: The files that it reads. None if that cannot be known.
    used: frozenset[str] | None


@dataclass
class Examination:
    bench: Bench
    name: str
    findings: list[Finding] = field(default_factory=list)
    _combinations: int = 0
    _used: set[str] = field(default_factory=set)
    _uncertain: bool = False
    _rendered: bool = False
    _timed_out: set[tuple[str, str | None]] = field(default_factory=set)

    def run(self) -> Result:
        self._examine()
        used = None if self._uncertain else frozenset(self._used)
        return Result(merge(self.findings), self._combinations, used)

    def _examine(self) -> None:
        bench, config = self.bench, self.bench.renderer.config
        judge = bench.judge.at(template=self.name)
        try:
            files = find_variants(bench.reader, self.name)
            selected = bench.renderer.variants(self.name)
            has_fixture, contexts = self._read_fixtures(judge)
        except TemplateError as error:
            self._fail(judge, error)
            return
        if not files:
            self.compile(config.default_locale)  # It tells what was looked for.
            return
        variants, absent = {}, []
        for locale, variant_files in selected.items():
            if not variant_files:
                absent.append(locale)
            elif variant := self.compile(locale):
                variants[locale] = variant
                # A fallback is the default locale's email over again.
                if not variant.description.fallback:
                    for fixture, context in contexts.items():
                        self.render(variant, context, fixture)
                    if not has_fixture:
                        self._render_draft(variant)
        email = Email(
            self.name,
            variants,
            absent,
            config.default_locale,
            config.locales,
            has_fixture,
            self._rendered,
        )
        bodies = [*(v.body for v in variants.values()), *(name.file for name in files.values())]
        self.findings += judge.at(file=bodies[0]).findings(email)

    def compile(self, locale: str) -> Variant | None:
        bench = self.bench
        judge = bench.judge.at(template=self.name, locale=locale)
        try:
            description = bench.renderer.describe(self.name, locale)
        except Exception as error:
            self._fail(judge, error)
            return None
        tags = () if description.fallback else fallbacks(locale)
        catalogues = [catalogue for tag in tags for catalogue in bench.catalogues(tag)]
        variant = Variant(
            bench.renderer, judge.settings, bench.files, locale, description, catalogues
        )
        judge = judge.at(file=variant.body)
        for problem in description.problems:
            self._fail(judge, problem)
        outlines = description.outlines.values()
        self._used.update(description.files)
        self._uncertain |= variant.is_opaque or any(
            include.name is None for outline in outlines for include in outline.includes
        )
        self.findings += judge.findings(variant)
        if bench.refusal:
            for file, matter in variant.front_matters.items():
                self.findings += judge.findings(Heading(file, matter, bench.refusal))
        messages = {message_id(m.name) for outline in outlines for m in outline.messages}
        for catalogue in catalogues:
            self.findings += judge.findings(catalogue.only(messages))
        return variant

    def render(self, variant: Variant, context: Context, fixture: str | None) -> None:
        judge = self._judge(variant, fixture)
        if (variant.body, fixture) in self._timed_out:
            return
        self._combinations += 1
        try:
            trace = variant.renderer.trace(self.name, context, variant.locale)
        except (Exception, SystemExit) as error:
            self._fail(judge, error)
            if isinstance(error, TemplateLimitError) and error.limit == "timeout":
                self._timed_out.add((variant.body, fixture))
            elif isinstance(error, MissingVariableError):
                for other in _also_missing(variant, context, error):
                    self._fail(judge, other)
        else:
            self._inspect(View(variant, context, trace), judge)

    def _render_draft(self, variant: Variant) -> None:
        renderer = variant.renderer
        draft = draft_context(variant.description, {*renderer.config.globals, *renderer.helpers})
        if not draft and not variant.is_opaque:
            self.render(variant, {}, None)
            return
        self._combinations += 1
        if (variant.body, None) in self._timed_out:
            return
        judge = self._judge(variant, None)
        try:
            trace = renderer.trace(self.name, draft, variant.locale)
        except (TemplateRenderError, TemplateNotFoundError):
            # The made-up values may be to blame. Compiling has found what is missing for certain.
            if not variant.is_opaque:
                self.findings += judge.findings(blanked_view(variant), RULES_FOR_SOURCE)
        except (Exception, SystemExit) as error:
            self._fail(judge, error)
            self._timed_out.add((variant.body, None))
        else:
            self._inspect(View(variant, draft, trace, drafted=True), judge)

    def _inspect(self, view: View, judge: Judge) -> None:
        self._rendered = True
        self._used.update(view.trace.files)
        try:
            self.findings += judge.findings(view)
        except (TemplateError, RecursionError) as error:  # It nests too deeply to be read.
            self._fail(judge, error)
        if self.bench.viewer:
            for scope in self.bench.viewer(view, judge.fixture):
                self.findings += judge.findings(scope)

    def _read_fixtures(self, judge: Judge) -> tuple[bool, dict[str, Context]]:
        renderer = self.bench.renderer
        fixtures = renderer.fixtures(self.name)
        contexts: dict[str, Context] = {}
        for fixture in fixtures:
            try:
                contexts[fixture.name] = renderer.read_fixture(fixture)
            except TemplateError as error:
                at = judge.at(fixture=fixture.name, file=fixture.file)
                self.findings += at.findings(Failure(error, "fixture"))
        return bool(fixtures), contexts

    def _judge(self, variant: Variant, fixture: str | None) -> Judge:
        return self.bench.judge.at(
            template=self.name, locale=variant.locale, fixture=fixture, file=variant.body
        )

    def _fail(self, judge: Judge, error: BaseException) -> None:
        """Whatever one email raises, even a helper that exits, the others are still checked."""
        if not isinstance(error, TemplateError):
            error = TemplateRenderError(f"{type(error).__name__}: {error}")
        self._uncertain |= judge.fixture is None
        self.findings += judge.findings(Failure(error))


def _also_missing(
    variant: Variant, context: Context, first: TemplateError
) -> Iterator[MissingVariableError]:
    """A render stops at the first. Naming the rest now spares a run of CI for each."""
    pending = set(variant.description.required).difference(context, [named_by(first)])
    for file, outline in variant.description.outlines.items():
        for variable in outline.variables:
            name = variable.path[0]
            if variable.required and name in pending:
                pending.remove(name)
                message = f"the context has no {name!r}"
                yield MissingVariableError(message, file=file, line=variable.line)
