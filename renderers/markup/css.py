"""CSS's outer syntax: blocks, lists, declarations and calls, each with its text as written."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from renderers.markup.patterns import CSS_COMMENT

#: Labels what the steps put in for their own use. It is never output, so no input can hold it.
MARK = "x" + os.urandom(6).hex()

ESCAPE = r"\\(?:[0-9a-fA-F]{1,6}+\s?|.)"
#: Text in which brackets and semicolons mean nothing. A provider's `{{ tag }}` is one such.
OPAQUE = (
    rf"""{ESCAPE}|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
    r"""|(?i:url)\((?!\s*+["'])(?:[^)\\]++|\\.)*+\)|\{\{[^{}\n]*+\}\}|\{%[^{}\n]*%\}"""
    r"|<%[^%\n]{0,500}+%>"
)
_MASKED = re.compile(
    rf"""(?=[/<\\"'uU{{-])(?:({CSS_COMMENT}|<!--|-->)|({OPAQUE})"""
    r"""|["'][^\n]*+|(?i:url)\((?!\s*+["']).*+|\\)""",
    re.S,
)
_PUNCTUATION = re.compile(r"[][(){};]")
_CLOSERS = {"(": ")", "[": "]"}
_DECLARATION = re.compile(r"([\w\\-]++)\s*+:\s*+([^{}\0]*+)")
_IMPORTANT = re.compile(r"!\s*+important\Z", re.I)
_AT_RULE = re.compile(r"\s*+@")


class Declaration(NamedTuple):
    """One `name: value`. What a browser cannot read as one has no name, and all in its value."""

    name: str
    value: str
    important: bool = False

    @property
    def key(self) -> str:
        return self.name if self.name.startswith("--") else self.name.lower()

    def made_important(self, important: bool = True) -> "Declaration":
        return (
            self if important == self.important else Declaration(self.name, self.value, important)
        )

    def __str__(self) -> str:
        text = f"{self.name}: {self.value}" if self.name else self.value
        return f"{text} !important" if self.important else text


@dataclass(slots=True)
class Node:
    """A statement or a declaration, or with `children` a block."""

    #: All of a statement, or what comes before a block's brace. Comments are taken out.
    head: str
    start: int
    end: int
    children: list["Node"] | None = None
    #: It is or is in a style rule, so it holds declarations.
    styles: bool = field(default=False, repr=False)


def mask(css: str) -> str:
    """As long as `css`, with spaces for comments, `\\` for opaque text and NUL for broken text."""
    return _MASKED.sub(lambda m: (" " if m[1] else "\\" if m[2] else "\0") * len(m[0]), css)


def parse_blocks(css: str, declarations: bool = False) -> list[Node]:
    """The top-level nodes of a stylesheet or a `style` attribute. Faults end as in a browser."""
    masked = mask(css)
    plain = _MASKED.sub(lambda m: " " * len(m[0]) if m[1] else m[0], css) if masked != css else css
    top: list[Node] = []
    blocks = [(Node("", 0, 0, top, declarations), top)]
    closers: list[str] = []
    start = 0

    def add(at: int, end: int, children: list[Node] | None = None) -> Node:
        text = plain[start:at]
        node = Node(text.strip(), at - len(text.lstrip()), end, children)
        if node.head or children is not None:
            blocks[-1][1].append(node)
        return node

    for found in _PUNCTUATION.finditer(masked):
        character, at = found[0], found.start()
        if character in _CLOSERS:
            closers.append(_CLOSERS[character])
        elif closers:
            if character == closers[-1]:
                closers.pop()
        elif character == ";":
            if blocks[-1][0].styles or _AT_RULE.match(masked, start):
                add(at, at + 1)
                start = at + 1
        elif character == "{" and not declarations:
            children: list[Node] = []
            block = add(at, len(css), children)
            block.styles = blocks[-1][0].styles or block.head[:1] != "@"
            block.styles |= block.head.lower().startswith("@property")
            blocks.append((block, children))
            start = at + 1
        elif character == "}" and len(blocks) > 1:
            add(at, at)
            blocks.pop()[0].end = start = at + 1
    add(len(css), len(css))
    return top


def read_declaration(text: str) -> Declaration | None:
    """None if it leaves something open, and so would swallow whatever is written after it."""
    masked = mask(text)
    if not is_closed(masked):
        return None
    if not (found := _DECLARATION.fullmatch(masked)):
        return Declaration("", text)
    bang = _IMPORTANT.search(masked) if "!" in masked else None
    name, value = text[: found.end(1)], text[found.start(2) : bang.start() if bang else None]
    if not value and not name.startswith("--"):
        return Declaration("", text)
    return Declaration(name, value.rstrip(), bool(bang))


def read_declarations(style: str) -> list[Declaration]:
    nodes = parse_blocks(style, declarations=True)
    return list(filter(None, (read_declaration(node.head) for node in nodes)))


def is_closed(masked: str) -> bool:
    count = masked.count
    return "\0" not in masked and count("(") == count(")") and count("[") == count("]")


def closed(css: str) -> str:
    """With the comment and the blocks that it leaves open closed."""
    if mask(css + "x").endswith(" "):
        css += "*/"
    masked = mask(css)
    return css + "}" * (masked.count("{") - masked.count("}"))


def split_list(text: str) -> list[str]:
    """The items of a list, at the commas that are outside all brackets."""
    items, start, depth = [], 0, 0
    for found in re.finditer(r"[][(),]", mask(text)) if "," in text else ():
        depth += (found[0] in "([") - (found[0] in ")]")
        if found[0] == "," and not depth:
            items.append(text[start : found.start()].strip())
            start = found.end()
    return [*items, text[start:].strip()]


def replace_calls(text: str, opening: re.Pattern[str], replace: Callable[[str], str]) -> str:
    """Replace each outermost call that starts with `opening`, never joining two tokens."""
    out, position = "", 0
    for start, end in _calls(mask(text), opening):
        out += text[position:start]
        new = replace(text[start:end])
        if new != text[start:end]:
            new = " " * (out[-1:] not in " (,") + new + " " * (text[end : end + 1] not in " ),")
        out, position = out + new, end
    return (out + text[position:]).strip()


def _calls(masked: str, opening: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    end = 0
    while call := opening.search(masked, end):
        depth, end = 0, len(masked)
        for bracket in _PUNCTUATION.finditer(masked, call.start()):
            depth += (bracket[0] == "(") - (bracket[0] == ")")
            if not depth:
                end = bracket.end()
                break
        yield call.start(), end
