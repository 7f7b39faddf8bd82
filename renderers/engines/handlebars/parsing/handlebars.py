"""Handlebars' tags and blocks, read in one pass."""

import re
from dataclasses import dataclass, field, replace

from renderers.engines.handlebars.parsing.cursor import Cursor
from renderers.engines.handlebars.parsing.expressions import ExpressionParser
from renderers.engines.handlebars.syntax import (
    Block,
    Body,
    Branch,
    Constant,
    Definition,
    Node,
    Partial,
    Print,
)

_OPENING = re.compile(r"\{\{(~?)(\{\{|!--|\#[>*]|[{&!#^/>*]|\s*+else(?=[\s~}])|)")
_CLOSING = re.compile(r"\s*+(~?)\}\}(?!\})")
_TRIPLE_CLOSING = re.compile(r"\s*+\}(~?)\}\}")
_RAW_CLOSING = re.compile(r"\s*+()\}\}\}\}")
_COMMENT_ENDS = {"!": re.compile(r"(~?)\}\}"), "!--": re.compile(r"--(~?)\}\}")}
_RAW_TAG = re.compile(r"\{\{\{\{(?:/([^\s{}]++)\}\}\}\}|(?!/))")
_BLANKS = re.compile(r"\s*+")


@dataclass(slots=True)
class _OpenBlock:
    #: What the closing tag must say. None for a partial with a computed name.
    name: str | None
    line: int
    #: The latest tag, whose body is being read. None after a plain `else`.
    tag: Branch | Partial | Definition | None
    outer: list[Node]
    inverted: bool = False
    branches: list[Branch] = field(default_factory=list)


