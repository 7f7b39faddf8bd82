"""What went wrong in the child, as the `TemplateError` that any other engine would raise."""

import re
import signal
from dataclasses import dataclass

from renderers.engines.node.child import ChildDiedError
from renderers.engines.node.sources import ProgramSources
from renderers.errors import (
    MissingVariableError,
    TemplateError,
    TemplateLoadError,
    TemplateRenderError,
    TemplateSyntaxError,
)
from renderers.limits import Limits
from renderers.runtime.failures import no_text, unknown_helper

_LIMITS = {
    "output_size": "the template builds too long a text",
    "include_depth": "includes or calls nest too deeply (is one endless?)",
}
_UNDEFINED_NAME = re.compile(r"([\w$]+) is not defined")
_UNDEFINED_HOLDER = re.compile(r"Cannot read properties of undefined \(reading '([\w$]{1,60})'\)")
_NOT_A_FUNCTION = re.compile(
    r"(?:it\.|props\.|locals\.)?([\w$]+) is not a function|Unable to call `(\w+)`, which is undef.*"
)
_HOW_TO_DEFAULT = {"ejs": 'locals.name ?? ""', "nunjucks": 'name | default("")'}


@dataclass(frozen=True, slots=True)
class ChildFailure:
    """An error in the Node process, as js/failure.cjs reports it."""

    name: str = "Error"
    message: str = ""
    #: Set where an adapter knows what is wrong. JavaScript's own errors are told by their words.
    kind: str | None = None
    file: str | None = None
    line: int | None = None
    #: It began in Python, as the conversation's exception of this number.
    exception: int | None = None

    @property
    def overflowed(self) -> bool:
        return self.message.startswith("Maximum call stack size exceeded")


def failure_error(failure: ChildFailure, program: ProgramSources) -> TemplateError:
    kind, message, limits = failure.kind, failure.message, program.options.limits
    if failure.overflowed:
        kind = "include_depth"
    elif message == "Invalid string length":
        kind = "output_size"
    if kind == "timeout":
        return limits.out_of_time()
    if kind == "memory":
        return limits.out_of_memory()
    if kind in _LIMITS:
        return limits.exceeded(kind, _LIMITS[kind])
    if kind == "package":
        home = program.options.home or "the working directory"
        return TemplateLoadError(
            f"the npm package {message} is not installed. In or above {home}, "
            f"run: npm install {message}"
        )
    if kind == "syntax":
        return TemplateSyntaxError(message)
    if kind == "textless":
        return no_text(message)
    if kind == "render":
        return TemplateRenderError(message)
    if helper := (message if kind == "helper" else _called_name(message, program)):
        return unknown_helper("helper", helper, program.options.helpers)
    if missing := (message if kind == "missing" else _missing_name(message, program)):
        default = _HOW_TO_DEFAULT.get(program.source.engine, 'name ?? ""')
        return MissingVariableError(
            f"{missing} is not in the context. Pass it, or give it a default, as in {default}",
            name=None if " " in missing else missing,
        )
    return TemplateRenderError(f"{failure.name}: {message}")


def death_error(death: ChildDiedError, limits: Limits) -> TemplateError:
    if "out of memory" in death.log or "invalid size error" in death.log:
        return limits.out_of_memory()
    # A signal comes from outside, so the same render may well work the next time.
    from_outside = death.status < 0 and death.status != -signal.SIGABRT
    kind = TemplateLoadError if from_outside else TemplateRenderError
    return kind(f"the Node process ended during the render, with status {death.status}")


def _called_name(message: str, program: ProgramSources) -> str | None:
    if found := _NOT_A_FUNCTION.fullmatch(message):
        return found[1] or found[2]
    found = _UNDEFINED_NAME.fullmatch(message)
    return found[1] if found and program.has_code(rf"(?<![\w$.]){re.escape(found[1])}\(") else None


def _missing_name(message: str, program: ProgramSources) -> str | None:
    if found := _UNDEFINED_NAME.fullmatch(message):
        return found[1]
    if found := _UNDEFINED_HOLDER.fullmatch(message):
        return f"what stands before .{found[1]}"
    return None
