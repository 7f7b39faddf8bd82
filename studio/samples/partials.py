"""Partials that Handlebars and Mustache go without in silence, though the email needs them."""

import re
from collections.abc import Iterator

from renderers import Renderer, TemplateNotFoundError, TemplateSyntaxError
from renderers.inspection import Description, IncludePreference, find_include, parse_file_name
from studio.samples.stand_ins import StandIn

_ENGINES = ("handlebars", "mustache")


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
        file = each.file or ""
        # In a layout, such a block is a slot with its default, unless the message is inside it.
        name = re.escape(each.name)
        around_message = rf"#>\s*{name}\b(?:(?!/{name}\b).)*@partial-block"
        is_slot = file in layouts and not re.search(around_message, reader.text(file), re.S)
        if each.name not in defined and not is_slot:
            yield each
