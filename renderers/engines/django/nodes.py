"""How each of Django's nodes takes part in a skeleton. `adapt` is the table.

The nodes stay Django's own, so a tag that inspects its children finds what it expects. Only what
their parent calls, `render_annotated`, is replaced.
"""

from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import Any, cast

from django.template import Context, Node, NodeList, VariableDoesNotExist
from django.template import defaulttags as tags
from django.template.base import Parser, TextNode, Token, VariableNode
from django.template.library import InclusionNode, SimpleBlockNode, SimpleNode
from django.template.loader_tags import (
    BLOCK_CONTEXT_KEY,
    BlockContext,
    BlockNode,
    ExtendsNode,
    IncludeNode,
)
from django.templatetags import i18n, l10n, static, tz
from django.utils.html import strip_spaces_between_tags
from django.utils.safestring import SafeString, mark_safe

from renderers.engines.django import translating
from renderers.engines.django.expressions import Expression
from renderers.engines.django.output import OUTPUT
from renderers.runtime.access import settled
from renderers.runtime.iterators import replayable
from renderers.runtime.kinds import in_order
from renderers.skeleton import HOLE, splice


class Nodes(NodeList):
    """The inside of a tag, or a whole template."""

    def render(self, context: Context) -> SafeString:
        out = OUTPUT.get(None)
        if out is None:  # `verbatim` renders while it is parsed.
            return super().render(context)
        if out.values is None:
            return out.capture(self.render, context)
        nodes: list[Any] = self
        text: Any = "".join([node.render_annotated(context) for node in nodes])
        out.run.budget.allocate(len(text))
        return text  # type: ignore[no-any-return]


class Block(BlockNode):
    """A block whose `{{ block.super }}` can be filtered and tested."""

    def super(self) -> Any:
        return OUTPUT.get().without_holes(super().super)


class OneBlock(Node):
    """Stands for a template of which only one block is wanted, as a subject or a text part."""

    def __init__(self, nodes: Nodes, name: str) -> None:
        self._nodes = nodes
        self._name = name

    def render(self, context: Context) -> str:
        blocks = context.render_context[BLOCK_CONTEXT_KEY] = BlockContext()
        nodes: Any = self._nodes
        while nodes:
            blocks.add_blocks({block.name: block for block in nodes.get_nodes_by_type(BlockNode)})
            for node in nodes:
                if getattr(node, "asvar", None) or getattr(node, "target_var", None):
                    node.render_annotated(context)
            extends = nodes.get_nodes_by_type(ExtendsNode)
            nodes = extends and extends[0].get_parent(context).nodelist
        return Block(self._name, Nodes()).render(context)


class MjmlNode(Node):
    """django-mjml's block. The pipeline compiles the MJML, once for the skeleton."""

    def __init__(self, parser: Parser, token: Token) -> None:
        self.nodelist = parser.parse(("endmjml",))
        parser.delete_first_token()

    def render(self, context: Context) -> str:
        return self.nodelist.render(context)


class LoopItems:
    """What a `for` loops over, paid for step by step."""

    def __init__(self, expression: Expression) -> None:
        self.expression = expression

    def resolve(self, context: Context, ignore_failures: bool) -> Any:
        items = self.expression.resolve(context, not self.expression.strict)
        budget = OUTPUT.get().run.budget
        if not hasattr(items := settled(items), "__len__"):
            return items and list(budget.each(items))
        budget.step(len(items))
        return in_order(items)


class Operand:
    """One side of a comparison. Django takes any error there for false."""

    def __init__(self, expression: Expression, ordered: bool) -> None:
        self.expression = expression
        expression.required = ordered and not expression.filters

    def eval(self, context: Context) -> Any:
        try:
            return self.expression.resolve(context, not self.expression.required)
        except VariableDoesNotExist:
            raise
        except Exception as error:
            OUTPUT.get().swallowed = error
            raise


class Condition:
    """A condition with operators, which in a strict render fails if one of its operands does."""

    def __init__(self, operator: Any) -> None:
        self.operator = operator
        pending = [operator]
        while pending:
            parent = pending.pop()
            for side in ("first", "second"):
                child: Any = getattr(parent, side)
                if type(child) is tags.TemplateLiteral:
                    is_ordered = parent.id in ("<", "<=", ">", ">=")
                    setattr(parent, side, Operand(cast("Expression", child.value), is_ordered))
                elif child:
                    pending.append(child)

    def eval(self, context: Context) -> Any:
        result, out = self.operator.eval(context), OUTPUT.get()
        if error := out.swallowed:
            out.swallowed = None
            raise error
        return result


def _variable(node: Any) -> Callable[[Context], str]:
    expression = node.filter_expression
    filters, safe = expression.filters, expression.raw
    if safe:
        filters.pop()  # It would turn a layout's content into text that has lost its holes.
    by_django = bool(filters) and filters[-1][0].__module__.startswith("django.")
    resolve = expression.resolve

    def render(context: Context, node: Node = node) -> str:
        value = resolve(context)
        out = OUTPUT.get()
        raw = safe or not context.autoescape
        if not safe and not isinstance(value, str):
            value = out.localized(value, context)
        return out.print(value, raw, by_django)

    is_plain = expression.path and not (filters or safe or expression.var.translate)
    return _with_shortcut(render, expression.path) if is_plain else render


