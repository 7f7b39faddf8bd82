"""All that tools ask about a template folder: its files, emails, fixtures and traces."""

from renderers.engines import ENGINES
from renderers.engines.outline import EACH, Mention, Outline, Variable
from renderers.files.catalogues import (
    COMPILED_SUFFIX,
    CONTEXT_SEPARATOR,
    catalogue_content,
    load_catalogue,
    read_gettext,
)
from renderers.files.front_matter import FrontMatter, split_front_matter
from renderers.files.lookup import find_variants
from renderers.files.names import IMAGE_TYPES, FileName, folder_of, parse_file_name
from renderers.files.reader import Reader, decode
from renderers.files.variants import SelectedVariant, is_subject
from renderers.finishing.places import Kind
from renderers.inspection.emails import is_excluded
from renderers.inspection.fixtures import DEFAULT, Fixture, parse_context
from renderers.markup.entities import unescape
from renderers.mjml.validation import Problem, structure_problems
from renderers.pipeline.records import Description, EmailEntry, Trace

__all__ = [
    "COMPILED_SUFFIX", "CONTEXT_SEPARATOR", "DEFAULT", "EACH", "ENGINES", "IMAGE_TYPES",
    "Description", "EmailEntry", "FileName", "Fixture", "FrontMatter", "Kind", "Mention",
    "Outline", "Problem", "Reader", "SelectedVariant", "Trace", "Variable", "catalogue_content",
    "decode", "find_variants", "folder_of", "is_excluded", "is_subject", "load_catalogue",
    "parse_context", "parse_file_name", "read_gettext", "split_front_matter",
    "structure_problems", "unescape",
]  # fmt: skip
