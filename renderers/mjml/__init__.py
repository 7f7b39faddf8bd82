"""MJML, compiled to the same HTML as npm's mjml 5 gives."""

from renderers.mjml.compiler import compile_mjml
from renderers.mjml.components import COPIED_ATTRIBUTES
from renderers.mjml.includes import Expanded, expand_includes

__all__ = ["COPIED_ATTRIBUTES", "Expanded", "compile_mjml", "expand_includes"]
