"""Findings for programs to read."""

import json
import os
from dataclasses import fields
from pathlib import Path

from studio.check.finding import Finding
from studio.check.reports.report import Report, circumstances, printable
from studio.check.reports.terminal import summary

_FIELDS = [field.name for field in fields(Finding) if field.compare]
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def as_json(report: Report) -> str:
    findings = [{name: getattr(finding, name) for name in _FIELDS} for finding in report.findings]
    totals = {
        "passed": report.passed,
        "errors": report.count("error"),
        "warnings": report.count("warning"),
        "emails": len(report.emails),
        "combinations": report.combinations,
        "seconds": round(report.seconds, 3),
    }
    return json.dumps({"findings": findings, "summary": totals}, indent=2)


def as_github(report: Report) -> str:
    """Workflow commands, which GitHub Actions shows on the lines of a pull request."""
    commands, repository = [], _repository_of(report.locate(""))
    for finding in report.findings:
        properties = {
            "file": finding.file and report.path(finding, repository),
            "line": finding.line,
            "col": finding.column,
            "title": finding.rule,
        }
        given = ",".join(
            f"{key}={printable(str(value)).translate(_IN_PROPERTY)}"
            for key, value in properties.items()
            if value
        )
        text = "%0A".join(line.replace("%", "%25") for line in _explanation(finding))
        commands.append(f"::{finding.severity} {given}::{text}")
    return "\n".join((*commands, summary(report)))


def as_junit(report: Report) -> str:
    """One test case for each email, and one for the folder if anything is wrong with that."""
    from xml.etree import ElementTree

    cases: dict[str, list[Finding]] = {name: [] for name in report.emails}
    for finding in report.findings:
        for name in (finding.template or "(folder)", *finding.other_templates):
            cases.setdefault(name, []).append(finding)
    totals = {
        "name": "mailstudio check",
        "tests": str(len(cases)),
        "failures": str(sum(any(map(report.fails, found)) for found in cases.values())),
        "errors": "0",
        "time": f"{report.seconds:.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    for name, findings in cases.items():
        case = ElementTree.SubElement(suite, "testcase", classname="emails", name=printable(name))
        if failing := [finding for finding in findings if report.fails(finding)]:
            first = failing[0]
            failure = ElementTree.SubElement(
                case, "failure", type=first.rule, message=printable(first.message)
            )
            failure.text = _details(report, failing)
        if passing := [finding for finding in findings if not report.fails(finding)]:
            ElementTree.SubElement(case, "system-out").text = _details(report, passing)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}'


def _repository_of(folder: Path) -> Path | None:
    """GitHub attaches a finding only to a path from the root of the repository."""
    folder = Path(os.path.normpath(folder.absolute()))
    checkouts = (each for each in (folder, *folder.parents) if (each / ".git").exists())
    workspace = os.environ.get("GITHUB_WORKSPACE")
    return next(checkouts, Path(workspace) if workspace else None)


def _explanation(finding: Finding) -> list[str]:
    lines = (finding.message, finding.advice, circumstances(finding))
    return [printable(line) for line in lines if line]


def _details(report: Report, findings: list[Finding]) -> str:
    return "\n\n".join(
        "\n".join((printable(f"{report.place(f)}: {f.severity} [{f.rule}]"), *_explanation(f)))
        for f in findings
    )
