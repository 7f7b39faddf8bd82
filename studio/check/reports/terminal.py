"""Findings for people to read."""

import re
from collections.abc import Iterator

from click import style

from studio.check.finding import Finding
from studio.check.reports.report import Report, circumstances, printable
from studio.check.rules.rule import shortened

_COLOURS = {"error": "red", "warning": "yellow"}
_EXCERPT = 100
#: How much of a long line is shown before the fault.
_LEAD_IN = 30
#: A message starts with the variable that it is about, or has it in quotes.
_NAME = re.compile(r"'([\w.]+)'|\A(?!the |an? )[\w.\[\]]+")


def as_text(report: Report) -> str:
    blocks = ["\n".join(_lines(report, finding)) for finding in report.findings]
    verdict = style(summary(report), fg="green" if report.passed else "red", bold=True)
    return "\n\n".join((*blocks, verdict))


def summary(report: Report) -> str:
    counts = [_counted(report.count(kind), kind) for kind in _COLOURS if report.count(kind)]
    found = " and ".join(counts) or "no problems"
    if report.findings and report.strict and not report.count("error"):
        found += " (--strict)"
    emails = _counted(len(report.emails), "email")
    renders = _counted(report.combinations, "render")
    verdict = "Passed" if report.passed else "Failed"
    return f"{verdict}: {found} in {emails} ({renders}, {report.seconds:.1f} s)"


def _lines(report: Report, finding: Finding) -> Iterator[str]:
    severity = style(finding.severity, fg=_COLOURS[finding.severity], bold=True)
    place = style(printable(report.place(finding)), bold=True)
    yield f"{place}: {severity} {style(f'[{finding.rule}]', dim=True)}"
    yield f"  {printable(finding.message)}"
    if finding.file and finding.line and (line := report.source_line(finding.file, finding.line)):
        yield style(f"  {finding.line:>4} | ", dim=True) + printable(_excerpt(line, finding))
    yield f"  {style('Fix:', fg='cyan')} {printable(finding.advice)}"
    if seen := circumstances(finding):
        yield style(f"  {printable(seen)}", dim=True)


def _excerpt(line: str, finding: Finding) -> str:
    """Of a long line, the part that the finding is about."""
    if len(line.strip()) > _EXCERPT:
        named = _NAME.search(finding.message) if not finding.column else None
        name = named[named.lastindex or 0].rpartition(".")[2] if named else ""
        at = (finding.column - 1 if finding.column else line.find(name)) - _LEAD_IN
        if at > 0 and line[:at].strip():
            return f"…{shortened(line[at:], _EXCERPT)}"
    return shortened(line, _EXCERPT)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
