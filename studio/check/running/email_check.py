"""Taking one email through its locales and fixtures."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain
from traceback import extract_tb
from typing import Any

from renderers import (
    Renderer,
    TemplateError,
    TemplateLimitError,
    TemplateNotFoundError,
    TemplateRenderError,
)
from renderers.inspection import Branch, Coverage, Fixture, find_variants
from renderers.locales import fallbacks
from studio.check.browser.chromium import BrowserError
from studio.check.coverage import branches_of
from studio.check.finding import Finding, merge
from studio.check.reading.catalogues import Catalogue, read_catalogue
from studio.check.reading.source_files import read_source
from studio.check.running.rule_runner import RuleRunner
from studio.check.scopes import CaughtError, Email, Heading, Variant, View
from studio.samples.drafts import draft, is_draft
from studio.samples.partials import missing_partials
from studio.samples.previews import preview

Context = Mapping[str, Any]
#: From a view and its fixture's name to the further scopes that a browser can show of it.
Viewer = Callable[[View, str | None], Iterator[object]]

_NO_COVERAGE = Coverage(frozenset(), frozenset())


class CheckRun:
    """What the emails of one run share. It reads each file once."""

    def __init__(
        self, renderer: Renderer, runner: RuleRunner, viewer: Viewer | None = None
    ) -> None:
        self.renderer, self.runner, self.viewer = renderer, runner, viewer
        self.reader = renderer.reader()
        self.source = cache(partial(read_source, self.reader))
        self.catalogues = cache(self._read_catalogues)
        #: The branches that the emails so far have shown.
        self.shown: set[Branch] = set()

    def _read_catalogues(self, locale: str) -> list[Catalogue]:
        catalogues = []
        for file in self.renderer.catalogues().get(locale, ()):
            with suppress(TemplateError):  # Compiling reports it.
                catalogues.append(read_catalogue(self.reader, file, locale))
        return catalogues


@dataclass(frozen=True, slots=True)
class EmailResult:
    """What checking one email has found."""

    findings: list[Finding]
    #: How many renders were tried.
    combinations: int
    #: The files that it is known to read, and whether those are all.
    used: frozenset[str]
    uses_no_others: bool
    #: None if a fixture could not be rendered or traced, so that it may show any branch.
    coverage: Coverage | None

    @property
    def reached(self) -> frozenset[Branch]:
        return self.coverage.reached if self.coverage else frozenset()


@dataclass
class EmailCheck:
    """The check of one email, in progress."""

    run: CheckRun
    name: str
    findings: list[Finding] = field(default_factory=list)
    _combinations: int = 0
    _used: set[str] = field(default_factory=set)
    _uncertain: bool = False
    _rendered: bool = False
    _coverage: Coverage | None = _NO_COVERAGE
    _timed_out: set[tuple[str, str | None]] = field(default_factory=set)

    def result(self) -> EmailResult:
        with self._reporting_bugs():
            self._check_all()
        return EmailResult(
            merge(self.findings),
            self._combinations,
            frozenset(self._used),
            not self._uncertain,
            self._coverage,
        )

    def check_render(self, locale: str, context: Context) -> list[Finding]:
        with self._reporting_bugs():
            if variant := self._compile(locale):
                self._render(variant, context)
        return self.findings

    @contextmanager
    def _reporting_bugs(self) -> Iterator[None]:
        """Whatever goes wrong with one email, it is reported and the others are still checked."""
        try:
            yield
        except (BrowserError, OSError):  # The browser or the snapshots' folder fails them all.
            raise
        except Exception as error:
            frame = extract_tb(error.__traceback__)[-1]
            failure = TemplateRenderError(
                f"the check itself failed, which is a bug in mailstudio or in an added rule: "
                f"{error!r} at {frame.filename}:{frame.lineno}"
            )
            self._fail(self.run.runner.at(template=self.name), failure)
            self._coverage = None

    def _check_all(self) -> None:
        run, config = self.run, self.run.renderer.config
        runner = run.runner.at(template=self.name)
        try:
            files = find_variants(run.reader, self.name)
            selected = run.renderer.variants(self.name)
            fixtures = {locale: self._fixtures(runner, locale) for locale in selected}
        except TemplateError as error:
            self._fail(runner, error)
            return
        if not files:
            self._compile(config.default_locale)  # It tells what was looked for.
            return
        contexts = self._contexts(dict.fromkeys(chain(*fixtures.values())), runner)
        made_up = []
        with suppress(SystemExit):  # Drafting calls the helpers. Rendering reports one that exits.
            made_up = [
                f for f, c in contexts.items() if c and is_draft(run.renderer, self.name, f, c)
            ]
        drafted = None if all(fixtures.values()) else self._draft()
        variants = {}
        for locale in filter(selected.get, selected):
            if not (variant := self._compile(locale)):
                continue
            variants[locale] = variant
            if variant.description.fallback:  # It is the default locale's email over again.
                continue
            for fixture in filter(contexts.__contains__, fixtures[locale]):
                self._render(variant, contexts[fixture], fixture.name, fixture in made_up)
            if drafted is not None and not fixtures[locale]:
                self._render(variant, drafted, None, drafted=bool(drafted) or variant.is_opaque)
        email = Email(
            self.name,
            variants,
            [locale for locale, variant in selected.items() if not variant],
            config.default_locale,
            config.locales,
            any(fixtures.values()),
            0 < len(made_up) == len(contexts),
            self._rendered,
        )
        bodies = [*(v.body for v in variants.values()), *(name.file for name in files.values())]
        self.findings += runner.at(file=bodies[0]).findings(email)

    def _compile(self, locale: str) -> Variant | None:
        run = self.run
        runner = run.runner.at(template=self.name, locale=locale)
        try:
            description = run.renderer.describe(self.name, locale)
        except TemplateError as error:
            self._fail(runner, error, stops=True)
            self._coverage = None
            return None
        catalogues = [each for tag in fallbacks(locale) for each in run.catalogues(tag)]
        variant = Variant(
            run.renderer, runner.settings, run.source, locale, description, catalogues
        )
        runner = runner.at(file=variant.body)
        partials = (each.error for each in missing_partials(run.renderer, description))
        for problem in (*description.problems, *partials):
            self._fail(runner, problem)
        outlines = description.outlines.values()
        self._used.update(description.files)
        self._uncertain |= variant.is_opaque or any(
            include.name is None for outline in outlines for include in outline.includes
        )
        self.findings += runner.findings(variant)
        for file, matter in variant.front_matters.items():
            self.findings += runner.findings(Heading(file, matter))
        messages = {key for o in outlines for m in o.messages for key in (m.name, *m.spellings)}
        for catalogue in catalogues:
            self.findings += runner.findings(catalogue.only(messages))
        return variant

    def _render(
        self, variant: Variant, context: Context, fixture: str | None = None, drafted: bool = False
    ) -> None:
        """`drafted` says that the values are made up, and so may be to blame for an error."""
        runner = self.run.runner.at(
            template=self.name, locale=variant.locale, fixture=fixture, file=variant.body
        )
        if (variant.body, fixture) in self._timed_out:
            return
        self._combinations += 1
        try:
            source_map = variant.renderer.source_map(self.name, context, variant.locale)
        except (TemplateError, SystemExit) as error:
            self._coverage = None
            if isinstance(error, TemplateLimitError) and error.limit == "timeout":
                self._timed_out.add((variant.body, fixture))
            if isinstance(error, TemplateRenderError | TemplateNotFoundError):
                self._render_in_spite_of(error, variant, context, runner, drafted)
            else:
                self._fail(runner, error, stops=True)
            return
        view = View(variant, context, source_map, drafted)
        if fixture is not None and not drafted:
            self._cover(view)
        self._inspect(view, runner)

    def _render_in_spite_of(
        self,
        error: TemplateError,
        variant: Variant,
        context: Context,
        runner: RuleRunner,
        drafted: bool,
    ) -> None:
        """A render stops at the first thing that it lacks. This finds the rest in the same run."""
        try:
            shown = preview(variant.renderer, self.name, context, variant.locale, True)
            source_map = shown.renderer.source_map(self.name, shown.context, variant.locale)
        except (TemplateError, SystemExit) as last:
            if not drafted or runner.fixture:
                self._fail(runner, error, stops=True)
                self._fail(runner, last, stops=True)
            return
        lenient = replace(variant, renderer=shown.renderer)
        self._inspect(View(lenient, shown.context, source_map, drafted, True), runner)
        for each in shown.stand_ins:
            if each.kind == "object" and drafted:
                self.findings += runner.findings(each)
        if drafted and not runner.fixture:  # Compiling has found what it lacks for certain.
            return
        errors = [each.error for each in shown.stand_ins if each.kind != "object" or not drafted]
        # The rule for empty links says the same in better words.
        empty = {
            (f.file, f.line)
            for f in self.findings
            if (f.rule, f.severity) == ("empty-url", "error")
        }
        if shown.refusal and (shown.refusal.file, shown.refusal.line) not in empty:
            errors.append(shown.refusal)
        for each_error in errors:
            self._fail(runner, each_error)

    def _cover(self, view: View) -> None:
        """It takes a second render, which is spared once every branch has been shown."""
        if (known := self._coverage) and not self.run.shown.issuperset(branches_of(view.variant)):
            if coverage := view.source_map.coverage:
                self.run.shown.update(coverage.shown)
                coverage = Coverage(known.reached | coverage.reached, known.shown | coverage.shown)
            self._coverage = coverage

    def _draft(self) -> Context | None:
        with suppress(TemplateError, SystemExit):  # Compiling or rendering says what is wrong.
            return draft(self.run.renderer, self.name).context
        return None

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

    def _fixtures(self, runner: RuleRunner, locale: str) -> list[Fixture]:
        renderer = self.run.renderer
        try:
            return renderer.fixtures(self.name, locale)
        except TemplateError as error:  # The module of fixtures is broken, but files may be fine.
            in_files = renderer.copy(config=replace(renderer.config, fixtures=None))
            fixtures = in_files.fixtures(self.name, locale)
            self.findings += runner.findings(CaughtError(error, "fixture"))
            self._coverage = None
            return fixtures

    def _contexts(
        self, fixtures: Iterable[Fixture], runner: RuleRunner
    ) -> dict[Fixture, dict[str, Any]]:
        contexts: dict[Fixture, dict[str, Any]] = {}
        for fixture in fixtures:
            try:
                contexts[fixture] = self.run.renderer.read_fixture(fixture)
            except TemplateError as error:
                at = runner.at(fixture=fixture.name, file=fixture.file)
                self.findings += at.findings(CaughtError(error, "fixture"))
                self._coverage = None
        return contexts

    def _fail(self, runner: RuleRunner, error: BaseException, stops: bool = False) -> None:
        """`error` may also be the `SystemExit` of a helper."""
        if not isinstance(error, TemplateError):
            error = TemplateRenderError(f"{type(error).__name__}: {error}")
        self._uncertain |= runner.fixture is None
        self.findings += runner.findings(CaughtError(error, stops=stops))
