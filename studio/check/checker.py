"""Checking a folder, one email, or one render."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from renderers import Renderer, TemplateError, TemplateSyntaxError
from renderers.config import CONFIG_FILE
from renderers.inspection import (
    Branch,
    FileName,
    FrontMatter,
    email_name,
    folder_of,
    is_excluded,
    parse_file_name,
)
from renderers.locales import normalize
from studio.check.coverage import context_showing
from studio.check.finding import Finding, merge, merge_habits
from studio.check.reading.source_files import SourceFile, read_source
from studio.check.rules import RULES
from studio.check.running.email_check import CheckRun, EmailCheck, EmailResult, Viewer
from studio.check.running.rule_runner import RuleRunner
from studio.check.running.shared_causes import unshown_by, with_subjects_in_code, without_misread
from studio.check.scopes import CaughtError, Folder, Heading
from studio.check.settings import SettingError, read_settings
from studio.project.web_pages import Site, is_in_mail_folder
from studio.samples.drafts import draft

CheckEach = Callable[[Sequence[str]], Iterable[EmailResult]]


@dataclass(frozen=True, slots=True)
class FolderResult:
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
        #: Of each email, its result and the versions of the files that gave it.
        self._results: dict[str, tuple[EmailResult, dict[str, Hashable]]] = {}
        self._config_findings: list[Finding] = []
        config, source = renderer.config, config_file or read_source(renderer.reader(), CONFIG_FILE)
        try:
            self._runner = RuleRunner(read_settings(config.check, list(RULES)))
        except SettingError as error:
            self._runner = RuleRunner()
            line = source.line_of(rf"(?i)(?<![\w-]){re.escape(error.word)}(?![\w-])")
            located = TemplateSyntaxError(str(error), file=source.name, line=line)
            self._config_findings = config_findings(located)
        known = {key: line for key, line in config.lines.items() if line}
        matter = FrontMatter(sender=config.sender, reply_to=config.reply_to, lines=known)
        self._config_findings += self._runner.findings(Heading(source.name, matter))

    def check_render(
        self, name: str, locale: str | None, context: Mapping[str, Any]
    ) -> list[Finding]:
        """Check one email in one locale with one context, in a few milliseconds."""
        with suppress(TemplateError):  # Compiling says what is wrong with it.
            locale = locale and normalize(locale)
        check = EmailCheck(CheckRun(self.renderer, self._runner), name)
        findings = check.check_render(locale or self.renderer.config.default_locale, context)
        return self._merged(findings)

    def check_email(self, name: str) -> list[Finding]:
        """Check one email in all its locales, with all its fixtures."""
        [result] = self.check_each([name])
        never = unshown_by(result.reached, [result])
        # A branch of a file that is an email is for that email to show.
        shared = {each for each in never if email_name(parse_file_name(each.file)) != name}
        never = never - shared | unshown_by(shared, self._others(name))
        found = (f for b in never for f in self._runner.at(template=name).findings(b))
        return self._merged([*result.findings, *found])

    def starting_fixture(self, name: str, branch: Branch) -> dict[str, Any] | None:
        """A context that shows a branch: the email's first fixture, changed as little as may be.

        None if the branch's condition is not a simple one.
        """
        renderer = self.renderer
        with suppress(TemplateError):
            given = [renderer.read_fixture(f) for f in renderer.fixtures(name) if not f.is_python]
            drafted = draft(renderer, name).context
            for locale in filter(renderer.variants(name).get, renderer.variants(name)):
                description = renderer.describe(name, locale)
                for context in given or [drafted]:
                    if found := context_showing(renderer, description, branch, context, drafted):
                        return found
        return None

    def check_folder(self, check_each: CheckEach | None = None) -> FolderResult:
        """Check every email, and the folder as a whole. `check_each` replaces `self.check_each`."""
        try:
            names = [email.name for email in self.renderer.emails()]
        except TemplateError as error:
            return FolderResult(list(self._runner.findings(CaughtError(error))))
        results = list((check_each or self.check_each)(names))
        is_known = all(result.uses_no_others for result in results)
        used = set().union(*(result.used for result in results)) if is_known else None
        findings = [finding for result in results for finding in result.findings]
        findings += self._folder_findings(names, used)
        never = unshown_by({branch for result in results for branch in result.reached}, results)
        for name, result in zip(names, results, strict=True):
            for branch in never & result.reached:
                findings += self._runner.at(template=name).findings(branch)
        combinations = sum(result.combinations for result in results)
        merged = merge_habits(self._merged(findings))
        return FolderResult(merged, names, combinations)

    def check_each(
        self, names: Sequence[str], viewer: Viewer | None = None
    ) -> Iterator[EmailResult]:
        """Check each of these emails in turn. `viewer` adds what a browser shows."""
        run = CheckRun(self.renderer, self._runner, viewer)
        return (EmailCheck(run, name).result() for name in names)

    def _merged(self, findings: list[Finding]) -> list[Finding]:
        """The folder's other emails tell whether one cause is to blame."""
        rules = {finding.rule for finding in findings}
        if "syntax" in rules and (other := self.renderer.other_engine()):
            findings = [*self._runner.findings(other), *without_misread(findings)]
        if "missing-subject" in rules:
            findings = with_subjects_in_code(findings, self.renderer, self._runner.settings)
        return merge((*self._config_findings, *findings))

    def _others(self, name: str) -> Iterator[EmailResult]:
        """The results of the other emails. Each is kept until one of its files changes."""
        version = self.renderer.loader.version
        with suppress(TemplateError):
            for other in (email.name for email in self.renderer.emails() if email.name != name):
                result, versions = self._results.get(other, (None, {}))
                if not result or any(version(file) != seen for file, seen in versions.items()):
                    [result] = self.check_each([other])
                    fixtures = (f.file for f in self.renderer.fixtures(other) if not f.is_python)
                    files = (*result.used, *fixtures, folder_of(other))
                    self._results[other] = result, {file: version(file) for file in files}
                yield result

    def _folder_findings(self, emails: list[str], used: set[str] | None) -> Iterator[Finding]:
        run = CheckRun(self.renderer, self._runner)
        exclude = self.renderer.config.exclude
        templates = [name for name in run.reader.walk() if name.is_template]
        partials = [
            name
            for name in templates
            if name.is_partial and name.stem.lower() != "readme"
            if not is_excluded(name.file, exclude)
        ]
        if used is not None and any(name.file not in used for name in partials):
            used = used | self._used_by_pages(templates, used)
        yield from self._runner.findings(Folder(emails, partials, used))
        # Other catalogues may serve a whole application, so only what emails use counts there.
        for locale in self.renderer.catalogues():
            for catalogue in run.catalogues(locale):
                if catalogue.file.startswith("_locales/"):
                    yield from self._runner.at(locale=locale).findings(catalogue)

    def _used_by_pages(self, templates: list[FileName], used: set[str]) -> set[str]:
        """What the templates that are no emails include, or may well: views name partials too."""
        site = Site(self.renderer)
        others = [name.file for name in templates if not name.is_partial and name.file not in used]
        if site.has_page(others):
            others += (name.file for name in templates if not is_in_mail_folder(name.file))
        return site.with_includes(others)


def config_findings(error: TemplateError) -> list[Finding]:
    """The findings for a config, or helpers, with which no renderer can be made."""
    return list(RuleRunner().findings(CaughtError(error, "config")))
