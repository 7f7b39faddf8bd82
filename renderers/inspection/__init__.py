"""All that tools ask about a template folder: its files, emails, fixtures and traces."""

from renderers.engines import ENGINES
from renderers.engines.outline import EACH, Mention, Outline, Variable
from renderers.files.catalogues import (
    COMPILED_SUFFIX,
    catalogue_content,
    forms_of,
    key_of,
    load_catalogue,
    read_gettext,
)
from renderers.files.front_matter import FrontMatter, split_front_matter
from renderers.files.lookup import IncludePreference, find_include, find_variants
from renderers.files.names import IMAGE_TYPES, FileName, folder_of, parse_file_name, paths_to
from renderers.files.reader import Reader, decode
from renderers.files.variants import is_subject
from renderers.finishing.places import Kind
from renderers.formats import FORMAT_HELPERS
from renderers.inspection.emails import email_name, included_by, is_excluded
from renderers.inspection.fixtures import DEFAULT, Fixture, new_fixture_stem, parse_context
from renderers.inspection.guessing import OtherEngine, missing_search_paths, unresolved_includes
from renderers.markup.entities import unescape
from renderers.mjml.validation import Problem, structure_problems
from renderers.pipeline.records import Description, EmailEntry, Trace
from renderers.runtime.language import CONTEXT_SEPARATOR
from renderers.runtime.printing import TEXT_KEY
from renderers.runtime.source import OVERRIDDEN
from renderers.tracing.elements import NUMBER_ATTRIBUTE, number_elements, numbered_tags
from renderers.tracing.marks import branches_in
from renderers.tracing.origins import (
    Branch,
    Coverage,
    Element,
    Origin,
    PrintedValue,
    Style,
)
from renderers.tracing.source_map import SourceMap
from renderers.tracing.translations import CatalogueEntry, read_entries
