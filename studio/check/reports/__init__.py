"""The table of output formats."""

from collections.abc import Callable

from studio.check.reports.machine_readable import as_github, as_json, as_junit
from studio.check.reports.report import Report
from studio.check.reports.terminal import as_text

FORMATS: dict[str, Callable[[Report], str]] = {
    "text": as_text,
    "json": as_json,
    "github": as_github,
    "junit": as_junit,
}

__all__ = ["FORMATS", "Report"]
