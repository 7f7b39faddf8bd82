"""What a template needs, read from its syntax tree."""

from collections import ChainMap
from collections.abc import Iterable

from jinja2 import nodes

from renderers.engines.jinja.environment import FUNCTIONS, Environment
from renderers.engines.jinja.i18n import other_spellings, written_arguments, written_message
from renderers.engines.jinja.parsing import parse
from renderers.engines.jinja.scopes import assigned_names, imported_names, target_names
from renderers.engines.outline import (
    EACH,
    TESTED,
    Bindings,
    ContextPath,
    Include,
    Mention,
    Outline,
    OutlineBuilder,
    Use,
)
from renderers.engines.protocol import Source
from renderers.limits import Budget

#: Filters whose result has the items of their input.
_KEEP_ITEMS = {"list", "reject", "rejectattr", "reverse", "select", "selectattr", "sort", "unique"}
_PICK_AN_ITEM = {"first", "last", "max", "min", "random"}
#: Filters that work on a collection, which is not itself printed.
_COLLECTIONS = {
    *_KEEP_ITEMS,
    *_PICK_AN_ITEM,
    *("batch", "count", "dictsort", "groupby", "items", "join", "length", "map", "slice", "sum"),
}
#: Filters that can take a missing value.
_FORGIVING = {"attr", "d", "default", "items"}
_PRINT_NOTHING = (
    *(nodes.Assign, nodes.AssignBlock, nodes.Block, nodes.ExprStmt, nodes.Extends),
    *(nodes.FromImport, nodes.Import, nodes.Macro),
)


def outline(source: Source, environment: Environment) -> Outline:
    body = parse(source, environment, Budget(environment.options.limits))
    walk = _Walk(source, environment, assigned_names(body))
    walk.statements(body, always=True)
    blocks = (block.name for block in nodes.Template(body).find_all(nodes.Block))
    return walk.build(blocks, _only_blocks(body))


def _only_blocks(body: list[nodes.Node]) -> frozenset[str]:
    for node in body:
        if isinstance(node, nodes.Output):
            if not all(isinstance(n, nodes.TemplateData) and n.data.isspace() for n in node.nodes):
                return frozenset()
        elif not isinstance(node, _PRINT_NOTHING):
            return frozenset()
    return frozenset(node.name for node in body if isinstance(node, nodes.Block | nodes.Macro))


