"""Partials that Handlebars and Mustache go without in silence, though the email needs them."""

import re
from collections.abc import Iterator

from renderers import Renderer, TemplateNotFoundError, TemplateSyntaxError
from renderers.inspection import (
    Description,
    IncludePreference,
    find_include,
    parse_file_name,
    split_front_matter,
)
from studio.samples.stand_ins import StandIn

_ENGINES = ("handlebars", "mustache")
#: Inline partials, comments and the tags of blocks, which print nothing where they stand.
_SILENT = re.compile(r"(?s)\{\{~?(?:#\*.*?/inline|!--.*?--|[!#/]|else).*?\}\}")


def missing_partials(renderer: Renderer, description: Description) -> Iterator[StandIn]:
    """`{{#> Frame}}…{{/Frame}}` prints only its block if there is no `Frame`."""
    optional = [
        (file, include.name, include.line)
        for file, outline in description.outlines.items()
        for include in outline.includes
        if include.optional and include.name
        if (parse_file_name(file).engine or description.engine) in _ENGINES
    ]
    reader = renderer.reader()
    defined = {name for outline in description.outlines.values() for name in outline.partials}
    layouts, missing = set(), []
    for file, name, line in optional:
        try:
            wish = IncludePreference((description.locale, renderer.config.default_locale, None))
            layouts.add(find_include(reader, name, file, wish).file)
        except TemplateNotFoundError as error:
            missing.append(StandIn("partial", name, error.at(file, line)))
        except TemplateSyntaxError:  # It is among the description's problems.
            continue
    for each in dict.fromkeys(missing):
        # In a layout, such a block is a slot with its default, unless the message is inside it.
        is_slot = each.file in layouts and not is_layout(renderer, description, each)
        if each.name not in defined and not is_slot:
            yield each


def is_layout(renderer: Renderer, description: Description, partial: StandIn) -> bool:
    """Whether its block holds the whole message, and not a default for one piece of it."""
    file, name = partial.file or "", re.escape(partial.name)
    text = split_front_matter(file, renderer.reader().text(file))[1]
    block = re.search(rf"""(?s)\{{\{{~?#>\s*["']?{name}(?![\w/.-]).*/["']?{name}\W*?\}}\}}""", text)
    if not block or "@partial-block" in block[0]:
        return bool(block)
    rest = _SILENT.sub("", text.replace(block[0], ""))
    return file in description.parts.values() and not rest.strip()