class HandlebarsParser:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._expressions = ExpressionParser(cursor)
        self._nodes: list[Node] = []
        self._open: list[_OpenBlock] = []

    def parse(self) -> Body:
        cursor, text = self._cursor, self._cursor.text
        while opening := _OPENING.search(text, cursor.position):
            before = text[cursor.position : opening.start()]
            cursor.start_tag(opening.start())
            if before.endswith("\\"):
                before = before[:-1]
                if not before.endswith("\\"):
                    self._nodes.append(before + "{{")
                    cursor.position = opening.start() + 2
                    continue
            self._nodes.append(before.rstrip() if opening[1] else before)
            cursor.position = opening.end()
            self._tag(opening[2].strip())
        if self._open:
            block = self._open[-1]
            name = block.name or "the partial block"
            raise cursor.error(f"{name} is never closed: add {{{{/{name}}}}}", block.line)
        return (*self._nodes, text[cursor.position :])

    def _tag(self, sigil: str) -> None:
        cursor = self._cursor
        match sigil:
            case "" | "&" | "{":
                call = self._expressions.call()
                self._end_tag(_TRIPLE_CLOSING if sigil == "{" else _CLOSING, prints=True)
                self._nodes.append(Print(call, cursor.line, raw=bool(sigil)))
            case "!" | "!--":
                self._comment(sigil)
            case "else" | "^" if _CLOSING.match(cursor.text, cursor.position):
                self._end_tag()
                self._else(None)
            case "else":
                self._else(self._branch())
            case "#" | "^":
                branch = self._branch()
                self._begin(branch.call.path.text, branch, inverted=sigil == "^")
            case "/":
                name = self._expressions.partial_name()
                self._end_tag()
                self._close(name)
            case ">":
                self._nodes.append(self._partial())
            case "#>":
                partial = replace(self._partial(), indent="")
                self._begin(partial.name if isinstance(partial.name, str) else None, partial)
            case "{{":
                self._raw_block()
            case _:
                self._inline(sigil)

    def _end_tag(self, closing: re.Pattern[str] = _CLOSING, prints: bool = False) -> str:
        """Read the closing braces, and drop the white space that goes with the tag.

        Gives the tag's indent, if it had a line to itself.
        """
        cursor = self._cursor
        end = closing.match(cursor.text, cursor.position)
        if end is None:
            braces = {_TRIPLE_CLOSING: "}}}", _RAW_CLOSING: "}}}}"}.get(closing, "}}")
            raise self._expressions.unexpected(f"exactly {braces} at the end")
        cursor.position = end.end()
        indent = None if prints else cursor.standalone()
        if end[1] and (blanks := _BLANKS.match(cursor.text, cursor.position)):
            cursor.position = blanks.end()
        before = self._nodes[-1]
        if indent and isinstance(before, str) and before.endswith(indent):
            self._nodes[-1] = before.removesuffix(indent)
            return indent
        return ""

    def _comment(self, sigil: str) -> None:
        cursor, closing = self._cursor, _COMMENT_ENDS[sigil]
        # The dashes of {{!--}} both open and close it.
        end = closing.search(cursor.text, cursor.position - len(sigil) + 1)
        if end is None:
            raise cursor.error(f"this comment is never closed: add {sigil[1:]}}}}}")
        cursor.position = end.start()
        self._end_tag(closing)

    def _branch(self) -> Branch:
        call = self._expressions.call()
        parameters = self._expressions.parameters()
        self._end_tag()
        return Branch(call, self._cursor.line, parameters=parameters)

    def _partial(self) -> Partial:
        name = self._expressions.partial_name()
        contexts, named = self._expressions.arguments()
        if len(contexts) > 1:
            raise self._expressions.unexpected("at most one context, and then key=value,")
        context = contexts[0] if contexts else None
        return Partial(name, self._cursor.line, self._end_tag(), context, named)

    def _inline(self, sigil: str) -> None:
        call = self._expressions.call()
        match sigil, call.path.text, call.arguments:
            case "#*", "inline", (Constant(str(name)),):
                self._end_tag()
                self._begin("inline", Definition(name, ()))
            case _:
                raise self._expressions.unexpected('{{#*inline "name"}}, the only decorator,')

    def _raw_block(self) -> None:
        cursor = self._cursor
        call, line = self._expressions.call(), cursor.line
        self._end_tag(_RAW_CLOSING)
        depth = 1
        for tag in _RAW_TAG.finditer(cursor.text, cursor.position):
            depth += -1 if tag[1] else 1
            if not depth:
                break
        if depth or tag[1] != call.path.text:
            raise cursor.error(
                "this raw block is never closed: add {{{{/" + call.path.text + "}}}}"
            )
        content = cursor.text[cursor.position : tag.start()]
        cursor.start_tag(tag.start())
        cursor.position = tag.end()
        content = content.removesuffix(cursor.standalone() or "")
        self._nodes.append(Block((Branch(call, line, (content,), verbatim=True),)))

    def _begin(
        self, name: str | None, tag: Branch | Partial | Definition, inverted: bool = False
    ) -> None:
        self._open.append(_OpenBlock(name, self._cursor.line, tag, self._nodes, inverted))
        self._cursor.check_depth(len(self._open))
        self._nodes = []

    def _else(self, branch: Branch | None) -> None:
        block = self._open[-1] if self._open else None
        if block is None or not isinstance(block.tag, Branch) or (branch and block.inverted):
            raise self._cursor.error(
                f"{self._cursor.excerpt()} belongs inside a block such as {{{{#if}}}}, "
                "before its last {{else}}"
            )
        block.branches.append(replace(block.tag, body=tuple(self._nodes)))
        block.tag, self._nodes = branch, []

    def _close(self, name: object) -> None:
        cursor = self._cursor
        if not self._open:
            raise cursor.error(f"{cursor.excerpt()} closes nothing: no block is open here")
        block, body = self._open.pop(), tuple(self._nodes)
        if block.name is not None and name != block.name:
            # If it closes one further out, the fault is where this one opens.
            is_outer = any(outer.name == name for outer in self._open)
            raise cursor.error(
                f"expected {{{{/{block.name}}}}} for the block on line {block.line}, "
                f"not {cursor.excerpt()}",
                block.line if is_outer else None,
            )
        self._nodes = block.outer
        if isinstance(block.tag, Partial | Definition):
            self._nodes.append(replace(block.tag, body=body))
            return
        if block.tag is not None:
            block.branches.append(replace(block.tag, body=body))
            body = ()
        if block.inverted:
            [branch] = block.branches
            block.branches, body = [replace(branch, body=body)], branch.body
        self._nodes.append(Block(tuple(block.branches), body))
