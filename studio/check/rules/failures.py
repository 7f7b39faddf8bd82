"""Emails that cannot be rendered. Each error belongs to exactly one of these rules."""

from collections.abc import Iterator

from renderers import (
    MissingVariableError,
    TemplateError,
    TemplateLimitError,
    TemplateNotFoundError,
    TemplateSyntaxError,
    UnknownHelperError,
)
from renderers.config import CONFIG_FILE
from renderers.inspection import OtherEngine
from renderers.location import Location
from studio.check.rules.rule import Fault, Rule, rule
from studio.check.scopes import CaughtError
from studio.error_details import with_cause
from studio.samples.stand_ins import stand_in_for

_REPLACE_IT = "Correct the call, or register a helper of your own by that name, which replaces it."
_RULE_OF_ERROR = {
    TemplateLimitError: "limit",
    TemplateNotFoundError: "missing-file",
    UnknownHelperError: "unknown-helper",
    MissingVariableError: "missing-variable",
    TemplateSyntaxError: "syntax",
}


def root_name(error: TemplateError) -> str | None:
    """The variable or helper that an error names. Where `user` is missing, so is `user.name`."""
    return error.name and error.name.partition(".")[0].partition("[")[0]


def _rule_of(failure: CaughtError) -> str:
    if failure.reading != "template":
        return f"invalid-{failure.reading}"
    error = failure.error
    if error.file == CONFIG_FILE and error.phase == "load":
        return "invalid-config"
    name = next((n for kind, n in _RULE_OF_ERROR.items() if isinstance(error, kind)), None)
    return "invalid-mjml" if name == "syntax" and error.phase == "mjml" else name or "render-error"


def _failures(name: str, advice: str, once: bool = False) -> Rule:
    @rule(name, "error", CaughtError, advice, per_file=name == "missing-variable")
    def find(failure: CaughtError) -> Iterator[Fault]:
        if _rule_of(failure) == name:
            error = failure.error
            message = with_cause(error.message, error)
            spot = Location(error.file, error.line, error.column)
            said = f"{advice} The email's output is checked after that." if failure.stops else None
            if name == "render-error" and stand_in_for(error):
                yield Fault(message, spot, message, _REPLACE_IT, once=True)
            else:
                yield Fault(message, spot, root_name(error), said, once)

    return find


@rule("wrong-engine", "error", OtherEngine, "The emails in these files are checked after that.")
def wrong_engine(other: OtherEngine) -> Iterator[Fault]:
    yield Fault(other.message, Location(other.files[0]))


syntax = _failures("syntax", "Correct the file.")
missing_file = _failures("missing-file", "Correct the name, or add the file.", once=True)
unknown_helper = _failures(
    "unknown-helper",
    "Correct the name, or register it with --helpers or `helpers` in the config.",
    once=True,
)
missing_variable = _failures(
    "missing-variable", "Add it to the fixture, or have the template test it or give a default."
)
limit = _failures("limit", "Look for a loop or an include that does not end.")
invalid_mjml = _failures("invalid-mjml", "Correct the MJML.")
render_error = _failures("render-error", "Correct the template, the fixture or the helper.")
invalid_fixture = _failures("invalid-fixture", "Make it a JSON or YAML mapping of names to values.")
invalid_config = _failures("invalid-config", "Correct the setting.")
