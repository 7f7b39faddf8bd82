"""What every format is written from."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from studio.check.finding import Finding
from studio.check.rules.rule import listed

_UNPRINTABLE = re.compile(r"[\0-\x08\n-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class Report:
    """The findings of one run, with all that a format needs to show them."""

    #: From a file as findings name it to where it is. From "" to the template folder.
    locate: Callable[[str], Path]
    findings: Sequence[Finding]
    emails: Sequence[str]
    combinations: int
    seconds: float
    #: Warnings fail the check too.
    strict: bool
    #: From a file and a line's number to that line.
    source_line: Callable[[str, int], str]
    #: The one file that findings name as the command line did, and not from the root.
    config_file: Path | None = None

    def count(self, severity: str) -> int:
        return sum(finding.severity == severity for finding in self.findings)

    def fails(self, finding: Finding) -> bool:
        return self.strict or finding.severity == "error"

    @property
    def passed(self) -> bool:
        return not any(map(self.fails, self.findings))

    def path(self, finding: Finding, base: Path | None = None) -> str:
        """From `base`, or else from the current folder, where editors look for it."""
        is_config = finding.file == str(self.config_file)
        path = (
            self.config_file if self.config_file and is_config else self.locate(finding.file or "")
        )
        here = Path.cwd()
        whole = Path(os.path.normpath(here / path))
        base = base or here
        return (whole.relative_to(base) if whole.is_relative_to(base) else path).as_posix()

    def place(self, finding: Finding) -> str:
        return f"{self.path(finding)}:{finding.line}" if finding.line else self.path(finding)


def circumstances(finding: Finding) -> str:
    """Where it was seen, in sentences."""
    details = (finding.locale, finding.fixture and f"fixture {finding.fixture}")
    within = ", ".join(filter(None, details))
    seen = f"{finding.template} ({within})" if within else finding.template
    sentences = []
    if finding.other_lines:
        lines = listed(map(str, finding.other_lines), 12)
        sentences.append(f"Also on line{'s' * (len(finding.other_lines) > 1)} {lines}.")
    if finding.rule == "made-up-fixture":  # Which emails they are is all that it has to say.
        return f"Seen in {', '.join(sorted((finding.template or '', *finding.other_templates)))}."
    if finding.other_files:
        sentences.append(f"Also in {listed(finding.other_files)}.")
    if seen and (within or finding.other_templates):
        sentences.append(f"Seen in {listed((seen, *finding.other_templates))}.")
    return " ".join(sentences)


def printable(text: str) -> str:
    """One line that cannot steer a terminal, start a CI command or break XML."""
    return _UNPRINTABLE.sub(" ", text)
