"""What was taken out of an email for a client, and the line that wrote it."""

from dataclasses import dataclass

from renderers.inspection import Element, Origin, SourceMap, Style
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
        return origin_in_stylesheet(source_map, removal.rule, removal.property)
    if removal.tag and (origin := source_map.html.find(removal.tag, 0)):
        return origin
    element = source_map.element(removal.element)
    styles = inlined_styles(element, removal.property)
    return styles[-1].origin if styles else element.origin


def inlined_styles(element: Element, name: str) -> list[Style]:
    """The declarations of a property in the element's rules, unless its own `style` has one."""
    if sets_itself(element, name):
        return []
    return [style for rule in element.rules for style in rule.styles if style.name == name]


def sets_itself(element: Element, name: str) -> bool:
    tag = tokenise.at(element.written, 0)
    style = read_attributes(tag.attributes).get("style", "") if tag else ""
    return any(each.key == name for each in read_declarations(style))


def origin_in_stylesheet(source_map: SourceMap, selector: str, name: str) -> Origin | None:
    """Where a rule that stays in `<style>` is written, or with a `name` its declaration."""
    wanted = _selectors(selector)
    rules = [rule for rule in source_map.all_rules if wanted & _selectors(rule.selector)]
    for rule in sorted(rules, key=lambda rule: rule in source_map.rules):
        origins = [style.origin for style in rule.styles if style.name == name]
        if origins or not name:
            return origins[-1] if origins else rule.origin
    return None


def _selectors(text: str) -> set[str]:
    return set(split_list("".join(text.split())))
