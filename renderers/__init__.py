"""Email templates in, subject, HTML and text out. Start with `Renderer`."""

from typing import TYPE_CHECKING

from renderers.email import Image, RenderedEmail, check_name
from renderers.errors import (
    MissingExtraError,
    MissingVariableError,
    TemplateError,
    TemplateLimitError,
    TemplateLoadError,
    TemplateNotFoundError,
    TemplateRenderError,
    TemplateSyntaxError,
    UnknownHelperError,
)
from renderers.files.loaders import FolderLoader, Loader, MemoryLoader
from renderers.limits import Limits
from renderers.runtime.object_copies import ObjectCopy, Traits, Unreadable
from renderers.runtime.plain import fields_of, plain_data
from renderers.runtime.pybars_helper import pybars_helper

if TYPE_CHECKING:
    from renderers.renderer import Renderer

__all__ = [
    "FolderLoader",
    "Image",
    "Limits",
    "Loader",
    "MemoryLoader",
    "MissingExtraError",
    "MissingVariableError",
    "ObjectCopy",
    "RenderedEmail",
    "Renderer",
    "TemplateError",
    "TemplateLimitError",
    "TemplateLoadError",
    "TemplateNotFoundError",
    "TemplateRenderError",
    "TemplateSyntaxError",
    "Traits",
    "UnknownHelperError",
    "Unreadable",
    "check_name",
    "fields_of",
    "plain_data",
    "pybars_helper",
]


def __getattr__(name: str) -> "type[Renderer]":
    # A process that only enqueues needs the types above, and should not pay for the pipeline.
    if name != "Renderer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from renderers.renderer import Renderer

    return Renderer
