"""What a screen reader needs."""

from collections.abc import Iterator

from renderers.markup.tokens import Audience
from studio.check.reading.markup import Tag
from studio.check.rules.rule import Fault, rule
from studio.check.scopes import View

_IMAGES = ("img", "mj-image", "mj-carousel-image")


@rule(
    "missing-alt", "warning", View, 'Describe it in alt, or give an ornament alt="".', per_file=True
)
def missing_alt(view: View) -> Iterator[Fault]:
    for tag in view.markup.named(*_IMAGES):
        # Inside <mj-attributes>, an <mj-image> only sets defaults.
        is_shown = tag.name == "img" or "src" in tag.attributes
        if is_shown and "alt" not in tag.attributes and not _is_hidden(tag):
            yield Fault("an image has no alt text", view.spot_of(tag))


@rule(
    "table-role",
    "warning",
    View,
    'Add role="presentation". If it holds data, give it <th> headings instead.',
    per_file=True,
)
def table_role(view: View) -> Iterator[Fault]:
    unlabelled: dict[int, Tag] = {}
    nest: list[Tag] = []
    for tag in view.markup.tags:
        if tag.name == "table" and not tag.closes:
            nest.append(tag)
            if "role" not in tag.attributes and not _is_hidden(tag):
                unlabelled[tag.start] = tag
        elif nest and tag.name == "table":
            nest.pop()
        elif nest and tag.name in ("th", "thead", "caption"):
            unlabelled.pop(nest[-1].start, None)
    for table in unlabelled.values():
        if table.audience is not Audience.OUTLOOK:
            message = "a layout table has no role, so screen readers announce its rows and columns"
            yield Fault(message, view.spot_of(table))


def _is_hidden(tag: Tag) -> bool:
    attributes = tag.attributes
    is_ornament = attributes.get("role") in ("presentation", "none")
    return is_ornament or attributes.get("aria-hidden") == "true"
