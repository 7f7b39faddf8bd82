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
    raise_located(
        error, source, line, limits, "compile", explain=lambda _: TemplateSyntaxError(message)
    )


def fail_rendering(error: Exception, source: Source, limits: Limits) -> NoReturn:
    """The place is that of the innermost template in the traceback."""
    line, culprit = 1, None
    for frame, number in walk_tb(error.__traceback__):
        if frame.f_code.co_filename == "<template>":
            template = frame.f_globals["TEMPLATE"]
            source, line, culprit = template.source, template.origins[number - 1], None
        elif frame.f_globals.get("__name__", "").partition(".")[0] not in _OUR_PACKAGES:
            culprit = culprit or frame.f_code.co_name
    line += source.first_line - 1
    raise_located(error, source, line, limits, explain=lambda _: _described(error, source, culprit))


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
        return raised_by(f"the function {culprit}", error)
    if isinstance(error, _QUOTABLE):
        return TemplateRenderError(str(error), name=helper)
    kind = type(error).__name__
    return TemplateRenderError(f"a value does not suit what is done with it here ({kind})")
