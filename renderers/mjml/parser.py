"""Reads MJML as loosely as npm's mjml does. The inside of an ending tag stays text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from renderers.errors import TemplateSyntaxError
from renderers.limits import Budget
from renderers.markup.patterns import COMMENT
from renderers.mjml.components import COMPONENTS, CONTAINERS
from renderers.suggestions import did_you_mean

#: Unlike HTML's, it ends at a stray `<`, so that an unfinished tag can be reported.
IN_MJML_TAG = r"""(?:[^<>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+"""

#: Valid MJML is under ten deep. Whatever the limits say, more could overflow the native stack.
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


@dataclass(slots=True)
class Element:
    name: str
    attributes: dict[str, str] = field(default_factory=dict)
    #: The start tag as it was written, by which errors are traced to a line.
    tag: str = ""
    children: list["Element"] = field(default_factory=list)
    #: The inside of an ending tag.
    content: str = ""
    #: End tags in it that ended nothing.
    stray_ends: list[str] = field(default_factory=list)

    def walk(self) -> Iterator["Element"]:
        """This element and all those inside it, in document order."""
        waiting = [self]
        while waiting:
            element = waiting.pop()
            yield element
            waiting += reversed(element.children)


def invalid(message: str, snippet: str | None) -> TemplateSyntaxError:
    return TemplateSyntaxError(message, phase="mjml", snippet=snippet)


def attributes_of(text: str) -> dict[str, str]:
    """The attributes in a start tag. Of two with one name, the first counts."""
    found = _ATTRIBUTE.findall(text.removesuffix("/"))
    attributes: dict[str, str] = {}
    for name, double, single, bare in found:
        attributes.setdefault(name, double or single or bare)
    return attributes


def parse(source: str, budget: Budget) -> Element:
    """The `<mjml>` element. Comments come back as `mj-raw` elements with no `tag`."""
    document = Element("")
    stack = [document]
    position, too_deep = 0, ""
    while position < len(source):
        token = _TOKEN.match(source, position)
        assert token  # Its last branch takes any character.
        position = token.end()
        parent, name = stack[-1], token["name"]
        if token["stray"]:
            raise _stray(token["stray"].strip(), parent)
        if token["comment"] and _takes_comments(parent):
            parent.children.append(Element("mj-raw", content=token["comment"]))
        if not name:
            continue
        budget.check_time()
        tag = source[token.start("closing") - 1 : position]
        if token["closing"]:
            _close(name.lower(), tag, stack)
            continue
        element = Element(name.lower(), attributes_of(token["attributes"]), tag)
        _check_known(element, parent)
        parent.children.append(element)
        if tag.endswith("/>"):
            continue
        if COMPONENTS[element.name].ending and parent.name not in ("mj-attributes", "mj-class"):
            element.content, position = _content(element, source, position)
            continue
        stack.append(element)
        if len(stack) - 1 > budget.limits.markup_depth:
            error = budget.limits.exceeded("markup_depth", "MJML elements nest too deeply")
            error.snippet = tag
            raise error.at(phase="mjml")
        if len(stack) == _DEEPEST:
            too_deep = too_deep or tag
    if too_deep:
        raise invalid("MJML components nest too deeply. Are end tags missing?", too_deep)
    return _root(document)


def _takes_comments(parent: Element) -> bool:
    return parent.name in CONTAINERS or parent.name == "mj-head"


def _stray(text: str, parent: Element) -> TemplateSyntaxError:
    if text.startswith("<!--"):
        return invalid("this comment is never closed: end it with -->", text)
    if re.match("</?[a-zA-Z]", text):
        return invalid(f"the tag {text!r} is never finished: look for a missing > or quote", text)
    where = f"directly inside <{parent.name}>" if parent.name else "outside <mjml>"
    return invalid(
        f"MJML would drop the text {text!r} {where}. Put it in <mj-text> or <mj-raw>", text
    )


def _check_known(element: Element, parent: Element) -> None:
    name = element.name
    if name in COMPONENTS:
        return
    if name == "mj-include":
        message = _UNEXPANDED
    elif name.startswith("mj"):
        message = f"<{name}> is not an MJML element.{did_you_mean(name, COMPONENTS)}"
    elif parent.name:
        message = (
            f"MJML would drop the HTML element <{name}> directly inside <{parent.name}>. "
            "Put it in <mj-text>, <mj-table> or <mj-raw>"
        )
    else:
        message = f"<{name}> is outside <mjml>. An MJML email has one root, <mjml>"
    raise invalid(message, element.tag)


def _close(name: str, tag: str, stack: list[Element]) -> None:
    """An end tag also ends what was left open inside its element."""
    for depth in range(len(stack) - 1, 0, -1):
        if stack[depth].name == name:
            del stack[depth:]
            return
    # npm's mjml passes over an end tag that ends nothing, and no content is lost by it.
    stack[-1].stray_ends.append(tag)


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
        content = source[start : boundary.start()].strip(" \t\r\n")
        if "<mj-include" in content and (tags := list(filter(None, _INCLUDE.findall(content)))):
            raise invalid(_UNEXPANDED, tags[0])
        return content, boundary.end()
    raise invalid(f"this <{name}> is never closed: add </{name}>", element.tag)


def _root(document: Element) -> Element:
    if not document.children:
        raise invalid("there is no <mjml> element. An MJML email has one root, <mjml>", None)
    for index, element in enumerate(document.children):
        if index or element.name != "mjml":
            message = f"<{element.name}> is outside <mjml>. An MJML email has one root, <mjml>"
            raise invalid(message, element.tag)
    return document.children[0]
