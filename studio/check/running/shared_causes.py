"""Findings that depend on the folder's other emails, or that one setting would all mend."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from renderers.inspection import Branch, parse_file_name
from studio.check.finding import Finding
from studio.check.running.email_check import EmailResult
from studio.check.settings import CheckSettings


def unshown_by(branches: Iterable[Branch], results: Iterable[EmailResult]) -> set[Branch]:
    """Those that none of these emails shows. No more of them are looked at than it takes."""
    pending, others = set(branches), iter(results)
    while pending and (result := next(others, None)):
        if result.coverage:
            pending -= result.coverage.shown
        else:
            pending = {branch for branch in pending if branch.file not in result.used}
    return pending


def without_misread(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Nothing can be told from a file that the wrong engine has read."""
    for finding in findings:
        name = parse_file_name(finding.file or "")
        if name.engine or not name.is_template:
            yield finding


def with_subjects_in_code(findings: Iterable[Finding], settings: CheckSettings) -> list[Finding]:
    """Where no email has a subject, the application gives them, and one warning says so."""
    return [
        replace(
            finding,
            severity="error" if settings.rules.get(finding.rule) == "error" else "warning",
            file=None,
            locale=None,
            message="no email has a subject, so the code that sends them must give one",
            advice='If it does, put missing-subject = "off" under [check.rules].',
            identity=finding.rule,
        )
        if finding.rule == "missing-subject"
        else finding
        for finding in findings
    ]
