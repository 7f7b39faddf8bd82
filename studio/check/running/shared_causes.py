"""Findings that depend on the folder's other emails, or that one setting would all mend."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from renderers import Renderer, TemplateError
from renderers.inspection import Branch, folder_of, parse_file_name
from studio.check.finding import Finding
from studio.check.running.email_check import EmailResult
from studio.check.settings import CheckSettings
from studio.project.web_pages import is_shared_piece

_FRONT_MATTER = "front matter"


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


def with_subjects_in_code(
    findings: Iterable[Finding], renderer: Renderer, settings: CheckSettings
) -> list[Finding]:
    """Where it is not the custom to write a subject, the application gives it: one warning."""
    homes = dict(_homes_of_subjects(renderer))
    counts = Counter(home for name, home in homes.items() if home or not is_shared_piece(name))

    def is_in_code(name: str) -> bool:
        # Subject files may be one package's custom alone, but front matter was written for us.
        written = counts[_FRONT_MATTER] + counts[f"/{folder_of(name)}"]
        return not homes.get(name) and written < max(counts[None], 1)

    which = "some emails have no" if any(homes.values()) else "no email has a"
    return [
        replace(
            finding,
            severity="error" if settings.rules.get(finding.rule) == "error" else "warning",
            file=None,
            locale=None,
            message=f"{which} subject, so the code that sends them must give one",
            advice='If it does, put missing-subject = "off" under [check.rules].',
            identity=finding.rule,
        )
        if finding.rule == "missing-subject" and is_in_code(finding.template or "")
        else finding
        for finding in findings
    ]


def _homes_of_subjects(renderer: Renderer) -> Iterator[tuple[str, str | None]]:
    """Each email, with `_FRONT_MATTER`, or its folder if its subject is written in another way."""
    for email in renderer.emails():
        with suppress(TemplateError):  # Its own check says what is wrong.
            variants = [renderer.describe(email.name, locale) for locale in email.locales]
            if any(each.front_matter.subject for each in variants):
                yield email.name, _FRONT_MATTER
            else:
                has_one = any("subject" in each.parts for each in variants)
                yield email.name, f"/{folder_of(email.name)}" if has_one else None