class _Walk(OutlineBuilder):
    def __init__(self, source: Source, environment: Environment, top_level: Iterable[str]) -> None:
        super().__init__(source, ["self"])
        self._environment = environment
        self._top_level: Bindings = dict.fromkeys(top_level)
        self.assigned.update(self._top_level)
        #: Its own text may never be printed: it has a parent, or one block is rendered alone.
        self._extends = source.block is not None
        self._raw = False

    def _line(self, node: nodes.Node) -> int:
        return (node.lineno or 1) + self.source.first_line - 1

    def _scoped(self, body: Iterable[nodes.Node], bound: Bindings, always: bool) -> None:
        with self.scope(bound):
            self.statements(body, always)

    def _deferred(self, body: Iterable[nodes.Node], own: list[str]) -> None:
        """Blocks and macros run later, when the top level has set its names."""
        outer = self.bound
        self.bound = ChainMap(dict.fromkeys(own), *outer.maps, self._top_level)
        self.statements(body, always=False)
        self.bound = outer

    def statements(self, body: Iterable[nodes.Node], always: bool) -> None:
        for node in body:
            self._statement(node, always)

    def _statement(self, node: nodes.Node, always: bool) -> None:
        shown = always and not self._extends
        match node:
            case nodes.Output():
                for child in node.nodes:
                    self._expression(child, Use(printed=True, required=shown, raw=self._raw))
            case nodes.If():
                for branch in (node, *node.elif_):
                    self._expression(branch.test, TESTED)
                    self.statements(branch.body, always=False)
                self.statements(node.else_, always=False)
            case nodes.For():
                self._for(node, always)
            case nodes.Assign():
                self._expression(node.node, TESTED)
                self.bound.update(self._binding(node.target, self._path(node.node)))
            case nodes.AssignBlock() | nodes.FilterBlock():
                self._scoped(node.body, {}, shown)
                if node.filter:
                    self._expression(node.filter, TESTED)
                if isinstance(node, nodes.AssignBlock):
                    self.bound.update(self._binding(node.target, None))
            case nodes.With():
                bound = {}
                for target, value in zip(node.targets, node.values, strict=True):
                    self._expression(value, TESTED)
                    bound.update(self._binding(target, self._path(value)))
                self._scoped(node.body, bound, always)
            case nodes.Macro() | nodes.CallBlock():
                if isinstance(node, nodes.Macro):
                    self.bound[node.name] = None
                else:
                    self._expression(node.call, Use(printed=True))
                own = [argument.name for argument in node.args] + ["caller", "kwargs", "varargs"]
                defaults = [nodes.ExprStmt(default) for default in node.defaults]
                self._deferred([*defaults, *node.body], own)
            case nodes.Block():
                # A child may replace it, and a parent may never print it.
                self._deferred(node.body, ["super"])
            case nodes.Extends() | nodes.Include() | nodes.Import() | nodes.FromImport():
                self._include(node, always)
            case nodes.ScopedEvalContextModifier():
                raw, setting = self._raw, node.options[0].value
                self._raw = setting != nodes.Const(True)
                self._scoped(node.body, {}, always)
                self._raw = raw
            case nodes.Scope():
                self.statements(node.body, always)
            case nodes.ExprStmt():
                self._expression(node.node, TESTED)
            case _ if not isinstance(node, nodes.Break | nodes.Continue):
                raise NotImplementedError(f"no outline for a {type(node).__name__} statement")

    def _for(self, node: nodes.For, always: bool) -> None:
        self._expression(node.iter, Use(required=always))
        path = self._path(node.iter)
        bound = self._binding(node.target, path and (*path, EACH))
        test = [nodes.ExprStmt(node.test)] if node.test else []
        self._scoped([*test, *node.body], bound | {"loop": None}, always=False)
        self._scoped(node.else_, {}, always=False)

    def _include(
        self, node: nodes.Extends | nodes.Include | nodes.Import | nodes.FromImport, always: bool
    ) -> None:
        self._expression(node.template, TESTED)
        listed = isinstance(node.template, nodes.List | nodes.Tuple)
        choices = list(node.template.iter_child_nodes()) if listed else [node.template]
        optional = listed or (isinstance(node, nodes.Include) and node.ignore_missing)
        shares = isinstance(node, nodes.Extends) or node.with_context
        for choice in choices:
            name = choice.value if isinstance(choice, nodes.Const) else None
            self.includes.append(
                Include(
                    name if isinstance(name, str) else None,
                    self._line(node),
                    optional,
                    always and shares and not optional,
                    isinstance(node, nodes.Extends),
                )
            )
        if shares:
            for scope in self.bound.maps[:-1]:
                self.assigned.update(scope.keys() - {"self"})
        if isinstance(node, nodes.Extends):
            self._extends = True
        elif isinstance(node, nodes.Import):
            self.bound[node.target] = None
        elif isinstance(node, nodes.FromImport):
            self.bound.update({alias: None for _, alias in imported_names(node)})

    def _binding(self, target: nodes.Node, path: ContextPath | None) -> Bindings:
        return dict.fromkeys(target_names(target), path if isinstance(target, nodes.Name) else None)

    def _path(self, node: nodes.Node | None) -> ContextPath | None:
        """The part of the context that an expression stands for."""
        steps: ContextPath
        match node:
            case nodes.Name():
                return self.trace(node.name)
            case nodes.Getattr():
                steps = (node.attr,)
            case nodes.Getitem(arg=nodes.Const(value=str(key))):
                steps = (key,)
            case nodes.Getitem(arg=nodes.Const()):
                steps = (EACH,)
            case nodes.Getitem(arg=nodes.Slice()):
                steps = ()
            case nodes.Filter() if node.name in _PICK_AN_ITEM:
                steps = (EACH,)
            case nodes.Filter() if node.name in _KEEP_ITEMS or node.name in ("d", "default"):
                steps = ()
            case _:
                return None
        path = self._path(node.node)
        return path and path + steps

    def _expression(self, node: nodes.Node, use: Use) -> None:
        if isinstance(node, nodes.Name | nodes.Getattr | nodes.Getitem) and (
            path := self._path(node)
        ):
            root: nodes.Node = node
            while isinstance(root, nodes.Getattr | nodes.Getitem):
                root = root.node
            if isinstance(root, nodes.Name):
                self.record(path, self._line(node), use, root.name)
            else:
                self.record(path, self._line(node), use._replace(required=False))
                self._expression(root, Use(required=use.required))
            return
        maybe = use._replace(required=False)
        match node:
            case nodes.Filter():
                self._filter(node, use)
            case nodes.Call():
                self._call(node, use)
            case nodes.CondExpr():
                self._expression(node.test, TESTED)
                self._each([node.expr1, node.expr2], maybe)
            case nodes.Or():
                self._expression(node.left, maybe._replace(helper="default"))
                self._expression(node.right, maybe)
            case nodes.And():
                self._each([node.left, node.right], maybe)
            case nodes.BinExpr() | nodes.Concat() | nodes.Neg() | nodes.Pos():
                self._each(node.iter_child_nodes(), use)
            case nodes.Getattr() | nodes.Getitem():
                self._expression(node.node, Use(required=use.required))
                self._each(node.iter_child_nodes(exclude=("node",)), TESTED)
            case _:
                environment = self._environment
                if isinstance(node, nodes.Test) and (
                    node.name in environment.options.helpers or node.name not in environment.tests
                ):
                    self.helpers.append(Mention(node.name, self._line(node)))
                self._each(node.iter_child_nodes(), TESTED)

    def _each(self, children: Iterable[nodes.Node | None], use: Use) -> None:
        for child in children:
            if child is not None:
                self._expression(child.value if isinstance(child, nodes.Keyword) else child, use)

    def _filter(self, node: nodes.Filter, use: Use) -> None:
        names = [node.name]
        if node.name == "map" and node.args and isinstance(node.args[0], nodes.Const):
            names.append(str(node.args[0].value))
        for name in names:
            if name not in self._environment.builtin_filters:
                self.helpers.append(Mention(name, self._line(node)))
        subject = Use(
            printed=use.printed and node.name not in _COLLECTIONS,
            required=use.required and node.name not in _FORGIVING,
            raw=use.raw or node.name == "safe",
            helper=node.name,
        )
        if node.name in ("e", "escape", "forceescape", "tojson", "urlencode"):
            subject = subject._replace(raw=False)
        self._each([node.node], subject)
        fallback = use._replace(required=False) if node.name in ("d", "default") else TESTED
        self._each(node.iter_child_nodes(exclude=("node",)), fallback)

    def _call(self, node: nodes.Call, use: Use) -> None:
        callee = node.node
        arguments = Use(printed=use.printed)
        if (message := written_message(node)) is not None:
            texts = written_arguments(node)
            plural, context = texts.get("plural"), texts.get("context")
            spellings = other_spellings(message)
            self.messages.append(Mention(message, self._line(node), plural, context, spellings))
            # A plural's forms, and so the values that it prints, differ from count to count.
            for keyword in node.kwargs:
                required = use.required and len(node.args) < 3 and f"%({keyword.key})" in message
                self._expression(keyword.value, arguments._replace(required=required))
            self._each(node.args, Use(required=use.required))
            return
        if isinstance(callee, nodes.Getattr):
            self._expression(callee.node, Use(required=use.required))
        elif not isinstance(callee, nodes.Name) or callee.name in self.bound:
            self._expression(callee, TESTED)
        elif callee.name in self._environment.options.helpers:
            self.helpers.append(Mention(callee.name, self._line(node)))
            arguments = arguments._replace(required=use.required, helper=callee.name)
        elif callee.name not in FUNCTIONS:
            # It may be a helper that is not registered, or a function in the context.
            self.helpers.append(Mention(callee.name, self._line(node)))
            self._expression(callee, TESTED)
            arguments = arguments._replace(helper=callee.name)
        self._each(node.iter_child_nodes(exclude=("node",)), arguments)
