"""One thing that is wrong, and how the same thing seen many times becomes one."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from renderers.inspection import Branch

Severity = Literal["error", "warning"]

_MANY_EMAILS = 3
_MANY_PLACES = 20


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
    #: In those files, each line that is known, as `file:line`.
    other_places: tuple[str, ...] = ()
    #: For `never-shown`, the stretch of the template.
    branch: "Branch | None" = field(default=None, repr=False, compare=False)
    #: Equal for findings that one edit would fix.
    identity: Hashable = field(default=None, repr=False, compare=False)
    #: Equal for findings that, if there are many, come from one habit or one missing setting.
    habit: Hashable = field(default=None, repr=False, compare=False)


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """Each finding once, errors first, and then by file and line."""
    return _sorted(map(_as_one, _grouped(findings, lambda each: each.identity or each)))


def merge_habits(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for what is seen in many places, so that it does not bury the others."""
    groups = _grouped(findings, lambda each: (each.severity, each.habit or each))
    merged = ([_as_one(group)] if _is_habit(group) else group for group in groups)
    return _sorted(chain.from_iterable(merged))


def _is_habit(group: list[Finding]) -> bool:
    return len({each.template for each in group}) >= _MANY_EMAILS or len(group) >= _MANY_PLACES


def _grouped(
    findings: Iterable[Finding], key: Callable[[Finding], Hashable]
) -> Iterable[list[Finding]]:
    groups: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(key(finding), []).append(finding)
    return groups.values()


def _sorted(findings: Iterable[Finding]) -> list[Finding]:
    """Of each severity, those that are everywhere come after those that are in one place."""
    return sorted(
        findings,
        key=lambda f: (
            f.severity != "error",
            bool(f.other_files),
            f.file or "",
            f.line or 0,
            f.rule,
        ),
    )


def _as_one(group: list[Finding]) -> Finding:
    if len(group) == 1:
        return group[0]
    first = min(group, key=lambda f: (f.severity != "error", not f.line, f.line, not f.template))
    here = [f for f in group if f.file == first.file]
    lines = {line for f in here for line in (f.line, *f.other_lines) if line}
    files = {file for f in group for file in (f.file, *f.other_files) if file}
    templates = {name for f in group for name in (f.template, *f.other_templates) if name}
    places = [
        f"{f.file}:{n}"
        for f in group
        for n in (f.line, *f.other_lines)
        if n and f.file != first.file
    ]
    places += (place for f in group for place in f.other_places)
    return replace(
        first,
        other_lines=tuple(sorted(lines - {first.line})),
        other_files=tuple(sorted(files - {first.file})),
        other_places=tuple(dict.fromkeys(places)),
        other_templates=tuple(sorted(templates - {first.template})),
    )
