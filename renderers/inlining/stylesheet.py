"""A document's stylesheets as one flat list of rules, with no nesting and no layers in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from renderers.inlining.lowering import is_modern, lower_media, supported
from renderers.inlining.selectors import Selector, escaped_classes, read_selectors
from renderers.limits import Budget
from renderers.markup.css import (
    MARK,
    Declaration,
    Node,
    parse_blocks,
    read_declaration,
    split_list,
)

_AT_KEYWORD = re.compile(r"@[\w-]*+")
_LAYER_NAME = re.compile(r"[\w-]++(?:\.[\w-]++)*+")


class Sheet(NamedTuple):
    """The content of one `<style>`."""

    css: str
    #: Such as "@media print", if it is not for every client and screen.
    condition: str = ""
    #: None of it is inlined.
    stays: bool = False


@dataclass(frozen=True, slots=True)
class Rule:
    """One selector with its declarations."""

    #: Its place among all the rules.
    number: int
    selector: Selector
    declarations: tuple[Declaration, ...]
    #: The at-rules around it, outermost first, and those together with its sheet's condition.
    wrappers: tuple[str, ...]
    conditions: tuple[str, ...]
    layer: str
    #: The pseudo-element that it styles, and the rest of the selector if that has a state.
    pseudo_element: str
    state: str
    #: It cannot be inlined, and stays in its `<style>`.
    stays: bool


class Block(NamedTuple):
    """The rules that share their declarations, or with none an at-rule such as `@font-face`."""

    rules: tuple[Rule, ...]
    wrappers: tuple[str, ...]
    #: As it was written, or nothing if it was nested.
    text: str


class Statement(NamedTuple):
    """One top-level rule or at-rule."""

    blocks: tuple[Block, ...]
    #: As it was written, or nothing if mail clients could not read that.
    text: str


class Registration(NamedTuple):
    """What `@property` says of a variable."""

    inherits: bool
    initial: str | None


class _Context(NamedTuple):
    sheet: Sheet
    wrappers: tuple[str, ...] = ()
    layer: str = ""
    parents: tuple[Selector, ...] = ()
    depth: int = 0


class Stylesheets:
    """All that can be known of a document's CSS without the document."""

    def __init__(self, sheets: Sequence[Sheet], budget: Budget) -> None:
        self.sheets = sheets
        self.rules: list[Rule] = []
        #: In the order that decides between them.
        self.layers: dict[str, None] = {}
        self.registered: dict[str, Registration] = {}
        self._is_rewritten = False
        self.statements = [
            [self._statement(node, sheet, budget) for node in parse_blocks(sheet.css)]
            for sheet in sheets
        ]
        blocks = [block for sheet in self.statements for each in sheet for block in each.blocks]
        declared = [each for block in blocks if block.rules for each in block.rules[0].declarations]
        self.declarations = declared
        self.is_modern = any(map(is_modern, declared))
        self.uses_variables = any("var(" in each.value.lower() for each in declared)
        #: The at-rules that are passed on unread.
        self.unread = "".join(block.text for block in blocks if not block.rules)
        selectors = (rule.selector.text for rule in self.rules if "\\" in rule.selector.text)
        self.escaped_classes = list({n: None for each in selectors for n in escaped_classes(each)})

    def _statement(self, node: Node, sheet: Sheet, budget: Budget) -> Statement:
        self._is_rewritten = False
        blocks = self._read(node, _Context(sheet), budget)
        text = "" if self._is_rewritten else sheet.css[node.start : node.end]
        return Statement(tuple(blocks), text)

    def _read(self, node: Node, context: _Context, budget: Budget) -> list[Block]:
        budget.check_time()
        if context.depth > budget.limits.expression_depth:
            error = budget.limits.exceeded("expression_depth", "CSS rules nest too deeply")
            error.snippet = node.head
            raise error.at(phase="inline")
        css = context.sheet.css
        inner = self._inside(node, context, budget)
        if inner is None:
            return []
        if inner is context:
            return [Block((), context.wrappers, css[node.start : node.end])]
        blocks = []
        children = node.children or []
        is_plain = not context.parents and node.head[:1] != "@"
        is_plain = is_plain and all(child.children is None for child in children)
        self._is_rewritten |= bool(inner.parents) and not is_plain
        for declares, run in groupby(children, lambda child: child.children is None):
            if declares and inner.parents:
                text = css[node.start : node.end] if is_plain else ""
                blocks.append(self._block(list(run), inner, text))
            else:
                blocks += (block for child in run for block in self._read(child, inner, budget))
        return blocks

    def _inside(self, node: Node, context: _Context, budget: Budget) -> _Context | None:
        """The context of a node's children. The same one if it is not read, and None if it goes."""
        at_rule = _AT_KEYWORD.match(node.head)
        keyword = at_rule[0].lower() if at_rule else ""
        rest = node.head[len(keyword) :].strip()
        inner = context._replace(depth=context.depth + 1)
        if keyword == "@layer":
            self._is_rewritten = True
            for name in split_list(rest):
                name = name if _LAYER_NAME.fullmatch(name) else f"{MARK}{len(self.layers)}"
                inner = inner._replace(layer=f"{context.layer}.{name}".lstrip("."))
                self.layers[inner.layer] = None
            return inner
        if node.children is None:
            return context
        if not keyword:
            parents = []
            for selector in read_selectors(node.head, context.parents):
                budget.allocate(100 + len(selector.text) + len(selector.exact))
                parents.append(selector)
            return inner._replace(parents=tuple(parents))
        if keyword == "@property":
            self._is_rewritten = True
            self.registered[rest] = _registration(_declarations(node.children))
            return None
        if keyword == "@supports" and (answer := supported(node.head)) is not None:
            self._is_rewritten = True
            return inner if answer else None
        if keyword not in ("@media", "@supports", "@container"):
            return context
        condition = lower_media(node.head) if keyword == "@media" else node.head
        self._is_rewritten |= condition != node.head
        return inner._replace(wrappers=(*context.wrappers, condition))

    def _block(self, nodes: list[Node], context: _Context, text: str) -> Block:
        declarations = _declarations(nodes)
        conditions = tuple(filter(None, (context.sheet.condition, *context.wrappers)))
        first = len(self.rules)
        for number, selector in enumerate(context.parents, first):
            pseudo_element = selector.pseudo_element
            state = selector.text.removesuffix(pseudo_element) if selector.has_state else ""
            # Clients look for `color-scheme` in a `:root` rule, and drop the `<html>` tag.
            stays = context.sheet.stays or selector.text.lower() == ":root"
            stays = stays or bool(conditions or pseudo_element or state)
            where = (context.wrappers, conditions, context.layer)
            self.rules.append(
                Rule(number, selector, declarations, *where, pseudo_element, state, stays)
            )
        return Block(tuple(self.rules[first:]), context.wrappers, text)


def _registration(declarations: Sequence[Declaration]) -> Registration:
    said = {each.key: each.value for each in declarations}
    initial = said.get("initial-value")
    # Once it is put into a `calc()`, nothing else says that it is a length.
    if initial == "0" and "<length" in said.get("syntax", ""):
        initial = "0px"
    return Registration(said.get("inherits", "").lower() != "false", initial)


def _declarations(nodes: list[Node]) -> tuple[Declaration, ...]:
    return tuple(filter(None, (read_declaration(node.head) for node in nodes)))