def _with_shortcut(
    render: Callable[[Context], str], path: tuple[str, ...]
) -> Callable[[Context], str]:
    """Most values are text in plain dicts. Django takes five calls to find one."""
    first, rest = path[0], path[1:]

    def render_text(context: Any) -> str:
        innermost = context.dicts[-1]
        value = innermost[first] if first in innermost else context.get(first)
        for key in rest:
            value = value.get(key) if type(value) is dict else None
        out = OUTPUT.get()
        if type(value) is not str:
            if type(value) is not int or out.groups_digits:
                return render(context)
            value = str(value)
        if out.values is None or (not context.autoescape and out.html):
            return render(context)
        out.values.append(value)
        return HOLE

    return render_text


def _any_tag(node: Any, context: Context) -> str:
    out = OUTPUT.get()
    by_django = type(node).__module__.startswith("django.")
    if not by_django or isinstance(node, InclusionNode):
        _make_replayable(context)
    html = out.without_holes(node.render, context)
    out.run.budget.check_time()
    return out.print(mark_safe(html), by_django=by_django) if html else ""


def _simple_tag(node: Any, context: Context) -> str:
    def call() -> Any:
        args, named = node.get_resolved_arguments(context)
        first = 1 if node.takes_context else 0
        args[first:] = map(replayable, args[first:])
        return node.func(*args, **{key: replayable(value) for key, value in named.items()})

    if node.takes_context:
        _make_replayable(context)
    out = OUTPUT.get()
    return out.print(out.without_holes(call), not context.autoescape, is_variable=False)


def _make_replayable(context: Context) -> None:
    """For a tag of the application's, which may read anything."""
    for names in context.dicts:
        names.update({name: replayable(value) for name, value in names.items()})


def _other_template(node: Any, context: Context) -> str:
    """One that is handed over compiled is the application's, and knows nothing of holes."""
    name = node.template if isinstance(node, IncludeNode) else node.parent_name
    is_ours = isinstance(name.resolve(context), str | list | tuple)
    return str(node.render(context)) if is_ours else _any_tag(node, context)


def _spaceless(node: Any, context: Context) -> str:
    values = OUTPUT.get().values
    if values is None:
        return str(node.render(context))
    start = len(values)
    text = node.nodelist.render(context)
    # A blank value between two tags is white space like any other.
    blanks = [(hole, str(value)) for hole, value in enumerate(values[start:]) if not value.strip()]
    values[start:] = [value for value in values[start:] if value.strip()]
    return strip_spaces_between_tags(splice(text, blanks).strip())


#: These print only the template's own text, and that of their children unchanged and in order.
_PASS_ON = {
    MjmlNode, l10n.LocalizeNode, tz.LocalTimeNode, tz.TimezoneNode,
    tags.CommentNode, tags.IfNode, tags.LoadNode,
    tags.TemplateTagNode, tags.VerbatimNode, tags.WithNode,
}  # fmt: skip
_RENDER: dict[type, Callable[[Any, Context], str]] = {
    ExtendsNode: _other_template,
    IncludeNode: _other_template,
    tags.SpacelessNode: _spaceless,
    i18n.LanguageNode: translating.language_tag,
    i18n.BlockTranslateNode: translating.blocktranslate_tag,
}
#: These would make something of a missing value, where others test it or pass it on.
NEED_VALUES = (
    SimpleNode, ExtendsNode, i18n.TranslateNode, static.StaticNode,
    tags.CycleNode, tags.ForNode, tags.URLNode, tags.WidthRatioNode,
)  # fmt: skip


def adapt(node: Any, expressions: list[Expression], strict: bool) -> None:
    """Make a freshly parsed node print holes. `expressions` are those in its own tags."""
    kind = type(node)
    if isinstance(node, NEED_VALUES) and not getattr(node, "asvar", None):
        for expression in expressions:
            expression.required = True
    if kind is VariableNode:
        node.render_annotated = _variable(node)
    elif kind is TextNode:
        node.render_annotated = partial(next, repeat(node.s))  # A constant, with no Python call.
    elif kind is tags.AutoEscapeControlNode:
        node.setting = node.setting and node.origin.source.html
    elif kind is BlockNode:
        node.__class__ = Block
    elif kind is tags.ForNode:
        node.sequence = LoopItems(node.sequence)
    elif kind is tags.IfNode and strict:
        node.conditions_nodelists = [
            (Condition(condition) if condition and condition.first else condition, nodelist)
            for condition, nodelist in node.conditions_nodelists
        ]
    elif kind in (SimpleNode, SimpleBlockNode) and node.target_var is None:
        node.render_annotated = partial(_simple_tag, node)
    elif kind is i18n.TranslateNode and translating.is_plain(node):
        node.render_annotated = partial(translating.translate_tag, node)
    elif kind not in _PASS_ON:
        node.render_annotated = partial(_RENDER.get(kind, _any_tag), node)
