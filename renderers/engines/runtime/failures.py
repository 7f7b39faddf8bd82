"""The errors that read the same in every engine."""

from collections.abc import Iterable

from renderers.errors import TemplateRenderError, UnknownHelperError
from renderers.suggestions import did_you_mean


def raised_by(culprit: str, error: Exception, advice: str = "") -> TemplateRenderError:
    """For the application's own code. What `error` says may quote a recipient, and is left out."""
    failure = TemplateRenderError(f"{culprit} raised {type(error).__name__}{advice}")
    failure.__cause__ = error
    return failure


def unknown_helper(kind: str, name: str, known: Iterable[str]) -> UnknownHelperError:
    """`kind` is the language's word for it, such as "filter"."""
    return UnknownHelperError(
        f"there is no {kind} named {name!r}.{did_you_mean(name, known)} "
        "Register your own with Renderer(helpers=...) or --helpers",
        name=name,
    )
