"""What a template needs, read from Django's tree of nodes."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, cast

from django.template import NodeList
from django.template import defaulttags as tags
from django.template.base import TextNode, TokenType, VariableNode
from django.template.loader_tags import BlockNode, ExtendsNode, IncludeNode
from django.templatetags.i18n import BlockTranslateNode, TranslateNode
from django.utils.text import unescape_string_literal

from renderers.engines.django.expressions import Expression
from renderers.engines.django.nodes import LoopItems
from renderers.engines.django.parser import EmailParser
from renderers.engines.django.translating import written_message
from renderers.engines.outline import (
    EACH,
    TESTED,
    ContextPath,
    Include,
    Mention,
    Outline,
    OutlineBuilder,
    Use,
)
from renderers.runtime.source import OVERRIDDEN, Source

_BUILT_IN = ("True", "False", "None", "block", "forloop")
_TARGET = re.compile(r"\s(?:as|asvar)\s+(\w+)")
_UNDERSCORE_CALL = re.compile(r"""\b_\(("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')\)""")
_METHODS_OF_DICTS = ("items", "keys", "values")


def outline(nodes: NodeList, parser: EmailParser, source: Source) -> Outline:
    walk = _Walk(parser, source)
    walk.visit(nodes, always=True, raw=False)
    top = list(_printing(nodes))
    only_blocks = all(isinstance(node, BlockNode) for node in top)
    blocks: list[Any] = nodes.get_nodes_by_type(BlockNode)
    return walk.build((node.name for node in blocks), (node.name for node in top if only_blocks))


def _printing(nodes: Iterable[Any]) -> Iterator[Any]:
    """The nodes at the top level that may print more than white space."""
    for node in nodes:
        if isinstance(node, tags.AutoEscapeControlNode):
            yield from _printing(node.nodelist)
        elif isinstance(node, ExtendsNode):
            yield from (block for block in _printing(node.nodelist) if isinstance(block, BlockNode))
        elif isinstance(node, TextNode):
            yield from [node] if node.s.strip() else ()
        elif not isinstance(node, tags.LoadNode | tags.CommentNode) and not _TARGET.search(
            node.token.contents
        ):
            yield node


class _Walk(OutlineBuilder):
    def __init__(self, parser: EmailParser, source: Source) -> None:
        super().__init__(source, _BUILT_IN)
        self._expressions = parser.expressions
        self.helpers += parser.helpers

    def visit(self, nodes: Iterable[Any], always: bool, raw: bool) -> None:
        for node in nodes:
            if not isinstance(node, TextNode):
                is_binding = isinstance(node, tags.RegroupNode | tags.FilterNode)
                with self.scope({getattr(node, "var_name", "var"): None} if is_binding else {}):
                    self._node(node, always, raw)
                if not isinstance(node, tags.WithNode):
                    self.assigned.update(_TARGET.findall(node.token.contents))

    def _node(self, node: Any, always: bool, raw: bool) -> None:
        line, expressions = node.token.lineno, self._expressions.get(node.token, [])
        use = Use(True, always, raw) if isinstance(node, VariableNode) else TESTED
        for expression in expressions:
            self._expression(expression, use)

        bound = {name: self._origin(value) for name, value in _bindings(node).items()}
        if isinstance(node, tags.ForNode):
            items = self._origin(cast(LoopItems, node.sequence).expression)
            is_method = items and len(items) > 1 and items[-1] in _METHODS_OF_DICTS
            is_list = len(node.loopvars) == 1 and not is_method
            bound = dict.fromkeys(node.loopvars, (*items, EACH) if items and is_list else None)
        elif isinstance(node, ExtendsNode | IncludeNode):
            self._include(node, line, always)
            self.assigned.update(bound)
        elif isinstance(node, TranslateNode) and (message := written_message(node)):
            self._message(node, message, None)
        elif isinstance(node, tags.AutoEscapeControlNode):
            raw = not node.setting

        children = [value for value in vars(node).values() if isinstance(value, NodeList)]
        before = len(self.includes)
        with self.scope(bound):
            if isinstance(node, BlockTranslateNode):
                self._block_message(node, Use(True, always and not node.plural, raw))
            # A block may be replaced, and any other tag may leave its content out.
            always = always and isinstance(node, tags.WithNode | tags.AutoEscapeControlNode)
            for nodes in [node.nodelist] if isinstance(node, tags.IfNode) else children:
                self.visit(nodes, always, raw)
        if len(self.includes) > before:
            self.assigned.update(bound.keys() - self.bound.keys())

    def _expression(self, expression: Expression, use: Use) -> None:
        line = expression.line
        required = use.required and not expression.has_default
        raw = use.printed and (use.raw or expression.raw)
        helper = re.search(r"\|\s*(\w+)", expression.token)
        self._use(expression.path, line, Use(use.printed, required, raw, helper and helper[1]))
        for _, arguments in expression.filters:
            for _, argument in arguments:
                self._use(getattr(argument, "lookups", None) or (), line, TESTED)
        for quoted in _UNDERSCORE_CALL.findall(expression.token):
            self.messages.append(Mention(unescape_string_literal(quoted).replace("%", "%%"), line))

    def _use(self, path: ContextPath, line: int, use: Use) -> None:
        if path and path[0] not in self.assigned:
            self.record(self.trace(*path), line, use, path[0])

    def _origin(self, expression: Expression) -> ContextPath | None:
        return self.trace(*expression.path) if expression.path else None

    def _include(self, node: Any, line: int, always: bool) -> None:
        is_parent = isinstance(node, ExtendsNode)
        target = node.parent_name if is_parent else node.template
        name = (
            str.__str__(target.var) if isinstance(target.var, str) and not target.filters else None
        )
        if is_parent and name == node.origin.template_name:
            name = OVERRIDDEN + self.source.file
        always = always and not getattr(node, "isolated_context", False)
        self.includes.append(
            Include(name and name.partition("#")[0], line, always=always, parent=is_parent)
        )

    def _block_message(self, node: Any, use: Use) -> None:
        singular, _ = node.render_token_list(node.singular)
        plural, _ = node.render_token_list(node.plural or [])
        self._message(node, singular, plural if node.plural else None)
        for token in (*node.singular, *(node.plural or ())):
            if token.token_type is TokenType.VAR:
                self._use((token.contents,), token.lineno, use)

    def _message(self, node: Any, message: str, plural: str | None) -> None:
        about = node.message_context and node.message_context.var
        context = str.__str__(about) if isinstance(about, str) else None
        self.messages.append(Mention(message, node.token.lineno, plural=plural, context=context))


def _bindings(node: Any) -> dict[str, Expression]:
    """The names that `with`, `include` and `blocktranslate` set."""
    if not isinstance(node, tags.WithNode | IncludeNode | BlockTranslateNode):
        return {}
    tag: Any = node
    counter = {tag.countervar: tag.counter} if getattr(tag, "counter", None) else {}
    return {**tag.extra_context, **counter}
