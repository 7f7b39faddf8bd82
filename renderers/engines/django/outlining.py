"""What a template needs, read from Django's tree of nodes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, cast

from django.template import NodeList
from django.template import defaulttags as tags
from django.template.base import TextNode, Token, VariableNode
from django.template.loader_tags import BlockNode, ExtendsNode, IncludeNode
from django.templatetags.i18n import BlockTranslateNode, TranslateNode
from django.utils.text import unescape_string_literal

from renderers.engines.django.expressions import Expression
from renderers.engines.django.nodes import LoopItems
from renderers.engines.django.parser import OVERRIDDEN, EmailParser
from renderers.engines.django.translating import written_message
from renderers.engines.outline import EACH, Include, Mention, Outline, Variable
from renderers.runtime.source import Source

#: What each name that the template binds stands for: a path in the context, or None.
Scope = Mapping[str, tuple[str, ...] | None]

_BUILT_IN: Scope = dict.fromkeys(("True", "False", "None", "block", "forloop"))
_TARGET = re.compile(r"\s(?:as|asvar)\s+(\w+)")
_UNDERSCORE_CALL = re.compile(r"""\b_\(("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')\)""")
_METHODS_OF_DICTS = ("items", "keys", "values")


def outline(nodes: NodeList, parser: EmailParser, source: Source) -> Outline:
    walk = _Walk(parser, source)
    walk.visit(nodes, _BUILT_IN, always=True, raw=False)
    top = list(_printing(nodes))
    only_blocks = all(isinstance(node, BlockNode) for node in top)
    return Outline(
        tuple(walk.variables),
        tuple(walk.includes),
        tuple(parser.helpers),
        tuple(walk.messages),
        frozenset(walk.assigned),
        blocks=frozenset(node.name for node in nodes.get_nodes_by_type(BlockNode)),  # type: ignore[attr-defined]
        only_blocks=frozenset(node.name for node in top if only_blocks),
    )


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


class _Walk:
    def __init__(self, parser: EmailParser, source: Source) -> None:
        self._expressions = parser.expressions
        self._source = source
        self.variables: list[Variable] = []
        self.includes: list[Include] = []
        self.messages: list[Mention] = []
        self.assigned: set[str] = set()

    def visit(self, nodes: Iterable[Any], scope: Scope, always: bool, raw: bool) -> None:
        for node in nodes:
            if not isinstance(node, TextNode):
                self._node(node, scope, always, raw)
                if not isinstance(node, tags.WithNode):
                    self.assigned.update(_TARGET.findall(node.token.contents))

    def _node(self, node: Any, scope: Scope, always: bool, raw: bool) -> None:
        line, expressions = node.token.lineno, self._expressions.get(node.token, [])
        if isinstance(node, tags.IfNode):
            expressions = [e for test, _ in node.conditions_nodelists for e in _operands(test)]
        elif isinstance(node, tags.RegroupNode | tags.FilterNode):
            scope = {**scope, getattr(node, "var_name", "var"): None}
        for expression in expressions:
            self._expression(expression, scope, isinstance(node, VariableNode), always, raw)

        bound = {name: _traced(e.path, scope) for name, e in _bindings(node).items()}
        inner: Scope = {**scope, **bound}
        if isinstance(node, tags.ForNode):
            items = _traced(cast(LoopItems, node.sequence).expression.path, scope)
            is_list = items and len(node.loopvars) == 1 and items[-1] not in _METHODS_OF_DICTS
            inner = {**scope, **dict.fromkeys(node.loopvars, (*items, EACH) if is_list else None)}  # type: ignore[misc]
        elif isinstance(node, ExtendsNode | IncludeNode):
            self._include(node, line, always)
            self.assigned.update(bound)
        elif isinstance(node, TranslateNode) and (message := written_message(node)):
            self._message(node, message, None)
        elif isinstance(node, BlockTranslateNode):
            self._block_message(node, inner, always, raw)
        elif isinstance(node, tags.AutoEscapeControlNode):
            raw = not node.setting

        # A block may be replaced, and any other tag may leave its content out.
        always = always and isinstance(node, tags.WithNode | tags.AutoEscapeControlNode)
        children = [value for value in vars(node).values() if isinstance(value, NodeList)]
        before = len(self.includes)
        for nodes in [node.nodelist] if isinstance(node, tags.IfNode) else children:
            self.visit(nodes, inner, always, raw)
        if len(self.includes) > before:
            self.assigned.update(inner.keys() - scope.keys())

    def _expression(
        self, expression: Expression, scope: Scope, printed: bool, always: bool, raw: bool
    ) -> None:
        line = expression.line
        required = always and printed and not expression.has_default
        raw = printed and (raw or expression.raw)
        helper = re.search(r"\|\s*(\w+)", expression.token)
        self._use(expression.path, scope, line, printed, required, raw, helper and helper[1])
        for _, arguments in expression.filters:
            for _, argument in arguments:
                self._use(getattr(argument, "lookups", None) or (), scope, line)
        for quoted in _UNDERSCORE_CALL.findall(expression.token):
            self.messages.append(Mention(unescape_string_literal(quoted).replace("%", "%%"), line))

    def _use(
        self,
        path: tuple[str, ...],
        scope: Scope,
        line: int,
        printed: bool = False,
        required: bool = False,
        raw: bool = False,
        helper: str | None = None,
    ) -> None:
        if path and path[0] not in self.assigned and (traced := _traced(path, scope)):
            required, raw = required and path[0] not in scope, raw and self._source.html
            self.variables.append(Variable(traced, line, printed, required, raw, helper=helper))

    def _include(self, node: Any, line: int, always: bool) -> None:
        is_parent = isinstance(node, ExtendsNode)
        target = node.parent_name if is_parent else node.template
        name = (
            str.__str__(target.var) if isinstance(target.var, str) and not target.filters else None
        )
        if is_parent and name == node.origin.template_name:
            name = OVERRIDDEN + self._source.file
        always = always and not getattr(node, "isolated_context", False)
        self.includes.append(
            Include(name and name.partition("#")[0], line, always=always, parent=is_parent)
        )

    def _block_message(self, node: Any, scope: Scope, always: bool, raw: bool) -> None:
        singular, names = node.render_token_list(node.singular)
        plural, more = node.render_token_list(node.plural or [])
        self._message(node, singular, plural if node.plural else None)
        tokens: list[Token] = [*node.singular, *(node.plural or ())]
        for token in tokens:
            if token.contents in (*names, *more):
                line = token.lineno or 1
                self._use((token.contents,), scope, line, True, always and not node.plural, raw)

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


def _operands(test: Any) -> list[Expression]:
    if test is None or isinstance(test, Expression):
        return [test] if test else []
    sides = (
        getattr(test, side, None) for side in ("operator", "expression", "value", "first", "second")
    )
    return [expression for side in sides for expression in _operands(side)]


def _traced(path: tuple[str, ...], scope: Scope) -> tuple[str, ...] | None:
    if not path or path[0] not in scope:
        return path or None
    return (*head, *path[1:]) if (head := scope[path[0]]) else None
