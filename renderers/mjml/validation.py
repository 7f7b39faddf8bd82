"""What is wrong with an MJML document: what would lose content, and what is only untidy."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from renderers.limits import Budget, Limits
from renderers.markup.patterns import COMMENT
from renderers.mjml.components import BLOCKS, COMPONENTS, CONTAINERS
from renderers.mjml.parser import Element, invalid, parse
from renderers.suggestions import did_you_mean

_EVERYWHERE = frozenset({"css-class", "mj-class"})
_COMPONENT = re.compile(rf"{COMMENT}|(<mj-[^<>]*+>)", re.S)


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    #: The markup at fault, exactly as in the source.
    snippet: str


def refuse_dropped(root: Element) -> None:
    """Raise for an element that its parent would not render."""
    for parent in root.walk():
        if parent.name == "mj-accordion-element":
            _check_accordion(parent)
        for child in parent.children:
            tolerated = parent.name in CONTAINERS and child.name in BLOCKS
            if not tolerated and not _belongs(child, parent):
                raise invalid(_misplaced(child, parent), child.tag)
    for child in root.children:
        if child.name == "mj-raw" and child.attributes.get("position") != "file-start":
            raise invalid(
                "MJML would drop an <mj-raw> directly inside <mjml>. Move it into <mj-head> or "
                '<mj-body>, or give it position="file-start"',
                child.tag,
            )
    bodies = [child for child in root.children if child.name == "mj-body"]
    if not bodies:
        raise invalid("<mjml> has no <mj-body>. Put the email's sections in one", root.tag)
    if len(bodies) > 1:
        raise invalid("MJML would drop a second <mj-body>. Merge the two", bodies[1].tag)


def _check_accordion(element: Element) -> None:
    free = {"mj-accordion-title", "mj-accordion-text"}
    for child in element.children:
        if child.name not in free:
            message = "<mj-accordion-element> takes one title and one text, and nothing else"
            raise invalid(message, child.tag)
        free.remove(child.name)


def structure_problems(source: str) -> list[Problem]:
    """What renders, but is probably not what the author meant. Raises if `source` is not MJML."""
    root = parse(source, Budget(Limits()))
    return list(dict.fromkeys(_problems(root)))


def _problems(root: Element) -> Iterator[Problem]:
    for element in root.walk():
        for child in element.children:
            if not _belongs(child, element):
                yield Problem(_misplaced(child, element), child.tag)
        for tag in element.stray_ends:
            yield Problem(f"{tag} ends nothing. Remove it", tag)
        for tag in filter(None, _COMPONENT.findall(element.content)):
            message = f"<{element.name}> holds HTML, so {tag} in it is sent as it is. Move it out"
            yield Problem(message, tag)
        if element.name in ("mj-all", "mj-class"):
            continue
        known = COMPONENTS[element.name].attributes
        for name in element.attributes:
            if name not in known and name not in _EVERYWHERE:
                message = f"<{element.name}> has no attribute {name}.{did_you_mean(name, known)}"
                yield Problem(message, element.tag)


def _belongs(child: Element, parent: Element) -> bool:
    # An included file can bring a head to any place.
    if child.name == "mj-head" or parent.name in ("mj-attributes", "mj-class"):
        return True
    return child.name in COMPONENTS[parent.name].children


def _misplaced(child: Element, parent: Element) -> str:
    homes = [f"<{name}>" for name, each in COMPONENTS.items() if child.name in each.children]
    if child.name in ("mj-all", "mj-class"):
        homes = ["<mj-attributes>"]
    advice = f"It belongs in {' or '.join(homes)}" if homes else "It is the root"
    return f"<{child.name}> cannot be inside <{parent.name}>. {advice}"
