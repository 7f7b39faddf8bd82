"""Running the rules of one scope, and turning their faults into findings."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from renderers.inspection import Branch
from studio.check.finding import Finding
from studio.check.rules import RULES
from studio.check.settings import CheckSettings

#: The most faults of one rule in one render. A loop can repeat one fault without end.
_MAX_FAULTS = 200


@dataclass(frozen=True, slots=True)
class RuleRunner:
    """Runs the rules at their configured severities, and says where their faults were seen."""

    settings: CheckSettings = field(default_factory=CheckSettings)
    template: str | None = None
    locale: str | None = None
    fixture: str | None = None
    #: For faults whose file is not known.
    file: str | None = None

    def at(self, **where: str | None) -> "RuleRunner":
        return replace(self, **where)  # type: ignore[arg-type]

    def findings(self, scope: object) -> Iterator[Finding]:
        levels = self.settings.levels(self.template)
        for rule in [rule for rule in RULES.known.values() if rule.scope is type(scope)]:
            level = levels.get(rule.name, rule.severity)
            if level == "off":
                continue
            for fault in islice(rule.find(scope), _MAX_FAULTS):
                file, line = fault.spot.file or self.file, fault.spot.line
                key = fault.message if fault.key is None else fault.key
                place = (file, None if rule.per_file else line)
                habit = fault.habit or (fault.message if rule.severity == "warning" else None)
                yield Finding(
                    rule.name,
                    level,
                    self.template,
                    self.locale,
                    self.fixture,
                    file,
                    line,
                    fault.message,
                    fault.advice or rule.advice,
                    fault.spot.column,
                    branch=scope if type(scope) is Branch else None,
                    identity=(rule.name, key, None if fault.once else place),
                    habit=habit and (rule.name, habit),
                )
