"""Turning whatever Django raises into a located `TemplateError`."""

from traceback import walk_tb
from typing import Any, NoReturn

from django import template
from django.template.loader_tags import IncludeNode
from django.urls import NoReverseMatch

from renderers.engines.django.expressions import Expression, Missing
from renderers.engines.django.output import Output
from renderers.errors import (
    MissingVariableError,
    TemplateError,
    TemplateNotFoundError,
    TemplateRenderError,
    TemplateSyntaxError,
)
from renderers.limits import Limits
from renderers.runtime.failures import raise_located, raised_by
from renderers.runtime.source import Source

_OUR_PACKAGES = ("renderers", "django", "markupsafe")


def fail_to_compile(error: Exception, source: Source, limits: Limits) -> NoReturn:
    leaves_root = "points outside the file hierarchy" in str(error)
    kind = TemplateNotFoundError if leaves_root else TemplateSyntaxError
    failure = kind(str(error).replace(":\n", ": ").replace("\n", ", "))
    line = getattr(getattr(error, "token", None), "lineno", source.first_line)
    raise_located(error, source, line, limits, "compile", described=failure)


def fail_to_render(error: Exception, out: Output) -> NoReturn:
    """The place is that of the innermost node or expression in the traceback."""
    source, line, tag, culprit = out.source, out.source.first_line, "", None
    helper = None
    for frame, _ in walk_tb(error.__traceback__):
        actor: Any = frame.f_locals.get(
            "node" if "node" in frame.f_code.co_varnames[:2] else "self"
        )
        if issubclass(type(actor), Expression):
            source, line, culprit = actor.origin.source, actor.line, None
            helper = actor.helper
        elif issubclass(type(actor), template.Node) and hasattr(
            getattr(actor, "origin", 0), "source"
        ):
            source, line, tag = actor.origin.source, actor.token.lineno, actor.token.contents
            culprit, helper = None, tag.partition(" ")[0]
            if _passes_missing(actor, error):
                break
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _OUR_PACKAGES:
            culprit = culprit or frame.f_code.co_qualname
    failure = _described(error, out, tag, culprit)
    if culprit:
        failure.name = failure.name or helper
    raise_located(error, source, line, out.run.budget.limits, described=failure)


def _passes_missing(node: object, error: Exception) -> bool:
    """Whether it is an `include` that passes on the variable which `error` finds missing."""
    given = node.extra_context.values() if isinstance(node, IncludeNode) else ()
    return isinstance(error, MissingVariableError) and any(e.token == error.name for e in given)


def _described(error: Exception, out: Output, tag: str, culprit: str | None) -> TemplateError:
    """Django's own messages quote values, which may be a recipient's."""
    if isinstance(error, template.TemplateDoesNotExist):
        return out.not_found or TemplateNotFoundError(f"{{% {tag} %}} names no template")
    if isinstance(error, template.VariableDoesNotExist) and error.params:
        return Missing(str(error.params[0])).error()
    if isinstance(error, NoReverseMatch) and not culprit:
        return TemplateRenderError(f"no URL pattern has the name and takes the values of {tag!r}")
    if isinstance(error, template.TemplateSyntaxError) and not culprit:
        return TemplateRenderError(str(error))
    return raised_by(f"the function {culprit}" if culprit else repr(tag), error)
