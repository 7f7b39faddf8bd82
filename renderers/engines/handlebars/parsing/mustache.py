"""Mustache's tags, with inheritance and dynamic names, read in one pass."""

import re
from dataclasses import dataclass

from renderers.engines.handlebars.parsing.cursor import Cursor
from renderers.engines.handlebars.syntax import (
    Body,
    Call,
    Definition,
    Node,
    Partial,
    Path,
    Print,
    Section,
    Slot,
)

_SIGIL = re.compile(r"\s*+([{&!=#^/><$]?)")
_INDENT = re.compile(r"[ \t]*+")
_HANDLEBARS = re.compile(r"(?:if|unless|each|with)\s")


@dataclass(frozen=True, slots=True)
class _OpenTag:
    sigil: str
    name: str
    line: int
    body_start: int
    outer: list[Node]
    outer_margin: str
    #: The blanks that start its line, or for a standalone block those of the next line.
    indent: str | None
    standalone: bool


class MustacheParser:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._opener, self._closer = "{{", "}}"
        self._nodes: list[Node] = []
        self._open: list[_OpenTag] = []
        #: The indent that the lines of an overriding block lose, to gain that of their slot.
        self._margin = ""

    def parse(self) -> Body:
        cursor = self._cursor
        while (start := cursor.text.find(self._opener, cursor.position)) >= 0:
            self._text_until(start)
            cursor.start_tag(start)
            self._tag(*self._read_tag())
        if self._open:
            tag = self._open[-1]
            raise cursor.error(f"{tag.name} is never closed: add {self._end_of(tag)}", tag.line)
        self._text_until(len(cursor.text))
        return tuple(self._nodes)

    def _text_until(self, end: int) -> None:
        text, start = self._cursor.text, self._cursor.position
        found = text[start:end]
        if self._margin:
            found = found.replace("\n" + self._margin, "\n")
            if text[start - 1] == "\n":
                found = found.removeprefix(self._margin)
        self._nodes.append(found)

    def _read_tag(self) -> tuple[str, str]:
        cursor = self._cursor
        opening = _SIGIL.match(cursor.text, cursor.tag_start + len(self._opener))
        assert opening is not None
        sigil = opening[1]
        closer = {"{": "}", "=": "="}.get(sigil, "") + self._closer
        end = cursor.text.find(closer, opening.end())
        content = cursor.text[opening.end() : max(end, 0)].strip()
        if end < 0 or (sigil not in ("!", "=") and self._opener in content):
            raise cursor.error(f"expected {closer} at the end of {cursor.excerpt()}")
        if not content and sigil != "!":
            raise cursor.error(f"expected a name in {cursor.excerpt()}")
        cursor.position = end + len(closer)
        return sigil, content

    def _tag(self, sigil: str, content: str) -> None:
        cursor = self._cursor
        match sigil:
            case "" | "&" | "{":
                self._nodes.append(Print(Call(self._path(content)), cursor.line, bool(sigil)))
            case "!":
                self._drop_indent(cursor.standalone())
            case "=":
                if len(delimiters := content.split()) != 2:
                    raise cursor.error("expected two delimiters, as in {{=<% %>=}}")
                self._opener, self._closer = delimiters
                self._drop_indent(cursor.standalone())
            case ">":
                indent = self._drop_indent(cursor.standalone())
                self._nodes.append(Partial(self._partial_name(content), cursor.line, indent))
            case "/":
                self._close(content)
            case _:
                self._begin(sigil, content)

    def _begin(self, sigil: str, name: str) -> None:
        cursor = self._cursor
        if sigil == "#" and _HANDLEBARS.match(name):
            raise cursor.error(f'{cursor.excerpt()} is Handlebars: use the engine "handlebars"')
        start, indent = cursor.position, cursor.indent()
        # Inside a parent tag only blocks count, so what precedes one on its line does not.
        overrides = sigil == "$" and self._in_parent()
        standalone = sigil != "<" and (overrides or indent is not None) and cursor.skip_line_end()
        if standalone:
            self._drop_indent(indent)
            if blanks := _INDENT.match(cursor.text, cursor.position):
                indent = blanks[0]
        self._open.append(
            _OpenTag(sigil, name, cursor.line, start, self._nodes, self._margin, indent, standalone)
        )
        cursor.check_depth(len(self._open))
        self._nodes = []
        if overrides and standalone:
            self._margin = indent or ""

    def _close(self, name: str) -> None:
        cursor = self._cursor
        if not self._open:
            raise cursor.error(f"{cursor.excerpt()} closes nothing: no section is open here")
        tag = self._open.pop()
        if name != tag.name and not (tag.sigil == "<" and name == tag.name.lstrip("* ")):
            # If it closes one further out, the fault is where this one opens.
            is_outer = any(outer.name == name for outer in self._open)
            raise cursor.error(
                f"expected {self._end_of(tag)} for the section on line {tag.line}, "
                f"not {cursor.excerpt()}",
                tag.line if is_outer else None,
            )
        overrides = tag.sigil == "$" and self._in_parent()
        if tag.sigil != "<":
            self._drop_indent(cursor.indent() if overrides else cursor.standalone())
        body = tuple(self._nodes)
        self._nodes, self._margin = tag.outer, tag.outer_margin
        self._nodes.append(Definition(name, body) if overrides else self._node(tag, body))

    def _node(self, tag: _OpenTag, body: Body) -> Node:
        if tag.sigil == "<":
            alone = tag.indent is not None and self._cursor.skip_line_end()
            indent = self._drop_indent(tag.indent if alone else None)
            blocks = tuple(node for node in body if isinstance(node, Definition))
            return Partial(self._partial_name(tag.name), tag.line, indent, body=blocks)
        if tag.sigil == "$":
            indent = (tag.indent or "").removeprefix(self._margin)
            return Slot(tag.name, tag.line, body, indent, tag.standalone)
        span = slice(tag.body_start, self._cursor.tag_start)
        return Section(self._path(tag.name), tag.line, body, tag.sigil == "^", span)

    def _drop_indent(self, indent: str | None) -> str:
        """Take a standalone tag's indent off the text before it."""
        indent = (indent or "").removeprefix(self._margin)
        if indent and isinstance(before := self._nodes[-1], str):
            self._nodes[-1] = before.removesuffix(indent)
        return indent

    def _in_parent(self) -> bool:
        return bool(self._open) and self._open[-1].sigil == "<"

    def _end_of(self, tag: _OpenTag) -> str:
        return f"{self._opener}/{tag.name}{self._closer}"

    def _partial_name(self, name: str) -> str | Path:
        return self._path(name[1:].lstrip()) if name.startswith("*") else name

    def _path(self, name: str) -> Path:
        parts = () if name == "." else tuple(name.split("."))
        self._cursor.check_depth(len(parts))
        return Path(name, parts)
