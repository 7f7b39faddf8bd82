"""What was taken out of an email for a client, and the line that wrote it."""

from dataclasses import dataclass

from renderers.inspection import Element, Origin, SourceMap
from renderers.markup.attributes import read_attributes
from renderers.markup.css import read_declarations, split_list
from renderers.markup.tokens import tokenise


@dataclass(frozen=True, slots=True)
class Removal:
    """One thing that a client drops."""

    title: str
    #: Its slug at caniemail.com, and the date of its test there. Empty for a client's own habits.
    feature: str
    tested: str
    #: Its offset in the HTML that was given.
    start: int
    #: The number that `number_elements` gives its element, or else the last one before it.
    element: int = -1
    #: The property, if it is a declaration.
    property: str = ""
    #: In a stylesheet: the selector or the at-rule.
    rule: str = ""
    #: The tag, if its element has no number.
    tag: str = ""


def origin_of(removal: Removal, source_map: SourceMap) -> Origin | None:
    """None for CSS that no template wrote, such as MJML's own."""
    if removal.rule:
        return _in_stylesheet(removal, source_map)
    if removal.tag and (origin := source_map.html.find(removal.tag, 0)):
        return origin
    element = source_map.element(removal.element)
    if removal.property and not sets_itself(element, removal.property):
        styles = [s for rule in element.rules for s in rule.styles if s.name == removal.property]
        return styles[-1].origin if styles else element.origin
    return element.origin


def sets_itself(element: Element, name: str) -> bool:
    """Whether the template wrote a property in the element's own `style`."""
    tag = tokenise.at(element.written, 0)
    style = read_attributes(tag.attributes).get("style", "") if tag else ""
    return any(each.key == name for each in read_declarations(style))


def _in_stylesheet(removal: Removal, source_map: SourceMap) -> Origin | None:
    wanted = _selectors(removal.rule)
    for rule in source_map.all_rules:
        if wanted & _selectors(rule.selector):
            origins = [style.origin for style in rule.styles if style.name == removal.property]
            if origins or not removal.property:
                return origins[0] if origins else rule.origin
    return None


def _selectors(text: str) -> set[str]:
    return set(split_list("".join(text.split())))
