"""Jinja statements as Python functions that write a skeleton."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from jinja2 import nodes

from renderers.engines.jinja.code import Code
from renderers.engines.jinja.environment import Environment
from renderers.engines.jinja.expressions import ExpressionCompiler
from renderers.engines.jinja.filters.text import mark_raw
from renderers.engines.jinja.sandbox import Namespace
from renderers.engines.jinja.scopes import Scope, assigned_names, imported_names, target_names
from renderers.skeleton import HOLE

_PROLOGUE = (
    "chunks = out.chunks; values = out.values; deadline = out.budget.deadline; get = names.get"
)
_CHECK = "if monotonic() > deadline or len(chunks) + len(values) > MOST_OUTPUT: out.check()"
_MACRO_EXTRAS = ("caller", "kwargs", "varargs")
_DECLARATIONS = re.compile(r"""\s*+[\w-]++\s*+:[^;<>&"']++;[^<>&"']*+""")


class StatementCompiler(ExpressionCompiler):
    """Writes `root(out, names, blocks)`, and `BLOCKS` with a function for each block."""

    def __init__(self, environment: Environment, code: Code, silent: bool = False) -> None:
        super().__init__(environment, code)
        #: The top level only defines things, since one block is all that will be rendered.
        self._silent = silent
        #: The top-level names that an importer gets.
        self.exported: set[str] = set()
        #: Whether running it writes to `names`, or has a parent that may.
        self.assigns = False
        self._blocks: dict[str, nodes.Block] = {}
        self._pending: list[nodes.Block] = []
        #: An `extends` may have run, after which the template's own text is not printed.
        self._after_extends = False
        self._in_loop = False
        #: The condition under which values are escaped, if it is not always.
        self._escaping: str | None = None

    def template(self, body: list[nodes.Node]) -> None:
        code = self.code
        with self._function("def root(out, names, blocks):", None):
            code.write("parent = None")
            self.scope.top_level = True
            self._after_extends = self._silent
            self._body(body)
            if self._after_extends:
                code.write("if parent: parent.write(out, names, blocks)")
        functions = []
        for block in self._pending:
            function = code.variable()
            with self._function(f"def {function}(out, names, blocks, depth):", None):
                self.scope.offered["super"] = parent = code.variable()
                offer = code.write()
                self._body(block.body)
                if "super" in self.scope.variables:
                    code.complete(
                        offer, f"{parent} = Block({block.name!r}, names, blocks, depth + 1)"
                    )
            functions.append(f"{block.name!r}: ({function},)")
        code.write(f"BLOCKS = {{{', '.join(functions)}}}")

    @contextmanager
    def _function(self, header: str, parent: Scope | None) -> Iterator[int]:
        outer = self.scope, self._after_extends, self._in_loop
        self.scope = scope = Scope(parent, {})
        self._after_extends = self._in_loop = False
        with self.code.block(header) as header_line:
            self.code.write(_CHECK if parent else _PROLOGUE)
            reads = self.code.write()
            yield header_line
        resolved = scope.resolved.items()
        self.code.complete(
            reads, "; ".join(f"{to} = get({name!r}, {self.missing(name)})" for name, to in resolved)
        )
        self.scope, self._after_extends, self._in_loop = outer

    @contextmanager
    def _inner_scope(self) -> Iterator[Scope]:
        outer = self.scope
        self.scope = Scope(outer, outer.resolved)
        yield self.scope
        self.scope = outer

    def _declare(self, names: Iterable[str]) -> None:
        self.scope.variables.update({name: self.code.variable() for name in names})

    def _body(self, body: Sequence[nodes.Node]) -> None:
        """Statements that start a scope. What they set begins as what it was outside."""
        for name in assigned_names(body):
            if name == "loop" and name in self.scope.offered:
                self.fail("a loop cannot set the variable 'loop'")
            if name not in self.scope.variables:
                outer = self.name(name)
                self._declare([name])
                self.code.write(f"{self.scope.variables[name]} = {outer}")
        self._statements(body)

    def _statements(self, body: Sequence[nodes.Node]) -> None:
        for node in body:
            self.code.line = node.lineno or self.code.line
            prints = isinstance(
                node, nodes.Output | nodes.Block | nodes.CallBlock | nodes.FilterBlock
            )
            unless_child = prints and self._after_extends
            guard = "if False:" if self._silent else "if not parent:"
            with self.code.block(guard) if unless_child else nullcontext():
                self._statement(node)

    def _statement(self, node: nodes.Node) -> None:
        code = self.code
        match node:
            case nodes.Output():
                self._output(node.nodes)
            case nodes.If():
                self._if(node)
            case nodes.For():
                with self.nested():
                    self._for(node)
            case nodes.Assign():
                self._assign(node.target, self.expression(node.node))
            case nodes.AssignBlock():
                self._assign(node.target, self._captured(node.body, node.filter))
            case nodes.FilterBlock():
                code.write(f"values.append(printable({self._captured(node.body, node.filter)}))")
                code.write(f"chunks.append({HOLE!r})")
            case nodes.Macro():
                self._assign(nodes.Name(node.name, "store"), self._macro(node, node.name))
            case nodes.CallBlock():
                caller = f"'caller': {self._macro(node, 'caller')}"
                code.line = node.lineno
                code.write(f"print_call({self.call(node.call, caller)})")
            case nodes.With():
                self._with(node)
            case nodes.Scope():
                with self.nested(), self._inner_scope():
                    self._statements(node.body)
            case nodes.ScopedEvalContextModifier():
                self._autoescape(node)
            case nodes.ExprStmt():
                code.write(self.expression(node.node))
            case nodes.Break() | nodes.Continue():
                word = type(node).__name__.lower()
                if not self._in_loop:
                    self.fail(f"{{% {word} %}} is not inside a loop")
                code.write(word)
            case _:
                self._composition(node)

    def _composition(self, node: nodes.Node) -> None:
        code = self.code
        match node:
            case nodes.Block():
                if self._blocks.setdefault(node.name, node) is not node:
                    self.fail(f"the block {node.name!r} is defined twice")
                self._pending.append(node)
                if node.required:
                    code.write(f"require_block({node.name!r}, blocks)")
                names = self._visible_names() if node.scoped else "names"
                code.write(f"blocks[{node.name!r}][0](out, {names}, blocks, 0)")
            case nodes.Extends():
                if not self.scope.top_level:
                    self.fail("{% extends %} cannot be inside a loop, a macro or a block")
                name = self.expression(node.template)
                code.write(f"parent, blocks = TEMPLATE.extend(out, {name}, parent, blocks)")
                self.assigns = self._after_extends = True
            case nodes.Include():
                names = self._visible_names() if node.with_context else "out.context"
                name = self.expression(node.template)
                code.write(f"TEMPLATE.include(out, {name}, {names}, {node.ignore_missing})")
            case nodes.Import():
                self._assign(nodes.Name(node.target, "store"), self._module(node), export=False)
            case nodes.FromImport():
                module = code.variable()
                code.write(f"{module} = {self._module(node)}")
                for name, alias in imported_names(node):
                    absent = self.missing(name, f"the imported template does not define {name!r}")
                    value = f"{module}.get({name!r}, {absent})"
                    self._assign(nodes.Name(alias, "store"), value, export=False)
            case _:
                self.fail(f"a {type(node).__name__} statement is not supported")

    def _module(self, node: nodes.Import | nodes.FromImport) -> str:
        names = self._visible_names() if node.with_context else "None"
        return f"TEMPLATE.module(out, {self.expression(node.template)}, {names})"

    def _visible_names(self) -> str:
        pairs = ", ".join(f"{name!r}: {held}" for name, held in self.scope.locals().items())
        return f"{{**names, {pairs}}}" if pairs else "names"

    def _output(self, children: Sequence[nodes.Node]) -> None:
        texts: list[str] = []
        for node in children:
            if isinstance(node, nodes.TemplateData):
                texts.append(node.data)
                continue
            self.code.line = node.lineno or self.code.line
            if isinstance(node, nodes.Call) and self._escaping is None:
                # It may be a macro, which writes its own text and holes in place.
                self._chunk(texts)
                texts = []
                self.code.write(f"print_call({self.call(node)})")
                continue
            value = self.printed(_with_own_css_raw(node))
            if self._escaping:
                raw = self.code.constant(mark_raw)
                value = f"(printable if {self._escaping} else {raw})({value})"
            self.code.write(f"values.append({value})")
            texts.append(HOLE)
        self._chunk(texts)

    def _chunk(self, texts: list[str]) -> None:
        if texts:
            self.code.write(f"chunks.append({self.code.constant(''.join(texts))})")

    def _if(self, node: nodes.If) -> None:
        with self.nested():
            for branch in (node, *node.elif_):
                self.code.line = branch.lineno
                keyword = "if" if branch is node else "elif"
                with self.code.block(f"{keyword} {self.condition(branch.test)}:"):
                    self._statements(branch.body)
            if node.else_:
                with self.code.block("else:"):
                    self._statements(node.else_)

    def _for(self, node: nodes.For) -> None:
        items = self.expression(node.iter)
        if not node.recursive:
            self._loop(node, items, "LoopContext({}, undefined)")
            return
        function = self.code.function()
        with self._function(f"def {function}(items, level):", self.scope):
            self._loop(node, "items", f"RecursiveLoop({{}}, undefined, {function}, level)")
        self.code.line = node.lineno
        self.code.write(f"{function}({items}, 0)")

    def _loop(self, node: nodes.For, items: str, make_loop: str) -> None:
        code = self.code
        items = f"out.iterate({items})"
        if "loop" in target_names(node.target):
            self.fail("a loop cannot set the variable 'loop'")
        if node.test:
            function = code.function()
            with self._function(f"def {function}(items):", self.scope):
                self._declare(target_names(node.target))
                with code.block("for each in items:"):
                    code.write(_CHECK)
                    code.write(f"{self._target(node.target)} = each")
                    code.write(f"if {self.condition(node.test)}: yield each")
            items = f"{function}({items})"
        empty = code.variable()
        if node.else_:
            code.write(f"{empty} = True")
        in_loop, self._in_loop = self._in_loop, True
        with self._inner_scope() as scope, code.block() as header:
            self._declare(target_names(node.target))
            scope.offered["loop"] = loop = code.variable()
            self.loops.add(loop)
            code.write(_CHECK)
            if node.else_:
                code.write(f"{empty} = False")
            self._body(node.body)
            target = self._target(node.target)
        self._in_loop = in_loop
        if "loop" in scope.variables:
            target, items = f"{target}, {loop}", make_loop.format(items)
        code.complete(header, f"for {target} in {items}:")
        if node.else_:
            with code.block(f"if {empty}:"), self._inner_scope():
                self._body(node.else_)

    def _target(self, node: nodes.Node) -> str:
        if isinstance(node, nodes.Tuple):
            with self.nested():
                return f"({''.join(f'{self._target(item)}, ' for item in node.items)})"
        if isinstance(node, nodes.NSRef):
            return f"{self.apply(Namespace.attributes, self.name(node.name))}[{node.attr!r}]"
        return self.reference(node)

    def _assign(self, target: nodes.Node, value: str, export: bool = True) -> None:
        self.code.write(f"{self._target(target)} = {value}")
        if self.scope.top_level:
            for name in target_names(target):
                self.assigns = True
                self.code.write(f"names[{name!r}] = {self.name(name)}")
                if export and not name.startswith("_"):
                    self.exported.add(name)

    def _with(self, node: nodes.With) -> None:
        values = [self.expression(value) for value in node.values]
        with self.nested(), self._inner_scope():
            for target, value in zip(node.targets, values, strict=True):
                self._declare(target_names(target))
                self._assign(target, value)
            self._body(node.body)

    def _captured(self, body: Sequence[nodes.Node], filters: nodes.Filter | None) -> str:
        code, line = self.code, self.code.line
        held = code.variable()
        code.write(f"{held} = out.mark()")
        after_extends, self._after_extends = self._after_extends, False
        # A `break` in the body must not leave its text behind.
        with self.nested(), self._inner_scope(), code.block("try:"):
            self._body(body)
        self._after_extends, code.line = after_extends, line
        code.write(f"finally: {held} = out.cut({held})")
        self.filtered = f"out.capture({held})"
        return self.expression(filters) if filters else self.filtered

    def _macro(self, node: nodes.Macro | nodes.CallBlock, name: str) -> str:
        code = self.code
        function = code.function()
        arguments = tuple(argument.name for argument in node.args)
        if len(set(arguments)) < len(arguments):
            self.fail(f"the macro {name} has two arguments with one name")
        defaults: list[Any] = [*[None] * (len(arguments) - len(node.defaults)), *node.defaults]
        with self.nested(), self._function("", self.scope) as header:
            scope = self.scope
            self._declare(arguments)
            scope.offered = {
                each: code.variable() for each in _MACRO_EXTRAS if each not in arguments
            }
            for argument in arguments:
                # A default may read a later argument, which must not show as OMITTED.
                absent = self.missing(argument, f"the macro {name} was not given {argument!r}")
                given, held = f"{scope.variables[argument]}_given", scope.variables[argument]
                code.write(f"{held} = {absent} if {given} is OMITTED else {given}")
            for argument, default in zip(arguments, defaults, strict=True):
                if default is not None:
                    held = scope.variables[argument]
                    code.write(f"if {held}_given is OMITTED: {held} = {self.expression(default)}")
            no_caller = code.write()
            self._body(node.body)
        extras = tuple(each for each in scope.offered if each in scope.variables)
        if "caller" in extras:
            held = scope.variables["caller"]
            absent = self.missing("caller", f"the macro {name} was not called with {{% call %}}")
            code.complete(no_caller, f"if {held} is OMITTED: {held} = {absent}")
        parameters = [f"{scope.variables[each]}_given" for each in arguments]
        parameters += [scope.variables[each] for each in extras]
        code.complete(header, f"def {function}({', '.join(parameters)}):")
        return f"Macro(out, {function}, {name!r}, {arguments!r}, {extras!r})"

    def _autoescape(self, node: nodes.ScopedEvalContextModifier) -> None:
        outer, setting = self._escaping, node.options[0].value
        if not self.environment.html or (isinstance(setting, nodes.Const) and setting.value):
            self._escaping = None
        elif self.environment.options.allow_unescaped:
            self._escaping = self.code.variable()
            self.code.write(f"{self._escaping} = {self.condition(setting)}")
        else:
            self.fail(
                "{% autoescape %} cannot turn escaping off. Mark single values with |safe, "
                "or put allow_unescaped = true in mailstudio.toml"
            )
        self._body(node.body)
        self._escaping = outer


def _with_own_css_raw(node: nodes.Node) -> nodes.Node:
    """In `{{ "margin: 0;" if first }}`, the declarations are the author's text and no value."""
    match node:
        case nodes.Const(value=str(text)) if _DECLARATIONS.fullmatch(text):
            return nodes.Filter(node, "safe", [], [], None, None, lineno=node.lineno)
        case nodes.CondExpr():
            otherwise = node.expr2 and _with_own_css_raw(node.expr2)
            return nodes.CondExpr(
                node.test, _with_own_css_raw(node.expr1), otherwise, lineno=node.lineno
            )
    return node
