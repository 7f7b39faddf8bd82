"""What was taken out of an email for a client, and the lines that wrote it."""

from typing import NamedTuple

from renderers.inspection import Element, Origin, SourceMap, Style
from renderers.markup.css import split_list
from studio.clients import uses
from studio.clients.caniemail import Feature


class Removal(NamedTuple):
    """One thing that a client drops."""

    #: For a client's own habits, which Can I email does not test, it has only a title.
    feature: Feature
    #: Its offset in the HTML that was given.
    start: int
    #: The number that `number_elements` gives its element, or else the last one before it.
    element: int = -1
    #: The property, if it is a declaration.
    property: str = ""
    #: In a stylesheet: the selector or the at-rule.
    rule: str = ""
    #: The text to find its tag by, if its element has no number.
    tag: str = ""


def origins_of(removal: Removal, source_map: SourceMap) -> list[Origin]:
    """Several for a rule that is repeated, and none for what no template wrote, as MJML's CSS."""
    if removal.rule:
        return origins_in_stylesheet(source_map, removal.rule, removal.property)
    if removal.tag:
        earlier = (source_map.email.html or "").count(removal.tag, 0, removal.start)
        if origin := source_map.html.find(removal.tag, earlier):
            return [origin]
    element = source_map.element(removal.element)
    origin = (declaration_of(element, removal.property, removal.feature) or element).origin
    return [origin] if origin else []


def declaration_of(element: Element, name: str, feature: Feature) -> Style | None:
    """Of those written for a property of the element, the strongest that uses `feature`."""

    def rank(style: Style) -> tuple[bool, bool]:
        value = style.value.removesuffix(" !important")
        return feature in uses.in_declaration(name, value), not style.overridden

    styles = [style for rule in element.rules + element.own_rules for style in rule.styles]
    return max((style for style in reversed(styles) if style.name == name), key=rank, default=None)


def origins_in_stylesheet(source_map: SourceMap, selector: str, name: str) -> list[Origin]:
    """Where the rules that stay in `<style>` are written, or with a `name` their declarations."""
    wanted = _selectors(selector)
    rules = [rule for rule in source_map.all_rules if wanted & _selectors(rule.selector)]
    rules = [rule for rule in rules if not name or any(s.name == name for s in rule.styles)]
    rules = [rule for rule in rules if rule not in source_map.rules] or rules
    styles = [style for rule in rules for style in rule.styles if style.name == name]
    return [each.origin for each in styles or rules if each.origin]


def _selectors(text: str) -> set[str]:
    return set(split_list("".join(text.split())))
