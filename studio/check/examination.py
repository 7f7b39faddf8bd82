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
from studio.check.rules.failures import root_name
from studio.check.runner import RuleRunner
from studio.check.scopes import CaughtError, Email, Heading, Variant, View
from studio.check.source_files import SourceFiles
from studio.drafts import draft_context

Context = Mapping[str, Any]
#: From a view and its fixture's name to the further scopes that a browser can show of it.
Viewer = Callable[[View, str | None], Iterator[object]]


@dataclass(frozen=True, slots=True)
class CheckRun:
    """What the emails of one run share."""

    renderer: Renderer
    reader: Reader
    files: SourceFiles
    runner: RuleRunner
    catalogue_files: Mapping[str, list[str]]
    #: By locale. One that cannot be read is left out: rendering reports it.
    catalogues: Callable[[str], Sequence[Catalogue]]
    viewer: Viewer | None


@dataclass(frozen=True, slots=True)
class Result:
    """What checking one email has found."""

    findings: list[Finding]
    #: How many renders were tried.
    combinations: int
    #: The files that it reads. None if that cannot be known.
    used: frozenset[str] | None


@dataclass
class Examination:
    """The check of one email, in progress."""

    run: CheckRun
    name: str
    findings: list[Finding] = field(default_factory=list)
    _combinations: int = 0
    _used: set[str] = field(default_factory=set)
    _uncertain: bool = False
    _rendered: bool = False
    _timed_out: set[tuple[str, str | None]] = field(default_factory=set)

    def result(self) -> Result:
        self._examine()
        used = None if self._uncertain else frozenset(self._used)
        return Result(merge(self.findings), self._combinations, used)

    def _examine(self) -> None:
        run, config = self.run, self.run.renderer.config
        runner = run.runner.at(template=self.name)
        try:
            files = find_variants(run.reader, self.name)
            selected = run.renderer.variants(self.name)
            has_fixture, contexts = self._read_fixtures(runner)
        except TemplateError as error:
            self._fail(runner, error)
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
        self.findings += runner.at(file=bodies[0]).findings(email)

    def compile(self, locale: str) -> Variant | None:
        run = self.run
        runner = run.runner.at(template=self.name, locale=locale)
        try:
            description = run.renderer.describe(self.name, locale)
        except Exception as error:
            self._fail(runner, error)
            return None
        tags = () if description.fallback else fallbacks(locale)
        catalogues = [catalogue for tag in tags for catalogue in run.catalogues(tag)]
        variant = Variant(run.renderer, runner.settings, run.files, locale, description, catalogues)
        runner = runner.at(file=variant.body)
        for problem in description.problems:
            self._fail(runner, problem)
        outlines = description.outlines.values()
        self._used.update(description.files)
        self._uncertain |= variant.is_opaque or any(
            include.name is None for outline in outlines for include in outline.includes
        )
        self.findings += runner.findings(variant)
        for file, matter in variant.front_matters.items():
            self.findings += runner.findings(Heading(file, matter))
        messages = {message_id(m.name) for outline in outlines for m in outline.messages}
        for catalogue in catalogues:
            self.findings += runner.findings(catalogue.only(messages))
        return variant

    def render(self, variant: Variant, context: Context, fixture: str | None) -> None:
        runner = self._runner(variant, fixture)
        if (variant.body, fixture) in self._timed_out:
            return
        self._combinations += 1
        try:
            trace = variant.renderer.trace(self.name, context, variant.locale)
        except (Exception, SystemExit) as error:
            self._fail(runner, error)
            if isinstance(error, TemplateLimitError) and error.limit == "timeout":
                self._timed_out.add((variant.body, fixture))
            elif isinstance(error, MissingVariableError):
                for other in _also_missing(variant, context, error):
                    self._fail(runner, other)
        else:
            self._inspect(View(variant, context, trace), runner)

    def _render_draft(self, variant: Variant) -> None:
        renderer = variant.renderer
        draft = draft_context(variant.description, {*renderer.config.globals, *renderer.helpers})
        if not draft and not variant.is_opaque:
            self.render(variant, {}, None)
            return
        self._combinations += 1
        if (variant.body, None) in self._timed_out:
            return
        runner = self._runner(variant, None)
        try:
            trace = renderer.trace(self.name, draft, variant.locale)
        except (TemplateRenderError, TemplateNotFoundError):
            # The made-up values may be to blame. Compiling has found what is missing for certain.
            if not variant.is_opaque:
                self.findings += runner.findings(blanked_view(variant), RULES_FOR_SOURCE)
        except (Exception, SystemExit) as error:
            self._fail(runner, error)
            self._timed_out.add((variant.body, None))
        else:
            self._inspect(View(variant, draft, trace, drafted=True), runner)

    def _inspect(self, view: View, runner: RuleRunner) -> None:
        self._rendered = True
        self._used.update(view.trace.files)
        try:
            self.findings += runner.findings(view)
        except (TemplateError, RecursionError) as error:  # It nests too deeply to be read.
            self._fail(runner, error)
        if self.run.viewer:
            for scope in self.run.viewer(view, runner.fixture):
                self.findings += runner.findings(scope)

    def _read_fixtures(self, runner: RuleRunner) -> tuple[bool, dict[str, Context]]:
        renderer = self.run.renderer
        fixtures = renderer.fixtures(self.name)
        contexts: dict[str, Context] = {}
        for fixture in fixtures:
            try:
                contexts[fixture.name] = renderer.read_fixture(fixture)
            except TemplateError as error:
                at = runner.at(fixture=fixture.name, file=fixture.file)
                self.findings += at.findings(CaughtError(error, "fixture"))
        return bool(fixtures), contexts

    def _runner(self, variant: Variant, fixture: str | None) -> RuleRunner:
        return self.run.runner.at(
            template=self.name, locale=variant.locale, fixture=fixture, file=variant.body
        )

    def _fail(self, runner: RuleRunner, error: BaseException) -> None:
        """Whatever one email raises, even a helper that exits, the others are still checked."""
        if not isinstance(error, TemplateError):
            error = TemplateRenderError(f"{type(error).__name__}: {error}")
        self._uncertain |= runner.fixture is None
        self.findings += runner.findings(CaughtError(error))


def _also_missing(
    variant: Variant, context: Context, first: MissingVariableError
) -> Iterator[MissingVariableError]:
    """A render stops at the first. Naming the rest now spares a run of CI for each."""
    pending = set(variant.description.required).difference(context, [root_name(first)])
    for file, outline in variant.description.outlines.items():
        for variable in outline.variables:
            name = variable.path[0]
            if variable.required and name in pending:
                pending.remove(name)
                message = f"the context has no {name!r}"
                yield MissingVariableError(message, name=name, file=file, line=variable.line)
