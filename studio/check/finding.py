"""One thing that is wrong, and how the same thing seen many times becomes one."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from renderers.inspection import Branch

Severity = Literal["error", "warning"]


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that is wrong.

    `template`, `locale` and `fixture` tell where it was first seen, and are None if it is in all.
    """

    #: A stable name, such as "missing-alt".
    rule: str
    severity: Severity
    template: str | None
    locale: str | None
    fixture: str | None
    #: From the root of the template folder.
    file: str | None
    line: int | None
    #: What is wrong.
    message: str
    #: What to do about it.
    advice: str = ""
    column: int | None = None
    #: Further lines of `file` with the same fault.
    other_lines: tuple[int, ...] = ()
    #: Further emails that have it, through a shared file.
    other_templates: tuple[str, ...] = ()
    #: Further files with a fault that has the same cause.
    other_files: tuple[str, ...] = ()
    #: For `never-shown`, the stretch of the template.
    branch: "Branch | None" = field(default=None, repr=False, compare=False)
    #: Equal for findings that one edit would fix.
    identity: Hashable = field(default=None, repr=False, compare=False)


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """Each finding once, errors first, and then by file and line."""
    groups: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.identity or finding, []).append(finding)
    return sorted(
        map(_as_one, groups.values()),
        key=lambda f: (f.severity != "error", f.file or "", f.line or 0, f.rule),
    )


def _as_one(group: list[Finding]) -> Finding:
    if len(group) == 1:
        return group[0]
    first = min(group, key=lambda f: (f.severity != "error", not f.line, f.line, not f.template))
    here = [f for f in group if f.file == first.file]
    lines = {line for f in here for line in (f.line, *f.other_lines) if line}
    files = {file for f in group for file in (f.file, *f.other_files) if file}
    templates = {name for f in group for name in (f.template, *f.other_templates) if name}
    return replace(
        first,
        other_lines=tuple(sorted(lines - {first.line})),
        other_files=tuple(sorted(files - {first.file})),
        other_templates=tuple(sorted(templates - {first.template})),
    )
