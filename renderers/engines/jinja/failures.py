"""Turning whatever a template raises into a located `TemplateError`."""

from traceback import walk_tb
from typing import NoReturn

import jinja2

from renderers.engines.jinja.undefined import MissingKeyError
from renderers.engines.protocol import Source
from renderers.errors import MissingVariableError, TemplateRenderError, TemplateSyntaxError
from renderers.limits import Limits
from renderers.runtime.failures import raise_located, raised_by

#: Raised by Python or Jinja, these speak of types. Other kinds may quote a recipient's data.
_QUOTABLE = (TypeError, ArithmeticError, AttributeError, AssertionError, jinja2.TemplateError)
#: Starts the note that names the helper from which an exception came.
HELPER_NOTE = "Raised by the helper "
_OUR_PACKAGES = ("renderers", "jinja2", "markupsafe", "json")


def fail_compiling(error: Exception, source: Source, line: int, limits: Limits) -> NoReturn:
    message = str(error)
    if isinstance(error, jinja2.TemplateSyntaxError):
        message, line = error.message or message, error.lineno
    line += source.first_line - 1
    raise_located(error, source, line, limits, "compile", described=TemplateSyntaxError(message))


def fail_rendering(error: Exception, source: Source, limits: Limits) -> NoReturn:
    """The place is that of the innermost template, or of the call that lacks an argument."""
    line, culprit = 1, None
    frames = list(walk_tb(error.__traceback__))
    failed = frames[-1][0].f_locals.get("self") if isinstance(error, MissingVariableError) else None
    for frame, number in frames:
        if frame.f_code.co_filename == "<template>":
            if failed is not None and _is_argument(failed, frame.f_locals):
                break
            template = frame.f_globals["TEMPLATE"]
            source, line, culprit = template.source, template.origins[number - 1], None
        elif frame.f_globals.get("__name__", "").partition(".")[0] not in _OUR_PACKAGES:
            culprit = culprit or frame.f_code.co_name
    line += source.first_line - 1
    raise_located(error, source, line, limits, described=_described(error, source, culprit))


def _is_argument(value: object, variables: dict[str, object]) -> bool:
    """A compiled macro has each argument as `v1`, and as its call gave it as `v1_given`."""
    return any(held is value and f"{name}_given" in variables for name, held in variables.items())


def _described(error: Exception, source: Source, culprit: str | None) -> TemplateRenderError:
    if isinstance(error, jinja2.UndefinedError):
        return MissingVariableError(str(error))
    if isinstance(error, MissingKeyError):
        if (key := str(error)) in source.text:
            return MissingVariableError(f"a value lacks the key {key!r}", name=key)
        return MissingVariableError("a value lacks a computed key")
    notes = [note for note in getattr(error, "__notes__", ()) if note.startswith(HELPER_NOTE)]
    helper = notes[0].removeprefix(HELPER_NOTE) if notes else None
    if helper and (culprit or not isinstance(error, TypeError)):
        return raised_by(f"the helper {helper}", error, helper=helper)
    if culprit:
        return raised_by(f"the function {culprit}", error, helper=culprit)
    if isinstance(error, _QUOTABLE):
        return TemplateRenderError(str(error), name=helper)
    kind = type(error).__name__
    return TemplateRenderError(f"a value does not suit what is done with it here ({kind})")
