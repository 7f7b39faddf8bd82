"""What is wrong with an MJML document: what would lose content, and what is only untidy."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from renderers.limits import Budget, Limits
from renderers.markup.patterns import COMMENT
from renderers.mjml.attribute_values import expected_instead
from renderers.mjml.components import BLOCKS, COMPONENTS, CONTAINERS
from renderers.mjml.parser import Element, Spot, never_closed, parse
from renderers.suggestions import did_you_mean

_EVERYWHERE = frozenset({"css-class", "mj-class"})
_COMPONENT = re.compile(rf"{COMMENT}|(<mj-[^<>]*+>)", re.S)
_MOST_PROBLEMS = 500


@dataclass(frozen=True, slots=True)
class Problem:
    """Something that renders, but is probably not what the author meant."""

    message: str
    #: The markup at fault, exactly as in the source, and how many times it comes before.
    snippet: str
    occurrence: int
    #: The attribute whose name or value is at fault, if one is.
    attribute: str | None


def refuse_dropped(root: Element) -> None:
    """Raise for an element that its parent would not render."""
    for parent in root.walk():
        for child in parent.children:
            tolerated = parent.name in CONTAINERS and child.name in BLOCKS
            if not tolerated and not _belongs(child, parent):
                if parent.unclosed:
                    raise parent.spot.error(never_closed(parent))
                raise child.spot.error(_misplaced(child, parent))
    for child in root.children:
        if child.name == "mj-raw" and child.attributes.get("position") != "file-start":
            raise child.spot.error(
                "MJML would drop an <mj-raw> directly inside <mjml>. Move it into <mj-head> or "
                '<mj-body>, or give it position="file-start"'
            )
    bodies = [child for child in root.children if child.name == "mj-body"]
    if not bodies:
        raise root.spot.error("<mjml> has no <mj-body>. Put the email's sections in one")
    if len(bodies) > 1:
        raise bodies[1].spot.error("MJML would drop a second <mj-body>. Merge the two")


def structure_problems(source: str) -> list[Problem]:
    """What npm's validator reports, and missing or stray tags. Raises if `source` is not MJML."""
    root = parse(source, Budget(Limits()))
    return list(islice(_problems(root), _MOST_PROBLEMS))


def _problems(root: Element) -> Iterator[Problem]:
    for element in root.walk():
        if element.unclosed:
            # What follows it seems to be inside it, and is not at fault.
            yield _problem(never_closed(element), element.spot)
        else:
            misplaced = (child for child in element.children if not _belongs(child, element))
            yield from (_problem(_misplaced(child, element), child.spot) for child in misplaced)
        for tag in element.stray_ends:
            yield _problem(f"{tag.text} ends nothing. Remove it", tag)
        for text in filter(None, _COMPONENT.findall(element.content)):
            _, source, start = element.spot
            message = f"<{element.name}> holds HTML, so {text} in it is sent as it is. Move it out"
            yield _problem(message, Spot(text, source, source.find(text, start + 1)))
        if element.name not in ("mj-all", "mj-class"):
            yield from _attribute_problems(element)


def _attribute_problems(element: Element) -> Iterator[Problem]:
    known = COMPONENTS[element.name].attributes
    for name, value in reversed(element.attributes.items()):
        if name in _EVERYWHERE:
            continue
        if name not in known:
            message = f"<{element.name}> has no attribute {name}.{did_you_mean(name, known)}"
            yield _problem(message, element.spot, name)
        elif expected := expected_instead(element.name, name, value):
            message = f"the {name} of <{element.name}> must be {expected}, not {value!r}"
            yield _problem(message, element.spot, name)


def _problem(message: str, spot: Spot, attribute: str | None = None) -> Problem:
    return Problem(message, spot.text, spot.occurrence, attribute)


def _belongs(child: Element, parent: Element) -> bool:
    if parent.name in ("mj-attributes", "mj-class"):
        return True
    return child.name in COMPONENTS[parent.name].children


def _misplaced(child: Element, parent: Element) -> str:
    homes = [f"<{name}>" for name, each in COMPONENTS.items() if child.name in each.children]
    if child.name in ("mj-all", "mj-class"):
        homes = ["<mj-attributes>"]
    advice = f"It belongs in {' or '.join(homes)}" if homes else "It is the root"
    return f"<{child.name}> cannot be inside <{parent.name}>. {advice}"
