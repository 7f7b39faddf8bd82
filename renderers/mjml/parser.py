"""Reads MJML as loosely as npm's mjml does. The inside of an ending tag stays text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from renderers.errors import TemplateSyntaxError
from renderers.limits import Budget
from renderers.markup.patterns import COMMENT
from renderers.mjml.components import COMPONENTS
from renderers.suggestions import did_you_mean

#: Unlike HTML's, it ends at a stray `<`, so that an unfinished tag can be reported.
IN_MJML_TAG = r"""(?:[^<>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+"""

#: Valid MJML is under ten deep. Whatever the limits say, more could pass Python's recursion limit.
_DEEPEST = 32

_TOKEN = re.compile(
    r"[\s\ufeff]*+(?:"
    rf"<(?P<closing>/?)(?P<name>[a-zA-Z][^\s/<>]*+)(?P<attributes>{IN_MJML_TAG})>"
    r"|(?P<comment><!--.*?-->)"
    r"|<\?xml[^>]*+>|(?i:<!doctype)[^>]*+>|\Z"
    r"|(?P<stray>.[^<\n]{0,60}))",
    re.S,
)
_ATTRIBUTE = re.compile(r"""([^\s=/"']++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_INCLUDE = re.compile(rf"{COMMENT}|(<mj-include\b[^<>]*+>?)", re.S)
_UNEXPANDED = (
    "this <mj-include> cannot be expanded. Write it in the template itself, with a fixed path. "
    "For a computed name, use the engine's own include"
)


class Spot(NamedTuple):
    """A piece of a document, exactly as it is written there."""

    text: str = ""
    source: str = ""
    start: int = 0

    @property
    def occurrence(self) -> int:
        """How many times the same text comes before it."""
        return self.source.count(self.text, 0, self.start)

    def error(self, message: str) -> TemplateSyntaxError:
        return TemplateSyntaxError(
            message, phase="mjml", snippet=self.text or None, occurrence=self.occurrence
        )


_NOWHERE = Spot()


@dataclass(slots=True)
class Element:
    """An MJML element as it is written, with no defaults."""

    name: str
    attributes: dict[str, str] = field(default_factory=dict)
    #: Its start tag.
    spot: Spot = _NOWHERE
    children: list["Element"] = field(default_factory=list)
    #: The inside of an ending tag.
    content: str = ""
    #: End tags in it that ended nothing.
    stray_ends: list[Spot] = field(default_factory=list)
    #: Its own end tag is missing.
    unclosed: bool = False

    def walk(self) -> Iterator["Element"]:
        """This element and all those inside it, in document order."""
        waiting = [self]
        while waiting:
            element = waiting.pop()
            yield element
            waiting += reversed(element.children)


def attributes_of(text: str) -> dict[str, str]:
    """The attributes in a start tag, fit for double quotes. Of two alike, the first counts."""
    return {
        name: double or (single or bare).replace('"', "&quot;")
        for name, double, single, bare in reversed(_ATTRIBUTE.findall(text.removesuffix("/")))
    }


def parse(source: str, budget: Budget) -> Element:
    """The `<mjml>` element. Comments come back as `mj-raw` elements."""
    document = Element("")
    stack = [document]
    position, too_deep = 0, None
    # A loop repeats its tags. Elements can share their attributes, as nothing changes them.
    read_attributes = cache(attributes_of)
    while position < len(source):
        token = _TOKEN.match(source, position)
        assert token  # Its last branch takes any character.
        position = token.end()
        parent = stack[-1]
        closing, name, attributes, comment, stray = token.groups()
        if stray:
            raise _stray(Spot(stray.strip(), source, token.start("stray")), parent)
        if comment and parent.name != "mjml" and _takes_raw(parent):
            parent.children.append(Element("mj-raw", content=comment))
        if not name:
            continue
        budget.check_time()
        start = token.start("closing") - 1
        name = name.lower()
        if closing and _close(name, stack):
            continue
        spot = Spot(source[start:position], source, start)
        if closing:
            # npm's mjml passes over an end tag that ends nothing, and no content is lost by it.
            parent.stray_ends.append(spot)
            continue
        if name not in COMPONENTS:
            raise spot.error(_unknown(name, parent))
        element = Element(name, read_attributes(attributes), spot)
        # An included file can bring a head to any place.
        (stack[1] if name == "mj-head" and stack[1:] else parent).children.append(element)
        if attributes.endswith("/"):
            continue
        if COMPONENTS[name].ending and parent.name not in ("mj-attributes", "mj-class"):
            element.content, position = _content(element, source, position)
            continue
        element.unclosed = True
        stack.append(element)
        if len(stack) - 1 > budget.limits.markup_depth:
            error = budget.limits.exceeded("markup_depth", "MJML elements nest too deeply")
            error.snippet, error.occurrence = spot.text, spot.occurrence
            raise error.at(phase="mjml")
        if len(stack) == _DEEPEST:
            too_deep = too_deep or spot
    if too_deep:
        raise too_deep.error("MJML components nest too deeply. Are end tags missing?")
    return _root(document)


def _takes_raw(parent: Element) -> bool:
    return parent.name in COMPONENTS and "mj-raw" in COMPONENTS[parent.name].children


def _stray(spot: Spot, parent: Element) -> TemplateSyntaxError:
    text = spot.text
    if text.startswith("<!--"):
        return spot.error("this comment is never closed: end it with -->")
    if re.match("</?[a-zA-Z]", text):
        return spot.error(f"the tag {text!r} is never finished: look for a missing > or quote")
    where = f"directly inside <{parent.name}>" if parent.name else "outside <mjml>"
    return spot.error(f"MJML would drop the text {text!r} {where}. Put it in <mj-text> or <mj-raw>")


def _unknown(name: str, parent: Element) -> str:
    if name == "mj-include":
        return _UNEXPANDED
    if name.startswith("mj"):
        return f"<{name}> is not an MJML element.{did_you_mean(name, COMPONENTS)}"
    if parent.name:
        return (
            f"MJML would drop the HTML element <{name}> directly inside <{parent.name}>. "
            "Put it in <mj-text>, <mj-table> or <mj-raw>"
        )
    return f"<{name}> is outside <mjml>. An MJML email has one root, <mjml>"


def _close(name: str, stack: list[Element]) -> bool:
    """End the element of this name, if one is open, and whatever was left open inside it."""
    for depth in range(len(stack) - 1, 0, -1):
        if stack[depth].name == name:
            stack[depth].unclosed = False
            del stack[depth:]
            return True
    return False


@cache
def _boundaries(name: str) -> re.Pattern[str]:
    return re.compile(rf"<(?:(/){name}\s*+>|{name}[\s/>])", re.I)


def _content(element: Element, source: str, start: int) -> tuple[str, int]:
    """The inside of an ending tag, and the position after its end tag."""
    name = element.name
    position = start
    while boundary := _boundaries(name).search(source, position):
        opening = source.rfind("<!--", position, boundary.start())
        if opening >= 0 and source.find("-->", opening + 2, boundary.start()) < 0:
            closing = source.find("-->", boundary.end())
            # A commented-out component, unless the comment is one half of a conditional.
            if closing >= 0 and not source.startswith("<!--[", opening):
                position = closing + 3
                continue
        if not boundary[1]:
            break
        content = source[start : boundary.start()].strip()
        if "<mj-include" in content and (tags := list(filter(None, _INCLUDE.findall(content)))):
            raise Spot(tags[0], source, source.find(tags[0], start)).error(_UNEXPANDED)
        return content, boundary.end()
    raise element.spot.error(never_closed(element))


def never_closed(element: Element) -> str:
    return f"this <{element.name}> is never closed: add </{element.name}>"


def _root(document: Element) -> Element:
    if not document.children:
        raise _NOWHERE.error("there is no <mjml> element. An MJML email has one root, <mjml>")
    for index, element in enumerate(document.children):
        if index or element.name != "mjml":
            message = f"<{element.name}> is outside <mjml>. An MJML email has one root, <mjml>"
            raise element.spot.error(message)
    return document.children[0]
