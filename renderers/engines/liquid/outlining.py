"""What a Liquid template needs, read from its tree."""

from collections.abc import Iterable

from renderers.engines.liquid import library
from renderers.engines.liquid.failures import Locator
from renderers.engines.liquid.filters import BUILT_IN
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

#: Filters that give some of a list's items, and those that give one.
_SELECTING = {"compact", "reject", "reverse", "sort", "sort_natural", "uniq", "where"}
_PICKING = {"find", "first", "last"}
#: Names that are assigned from one another could otherwise make paths of any length.
_LONGEST_PATH = 32


def outline(nodes: list[library.Node], locator: Locator) -> Outline:
    walk = _Walk(locator)
    walk.block(nodes, always=True)
    return walk.build()


def subject_name(node: library.IncludeNode | library.RenderNode, name: str) -> str:
    """Without `as`, `"snippets/card.html" with x` names the value `card`."""
    return str(node.alias or name.rpartition("/")[2].partition(".")[0].removeprefix("_"))


class _Walk(OutlineBuilder):
    def __init__(self, locator: Locator) -> None:
        super().__init__(locator.source, ("forloop", "tablerowloop", "now", "today"))
        self.locator = locator
        #: An `include` has gone by, and may have assigned any name.
        self.after_include = False

    def block(self, nodes: Iterable[library.Node], always: bool) -> None:
        """`always` says that every render runs these nodes."""
        for node in nodes:
            self._node(node, always)

    def _node(self, node: library.Node, always: bool) -> None:
        match node:
            case library.OutputNode():
                self._use(node.expression, Use(printed=True, required=always))
            case library.CycleNode():
                for expression in node.expressions():
                    self._use(expression, Use(printed=expression is not node.group))
            case library.AssignNode():
                self._use(node.expression)
                self._assign(node.name, self._origin(node.expression))
            case library.CaptureNode():
                self.block(node.block.nodes, always)
                self._assign(node.name, None)
            case library.IncrementNode() | library.DecrementNode():
                self.bound.maps[-1].setdefault(str(node.name), None)
            case library.ForNode() | library.TablerowNode():
                self._loop(node, always)
            case library.IncludeNode() | library.RenderNode():
                self._include(node, always)
            case _:
                for expression in node.expressions():
                    self._use(expression)
                branches = isinstance(node, library.IfNode | library.UnlessNode | library.CaseNode)
                # Only the nodes that load other files look at the context argument.
                children = node.children(None, include_partials=False)  # type: ignore[arg-type]
                self.block(children, always and not branches)

    def _assign(self, name: str, origin: ContextPath | None) -> None:
        self.assigned.add(str(name))
        self.bound.maps[-1][str(name)] = origin  # It outlasts any loop around it.

    def _loop(self, node: library.ForNode | library.TablerowNode, always: bool) -> None:
        loop, name = node.expression, str(node.expression.identifier)
        otherwise = node.default if isinstance(node, library.ForNode) else None
        for expression in loop.children():
            required = always and not otherwise and expression is loop.iterable
            self._use(expression, Use(required=required))
        origin = self._origin(loop.iterable)
        with self.scope({name: (*origin, EACH) if origin else None}):
            self.block(node.block.nodes, always=False)
        if otherwise:
            self.block(otherwise.nodes, always=False)

    def _include(self, node: library.IncludeNode | library.RenderNode, always: bool) -> None:
        name = node.name.value if isinstance(node.name, library.StringLiteral) else None
        if isinstance(node.name, library.Path):
            self._use(node.name, Use(required=always))
        for argument in node.args:
            self._use(argument.value)
            self.assigned.add(argument.name)
        if node.var:
            self._use(node.var)
            self.assigned.add(subject_name(node, name or ""))
        plain = always and not (node.args or node.var or self.after_include)
        self.includes.append(Include(name, self.locator.line(node.token.start_index), always=plain))
        self.after_include |= isinstance(node, library.IncludeNode)

    def _use(self, expression: library.Expression, use: Use = TESTED) -> None:
        if isinstance(expression, library.FilteredExpression):
            self._filtered(expression, use)
            return
        if isinstance(expression, library.Path) and (path := self._origin(expression)):
            use = use._replace(required=use.required and not self.after_include)
            # The size is Liquid's own, and all that the context needs is the list.
            if len(path) > 1 and path[-1] == "size":
                path, use = path[:-1], use._replace(printed=False)
            line = self.locator.line(expression.token.start_index)
            self.record(path, line, use, str(expression.head()))
        for child in expression.children():
            self._use(child)

    def _filtered(self, expression: library.FilteredExpression, use: Use) -> None:
        calls = expression.filters or []
        names = [call.name for call in calls]
        last_default = max((i for i, name in enumerate(names) if name == "default"), default=-2)
        last_raw = max((i for i, name in enumerate(names) if name in ("raw", "safe")), default=-1)

        def use_at(position: int, helper: str | None = None) -> Use:
            required = use.required and position > last_default
            return Use(use.printed, required, position < last_raw, helper)

        self._use(expression.left, use_at(-1, names[0] if names else None))
        for position, call in enumerate(calls):
            line = self.locator.line(call.token.start_index)
            if call.name not in BUILT_IN:
                self.helpers.append(Mention(call.name, line))
            if (
                call.name == "t"
                and position == 0
                and isinstance(expression.left, library.StringLiteral)
            ):
                texts = {
                    getattr(argument, "name", None): argument.value.value
                    for argument in call.args
                    if isinstance(argument.value, library.StringLiteral)
                }
                plural, context = texts.get("plural"), texts.get("context")
                self.messages.append(Mention(expression.left.value, line, plural, context))
            for argument in call.args:
                self._use(argument.value, use_at(position))

    def _origin(self, expression: library.Expression) -> ContextPath | None:
        """The part of the context that `expression` gives, where that can be told."""
        if isinstance(expression, library.FilteredExpression):
            origin = self._origin(expression.left)
            for call in expression.filters or ():
                if not origin or call.name not in _SELECTING | _PICKING:
                    return None
                origin = (*origin, EACH)[:_LONGEST_PATH] if call.name in _PICKING else origin
            return origin
        if not isinstance(expression, library.Path) or not isinstance(
            root := expression.head(), str
        ):
            return None
        if (path := self.trace(root)) is None:
            return None
        for key in expression.path[1:_LONGEST_PATH]:
            if isinstance(key, library.Path):
                break
            path = (*path, EACH if isinstance(key, int) or key in ("first", "last") else key)
        return path[:_LONGEST_PATH]
