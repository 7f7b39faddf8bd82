"""Checking a folder, one email, or one render."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from renderers import Renderer, TemplateError, TemplateSyntaxError
from renderers.config import CONFIG_FILE
from renderers.inspection import FrontMatter, Reader, is_excluded
from renderers.locales import normalize
from studio.check.catalogues import Catalogue, read_catalogue
from studio.check.examination import CheckRun, Examination, Result, Viewer
from studio.check.finding import Finding, merge
from studio.check.rules import RULES
from studio.check.runner import RuleRunner
from studio.check.scopes import CaughtError, Folder, Heading
from studio.check.settings import SettingError, read_settings
from studio.check.source_files import SourceFile, SourceFiles, find_text

Examine = Callable[[Sequence[str]], Iterable[Result]]


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result of checking a whole folder."""

    findings: Sequence[Finding]
    emails: Sequence[str] = ()
    #: How many combinations of an email, a locale and a fixture were rendered.
    combinations: int = 0


class Checker:
    """Checks the emails of one renderer. Keep it while you keep the renderer: it sees edits.

    A broken email or a wrong setting raises nothing, and is a finding like any other.
    """

    def __init__(self, renderer: Renderer, config_file: SourceFile | None = None) -> None:
        """`config_file` is where the config came from, if not from the folder."""
        self.renderer = renderer
        self.files = SourceFiles(renderer)
        self._config_findings: list[Finding] = []
        config, source = renderer.config, config_file or self.files.get(CONFIG_FILE)
        try:
            self._runner = RuleRunner(read_settings(config.check, list(RULES)))
        except SettingError as error:
            self._runner = RuleRunner()
            line = _line_of(source, rf"(?<![\w-]){re.escape(error.word)}(?![\w-])")
            located = TemplateSyntaxError(str(error), file=source.name, line=line)
            self._config_findings = config_findings(located)
        lines = {key: _line_of(source, rf"^[ \t]*{key}\b") for key in ("from", "reply_to")}
        known = {key: line for key, line in lines.items() if line}
        matter = FrontMatter(sender=config.sender, reply_to=config.reply_to, lines=known)
        self._config_findings += self._runner.findings(Heading(source.name, matter))

    def check_render(
        self, name: str, locale: str | None, context: Mapping[str, Any]
    ) -> list[Finding]:
        """Check one email in one locale with one context, in a few milliseconds."""
        examination = Examination(self._start_run(), name)
        with suppress(TemplateError):  # Compiling says what is wrong with it.
            locale = locale and normalize(locale)
        if variant := examination.compile(locale or self.renderer.config.default_locale):
            examination.render(variant, context, None)
        return merge((*self._config_findings, *examination.findings))

    def check_email(self, name: str) -> list[Finding]:
        """Check one email in all its locales, with all its fixtures."""
        return merge(
            (*self._config_findings, *Examination(self._start_run(), name).result().findings)
        )

    def check_folder(self, examine: Examine | None = None) -> Outcome:
        """Check every email, and the folder as a whole. `examine` replaces `self.examine`."""
        try:
            names = [email.name for email in self.renderer.emails()]
        except TemplateError as error:
            return Outcome(list(self._runner.findings(CaughtError(error))))
        results = list((examine or self.examine)(names))
        known = [result.used for result in results if result.used is not None]
        used = set().union(*known) if len(known) == len(results) else None
        findings = [
            *self._config_findings,
            *(finding for result in results for finding in result.findings),
            *self._folder_findings(names, used),
        ]
        return Outcome(merge(findings), names, sum(result.combinations for result in results))

    def examine(self, names: Sequence[str], viewer: Viewer | None = None) -> Iterator[Result]:
        """Check each of these emails in turn. `viewer` adds what a browser shows."""
        run = self._start_run(viewer)
        return (Examination(run, name).result() for name in names)

    def _folder_findings(self, emails: list[str], used: set[str] | None) -> Iterator[Finding]:
        run = self._start_run()
        exclude = self.renderer.config.exclude
        partials = [
            name
            for name in run.reader.walk()
            if name.is_template and name.is_partial and name.stem.lower() != "readme"
            if not is_excluded(name.file, exclude)
        ]
        yield from self._runner.findings(Folder(emails, partials, used))
        # Other catalogues may serve a whole application, so only what emails use counts there.
        for locale in run.catalogue_files:
            for catalogue in run.catalogues(locale):
                if catalogue.file.startswith("_locales/"):
                    yield from self._runner.at(locale=locale).findings(catalogue)

    def _start_run(self, viewer: Viewer | None = None) -> CheckRun:
        found: dict[str, list[str]] = {}
        with suppress(TemplateError):  # Compiling reports a loader that fails.
            found = self.renderer.catalogues()
        reader = self.renderer.reader()
        catalogues = cache(partial(_readable_catalogues, reader, found))
        return CheckRun(self.renderer, reader, self.files, self._runner, found, catalogues, viewer)


def config_findings(error: TemplateError) -> list[Finding]:
    """The findings for a config, or helpers, with which no renderer can be made."""
    return list(RuleRunner().findings(CaughtError(error, "config")))


def _line_of(source: SourceFile, pattern: str) -> int | None:
    spot = find_text([source], f"(?im){pattern}")
    return spot.line if spot else None


def _readable_catalogues(
    reader: Reader, files: Mapping[str, list[str]], locale: str
) -> list[Catalogue]:
    catalogues = []
    for file in files.get(locale, ()):
        with suppress(TemplateError):  # Compiling reports it.
            catalogues.append(read_catalogue(reader, file, locale))
    return catalogues
