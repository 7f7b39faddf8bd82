"""The errors that read the same in every engine."""

from collections.abc import Iterable
from typing import NoReturn

from renderers.errors import Phase, TemplateError, TemplateRenderError, UnknownHelperError
from renderers.limits import Limits
from renderers.runtime.source import Source
from renderers.suggestions import did_you_mean


def raised_by(
    culprit: str, error: Exception, advice: str = "", helper: str | None = None
) -> TemplateRenderError:
    """For the application's own code. What `error` says may quote a recipient, and is left out."""
    failure = TemplateRenderError(f"{culprit} raised {type(error).__name__}{advice}", name=helper)
    failure.__cause__ = error
    return failure


def no_text(kind: str) -> TemplateRenderError:
    """Python's description of a value is no text for a reader, and may show secrets."""
    return TemplateRenderError(
        f"a value of type {kind} has no text of its own to print. Print a part of it, join its "
        "items, or give its class a __str__"
    )


def unknown_helper(kind: str, name: str, known: Iterable[str]) -> UnknownHelperError:
    """`kind` is the language's word for it, such as "filter"."""
    return UnknownHelperError(
        f"there is no {kind} named {name!r}.{did_you_mean(name, known)} "
        "Register your own with Renderer(helpers=...) or --helpers",
        name=name,
    )


def raise_unknown(kind: str, name: str, known: Iterable[str]) -> NoReturn:
    raise unknown_helper(kind, name, known)


def raise_located(
    error: Exception,
    source: Source,
    line: int | None,
    limits: Limits,
    phase: Phase = "render",
    *,
    column: int | None = None,
    described: TemplateError | None = None,
) -> NoReturn:
    """Raise any exception as a `TemplateError` at `line`, unless it knows a place further in.

    `described` is the engine's own wording, for an exception that it knows more of.
    """
    if isinstance(error, TemplateError):
        raise error.at(source.file, line, column=column, engine=source.engine, phase=phase)
    failure: TemplateError
    if isinstance(error, RecursionError):
        failure = limits.exceeded("expression_depth", "the template nests too deeply")
    elif isinstance(error, MemoryError):
        failure = limits.out_of_memory()
    else:
        failure = described or raised_by("a value in the context", error)
    raise failure.at(source.file, line, column=column, engine=source.engine, phase=phase) from error
